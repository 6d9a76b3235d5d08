"""Small collections, studies and participants for tests."""

import io
import zipfile
from random import Random

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone
from PIL import Image

from labelling.assignment.allotment import strata_of
from labelling.design import template, validate_study
from labelling.design.lifecycle import create_study, open_study, resized
from labelling.design.storage import spec_of
from labelling.fieldwork.answering import finish, record_answer
from labelling.fieldwork.consent import start
from labelling.models import Collection, Fingerprint, Participant, Photo
from labelling.photos.mending import apply, plan_changes, plan_undo
from labelling.recruiting.recruiters import Arrival
from labelling.taskkinds import blocks_of, trials_each

FOLDERS = ("china", "us", "germany")


def noise(seed, size=(32, 32)):
    """A picture that is like no other seed's."""
    coarse = Image.frombytes("RGB", (8, 8), Random(seed).randbytes(8 * 8 * 3))
    return coarse.resize(size, Image.Resampling.BICUBIC)


def make_collection(slug="food", test=12, train=0, classes=FOLDERS):
    """`test` and `train` photos in each class, entered without an import."""
    collection = Collection.objects.create(slug=slug, size=32)
    photos, prints = [], []
    for name in classes:
        photo_class = collection.classes.create(name=name)
        for number in range(test + train):
            picture, jpeg = noise(f"{name}{number}"), io.BytesIO()
            picture.save(jpeg, "JPEG")
            prints.append(picture.resize((16, 16)).tobytes())
            file = f"photos/{slug}/{len(photos)}.jpg"
            photos.append(
                Photo(
                    collection=collection,
                    name=f"{name}/{number}.jpg",
                    photo_class=photo_class,
                    split="test" if number < test else "train",
                    file=default_storage.save(file, ContentFile(jpeg.getvalue())),
                    digest=f"{name}{number}",
                    original_width=32,
                    original_height=32,
                    original_bytes=jpeg.tell(),
                    original_format="JPEG",
                )
            )
    Photo.objects.bulk_create(photos)
    Fingerprint.objects.bulk_create(
        Fingerprint(photo=photo, pixels=pixels)
        for photo, pixels in zip(photos, prints, strict=True)
    )
    return collection


def make_spec(quota=2, judgements=None, **changes):
    """The food-origin template, with any of its top-level keys replaced."""
    spec = validate_study(template("food-origin").model_dump() | changes)
    return resized(spec, quota, judgements)


def photos_needed(spec):
    """Of each class, to fill the quotas exactly."""
    strata = [stratum for block in blocks_of(spec) for stratum in strata_of(spec, block).values()]
    return max(stratum.items_needed(spec) for stratum in strata)


def make_study(slug="food", collection=None, quota=2, judgements=None, opened=True, **changes):
    """By default with just enough photos."""
    spec = make_spec(quota, judgements, **changes)
    study = create_study(slug, collection or make_collection(slug, photos_needed(spec)), spec)
    if opened:
        open_study(study)
    return study


def begin(study, arm="us", mode="real", arrival=None):
    return start(study, mode, arm, spec_of(study).arm(arm).language, arrival or Arrival())


def answer(participant, count=None, right=True, **fields):
    """Answer the next `count` photos, or all."""
    spec = spec_of(participant.run.study)
    for _ in range(trials_each(spec) if count is None else count):
        if trial := participant.trials.waiting().first():
            wrong = next(key for key in spec.class_keys if key != trial.true_class)
            given = {"label": trial.true_class if right else wrong, "confidence": 3}
            record_answer(participant, spec, trial.pk, given | {"response_ms": 9000} | fields)
    participant.refresh_from_db()
    return participant


def take_part(study, arm="us", mode="real", arrival=None, answers=None, **fields):
    """A participant who has finished. `fields` go into each photo's answer."""
    participant = answer(begin(study, arm, mode, arrival), **fields)
    finish(participant, answers or {"age": 2, "gender": "female", "comment": ""})
    return participant


def expire(participant):
    Participant.objects.filter(pk=participant.pk).update(expires_at=timezone.now())


def unmarked_zip(names, encoding):
    """A zip of pictures as Windows writes it: nothing says how its names are spelled."""
    spelled = [name.encode(encoding) for name in names]
    stand_ins = [f"{number}".ljust(len(name), "#") for number, name in enumerate(spelled)]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writing:
        for stand_in in stand_ins:
            with writing.open(stand_in, "w") as member:
                noise(stand_in).save(member, "JPEG")
    content = archive.getvalue()
    for stand_in, name in zip(stand_ins, spelled, strict=True):
        content = content.replace(stand_in.encode(), name)
    return content


def give_classes(collection, classes, origin=""):
    """`classes` has their names, by photo id."""
    wanted = {pk: {"class": name} for pk, name in classes.items()}
    return apply(plan_changes(collection, wanted, origin=origin))


def undo(mend):
    return apply(plan_undo(mend))


def withdraw_photos(photos):
    photos = list(photos)
    apply(plan_changes(photos[0].collection, {photo.pk: {"withdrawn": True} for photo in photos}))
