"""Keeps the web workers' queues about equally long.

The system gives each new connection to a worker at random, and there it stays. Under load, one
worker can end up with nearly all the busy connections while another stands idle. So a worker whose
queue is well above the average ends a connection after its reply, and the next request comes on a
new one. Queues that are short or even cost nobody their connection.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_double

# The average follows about this many of the latest requests, whichever workers served them.
AVERAGED_REQUESTS = 64
# A queue is too long once it passes the average by this share and by this many requests.
SHARE_ABOVE, REQUESTS_ABOVE = 0.1, 3


class Backlog:
    """One worker's requests that are waiting or being answered."""

    def __init__(self, average: c_double) -> None:
        """All workers share `average`. It has no lock, as a lost update hardly moves it."""
        self.average, self.length, self.lock = average, 0, threading.Lock()

    @contextmanager
    def joined(self) -> Iterator[None]:
        with self.lock:
            self.length += 1
        self.average.value += (self.length - self.average.value) / AVERAGED_REQUESTS
        try:
            yield
        finally:
            with self.lock:
                self.length -= 1

    @property
    def is_too_long(self) -> bool:
        return self.length > self.average.value * (1 + SHARE_ABOVE) + REQUESTS_ABOVE
