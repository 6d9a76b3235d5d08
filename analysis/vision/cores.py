"""Spread work over the machine's cores.

Threads are enough, as NumPy, OpenCV, scikit-learn's trees and the model runtimes all release
the interpreter lock. They share one copy of a model, and they work inside a Celery worker.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_this_thread = threading.local()
_blas_lock = threading.Lock()
_blas_limit = ExitStack()
_blas_users = 0


@cache
def cores() -> int:
    """The cores that this process may use, which a container can limit."""
    return int(cpu_count())


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in order. Items are taken only just ahead of need, which bounds the memory."""
    if getattr(_this_thread, "has_one_core", False):
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(cores())
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) >= 2 * cores():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def side_by_side(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Iterator[Result]]:
    """Start on all items at once, and give their results in order.

    Each keeps to one core, even if its work calls `in_parallel`. That is the faster way for many
    short tasks of unequal length.
    """
    pool = ThreadPoolExecutor(cores())
    try:
        yield pool.map(on_one_core()(work), items)
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def on_one_core() -> Iterator[None]:
    """Meanwhile, `in_parallel` does this thread's work on this thread."""
    before = getattr(_this_thread, "has_one_core", False)
    _this_thread.has_one_core = True
    try:
        yield
    finally:
        _this_thread.has_one_core = before


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Keep matrix products on the calling thread.

    The limit holds for the whole process, so the last of its users is the one to lift it.
    """
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            _blas_limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401 (SciPy has a BLAS of its own, found only once it is loaded)

    return ThreadpoolController()
