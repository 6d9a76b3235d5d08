import csv
import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.serving.crowd import Person, run_crowd
from hosting.backup.checking import sound_backup
from hosting.backup.restoring import restore
from hosting.backup.saving import back_up
from hosting.storage import all_names
from labelling.design import read_study_file
from labelling.design.storage import spec_of
from labelling.fieldwork.erasure import erase
from labelling.lib.errors import Refusal
from labelling.lib.progress import silent
from labelling.models import Participant, Photo, Study, Trial
from tests.bot import Bot
from tests.builders import make_study, take_part
from tests.hosting import ledger

KEPT = sorted(path.parent for path in (Path(__file__).parent / "backups").glob("*/backup.zip"))


@pytest.fixture
def home(transactional_db, settings, tmp_path):
    settings.BLINDTASTE_HOME = tmp_path / "home"
    settings.BLINDTASTE_HOME.mkdir()
    return settings.BLINDTASTE_HOME


@pytest.fixture
def backup(home, tmp_path):
    comment = '=1+1 "NA" 007 \\ %s\r\n筷子 🥢 \u2028'
    take_part(make_study(), comment=comment, factors=["colour"], answers={"age": None})
    back_up(tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


def everything():
    rows = {
        model._meta.label: [
            [bytes(value) if isinstance(value, memoryview) else value for value in row]
            for row in model._base_manager.order_by("pk").values_list()
        ]
        for model in apps.get_models(include_auto_created=True)
    }
    return rows | {name: default_storage.open(name).read() for name in all_names(default_storage)}


def rewritten(backup, without="", extra="", **changes):
    path = backup.with_name("rewritten.zip")
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(path, "w") as new:
        manifest = json.loads(old.read("backup.json"))
        new.writestr("backup.json", json.dumps(manifest | changes))
        for name in set(old.namelist()) - {"backup.json", without}:
            new.writestr(name, old.read(name))
        if extra:
            new.writestr(extra, "")
    return path


def test_every_value_and_file_comes_back_and_what_was_replaced_is_kept(backup):
    saved = everything()
    take_part(make_study("later"))
    later = everything()

    replaced = restore(backup, replace=True).replaced
    assert everything() == saved
    restore(replaced, replace=True)
    assert everything() == later


def test_a_restored_study_goes_on(backup):
    restore(backup, replace=True)

    assert take_part(Study.objects.get()).number == 2


def test_what_was_replaced_leaves_no_answer_in_the_home(backup, home):
    replaced = restore(backup, replace=True).replaced

    assert replaced.parent == home.parent and not list(home.rglob("*.zip"))


def test_a_home_that_is_a_volume_needs_a_named_place_for_what_is_replaced(backup, monkeypatch):
    monkeypatch.setattr("os.path.ismount", lambda path: True)
    take_part(Study.objects.get())
    before, old = everything(), backup.with_name("old.zip")

    for taken in (None, backup):
        with pytest.raises(Refusal, match="--save-as"):
            restore(backup, replace=True, save_as=taken)
    assert everything() == before
    assert restore(backup, replace=True, save_as=old).replaced == old and old.exists()


def test_a_home_with_data_is_not_overwritten_unasked(backup):
    take_part(Study.objects.get())
    before = everything()

    with pytest.raises(Refusal, match=r"already holds.*--replace"):
        restore(backup)

    assert everything() == before


def test_an_answer_given_during_the_backup_is_neither_held_up_nor_half_in_it(home, tmp_path):
    study = make_study()
    take_part(study)
    during = []

    def elsewhere():
        during.append(take_part(study))
        connection.close()

    def progress(stage, done, total):
        if not during:
            with ThreadPoolExecutor(1) as thread:
                thread.submit(elsewhere).result(timeout=20)

    back_up(tmp_path / "backup.zip", progress)

    assert during
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert archive.read("tables/labelling_participant.jsonl").count(b"\n") == 1
        assert archive.read("tables/labelling_trial.jsonl").count(b"\n") == 9


def test_any_changed_byte_is_refused_or_changes_nothing(backup):
    original, damaged = backup.read_bytes(), backup.with_name("damaged.zip")

    def contents(path):
        with sound_backup(path, silent) as (archive, _):
            return {name: archive.read(name) for name in archive.namelist()}

    expected, refused = contents(backup), []

    @given(st.integers(0), st.integers(1, 255))
    def flip(seed, bits):
        changed = bytearray(original)
        changed[Random(seed).randrange(len(changed))] ^= bits
        damaged.write_bytes(changed)
        try:
            assert contents(damaged) == expected
        except Refusal as refusal:
            refused.append(refusal)

    flip()
    assert len(refused) > 20


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"without": "tables/labelling_trial.jsonl"}, "damaged"),
        ({"without": "files/photos/food/0.jpg"}, "damaged"),
        ({"without": "files/photos/food/0.jpg", "extra": "files/../../outside"}, "damaged"),
        ({"format": "another"}, "no blindtaste backup"),
        ({"version": 2, "release": "9.0"}, r"newer release of blindtaste \(9\.0\)"),
        ({"migrations": [["labelling", "9999_later"]]}, "newer release"),
        ({"migrations": [["auth", "0001_initial"]]}, "not those of release"),
    ],
)
def test_an_unsound_backup_changes_nothing(backup, changes, message):
    before = everything()

    with pytest.raises(Refusal, match=message):
        restore(rewritten(backup, **changes), replace=True)

    assert everything() == before


def test_a_backup_that_is_cut_short_makes_no_home(new_machine, opened_backup, tmp_path):
    (tmp_path / "cut.zip").write_bytes(opened_backup.read_bytes()[:-1000])
    machine = new_machine()

    result = machine.attempt("restore", tmp_path / "cut.zip")

    assert result.returncode == 1
    assert "cut short" in result.stderr
    assert not machine.home.exists()


def test_a_home_that_is_not_there_replaces_no_backup(new_machine, opened_backup, tmp_path):
    kept = Path(shutil.copy(opened_backup, tmp_path))

    assert "nothing to back up" in new_machine().attempt("backup", kept).stderr
    assert kept.read_bytes() == opened_backup.read_bytes()


def test_only_a_backup_is_overwritten_and_only_its_owner_can_read_it(backup):
    thesis = backup.with_name("thesis.docx")
    thesis.write_text("three years")

    with pytest.raises(Refusal, match="not a backup"):
        back_up(thesis)
    back_up(backup)

    assert thesis.read_text() == "three years"
    assert backup.stat().st_mode & 0o777 == 0o600


def test_photos_whose_files_are_gone_are_counted(backup):
    default_storage.delete(Photo.objects.first().file)

    assert back_up(backup).missing_photos == 1


def test_a_later_releases_migrations_run_on_the_restored_rows(new_machine, opened_backup, tmp_path):
    later = tmp_path / "later_migrations"
    shutil.copytree(Path(apps.get_app_config("labelling").path, "migrations"), later)
    last = max(later.glob("0*.py")).stem
    (later / "9000_later.py").write_text(
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        f"    dependencies = [('labelling', '{last}')]\n"
        "    operations = [\n"
        "        migrations.RenameField('study', 'slug', 'handle'),\n"
        "        migrations.RunSQL('UPDATE labelling_study SET handle = upper(handle)'),\n"
        "    ]\n"
    )
    (tmp_path / "later_settings.py").write_text(
        "from studyapp.settings import *\nMIGRATION_MODULES = {'labelling': 'later_migrations'}\n"
    )
    upgraded = new_machine(PYTHONPATH=str(tmp_path), DJANGO_SETTINGS_MODULE="later_settings")

    upgraded.run("restore", opened_backup)

    assert ledger.query(upgraded, "SELECT handle FROM labelling_study") == [("TRIAL",)]
    assert "newer release" in new_machine().attempt("links", "trial").stderr


def test_a_backup_is_kept_from_each_release():
    assert {"0.1.0", "0.1.0-fieldwork"} <= {folder.name for folder in KEPT}


@pytest.mark.parametrize("kept", KEPT, ids=lambda folder: folder.name)
def test_an_earlier_releases_backup_gives_the_same_tables(home, kept, tmp_path):
    from analysis.export import export_study

    restore(kept / "backup.zip")
    export_study(Study.objects.get(), tmp_path / "out", full=True, recruiter_ids=True)

    for table in kept.glob("*.csv"):
        then, now = (
            list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
            for path in (table, tmp_path / "out" / table.name)
        )
        assert [{column: row[column] for column in then[0]} for row in now] == then


def test_someone_in_mid_study_during_an_upgrade_goes_on(home):
    backup = KEPT[0].with_name("0.1.0-fieldwork") / "backup.zip"
    with zipfile.ZipFile(backup) as archive:
        columns = json.loads(archive.read("backup.json"))["tables"]["labelling_trial"]["columns"]
        lines = archive.read("tables/labelling_trial.jsonl").splitlines()
    then = [dict(zip(columns, json.loads(line), strict=True)) for line in lines]
    restore(backup)
    kept = ("id", "key", "photo_id", "slot_id", "position", "label")
    assert set(Trial.objects.values_list(*kept)) == {tuple(map(row.get, kept)) for row in then}
    busy = Participant.objects.get(run__mode="real", number=10)
    coming = busy.trials.waiting().first()

    bot = Bot(f"/p/{busy.token}/")

    assert bot.stimulus == f"/photo/{coming.key}.jpg"
    assert bot.finish().code
    busy.refresh_from_db()
    assert busy.status == "complete"
    assert "photo_failed" in busy.flags
    newcomer = take_part(Study.objects.get(), "china")
    assert newcomer.trials.filter(slot__isnull=False).count() == 9


@pytest.mark.parametrize(
    "kept", [*KEPT[0].parent.glob("*/study.toml")], ids=lambda p: p.parent.name
)
def test_an_earlier_releases_study_file_and_export_still_open(home, kept):
    from analysis.report.exported_design import read_export

    restore(kept.with_name("backup.zip"))
    study = Study.objects.get()

    assert read_study_file(kept) == spec_of(study)
    assert len(read_export(kept.parent).people) == 5


@pytest.mark.faults
def test_a_pilot_moves_from_sqlite_to_postgresql_and_back(laptop, new_machine, postgres, tmp_path):
    people = [Person(number) for number in range(ledger.PLACES)]
    laptop.serve()
    run_crowd(laptop.links(ledger.STUDY), people[:9], 3)
    laptop.run("backup", tmp_path / "pilot.zip")
    server = new_machine("server", DATABASE_URL=postgres.new_database())

    server.run("restore", tmp_path / "pilot.zip")
    assert ledger.exported(server, tmp_path / "there") == ledger.exported(laptop, tmp_path / "here")
    server.serve()
    run_crowd(server.links(ledger.STUDY), people[9:], 9)
    server.run("backup", tmp_path / "study.zip")
    desk = new_machine("desk")
    desk.run("restore", tmp_path / "study.zip")

    tables = ledger.exported(desk, tmp_path / "back")
    assert tables == ledger.exported(server, tmp_path / "there")
    ledger.assert_all_kept(people, tables)


def test_an_older_backup_does_not_bring_back_someone_who_has_withdrawn_since(backup):
    erase(Participant.objects.get())

    assert restore(backup, replace=True).erased_again == 1

    person = Participant.objects.get()
    assert (person.status, person.trials.count()) == ("erased", 0)


def test_only_this_homes_unedited_backup_is_replaced(backup, settings):
    back_up(backup)
    with pytest.raises(Refusal, match="has been edited"):
        back_up(rewritten(backup, extra="my notes.txt"))
    before, settings.SECRET_KEY = backup.read_bytes(), "another home's"

    with pytest.raises(Refusal, match="backup of another home"):
        back_up(backup)

    assert backup.read_bytes() == before


def test_a_restore_that_fails_in_a_new_home_leaves_it_fit_for_another(new_machine, opened_backup):
    machine = new_machine()
    copy = Path(shutil.copy(opened_backup, machine.home.parent))
    unfit = rewritten(copy, migrations=[["auth", "0001_initial"]])

    assert "not those of release" in machine.attempt("restore", unfit).stderr
    assert "1 study" in machine.run("restore", copy)
