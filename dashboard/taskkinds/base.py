"""What a task shows in the builder, the ethics pack, the Live page and a participant's page.

The module `dashboard/taskkinds/<task>.py` has a class `Task`, which overrides what is particular
to it. It runs in a web worker, so it imports neither pandas nor NumPy.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar

from django import forms
from django.db.models import QuerySet

from analysis.tidy.fetching import as_text, fetch_columns
from dashboard.design.sections import Section
from labelling.design import StudySpec
from labelling.design.languages import closest
from labelling.design.spec import QuestionSpec
from labelling.design.wording.speaking import speaking
from labelling.models import Collection, Photo, Trial
from labelling.taskkinds import TaskKind, blocks_of


@dataclass(frozen=True)
class Table:
    caption: str
    columns: Sequence[str]
    """The headings of the cells, without that of a row's own heading."""
    rows: Sequence[tuple[str, Sequence[Any]]]
    """Each a heading and its cells, already worded."""
    shaded: bool = False
    """A heat map, whose cells are Shares."""


@dataclass(frozen=True)
class Strip:
    """A row of photos, such as the best liked."""

    caption: str
    photos: Sequence[tuple[int, str]]
    """Each photo's id, and a few words below it."""


@dataclass(frozen=True)
class Panel:
    """A block's answers so far, on the Live page."""

    title: str
    hint: str = ""
    tables: Sequence[Table] = ()
    strips: Sequence[Strip] = ()


@dataclass(frozen=True)
class Reading:
    """One trial's answer in words."""

    headline: str = ""
    notes: Sequence[str] = ()
    answers: Sequence[tuple[str, str]] = field(default_factory=list)
    """Each a question and its answer."""


class DashboardTask:
    """For one block of one study."""

    name: ClassVar[str] = ""
    about: ClassVar[str] = ""
    """One sentence that helps a researcher to choose it."""
    lists: ClassVar[dict[str, Section]] = {}
    """By key, the block's own lists of keyed tables. Each entry gets a page in the builder."""

    def __init__(self, block: TaskKind, spec: StudySpec) -> None:
        self.block: Any = block
        self.spec = spec

    @classmethod
    def title(cls, task: str) -> str:
        return cls.name or task.replace("_", " ").capitalize()

    # The builder.

    def form_fields(self, collection: Collection) -> dict[str, forms.Field]:
        """By the block's own keys. `NamedLines` takes a long list of names as pasted lines."""
        return {}

    def parts_used(self) -> set[str]:
        """Which of `OPTIONAL_PARTS` it uses. The builder shows no others."""
        return set()

    # The ethics pack.

    def procedure(self) -> str:
        """What people do with each item. The pack itself gives the numbers of trials and people."""
        return " ".join(f"They are asked: “{asked.text.english}”" for asked in self.questions)

    def planned_analysis(self) -> str:
        return ""

    # The Live page.

    def panel(self, trials: QuerySet[Trial]) -> Panel | None:
        """`trials` are this block's main trials of complete participants."""
        return None

    # A participant's page.

    def reading(self, trial: Trial) -> Reading:
        given = vars(trial) | trial.answers
        return Reading(answers=in_words(self.questions, given))

    @cached_property
    def questions(self) -> list[QuestionSpec]:
        """Those on its page, in English if the study has it."""
        languages = self.spec.languages
        with speaking(self.spec, closest(["en"], languages) or languages[0]):
            return [asked.question for asked in self.block.fields(self.spec)]


OPTIONAL_PARTS = {
    *("classes", "factors", "photo_questions", "models", "analysis"),
    *("photos_per_class", "confidence", "show_score", "texts.task", "texts.factors"),
}
"""The lists, settings and texts of a study that mean something to some tasks only."""


def task_class(task: str) -> type[DashboardTask]:
    """A task without a module here makes do with the defaults."""
    module = f"dashboard.taskkinds.{task}"
    return import_module(module).Task if find_spec(module) else DashboardTask


def tasks_of(spec: StudySpec) -> dict[str, DashboardTask]:
    """By the key of the block."""
    return {block.key: task_class(block.task)(block, spec) for block in blocks_of(spec)}


def unused_parts(spec: StudySpec) -> set[str]:
    unused = OPTIONAL_PARTS.difference(*(task.parts_used() for task in tasks_of(spec).values()))
    if len(spec.blocks) < 2:
        unused.add("block_order")
    if not spec.blocks and not spec.treatments:
        unused.add("treatments")
    return unused


def answer_columns(trials: QuerySet[Trial], *fields: str) -> list[list[Any]]:
    """The trials' `answers`, and then these fields. Equal answers are decoded only once."""
    plain = {field: field for field in fields}
    texts, *columns = fetch_columns(trials, {"answers": as_text("answers"), **plain}).values()
    decoded = {text: json.loads(text) for text in set(texts)}
    return [list(map(decoded.__getitem__, texts)), *columns]


def withdrawn_photos(trials: QuerySet[Trial]) -> set[int]:
    """Of their collection. No strip shows these."""
    photos = Photo.objects.filter(collection__in=trials.values("photo__collection")[:1])
    return set(photos.filter(withdrawn=True).values_list("pk", flat=True))


def in_words(questions: Sequence[QuestionSpec], given: dict[str, Any]) -> list[tuple[str, str]]:
    """Each of the questions that `given` answers, with that answer."""
    rows = []
    for question in (question for question in questions if question.key in given):
        answer = given[question.key]
        labels = {
            str(value): choice.label.english
            for value, choice in zip(question.values, question.choices, strict=True)
        }
        values = answer if isinstance(answer, list) else [] if answer is None else [answer]
        words = ", ".join(labels.get(str(value)) or str(value) for value in values)
        if question.type == "scale" and str(answer) in labels:
            label = labels[str(answer)]
            words = f"{answer} of {len(labels)}" + (f": {label}" if label else "")
        rows.append((question.text.english or question.key, words))
    return rows
