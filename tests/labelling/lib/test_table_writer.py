import csv
import subprocess
import sys
from datetime import UTC, datetime
from itertools import cycle
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import example, given
from hypothesis import strategies as st

from labelling.lib import table_writer
from labelling.lib.errors import Refusal
from labelling.lib.table_writer import Column, write_csv, write_frame, write_table
from labelling.lib.tables import read_table

TRICKY = [
    *("=1+1", "+49 30", "-1", "@home", "'quoted'", "'=1", "{=SUM(A1)}", "NA", "null", "007"),
    *("12e345", "TRUE", "<b>", "😀 饺子", "50% & \\more_", 'a,"b";c', "two\nlines", "_x0041_"),
    *("<r><t>rich</t></r>", "<r>&</r>", "https://example.org", "2026-03-02"),
]
COLUMNS = [Column("line", "integer"), Column("text")]
# As forms hand it over: trimmed, and without the NUL that they refuse.
typed_text = st.text(st.characters(codec="utf-8", exclude_characters="\x00")).map(str.strip)


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
@given(texts=st.lists(typed_text, max_size=8))
@example(texts=[*TRICKY, "_x0041_x0042_", "_x0041\x07"])
def test_text_comes_back_as_it_was_written(tmp_path, ending, texts):
    path = tmp_path / f"table.{ending}"

    write_table(path, COLUMNS, [[(line, text or None)] for line, text in enumerate(texts)])

    assert list(read_table(path, ["line", "text"])["text"]) == texts


CELLS = {
    "text": st.text(st.sampled_from("a=+-@',\"\r\n\0 é饺😀"), max_size=4),
    "integer": st.integers(-(2**63), 2**63 - 1),
    "number": st.floats(allow_nan=False) | st.integers(-2, 2),
    "time": st.datetimes(timezones=st.just(UTC)).map(lambda at: at.isoformat(timespec="seconds")),
}


@st.composite
def tables(draw):
    kinds = draw(st.lists(st.sampled_from(list(CELLS)), min_size=1, max_size=4))
    row = st.tuples(*(st.none() | CELLS[kind] for kind in kinds))
    columns = [Column(f"c{place}", kind) for place, kind in enumerate(kinds)]
    return columns, draw(st.lists(st.lists(row, max_size=10), max_size=3))


@given(table=tables())
def test_csv_in_batches_is_what_the_csv_module_writes(tmp_path, table):
    columns, batches = table
    rows = [row for rows in batches for row in rows]

    write_table(tmp_path / "ours.csv", columns, batches)

    write_csv(tmp_path / "theirs.csv", [column.name for column in columns], rows)
    assert (tmp_path / "ours.csv").read_bytes() == (tmp_path / "theirs.csv").read_bytes()


@given(table=tables())
def test_parquet_gives_back_every_cell(tmp_path, table):
    columns, batches = table

    write_table(tmp_path / "table.parquet", columns, batches)

    read = pq.read_table(tmp_path / "table.parquet").to_pylist()
    assert [
        tuple(cell.isoformat() if isinstance(cell, datetime) else cell for cell in row.values())
        for row in read
    ] == [row for rows in batches for row in rows]


def test_writing_parquet_does_not_load_pandas(tmp_path):
    script = (
        "import sys, pathlib; from labelling.lib.table_writer import Column, write_table;"
        "write_table(pathlib.Path(sys.argv[1]), [Column('name')], [[('a',), (None,)]]);"
        "sys.exit('pandas' in sys.modules)"
    )

    subprocess.run([sys.executable, "-c", script, tmp_path / "table.parquet"], check=True)


def test_csv_guards_text_that_a_spreadsheet_would_run_but_not_numbers(tmp_path):
    rows = [(-1, "=1+1"), (2, "-1"), (3, "@a"), (4, "+a"), (5, "'a"), (6, "a=1"), (None, None)]

    write_table(tmp_path / "table.csv", COLUMNS, [rows])

    assert (tmp_path / "table.csv").read_bytes() == (
        b"\xef\xbb\xbfline,text\r\n-1,'=1+1\r\n2,'-1\r\n3,'@a\r\n4,'+a\r\n5,''a\r\n6,a=1\r\n,\r\n"
    )


def test_a_workbook_holds_text_as_strings_and_never_as_formulas_or_links(tmp_path):
    write_table(tmp_path / "table.xlsx", COLUMNS, [list(enumerate(TRICKY))])

    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx")["table"]

    assert {cell.data_type for cell in sheet["B"]} == {"s"}
    assert {cell.data_type for cell in sheet["A"][1:]} == {"n"}
    assert not any(cell.hyperlink for cell in sheet["B"])


def test_a_workbooks_sheet_is_the_one_that_xlsxwriter_writes(tmp_path):
    texts = [text for text in TRICKY if not text.startswith("<r>")]
    texts += [" padded\t", "bell\x07", "a\r\nb", "\uffff"]
    numbers = [0.1, -1e-9, 2**53, 1 / 3, 7.0, None]
    rows = [(None, 0, None), *zip(texts, range(len(texts)), cycle(numbers), strict=False)]
    columns = [Column("text"), Column("line", "integer"), Column("share", "number")]

    write_table(tmp_path / "ours.xlsx", columns, [rows[:5], rows[5:]])

    with xlsxwriter.Workbook(tmp_path / "theirs.xlsx", {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for place in range(3):
            sheet.set_column(place, place, 11)
        for line, row in enumerate([("text", "line", "share"), *rows]):
            for place, cell in enumerate(row):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(line, place, cell)
    with ZipFile(tmp_path / "ours.xlsx") as ours, ZipFile(tmp_path / "theirs.xlsx") as theirs:
        assert ours.namelist() == theirs.namelist()
        assert ours.read("xl/worksheets/sheet1.xml") == theirs.read("xl/worksheets/sheet1.xml")


def test_a_text_that_is_too_long_for_excel_is_refused_and_not_cut(tmp_path):
    write_table(tmp_path / "full.xlsx", COLUMNS, [[(1, "&" * 32_767)]])

    with pytest.raises(Refusal, match=r"more than the 32,767 letters .* csv or parquet"):
        write_table(tmp_path / "over.xlsx", COLUMNS, [[(1, "a" * 32_768)]])

    assert read_table(tmp_path / "full.xlsx", ["text"])["text"].tolist() == ["&" * 32_767]
    assert [path.name for path in tmp_path.iterdir()] == ["full.xlsx"]


def test_parquet_is_typed_and_verbatim_across_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writer, "ROW_GROUP", 2)
    columns = [*COLUMNS, Column("share", "number"), Column("at", "time")]
    batches = [[(1, "=1", 0.5, "2026-03-02T09:07:21+00:00")], [], [(None,) * 4], [(3, "", 1, None)]]

    write_table(tmp_path / "table.parquet", columns, batches)

    assert pq.read_table(tmp_path / "table.parquet").to_pydict() == {
        "line": [1, None, 3],
        "text": ["=1", None, ""],
        "share": [0.5, None, 1.0],
        "at": [datetime(2026, 3, 2, 9, 7, 21, tzinfo=UTC), None, None],
    }


def test_a_workbook_takes_excels_last_row_and_refuses_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(table_writer, "EXCEL_ROWS", 4)
    write_table(tmp_path / "full.xlsx", COLUMNS, [[(1, "a")] * 3])

    with pytest.raises(Refusal, match=r"over\.xlsx would have more .* csv or parquet"):
        write_table(tmp_path / "over.xlsx", COLUMNS, [[(1, "a")] * 2] * 2)

    assert len(read_table(tmp_path / "full.xlsx", ["line"])) == 3
    assert not (tmp_path / "over.xlsx").exists()


def test_a_frames_gaps_are_empty_and_its_truths_are_digits(tmp_path):
    frame = pd.DataFrame({"=name": ["NA", None], "share": [-0.5, None], "best": [True, False]})

    write_frame(tmp_path / "table.csv", frame)

    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=name", "share", "best"], ["NA", "-0.5", "1"], ["", "", "0"]]
