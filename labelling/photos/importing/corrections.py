"""Where a folder, zip or table says something else of photos that the collection has."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal, some_of
from labelling.lib.progress import Progress
from labelling.lib.remarks import collecting_remarks
from labelling.models import Collection, Photo
from labelling.photos.importing.archives import read_file, walk_names
from labelling.photos.importing.convert import read_headers
from labelling.photos.importing.layouts import SPLIT_WORDS, VALIDATION
from labelling.photos.importing.options import ImportOptions
from labelling.photos.importing.photo_tables import (
    USED,
    Cells,
    PhotoTable,
    enter_rows,
    read_photo_table,
)
from labelling.photos.importing.sources import Source
from labelling.photos.mending import Plan, apply, effects_of, plan_changes
from labelling.photos.mending.checks import Parted, Photos
from labelling.photos.mending.plans import TEXT_FIELDS, stored_photos
from labelling.photos.names import PhotoNames, clean_name

MARKS = ("withdrawn", "copy_of")
YES = ("1", "1.0", "1,0", "true", "wahr", "yes", "ja", "x")
NO = ("", "0", "0.0", "0,0", "false", "falsch", "no", "nein")
OFFER = "To make these corrections, import again with --update."

plain = cache(plain_name)


@dataclass
class Corrections:
    """Without a plan, there are none, or `notes` say why they cannot be made."""

    plan: Plan | None = None
    effects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lines(self) -> list[str]:
        return self.plan.lines() if self.plan else []

    def offered(self) -> list[str]:
        if not self.plan:
            return self.notes
        heading = "It says something else of photos that are there already. Nothing is changed yet:"
        return [heading, *self._details(), OFFER, *self.notes]

    def make(self) -> list[str]:
        if not self.plan or not (mend := apply(self.plan)):
            return ["There is nothing to correct.", *self.notes]
        heading = f"Corrected, as change {mend.pk}, which you can undo:"
        return [heading, *self._details(), *self.notes]

    def _details(self) -> list[str]:
        return [*(f"  {line}" for line in self.lines), *self.effects]


def from_table(
    collection: Collection, path: Path, options: ImportOptions
) -> tuple[Corrections, int] | None:
    """For a table of stored photos alone, which needs no files. With it comes their number.

    None if it brings new photos, which an uploaded table cannot.
    """
    photos = stored_photos(collection)
    ids = {photo["name"]: pk for pk, photo in photos.items()}
    names = PhotoNames(ids)
    with collecting_remarks() as notes:
        table = read_photo_table(path, options.encoding)
        images = table.rows["image"]
        unknown = {line: cell for line, cell in images.items() if cell and not names.matching(cell)}
        if not options.uploaded and (
            len(unknown) == len(images) or _comes_with_files(table, path, unknown)
        ):
            return None
        if unknown:
            listed = some_of(f"{cell} (line {line})" for line, cell in unknown.items())
            raise Refusal(
                f"{path.name} lists photos that '{collection}' does not have: {listed}. Correct "
                "the names, or import new photos together with their files."
            )
    rows: dict[str, Cells] = {}
    enter_rows(table, names.matching, rows)
    wanted = {ids[name]: _differences(photos[ids[name]], cells) for name, cells in rows.items()}
    for name, cells in rows.items():
        wanted[ids[name]] |= _marks(photos[ids[name]], cells, names, ids)
    plan = _plan(collection, photos, wanted, path, options.ignore_lookalikes)
    return Corrections(plan, effects_of(plan), notes), len(rows)


def _comes_with_files(table: PhotoTable, path: Path, unknown: Mapping[Any, str]) -> bool:
    """A table that `photos --out` wrote speaks of stored photos, wherever it was saved."""
    if any(name in table.rows for name in MARKS):
        return False
    files = (path.parent / clean_name(cell) for cell in table.rows["image"])
    if any(map(os.path.isfile, files)):  # Unlike `Path.is_file`, it takes names of any length.
        return True
    return bool(unknown) and any(
        map(PhotoNames(walk_names(path.parent)).matching, unknown.values())
    )


def from_files(
    collection: Collection, matched: Mapping[int, Source], path: Path, options: ImportOptions
) -> Corrections:
    """Without `update`, a correction that cannot be made does not hold up the new photos."""
    update, ignore_lookalikes = options.update, options.ignore_lookalikes
    if update and not matched:
        raise Refusal(
            f"No photo in {path.name} is in '{collection}', so it corrects nothing. Check both "
            "names or, to add these photos, leave out --update."
        )
    if not matched:
        return Corrections()
    photos, notes = stored_photos(collection), []
    # A set that was published as one part says nothing of the split.
    has_split = len({source.split for source in matched.values()} - {""}) > 1
    wanted = {}
    for pk, source in matched.items():
        cells = source.cells | {"split": source.split if has_split else ""}
        if source.class_name:
            cells["class"] = source.class_name
        wanted[pk] = _differences(photos[pk], cells)
    try:
        try:
            plan = _plan(collection, photos, wanted, path, ignore_lookalikes)
        except Parted as refusal:
            # Its first import may have overruled this very split.
            notes.append(f"Its split is not taken over. {refusal}")
            for values in wanted.values():
                values.pop("split", None)
            plan = _plan(collection, photos, wanted, path, ignore_lookalikes)
        return Corrections(plan, effects_of(plan), notes)
    except Refusal as refusal:
        if update:
            raise
        return Corrections(
            notes=[f"It differs from the collection, which stays as it is. {refusal}"]
        )


def stored_among(
    sources: Sequence[Source], old: Sequence[Photo], keep_copies: bool, progress: Progress
) -> dict[int, Source]:
    """By id, the stored photos that these files are, also if they now lie in another folder."""
    if not old:
        return {}
    digests = read_headers(_digest, sources, "Comparing", progress)
    unclaimed: dict[str, dict[str, Photo]] = defaultdict(dict)
    for photo in old:
        unclaimed[photo.digest][photo.name] = photo
    matched, elsewhere = {}, []
    for source, digest in zip(sources, digests, strict=True):
        if same := unclaimed[digest].pop(source.name, None):
            matched[same.pk] = source
        elif unclaimed[digest] and not keep_copies:
            elsewhere.append((source, unclaimed[digest]))
    for source, twins in elsewhere:
        # The same file in another condition is a further stimulus.
        fitting = [photo for photo in twins.values() if source.condition in ("", photo.condition)]
        fitting.sort(key=lambda p: plain(str(p.photo_class or "")) != plain(source.class_name))
        if fitting:
            matched[twins.pop(fitting[0].name).pk] = source
    return matched


def _digest(source: Source) -> str:
    with suppress(Refusal):  # The import names a file that cannot be read.
        return hashlib.sha256(read_file(source.file)).hexdigest()
    return ""


def _differences(photo: Mapping[str, Any], cells: Cells) -> dict[str, Any]:
    """An empty cell clears a value, and a missing column leaves it alone."""
    wanted: dict[str, Any] = {
        name: cells[name] for name in TEXT_FIELDS if not _same(cells.get(name), photo[name])
    }
    name = cells.get("class")
    if name is not None and not _same(plain(name), plain(photo["class"])):
        wanted["class"] = name
    side = SPLIT_WORDS.get(cells.get("split", "").casefold())
    if side and side not in (VALIDATION, photo["split"]):
        wanted["split"] = side
    further = {
        column: cell
        for column, cell in cells.items()
        if column not in (*USED, *MARKS) and not _same(cell, photo["columns"].get(column, ""))
    }
    return wanted | ({"columns": photo["columns"] | further} if further else {})


def _same(cell: str | None, stored: str) -> bool:
    """Whatever a spreadsheet does to line breaks and numbers, such as 7 for 007, is no change."""
    if cell is None or cell == stored or cell.split() == stored.split():
        return True
    if all(re.fullmatch(r"-?\d+([.,]\d+)?", text) for text in (cell, stored)):
        return Decimal(cell.replace(",", ".")) == Decimal(stored.replace(",", "."))
    return False


def _marks(
    photo: Mapping[str, Any], cells: Cells, names: PhotoNames, ids: Mapping[str, int]
) -> dict[str, Any]:
    marks: dict[str, Any] = {}
    if (cell := cells.get("withdrawn")) is not None:
        if cell.casefold() not in (*YES, *NO):
            raise Refusal(f"For {photo['name']}, withdrawn is '{cell}'. Write 1 or 0.")
        marks["withdrawn"] = cell.casefold() in YES
    if (cell := cells.get("copy_of")) is not None:
        found = names.matching(cell) if cell else []
        if cell and len(found) != 1:
            raise Refusal(
                f"For {photo['name']}, copy_of is '{cell}'. Write one photo's path, or nothing."
            )
        marks["copy_of"] = ids[found[0]] if found else None
    return {name: value for name, value in marks.items() if value != photo[name]}


def _plan(
    collection: Collection,
    photos: Photos,
    wanted: Mapping[int, dict[str, Any]],
    path: Path,
    ignore_lookalikes: bool,
) -> Plan:
    wanted = {pk: values for pk, values in wanted.items() if values}
    classes = _whole_classes(photos, wanted)
    return plan_changes(collection, wanted, classes, path.name, ignore_lookalikes)


def _whole_classes(photos: Photos, wanted: Mapping[int, Mapping[str, Any]]) -> dict[str, str]:
    """A class whose photos all go to one name is renamed or merged, unless classes are swapped."""
    goes_to: dict[str, dict[str, str]] = defaultdict(dict)
    for pk, photo in photos.items():
        if not photo["copy_of"]:
            name = wanted.get(pk, {}).get("class", photo["class"])
            goes_to[photo["class"]].setdefault(plain(name), name)
    arrivals = {name for names in goes_to.values() for name in names}
    leaving = {plain(old) for old, names in goes_to.items() if plain(old) not in names}
    return {
        old: new
        for old, names in goes_to.items()
        if old and len(names) == 1 and plain(old) not in arrivals
        for new in names.values()
        if new and plain(new) not in leaving
    }
