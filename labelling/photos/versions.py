"""Making versions of a collection's photos for an experiment, and taking them away again."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from posixpath import splitext

from django.core.files.storage import default_storage
from django.db.models import Count, Q, QuerySet
from PIL import Image

from labelling.assignment.rehearsals import restart, tests_of_drafts
from labelling.assignment.runs import writers_turn
from labelling.assignment.slots import restock
from labelling.lib import limits
from labelling.lib.errors import Refusal, some_of
from labelling.lib.progress import Progress, silent
from labelling.models import Collection, Item, Photo
from labelling.photos import mending, pictures
from labelling.photos.distortions import Distortion
from labelling.photos.importing.photo_files import PhotoFiles, new_photo_files
from labelling.photos.mending.plans import check_not_mended, last_mend
from labelling.photos.whole_collection import delete_photos

INHERITED = (
    *("collection_id", "photo_class_id", "split", "group", "title", "ingredients", "columns"),
    *("original_width", "original_height", "original_bytes", "original_format"),
    *("original_quality", "tags"),
)
PHOTOS_PER_TURN = 50


def version_counts(collection: Collection) -> dict[str, int]:
    """By condition, how many of the versions made here are in use."""
    versions = collection.photos.counted().made_versions().order_by("condition")
    return dict(versions.values_list("condition").annotate(Count("pk")))


def make_versions(
    collection: Collection,
    distortions: Sequence[Distortion],
    seed: int = 0,
    progress: Progress = silent,
) -> list[str]:
    """Add the versions that are missing, and say what was done. If interrupted, run it again."""
    mend = last_mend(collection)
    originals = list(collection.photos.originals().order_by("pk"))
    stored = {photo.name: photo for photo in collection.photos.only("name", "digest", "version_of")}
    missing: dict[Photo, list[tuple[Photo, Distortion]]] = {}
    conditions = set()
    for original in originals:
        for distortion in distortions:
            version = _version(original, distortion, seed)
            conditions.add(version.condition)
            if _is_missing(version, stored):
                missing.setdefault(original, []).append((version, distortion))

    def draw(original: Photo) -> list[Photo]:
        return _drawn(original, missing[original], files, collection.lossless)

    taken_away = conditions - set(version_counts(collection))
    waiting, made = list(missing), 0
    with new_photo_files() as files, ThreadPoolExecutor(os.cpu_count()) as threads:
        for start in range(0, len(waiting), PHOTOS_PER_TURN):
            turn = waiting[start : start + PHOTOS_PER_TURN]
            versions = [version for own in threads.map(draw, turn) for version in own]
            files.flush()
            with writers_turn():
                check_not_mended(collection, mend)
                Photo.objects.bulk_create(versions, ignore_conflicts=True)
            made += len(versions)
            progress("Making versions", start + len(turn), len(waiting))
    back = collection.photos.filter(
        condition__in=taken_away, withdrawn=True, version_of__withdrawn=False
    )
    restored = list(back.values_list("pk", flat=True))
    restarted = restart(tests_of_drafts(collection)) if made or restored else []
    _set_withdrawn(collection, restored, False)
    restock(collection)
    return [*_summary(collection, made, len(originals) * len(distortions) - made), *restarted]


def _version(original: Photo, distortion: Distortion, seed: int) -> Photo:
    """Without its file. Its digest stands for all that decides its pixels."""
    stem, ending = splitext(original.name)
    recipe = f"{original.digest} {distortion.condition} {seed if distortion.kind == 'noise' else 0}"
    return Photo(
        name=f"{stem}@{distortion.condition}{ending}",
        version_of=original,
        base=original.base or original.name,
        condition="+".join(filter(None, [original.condition, distortion.condition])),
        digest=hashlib.sha256(recipe.encode()).hexdigest(),
        **{name: getattr(original, name) for name in INHERITED},
    )


def _is_missing(version: Photo, stored: dict[str, Photo]) -> bool:
    if len(version.name) > limits.NAME_LENGTH:
        raise Refusal(f"The path of {version.version_of} is too long for a version. Withdraw it.")
    if (other := stored.get(version.name)) is None:
        return True
    if other.version_of_id != version.version_of_id:
        raise Refusal(f"An imported photo is called {version.name} already. Choose another level.")
    if other.digest != version.digest:
        raise Refusal(
            f"{version.condition} was made with another seed. Give that seed or another level."
        )
    return False


def _drawn(
    original: Photo, versions: list[tuple[Photo, Distortion]], files: PhotoFiles, lossless: bool
) -> list[Photo]:
    try:
        with default_storage.open(original.file) as file:
            picture = Image.open(file).convert("RGB")
    except FileNotFoundError as error:
        raise Refusal(
            f"The file of {original} is gone. Restore a backup, or withdraw the photo."
        ) from error
    for version, distortion in versions:
        changed = distortion.applied_to(picture, seed=int(version.digest, 16))
        version.file = files.save(pictures.encode(changed, lossless))
    return [version for version, _ in versions]


def _summary(collection: Collection, made: int, known: int) -> list[str]:
    there = f"; {known:,} were there already" if known else ""
    lines = [f"Made {made:,} versions in '{collection}'{there}."]
    lines += [f"  {name}: {number:,}" for name, number in version_counts(collection).items()]
    lines.append("Classifiers learn from the originals alone, and are scored on every condition.")
    if collection.studies.exists():
        lines.append("A study that has been opened keeps the conditions that it had.")
    if not collection.lossless:
        lines.append(
            "The collection is stored as JPEG, which alters fine noise and very low contrast. For "
            "exact pixels, import the photos into a new collection that is lossless."
        )
    return lines


def remove_versions(collection: Collection, conditions: Sequence[str] = ()) -> list[str]:
    """Those of these conditions, or all. Making them again gives the same pixels.

    If a study, a classifier or a correction may refer to them, they are withdrawn instead.
    """
    versions = collection.photos.made_versions()
    present = set(versions.values_list("condition", flat=True))
    if unknown := set(conditions) - present:
        have = some_of(sorted(present), 12) or "none"
        raise Refusal(f"'{collection}' has no versions {some_of(unknown)}. It has: {have}.")
    if conditions:
        versions = versions.filter(condition__in=conditions)
    restarted = (
        restart(tests_of_drafts(collection)) if versions.filter(withdrawn=False).exists() else []
    )
    count = versions.count()
    try:
        delete_photos(versions, lambda: _check_unreferred(collection, versions))
    except _ReferredTo:
        _set_withdrawn(collection, list(versions.values_list("pk", flat=True)), True)
        return [
            f"Withdrew {count:,} versions from '{collection}': they are no longer shown or "
            "scored, and answers about them stay. Making them again brings them back.",
            *restarted,
        ]
    return [f"Removed {count:,} versions from '{collection}'.", *restarted]


class _ReferredTo(Exception):
    pass


def _check_unreferred(collection: Collection, versions: QuerySet[Photo]) -> None:
    shown = Q(photo__in=versions) | Q(photo_2__in=versions) | Q(photo_3__in=versions)
    dealt = Item.objects.filter(shown, run__study__collection=collection)
    referring = (dealt, collection.mends, collection.classifiers, collection.feature_sets)
    if any(rows.exists() for rows in referring):
        raise _ReferredTo


def _set_withdrawn(collection: Collection, photo_ids: list[int], withdrawn: bool) -> None:
    if photo_ids:
        wanted = {pk: {"withdrawn": withdrawn} for pk in photo_ids}
        mending.apply(mending.plan_changes(collection, wanted))
