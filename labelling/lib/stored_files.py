"""Deleting many files from the store."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from django.core.files.storage import default_storage

from labelling.lib.batches import batches

THREADS, FILES_AT_ONCE = 8, 256


def delete_files(names: Iterable[str]) -> None:
    """Several at a time, as each deletion waits for the disk or for the bucket."""
    with ThreadPoolExecutor(THREADS) as threads:
        for batch in batches(names, FILES_AT_ONCE):
            list(threads.map(default_storage.delete, batch))
