"""Writing a backup, while participants go on answering."""

import os
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from hosting.backup import layout
from hosting.backup.layout import Manifest, Table
from hosting.backup.rows import dump_rows, fields_by_column, models_by_table
from hosting.storage import all_names
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.lib.scratch import scratch_folder
from labelling.lib.snapshot import snapshot
from labelling.models import Photo


@dataclass(frozen=True)
class Saved:
    manifest: Manifest
    missing_photos: int


def back_up(path: Path, progress: Progress = silent) -> Saved:
    if path.is_dir():
        raise Refusal(f"{path} is a folder. Name a file, such as {path / 'backup.zip'}.")
    if path.resolve().is_relative_to(settings.MEDIA_ROOT):
        raise Refusal(f"{path} would become part of the next backup. Choose another folder.")
    if path.exists() and path.stat().st_size:
        check_replaceable(path)
    loader = MigrationLoader(None)
    with whole_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with snapshot():
            tables = save_tables(archive, loader, progress)
            photos = set(Photo.objects.values_list("file", flat=True).iterator())
        # After the tables: a file is stored before the row that names it.
        files = save_files(archive, progress)
        manifest = Manifest(
            release=version("blindtaste"),
            created_at=timezone.now().isoformat(timespec="seconds"),
            migrations=loader.graph.leaf_nodes(),
            tables=tables,
            files=len(files),
        )
        archive.writestr(layout.SECRET_KEY, str(settings.SECRET_KEY))
        archive.writestr(layout.MANIFEST, manifest.model_dump_json(indent=1))
    return Saved(manifest, len(photos - files))


def check_replaceable(path: Path) -> None:
    """Only an older backup of this home is. It says so itself, wherever it has been copied."""
    try:
        with ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(layout.MANIFEST))
            key, entries = archive.read(layout.SECRET_KEY).decode(), len(archive.namelist())
    except (BadZipFile, zlib.error, KeyError, ValueError, RuntimeError):
        raise Refusal(f"{path} exists and is not a backup. Choose another name.") from None
    if key != settings.SECRET_KEY:
        raise Refusal(
            f"{path} is a backup of another home, or from before the secret key changed. "
            "Choose another name, or move it away."
        )
    if entries != len(manifest.tables) + manifest.files + len([layout.MANIFEST, layout.SECRET_KEY]):
        raise Refusal(f"{path} has been edited. Choose another name, or move it away.")


@contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file, readable by its owner alone, that gets its name once it is all on disk."""
    with scratch_folder(path.parent) as scratch:
        draft = scratch / "part"
        draft.touch(0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def save_tables(archive: ZipFile, loader: MigrationLoader, progress: Progress) -> dict[str, Table]:
    models = models_by_table(loader.project_state().apps)
    tables = {
        name: Table(columns=list(fields_by_column(model)), rows=model._base_manager.count())
        for name, model in models.items()
    }
    done, total = 0, sum(table.rows for table in tables.values())
    for name, model in models.items():
        with archive.open(layout.table_entry(name), "w", force_zip64=True) as entry:
            for lines in dump_rows(model):
                entry.write("".join(lines).encode())
                done += len(lines)
                progress("Saving rows", done, total)
    return tables


def save_files(archive: ZipFile, progress: Progress) -> set[str]:
    names = list(all_names(default_storage))
    saved = set()
    now = time.localtime()[:6]
    opened = layout.for_each_file(open_if_there, names)
    for done, (name, file) in enumerate(zip(names, opened, strict=True), 1):
        if file is not None:
            # Not compressed again: nearly all of it is JPEG.
            info = ZipInfo(layout.FILES + name, now)
            with file, archive.open(info, "w", force_zip64=True) as entry:
                shutil.copyfileobj(file, entry)
            saved.add(name)
        progress("Saving files", done, len(names))
    return saved


def open_if_there(name: str) -> File | None:
    """Old results are cleared away at any time."""
    with suppress(FileNotFoundError):
        return default_storage.open(name)
    return None
