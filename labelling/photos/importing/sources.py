"""Reading a folder, zip or table into a description of its photos. Nothing here stores anything."""

import os
import posixpath
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from labelling.lib.errors import Refusal, some_of
from labelling.lib.file_names import portable_name
from labelling.lib.remarks import collecting_remarks, remark
from labelling.lib.text_encodings import WrongEncoding, check_encoding
from labelling.photos import pictures
from labelling.photos.importing import layouts
from labelling.photos.importing.archives import File, list_files, open_file, read_file, walk_names
from labelling.photos.importing.layouts import TEST, TRAIN, VALIDATION, Layout, read_layout
from labelling.photos.importing.photo_tables import (
    USED,
    Cells,
    PhotoTable,
    enter_rows,
    read_photo_table,
    remark_columns,
    with_likely_class,
)
from labelling.photos.names import TABLES, PhotoNames, clean_name, is_table_name

PICTURES = (
    *(".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff", ".gif"),
    *(".bmp", ".jp2"),
)
TABLE_STEMS = ("photos", "metadata")
"""A table of such a name, inside a folder or zip, is always read."""
ANSWER_STEMS = ("submission", "predict")
"""A table with this in its name has labels that are not the truth."""
MOST_TABLES_TRIED = 20


@dataclass(frozen=True, slots=True)
class Source:
    name: str
    file: File
    class_name: str = ""
    split: str = ""
    group: str = ""
    title: str = ""
    ingredients: str = ""
    condition: str = ""
    base: str = ""
    cells: Cells = field(default_factory=dict)
    """All that a table says of it, by the columns' plain lower-case names."""

    @property
    def columns(self) -> Cells:
        """The table's further columns."""
        return {column: cell for column, cell in self.cells.items() if column not in USED}


Skipped = tuple[str, str]
"""A file's name, and why it was left out."""


@dataclass(frozen=True)
class Contents:
    sources: list[Source]
    skipped: list[Skipped]
    notes: list[str]
    """How the folders and columns were understood, and what was left out."""


def read_source(
    path: Path,
    stack: ExitStack,
    known_classes: Collection[str] = (),
    encoding: str | None = None,
    adding: bool = False,
) -> Contents:
    """`stack` keeps a zip open. `adding` says that the collection has photos already."""
    check_encoding(encoding)
    if not path.exists():
        raise Refusal(f"There is no folder or file {path}. Check the path.")
    with collecting_remarks() as notes:
        if path.is_file() and is_table_name(path.name):
            sources, skipped = _from_table(path, known_classes, encoding, adding)
        elif path.is_dir() or path.suffix.casefold() == ".zip" or zipfile.is_zipfile(path):
            files = list_files(path, stack, encoding)
            sources, skipped = _from_files(path, files, known_classes, encoding, adding)
        else:
            raise Refusal(
                f"{path.name} is neither a zip nor a table. Name a folder of photos, or a zip."
            )
        sources = _on_two_sides(sources)
        if not adding and {source.split for source in sources if source.class_name} == {TRAIN}:
            remark("Every photo with a class is on the train side, so no classifier can be scored.")
    return Contents(sources, skipped, notes)


def check_picture(file: File) -> None:
    """Refuse a file whose first bytes are not those of a picture that we can take."""
    try:
        with open_file(file) as opened, pictures.opened(opened):
            return
    except (zipfile.BadZipFile, zlib.error) as error:
        raise Refusal(f"it is damaged ({error}); copy it again") from error


def _from_table(
    path: Path, known_classes: Collection[str], encoding: str | None, adding: bool
) -> tuple[list[Source], list[Skipped]]:
    """A table that was named itself. Its paths may lead anywhere."""
    beside = [name for name in walk_names(path.parent) if name.casefold().endswith(PICTURES)]
    names = PhotoNames(beside)

    @cache
    def file_named(name: str) -> Path | None:
        # macOS keeps names decomposed, and they stay so when copied to other systems.
        spellings = (path.parent / normalize(form, name) for form in ("NFC", "NFD"))
        return next(filter(os.path.isfile, spellings), None)

    def matching(cell: str) -> list[str]:
        if file_named(clean_name(cell)):
            return [clean_name(cell)]
        return list(filter(file_named, _matching(names, path.name, cell)))

    table = read_photo_table(path, encoding)
    listed: dict[str, Cells] = {}
    enter_rows(table, matching, listed)
    layout = read_layout(listed, known_classes)
    if table.likely_class and not layout.classes_for_a_table:
        table, listed = with_likely_class(table), {}
        enter_rows(table, matching, listed)
    remark_columns(table, bool(layout.classes_for_a_table))
    if not any(map(os.path.isabs, listed)):
        _remark_unlisted([name for name in beside if name not in listed])
    files: dict[str, File] = {name: file for name in listed if (file := file_named(name))}
    return _listed_sources(listed, files, layout, "", adding), []


def _from_files(
    path: Path,
    files: dict[str, File],
    known_classes: Collection[str],
    encoding: str | None,
    adding: bool,
) -> tuple[list[Source], list[Skipped]]:
    table_names = [name for name in files if _is_table(name)]
    names, skipped = _sort_out_pictures(files, set(table_names))
    if not names:
        found = f" It holds {some_of(files)}." if files else ""
        raise Refusal(f"{path} has no photos.{found} Name a folder or zip that has some.")
    layout = read_layout(names, known_classes, path.stem if path.is_file() else "", adding)
    needs_classes = bool(layout.doubt) or len(set(layout.classes.values())) < 2
    tables = _tables_inside(files, table_names, needs_classes, encoding)
    if unread := [name for name in table_names if name not in {table.name for table in tables}]:
        remark(
            f"These tables are not read: {some_of(unread)}. To have one read, call it photos.csv "
            "or photos.xlsx, and name its columns image and, if it has the classes, class."
        )
    if tables:
        listed: dict[str, Cells] = {}
        if not layout.classes_for_a_table:
            tables = list(map(with_likely_class, tables))
        for table in tables:
            folder = _folder_of(table.name)
            below = PhotoNames(n.removeprefix(folder) for n in names if n.startswith(folder))
            enter_rows(table, partial(_matching_inside, files, below, table.name), listed)
            remark_columns(table, bool(layout.classes_for_a_table))
        wrapper = _wrapper_of([*listed, *(table.name for table in tables)])
        _remark_unlisted([name.removeprefix(wrapper) for name in names if name not in listed])
        sources = _listed_sources(listed, files, layout, wrapper, adding)
    else:
        if layout.doubt:
            raise Refusal(f"{path.name}: {layout.doubt}")
        for note in layout.notes:
            remark(note)
        wrapper = layout.wrapper
        skipped += [(name, "it is not in a class folder") for name in sorted(layout.strays)]
        kept = [name for name in names if name not in layout.strays]
        layout = layout if adding else _without_lone_part(layout, kept)
        sources = [_source(name, files[name], {}, layout, wrapper) for name in kept]
    return sources, [(name.removeprefix(wrapper), reason) for name, reason in skipped]


def _is_table(name: str) -> bool:
    # Excel keeps a lock file, named with ~, beside a workbook that is open.
    return name.casefold().endswith(TABLES) and not posixpath.basename(name).startswith("~$")


def _sort_out_pictures(files: dict[str, File], tables: set[str]) -> tuple[list[str], list[Skipped]]:
    """The pictures' names, and the other files, whose folders must not be taken for classes."""
    names, skipped = [], []
    for name in (name for name in files if name not in tables):
        try:
            if not name.casefold().endswith(PICTURES):
                check_picture(files[name])
            names.append(name)
        except Refusal as refusal:
            skipped.append((name, str(refusal)))
    return names, skipped


def _tables_inside(
    files: dict[str, File], names: list[str], needs_classes: bool, encoding: str | None
) -> list[PhotoTable]:
    """Those named photos or metadata. Or else, if folders give no classes, those that give them."""
    stems = {name: PurePosixPath(name).stem.casefold() for name in names}
    named = [name for name in names if stems[name] in TABLE_STEMS]
    tables = list(_read_inside(files, named, encoding, needs_classes=False))
    if tables or not needs_classes:
        return tables
    others = [name for name in names if not any(word in stems[name] for word in ANSWER_STEMS)]
    return list(_read_inside(files, others[:MOST_TABLES_TRIED], encoding, needs_classes=True))


def _read_inside(
    files: dict[str, File], names: list[str], encoding: str | None, needs_classes: bool
) -> Iterator[PhotoTable]:
    for name in names:
        from labelling.lib.tables import MissingColumns

        stem = PurePosixPath(name).stem
        with tempfile.TemporaryDirectory() as folder, collecting_remarks() as remarks:
            copy = Path(folder, portable_name(posixpath.basename(name)))
            copy.write_bytes(_table_bytes(name, files[name]))
            try:
                table = read_photo_table(copy, encoding, name)
            except MissingColumns:
                if stem.casefold() == "photos":
                    raise
                continue
            except WrongEncoding:
                raise
            except Refusal as refusal:
                # The reader's sentences start with the file's name, which several may have.
                raise Refusal(f"{_folder_of(name)}{refusal}") from refusal
        # Kaggle's test.csv lists photos without their classes.
        has_classes = "class" in table.rows or table.likely_class
        if not needs_classes or has_classes or layouts.is_part(stem):
            for sentence in remarks:
                remark(f"{_folder_of(name)}{sentence}")
            yield table


def _table_bytes(name: str, file: File) -> bytes:
    try:
        return read_file(file)
    except Refusal as refusal:
        raise Refusal(f"The table {name} is of no use: {refusal}.") from refusal


def _folder_of(name: str) -> str:
    """With its slash, or else nothing."""
    return name[: name.rfind("/") + 1]


def _matching_inside(files: dict[str, File], below: PhotoNames, table: str, cell: str) -> list[str]:
    """Only what came with the table can be named, so an upload reads nothing from the server."""
    folder = _folder_of(table)
    if (name := posixpath.normpath(folder + clean_name(cell))) in files:
        return [name]
    return [folder + name for name in _matching(below, posixpath.basename(table), cell)]


def _matching(names: PhotoNames, table: str, cell: str) -> list[str]:
    """Where train/1.jpg and test/1.jpg both exist, the 1 in train.csv means the first."""
    found = names.matching(cell)
    if len(found) > 1 and (part := layouts.part_named(table)):
        return [
            name for name in found if part in map(layouts.part_named, name.split("/")[:-1])
        ] or found
    return found


def _wrapper_of(names: list[str]) -> str:
    """The folders around all these files, short of one that names a part of the split."""
    wrapper = ""
    for step in PurePosixPath(posixpath.commonpath(names)).parts:
        if layouts.is_part(step):
            break
        wrapper += f"{step}/"
    return wrapper


def _remark_unlisted(names: list[str]) -> None:
    if names:
        remark(
            f"{len(names):,} photos are in no table, and are left out: {some_of(names)}. "
            "To import them, add a row for each."
        )


def _listed_sources(
    listed: dict[str, Cells], files: dict[str, File], layout: Layout, wrapper: str, adding: bool
) -> list[Source]:
    """Where a table has no column for the class, the folders give it."""
    unclassed = [name for name, cells in listed.items() if "class" not in cells]
    if unclassed and layout.doubt:
        remark(f"The table has no column class, and the folders give none either. {layout.doubt}")
    layout = replace(layout, classes=layout.classes_for_a_table)
    if any(name in layout.classes for name in unclassed):
        for note in ["The table has no column class, so the folders give it.", *layout.notes]:
            remark(note)
    unsplit = [name for name, cells in listed.items() if not cells.get("split")]
    if len(unsplit) == len(listed) and not adding:
        layout = _without_lone_part(layout, unsplit)
    return [_source(name, files[name], cells, layout, wrapper) for name, cells in listed.items()]


def _source(name: str, file: File, cells: Cells, layout: Layout, wrapper: str) -> Source:
    given_part = layouts.SPLIT_WORDS.get(cells.get("split", "").casefold())
    return Source(
        name.removeprefix(wrapper),
        file,
        class_name=normalize("NFC", cells.get("class", layout.classes.get(name, ""))),
        split=given_part or layout.parts.get(name, ""),
        group=cells.get("group", ""),
        title=cells.get("title", ""),
        ingredients=cells.get("ingredients", ""),
        condition=cells.get("condition", ""),
        base=cells.get("base", ""),
        cells=cells,
    )


def _without_lone_part(layout: Layout, names: list[str]) -> Layout:
    """Many sets are published as train alone, which would leave a new collection no test photo."""
    parts = {layout.parts.get(name, "") for name in names}
    if len(parts) != 1 or parts == {""}:
        return layout
    (part,) = parts
    remark(
        f"The folders have only the {part} part of a split, so a split is drawn. To keep all "
        f"photos on that side, give a test share of {0 if part == TRAIN else 1}."
    )
    return replace(layout, parts={})


def _on_two_sides(sources: list[Source]) -> list[Source]:
    """A collection has no side for validation. A test set that can be scored stays as it is."""
    count = sum(source.split == VALIDATION for source in sources)
    if not count:
        return sources
    classes = {source.class_name for source in sources if source.split == VALIDATION}
    tested = any(s.split == TEST and (s.class_name or not any(classes)) for s in sources)
    side = TRAIN if tested else TEST
    remark(f"The {count:,} validation photos go to the {side} side.")
    return [replace(s, split=side) if s.split == VALIDATION else s for s in sources]
