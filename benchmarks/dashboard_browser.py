"""A researcher who takes the steps of benchmarks/dashboard_steps.py, over HTTP."""

import re
import time
from collections.abc import Mapping
from fnmatch import fnmatch
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, Request, build_opener

from bs4 import BeautifulSoup, Tag

from benchmarks.dashboard_steps import Step
from benchmarks.serving.machine import wait_until

BOUNDARY = "between-the-fields"
NUMBERED = {"job": "jobs", "comment": "comments", "code": "codes"}


def sent_by(button: Tag) -> dict[str, list[str]]:
    """What a browser sends when this button is pressed."""
    sent: dict[str, list[str]] = {}
    for field in [*button.find_parent("form").select("input[name], textarea, select"), button]:
        if (value := _value(field)) is not None and field.get("name"):
            sent.setdefault(field["name"], []).append(value)
    return sent


def _value(field: Tag) -> str | None:
    if field.name == "textarea":
        return field.text.removeprefix("\n").replace("\n", "\r\n")
    if field.name == "select":
        option = field.select_one("[selected]") or field.option
        return option.get("value", option.text)
    if field.get("type") in ("checkbox", "radio"):
        return field.get("value", "on") if field.has_attr("checked") else None
    return None if field.get("type") == "file" else field.get("value", "")


def _encoded(form: Mapping[str, object]) -> bytes:
    body = b""
    for name, values in form.items():
        for value in values if isinstance(values, list | range) else [values]:
            head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="{name}"'
            if isinstance(value, tuple):
                head, content = f'{head}; filename="{value[0]}"', value[1]
            else:
                content = str(value).encode()
            body += f"{head}\r\n\r\n".encode() + content + b"\r\n"
    return body + f"--{BOUNDARY}--\r\n".encode()


class Browser:
    def __init__(self, url: str, password: str) -> None:
        self.url, self.cookies = f"{url}/admin/", CookieJar()
        self.opener = build_opener(HTTPCookieProcessor(self.cookies))
        self.numbers: dict[str, str] = {}
        self.fetch("login/")
        self.fetch("login/", {"username": "a", "password": password})

    def milliseconds(self, step: Step) -> float:
        """Until the page that follows has arrived."""
        path, form = step.path.format(**self.numbers), self._filled_in(step)
        started = time.perf_counter()
        address, page = self.fetch(path, form)
        taken = 1000 * (time.perf_counter() - started)
        # A draft's faults are listed on its page without this role.
        refusal = re.search(r'class="note error" role.*|class="errorlist.*', page)
        if refusal or "/login/" in address:
            raise RuntimeError(f"{step.name} was refused: {refusal[0] if refusal else address}")
        self._note_numbers(address, page)
        if form is not None and re.search(r"/jobs/\d+/$", address):
            self._end_job(f"jobs/{self.numbers['job']}/", step.awaits_job)
        return taken

    def fetch(self, path: str, form: Mapping[str, object] | None = None) -> tuple[str, str]:
        """The address that it led to, and that page."""
        request = Request(self.url + path)
        if form is not None:
            token = next(cookie.value for cookie in self.cookies if cookie.name == "csrftoken")
            # A real page masks the token anew. The time keeps ours from seeming a double click.
            request.data = _encoded({**form, "csrfmiddlewaretoken": token, "at": time.time_ns()})
            request.add_header("Content-Type", f"multipart/form-data; boundary={BOUNDARY}")
        with self.opener.open(request) as reply:
            return reply.url, reply.read().decode(errors="replace")

    def _filled_in(self, step: Step) -> Mapping[str, object] | None:
        if not step.button:
            return step.form
        page, label = step.button
        buttons = BeautifulSoup(self.fetch(page)[1], "html.parser").select("main button")
        shown = sent_by(next(button for button in buttons if label in button.text))
        typed = {
            name: value
            for pattern, value in step.form.items()
            for name in [name for name in shown if fnmatch(name, pattern)] or [pattern]
        }
        return shown | typed

    def _note_numbers(self, address: str, page: str) -> None:
        """From the address, or else from the page's last link."""
        for name, folder in NUMBERED.items():
            if found := re.findall(rf"/{folder}/(\d+)/", f"{page} {address}"):
                self.numbers[name] = found[-1]

    def _end_job(self, path: str, awaited: bool) -> None:
        if awaited:
            wait_until(lambda: "data-refresh" not in self.fetch(path)[1], "a job")
        else:
            self.fetch(path + "discard/", {})
