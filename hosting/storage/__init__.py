"""Where photos, features and results are kept. In either place a file is whole or absent."""

from collections.abc import Iterator

from django.core.files.storage import Storage


def all_names(storage: Storage, folder: str = "") -> Iterator[str]:
    try:
        folders, files = storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in sorted(files))
    for name in sorted(folders):
        yield from all_names(storage, f"{folder}{name}/")
