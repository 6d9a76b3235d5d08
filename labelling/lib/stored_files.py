"""Deleting many files from the store."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from django.core.files.storage import default_storage

THREADS, FILES_AT_ONCE = 8, 256


def delete_files(names: Iterable[str]) -> None:
    """Several at a time, as each deletion waits for the disk or for the bucket."""
    left = iter(names)
    with ThreadPoolExecutor(THREADS) as threads:
        while batch := list(islice(left, FILES_AT_ONCE)):
            list(threads.map(default_storage.delete, batch))
