"""The web server: one process per core, and the job worker beside them."""

import copy
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import c_double
from functools import partial
from multiprocessing.sharedctypes import RawValue

from django.conf import settings
from django.core.files import locks
from django.core.files.storage import default_storage
from django.db import connections
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from hosting.address import Address
from hosting.web_worker import load_site
from labelling.lib.home import locked
from labelling.lib.processes import APART_FROM_TERMINAL

# Threads start on demand, and only wait: for a slow phone, or for their turn in a thread pool.
WAITING_THREADS = 512


def serve(address: Address, ready: Callable[[], None] = lambda: None) -> None:
    """Serve until interrupted. `ready` is called, on another thread, once pages are answered."""
    connections.close_all()
    # A mistyped bucket shows now, and not as a participant's missing photo.
    with suppress(FileNotFoundError):
        default_storage.listdir("")
    server = Granian(
        settings.WSGI_APPLICATION,
        address=address.host,
        port=address.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.BLINDTASTE_WEB_WORKERS,
        blocking_threads=WAITING_THREADS,
        backlog=4096,
        backpressure=4096,
        backpressure_timeout=10_000,
        respawn_failed_workers=True,
        workers_kill_timeout=2,
        log_level=LogLevels.error,
        log_dictconfig=copy.deepcopy(settings.LOGGING),
    )
    if hasattr(signal, "SIGHUP"):
        # Granian would take a closed terminal as the order to reload. Under nohup we go on.
        nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        hang_up = signal.SIG_IGN if nohup else server.signal_handler_interrupt
        server.on_startup(lambda: signal.signal(signal.SIGHUP, hang_up))  # type: ignore[attr-defined]
    threading.Thread(target=when_listening, args=(address, ready), daemon=True).start()
    # The lock keeps `restore` away from a study that is running.
    with locked("serve.lock", locks.LOCK_SH), announced(address), job_worker():
        average_backlog = RawValue(c_double)
        server.serve(target_loader=partial(load_site, average_backlog), wrap_loader=False)


@contextmanager
def announced(address: Address) -> Iterator[None]:
    """Without BLINDTASTE_URL, tell our workers and other commands where we can be reached."""
    if settings.BLINDTASTE_URL_IS_SET:
        yield
        return
    os.environ["BLINDTASTE_URL"] = address.url
    if address.everywhere:
        os.environ.setdefault("BLINDTASTE_ALLOWED_HOSTS", "*")
    with suppress(OSError):  # A full disk is no reason not to serve.
        settings.BLINDTASTE_SERVED_AT.write_text(address.url, encoding="utf-8")
    try:
        yield
    finally:
        settings.BLINDTASTE_SERVED_AT.unlink(missing_ok=True)


@contextmanager
def job_worker() -> Iterator[None]:
    """With Redis, workers are started on their own, on any machine."""
    if settings.REDIS_URL:
        yield
        return
    # Leaving the block closes the pipe and waits for the supervisor to stop the worker.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "hosting.supervisor"],
        stdin=subprocess.PIPE,
        **APART_FROM_TERMINAL,
    ):
        yield


def when_listening(address: Address, ready: Callable[[], None]) -> None:
    while True:
        with suppress(OSError), socket.create_connection(address.from_here, timeout=30) as client:
            client.sendall(b"GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n")
            if client.recv(1):
                return ready()
        threading.Event().wait(0.05)
