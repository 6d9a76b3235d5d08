"""Entering converted photos in the database, with their copies and their side of the split."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from labelling.assignment.runs import writers_turn
from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal, suggest
from labelling.lib.progress import Progress, silent
from labelling.models import Collection, Photo, PhotoClass
from labelling.photos.importing import remarks
from labelling.photos.importing.convert import Converted
from labelling.photos.importing.copies import choose_originals, same_pictures, stored_fingerprints
from labelling.photos.importing.lookalikes import lookalike_pairs
from labelling.photos.importing.options import DEFAULTS, ImportOptions
from labelling.photos.importing.sources import Skipped
from labelling.photos.importing.split import Item, choose_sides
from labelling.photos.importing.staging import enter_staged, staged_photos, store_fingerprints
from labelling.photos.mending.plans import check_not_mended

ClassNotes = dict[str, dict[str, str]]
"""By a class's plain name: its family and its recipe, as far as given."""


@dataclass
class Registered:
    photos: list[Photo] = field(default_factory=list)
    moved: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def read_class_notes(path: Path, class_names: set[str], encoding: str | None) -> ClassNotes:
    from labelling.lib.tables import read_table

    table = read_table(
        path, ["class"], {"dish": "class"}, optional=["family", "recipe"], encoding=encoding
    )
    given = [column for column in ("family", "recipe") if column in table]
    if not given:
        raise Refusal(f"{path.name} has neither a column family nor a column recipe. Add one.")
    notes: ClassNotes = {}
    for line, name, *values in table[["class", *given]].itertuples(name=None):
        place, row = f"{path.name}, line {line}", dict(zip(given, values, strict=True))
        if plain_name(name) not in class_names:
            raise Refusal(f"{place}: no photo has the class '{name}'. {suggest(name, class_names)}")
        if notes.setdefault(plain_name(name), row) != row:
            raise Refusal(f"{place}: '{name}' is listed again with other values. Keep one row.")
    return notes


def store_class_notes(collection: Collection, path: Path, encoding: str | None) -> None:
    names = {plain_name(item.name) for item in collection.classes.all()}
    _classes(collection, [], read_class_notes(path, names, encoding))


def register(
    collection: Collection,
    old: Sequence[Photo],
    new: Sequence[Converted],
    share: float,
    notes: ClassNotes,
    options: ImportOptions = DEFAULTS,
    progress: Progress = silent,
    last_mend: int | None = None,
) -> Registered:
    """The thinking is done before the transaction, which would hold up participants.

    `last_mend` is the collection's as of when `old` was read.
    """
    photos_seen = len(old)
    # A version stays with its original, and is nobody's copy or look-alike.
    old = [photo for photo in old if not photo.version_of_id]
    photos = [*old, *map(_photo, new)]
    class_names = [p.photo_class.name if p.photo_class else "" for p in old]
    class_names += [converted.source.class_name for converted in new]
    plain_names = list(map(cache(plain_name), class_names))
    prints, same_as = stored_fingerprints(collection, old, progress) if new else ([], {})
    prints += [converted.facts.fingerprint for converted in new]
    lookalikes = lookalike_pairs(prints, len(old), progress)
    same_as |= same_pictures(photos, prints, lookalikes, same_as, progress)
    originals = {} if options.keep_copies else choose_originals(photos, plain_names, same_as)
    counted = [not p.copy_of_id and index not in originals for index, p in enumerate(photos)]
    items = [
        Item(p.digest, name, p.group, p.split, not p.pk, counts, p.base)
        for p, name, counts in zip(photos, plain_names, counted, strict=True)
    ]
    # Old photos stay where they are, so what ties two of them is of no account.
    ties = [(index, first) for index, first in same_as.items() if index >= len(old)]
    if not options.ignore_lookalikes:
        ties += lookalikes
    result, kept = Registered(), []
    for index, side in enumerate(choose_sides(items, ties, share, collection.seed)):
        photo = photos[index]
        if photo.pk:
            continue
        if not side:
            reason = "its look-alikes, its group or its base are on both sides of the split already"
            result.skipped.append((photo.name, reason))
            continue
        if photo.split and photo.split != side:
            result.moved.append(photo.name)
        photo.split = side
        kept.append(index)
    present = {*range(len(old)), *kept}
    originals = {copy: original for copy, original in originals.items() if original in present}
    firsts = {index: photos[first] for index, first in same_as.items() if first in present}

    result.photos = [photos[index] for index in kept]
    spelling = _spellings(collection, [class_names[index] for index in kept])
    links = [
        (
            spelling.get(plain_names[index], ""),
            photos[originals[index]].name if index in originals else None,
            firsts[index].name if index in firsts else None,
        )
        for index in kept
    ]
    with staged_photos(result.photos, links), writers_turn():
        _claim(collection, photos_seen)
        check_not_mended(collection, last_mend)
        classes = _classes(collection, list(spelling.values()), notes)
        enter_staged(collection)
    ids = dict(collection.photos.values_list("name", "pk"))
    for index in kept:
        photos[index].pk = ids[photos[index].name]
        photos[index].photo_class = classes.get(plain_names[index])
    for index in originals.keys() & kept:
        photos[index].copy_of = photos[originals[index]]
    store_fingerprints({photos[index].pk: prints[index] for index in kept})
    result.remarks = [
        *remarks.on_copies(len(originals)),
        *remarks.on_mistakes(collection, result.photos),
        *remarks.on_lookalikes(photos, counted, ties),
        *remarks.on_dark_photos(new),
    ]
    return result


def _photo(converted: Converted) -> Photo:
    source = converted.source
    return Photo(
        name=source.name,
        split=source.split,
        group=source.group,
        condition=source.condition,
        base=source.base,
        columns=source.columns,
        title=source.title,
        ingredients=source.ingredients,
        file=converted.file,
        digest=converted.digest,
        original_width=converted.facts.width,
        original_height=converted.facts.height,
        original_bytes=converted.facts.size_in_bytes,
        original_format=converted.facts.format,
        original_quality=converted.facts.quality,
    )


def _claim(collection: Collection, photos_seen: int) -> None:
    """Lock the collection, and refuse if another import has got in first."""
    fixed = ("frame", "size", "lossless", "test_share")
    current, made = Collection.objects.select_for_update().get_or_create(
        slug=collection.slug,
        defaults={name: getattr(collection, name) for name in fixed},
    )
    if not made and (current.pk != collection.pk or current.photos.count() != photos_seen):
        raise Refusal(f"Another import changed '{collection}' meanwhile. Run this one again.")
    collection.pk = current.pk
    collection.refresh_from_db()


def _spellings(collection: Collection, names: list[str]) -> dict[str, str]:
    """By plain name, these classes as the collection spells them, or else as they first came."""
    stored = collection.classes.values_list("name", flat=True) if collection.pk else []
    known = {plain_name(name): name for name in stored}
    spellings: dict[str, str] = {}
    for name in dict.fromkeys(filter(None, names)):
        spellings.setdefault(plain_name(name), known.get(plain_name(name), name))
    return spellings


def _classes(collection: Collection, names: list[str], notes: ClassNotes) -> dict[str, PhotoClass]:
    classes = {plain_name(item.name): item for item in collection.classes.all()}
    for name in dict.fromkeys(filter(None, names)):
        if plain_name(name) not in classes:
            classes[plain_name(name)] = collection.classes.create(name=name)
    for name in notes.keys() & classes.keys():
        PhotoClass.objects.filter(pk=classes[name].pk).update(**notes[name])
    return classes
