"""SQLite's log stays short, and no checkpoint starts where the WAL-reset race could."""

import sqlite3
import struct
import threading
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connections

from hosting.sqlite3.base import DatabaseWrapper
from labelling.lib.checkpoints import checkpoint
from labelling.lib.home import locked
from studyapp.settings import services


@pytest.fixture
def database(tmp_path, monkeypatch, django_db_blocker):
    """A connection as the product makes it, whichever database the other tests use."""
    monkeypatch.delenv("DATABASE_URL", raising=False)
    chosen = services._database() | {"NAME": tmp_path / "own.sqlite3"}
    wrapper = DatabaseWrapper(connections.configure_settings({"default": chosen})["default"])
    with django_db_blocker.unblock(), closing(wrapper):
        wrapper.cursor().execute("CREATE TABLE notes (text)")
        yield wrapper


def write(database, size):
    database.set_autocommit(False, force_begin_transaction_with_broken_autocommit=True)
    database.cursor().execute("INSERT INTO notes VALUES (zeroblob(%s))", [size])
    database.commit()
    database.set_autocommit(True)


def test_only_our_checkpoints_run_and_they_keep_the_log_short(database):
    for _ in range(80):
        write(database, 2**19)

    assert database.log.stat().st_size < 16 * 2**20
    assert database.connection.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)


@pytest.mark.parametrize("mode", ["PASSIVE", "TRUNCATE"])
def test_no_checkpoint_starts_on_a_log_that_a_writer_could_reset(database, mode):
    name, pages_left = database.settings_dict["NAME"], []

    def note(statement):
        if "wal_checkpoint" in statement:
            # sqlite.org/walformat.html: mxFrame is at byte 16 of the index, nBackfill at 96.
            in_log, moved = struct.unpack_from("=16xI76xI", Path(f"{name}-shm").read_bytes())
            pages_left.append(in_log - moved)

    with closing(sqlite3.connect(name, isolation_level=None)) as other:
        other.set_trace_callback(note)
        assert checkpoint(other, mode) and checkpoint(other, mode)
        with locked("checkpoint.lock"):
            assert not checkpoint(other, mode)

    assert len(pages_left) == 2 and min(pages_left) > 0


def test_a_checkpoint_that_races_a_writer_loses_nothing(database):
    """With a bare PRAGMA in place of `checkpoint`, SQLite 3.40 corrupts this database."""
    database.cursor().execute("PRAGMA synchronous=OFF")
    write(database, 3900)
    for _ in range(14):
        database.cursor().execute("INSERT INTO notes SELECT * FROM notes")
    checkpoint(database.connection, "TRUNCATE")
    name = database.settings_dict["NAME"]
    with closing(sqlite3.connect(name, isolation_level=None, check_same_thread=False)) as slow:
        # A checkpoint unmaps the file just after it has read the log's state: time for the race.
        slow.execute(f"PRAGMA mmap_size={2**28}")
        for _ in range(5):
            slow.execute("SELECT sum(length(text)) FROM notes").fetchall()
            for _ in range(5):
                write(database, 3900)
            checkpoint(database.connection, "PASSIVE")
            racing = threading.Thread(target=checkpoint, args=(slow, "PASSIVE"))
            racing.start()
            for _ in range(15):
                write(database, 3900)
            racing.join()
            checkpoint(database.connection, "PASSIVE")

        assert slow.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert slow.execute("SELECT count(*) FROM notes").fetchall() == [(2**14 + 100,)]
