"""The one writer of tables."""

import csv
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import pandas as pd

GUARDED = ("=", "+", "-", "@", "'")
"""Text that starts so gains a leading apostrophe in CSV, so that no spreadsheet runs it."""


def csv_cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(GUARDED) else value
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return int(value) if isinstance(value, bool) else value


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV to an open file, a row at a time. None is the empty cell."""
    writer = csv.writer(file)
    writer.writerow(map(csv_cell, columns))
    writer.writerows(map(csv_cell, row) for row in rows)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte-order mark, Excel garbles Chinese and German.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_rows(file, columns, rows)


def write_frame(path: Path, frame: "pd.DataFrame") -> None:
    """A DataFrame as CSV, without its index."""
    cells = frame.astype(object).where(frame.notna(), None)
    write_csv(path, [str(name) for name in frame.columns], cells.itertuples(index=False))
