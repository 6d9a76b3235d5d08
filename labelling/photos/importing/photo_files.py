"""The files that an import stores before its rows exist, and their removal if it never finishes.

Each import writes to a folder of its own, leaves a marker in the store, and holds a lock for as
long as it runs. A marker whose lock is free was left by an import that was killed.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.files import locks
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection

from labelling.lib.errors import StoreDown
from labelling.lib.home import locked
from labelling.lib.stored_files import delete_files
from labelling.lib.tokens import new_token
from labelling.models import Photo
from labelling.photos.stored_format import file_ending

MARKERS = "unfinished-imports"


class PhotoFiles:
    def __init__(self, token: str) -> None:
        self.folder = f"photos/{token}"

    def save(self, content: bytes) -> str:
        name = f"{self.folder}/{new_token()}{file_ending(content)}"
        return default_storage.save(name, ContentFile(content))

    def flush(self) -> None:
        """Call before the rows are written, or a power cut could leave rows without files."""
        if hasattr(os, "sync"):  # Without it, the store has flushed each file.
            os.sync()


@contextmanager
def new_photo_files() -> Iterator[PhotoFiles]:
    """At the end of the block, only the files that a photo's row names are left."""
    remove_killed_imports()
    token = new_token()
    with _lock(token):
        default_storage.save(f"{MARKERS}/{token}", ContentFile(b""))
        try:
            yield PhotoFiles(token)
        finally:
            # If the store or the database is away, the marker stays for the next import.
            with suppress(StoreDown, DatabaseError):
                _remove_unused(token)


def remove_killed_imports() -> None:
    for token in _names_in(MARKERS):
        with _lock(token, wait=False) as nobody_has_it:
            if nobody_has_it:
                _remove_unused(token)


def _remove_unused(token: str) -> None:
    folder = PhotoFiles(token).folder
    used = set(Photo.objects.filter(file__startswith=f"{folder}/").values_list("file", flat=True))
    delete_files({f"{folder}/{name}" for name in _names_in(folder)} - used)
    if not used:
        default_storage.delete(folder)
    default_storage.delete(f"{MARKERS}/{token}")


def _names_in(folder: str) -> list[str]:
    try:
        return default_storage.listdir(folder)[1]
    except FileNotFoundError:
        return []


@contextmanager
def _lock(token: str, wait: bool = True) -> Iterator[bool]:
    """Ends with its process. On PostgreSQL it is seen from every machine that shares the store."""
    if connection.vendor == "sqlite":
        name = f"import-{token}.lock"
        with locked(name, locks.LOCK_EX if wait else locks.LOCK_EX | locks.LOCK_NB) as ours:
            try:
                yield ours
            finally:
                if ours:
                    with suppress(OSError):  # Windows keeps a file that is open.
                        (settings.BLINDTASTE_HOME / name).unlink()
        return
    take = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {take}(hashtextextended(%s, 0))", [token])
        ours = wait or cursor.fetchone()[0]
    try:
        yield ours
    finally:
        if ours:
            with suppress(DatabaseError), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(hashtextextended(%s, 0))", [token])
