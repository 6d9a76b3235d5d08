"""Sending a request of `features` to the dashboard or the API, and waiting for its job."""

import json
import re
import shlex
import time
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import requests
from bs4 import BeautifulSoup

Fields = list[tuple[str, Any]]
FIELD = re.compile(r"(?P<name>\w+)(?P<json>:?)=(?P<file>@?)(?P<value>.*)")
REFUSAL = re.compile(r'class="(?:note error|errorlist).*')
JOB_PAGE = re.compile(r"/admin/jobs/(\d+)/$")


def parsed(request: str, folder: Path) -> tuple[str, str, Fields, Fields]:
    """Its method, its path, its fields and its uploads."""
    method, path, *words = shlex.split(request)
    fields, uploads = [], []
    for word in words:
        name, is_json, is_file, value = FIELD.fullmatch(word).groups()
        if is_json:
            fields.append((name, json.loads((folder / value).read_text() if is_file else value)))
        elif is_file:
            uploads.append((name, (Path(value).name, (folder / value).read_bytes())))
        else:
            fields.append((name, value))
    return method, path, fields, uploads


class Api:
    def __init__(self, url: str, token: str, folder: Path) -> None:
        self.url, self.folder, self.session = f"{url}/api/", folder, requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"

    def do(self, request: str) -> str:
        """A list is read to its last page."""
        method, path, fields, uploads = parsed(request, self.folder)
        body = {"data": fields, "files": uploads} if uploads else {"json": dict(fields)}
        reply = self.read(path, method, **body)
        if "finished" in reply:
            return self.wait_for(reply["id"])
        while reply.get("next"):
            reply = self.read(reply["next"])
        return str(reply)

    def read(self, path: str, method: str = "GET", **body: Any) -> dict[str, Any]:
        reply = self.session.request(method, urljoin(self.url, path), **body)
        if not reply.ok:
            raise RuntimeError(f"{method} {path} was refused: {reply.text}")
        return reply.json() if reply.content else {}

    def wait_for(self, number: int) -> str:
        """It asks less and less often, as asking takes the cores from the job."""
        began = time.perf_counter()
        while not (job := self.read(f"jobs/{number}/"))["finished"]:
            time.sleep(max(0.03, (time.perf_counter() - began) / 30))
        if job["state"] != "done":
            raise RuntimeError(f"The job {job['kind']} failed: {job['message']}")
        return job["message"]


class Dashboard:
    def __init__(self, url: str, api: Api, password: str) -> None:
        self.url, self.api, self.session = f"{url}/admin/", api, requests.Session()
        self.session.trust_env = False
        self.session.get(self.url + "login/")
        self.do(f"POST login/ username=a password={password} next=/admin/")

    def do(self, steps: str) -> str:
        """With the page that follows each step, but without that page's pictures."""
        request, *buttons = steps.split(" > ")
        page = self._load(*parsed(request, self.api.folder))
        for label in buttons:
            page = self._press(page, label)
        notes = re.findall(r'class="note[^>]*>([^<]+)', page.text)
        return " ".join(notes) or f"{len(page.content):,} bytes"

    def _load(self, method: str, path: str, fields: Fields, uploads: Fields) -> requests.Response:
        # As a header, or the dashboard would take a form that is sent again for a double click.
        token = {"X-CSRFToken": self.session.cookies["csrftoken"]}
        address = urljoin(self.url, path)
        page = self.session.request(method, address, data=fields, files=uploads, headers=token)
        page.encoding = "utf-8"
        refusal = method == "POST" and REFUSAL.search(page.text)
        if refusal or not page.ok or "/login/" in page.url:
            raise RuntimeError(f"{path} was refused: {refusal[0] if refusal else page.status_code}")
        if job := JOB_PAGE.search(page.url):
            self.api.wait_for(int(job[1]))
            page = self.session.get(page.url)
        return page

    def _press(self, page: requests.Response, label: str) -> requests.Response:
        """Sends the button's form as it stands, with no box ticked."""
        buttons = BeautifulSoup(page.text, "html.parser").find_all("button")
        button = next((each for each in buttons if each.get_text(strip=True) == label), None)
        if button is None:
            raise RuntimeError(f"{page.url} has no button '{label}', but {buttons}.")
        form = button.find_parent("form")
        controls = [*form.select("input:not([type=checkbox])"), button]
        fields = [(each["name"], each.get("value", "")) for each in controls if each.get("name")]
        action = button.get("formaction") or form.get("action", "")
        return self._load("POST", urljoin(page.url, action), fields, [])
