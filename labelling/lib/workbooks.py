"""A workbook of one sheet, from batches of columns.

XlsxWriter makes the empty workbook, and the rows are put into its sheet here, in the XML that it
would have written. It takes a call for each cell, and so four times as long.
"""

import io
import math
import re
import shutil
import zipfile
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from labelling.lib.errors import Refusal

SHEET = "xl/worksheets/sheet1.xml"
LONGEST_NAME, LONGEST_TEXT = 31, 32_767
# Excel writes a character that XML cannot hold as _x0001_. Text that looks so has its _ written so.
CONTROLS = r"\x00-\x08\x0b-\x1f\ufffe\uffff"
UNWRITABLE = re.compile(rf"[{CONTROLS}]|_(?=x[0-9a-fA-F]{{4}}[_{CONTROLS}])")


class Sheet:
    def __init__(self, path: Path, rows_file: IO[bytes]) -> None:
        """`rows_file` is an empty temporary file, which holds the rows until they are saved."""
        self.path, self.rows_file = path, rows_file
        self.rows = 0

    def add(self, columns: Sequence[Sequence[Any]]) -> None:
        """A cell is text, which is never taken for a formula, or a number, or None if empty."""
        lines = [str(self.rows + place + 1) for place in range(len(columns[0]))]
        parts = [[f'<row r="{line}">' for line in lines]]
        for place, cells in enumerate(columns):
            start = f'<c r="{xl_col_to_name(place)}'
            ends = {cell: self._cell_end(cell) for cell in set(cells) - {None}}
            parts.append(
                [
                    "" if cell is None else f"{start}{line}{ends[cell]}"
                    for line, cell in zip(lines, cells, strict=True)
                ]
            )
        parts.append(["</row>"] * len(lines))
        self.rows_file.write("".join(map("".join, zip(*parts, strict=True))).encode())
        self.rows += len(lines)

    def save(self, widths: Sequence[int]) -> None:
        """With the first row kept in view, and each column's width in letters."""
        filled = f'<dimension ref="A1:{xl_col_to_name(len(widths) - 1)}{self.rows}"/>'
        with (
            zipfile.ZipFile(self._empty_workbook(widths)) as empty,
            zipfile.ZipFile(self.path, "w") as book,
        ):
            for member in empty.infolist():
                if member.filename != SHEET:
                    book.writestr(member, empty.read(member))
                    continue
                before, after = empty.read(member).decode().split("<sheetData/>")
                before = before.replace('<dimension ref="A1"/>', filled)
                member.file_size += self.rows_file.tell()  # Decides whether it needs Zip64.
                self.rows_file.seek(0)
                with book.open(member, "w") as sheet:
                    sheet.write(f"{before}<sheetData>".encode())
                    shutil.copyfileobj(self.rows_file, sheet, 2**20)
                    sheet.write(f"</sheetData>{after}".encode())

    def _empty_workbook(self, widths: Sequence[int]) -> io.BytesIO:
        content = io.BytesIO()
        with Workbook(content, {"in_memory": True}) as book:
            sheet = book.add_worksheet(self.path.stem[:LONGEST_NAME])
            sheet.freeze_panes(1, 0)
            for place, width in enumerate(widths):
                sheet.set_column(place, place, width)
        return content

    def _cell_end(self, cell: str | float) -> str:
        """All of a cell's XML that follows its place."""
        if not isinstance(cell, str) and math.isfinite(cell):
            return f'"><v>{cell:.16G}</v></c>'
        text = str(cell)
        if len(text) > LONGEST_TEXT:
            raise Refusal(
                f"{self.path.name} would have a text of more than the {LONGEST_TEXT:,} letters "
                "that Excel allows in a cell. Choose the format csv or parquet."
            )
        text = UNWRITABLE.sub(_as_code, escape(text, quote=False))
        spaces = ' xml:space="preserve"' if text != text.strip() else ""
        return f'" t="inlineStr"><is><t{spaces}>{text}</t></is></c>'


def _as_code(found: re.Match[str]) -> str:
    return f"_x{ord(found[0]):04X}_"
