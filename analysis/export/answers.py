"""A run's participants and responses, read a few people at a time."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Q

from analysis import tidy
from labelling.design import StudySpec
from labelling.lib.progress import Progress
from labelling.lib.table_writer import Batch, Row, transposed
from labelling.models import Run
from labelling.taskkinds import trials_each

# Smaller batches take more queries, and larger ones more memory without being quicker.
CELLS_PER_BATCH = 300_000
PEOPLE_PER_BATCH = 4000
MODEL_RESPONSES_PER_BATCH = 1500


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[tidy.Variable]
    batches: Iterable[Batch]

    @classmethod
    def of_rows(
        cls, name: str, columns: Sequence[tidy.Variable], batches: Iterable[Sequence[Row]]
    ) -> "Table":
        return cls(name, columns, (transposed(rows, len(columns)) for rows in batches))


class Answers:
    def __init__(
        self, run: Run, spec: StudySpec, progress: Progress, recruiter_ids: bool = False
    ) -> None:
        self.run, self.spec, self.progress, self.recruiter_ids = run, spec, progress, recruiter_ids
        numbers = tidy.participants_of(run).values_list("number", flat=True)
        self.numbers = array("L", numbers.iterator())

    def participants(self, stage: str = "Writing participants") -> Table:
        def batch(numbers: Sequence[int]) -> Batch:
            people = tidy.participants_of(self.run).filter(_among("number", numbers))
            return tidy.participant_batch(self.spec, self.run, people, self.recruiter_ids)

        columns = tidy.participant_columns(self.spec, self.recruiter_ids)
        return Table("participants", columns, self._batches(stage, PEOPLE_PER_BATCH, batch))

    def responses(self) -> Table:
        table = tidy.Responses(self.spec, self.run)

        def batch(numbers: Sequence[int]) -> Batch:
            trials = tidy.responses_of(self.run).filter(_among("participant__number", numbers))
            return table.batch(trials)

        cells_each = trials_each(self.spec) * len(table.columns)
        people = min(PEOPLE_PER_BATCH, max(1, CELLS_PER_BATCH // cells_each))
        return Table("responses", table.columns, self._batches("Writing responses", people, batch))

    def model_tables(self) -> Iterator[Table]:
        """None, until a model has answered one of the run's items."""
        responses = tidy.model_responses_of(self.run, self.spec)
        if not responses.exists():
            return
        table = tidy.ModelResponses.of(self.run.study, self.spec)
        batches = table.batches(responses, MODEL_RESPONSES_PER_BATCH)
        yield Table.of_rows("model_responses", table.columns, batches)
        yield Table.of_rows("models", tidy.MODEL_COLUMNS, [tidy.model_rows(self.run.study)])

    def release(self, table: Table) -> Table:
        """The table as the export may have it."""
        return table

    def name_of(self, model: str) -> str:
        """What the export calls a model or a classifier."""
        return model

    def notes(self) -> list[str]:
        return []

    def facts(self) -> dict[str, object]:
        """What `export.json` says of them."""
        return {}

    def _batches(
        self, stage: str, size: int, batch: Callable[[Sequence[int]], Batch]
    ) -> Iterator[Batch]:
        total = len(self.numbers)
        for start in range(0, total, size):
            yield batch(self.numbers[start : start + size].tolist())
            if total > size:
                self.progress(stage, min(start + size, total), total)


def _among(field: str, numbers: Sequence[int]) -> Q:
    """As a range where that says the same, which is much quicker to build."""
    low, high = min(numbers), max(numbers)
    if high - low + 1 == len(numbers):
        return Q(**{f"{field}__range": (low, high)})
    return Q(**{f"{field}__in": numbers})
