"""The files and rows that the features work on. It runs inside the home, through `shell`."""

import csv
import json
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random

from django.contrib.auth.models import User
from django.db import transaction
from PIL import Image

from analysis.models import Code, Coding
from benchmarks.large_study import PASSWORD
from labelling.design import dump_study, template, texts_in
from labelling.design.lifecycle import resized
from labelling.models import LedgerEntry, Photo, Recruitment, Run, Trial

CLASSES = ("china", "us", "germany")
PHOTO_PIXELS, PATCHES, TINT = 200, 12, 12
CLASSIFIERS, CODES, DIMENSIONS, PHOTOS_PER_DISH = 5, 12, 768, 20


def write_all(path: str, photos: int, quota: int, seed: int) -> None:
    folder, random = Path(path), Random(seed)
    User.objects.create_superuser("a", password=PASSWORD)
    names = [f"{CLASSES[number % 3]}/{number}.jpg" for number in range(photos)]
    for name in names:
        _draw(folder / "photos" / name, random)
    shutil.make_archive(str(folder / "photos"), "zip", folder / "photos")
    (folder / "unlabelled").mkdir()
    for name in names:
        (folder / "unlabelled" / Path(name).name).hardlink_to(folder / "photos" / name)
    _write_table(
        folder / "predictions.csv",
        ["classifier", "image", "label"],
        ([f"c{n}", name, random.choice(CLASSES)] for n in range(CLASSIFIERS) for name in names),
    )
    moved = [(name, CLASSES[(number + 1) % 3]) for number, name in enumerate(names)][::10]
    _write_table(folder / "moved.csv", ["image", "class"], moved)
    changes = [{"image": name, "true_class": new} for name, new in moved]
    (folder / "moved.json").write_text(json.dumps(changes))
    _write_designs(folder, quota)


def _draw(path: Path, random: Random) -> None:
    """Patches of random colours. Each class is a little brighter in one of red, green and blue."""
    own = CLASSES.index(path.parent.name)
    levels = random.randbytes(3 * PATCHES**2)
    bands = list(Image.frombytes("RGB", (PATCHES, PATCHES), levels).split())
    bands[own] = bands[own].point(lambda level: level + TINT)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.merge("RGB", bands).resize((PHOTO_PIXELS, PHOTO_PIXELS)).save(path, quality=88)


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def _write_designs(folder: Path, quota: int) -> None:
    food = resized(template("food-origin"), quota)
    larger = resized(food, quota + quota // 10).model_copy(update={"lease_minutes": 45})
    designs = {
        "food.toml": dump_study(food),
        "larger.toml": dump_study(larger),
        "most-like.toml": dump_study(template("odd-one-out")).replace("odd_one_out", "most_like"),
    }
    for name, design in designs.items():
        (folder / name).write_text(design, "utf-8")
    rows = [(place, f"{text.english} (fr)") for place, text in texts_in(food) if text]
    _write_table(folder / "translated.csv", ["key", "fr"], rows)


def write_vectors() -> None:
    from benchmarks.similarity import generate, save

    photos = Photo.objects.filter(collection__slug="plates").count()
    save(Path(), *generate(photos, DIMENSIONS, photos // PHOTOS_PER_DISH, signal=0.3, seed=photos))


def as_real(slug: str) -> Run:
    """The study's simulated people take the place of its real ones, of whom there are none."""
    Run.objects.filter(study__slug=slug, mode=Run.Mode.REAL).delete()
    Run.objects.filter(study__slug=slug).update(mode=Run.Mode.REAL)
    return Run.objects.get(study__slug=slug)


@transaction.atomic
def as_fieldwork(slug: str) -> None:
    """Its people came from Prolific, and commented on every third photo."""
    run = as_real(slug)
    run.participants.update(source="prolific")
    ids = {person: f"{person.number:024x}" for person in run.participants.all()}
    Recruitment.objects.bulk_create(
        Recruitment(participant=person, run=run, platform="Prolific", external_id=external_id)
        for person, external_id in ids.items()
    )
    _write_table(
        Path("batch.csv"),
        ["Submission id", "Participant id", "Status", "Completion code"],
        ([f"s{each}", each, "AWAITING REVIEW", run.study.code] for each in ids.values()),
    )
    Path("people.txt").write_text("\n".join(ids.values()))
    Path("pasted.json").write_text(json.dumps("\n".join(ids.values())))
    Path("people.json").write_text(json.dumps(list(ids.values())))
    commented = Trial.objects.filter(participant__run=run, position__in=[1, 4, 7])
    commented.update(comment="The colour of the plate.")
    _code(run, list(commented)[::2])


def _code(run: Run, comments: list[Trial]) -> None:
    """By two coders, who mostly agree."""
    random = Random(len(comments))
    coders = [User.objects.get(username="a"), User.objects.create_user("b")]
    codes = [Code.objects.create(study=run.study, name=f"Code {n}") for n in range(CODES)]
    for trial in comments:
        usual = random.choice(codes)
        for seat, coder in enumerate(coders, start=1):
            coding = Coding.objects.create(trial=trial, seat=seat, coder=coder)
            coding.codes.add(usual if random.random() < 0.9 else random.choice(codes))


def clear_ledger() -> None:
    LedgerEntry.objects.all().delete()
