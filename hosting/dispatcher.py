"""Passes requests from the web server's many waiting threads to Django's few working ones.

A phone on a bad network takes seconds to send a form. It does so on one of the server's threads,
which cost nothing while they wait. Only a whole request moves on to a pool of a few threads,
each with its database connection. Researchers have their own pool, so that a slow overview holds
up no participant. It also takes the few slow requests of the participants' pages.
"""

import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import connections

from hosting.balancing import Backlog
from hosting.sqlite3.flushing import defer_flushing, flush

RESEARCHERS_PATHS = ("/admin/", "/api/")
RESEARCHERS_THREADS = 4


class Dispatcher:
    def __init__(self, application: WSGIApplication, backlog: Backlog) -> None:
        self.application, self.backlog = application, backlog
        database = settings.DATABASES["default"]
        on_sqlite = str(database["ENGINE"]).endswith("sqlite3")
        self.sqlite = Path(str(database["NAME"])).resolve() if on_sqlite else None
        self.participants = ThreadPoolExecutor(
            settings.BLINDTASTE_WEB_THREADS, initializer=defer_flushing if on_sqlite else None
        )
        self.researchers = ThreadPoolExecutor(RESEARCHERS_THREADS)
        self.max_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        researcher = environ["PATH_INFO"].startswith(RESEARCHERS_PATHS)
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if length > self.max_bytes and researcher:
            return self.upload(environ, start_response)
        if length or "HTTP_TRANSFER_ENCODING" in environ:
            body = b"" if length > self.max_bytes else read(environ, length or self.max_bytes + 1)
            if max(length, len(body)) > self.max_bytes:
                return refuse(start_response, "413 Content Too Large", too_large(self.max_bytes))
            if len(body) < length:
                # Half a form could pass for a whole one with fewer ticks.
                return refuse(start_response, "400 Bad Request", "The request was cut short.")
            environ.update({"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))})
        if researcher or may_take_long(environ):
            return self.researchers.submit(self.respond, environ, start_response).result()
        return self.participant(environ, start_response)

    def participant(
        self, environ: WSGIEnvironment, start_response: StartResponse
    ) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            # Not after a redirect, which the browser follows at once.
            if self.backlog.is_too_long and status.startswith("200"):
                headers = [*headers, ("Connection", "close")]
            return start_response(status, headers, *error)

        with self.backlog.joined():
            response = self.participants.submit(self.respond, environ, start).result()
        # Also after a form sent twice, whose first copy may not be on disk yet. The server sends
        # nothing until we return, and an error if we raise.
        if self.sqlite and environ["REQUEST_METHOD"] == "POST":
            flush(self.sqlite)
        return response

    def respond(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        response = self.application(environ, start_response)
        if getattr(response, "streaming", True):
            return response
        content = list(response)
        # Here and not on the server's thread, as closing looks after this thread's connection.
        response.close()  # type: ignore[attr-defined]
        return content

    def upload(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """An upload may take an hour, so it stays out of the pools."""
        try:
            return self.respond(environ, start_response)
        finally:
            connections.close_all()


def may_take_long(environ: WSGIEnvironment) -> bool:
    """An erasure rewrites the database, and the first start by a test link stocks a whole run."""
    is_test = "test" in parse_qs(environ.get("QUERY_STRING", ""))
    return is_test or environ["PATH_INFO"].rstrip("/").endswith("/withdraw")


def read(environ: WSGIEnvironment, most: int) -> bytes:
    body = bytearray()
    while len(body) < most and (part := environ["wsgi.input"].read(most - len(body))):
        body += part
    return bytes(body)


def too_large(most: int) -> str:
    return f"This request is larger than the limit of {most / 2**20:g} MB. Send less at once."


def refuse(start_response: StartResponse, status: str, message: str) -> list[bytes]:
    start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
    return [message.encode()]
