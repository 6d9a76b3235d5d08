"""Answers made fit for an open archive."""

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from itertools import compress
from random import Random, SystemRandom
from typing import Any

from django.utils.crypto import salted_hmac

from analysis.export import pooling
from analysis.export.answers import Answers, Table
from analysis.export.model_names import shortened_names, without_folders
from analysis.export.pooling import POOLED, SMALLEST_GROUP
from analysis.tidy import number_of
from analysis.tidy.columns import CLASSIFIER, PARTICIPANT
from analysis.tidy.model_tables import MODEL
from labelling.design import StudySpec
from labelling.design.variables import Public, Variable
from labelling.lib.errors import Refusal, some_of, suggest
from labelling.lib.progress import Progress
from labelling.lib.table_writer import Batch, Cells, transposed
from labelling.models import Participant, Run

COARSENERS: dict[Public, Callable[[Any], dict[Any, Any]]] = {
    Public.POOL: pooling.pooled,
    Public.BAND: pooling.banded,
}
FEW = f"fewer than {SMALLEST_GROUP} people of an arm"
REMARKS = {
    Public.POOL: f"What {FEW} share is '{POOLED}', or empty where the pool is that small too.",
    Public.BAND: f"A number that {FEW} share is the median of a band of its neighbours.",
}
TRAIT_REMARK = (
    f"It is also emptied until {SMALLEST_GROUP} or more people of an arm and status are alike in "
    "all columns of this kind."
)


def possible_opinions(spec: StudySpec) -> list[str]:
    """Only an answer that is neither personal, a country nor free text can be kept exact."""
    return [q.key for q in spec.questions if not q.personal and q.type not in ("country", "text")]


def check_opinions(spec: StudySpec, opinions: Collection[str]) -> None:
    allowed = possible_opinions(spec)
    for key in opinions:
        if key in allowed:
            continue
        if any(question.key == key for question in spec.questions):
            raise Refusal(
                f"The question '{key}' is personal, or asks for a country or free text, so it "
                "cannot stay exact. Leave it out of the opinions."
            )
        raise Refusal(f"The questionnaire has no question '{key}'. {suggest(key, allowed)}")


class PublicAnswers(Answers):
    """People come in a random order, under new ids. Neither is kept, so neither can be undone.

    A trait is what others may know of a person: their language, their recruiter, and each answer
    in the questionnaire, unless the researcher has named it among the `opinions`.
    """

    def __init__(
        self, run: Run, spec: StudySpec, progress: Progress, opinions: Collection[str] = ()
    ) -> None:
        super().__init__(run, spec, progress)
        self.opinions = opinions
        self._hide_rare_traits()
        SystemRandom().shuffle(self.numbers)
        self.places = array("L", [0]) * (max(self.numbers, default=0) + 1)
        for place, number in enumerate(self.numbers, start=1):
            self.places[number] = place
        self.digits = max(5, len(str(len(self.numbers))))
        models = (run.study.raters, run.study.collection.classifiers)
        self.shortened = shortened_names(
            [name for each in models for name in each.order_by("pk").values_list("name", flat=True)]
        )

    def release(self, table: Table) -> Table:
        columns = [column for column in table.columns if column.public is not Public.DROP]
        return Table(table.name, [*map(self._explained, columns)], self._released(table, columns))

    def name_of(self, model: str) -> str:
        return self.shortened.get(model) or without_folders(model)

    def notes(self) -> list[str]:
        notes = ["It is public: new ids, no times, flags or free text, and rare answers pooled."]
        if self.left_out:
            notes.append(
                f"Participants who are left out: {self.left_out:,}. They do not count in results, "
                f"and {FEW} share their status, by which they could be recognised."
            )
        if self.emptied:
            counts = ", ".join(f"{name} {cells:,}" for name, cells in self.emptied.items())
            notes.append(
                f"So that nobody's combination of answers is rare, cells were emptied: {counts}. "
                "Questions that you name as opinions stay exact."
            )
        if self.in_small_groups:
            notes.append(
                f"For {self.in_small_groups:,} participants, fewer than {SMALLEST_GROUP} have "
                "completed the same arm, so all their traits are empty."
            )
        if self.shortened:
            names = some_of(self.shortened.values())
            notes.append(f"Models that were named by a path go by its last part: {names}.")
        return notes

    def facts(self) -> dict[str, object]:
        return {"left_out": self.left_out}

    def _leave_out_rare_statuses(self, cells: dict[str, list[Any]]) -> None:
        """Takes them out of `cells` and `numbers`. An empty status would stand out just as much."""
        groups = list(zip(cells["arm"], cells["status"], strict=True))
        sizes = Counter(groups)
        stays = [
            status == Participant.Status.COMPLETE or sizes[arm, status] >= SMALLEST_GROUP
            for arm, status in groups
        ]
        self.left_out = stays.count(False)
        for name, column in cells.items():
            cells[name] = list(compress(column, stays))
        self.numbers = array("L", map(number_of, cells["participant"]))

    def _hide_rare_traits(self) -> None:
        """Works out `shown`: by participant, the cells of `traits` that the export may have."""
        table = self.participants("Looking for rare answers")
        traits = [c for c in table.columns if c.public in COARSENERS]
        traits = [column for column in traits if column.name not in self.opinions]
        # Earlier traits lose fewer cells, so the questions come before language and recruiter.
        asked = {question.key for question in self.spec.questions}
        self.traits = sorted(traits, key=lambda column: column.name not in asked)
        cells: dict[str, list[Any]] = defaultdict(list)
        for batch in _by_column(table):
            for name in ("participant", "arm", "status", *(c.name for c in self.traits)):
                cells[name] += batch[name]
        self._leave_out_rare_statuses(cells)
        groups = list(zip(cells["arm"], cells["status"], strict=True))
        coarse = [_coarsened(column, cells["arm"], cells[column.name]) for column in self.traits]
        # The same cells are emptied each time, or two exports would fill in each other's gaps.
        chance = Random(salted_hmac("public export", str(self.run.pk)).digest())
        shown = pooling.suppressed(groups, coarse, chance)
        self.shown = dict(zip(cells["participant"], zip(*shown, strict=True), strict=True))
        self.in_small_groups = sum(n for n in Counter(groups).values() if n < SMALLEST_GROUP)
        self.emptied = {
            column.name: lost
            for column, after in zip(self.traits, shown, strict=True)
            if (lost := after.count(None) - cells[column.name].count(None))
        }

    def _explained(self, column: Variable) -> Variable:
        if column not in self.traits:
            return column
        remarks = [column.description, REMARKS[column.public], TRAIT_REMARK]
        return replace(column, description=" ".join(remarks))

    def _released(self, table: Table, columns: list[Variable]) -> Iterator[Batch]:
        for cells in _by_column(table):
            if table.name == "participants":
                shown = [self.shown[person] for person in cells["participant"]]
                names = [column.name for column in self.traits]
                cells.update(zip(names, transposed(shown, len(names)), strict=True))
            if table.name == "models":
                cells["revision"] = list(map(_public_revision, cells["revision"]))
                cells["settings"] = list(map(_public_settings, cells["settings"]))
            for column in {MODEL, CLASSIFIER}.intersection(columns):
                cells[column.name] = list(map(self.name_of, cells[column.name]))
            released = {column.name: cells[column.name] for column in columns}
            if PARTICIPANT in columns:
                released = self._under_new_ids(released)
            yield list(released.values())

    def _under_new_ids(self, batch: dict[str, Cells]) -> dict[str, Cells]:
        """Its people are neighbours in the new order, but the database gave them in the old."""
        people = batch["participant"]
        ids = {old: f"a{self.places[number_of(old)]:0{self.digits}d}" for old in set(people)}
        renamed = [ids[old] for old in people]
        order = sorted(range(len(renamed)), key=renamed.__getitem__)
        batch = batch | {"participant": renamed}
        return {name: [cells[place] for place in order] for name, cells in batch.items()}


def _public_revision(versions: str | None) -> str | None:
    """A server's version begins with its name for the model."""
    return versions and "; ".join(map(without_folders, versions.split("; ")))


def _public_settings(text: str) -> str:
    settings = json.loads(text)
    if "model" in settings:
        settings["model"] = without_folders(settings["model"])
    return json.dumps(settings, ensure_ascii=False)


def _coarsened(column: Variable, arms: Cells, values: Cells) -> Cells:
    pairs = list(zip(arms, values, strict=True))
    coarse = pooling.by_arm(COARSENERS[column.public], Counter(pairs))
    return [coarse.get(pair) for pair in pairs]


def _by_column(table: Table) -> Iterator[dict[str, Cells]]:
    names = [column.name for column in table.columns]
    for batch in table.batches:
        yield dict(zip(names, batch, strict=True))
