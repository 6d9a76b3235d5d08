"""Keeping stored classifiers true to a collection that changes, and deleting them.

Their predictions stay. They are scored anew, and marked if their training photos have changed.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from django.db.models import Q

from analysis.classifiers.predictions import SCORES, ranked_classifiers, rescore
from analysis.models import Classifier
from labelling.assignment.runs import writers_turn
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal, some_of, suggest
from labelling.models import Collection, Mend, Photo
from labelling.photos.narrowing import narrowed_to

if TYPE_CHECKING:
    from labelling.photos.mending import Plan

DECIDING = ("class", "split", "withdrawn", "copy_of")
"""The fields of a photo that decide whether it is learnt from or scored, and as what."""


def on_mend_starting(plan: "Plan", **kwargs: Any) -> None:
    """Notes what each classifier has learnt from, while that can still be seen."""
    unnoted = plan.collection.classifiers.filter(imported=False, learnt_from="")
    for newest in set(unnoted.values_list("newest_photo_id", flat=True)):
        learnt = _training_digest(plan.collection, newest)
        unnoted.filter(newest_photo_id=newest).update(learnt_from=learnt)


def on_mended(mend: Mend, **kwargs: Any) -> None:
    collection = mend.collection
    if not collection.classifiers.exists():
        return
    changed = collection.photos.filter(narrowed_to({row[0] for row in mend.photos}, "pk"))
    sides = _changed_by_side(mend.photos, dict(changed.values_list("pk", "split")))
    if sides[Photo.Split.TRAIN]:
        _mark_outdated(collection)
    if sides[Photo.Split.TEST] or mend.merged or (mend.undoes and mend.undoes.merged):
        _score_anew(collection)


def _changed_by_side(changes: Iterable[Any], split_of: Mapping[int, str]) -> dict[str, list[int]]:
    """The photos of each side that these changes concern, as far as classifiers do."""
    deciding = [(photo, name) for photo, name, _, _ in changes if name in DECIDING]
    return {
        side: [photo for photo, name in deciding if name == "split" or split_of[photo] == side]
        for side in Photo.Split.values
    }


def _mark_outdated(collection: Collection) -> None:
    noted = collection.classifiers.exclude(learnt_from="")
    for newest in set(noted.values_list("newest_photo_id", flat=True)):
        learnt = _training_digest(collection, newest)
        noted.filter(newest_photo_id=newest).update(outdated=~Q(learnt_from=learnt))


def _score_anew(collection: Collection) -> None:
    merged = _merged_classes(collection)
    classifiers = list(collection.classifiers.defer(None).only("collection", "predictions"))
    for item in classifiers:
        item.merged_classes = merged
    rescore(collection, classifiers)
    fields = ("merged_classes", "predictions", "n_unanswered", *SCORES)
    with writers_turn():
        for item in classifiers:
            # By its id, so that a classifier which has been replaced meanwhile is not brought back.
            Classifier.objects.filter(pk=item.pk).update(**{f: getattr(item, f) for f in fields})


def _merged_classes(collection: Collection) -> dict[str, int]:
    """From each class that has been merged away to the one that now has its photos."""
    present = set(collection.classes.values_list("pk", flat=True))
    merged: dict[str, int] = {}
    for step in collection.mends.order_by("pk").values_list("merged", flat=True):
        merged |= {old: new for old, new in step.items() if int(old) not in present}
    for old in merged:
        for _ in merged:  # The class that it joined may have been merged in turn.
            merged[old] = merged.get(str(merged[old]), merged[old])
    return merged


def _training_digest(collection: Collection, newest: int) -> str:
    photos = collection.photos.learnt().filter(pk__lte=newest).exclude(photo_class=None)
    rows = sorted(photos.values_list("pk", "photo_class"))
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def on_mend_previewed(plan: "Plan", **kwargs: Any) -> list[str]:
    split_of = {pk: photo["split"] for pk, photo in plan.photos.items()}
    sides = _changed_by_side(plan.changes, split_of)
    classifiers, lines = plan.collection.classifiers.order_by("pk"), []
    if sides[Photo.Split.TEST] and classifiers:
        lines.append(f"Classifiers that are scored anew: {some_of(classifiers)}.")
    if changed := sides[Photo.Split.TRAIN]:
        trained = classifiers.filter(imported=False, newest_photo_id__gte=min(changed))
        if trained:
            lines.append(f"Classifiers to train again, as their photos change: {some_of(trained)}.")
    return lines


def find_classifier(collection: Collection, name: str) -> Classifier:
    if classifier := collection.classifiers.filter(name=name).first():
        return classifier
    names = collection.classifiers.values_list("name", flat=True)
    raise Refusal(f"'{collection}' has no classifier '{name}'. {suggest(name, names)}")


def effects_of_deleting(classifier: Classifier) -> list[str]:
    collection = classifier.collection
    again = "importing its predictions" if classifier.imported else "training"
    lines = [f"Deleting '{classifier}' cannot be undone. Only {again} again brings it back."]
    for study in collection.studies.order_by("pk"):
        first, *others = ranked_classifiers(
            collection, spec_of(study).analysis.reference_classifier or ""
        )
        if first == classifier:
            heir = f"'{others[0]}'" if others else "no classifier"
            lines.append(f"Study '{study}' ({study.state}): people will be compared with {heir}.")
    return lines
