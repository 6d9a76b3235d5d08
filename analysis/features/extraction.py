"""The features of a collection's photos: computed once, on all cores and workers, and kept."""

import hashlib
import logging
import math
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from django.conf import settings
from django.core.files.storage import default_storage
from PIL import Image

from analysis.features import feature_store as store
from analysis.models import FeatureSet
from analysis.vision.backbones import Backbone, folder_stamp
from analysis.vision.catalogue import PARTS, set_name, source_of
from analysis.vision.cores import cores, in_parallel, single_threaded_blas
from analysis.vision.embedding import Embed
from analysis.vision.extractors import extractor
from analysis.vision.hub import Unavailable
from analysis.vision.sift import fit_codebook, sift_descriptors, visual_words
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.models import Collection, Photo

VERSION = 1  # raise it when a change alters the values, and stored ones are computed again
CHUNK_PHOTOS = 32
CODEBOOK_PHOTOS = 500
CHUNK_TASK = "analysis.features.tasks.compute_feature_chunk"
TASK_LIFETIME_SECONDS = 24 * 3600

logger = logging.getLogger(__name__)

# A few photos' work: for each feature set, the ids of those that it lacks.
Chunk = dict[FeatureSet, list[int]]


class Lack(NamedTuple):
    """The photos that a feature set has no rows for, and what computes them."""

    photo_ids: set[int]
    embed: Embed


def photo_features(
    photos: Sequence[Photo], name: str, progress: Progress = silent, keep_codebook: bool = False
) -> np.ndarray:
    """A float32 row for each of one collection's photos, computing those not yet stored.

    `name` is a feature set, or a backbone's short name, hub name or folder. With `keep_codebook`,
    SIFT's stored codebook is used even if there are now enough photos for a better one.
    """
    if not photos:
        return np.empty((0, 0), np.float32)
    feature_set = _feature_set(photos[0].collection, name, progress, keep_codebook)
    for _ in range(2):  # the second round replaces stored files that turn out to be lost
        _compute(photos, _lacking(feature_set, photos), progress)
        if (rows := store.read_rows(feature_set, _ids(photos))) is not None:
            return rows
    raise Refusal(f"The stored features '{name}' cannot be read back. Check the storage.")


def compute_together(
    photos: Sequence[Photo], names: Sequence[str], progress: Progress
) -> dict[str, Unavailable]:
    """Store several sets in one pass over the photos. Returns why any of them cannot be had.

    Each photo is read once, and while one thread is busy in Python the others are in a network.
    """
    lacking: dict[FeatureSet, Lack] = {}
    unavailable = {}
    # SIFT's codebook is work already, and comes after all networks have been downloaded and loaded.
    for name in sorted(names, key=lambda name: name == "sift"):
        try:
            lacking |= _lacking(_feature_set(photos[0].collection, name, progress), photos)
        except Unavailable as error:
            unavailable[name] = error
    _compute(photos, lacking, progress)
    return unavailable


def stored_sets(photos: Sequence[Photo]) -> list[FeatureSet]:
    """Those of the photos' collection, whichever photos they cover."""
    if not photos:
        return []
    sets = FeatureSet.objects.filter(collection=photos[0].collection_id).exclude(name__in=PARTS)
    return list(sets.order_by("pk"))


def stored_features(photos: Sequence[Photo], only: str | None = None) -> dict[str, np.ndarray]:
    """Each feature set that is stored for all these photos, by name. Nothing is computed."""
    sets = [item for item in stored_sets(photos) if not only or item.name == only]
    found = {item.name: store.read_rows(item, _ids(photos)) for item in sets}
    return {name: rows for name, rows in found.items() if rows is not None}


def embed_pictures(
    collection: Collection, pictures: Sequence[Image.Image], name: str
) -> np.ndarray:
    """The same features for framed pictures from outside the collection."""
    embed = _extractor(_feature_set(collection, name, silent))
    return embed([picture.convert("RGB") for picture in pictures])


def compute_chunk(feature_set: FeatureSet, photo_ids: Sequence[int]) -> None:
    """A worker's share. It does nothing if the chunk is stored, so it is safe to repeat."""
    photos = Photo.objects.in_bulk(photo_ids)
    if store.has_chunk(feature_set, photo_ids) or len(photos) < len(photo_ids):
        return
    if feature_set.identity != _identity(feature_set.source):
        raise Refusal(f"This worker has another version of blindtaste or of {feature_set.source}.")
    pictures = [_picture(photos[pk]) for pk in photo_ids]
    with single_threaded_blas():
        rows = _rows_by_source(feature_set, _extractor(feature_set), pictures)
    _save(feature_set, photo_ids, rows)


def _lacking(feature_set: FeatureSet, photos: Sequence[Photo]) -> dict[FeatureSet, Lack]:
    """Empty if the set has all these photos, and then its network is not loaded."""
    missing = set(_ids(photos)) - store.stored_ids(feature_set)
    return {feature_set: Lack(missing, _extractor(feature_set))} if missing else {}


def _compute(photos: Sequence[Photo], lacking: dict[FeatureSet, Lack], progress: Progress) -> None:
    if not lacking:
        return
    by_id = {photo.pk: photo for photo in photos}
    wanted = sorted(set().union(*(lack.photo_ids for lack in lacking.values())))
    chunks = [_shares(ids, lacking) for ids in _in_chunks(wanted)]
    stage, done = f"Features: {next(iter(lacking))}" if len(lacking) == 1 else "Features", 0
    progress(stage, done, len(wanted))
    if settings.REDIS_URL:
        _offer_to_workers(chunks)

    def unstored(chunk: Chunk) -> Chunk:
        return {item: ids for item, ids in chunk.items() if not store.has_chunk(item, ids)}

    def work(chunk: Chunk) -> list[tuple[FeatureSet, list[int], dict[str, np.ndarray]]]:
        pictures = {pk: _picture(by_id[pk]) for pk in _photos_of(chunk)}
        return [
            (item, ids, _rows_by_source(item, lacking[item].embed, [pictures[pk] for pk in ids]))
            for item, ids in chunk.items()
        ]

    with single_threaded_blas():
        for results, chunk in zip(in_parallel(work, map(unstored, chunks)), chunks, strict=True):
            for feature_set, ids, rows in results:
                _save(feature_set, ids, rows)
            done += len(_photos_of(chunk))
            progress(stage, done, len(wanted))


def _in_chunks(photo_ids: list[int]) -> list[list[int]]:
    """As many for each core, so that none stands idle at the end."""
    rounds = math.ceil(len(photo_ids) / (CHUNK_PHOTOS * cores()))
    size = math.ceil(len(photo_ids) / (rounds * cores()))
    return [photo_ids[start : start + size] for start in range(0, len(photo_ids), size)]


def _shares(photo_ids: list[int], lacking: dict[FeatureSet, Lack]) -> Chunk:
    return {
        feature_set: ids
        for feature_set, lack in lacking.items()
        if (ids := [pk for pk in photo_ids if pk in lack.photo_ids])
    }


def _photos_of(chunk: Chunk) -> list[int]:
    return sorted(set().union(*chunk.values()))


def _rows_by_source(
    feature_set: FeatureSet, embed: Embed, pictures: Sequence[Image.Image]
) -> dict[str, np.ndarray]:
    """The set's rows, and those of any other set that its network gives in the same pass."""
    if isinstance(embed, Backbone):
        return embed.every_set(pictures)
    return {feature_set.source: embed(pictures)}


def _save(feature_set: FeatureSet, photo_ids: Sequence[int], rows: dict[str, np.ndarray]) -> None:
    """Rows of another set are kept too, unless it holds those of another revision or precision."""
    for source in rows.keys() - {feature_set.source}:
        made_by = {
            "source": source,
            "identity": _identity(source),
            "revision": feature_set.revision,
            "precision": feature_set.precision,
        }
        other, _ = FeatureSet.objects.get_or_create(
            collection_id=feature_set.collection_id, name=set_name(source), defaults=made_by
        )
        if all(getattr(other, field) == value for field, value in made_by.items()):
            store.save_chunk(other, photo_ids, rows[source])
    store.save_chunk(feature_set, photo_ids, rows[feature_set.source])


def _offer_to_workers(chunks: Sequence[Chunk]) -> None:
    """Workers start from the last chunk and this process from the first, until they meet.

    Nobody waits for anybody, so a missing or killed worker costs nothing but its help.
    """
    from kombu.exceptions import OperationalError

    from studyapp.celery import app

    try:
        for chunk in reversed(chunks[cores() :]):
            for feature_set, ids in chunk.items():
                app.send_task(CHUNK_TASK, (feature_set.pk, ids), expires=TASK_LIFETIME_SECONDS)
    except OperationalError as error:
        logger.warning("Redis cannot be reached (%s), so this machine does all the work.", error)


def _feature_set(
    collection: Collection, name: str, progress: Progress, keep_codebook: bool = False
) -> FeatureSet:
    sets = FeatureSet.objects.filter(collection=collection, name=set_name(name))
    kept = sets.first()
    source = source_of(name)
    if kept and source == kept.name:  # a stored set, asked for by its name in the tables
        source = kept.source
    identity = _identity(source)
    made_by = {"source": source, "identity": identity}
    if not kept or kept.identity != identity:
        embed = extractor(source)  # a model that cannot be had must not cost the stored features
        if isinstance(embed, Backbone):
            made_by |= {"revision": embed.revision, "precision": embed.precision}
        store.forget(sets.exclude(identity=identity))
    if source == "sift" and kept and kept.identity == identity and keep_codebook:
        return kept
    if source == "sift":
        return _sift_set(collection, identity, progress)
    feature_set, _ = sets.get_or_create(
        collection=collection, name=set_name(name), defaults=made_by
    )
    if feature_set.source != source:  # the same model, in a folder that has moved
        feature_set.source = source
        feature_set.save(update_fields=["source"])
    return feature_set


def _sift_set(collection: Collection, identity: str, progress: Progress) -> FeatureSet:
    """The codebook comes from training photos, and stays until twice as many could be used."""
    sets = FeatureSet.objects.filter(collection=collection, name="sift")
    training = collection.photos.learnt()
    usable = min(training.count(), CODEBOOK_PHOTOS)
    if kept := sets.filter(codebook_photos__gt=usable / 2).first():
        return kept
    if not usable:
        raise Refusal(
            f"SIFT's codebook is made from training photos, and '{collection}' has none. "
            "Import photos with a --test-share below 1."
        )
    # Digests are as good as a random order, and the same on every machine.
    sample = list(training.order_by("digest", "name")[:CODEBOOK_PHOTOS])
    descriptors: list[np.ndarray] = []
    for found in in_parallel(lambda photo: sift_descriptors(_picture(photo)), sample):
        descriptors.append(found)
        progress("Features: sift codebook", len(descriptors), len(sample))
    codebook = fit_codebook(descriptors, collection.seed)
    store.forget(sets.filter(codebook_photos__lte=usable / 2))
    feature_set, is_new = sets.get_or_create(
        collection=collection,
        name="sift",
        defaults={
            "source": "sift",
            "identity": identity,
            "codebook": codebook.tobytes(),
            "codebook_photos": len(sample),
        },
    )
    if is_new:
        with single_threaded_blas():
            words = list(in_parallel(partial(visual_words, codebook=codebook), descriptors))
        store.save_chunk(feature_set, _ids(sample), np.stack(words))
    return feature_set


def _identity(source: str) -> str:
    if not Path(source).is_absolute():
        return f"{VERSION}:{source}"[:200]
    return f"{VERSION}:{_digest(folder_stamp(Path(source)))}"


@lru_cache
def _digest(stamp: tuple[tuple[Path, int, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, _, _ in stamp:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _extractor(feature_set: FeatureSet) -> Embed:
    """New rows are made as the stored ones were, whatever this machine would choose."""
    codebook = bytes(feature_set.codebook)
    return extractor(feature_set.source, codebook, feature_set.revision, feature_set.precision)


def _picture(photo: Photo) -> Image.Image:
    try:
        with default_storage.open(photo.file) as file:
            return Image.open(file).convert("RGB")
    except OSError as error:
        raise Refusal(
            f"The stored photo '{photo}' cannot be read ({error}). Restore it from a backup."
        ) from error


def _ids(photos: Sequence[Photo]) -> list[int]:
    return [photo.pk for photo in photos]
