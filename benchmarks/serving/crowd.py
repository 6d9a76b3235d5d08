"""People who take part through a study's real forms, whichever server shows them.

It knows no field: it fills in what a page asks, fetches the photo, and follows redirects. It
shares the machine with the server, so it speaks just enough HTTP and reads pages by pattern.
"""

import asyncio
import html
import random
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlencode, urljoin, urlsplit

FORM = re.compile(r'<form\b([^>]*method="post"[^>]*)>(.*?)</form>', re.DOTALL | re.IGNORECASE)
CONTROL = re.compile(r"<(input|textarea|select|button)\b([^>]*)>")
ATTRIBUTE = re.compile(r'\b(name|type|value|action|src)="([^"]*)"')
OPTION = re.compile(r'<option[^>]*?value="([^"]+)"')
PHOTO = re.compile(r'<img\b[^>]*id="stimulus"[^>]*>')
CODE = re.compile(r'id="completion-code"[^>]*>\s*([^<\s]+)')
HEADER = re.compile(rb"\r\n(content-length|location|connection): *([^\r]*)", re.IGNORECASE)
MOST_PAGES = 100


class Failure(Exception):
    """The server did not answer, or answered with an error."""


@dataclass
class Person:
    number: int
    code: str | None = None
    # The forms that the server acknowledged, and how long each took until the next page was there.
    sent: list[dict[str, list[str]]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    photos: int = 0
    failures: int = 0
    last_page: str = ""


class Browser:
    """One connection, kept open. With patience, it sends a failed request again, as on a reload."""

    def __init__(self, person: Person, patience: float) -> None:
        self.person = person
        self.patience = patience
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def ask(self, url: str, form: bytes | None = None) -> tuple[int, str, bytes]:
        give_up = time.monotonic() + self.patience
        while True:
            try:
                async with asyncio.timeout(120):
                    reply = await self.exchange(url, form)
                if reply[0] >= 500:
                    raise Failure(f"status {reply[0]}")
                return reply
            except (OSError, EOFError, Failure) as error:
                self.close()
                self.person.failures += 1
                if time.monotonic() > give_up:
                    raise Failure(f"{urlsplit(url).path}: {error!r}") from error
                await asyncio.sleep(0.2)

    async def exchange(self, url: str, form: bytes | None) -> tuple[int, str, bytes]:
        scheme, _, host, path = url.split("/", 3)
        if not self.streams:
            name, _, port = host.partition(":")
            self.streams = await asyncio.open_connection(name, int(port), ssl=scheme == "https:")
        reader, writer = self.streams
        request = f"{'GET' if form is None else 'POST'} /{path} HTTP/1.1\r\nHost: {host}\r\n"
        if form is not None:
            request += "Content-Type: application/x-www-form-urlencoded\r\n"
            request += f"Content-Length: {len(form)}\r\n"
        writer.write(request.encode() + b"\r\n" + (form or b""))
        head = await reader.readuntil(b"\r\n\r\n")
        headers = {name.lower(): value for name, value in HEADER.findall(head)}
        if b"content-length" in headers:
            body = await reader.readexactly(int(headers[b"content-length"]))
        else:
            body = b""
            while len(chunk := await reader.readexactly(int(await reader.readline(), 16) + 2)) > 2:
                body += chunk[:-2]
        if headers.get(b"connection") == b"close":
            self.close()
        return int(head[9:12]), headers.get(b"location", b"").decode(), body

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
            self.streams = None


def attributes(tag: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in ATTRIBUTE.findall(tag)}


def fill_in(form: str, dice: random.Random, remark: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    radios: dict[str, list[str]] = {}
    pressed = False
    for control in CONTROL.finditer(form):
        found = attributes(control[2])
        name, value, kind = found.get("name"), found.get("value"), found.get("type")
        if control[1] == "button" or kind == "submit":
            if name and not pressed:
                values[name] = [value or ""]
            pressed = True
        elif not name:
            continue
        elif control[1] == "select":
            options = OPTION.findall(form, control.end(), form.index("</select>", control.end()))
            values[name] = [dice.choice(options)]
        elif kind == "radio":
            radios.setdefault(name, []).append(value or "")
        elif kind == "checkbox":
            if name not in values or dice.random() < 0.3:
                values.setdefault(name, []).append(value or "on")
        else:
            values[name] = [value or ""] if kind == "hidden" else [remark]
    return values | {name: [dice.choice(choices)] for name, choices in radios.items()}


async def take_part(person: Person, url: str, patience: float = 0) -> None:
    """Ends with a code, or without one on a page that has no form, such as "the study is full"."""
    browser, dice = Browser(person, patience), random.Random(person.number)
    values = None
    try:
        for step in range(MOST_PAGES):
            began = time.perf_counter()
            form = None if values is None else urlencode(values, doseq=True).encode()
            status, location, body = await browser.ask(url, form)
            if values is not None and location:
                person.sent.append(values)
            while location:
                url = urljoin(url, location)
                status, location, body = await browser.ask(url)
            page = body.decode()
            if photo := PHOTO.search(page):
                status, _, picture = await browser.ask(urljoin(url, attributes(photo[0])["src"]))
                if not (picture.startswith(b"\xff\xd8") and picture.endswith(b"\xff\xd9")):
                    raise Failure(f"no whole photo, with status {status}")
                person.photos += 1
            person.seconds.append(time.perf_counter() - began)
            if code := CODE.search(page):
                person.code = code[1]
                return
            if not (found := FORM.search(page)):
                person.last_page = page
                return
            url = urljoin(url, attributes(found[1]).get("action", ""))
            values = fill_in(found[2], dice, f"person {person.number}, page {step}")
        raise Failure(f"no end after {MOST_PAGES} pages")
    finally:
        browser.close()


def run_crowd(
    links: Sequence[str],
    people: Sequence[Person],
    at_once: int,
    patience: float = 0,
    more: Callable[[], bool] = lambda: True,
) -> None:
    """Each follows as soon as another has finished, and nobody stops to think."""
    waiting = iter(people)

    async def one_seat() -> None:
        while more() and (person := next(waiting, None)):
            await take_part(person, links[person.number % len(links)], patience)

    async def all_seats() -> None:
        await asyncio.gather(*(one_seat() for _ in range(at_once)))

    asyncio.run(all_seats())
