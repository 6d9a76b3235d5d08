"""The worker's tasks. Each is safe to run twice, or at once on two machines."""

import multiprocessing
from typing import Any

from celery import signals

from analysis.jobs import erasure, upkeep, work
from studyapp.celery import app


@app.task
def run_job(job_id: int) -> None:
    work.run_job(job_id)


@app.task
def sweep() -> None:
    upkeep.sweep()


@app.task
def enforce_retention() -> None:
    erasure.enforce_retention()


@signals.worker_process_init.connect
def allow_children(**kwargs: Any) -> None:
    """Celery's processes are daemons, which may start none: jobs would use a single core."""
    multiprocessing.current_process().daemon = False


@signals.worker_ready.connect
def catch_up(**kwargs: Any) -> None:
    """The schedule counts from the start, and a laptop may never run for a whole period."""
    sweep.delay()
    enforce_retention.delay()
