"""Bringing a backup back: the tables as they were then, and from there through the migrations."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.conf import settings
from django.core.files import File, locks
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DatabaseError, DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from hosting.backup import layout
from hosting.backup.checking import sound_backup, stored_names
from hosting.backup.layout import Manifest
from hosting.backup.rows import fields_by_column, load_rows, models_by_table
from hosting.backup.saving import back_up, whole_file
from hosting.storage import all_names
from labelling.fieldwork.erasure import erase
from labelling.lib import home
from labelling.lib.batches import batches
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.lib.stored_files import delete_files
from labelling.models import Participant

# Every other row of the user's hangs on one of these.
ROOTS = ("labelling.Collection", "auth.User")


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    # A backup of what was replaced, if anything was.
    replaced: Path | None
    erased_again: int


def restore(
    path: Path, replace: bool = False, progress: Progress = silent, save_as: Path | None = None
) -> Restored:
    with sound_backup(path, progress) as (archive, manifest):
        home.make_home()
        # A new home gets its tables from the backup. Making today's first would double the wait.
        if has_tables() or any(all_names(default_storage)):
            home.prepare_home()
        with home.locked("serve.lock", locks.LOCK_EX | locks.LOCK_NB) as alone:
            if not alone:
                raise Refusal("This home is being served. Stop `blindtaste serve`, then restore.")
            with home.turn_to_migrate():
                in_use = has_tables() and holds_data()
                replaced = set_aside(replace, save_as, progress) if in_use else None
                erased = erased_tokens() if in_use else set()
                put_back(archive, manifest, progress)
                home.migrate()
                erased_again = erase_again(erased)
        with whole_file(settings.BLINDTASTE_HOME / "secret.key") as file:
            file.write(archive.read(layout.SECRET_KEY))
    return Restored(manifest, replaced, erased_again)


def has_tables() -> bool:
    try:
        # As in `home.is_behind`: only one process at a time can set up a new SQLite file.
        with home.locked("connect.lock"):
            return bool(connection.introspection.table_names())
    except DatabaseError as error:
        raise Refusal(home.database_trouble(error)) from error


def holds_data() -> bool:
    rows = any(apps.get_model(name)._base_manager.exists() for name in ROOTS)
    return rows or any(all_names(default_storage))


def erased_tokens() -> set[str]:
    erased = Participant.objects.filter(status=Participant.Status.ERASED)
    return set(erased.values_list("token", flat=True))


def erase_again(tokens: set[str]) -> int:
    """An older backup must not bring back the answers of people who have withdrawn since."""
    people = [
        person
        for batch in batches(tokens, 500)
        for person in Participant.objects.reportable().filter(token__in=batch)
    ]
    with transaction.atomic():
        for person in people:
            erase(person)
    return len(people)


def set_aside(replace: bool, save_as: Path | None, progress: Progress) -> Path:
    if not replace:
        raise Refusal(
            "This home already holds photos, studies or logins. Nothing was changed. Set "
            "BLINDTASTE_HOME to a new folder (and DATABASE_URL to an empty database), or add "
            "--replace, which first saves what is here as a backup of its own."
        )
    path = save_as or beside_the_home()
    # It may be the very backup that is being restored, or all that is left of an earlier home.
    if path.exists():
        raise Refusal(f"{path} exists. Nothing was changed. Give --save-as another name.")
    back_up(path, progress)
    return path


def beside_the_home() -> Path:
    """Not in it, as no erasure reaches into a backup."""
    folder = settings.BLINDTASTE_HOME.resolve()
    # Around a container's volume, files go when the container does.
    if os.path.ismount(folder) or not os.access(folder.parent, os.W_OK):
        raise Refusal(
            f"What {folder} holds is saved before it is replaced, but cannot be kept beside it. "
            "Nothing was changed. Name a file for that backup with --save-as."
        )
    return folder.with_name(f"{folder.name}-replaced-{timezone.now():%Y%m%d-%H%M%S-%f}.zip")


def put_back(archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    """One transaction, which ends only when all files are there."""
    before = set(all_names(default_storage))
    names = stored_names(archive)
    try:
        # SQLite can change tables inside a transaction only if its checks were off before it.
        with connection.constraint_checks_disabled(), transaction.atomic():
            drop_tables()
            load_tables(archive, manifest, progress)
            store_files(archive, names, progress)
    except BaseException:
        with suppress(OSError, Refusal):
            delete_files(set(all_names(default_storage)) - before)
        raise
    delete_files(before - set(names))


def drop_tables() -> None:
    ours = connection.introspection.django_table_names(only_existing=True, include_views=False)
    cascade = "" if connection.vendor == "sqlite" else "CASCADE"
    with connection.cursor() as cursor:
        for table in ours:
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} {cascade}")
        cursor.execute("DROP TABLE IF EXISTS django_migrations")


def load_tables(archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    models = models_by_table(MigrationExecutor(connection).migrate(manifest.migrations).apps)
    shape = {name: set(fields_by_column(model)) for name, model in models.items()}
    if shape != {name: set(table.columns) for name, table in manifest.tables.items()}:
        raise Refusal(
            f"This backup's tables are not those of release {manifest.release}. Nothing was "
            "changed. Restore it with the copy of blindtaste that made it."
        )
    # Migrations may have added rows, which the backup has too.
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models)))
    if connection.vendor == "postgresql":
        # Migrations leave some checks immediate, and a row may come before the one it names.
        connection.cursor().execute("SET CONSTRAINTS ALL DEFERRED")
    done, total = 0, sum(table.rows for table in manifest.tables.values())
    try:
        for name, table in manifest.tables.items():
            with archive.open(layout.table_entry(name)) as lines:
                for count in load_rows(models[name], table.columns, lines):
                    done += count
                    progress("Restoring rows", done, total)
        connection.check_constraints()
    except (DataError, IntegrityError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(
            f"The database refuses a row of this backup ({cause}). Nothing was changed. "
            "Restore it into SQLite, mend the row there, and make a new backup."
        ) from error
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
        # Or the first participants would meet query plans made for empty tables.
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")


def store_files(archive: ZipFile, names: list[str], progress: Progress) -> None:
    def store(name: str) -> None:
        with archive.open(layout.FILES + name) as entry:
            default_storage.save(name, File(entry))

    for done, _ in enumerate(layout.for_each_file(store, names), 1):
        progress("Restoring files", done, len(names))
    if hasattr(os, "sync"):
        os.sync()  # Once, and not for each file: on disk before the rows that name them.
