"""Reading a query's result by column, and turning what is stored into a table's cells.

The database hands over each column as one JSON list. That takes two thirds of the time of fetching
rows, for which the driver is asked for every cell, and of turning them into columns.
"""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise, repeat, starmap
from operator import le
from typing import Any

from django.db.models import Aggregate, Expression, QuerySet, TextField, Value
from django.db.models.functions import Cast, NullIf
from pydantic_core import from_json

from labelling.design.variables import LIST_MARK
from labelling.lib.table_writer import Cells

LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")

Fetched = dict[str, list[Any]]


class JsonList(Aggregate):
    function = "json_group_array"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "COALESCE(json_agg(%(expressions)s), '[]')::text"
        return self.as_sql(compiler, connection, template=template, **context)


def fetch_columns(
    found: QuerySet[Any], fields: Mapping[str, str | Expression], order: Sequence[str] = ()
) -> Fetched:
    """The `fields`, each of text or whole numbers, sorted by those of them that `order` names."""
    # Under their own names, they could be taken for the model's fields.
    lists = {f"list_{place}": JsonList(field) for place, field in enumerate(fields.values())}
    fetched = found.aggregate(**lists)
    columns = {name: _parsed(fetched[alias]) for name, alias in zip(fields, lists, strict=True)}
    # A database may gather the rows in any order, though in the same for every column.
    ordering = [columns[name] for name in order]
    if all(starmap(le, pairwise(zip(*ordering, strict=True)))):
        return columns
    keys = list(zip(*ordering, strict=True))
    places = sorted(range(len(keys)), key=keys.__getitem__)
    return {name: [cells[place] for place in places] for name, cells in columns.items()}


def as_text(field: str) -> Expression:
    """For times and JSON."""
    return Cast(field, TextField())


def none_if_empty(field: str) -> Expression:
    return NullIf(field, Value(""), output_field=TextField())


def times(stored: Cells) -> Cells:
    """Both databases spell a time as `2026-03-02 09:07:21`, in UTC, and then its fraction."""
    return [time and f"{time[:10]}T{time[11:19]}+00:00" for time in stored]


def json_values(texts: Cells) -> list[Any]:
    """From a column of JSON."""
    return _parsed(f"[{','.join(texts)}]")


def by_key(texts: Cells, keys: Sequence[str]) -> list[Cells]:
    """A column per key, from a column of JSON objects. Where few differ, each is read once."""
    distinct = list(set(texts))
    repeats = 2 * len(distinct) < len(texts)
    objects = json_values(distinct if repeats else texts)
    columns = [as_cells(list(map(dict.get, objects, repeat(key)))) for key in keys]
    if not repeats:
        return columns
    return [list(map(dict(zip(distinct, cells, strict=True)).get, texts)) for cells in columns]


def as_cells(answers: Cells) -> Cells:
    """Several choices are joined, and what is empty becomes None."""
    if list not in set(map(type, answers)) and "" not in answers:
        return answers
    joined = (LIST_MARK.join(answer) if type(answer) is list else answer for answer in answers)
    return [None if answer == "" else answer for answer in joined]


def _parsed(text: str) -> Any:
    """As `json.loads`, in little more than half the time."""
    try:
        return from_json(text, cache_strings="keys")
    except ValueError:
        # SQLite's JSON can hold half a character, which no file can. It is marked as unreadable.
        unescaped = json.dumps(json.loads(text), ensure_ascii=False)
        return json.loads(LONE_SURROGATE.sub("\N{REPLACEMENT CHARACTER}", unescaped))
