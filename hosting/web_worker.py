"""The start of each web worker, a fresh process that imports this before Django is set up."""

import gc
import multiprocessing
import os
import signal
import threading
from ctypes import c_double
from wsgiref.types import WSGIApplication


def load_site(average_backlog: c_double) -> WSGIApplication:
    """Runs in each web worker before it takes requests."""
    end_with_parent()
    from django.conf import settings
    from django.core.servers.basehttp import get_internal_wsgi_application
    from django.urls import get_resolver

    from hosting.balancing import Backlog
    from hosting.dispatcher import Dispatcher
    from hosting.sqlite3.base import DatabaseWrapper

    DatabaseWrapper.queues_writers = True
    backlog = Backlog(average_backlog, settings.BLINDTASTE_WEB_WORKERS)
    site = Dispatcher(get_internal_wsgi_application(), backlog)
    # Imports every view now, and not in the first participant's time.
    get_resolver(settings.ROOT_URLCONF).reverse_dict  # noqa: B018
    gc.freeze()
    return site


def end_with_parent() -> None:
    """A killed `serve` cannot stop its children, which would go on holding the port."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)
            threading.Event().wait(5)
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
