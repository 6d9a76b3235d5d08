"""The database, the file store and the broker."""

import os
from typing import Any

import dj_database_url

from studyapp.settings import environment

_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": environment.HOME / "blindtaste.sqlite3",
}
if os.environ.get("DATABASE_URL"):
    _database = dict(dj_database_url.config(conn_health_checks=True))
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # SQLite ignores row locks; taking the write lock at BEGIN stands in for them.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}

MEDIA_ROOT = environment.HOME / "files"
STORAGES = {
    "default": {
        "BACKEND": "django.core.files.storage.FileSystemStorage",
        "OPTIONS": {"allow_overwrite": True},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}

REDIS_URL = os.environ.get("REDIS_URL", "")
