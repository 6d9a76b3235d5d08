"""Answers made fit for an open archive."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from secrets import SystemRandom
from statistics import median_low
from typing import Any

from analysis.export.answers import Answers, Table
from analysis.tidy import number_of
from analysis.tidy.columns import PARTICIPANT, Public, Variable
from labelling.models import Run
from labelling.progress import Progress
from labelling.studyfile import StudySpec
from labelling.table_writer import Row, transposed

SMALLEST_GROUP = 5
POOLED = "other"
MASKED = "flagged"
ARM = 1
REMARKS = {
    Public.POOL: (
        f"Answers given by fewer than {SMALLEST_GROUP} people of an arm are pooled as "
        f"'{POOLED}', or left empty where the pool is that small too."
    ),
    Public.BAND: (
        f"Numbers given by fewer than {SMALLEST_GROUP} people of an arm are joined with their "
        "neighbours, and replaced by that group's median."
    ),
    Public.MASK: f"The reason is replaced by '{MASKED}'.",
}


def pooled(counts: Mapping[str, int]) -> dict[str, str | None]:
    """What each category becomes. A pool that is rare itself would hide nobody, so it is empty."""
    rare = {value for value, people in counts.items() if people < SMALLEST_GROUP}
    in_pool = sum(counts.get(value, 0) for value in rare | {POOLED})
    pool = POOLED if in_pool >= SMALLEST_GROUP else None
    return {value: pool if value in rare else value for value in counts}


def banded(counts: Mapping[int, int]) -> dict[int, int | None]:
    """What each number becomes: the median of a band of neighbours that is large enough."""
    bands: list[Counter[int]] = [Counter()]
    for value in sorted(counts):
        if bands[-1].total() >= SMALLEST_GROUP:
            bands.append(Counter())
        bands[-1][value] = counts[value]
    if bands[-1].total() < SMALLEST_GROUP:
        rest = bands.pop()
        if not bands:
            return dict.fromkeys(counts)
        bands[-1].update(rest)
    medians = [median_low(band.elements()) for band in bands]
    return {value: median for band, median in zip(bands, medians, strict=True) for value in band}


COARSENERS: dict[Public, Callable[[Any], dict[Any, Any]]] = {
    Public.POOL: pooled,
    Public.BAND: banded,
}


class PublicAnswers(Answers):
    """People come in a random order, under new ids. Neither is kept, so neither can be undone."""

    def __init__(self, run: Run, spec: StudySpec, progress: Progress) -> None:
        super().__init__(run, spec, progress)
        self.coarse = self._coarse_values()
        SystemRandom().shuffle(self.numbers)
        self.places = array("L", [0]) * (max(self.numbers, default=0) + 1)
        for place, number in enumerate(self.numbers, start=1):
            self.places[number] = place
        self.digits = max(5, len(str(len(self.numbers))))
        self.personal = {question.key for question in spec.questions if question.personal}
        self.profiles: Counter[int] = Counter()

    def release(self, table: Table) -> Table:
        columns = [
            replace(column, description=f"{column.description} {REMARKS[column.public]}")
            if column.public in REMARKS
            else column
            for column in table.columns
            if column.public is not Public.DROP
        ]
        return Table(table.name, columns, self._released(table))

    def notes(self) -> list[str]:
        notes = ["It is public: new ids, no times, no free text, and rare answers pooled."]
        alone = sum(people == 1 for people in self.profiles.values())
        if self.personal and alone:
            notes.append(
                f"{alone:,} of the {len(self.numbers):,} participants are the only one in their "
                "arm with their combination of personal answers. If readers may know who took "
                "part, delete the personal columns that you can spare."
            )
        return notes

    def _released(self, table: Table) -> Iterator[Sequence[Row]]:
        for rows in filter(None, table.batches):
            cells = transposed(rows, len(table.columns))
            released = {
                column.name: self._cells(column, values, cells)
                for column, values in zip(table.columns, cells, strict=True)
                if column.public is not Public.DROP
            }
            if table.name == "participants":
                personal = [released[key] for key in self.personal if key in released]
                self.profiles.update(map(hash, zip(cells[ARM], *personal, strict=True)))
            rows = list(zip(*released.values(), strict=True))
            # A batch holds neighbours in the new order, but the database gave them in the old.
            yield sorted(rows, key=itemgetter(0)) if PARTICIPANT in table.columns else rows

    def _cells(self, column: Variable, values: Row, cells: Sequence[Row]) -> Row:
        if column == PARTICIPANT:
            ids = {old: f"a{self.places[number_of(old)]:0{self.digits}d}" for old in set(values)}
            return [ids[old] for old in values]
        if column.public is Public.MASK:
            return [value and MASKED for value in values]
        if column.public in COARSENERS:
            coarse = self.coarse[column.name]
            return [coarse.get(pair) for pair in zip(cells[ARM], values, strict=True)]
        return values

    def _coarse_values(self) -> dict[str, dict[tuple[str, Any], Any]]:
        """By column, what each arm's values become. Readers see the arm, so rare is rare there."""
        table = self.participants("Looking for rare answers")
        counts: dict[Variable, Counter[tuple[str, Any]]] = {
            column: Counter() for column in table.columns if column.public in COARSENERS
        }
        for rows in filter(None, table.batches):
            cells = transposed(rows, len(table.columns))
            for column, values in zip(table.columns, cells, strict=True):
                if column in counts:
                    counts[column].update(zip(cells[ARM], values, strict=True))
        return {column.name: _by_arm(column, found) for column, found in counts.items()}


def _by_arm(column: Variable, counts: Counter[tuple[str, Any]]) -> dict[tuple[str, Any], Any]:
    arms: dict[str, dict[Any, int]] = defaultdict(dict)
    for (arm, value), people in counts.items():
        if value is not None:
            arms[arm][value] = people
    return {
        (arm, old): new
        for arm, values in arms.items()
        for old, new in COARSENERS[column.public](values).items()
    }
