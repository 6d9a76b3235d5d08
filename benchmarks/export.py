"""`blindtaste export` beside the pandas script that a researcher would write for the same tables.

    python -m benchmarks.export [--responses 100000 1000000] [--formats csv xlsx] [--runs 5]

The answers are generated, straight into a SQLite home. Each side runs as a process of its own,
start-up included. They take turns, the medians are shown, and their responses are compared cell by
cell.
"""

import argparse
import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ITSELF = ["-m", "benchmarks.export"]
PHOTOS = 22_500
COMMENTS = ["", "", "", "", "the chopsticks", "Sieht nach Auflauf aus, oder?", "看起来像家常菜"]


def fill(responses: int) -> None:
    """Make the study `big`. Its trials go in as SQL, as the ORM would take minutes."""
    import django

    os.environ["DJANGO_SETTINGS_MODULE"] = "studyapp.settings"
    django.setup()
    from django.db import connection, transaction
    from django.utils import timezone

    from labelling.design import template
    from labelling.design.lifecycle import create_study
    from labelling.lib.home import prepare_home
    from labelling.models import Collection, Item, Participant, Photo, Trial
    from labelling.taskkinds import trials_each

    prepare_home()
    spec, rng, now = template("food-origin"), random.Random(0), timezone.now()
    collection = Collection.objects.create(slug="big", size=200)
    classes = [collection.classes.create(name=key) for key in spec.class_keys]
    facts = {"original_width": 1, "original_height": 1, "original_bytes": 1, "split": "test"}
    photos = Photo.objects.bulk_create(
        Photo(collection=collection, name=f"{c}/{n:06d}.jpg", photo_class=c, **facts)
        for c in classes
        for n in range(PHOTOS // 3)
    )
    run = create_study("big", collection, spec).runs.create(mode="simulated")
    items = Item.objects.bulk_create(Item(run=run, block="main", photo=photo) for photo in photos)
    item_of = {item.photo_id: item.pk for item in items}

    def person(number: int) -> Participant:
        answers = {q.key: rng.choice(q.values or ["DE"]) for q in spec.questions}
        return Participant(
            **{"run": run, "number": number, "arm": rng.choice(spec.arm_keys), "language": "en"},
            **{"source": "simulated", "status": "complete", "answers": answers},
            **{"started_at": now, "expires_at": now, "finished_at": now},
            class_order=rng.sample(spec.class_keys, 3),
            factor_order=rng.sample(spec.factor_keys, 7),
        )

    def trial(who: int, position: int, photo: Photo) -> tuple[object, ...]:
        factors = json.dumps([key for key in spec.factor_keys if rng.random() < 0.3])
        answer = rng.choice(spec.class_keys), rng.randint(1, 5), factors, rng.choice(COMMENTS)
        at = f"2026-03-02 09:{rng.randrange(60):02d}:{rng.randrange(60):02d}.{who % 10**6:06d}"
        dealt = who, position, f"{who:012d}-{position}", photo.pk, str(photo.photo_class)
        return *dealt, *answer, rng.randrange(30_000), at, item_of[photo.pk]

    varying = [
        *("participant_id", "position", "key", "photo_id", "true_class", "label", "confidence"),
        *("factors", "comment", "response_ms", "answered_at", "item_id"),
    ]
    blank = Trial(block="main", timed_in_browser=True)
    fixed = {
        field.column: field.get_db_prep_save(getattr(blank, field.attname), connection)
        for field in Trial._meta.concrete_fields
        if field.column not in varying
    }
    columns = [*varying, *fixed]
    insert = (
        f"INSERT INTO {Trial._meta.db_table} ({', '.join(columns)}) "
        f"VALUES ({', '.join('?' * len(columns))})"
    )
    with transaction.atomic():
        count = -(-responses // trials_each(spec))
        people = Participant.objects.bulk_create(map(person, range(1, count + 1)))
        connection.connection.executemany(
            insert,
            (
                (*trial(who.pk, position, photo), *fixed.values())
                for who in people
                for position, photo in enumerate(rng.sample(photos, trials_each(spec)), start=1)
            ),
        )
    connection.close()


def with_pandas(home: Path, out: Path, file_format: str) -> None:
    import pandas as pd

    database = sqlite3.connect(home / "blindtaste.sqlite3")
    people = pd.read_sql(
        "SELECT printf('p%05d', number) AS participant, arm, language, source, status, started_at,"
        " finished_at, answers, class_order, factor_order FROM labelling_participant"
        " ORDER BY number",
        database,
        parse_dates={"started_at": {"utc": True}, "finished_at": {"utc": True}},
    )
    people = people.join(pd.DataFrame(list(people.pop("answers").map(json.loads))))
    responses = pd.read_sql(
        "SELECT printf('p%05d', number) AS participant, position, name AS image, true_class, label,"
        " label = true_class AS correct, confidence, factors, comment, response_ms, answered_at"
        " FROM labelling_trial JOIN labelling_participant AS p ON p.id = participant_id"
        " JOIN labelling_photo AS photo ON photo.id = photo_id ORDER BY number, position",
        database,
        parse_dates={"answered_at": {"utc": True}},
    )
    factors = responses.pop("factors")
    for key in json.loads(people["factor_order"][0]):
        responses[f"factor_{key}"] = factors.str.contains(f'"{key}"', regex=False).astype(int)
    out.mkdir()
    for name, table in {"participants": people, "responses": responses}.items():
        path = out / f"{name}.{file_format}"
        if file_format == "csv":
            table.to_csv(path, index=False, encoding="utf-8-sig")
        elif file_format == "parquet":
            table.to_parquet(path, index=False)
        else:
            times = table.select_dtypes("datetimetz").columns
            table.astype(dict.fromkeys(times, str)).to_excel(path, index=False, engine="xlsxwriter")


def compare(ours: Path, theirs: Path) -> None:
    import pandas as pd

    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet}.get(ours.suffix)
    one, other = (
        read(path) if read else pd.read_excel(path, engine="calamine") for path in (ours, theirs)
    )
    for table in (one, other):
        table["answered_at"] = pd.to_datetime(table["answered_at"], format="ISO8601").dt.floor("s")
        table["comment"] = table["comment"].fillna("")
    assert (one[other.columns] == other).all(axis=None), "the two sides' responses differ"


def measure(command: list[object], home: Path) -> tuple[float, float, float]:
    """Seconds, the peak of resident memory in MB, and seconds of CPU."""
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, *map(str, command)],
        env=os.environ | {"BLINDTASTE_HOME": str(home), "DATABASE_URL": ""},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    assert process.stderr
    errors = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, errors
    return time.perf_counter() - began, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime


def medians(runs: list[tuple[float, float, float]]) -> list[float]:
    from statistics import median  # Not above, where the pandas script would pay for it.

    return [median(figures) for figures in zip(*runs, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", default=["csv", "parquet"])
    parser.add_argument("--homes", type=Path, help="keep the generated homes here, and reuse them")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    manage = Path(__file__).resolve().parents[1] / "manage.py"
    print("responses  format   ours s  ours MB  pandas s  pandas MB  ratio  by CPU")
    for size in options.responses:
        with tempfile.TemporaryDirectory() as scratch:
            home = (options.homes or Path(scratch)) / f"home-{size}"
            if not home.exists():
                measure([*ITSELF, "fill", size], home)
            for ending in options.formats:
                ours, theirs = Path(scratch, f"ours-{ending}"), Path(scratch, f"pandas-{ending}")
                export = [manage, "export", "big", "--out", ours, "--format", ending]
                our_runs, their_runs = [], []
                for _ in range(options.runs):
                    for folder in (ours, theirs):
                        shutil.rmtree(folder, ignore_errors=True)
                    our_runs.append(measure(export, home))
                    their_runs.append(measure([*ITSELF, "pandas", home, theirs, ending], home))
                we, they = medians(our_runs), medians(their_runs)
                name = f"responses.{ending}"
                measure([*ITSELF, "compare", ours / name, theirs / name], home)
                print(
                    f"{size:9,}  {ending:7} {we[0]:7.2f} {we[1]:8.0f} {they[0]:9.2f} "
                    f"{they[1]:10.0f} {they[0] / we[0]:5.2f}x {they[2] / we[2]:6.1f}x",
                    flush=True,
                )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fill", size]:
            fill(int(size))
        case ["pandas", home, out, ending]:
            with_pandas(Path(home), Path(out), ending)
        case ["compare", ours, theirs]:
            compare(Path(ours), Path(theirs))
        case _:
            main()
