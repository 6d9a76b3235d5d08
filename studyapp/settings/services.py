"""The database, the file store and the broker."""

from typing import Any

import dj_database_url

from labelling.lib.errors import Refusal
from studyapp.settings import environment

# A write-ahead log that is longer gets a checkpoint, and is then cut back to this length.
# Writers wait for each checkpoint, and beyond 16 MB readers need longer to search the log.
SQLITE_LOG_BYTES = 15 * 2**20


def _database() -> dict[str, Any]:
    url = environment.text("DATABASE_URL")
    try:
        chosen: dict[str, Any] = dict(dj_database_url.parse(url)) if url else {}
    except ValueError:
        chosen = {"ENGINE": "unknown"}
    engine = chosen.get("ENGINE", "sqlite3")
    if engine.endswith("postgresql") and chosen["NAME"]:
        options = {"connect_timeout": 5} | chosen.get("OPTIONS", {})
        return chosen | {"OPTIONS": options, "CONN_HEALTH_CHECKS": True}
    if not engine.endswith("sqlite3"):
        raise Refusal(
            "DATABASE_URL names no PostgreSQL database. Write it as "
            "postgres://USER:PASSWORD@HOST:5432/NAME, with signs in the password percent-encoded."
        )
    return {
        "ENGINE": "hosting.sqlite3",
        "NAME": chosen.get("NAME") or environment.HOME / "blindtaste.sqlite3",
        "OPTIONS": {
            # SQLite ignores row locks; taking the write lock at BEGIN stands in for them.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;"
                # We make the checkpoints ourselves: see labelling/lib/checkpoints.py.
                f"PRAGMA wal_autocheckpoint=0; PRAGMA journal_size_limit={SQLITE_LOG_BYTES};"
                # Without it, macOS reports as written what is still in the drive's cache.
                "PRAGMA fullfsync=ON"
            ),
        },
    }


def _files() -> dict[str, Any]:
    if not (bucket := environment.text("BLINDTASTE_S3_BUCKET")):
        return {"BACKEND": "hosting.storage.folder.FolderStorage"}
    for name in ("BLINDTASTE_S3_ACCESS_KEY", "BLINDTASTE_S3_SECRET_KEY", "BLINDTASTE_SECRET_KEY"):
        if not environment.text(name):
            raise Refusal(f"BLINDTASTE_S3_BUCKET needs {name}. Set it, the same on every machine.")
    return {
        "BACKEND": "hosting.storage.bucket.BucketStorage",
        "OPTIONS": {
            "bucket_name": bucket,
            "endpoint_url": environment.text("BLINDTASTE_S3_ENDPOINT") or None,
            "region_name": environment.text("BLINDTASTE_S3_REGION") or "us-east-1",
            "addressing_style": environment.text("BLINDTASTE_S3_ADDRESSING") or "auto",
            "access_key": environment.text("BLINDTASTE_S3_ACCESS_KEY"),
            "secret_key": environment.text("BLINDTASTE_S3_SECRET_KEY"),
            # `backup` and `restore` take all that is under it for ours.
            "location": "blindtaste",
        },
    }


DATABASES = {"default": _database() | {"CONN_MAX_AGE": None}}

MEDIA_ROOT = environment.HOME / "files"
STORAGES = {
    "default": _files(),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

REDIS_URL = environment.text("REDIS_URL")
# Two installations that share a Redis database must not take each other's jobs.
REDIS_KEY_PREFIX = environment.text("BLINDTASTE_REDIS_PREFIX") or "blindtaste:"
