"""What a task gives the report and the `plan` command.

Each task of labelling/taskkinds/ has a twin here: a module of the same name with a class `Twin`,
found by that name alone. The report makes one instance for each block, and does the rest itself:
who took part, response times, free text and the frame of Methods. With several blocks it also
heads each section by its block, renames the figures, and joins the tables of one name into one
file with a column `block`. So a twin is written as if its block were the only one:

    class Twin(TaskTwin):
        block: rate.Block

        def typed(self, rows):
            return rows.assign(tasty=self.export.scale("responses", rows, "tasty", 7))

        def findings(self):
            yield f"The mean rating was {self.answers['tasty'].mean():.1f}."

        def outline(self):
            return {"Norms": [self.norms, self.galleries], "Reliability": [self.reliability]}

A part, such as `self.norms`, yields the elements of analysis/report/elements.py. One that raises
`Unavailable` leaves its message as a notice, and `NotAsked` is for what the design never
meant to measure, of which a report says nothing. A section without any element is left out.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from typing import ClassVar, NamedTuple

import pandas as pd

from analysis.report.elements import NOBODY, Element, Unavailable
from analysis.report.export_reader import Export
from analysis.report.measures import Measure
from analysis.report.model_answers import answered, model_rows
from analysis.report.number_formats import count, size_range, some
from analysis.report.plan_defaults import EFFECT_SIZE
from analysis.stats.model_agreement import Beside
from analysis.stats.planning import Assumptions
from labelling.assignment.allotment import strata_of
from labelling.design import StudySpec
from labelling.design.spec import ClassSpec, FactorSpec
from labelling.lib.progress import Progress, silent
from labelling.models import Study
from labelling.taskkinds import TaskKind, blocks_of

Part = Callable[[], Iterable[Element]]


class Implied(NamedTuple):
    """The design that a bare table shows. Names in other people's data need not be keys of ours,
    so build its parts with `model_construct`."""

    block: TaskKind
    classes: Sequence[ClassSpec] = ()
    factors: Sequence[FactorSpec] = ()


class PlanOptions(NamedTuple):
    """What the `plan` command was told to assume."""

    assumed: Assumptions
    difference: float
    test_share: float
    study: Study | None = None
    """If it was asked about one: its photos, and its answers so far."""
    conditions: int | None = None
    """How many there will be, if the study's photos are not to tell."""
    effect_size: float = EFFECT_SIZE
    """The difference to find in ratings, in standard deviations of one rating."""


class AnswerGroup(NamedTuple):
    """Some of a block's answers, for a row of the table of response times."""

    by: str
    key: str
    name: str
    answers: pd.DataFrame


class Treated(NamedTuple):
    """Whether treatments differ in a ranking or a map."""

    deed: str
    """What they may do differently, such as "rank the photos"."""
    p: float
    details: Part = tuple


class TaskTwin:
    """One block's results.

    `rows` are the block's responses, of every `trial_type`, from the people who count. Besides
    the task's own columns they have participant, arm, image and response_ms (a
    number). Their index is the line in the file, by which `export.folder.check` refuses a cell.
    `names` gives the names to print, and `export.note` takes whatever was decided in reading.
    """

    required: ClassVar[Sequence[str]] = ()
    """The columns of `responses` without which the task has no answers, the answer last."""

    def __init__(self, export: Export, block: TaskKind) -> None:
        self.export, self.block = export, block
        self.progress: Progress = silent
        self.spec, self.names = export.spec, export.names
        self.rows = self.typed(export.responses_of(block.key, self.required))

    # Its answers.

    def typed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The rows, which come as text, with the task's columns typed and checked."""
        return rows

    def trials(self, trial_type: str) -> pd.DataFrame:
        """The rows of one type: main, practice, check or repeat."""
        return self.export.of_type(self.rows, trial_type)

    @cached_property
    def main(self) -> pd.DataFrame:
        """The rows that count in results. There may be none."""
        return self.trials("main")

    @property
    def answers(self) -> pd.DataFrame:
        """The same, for a part that has nothing to say without any."""
        if self.main.empty:
            raise Unavailable(NOBODY)
        return self.main

    # What it gives the report.

    def findings(self) -> Iterable[Element]:
        """A few sentences for "In brief"."""
        return ()

    def outline(self) -> dict[str, list[Part]]:
        """Its sections by their titles, each with its parts."""
        raise NotImplementedError

    def procedure(self) -> Iterator[str]:
        """Sentences for Methods on what people did. Only asked for if there are answers."""
        yield f"Each gave {size_range(self.main['participant'], 'answer')}."

    def analysis(self) -> Iterable[str]:
        """Sentences for Methods on how the answers were analysed."""
        return ()

    def appendix(self) -> Iterable[Element]:
        """Tables that follow the paragraphs of Methods."""
        return ()

    def time_groups(self) -> Iterable[AnswerGroup]:
        """The answers whose response times are given apart, besides all and each arm's."""
        return ()

    # What it gives the sections on conditions, treatments and checks, which all tasks share.

    @cached_property
    def measures(self) -> list[Measure]:
        """Its main results that are a number for each answer, and have answers."""
        return []

    def across_treatments(self, rows: pd.DataFrame) -> Treated | None:
        """For a result that is no number for each answer. `rows` are the `main` rows of this block
        and of those that other treatments get in its place, each with its `treatment`."""
        return None

    def without(self, flagged: pd.Series) -> str:
        """A sentence on how its other main results change without these rows of `main`."""
        return ""

    # What it gives the section on the models that took the study.

    @cached_property
    def model_rows(self) -> pd.DataFrame:
        """Their replies in this block, as text, with those that are no answer."""
        return model_rows(self.export, self.block.key)

    @cached_property
    def models(self) -> dict[str, pd.DataFrame]:
        """By model and language, their answers, typed as people's are."""
        rows = answered(self.model_rows)
        if rows.empty or not set(self.required) <= set(rows.columns):
            return {}
        by_rater = self.typed(rows).groupby(rows["rater"], sort=False)
        return {str(rater): own for rater, own in by_rater}

    def vectors(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Typed rows as the answers of analysis/stats/model_agreement.py."""
        raise NotImplementedError

    @property
    def vector_names(self) -> dict[str, str]:
        """The names to print for the columns of `vectors`, if they mean the same for all items."""
        return {}

    def beside_people(self, model: pd.DataFrame) -> Iterable[Beside]:
        """How one of `models` compares with people, the main measure first."""
        return ()

    def about_models(self) -> Iterable[Element]:
        """Whatever else there is to show of them."""
        return ()

    # What it gives `plan`.

    @classmethod
    def plan(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> dict[str, str]:
        """By their labels, rows on what the quotas need and give."""
        needed = sum(stratum.items_needed(spec) for stratum in strata_of(spec, block).values())
        each = some(block.judgements_each(spec), "judgement")
        return {f"{block.item_noun.capitalize()}s needed, at {each} each": count(needed)}

    @classmethod
    def plan_note(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> str:
        """What the rows assume, to print beneath them."""
        return ""

    # What it makes of a table that comes without a study file. All its cells are text.

    @classmethod
    def recognises(cls, table: pd.DataFrame) -> bool:
        """Whether the columns look like this task's. If several tasks say so, the user is asked."""
        return bool(cls.required) and set(cls.required) <= set(table.columns)

    @classmethod
    def implied(cls, key: str, table: pd.DataFrame) -> Implied:
        """The block of this key, with its scales, tags or classes, that would give the table.

        With `--task` it is called whatever `recognises` says. Raise a `Refusal` if it cannot be.
        """
        raise NotImplementedError


def twin_class(task: str) -> type[TaskTwin]:
    return import_module(f"analysis.taskkinds.{task}").Twin


def twins_of(export: Export, progress: Progress = silent) -> list[TaskTwin]:
    twins = [twin_class(block.task)(export, block) for block in blocks_of(export.spec)]
    for twin in twins:
        twin.progress = progress
    return twins
