"""Keeping features: chunks of photos as files in the storage, each listed in the database."""

import hashlib
import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from analysis.models import FeatureChunk, FeatureSet


def stored_ids(feature_set: FeatureSet) -> set[int]:
    return {pk for ids in feature_set.chunks.values_list("photo_ids", flat=True) for pk in ids}


def has_chunk(feature_set: FeatureSet, photo_ids: Sequence[int]) -> bool:
    return feature_set.chunks.filter(key=_key(photo_ids)).exists()


def save_chunk(feature_set: FeatureSet, photo_ids: Sequence[int], rows: np.ndarray) -> None:
    """The file is whole before its row exists, so a crash leaves nothing half stored."""
    key, content = _key(photo_ids), io.BytesIO()
    np.save(content, rows.astype(np.float32))
    file = default_storage.save(
        f"features/{feature_set.pk}/{key}.npy", ContentFile(content.getvalue())
    )
    chunk, _ = feature_set.chunks.get_or_create(
        key=key, defaults={"photo_ids": list(photo_ids), "file": file}
    )
    if chunk.file != file:  # another worker was faster
        default_storage.delete(file)


def read_rows(feature_set: FeatureSet, photo_ids: Sequence[int]) -> np.ndarray | None:
    """The photos' rows, or None unless all are stored. A lost chunk is struck off the list."""
    wanted = {pk: place for place, pk in enumerate(dict.fromkeys(photo_ids))}
    rows, found = np.empty((0, 0), np.float32), 0
    for places, values in _pieces(feature_set, list(wanted)):
        if not rows.size:
            rows = np.empty((len(wanted), values.shape[1]), np.float32)
        rows[places] = values
        found += len(places)
    if found < len(wanted):
        return None
    return rows if len(wanted) == len(photo_ids) else rows[[wanted[pk] for pk in photo_ids]]


def copy_rows(feature_set: FeatureSet, photo_ids: Sequence[int], path: Path) -> None:
    """`read_rows` of distinct photos into an .npy file, with only one chunk in memory at a time.

    Unless all are stored, no file is left.
    """
    start = found = 0
    with path.open("wb") as file:
        for places, values in _pieces(feature_set, photo_ids):
            if not found:
                header = np.lib.format.header_data_from_array_1_0(values)
                header |= {"shape": (len(photo_ids), values.shape[1]), "fortran_order": False}
                np.lib.format.write_array_header_1_0(file, header)
                start = file.tell()
            for place, row in zip(places, values, strict=True):
                file.seek(start + place * row.nbytes)
                file.write(row.tobytes())
            found += len(places)
    if found < len(photo_ids):
        path.unlink()


def _pieces(
    feature_set: FeatureSet, photo_ids: Sequence[int]
) -> Iterator[tuple[list[int], np.ndarray]]:
    """From each chunk, the rows that are wanted and their places among `photo_ids`."""
    places = {pk: place for place, pk in enumerate(photo_ids)}
    for chunk in feature_set.chunks.order_by("pk"):
        used = [index for index, pk in enumerate(chunk.photo_ids) if pk in places]
        if used and (values := _read_chunk(chunk)) is not None:
            yield [places.pop(chunk.photo_ids[index]) for index in used], values[used]


def forget(feature_sets: Iterable[FeatureSet]) -> None:
    for feature_set in feature_sets:
        files = list(feature_set.chunks.values_list("file", flat=True))
        feature_set.delete()
        for file in files:
            default_storage.delete(file)


def _read_chunk(chunk: FeatureChunk) -> np.ndarray | None:
    try:
        with default_storage.open(chunk.file) as file:
            return np.asarray(np.load(io.BytesIO(file.read()), allow_pickle=False))
    except (FileNotFoundError, EOFError, ValueError):
        chunk.delete()
        return None


def _key(photo_ids: Sequence[int]) -> str:
    return hashlib.sha256(",".join(map(str, photo_ids)).encode()).hexdigest()[:32]
