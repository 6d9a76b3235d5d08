"""Queries whose SQL is built once, for the pages that participants wait for.

Building a small query takes the ORM ten times as long as the database needs to answer it.
"""

from collections.abc import Callable
from datetime import datetime
from functools import lru_cache, wraps
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Expression, Func, QuerySet
from django.db.models.query import ModelIterable

COUNT = Func(template="COUNT(*)", output_field=models.IntegerField())
"""`values_list(COUNT)` gives one row, where `count()` would run the query at once."""


class Argument(Expression):
    """Stands for one of a function's arguments while its query is built."""

    def __init__(self, place: int) -> None:
        super().__init__(output_field=models.Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return "%s", (self,)


class Compiled(NamedTuple):
    sql: str
    parameters: tuple[Any, ...]
    read: Callable[[list[Any]], list[Any]]
    """Turns the database's rows into instances, or into tuples of Python values."""


def prepared(query: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Makes a function that builds a query return its instances, or the rows of its `values_list`.

    The function runs once, with stand-ins for its arguments. So it can only compare fields with
    them, and all that varies must be among them, the current time too. An argument is a number,
    a text or a time. `select_related` and `flat` have no effect.
    """

    @wraps(query)
    def run(*arguments: Any) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]
        sql, parameters, read = _compiled(query, len(arguments), connection)
        adapted = [
            connection.ops.adapt_datetimefield_value(a) if isinstance(a, datetime) else a
            for a in arguments
        ]
        values = [adapted[p.place] if isinstance(p, Argument) else p for p in parameters]
        with connection.cursor() as cursor:
            cursor.execute(sql, values)
            return read(cursor.fetchall())

    return run


@lru_cache(maxsize=512)
def _compiled(query: Callable[..., Any], arguments: int, connection: Any) -> Compiled:
    queryset = query(*map(Argument, range(arguments)))
    compiler = queryset.query.get_compiler(connection=connection)
    sql, parameters = compiler.as_sql()
    columns = [column for column, _sql, _alias in compiler.select]
    converters = compiler.get_converters(columns)

    def tuples(rows: list[Any]) -> list[Any]:
        return [tuple(row) for row in compiler.apply_converters(rows, converters)]

    if queryset._iterable_class is not ModelIterable:
        return Compiled(sql, parameters, tuples)
    names = [column.target.attname for column in columns]

    def instances(rows: list[Any]) -> list[Any]:
        return [queryset.model.from_db(DEFAULT_DB_ALIAS, names, row) for row in tuples(rows)]

    return Compiled(sql, parameters, instances)
