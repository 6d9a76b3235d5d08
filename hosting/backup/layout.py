"""What a backup holds. Whoever changes this raises VERSION, and goes on reading the older ones.

backup.json             the Manifest
tables/<table>.jsonl    a row a line, its values in the order of the manifest's columns
files/<name>            photos, features and results
secret.key
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Final, TypeVar

from django.core.files.storage import FileSystemStorage, default_storage
from pydantic import BaseModel

from labelling.lib.batches import batches

FORMAT: Final = "blindtaste-backup"
VERSION = 1
MANIFEST = "backup.json"
SECRET_KEY = "secret.key"
FILES = "files/"

Result = TypeVar("Result")


class Table(BaseModel):
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: str = FORMAT
    version: int = VERSION
    release: str
    created_at: str
    # The last migration of each app: the shape that the tables had.
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    files: int

    def contents(self) -> str:
        counts = [
            (self.tables[table].rows, one, many)
            for table, one, many in (
                ("labelling_photo", "photo", "photos"),
                ("labelling_study", "study", "studies"),
                ("labelling_participant", "participant", "participants"),
                ("auth_user", "login", "logins"),
            )
        ]
        return ", ".join(f"{count:,} {one if count == 1 else many}" for count, one, many in counts)


def table_entry(table: str) -> str:
    return f"tables/{table}.jsonl"


def for_each_file(act: Callable[[str], Result], names: Iterable[str]) -> Iterator[Result]:
    """A few at a time where each file waits: for a remote store, or on Windows for its flush.

    Elsewhere the threads would wait for each other, and take four times as long.
    """
    if isinstance(default_storage, FileSystemStorage) and hasattr(os, "sync"):
        yield from map(act, names)
        return
    with ThreadPoolExecutor(8) as threads:
        # In batches, so that few files are open at once.
        for batch in batches(names, 32):
            yield from threads.map(act, batch)
