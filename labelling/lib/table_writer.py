"""The one writer of tables. Rows come in batches, so that a long table takes no more memory."""

import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TextIO

from labelling.lib.errors import Refusal

if TYPE_CHECKING:
    import pandas as pd

GUARDED = ("=", "+", "-", "@", "'")
"""Text that starts so gains a leading apostrophe in CSV, so that no spreadsheet runs it."""

EXCEL_ROWS = 1_048_576
ROW_GROUP = 100_000

Kind = Literal["text", "integer", "number", "time"]
Row = Sequence[Any]
Cells = Sequence[Any]
"""Those of one column."""
Batch = Sequence[Cells]
"""Some rows of a table, by column."""
WriteBatch = Callable[[Batch], None]


@dataclass(frozen=True)
class Column:
    """Its cells are str, int or float by its kind, and None if empty. A time is text, such as
    2026-03-02T09:07:21+00:00, and always in UTC."""

    name: str
    kind: Kind = "text"


def write_table(path: Path, columns: Sequence[Column], batches: Iterable[Sequence[Row]]) -> None:
    """From batches of rows, in the format that the path's ending names."""
    write_columns(path, columns, (transposed(rows, len(columns)) for rows in batches))


def write_columns(path: Path, columns: Sequence[Column], batches: Iterable[Batch]) -> None:
    """The same, for a caller that has its batches by column.

    Each is written while the next is being made, for which the database needs much of the time.
    """
    writer = WRITERS[path.suffix.removeprefix(".")]
    with writer(path, columns) as write, ThreadPoolExecutor(1) as thread:
        writing: Future[None] | None = None
        for batch in filter(any, batches):
            if writing:
                writing.result()
            writing = thread.submit(write, batch)
        if writing:
            writing.result()


def transposed(rows: Sequence[Row], width: int) -> list[list[Any]]:
    """The columns. `zip(*rows)` makes an iterator per row, which keeps the collector busy."""
    return [list(map(itemgetter(place), rows)) for place in range(width)]


def check_rows(path: Path, rows: int) -> None:
    if path.suffix == ".xlsx" and rows >= EXCEL_ROWS:
        raise Refusal(
            f"{path.name} would have more than the {EXCEL_ROWS:,} rows that Excel can open. "
            "Choose the format csv or parquet."
        )


def write_frame(path: Path, frame: "pd.DataFrame") -> None:
    """A DataFrame without its index, in the format that the path's ending names."""
    names = [str(name) for name in frame.columns]
    cells = frame.astype(object).where(frame.notna(), None)
    rows = cells.itertuples(index=False, name=None)
    if path.suffix == ".csv":
        write_csv(path, names, rows)
        return
    kinds: dict[str, Kind] = {"b": "integer", "i": "integer", "u": "integer", "f": "number"}
    columns = [
        Column(name, kinds.get(dtype.kind, "text"))
        for name, dtype in zip(names, frame.dtypes, strict=True)
    ]
    write_table(path, columns, [[tuple(map(_plain, row)) for row in rows]])


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with _open_csv(path) as file:
        write_rows(file, columns, rows)


def write_rows(file: TextIO, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """CSV to an open file, from cells of any type. None is the empty cell."""
    writer = csv.writer(file)
    writer.writerow(map(csv_cell, columns))
    writer.writerows(map(csv_cell, row) for row in rows)


def csv_cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if value.startswith(GUARDED) else value
    return _plain(value)


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return int(value) if isinstance(value, bool) else value


def _open_csv(path: Path) -> TextIO:
    # Without the byte-order mark, Excel garbles Chinese and German.
    return path.open("w", encoding="utf-8-sig", newline="")


@contextmanager
def _csv(path: Path, columns: Sequence[Column]) -> Iterator[WriteBatch]:
    """What `write_csv` writes, in half the time: the csv module spells every cell anew."""

    def write(batch: Batch) -> None:
        texts = [_csv_texts(c.kind, cells) for c, cells in zip(columns, batch, strict=True)]
        if len(texts) == 1:  # An empty line would be no row.
            texts = [[text or '""' for text in texts[0]]]
        file.write("\r\n".join(map(",".join, zip(*texts, strict=True))))
        file.write("\r\n")

    with _open_csv(path) as file:
        write_rows(file, [column.name for column in columns], [])
        yield write


def _csv_texts(kind: Kind, cells: Cells) -> Iterable[str]:
    """A column as the file has it. Most values repeat, and are spelt only once."""
    if kind == "number":  # A set would take 1 and 1.0 for the same.
        return ["" if cell is None else str(cell) for cell in cells]
    if kind == "integer":
        numbers = set(cells)
        spelt = dict(zip(numbers, map(str, numbers), strict=True)) | {None: ""}
        return map(spelt.__getitem__, cells)
    try:
        joined = "\0".join(cells)
    except TypeError:  # Most columns have no empty cell, so trying is quicker than looking.
        cells = [cell or "" for cell in cells]
        joined = "\0".join(cells)
    guarded = joined.startswith(GUARDED) or any(
        start in joined and f"\0{start}" in joined for start in GUARDED
    )
    if not guarded and not _needs_quotes(joined):
        return cells
    spelt = {text: _quoted(str(csv_cell(text))) for text in set(cells)}
    return map(spelt.__getitem__, cells)


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text


@contextmanager
def _parquet(path: Path, columns: Sequence[Column]) -> Iterator[WriteBatch]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from labelling.lib.arrow_arrays import TYPES, arrow_array

    schema = pa.schema([(column.name, TYPES[column.kind]) for column in columns])
    group: list[pa.RecordBatch] = []

    def write_group() -> None:
        file.write_table(pa.Table.from_batches(group))
        group.clear()

    def write(batch: Batch) -> None:
        arrays = [arrow_array(c.kind, cells) for c, cells in zip(columns, batch, strict=True)]
        group.append(pa.RecordBatch.from_arrays(arrays, schema=schema))
        if sum(map(len, group)) >= ROW_GROUP:
            write_group()

    with pq.ParquetWriter(path, schema) as file:
        yield write
        if group:
            write_group()


@contextmanager
def _xlsx(path: Path, columns: Sequence[Column]) -> Iterator[WriteBatch]:
    from labelling.lib.workbooks import Sheet

    def write(batch: Batch) -> None:
        check_rows(path, sheet.rows - 1 + len(batch[0]))
        sheet.add(batch)

    with tempfile.TemporaryFile(dir=path.parent) as rows_file:
        sheet = Sheet(path, rows_file)
        sheet.add([[column.name] for column in columns])
        yield write
        sheet.save([26 if c.kind == "time" else max(len(c.name), 9) + 2 for c in columns])


WRITERS: dict[str, Callable[[Path, Sequence[Column]], AbstractContextManager[WriteBatch]]] = {
    "csv": _csv,
    "parquet": _parquet,
    "xlsx": _xlsx,
}
