"""The true classes that were corrected after people had answered."""

from collections.abc import Iterator

from analysis.export.answers import Table
from labelling.design.variables import Variable, kept
from labelling.models import Correction, Run

COLUMNS = [
    kept("image", "The photo."),
    kept("block", "The block that showed it."),
    kept("old_class", "Its true class until then, if it had one in this study."),
    kept("new_class", "Its true class from then on, if it has one in this study."),
    Variable("corrected_at", "time", "When it was corrected."),
    Variable("origin", "text", "Where the correction came from, if that was recorded."),
]


def correction_tables(run: Run) -> Iterator[Table]:
    """One table, or none if nothing was corrected."""
    found = Correction.objects.filter(item__run=run).order_by("pk")
    fields = ("item__photo__name", "item__block", "old_truth", "new_truth", "mend__origin")
    rows = [
        (image, block, old or None, new or None, at.isoformat(timespec="seconds"), origin or None)
        for image, block, old, new, origin, at in found.values_list(*fields, "mend__created_at")
    ]
    if rows:
        yield Table.of_rows("corrections", COLUMNS, [rows])
