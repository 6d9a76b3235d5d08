"""Drawing figures in other processes, the painters, while this one works out the next results."""

import gc
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from analysis.report import drawing
from analysis.report.charts import Chart
from analysis.vision.cores import cores
from labelling.lib.processes import WorkerDied, worker_processes
from labelling.lib.progress import Progress

# One core is this process's. Each painter must load matplotlib, so more than three would not pay.
PAINTERS = min(cores() - 1, 3)
# Loading matplotlib takes about as long as drawing this many figures.
FIGURES_WORTH_LOADING = 6


class Job(NamedTuple):
    """The arguments of `drawing.save`."""

    chart: Chart
    stem: Path
    mark: str


StartJob = Callable[[Job], Future[bool]]
"""Hands a job to the next free painter. Its result says whether the figure was saved."""
_running: ContextVar[StartJob | None] = ContextVar("painters", default=None)


@contextmanager
def painters_started() -> Iterator[StartJob]:
    """Those that a caller has started already, or else new ones. Start them early, so that they
    load matplotlib while this process loads its own libraries."""
    if start := _running.get():
        yield start
        return
    with worker_processes(PAINTERS) as call, ThreadPoolExecutor(max(PAINTERS, 1)) as threads:

        def in_painter(job: Job) -> bool:
            try:
                return bool(call(_try_to_save, job))
            except WorkerDied:
                return False

        def submit(job: Job) -> Future[bool]:
            return threads.submit(in_painter, job)

        for _ in range(PAINTERS):
            threads.submit(call, _load)
        token = _running.set(submit)
        try:
            yield submit
        finally:
            _running.reset(token)


@contextmanager
def drawing_meanwhile(progress: Progress) -> Iterator[Callable[[Job], None]]:
    """Yields a function that takes jobs. All their figures are saved when the block is left."""
    jobs: list[tuple[Job, Future[bool]]] = []
    with painters_started() as start:
        try:
            # On one core, every job waits for this process.
            yield lambda job: jobs.append((job, start(job) if PAINTERS else Future()))
            _finish(jobs, progress)
        finally:
            # After a failure, no painter may still write into a folder that is being removed.
            wait([saved for _, saved in jobs if not saved.cancel()])


def _finish(jobs: list[tuple[Job, Future[bool]]], progress: Progress) -> None:
    def left() -> int:
        return sum(not saved.done() for _, saved in jobs)

    # With much left to do, this process draws too, from the last figure backwards.
    helps = left() > FIGURES_WORTH_LOADING * PAINTERS
    for job, saved in reversed(jobs) if helps else jobs:
        # What a painter failed at is also drawn here, where an error reaches the user.
        if (helps and saved.cancel()) or not saved.result():
            drawing.save(*job)
        progress("Drawing figures", len(jobs) - left(), len(jobs))


def _load() -> None:
    # What is loaded now stays for good, so searching it for garbage would be a waste of time.
    gc.disable()
    drawing.prepare()
    gc.freeze()
    gc.enable()


def _try_to_save(job: Job) -> bool:
    try:
        drawing.save(*job)
    except Exception:
        return False
    return True
