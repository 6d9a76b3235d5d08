"""Which of a collection's photos a block may use."""

from collections.abc import Container, Mapping, Sequence
from itertools import starmap
from typing import Any

from django.db.models import Count, Q, QuerySet

from labelling.design import StudySpec
from labelling.design.spec import plain_name
from labelling.models import Collection, Photo
from labelling.photos.classes import class_keys
from labelling.photos.examples import told_by_examples
from labelling.taskkinds import TaskKind, blocks_of
from labelling.taskkinds.base import Candidate

# The columns that every photo has, with their fields. Any other is among its further columns.
PHOTO_FIELDS = {
    "image": "name",
    "class": "photo_class__name",
    **{name: name for name in ("split", "group", "condition", "base", "title")},
}


def candidates(
    collection: Collection,
    spec: StudySpec,
    block: TaskKind,
    to_count: bool = False,
    ignore_classes: bool = False,
    columns: Sequence[str] = (),
    with_versions: bool = True,
    among: Q | None = None,
) -> dict[str, list[Candidate]]:
    """By stratum, in the order of import. `to_count` is quicker, and leaves out their ids.

    Each has these `columns`, beside those that the block needs. `among` filters the photos.
    """
    stored = _usable(collection, spec, block).filter(among or Q())
    if not with_versions:
        stored = stored.filter(version_of=None)
    names = [*block.photo_columns(), *columns]
    photos = _as_candidates(stored, class_keys(collection, spec), names, to_count)
    for column, values in block.where.items():
        wanted = set(map(plain_name, values))
        found = {photo.columns[column] for photo in photos}
        matching = {value for value in found if plain_name(value) in wanted}
        photos = [photo for photo in photos if photo.columns[column] in matching]
    if ignore_classes:
        photos = [photo._replace(has_class=False, truth="") for photo in photos]
    return block.by_stratum(spec, photos)


def _usable(collection: Collection, spec: StudySpec, block: TaskKind) -> QuerySet[Photo]:
    photos = collection.photos.dealable() if block.photos == "test" else collection.photos.counted()
    if block.photos == "unlabelled":
        photos = photos.filter(photo_class=None)
    return photos.exclude(told_by_examples(collection, spec))


def _as_candidates(
    photos: QuerySet[Photo], keys: Mapping[int, str], names: Sequence[str], to_count: bool
) -> list[Candidate]:
    field_of = {name: PHOTO_FIELDS.get(plain_name(name), "columns") for name in names}
    fields = list(set(field_of.values()))

    def candidate(pk: int, class_id: int | None, *values: Any) -> Candidate:
        columns = {}
        for name, field in field_of.items():
            value = values[fields.index(field)]
            columns[name] = _further(value, name) if field == "columns" else value or ""
        return Candidate(pk, class_id is not None, keys.get(class_id or 0, ""), columns)

    if not to_count:
        # Sorted here, or SQLite would choose its index for the order and read every photo.
        return list(starmap(candidate, sorted(photos.values_list("pk", "photo_class", *fields))))
    found = []
    for *alike, count in photos.values_list("photo_class", *fields).annotate(Count("pk")):
        found += [candidate(0, *alike)] * count
    return found


def _further(columns: dict[str, str], name: str) -> str:
    wanted = plain_name(name)
    return next((value for key, value in columns.items() if plain_name(key) == wanted), "")


def column_values(collection: Collection, without: Container[str] = ()) -> dict[str, set[str]]:
    """Each column of the photos that a block can name, with the values that it has.

    It is quicker `without` those in which most photos have a value of their own, such as image.
    """
    names = [name for name in PHOTO_FIELDS if name not in without]
    fields = [PHOTO_FIELDS[name] for name in names]
    rows = list(collection.photos.counted().values_list(*fields, "columns").distinct())
    values = {name: {row[n] for row in rows} - {None, ""} for n, name in enumerate(names)}
    for *_, further in rows:
        for name, value in further.items():
            values.setdefault(plain_name(name), set()).add(value)
    return {name: found for name, found in values.items() if found and name not in without}


def with_photos_chosen(
    spec: StudySpec, collection: Collection, before: StudySpec | None = None
) -> StudySpec:
    """Gives each block that leaves out `photos` the choice that it had, or else its task's.

    The choice is stored, so that a later import cannot turn a study into another one.
    """
    if all(block.photos for block in spec.blocks):
        return spec
    spec = spec.model_copy(deep=True)
    earlier = {(b.key, b.task): b.photos for b in before.all_blocks} if before else {}
    some_unlabelled = collection.photos.counted().filter(photo_class=None).exists()
    for block in blocks_of(spec):
        usual = earlier.get((block.key, block.task)) or block.usual_photos(some_unlabelled)
        block.photos = block.photos or usual
    return spec
