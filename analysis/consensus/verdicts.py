"""The table of what the labels say about each photo. A web worker can read it: no pandas here."""

import csv
import io
from typing import NamedTuple

from django.core.files.storage import default_storage

from analysis.models import Job
from labelling.design import StudySpec
from labelling.lib.errors import Refusal, suggest
from labelling.lib.table_formats import unguarded
from labelling.lib.table_writer import Row
from labelling.models import Run
from labelling.taskkinds.classify import SURE_ENOUGH

FILE = "consensus.csv"


class Verdict(NamedTuple):
    """Classes go by the study's keys. A photo that only classifiers dispute has no `label`."""

    image: str
    label: str
    probability: float | None
    n: int
    votes: str
    """In words, the commonest first."""
    current_class: str
    suspicion: float | None
    """That its current class is wrong. None if nobody disputes it."""
    suggested: str
    against: str
    """In words, who disputes it."""

    def reaches(self, least: float = SURE_ENOUGH) -> bool:
        return bool(self.label) and (self.probability or 0) >= least


def labelling_blocks(spec: StudySpec) -> list[str]:
    return [block.key for block in spec.all_blocks if block.task == "classify"]


def chosen_block(spec: StudySpec, key: str | None = None) -> str:
    """By default the first in which people choose a class."""
    keys = labelling_blocks(spec)
    if not keys:
        raise Refusal("Nobody chooses a class in this study, so it has no consensus.")
    if key and key not in keys:
        raise Refusal(f"People choose a class in no block '{key}'. {suggest(key, keys)}")
    return key or keys[0]


def latest_job(run: Run) -> Job | None:
    return Job.objects.filter(run=run, kind=Job.Kind.CONSENSUS, state=Job.State.DONE).last()


def table(run: Run, verdicts: list[Verdict]) -> tuple[list[str], list[Row]]:
    """Columns and rows for a file. The last column keeps a rehearsal's table marked as such."""
    return [*Verdict._fields, "mode"], [(*verdict, run.mode) for verdict in verdicts]


def stored_verdicts(job: Job) -> list[Verdict]:
    with default_storage.open(job.files[FILE]) as file:
        _, *rows = csv.reader(io.StringIO(file.read().decode("utf-8-sig"), newline=""))
    return [_typed([unguarded(cell) for cell in row]) for row in rows]


def _typed(cells: list[str]) -> Verdict:
    image, label, probability, n, votes, current, suspicion, suggested, against, _ = cells
    sure = float(probability) if probability else None
    suspected = float(suspicion) if suspicion else None
    return Verdict(image, label, sure, int(n), votes, current, suspected, suggested, against)


def summary(run: Run, verdicts: list[Verdict]) -> list[str]:
    labelled = [verdict for verdict in verdicts if verdict.votes]
    doubtful = sum(not verdict.reaches() for verdict in labelled)
    lines = [] if run.mode == Run.Mode.REAL else [f"From {run.mode} answers."]
    lines += [
        f"Photos that people labelled: {len(labelled):,}.",
        f"In doubt, with a probability under {SURE_ENOUGH:.0%}: {doubtful:,}.",
    ]
    if disputed := sum(verdict.suspicion is not None for verdict in verdicts):
        lines.append(f"Photos whose class a person or a classifier disputes: {disputed:,}.")
    return lines
