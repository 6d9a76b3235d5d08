"""What a page of results is made of. All text is plain: each output escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from analysis.report.charts import Chart

NOBODY = "Nobody has completed the study, so there are no answers to analyse."


class Unavailable(Exception):
    """Part of the report cannot be made. The message tells the reader why."""


class NotAsked(Unavailable):
    """The study was never meant to give this part, so most reports leave it out in silence."""


@dataclass(frozen=True)
class Notice:
    """Something that the reader must not miss, such as why a result is absent."""

    text: str


@dataclass(frozen=True, eq=False)
class Table:
    """`data` goes into the CSV file as it is. The page and LaTeX print `shown`, or else `data`.

    The page prints the first `rows` rows; with 0 it only names the files. In a `grouped` table
    the first column is printed only where it changes.
    """

    name: str
    caption: str
    data: pd.DataFrame
    shown: pd.DataFrame | None = None
    note: str = ""
    rows: int = 80
    grouped: bool = False
    block: str = ""
    """Tells apart the tables of one name. The report sets it in a study of several blocks."""


def headed_columns(*columns: tuple[str, pd.Series | list[str]]) -> pd.DataFrame:
    """A table to show, for heads that are worked out. Should two come out the same, a dict would
    keep only one of their columns."""
    heads, cells = zip(*columns, strict=True)
    return pd.DataFrame(dict(enumerate(cells))).set_axis(heads, axis=1)


def joined(tables: Sequence[Table]) -> pd.DataFrame:
    """What goes into the one file for the tables of one name."""
    if not tables[-1].block:
        return tables[-1].data
    # As objects, whole numbers stay whole in a column that another block lacks.
    rows = pd.concat([table.data.astype(object).assign(block=table.block) for table in tables])
    return rows[["block", *rows.columns.drop("block")]].reset_index(drop=True).convert_dtypes()


@dataclass(frozen=True, eq=False)
class Figure:
    """`sentence` says in plain words what the figure shows."""

    name: str
    caption: str
    sentence: str
    chart: Chart


@dataclass(frozen=True)
class Picture:
    image: bytes | Path
    caption: str


@dataclass(frozen=True, eq=False)
class Gallery:
    name: str
    caption: str
    sentence: str
    pictures: list[Picture]


Element = str | Notice | Table | Figure | Gallery
"""A string is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    elements: list[Element] = field(default_factory=list)
