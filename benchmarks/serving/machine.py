"""One installation of blindtaste, run through its commands as a researcher would."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
BLINDTASTE = [sys.executable, str(ROOT / "manage.py")]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(happened: Callable[[], object], what: str, seconds: float = 90) -> None:
    give_up = time.monotonic() + seconds
    while not happened():
        if time.monotonic() > give_up:
            raise TimeoutError(f"Waited {seconds} s in vain for {what}.")
        time.sleep(0.05)


def family(pid: int) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    return []


def kill(process: subprocess.Popen) -> None:
    """With all its children, and no chance to tidy up."""
    if process.poll() is None:
        # Stopped first, or it could replace a child that has just been killed.
        psutil.Process(process.pid).suspend()
        for member in family(process.pid):
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


class Machine:
    def __init__(self, home: Path, inside: Sequence[str] = (), **variables: str) -> None:
        """`inside` is put before every command, such as one that enters a namespace."""
        ours = ("BLINDTASTE_", "DATABASE_URL", "REDIS_URL", "DJANGO_", "AWS_")
        self.variables = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        self.variables |= {"BLINDTASTE_HOME": str(home), "AWS_EC2_METADATA_DISABLED": "true"}
        self.variables |= variables
        self.home, self.inside = home, list(inside)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home.with_suffix(".log")
        self.processes: list[subprocess.Popen] = []

    def __enter__(self) -> "Machine":
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            kill(process)

    def attempt(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [*self.inside, *BLINDTASTE, *map(str, arguments)]
        return subprocess.run(
            command, env=self.variables, capture_output=True, text=True, timeout=900
        )

    def run(self, *arguments: object) -> str:
        result = self.attempt(*arguments)
        if result.returncode:
            raise RuntimeError(f"{arguments[0]} failed: {result.stderr}")
        return result.stdout

    def python(self, code: str) -> str:
        return self.run("shell", "--verbosity", 0, "--command", code).strip()

    def start(self, *command: object) -> subprocess.Popen:
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.inside, *map(str, command)], env=self.variables, stdout=log, stderr=log
            )
        self.processes.append(process)
        return process

    def serve(self, host: str = "127.0.0.1") -> subprocess.Popen:
        before = self.log.read_text().count("Serving") if self.log.exists() else 0
        server = self.start(*BLINDTASTE, "serve", "--bind", f"{host}:{self.port}")
        wait_until(
            lambda: server.poll() is not None or self.log.read_text().count("Serving") > before,
            "the web server",
        )
        if server.poll() is not None:
            raise RuntimeError(f"serve failed: {self.log.read_text()}")
        return server

    def celery(self, *arguments: str) -> subprocess.Popen:
        return self.start(sys.executable, "-m", "celery", "-A", "studyapp.celery", *arguments)

    def links(self, study: str) -> list[str]:
        return [f"{self.url}/s/{study}/{arm}/" for arm in ("china", "us", "germany")]
