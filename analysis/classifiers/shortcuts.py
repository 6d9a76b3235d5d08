"""The shortcut audit of a collection."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.classifiers.training_photos import TrainingPhotos
from analysis.features.extraction import photo_features
from analysis.models import Audit
from analysis.vision.audit import DESCRIPTIONS, audit_cue, cue_columns, lookalikes
from analysis.vision.fitting import each_fit
from labelling.lib.progress import Progress
from labelling.models import Collection, Photo
from labelling.photos.copies import under_two_classes


def audit(photos: TrainingPhotos, embeddings: np.ndarray | None, progress: Progress) -> Audit:
    """An unsaved audit. With an embedding of each photo, it finds lookalikes too."""
    pairs = [(photo, other, "copy") for photo, other in under_two_classes(photos.collection)]
    if embeddings is not None:
        pairs += [(photo, other, "lookalike") for photo, other in _lookalikes(photos, embeddings)]
    duplicates = [
        {
            "image": photo.name,
            "true_class": str(photo.photo_class),
            "other_image": other.name,
            "other_class": str(other.photo_class),
            "kind": kind,
        }
        for photo, other, kind in pairs
    ]
    cues = list(_cues(photos, progress)) if photos.scored.any() else []
    return Audit(collection=photos.collection, cues=cues, duplicates=duplicates)


def _cues(photos: TrainingPhotos, progress: Progress) -> Iterator[dict[str, Any]]:
    cues = cue_columns(
        np.array([(photo.original_width, photo.original_height) for photo in photos.all]),
        np.array([photo.original_bytes for photo in photos.all]),
        np.array([photo.original_quality or 0 for photo in photos.all]),
        np.array([photo.original_format for photo in photos.all]),
    )
    cues["border"] = photo_features(photos.all, "border", progress)
    # Framing hides the files' facts, though their traces in the pixels may remain.
    unframed = photos.collection.frame == Collection.Frame.KEEP
    visible = ("border", "shape") if unframed else ("border",)

    def audited(rows: np.ndarray) -> dict[str, Any]:
        train, test = photos.split(rows)
        scored = photos.scored
        return audit_cue(train, photos.labels, photos.folds, test[scored], photos.truth[scored])

    with each_fit(audited, cues.values(), len(photos.train)) as results:
        for done, (cue, result) in enumerate(zip(cues, results, strict=True), start=1):
            yield {"cue": cue, "description": DESCRIPTIONS[cue], "visible": cue in visible} | result
            progress("Shortcut audit", done, len(cues))


def _lookalikes(photos: TrainingPhotos, embeddings: np.ndarray) -> Iterator[tuple[Photo, Photo]]:
    counted = np.flatnonzero(np.append(np.ones(len(photos.train), bool), photos.scored))
    classes = np.append(photos.labels, photos.truth[photos.scored])
    everyone = photos.all
    for first, second in lookalikes(embeddings[counted], classes):
        yield everyone[counted[first]], everyone[counted[second]]
