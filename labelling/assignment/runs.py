"""Finding a study's runs, and the lock under which places and photos change hands."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from labelling.lib import home
from labelling.lib.errors import Refusal
from labelling.lib.prepared_queries import prepared
from labelling.models import Run, Study, Trial

PAUSE_SECONDS = 0.002
ROWS_PER_TURN = 2000


@contextmanager
def locked(study_id: int) -> Iterator[Study]:
    """One transaction with the study, as it now is, to itself. Take this before any other lock."""
    with transaction.atomic():
        if not (found := _study_for_update(study_id)):
            raise Study.DoesNotExist
        yield found[0]


@prepared
def _study_for_update(study_id: int) -> QuerySet[Study]:
    return Study.objects.select_for_update(no_key=True).defer("definition").filter(pk=study_id)


@contextmanager
def short_turn(study_id: int) -> Iterator[Study]:
    """`locked` for one piece of a long job, after which participants who are waiting go first."""
    with writers_turn(), locked(study_id) as study:
        yield study


@contextmanager
def writers_turn() -> Iterator[None]:
    """The transaction of a `short_turn`, for a job that belongs to no study."""
    if connection.in_atomic_block or getattr(connection, "queues_writers", False):
        with transaction.atomic():
            yield
        return
    # SQLite's own lock is unfair to those who wait. Web workers queue for this one instead.
    with home.locked("write.lock"), transaction.atomic():
        yield
    time.sleep(PAUSE_SECONDS)


def delete_run(run: Run) -> None:
    """In pieces, so that a large rehearsal holds up nobody."""
    pieces: list[tuple[QuerySet[Any], int]] = [
        (Trial.objects.filter(participant__run=run), ROWS_PER_TURN),
        (run.participants.all(), ROWS_PER_TURN),
        (run.items.all(), ROWS_PER_TURN // 4),
    ]
    for rows, size in pieces:
        while ids := list(rows.values_list("pk", flat=True)[:size]):
            with short_turn(run.study_id):
                rows.model.objects.filter(pk__in=ids).delete()
    with locked(run.study_id):
        run.delete()


def find_run(study: Study, mode: str | None = None) -> Run:
    """Without a mode: the real run, unless nobody real has come and a simulation is there."""
    if mode is None:
        modes = set(study.runs.filter(participants__number=1).values_list("mode", flat=True))
        simulated = Run.Mode.SIMULATED in modes and Run.Mode.REAL not in modes
        mode = Run.Mode.SIMULATED if simulated else Run.Mode.REAL
    if mode not in Run.Mode.values:
        raise Refusal(f"There is no mode '{mode}'. Use {', '.join(Run.Mode.values)}.")
    return study.runs.get_or_create(mode=mode)[0]
