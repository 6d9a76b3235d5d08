"""The photos of a collection that are most like one from outside, and its likely ingredients."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.features.extraction import embed_pictures
from analysis.features.representations import (
    available_features,
    chosen_features,
    comparable,
    short_name,
)
from analysis.ingredients.prediction import predict_ingredients
from analysis.ingredients.store import stored_model
from analysis.similarity.space import ROWS_AT_ONCE, spans, unit_rows
from analysis.vision.catalogue import DEFAULT_BACKBONE, HAND_MADE
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.models import Collection, Photo
from labelling.photos.pictures import as_stimulus


def look_up(
    collection: Collection,
    photo: bytes,
    count: int = 10,
    representation: str | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Plain data: representation, neighbours, ingredients (none until trained) and notes."""
    picture = as_stimulus(photo, collection.frame, collection.size, collection.lossless)
    photos = list(collection.photos.originals().only("collection", "file", "name").order_by("name"))
    if not photos:
        raise Refusal(f"'{collection}' has no photos to search. import_images adds some.")
    notes: list[str] = []
    source, rows = _features(collection, photos, representation, notes, progress)
    query = unit_rows(comparable(source, embed_pictures(collection, [picture], source), rows))[0]
    rows = comparable(source, rows, rows)
    parts = spans(0, len(rows), ROWS_AT_ONCE)
    scores = np.concatenate([unit_rows(rows[part]) @ query for part in parts])
    nearest = {photos[row].pk: scores[row] for row in np.argsort(-scores, kind="stable")[:count]}
    found = Photo.objects.select_related("photo_class").in_bulk(nearest)
    ingredients = []
    try:
        if stored_model(collection):
            ingredients = predict_ingredients(collection, [picture])[0]
    except Refusal as refusal:
        notes.append(f"No ingredients are predicted. {refusal}")
    return {
        "representation": short_name(source),
        "neighbours": [_described(found[pk], score) for pk, score in nearest.items()],
        "ingredients": ingredients,
        "notes": notes,
    }


def _features(
    collection: Collection,
    photos: Sequence[Photo],
    wanted: str | None,
    notes: list[str],
    progress: Progress,
) -> tuple[str, np.ndarray]:
    """The set asked for; else a backbone, by preference a stored one; else the colours."""
    if wanted:
        return next(chosen_features(photos, [wanted], progress))
    stored = collection.feature_sets.exclude(source__in=HAND_MADE).exclude(chunks=None)
    sources = list(stored.order_by("pk").values_list("source", flat=True))
    source = sources[0] if sources and DEFAULT_BACKBONE not in sources else DEFAULT_BACKBONE
    for found in available_features(photos, [source], notes, progress):
        return found
    notes.append("Without a backbone, the photos are compared by their colours alone.")
    return next(chosen_features(photos, ["histogram"], progress))


def _described(photo: Photo, similarity: float) -> dict[str, Any]:
    dish = photo.photo_class
    return {
        "id": photo.pk,
        "image": photo.name,
        "dish": dish.name if dish else "",
        "family": dish.family if dish else "",
        "title": photo.title,
        "similarity": round(float(similarity), 4),
    }
