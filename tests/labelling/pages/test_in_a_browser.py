"""Chromium at phone width against a running server, with recruiters mocked on another origin."""

import html
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe

from labelling.models import Participant, Trial
from tests.builders import make_collection, make_study

pytestmark = pytest.mark.django_db(transaction=True)
PHONE = {"width": 375, "height": 667}
CHOOSE_ALL = """() => {
    for (const group of document.querySelectorAll("fieldset")) group.querySelector("input").click();
    for (const select of document.querySelectorAll("select")) select.selectedIndex = 1;
}"""


@pytest.fixture
def phone(browser):
    contexts = []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": PHONE, "has_touch": True} | options))
        contexts[-1].set_default_timeout(60_000)
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()


@pytest.fixture
def recruiter():
    """Frames the address in ?frame=, and notes every request. To a browser it is another site."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            server.seen.append((self.command, self.path, body))
            framed = html.escape(parse_qs(urlsplit(self.path).query).get("frame", [""])[0])
            frame = f'<iframe src="{framed}" width="360" height="640"></iframe>' if framed else ""
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<link rel=icon href="data:,"><p id="mock">Mock</p>{frame}'.encode())

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def forward(page):
    with page.expect_navigation():
        page.locator("form button").first.click()


def take_part(page, look=lambda: None):
    look()
    page.check("[name=consent]")
    forward(page)
    while not page.locator("#completion-code").count():
        look()
        page.evaluate(CHOOSE_ALL)
        forward(page)
    look()
    return page.inner_text("#completion-code")


def short_study(**changes):
    return make_study(photos_per_class=1, questions=[], analysis={}, **changes)


def snap(page, name):
    """Set SCREENSHOTS to a folder to look at the pages."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


@pytest.mark.parametrize(
    ("arm", "language", "script"),
    [("china", "zh-hans", True), ("us", "en", True), ("germany", "de", False)],
)
def test_the_whole_study_on_a_phone(phone, live_server, arm, language, script):
    make_study()
    page, complaints, hosts, pages = phone(java_script_enabled=script), [], set(), count()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))

    def look():
        snap(page, f"{arm}-{next(pages):02d}")
        assert page.get_attribute("html", "lang") == language
        if page.locator("#stimulus").count():
            assert page.evaluate("stimulus.naturalWidth") == 32
            last_choice = page.locator("label:has([name=label])").last.bounding_box()
            assert last_choice["y"] + last_choice["height"] <= PHONE["height"]

    page.goto(f"{live_server}/s/food/{arm}/")
    code = take_part(page, look)

    assert Participant.objects.get(code=code).status == "complete"
    assert set(Trial.objects.values_list("timed_in_browser", flat=True)) == {script}
    assert (complaints, hosts) == ([], {urlsplit(live_server.url).netloc})
    assert (page.context.cookies(), next(pages)) == ([], 12)


@pytest.mark.parametrize(
    "screen",
    # The second is a window of 1280 x 720 at 200% zoom.
    [{"width": 320, "height": 568}, {"width": 640, "height": 360}],
    ids=["320px", "zoomed"],
)
def test_every_page_passes_axe_and_needs_no_sideways_scrolling(phone, live_server, screen):
    make_study(
        photos_per_class=1, show_score=True, texts={"footer": "[Imprint](https://example.org)"}
    )
    page, names = phone(viewport=screen), count()
    rules = {"rules": {"target-size": {"enabled": True}}}

    def check():
        snap(page, f"{screen['width']}-{next(names):02d}")
        found = Axe().run(page, options=rules)
        assert found.violations_count == 0, found.generate_report()
        assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]

    for path in ("/p/0/", "/s/food/", "/s/food/germany/"):
        page.goto(live_server + path)
        check()
    forward(page)
    check()
    page.check("[name=consent]")
    forward(page)
    for position in range(1, 5):
        if position in (1, 4):
            check()
            forward(page)
            check()
        page.evaluate(CHOOSE_ALL)
        forward(page)
    check()
    with page.expect_navigation():
        page.locator("footer a").first.click()
    check()


def test_the_keyboard_alone_is_enough(phone, live_server):
    short_study()
    page = phone()

    def press_on(selector, key):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("s => document.activeElement.matches(s)", selector):
                return page.keyboard.press(key)
        pytest.fail(f"Tab never reaches {selector}")

    page.goto(f"{live_server}/s/food/us/")
    for fields in (["consent"], *[["label", "confidence", "factors"]] * 3, []):
        for name in fields:
            press_on(f"[name={name}]", "Space")
        with page.expect_navigation():
            press_on("button", "Enter")

    assert page.inner_text("#completion-code") == Participant.objects.get().code


def test_tapping_enlarges_and_a_failed_photo_can_be_retried_or_reported(phone, live_server):
    short_study(collection=make_collection(test=9))
    page = phone(viewport={"width": 375, "height": 560})
    page.route("**/photo/*", lambda route: route.abort())
    page.goto(f"{live_server}/s/food/us/")
    page.check("[name=consent]")
    forward(page)

    snap(page, "failed")
    assert not page.locator("[name=label]").first.is_visible()
    with page.expect_navigation():
        page.click("[value=report]")
    page.unroute("**/photo/*")
    with page.expect_navigation():
        page.click("[value=retry]")
    small = page.locator("#stimulus").bounding_box()["height"]
    page.tap("#stimulus")

    assert page.locator("#stimulus").bounding_box()["height"] > 1.4 * small
    assert page.evaluate("stimulus.naturalWidth") == 32
    assert (Trial.objects.reported().count(), Trial.objects.exclude(label="").count()) == (1, 0)


def test_mturk_in_a_cross_site_frame_with_cookies_blocked(
    browser, chromium, live_server, recruiter
):
    short_study()
    blocking = browser.browser_type.launch(
        executable_path=chromium,
        args=[
            "--test-third-party-cookie-phaseout",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
        ],
    )
    page, posts = blocking.new_page(), []

    def submitted(route):
        posts.append((route.request.url, parse_qs(route.request.post_data)))
        route.fulfill(content_type="text/html", body="Submitted")

    page.route("https://workersandbox.mturk.com/**", submitted)
    hit = f"{live_server}/s/food/us/?hitId=H%26assignmentId="
    page.goto(f"{recruiter.url}/?frame={hit}ASSIGNMENT_ID_NOT_AVAILABLE")
    assert "Accept the HIT" in page.frames[1].inner_text("main")
    page.goto(
        f"{recruiter.url}/?frame={hit}A%26workerId=W%26turkSubmitTo=https://workersandbox.mturk.com"
    )
    frame = page.frames[1]
    assert frame.evaluate("() => { document.cookie = 'a=1'; return document.cookie; }") == ""

    code = take_part(frame)
    forward(frame)

    blocking.close()
    submit_url = "https://workersandbox.mturk.com/mturk/externalSubmit"
    assert posts == [(submit_url, {"assignmentId": ["A"], "code": [code]})]


@pytest.mark.parametrize(
    ("preset", "more", "query", "finished", "returns_to"),
    [
        (
            "prolific",
            {"codes": {"finished": "DONE"}},
            "PROLIFIC_PID=a",
            "/c?cc={code}",
            "/c?cc=DONE",
        ),
        (
            "connect",
            {},
            "participantId=P&assignmentId=A",
            "/project/1/complete",
            "/project/1/complete",
        ),
        (
            "sona",
            {},
            "survey_code=4711",
            "/credit?t=T&survey_code=XXXX",
            "/credit?t=T&survey_code=4711",
        ),
        (
            "panel",
            {"id_parameter": "uid"},
            "uid=a%20b",
            "/vm?sojumpparm={id}",
            "/vm?sojumpparm=a%20b",
        ),
        ("mturk_link", {}, "source=sender", "", ""),
    ],
)
def test_each_recruiter_gets_its_person_back(
    phone, live_server, recruiter, preset, more, query, finished, returns_to
):
    urls = {"finished": recruiter.url + finished} if finished else {}
    short_study(recruiters=[{"key": "sender", "preset": preset, "urls": urls} | more])
    page = phone()
    page.goto(f"{live_server}/s/food/us/?{query}")

    code = take_part(page)
    snap(page, f"end-{preset}")
    if finished:
        page.click("#way-back")
        page.wait_for_selector("#mock")

    person = Participant.objects.get(source="sender", status="complete")
    assert code == more.get("codes", {}).get("finished", person.code)
    assert [path for _, path, _ in recruiter.seen] == ([returns_to] if finished else [])


def test_a_slow_lossy_connection_loses_and_doubles_nothing(phone, live_server):
    study = short_study()
    page, posts = phone(), count()
    slow = {"offline": False, "latency": 150, "downloadThroughput": 50e3, "uploadThroughput": 20e3}
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", slow)

    def lossy(route):
        """Of three posts, one never arrives, one arrives but its reply is lost, and one works."""
        fate = next(posts) % 3 if route.request.method == "POST" else 2
        if fate == 1:
            route.fetch(max_redirects=0)
        route.continue_() if fate == 2 else route.abort("aborted")

    page.route(re.compile(r"/[sp]/"), lossy)
    page.goto(f"{live_server}/s/food/us/?PROLIFIC_PID=a")
    for _ in range(5):
        page.evaluate(CHOOSE_ALL.replace("fieldset", "fieldset, .field:has([name=consent])"))
        for _ in range(2):
            with page.expect_event("requestfailed"):
                page.locator("form button").first.click(no_wait_after=True)
        forward(page)

    assert page.inner_text("#completion-code") == study.code
    assert Participant.objects.get().status == "complete"
    assert (Trial.objects.exclude(label="").count(), next(posts)) == (3, 15)
