"""A run keeps the conditions that it began with, but a draft's test link must show today's."""

from collections.abc import Iterable

from django.db.models import QuerySet

from labelling.assignment.conditions import layout_of, new_layout
from labelling.assignment.runs import delete_run
from labelling.design.storage import spec_of
from labelling.models import Collection, Run, Study


def tests_of_drafts(collection: Collection) -> QuerySet[Run]:
    runs = Run.objects.filter(
        study__collection=collection, study__state=Study.State.DRAFT, mode=Run.Mode.TEST
    )
    return runs.select_related("study").order_by("pk")


def has_old_conditions(run: Run) -> bool:
    spec = spec_of(run.study)
    return layout_of(run, spec) != new_layout(run.study.collection, spec)


def restart(tests: Iterable[Run]) -> list[str]:
    """Returns a line about each, for the researcher."""
    lines = []
    for run in tests:
        people = run.participants.count()
        delete_run(run)
        lines.append(
            f"The test link of the study '{run.study}' starts afresh with these conditions. "
            f"Test participants deleted: {people:,}."
        )
    return lines
