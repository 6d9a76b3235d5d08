"""Making the home folder and bringing its database up to date."""

from django.conf import settings
from django.core.files import locks
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from labelling.errors import Refusal


def make_home() -> None:
    try:
        settings.BLINDTASTE_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(
            f"Cannot use {settings.BLINDTASTE_HOME} as the home folder ({error.strerror}). "
            "Set BLINDTASTE_HOME to a folder that you may write to."
        ) from error


def prepare_home() -> None:
    """Create and migrate whatever is missing. Commands that start together take turns."""
    make_home()
    with (settings.BLINDTASTE_HOME / "migrate.lock").open("w") as turn:
        locks.lock(turn, locks.LOCK_EX)
        try:
            executor = MigrationExecutor(connection)
        except OperationalError as error:
            raise Refusal(
                f"Cannot open the database: {str(error).splitlines()[0]}. "
                "Check that it is running and that DATABASE_URL is right."
            ) from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
