"""A large generated study for benchmarks/dashboard.py, written straight into the database."""

import io
from datetime import timedelta
from itertools import islice, product
from random import Random

import numpy as np
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from analysis.classifiers.predictions import Predictions, new_classifier
from analysis.consensus import verdicts
from analysis.consensus.finding import find_verdicts
from analysis.jobs.freshness import basis_of
from analysis.models import Code, Coding, Job, ModelResponse
from analysis.raters.stored import meaning_of
from dashboard.access.roles import set_role
from dashboard.models import CollectionUploader, Event
from labelling.design import template
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import create_study, open_study, resized
from labelling.design.storage import spec_of
from labelling.lib.table_writer import write_rows
from labelling.models import Collection, Participant, Photo, Recruitment, Slot, Trial
from labelling.photos.sample import draw_plate
from labelling.taskkinds import blocks_of

CLASSIFIERS, MODELS, CODES, JOBS, EVENTS = 48, 6, 12, 200, 5000
LABELS = ["soup", "salad", "cake"]
ANSWERS = {
    "rate": lambda item, random: {"answers": {"liking": random.randint(1, 7)}},
    "label": lambda item, random: {"label": LABELS[(item.photo_id + (random.random() < 0.2)) % 3]},
    "pair": lambda item, random: {"answers": {"chosen": random.randint(1, 2)}},
}


@transaction.atomic
def fill(participants: int, photos: int, password: str) -> None:
    """The open study `big`; `fresh`, a draft on the same photos; `fill_other_tasks`; and
    `unused`, a collection of as many photos, half of which are versions."""
    random = Random(0)
    collection = _collection(photos, random)
    spec = resized(template("food-origin"), quota=participants // 3 + 10)
    study, fresh = (create_study(slug, collection, spec) for slug in ("big", "fresh"))
    open_study(study)
    owner, coder = (User.objects.create_user(n, None, password, is_staff=True) for n in "ab")
    for each in (study, fresh):
        set_role(each, owner, "owner")
    run = study.runs.get()
    trials = _answers(run, _people(run, participants, random), random)
    _codings(study, [trial for trial in trials if trial.comment], [owner, coder], random)
    done = {"state": "done", "study": study, "run": run, "user": owner, "basis": basis_of(run)}
    Job.objects.bulk_create(Job(kind="export", **done) for _ in range(JOBS))
    Event.objects.bulk_create(
        Event(username="a", kind="change", text="A change", study=study) for _ in range(EVENTS)
    )
    _models(study, trials)
    fill_other_tasks(participants, owner, random)
    _with_versions(unlabelled_photos("unused", photos // 2))
    CollectionUploader.objects.create(slug="unused", user=owner)


def fill_other_tasks(participants, owner, random):
    """The open studies `rate`, `label` and `pair`, on enough photos for three labels each."""
    collection = unlabelled_photos("unlabelled", 7 * (participants + 10))
    for name, answer in ANSWERS.items():
        classes = LABELS if name == "label" else ()
        study = create_study(
            name, collection, fitted_template(name, collection, participants + 10, None, classes)
        )
        open_study(study)
        set_role(study, owner, "owner")
        run = study.runs.get()
        _block_answers(run, _people(run, participants, random), answer, random)
        if name == "label":
            _consensus(run, owner)


def unlabelled_photos(slug, count):
    collection = Collection.objects.create(slug=slug, size=800)
    sizes = {"original_width": 800, "original_height": 800, "original_bytes": 1}
    alike = {"collection": collection, "split": "test", "file": "photos/none.jpg", **sizes}
    Photo.objects.bulk_create(
        Photo(name=f"{n:07d}.jpg", digest=f"{n:064x}", **alike) for n in range(count)
    )
    return collection


def _with_versions(collection):
    versions = list(collection.photos.all())
    for photo in versions:
        photo.version_of_id, photo.base, photo.pk = photo.pk, photo.name, None
        photo.name, photo.condition = f"grey-{photo.name}", "greyscale"
    Photo.objects.bulk_create(versions)


def _models(study, trials):
    """Each has answered a sixth of what people have."""
    spec = spec_of(study)
    meaning = meaning_of(spec, blocks_of(spec)[0])
    for number in range(MODELS):
        rater = study.raters.create(name=f"model-{number}", kind="zero-shot", source="siglip")
        asked = {"language": "en", "repeat": 1, "block": "main", "meaning": meaning}
        ModelResponse.objects.bulk_create(
            ModelResponse(
                rater=rater,
                photo_id=trial.photo_id,
                shown=[trial.photo_id],
                answer={"label": trial.label},
                **asked,
            )
            for trial in trials[number::MODELS]
        )


def _block_answers(run, people, answer, random):
    [block], now = blocks_of(spec_of(run.study)), timezone.now()
    slots = run.slots.order_by("number", "item").select_related("item").iterator()
    Trial.objects.bulk_create(
        Trial(
            participant=person,
            position=position,
            block=block.key,
            item=slot.item,
            photo_id=slot.item.photo_id,
            photo_2_id=slot.item.photo_2_id,
            slot=slot if person.finished_at else None,
            response_ms=9000,
            answered_at=now,
            **answer(slot.item, random),
        )
        for person in people
        for position, slot in enumerate(islice(slots, block.trials), start=1)
    )
    Slot.objects.filter(run=run, trial__isnull=False).update(spare=0)


def _consensus(run, user):
    write_rows(text := io.StringIO(), *verdicts.table(run, find_verdicts(run, None)))
    file = default_storage.save(verdicts.FILE, ContentFile(text.getvalue().encode()))
    done = {"state": "done", "files": {verdicts.FILE: file}, "finished_at": timezone.now()}
    Job.objects.create(
        kind="consensus", study=run.study, run=run, user=user, basis=basis_of(run), **done
    )


def _collection(count, random):
    collection = Collection.objects.create(slug="big", size=800)
    classes = [collection.classes.create(name=name) for name in ("china", "us", "germany")]
    draw_plate("us", random, 800).save(jpeg := io.BytesIO(), "JPEG")
    file = default_storage.save("photos/one.jpg", ContentFile(jpeg.getvalue()))
    photos = Photo.objects.bulk_create(
        Photo(
            collection=collection,
            name=f"{classes[n % 3]}/{n:07d}.jpg",
            photo_class=classes[n % 3],
            split="test" if n // 3 % 2 else "train",
            file=file,
            digest=f"{random.getrandbits(256):064x}",
            tags=["text"] * (n % 50 == 0),
            **{"original_width": 800, "original_height": 800, "original_bytes": 1},
        )
        for n in range(count)
    )
    ids, truth = np.array([(p.pk, p.photo_class_id) for p in photos if p.split == "test"]).T
    for n in range(CLASSIFIERS):
        predictions = Predictions(ids, np.roll(truth, n), truth)
        trained = {"name": f"model-{n}", "newest_photo_id": photos[-1].pk}
        new_classifier(predictions, collection=collection, **trained).save()
    return collection


def _people(run, count, random):
    spec, now = spec_of(run.study), timezone.now()
    people = Participant.objects.bulk_create(
        Participant(
            run=run,
            number=n + 1,
            arm=spec.arm_keys[n % len(spec.arms)],
            language="en",
            source="prolific",
            status="abandoned" if n % 20 == 19 else "complete",
            started_at=now - timedelta(seconds=random.randrange(120, 900)),
            expires_at=now,
            finished_at=None if n % 20 == 19 else now,
            answers={q.key: random.choice(q.values or ["DE"]) for q in spec.questions},
            flags={"speed": "a median of 1.2 s per photo"} if n % 10 == 0 else {},
        )
        for n in range(count)
    )
    Recruitment.objects.bulk_create(
        Recruitment(participant=p, run=run, platform="Prolific", external_id=f"{p.number:024x}")
        for p in people
    )
    return people


def _answers(run, people, random):
    spec, now = spec_of(run.study), timezone.now()
    slots = {
        key: iter(run.slots.filter(stratum=key).select_related("item")) for key in spec.class_keys
    }
    trials = Trial.objects.bulk_create(
        Trial(
            participant=person,
            position=position,
            block="main",
            item=(slot := next(slots[key])).item,
            photo_id=slot.item.photo_id,
            slot=slot if person.finished_at else None,
            true_class=key,
            label=random.choice(spec.class_keys),
            confidence=random.randint(1, 5),
            factors=random.sample(spec.factor_keys, 2),
            comment=f"The plate, {position}" if random.random() < 0.2 else "",
            response_ms=9000,
            answered_at=now,
        )
        for person in people
        for position, key in enumerate(spec.class_keys * 3, start=1)
        if person.finished_at or position <= person.number % 9
    )
    Slot.objects.filter(trial__isnull=False).update(spare=0)
    return trials


def _codings(study, comments, coders, random):
    """Both coders have done all but the last hundred comments."""
    codes = Code.objects.bulk_create(Code(study=study, name=f"Code {n}") for n in range(CODES))
    codings = Coding.objects.bulk_create(
        Coding(trial=trial, seat=seat, coder=coder)
        for trial, (seat, coder) in product(comments[:-100], enumerate(coders, start=1))
    )
    Coding.codes.through.objects.bulk_create(
        Coding.codes.through(
            coding=coding, code=codes[(coding.trial_id + (random.random() < 0.1)) % CODES]
        )
        for coding in codings
    )
