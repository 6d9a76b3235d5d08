"""Making the home folder and bringing its database up to date."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from labelling.lib.errors import Refusal
from labelling.lib.scratch import home_scratch, remove_abandoned

# Any number will do, as long as every release uses the same.
MIGRATION_LOCK = 0x626C696E64


def make_home() -> None:
    try:
        settings.BLINDTASTE_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(
            f"Cannot use {settings.BLINDTASTE_HOME} as the home folder ({error.strerror}). "
            "Set BLINDTASTE_HOME to a folder that you may write to."
        ) from error


def prepare_home() -> None:
    """Create and migrate whatever is missing, and clear up after runs that were killed."""
    make_home()
    remove_abandoned(home_scratch())
    try:
        if is_behind():
            with turn_to_migrate():
                migrate()
    except DatabaseError as error:
        raise Refusal(database_trouble(error)) from error


def database_trouble(error: Exception) -> str:
    cause = str(error).strip().partition("\n")[0]
    remedy = (
        f"Check the free space and the permissions of {settings.BLINDTASTE_HOME}, "
        "or restore a backup into a new home."
        if connection.vendor == "sqlite"
        else "Check that it is running and that DATABASE_URL is right."
    )
    return f"Cannot use the database: {cause}. {remedy}"


def is_behind() -> bool:
    # Of processes that switch a new SQLite file to WAL at once, all but one fail.
    with locked("connect.lock"):
        connection.ensure_connection()
    # Comparing names is enough nearly always, and spares every command loading the migrations.
    if set(MigrationRecorder(connection).applied_migrations()) == _migration_files():
        return False
    executor = MigrationExecutor(connection)
    if unknown_migrations(executor.loader, executor.loader.applied_migrations):
        raise Refusal(
            "This database was last used by a newer release of blindtaste. Upgrade, "
            "or restore a backup from before the upgrade into a new home."
        )
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def _migration_files() -> set[tuple[str, str]]:
    """Each as its app's label and its name."""
    return {
        (app.label, path.stem)
        for app in apps.get_app_configs()
        for path in Path(app.path, "migrations").glob("[!_]*.py")
    }


def unknown_migrations(
    loader: MigrationLoader, applied: Iterable[tuple[str, str]]
) -> set[tuple[str, str]]:
    squashed = {key for squash in loader.disk_migrations.values() for key in squash.replaces}
    ours = {key for key in applied if key[0] in loader.migrated_apps}
    return ours - set(loader.disk_migrations) - squashed


def migrate() -> None:
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


@contextmanager
def turn_to_migrate() -> Iterator[None]:
    """Commands that start together take turns, also on machines that share only the database."""
    if connection.vendor == "sqlite":
        with locked("migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


@contextmanager
def locked(name: str, how: int = locks.LOCK_EX) -> Iterator[bool]:
    """Hold a lock in the home folder. With LOCK_NB, yields whether it was to be had."""
    with (settings.BLINDTASTE_HOME / name).open("a") as file:
        yield locks.lock(file, how)
