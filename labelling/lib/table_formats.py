"""The rows of a table file, as text, whichever format it has. `tables` makes sense of them."""

import codecs
import csv
import json
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from labelling.lib import limits
from labelling.lib.errors import Refusal
from labelling.lib.table_writer import GUARDED

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SEPARATORS = ",;\t|"
GUARDS = tuple(f"'{start}" for start in GUARDED)
CHUNK_BYTES = 2**22

Row = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""


def readings(path: Path, sheet: str | None, encoding: str | None) -> Iterator[Iterator[Row]]:
    """Each way to see the file as rows: one per sheet, or one per separator.

    A file past the limits is refused before any of it is held in memory.
    """
    _check_size(path, path.stat().st_size)
    ending = path.suffix.casefold()
    if ending in WORKBOOKS:
        yield from _sheets(path, sheet)
    elif ending == ".parquet":
        yield _parquet_rows(path)
    elif ending == ".jsonl":
        yield _json_rows(path)
    else:
        _check_text_rows(path, encoding)
        yield from (_csv_rows(path, separator, encoding) for separator in SEPARATORS)


def check_rows(path: Path, rows: int, most: int | None = None) -> None:
    most = most or limits.TABLE_ROWS
    if rows > most:
        raise Refusal(f"{path.name} has over {most:,} rows. Split the table.")


def _check_size(path: Path, size: int) -> None:
    if size > limits.TABLE_BYTES:
        raise Refusal(
            f"{path.name} holds more than {limits.TABLE_BYTES // 2**20} MB. Split the table."
        )


def _count(file: IO[bytes], mark: bytes) -> int:
    """How often `mark` occurs in the file, which is read a piece at a time."""
    count, tail = 0, b""
    while chunk := file.read(CHUNK_BYTES):
        piece = tail + chunk
        count += piece.count(mark)
        tail = piece[len(piece) - len(mark) + 1 :]
    return count


def _open_text(path: Path, encoding: str | None) -> IO[str]:
    with path.open("rb") as file:
        marked_as_utf8 = file.read(3) == codecs.BOM_UTF8
    return path.open(encoding="utf-8-sig" if marked_as_utf8 else encoding or "utf-8", newline="")


def _check_text_rows(path: Path, encoding: str | None) -> None:
    """Counting line ends is quick, but too high where lines are empty or cells hold several."""
    with path.open("rb") as file:
        line_ends = _count(file, b"\n")
        file.seek(0)
        line_ends = line_ends or _count(file, b"\r")
    if line_ends > limits.TABLE_ROWS:
        with _open_text(path, encoding) as text:
            try:
                filled = sum(map(any, csv.reader(text)))
            except csv.Error:
                return  # Reading the table names the line.
        check_rows(path, filled - 1)


def _csv_rows(path: Path, separator: str, encoding: str | None) -> Iterator[Row]:
    with _open_text(path, encoding) as file:
        reader = csv.reader(_closed(file), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if cells and cells[-1].endswith(_END + "\n"):
                    raise csv.Error
                if cells != [_END]:
                    yield line, [unguarded(cell.strip()) for cell in cells]
                line = reader.line_num + 1
        except csv.Error as error:
            raise Refusal(
                f"{path.name}, line {line}: a cell never ends. Close its quotation mark."
            ) from error


def plain_csv(path: Path, width: int) -> "pd.DataFrame | None":
    """All rows of a comma-separated UTF-8 file, by line, if each line is one row of `width` cells.

    The cells are those of `readings`, in a tenth of the time. Any other file gives None.
    """
    import pyarrow as pa
    import pyarrow.csv

    for mark in (b'"', b"\x00"):
        with path.open("rb") as file:
            if _count(file, mark):
                return None
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ).to_pandas()
    except pa.ArrowInvalid:
        return None
    table.index += 1
    for name in names:
        cells = table[name].str.strip()
        if (guarded := cells.str.startswith("'")).any():
            cells[guarded] = cells[guarded].map(unguarded)
        table[name] = cells
    return table


_END = "\x00end"


def _closed(lines: Iterable[str]) -> Iterator[str]:
    """Add a last line, which an unclosed quotation mark gives itself away by swallowing."""
    # NUL is no text, and PostgreSQL refuses it.
    return chain((line.replace("\x00", "") for line in lines), [_END + "\n"])


def unguarded(cell: str) -> str:
    """Without the apostrophe that our CSV puts before text that a spreadsheet would run."""
    return cell[1:] if cell.startswith(GUARDS) else cell


def _json_rows(path: Path) -> Iterator[Row]:
    """JSON Lines has no header, so a first pass gathers the names."""
    with _open_text(path, None) as file:
        check_rows(path, sum(not line.isspace() for line in file))
    names = list(dict.fromkeys(name for _, record in _json_records(path) for name in record))
    yield 1, names
    for line, record in _json_records(path):
        yield line, [_text(record.get(name)).replace("\x00", "").strip() for name in names]


def _json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with _open_text(path, None) as file:
        for line, text in enumerate(file, start=1):
            if text.isspace():
                continue
            try:
                record = json.loads(text)
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise Refusal(
                    f"{path.name}, line {line} is no JSON object. Write one on each line, such "
                    'as {"image": "1.jpg", "label": "cat"}.'
                )
            yield line, record


def _sheets(path: Path, sheet: str | None) -> Iterator[Iterator[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            _check_workbook(path)
        book = CalamineWorkbook.from_path(path)
        chosen = [name for name in book.sheet_names if name.casefold() == sheet]
        for name in chosen or book.sheet_names:
            cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            yield enumerate(([_text(cell).strip() for cell in row] for row in cells), start=1)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Refusal(f"{path.name} is no readable workbook ({error}). Save it again.") from error


def _check_workbook(path: Path) -> None:
    """The library loads a sheet whole, so its rows are counted in the packed XML first."""
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            row_end = b"</table:table-row>" if member.filename == "content.xml" else b"</row>"
            if member.file_size > limits.TABLE_ROWS * len(row_end):
                with archive.open(member) as file:
                    check_rows(path, _count(file, row_end) - 1)


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        check_rows(path, file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.metadata.num_row_groups))
        _check_size(path, sum(group.total_byte_size for group in groups))
        yield 1, file.schema_arrow.names
        columns = ([column.to_pylist() for column in batch] for batch in file.iter_batches())
        rows = chain.from_iterable(zip(*batch, strict=True) for batch in columns)
        yield from enumerate(([_text(cell) for cell in row] for row in rows), start=2)
    except pa.ArrowException as error:
        raise Refusal(f"{path.name} is no readable Parquet file. Export it again.") from error


def _text(cell: object) -> str:
    """A typed cell as CSV would spell it."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool) or (isinstance(cell, float) and cell.is_integer()):
        return str(int(cell))
    if isinstance(cell, list):
        return "; ".join(map(_text, cell))
    if isinstance(cell, dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return cell.isoformat() if isinstance(cell, datetime | date) else str(cell)
