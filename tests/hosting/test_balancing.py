"""Workers' dispatchers in one process, around a site that answers when it is told to."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import c_double

import pytest

from benchmarks.serving.machine import wait_until
from hosting.balancing import Backlog
from hosting.dispatcher import Dispatcher

CROWD = 40


class Worker:
    def __init__(self, average, workers, status="200 OK"):
        self.backlog, self.may_answer = Backlog(average, workers), threading.Event()
        self.dispatcher, self.status, self.closed = Dispatcher(self.site, self.backlog), status, 0

    def site(self, environ, start_response):
        self.may_answer.wait(30)
        start_response(self.status, [])
        return [b""]

    def ask(self, path="/p/0/", query=""):
        headers = []
        request = {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": "GET"}
        self.dispatcher(request, lambda _status, sent: headers.extend(sent))
        return ("Connection", "close") in headers

    @contextmanager
    def crowded(self):
        with ThreadPoolExecutor(CROWD) as phones:
            replies = [phones.submit(self.ask) for _ in range(CROWD)]
            wait_until(lambda: self.backlog.length == CROWD, "the queue")
            yield
            self.may_answer.set()
        self.closed = sum(reply.result() for reply in replies)


@pytest.mark.parametrize(("status", "gives_up"), [("200 OK", True), ("302 Found", False)])
def test_a_worker_with_the_longer_queue_gives_up_connections(status, gives_up):
    average = c_double()
    busy, idle = Worker(average, 2, status), Worker(average, 2)
    idle.may_answer.set()

    with busy.crowded():
        assert not any(idle.ask() for _ in range(CROWD))

    assert (busy.closed > 0) == gives_up


def test_a_lone_worker_keeps_its_connections_in_a_burst():
    alone = Worker(c_double(), 1)

    with alone.crowded():
        pass

    assert alone.closed == 0


@pytest.mark.parametrize("slow", [("/p/0/withdraw/", ""), ("/s/food/us/", "lang=de&test=0")])
def test_an_erasure_or_a_test_link_holds_up_no_participant(slow):
    worker, begun, over = Worker(c_double(), 1), threading.Event(), threading.Event()

    def site(environ, start_response):
        if environ["PATH_INFO"] == slow[0]:
            begun.set()
            over.wait(30)
        return [b""]

    worker.dispatcher.application = site
    with ThreadPoolExecutor(1) as phone:
        held = phone.submit(worker.ask, *slow)
        begun.wait(30)
        worker.ask()
        assert not held.done()
        over.set()
