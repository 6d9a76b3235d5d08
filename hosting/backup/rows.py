"""Tables as lines of JSON, and back.

Django's dumpdata rounds times to milliseconds, and its loaddata reads with today's models, one
statement a row. These work with the models as of any migration.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.apps.registry import Apps
from django.db import DEFAULT_DB_ALIAS, connections, models

from labelling.lib.batches import batches

PARAMETERS_PER_STATEMENT = 999
# JSON holds their values as the database wants them.
PLAIN = (models.IntegerField, models.FloatField, models.BooleanField, models.TextField)
PLAIN_TYPES = {"CharField", "SlugField"}


def models_by_table(apps: Apps) -> dict[str, type[models.Model]]:
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


def fields_by_column(model: type[models.Model]) -> dict[str, models.Field]:
    return {str(field.column): field for field in model._meta.local_concrete_fields}


def rows_per_fetch(model: type[models.Model]) -> int:
    """A binary column may hold megabytes."""
    binary = any(isinstance(field, models.BinaryField) for field in model._meta.fields)
    return 10 if binary else 2000


def dump_rows(model: type[models.Model]) -> Iterator[list[str]]:
    names = [field.attname for field in fields_by_column(model).values()]
    size = rows_per_fetch(model)
    rows = model._base_manager.order_by("pk").values_list(*names).iterator(size)
    encode = json.JSONEncoder(default=as_text, separators=(",", ":")).encode
    return batches((encode(row) + "\n" for row in rows), size)


def as_text(value: Any) -> str:
    """What each field's `to_python` reads back."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


def load_rows(
    model: type[models.Model], columns: list[str], lines: Iterable[bytes]
) -> Iterator[int]:
    """Insert the rows as they are, and yield how many each statement took."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = fields_by_column(model)
    readers = {at: read for at, name in enumerate(columns) if (read := reader(fields[name]))}
    quote = connection.ops.quote_name
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({','.join(map(quote, columns))}) VALUES "
    places = f"({','.join(['%s'] * len(columns))})"
    size = min(rows_per_fetch(model), PARAMETERS_PER_STATEMENT // len(columns))
    with connection.cursor() as cursor:
        for batch in batches(lines, size):
            rows = json.loads(b"[" + b",".join(batch) + b"]")
            for row in rows:
                for at, read in readers.items():
                    row[at] = read(row[at])
            values = [value for row in rows for value in row]
            cursor.execute(insert + ",".join([places] * len(rows)), values)
            yield len(rows)


def reader(field: models.Field) -> Callable[[Any], Any] | None:
    kind = field.target_field if isinstance(field, models.ForeignKey) else field
    if isinstance(kind, PLAIN) or kind.get_internal_type() in PLAIN_TYPES:
        return None
    connection = connections[DEFAULT_DB_ALIAS]

    def read(value: Any) -> Any:
        if value is None and field.null:
            return None
        return field.get_db_prep_value(field.to_python(value), connection)

    return read
