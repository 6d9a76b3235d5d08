"""Keeps the web workers' queues about equally long.

The system gives each new connection to a worker at random, and there it stays. Under load, one
worker can end up with nearly all the busy connections while another stands idle. So a worker whose
queue is well above the average ends a connection after its reply, and the browser's next request
comes on a new one. While the queues are short or even, connections stay open.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_double

# The averages follow about this many of each worker's latest requests.
AVERAGED_REQUESTS = 32
# A queue is too long once it passes the average by this share and by this many requests.
SHARE_ABOVE, REQUESTS_ABOVE = 0.1, 3


class Backlog:
    """One worker's requests that are waiting or being answered."""

    def __init__(self, average_of_all: c_double, workers: int) -> None:
        """The workers share `average_of_all` without a lock, as a lost update hardly moves it."""
        self.average_of_all, self.workers = average_of_all, workers
        self.length, self.own_average, self.lock = 0, 0.0, threading.Lock()

    @contextmanager
    def joined(self) -> Iterator[None]:
        with self.lock:
            self.length += 1
            self.own_average += (self.length - self.own_average) / AVERAGED_REQUESTS
            difference = self.length - self.average_of_all.value
            self.average_of_all.value += difference / (AVERAGED_REQUESTS * self.workers)
        try:
            yield
        finally:
            with self.lock:
                self.length -= 1

    @property
    def is_too_long(self) -> bool:
        """Now, and on average too: a burst that reaches all workers is ahead of any average."""
        most = self.average_of_all.value * (1 + SHARE_ABOVE) + REQUESTS_ABOVE
        return min(self.length, self.own_average) > most
