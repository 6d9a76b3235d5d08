"""Tables that list photos, and say what each is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from labelling.design.spec import plain_name
from labelling.lib import limits
from labelling.lib.errors import Refusal, some_of
from labelling.lib.remarks import remark
from labelling.photos.importing.layouts import SPLIT_WORDS
from labelling.photos.names import IMAGE_ALIASES, clean_name

if TYPE_CHECKING:
    import pandas as pd

USED = ["image", "class", "split", "group", "condition", "base", "title", "ingredients"]
CLASS_NAMES = ["dish", "true_class", "class_name", "label_name", "label", "labels"]
ALIASES = IMAGE_ALIASES | dict.fromkeys(CLASS_NAMES, "class")
LIKELY_CLASSES = [
    *("category", "category_name", "category_id", "class_id", "label_id", "target"),
    *("breed", "species", "variety", "diagnosis"),
]
"""Columns that hold the class in many data sets, and something else in others."""

Cells = dict[str, str]
"""What a table says of one photo, by column. It has only the columns that the table has."""


@dataclass(frozen=True)
class PhotoTable:
    name: str
    """As messages call it."""
    rows: "pd.DataFrame"
    class_from: str = ""
    """The column that stands in for `class`, if one does."""

    @property
    def likely_class(self) -> str:
        """The column that could stand in for a missing `class`, if there is just one."""
        likely = [name for name in LIKELY_CLASSES if name in self.rows]
        return likely[0] if len(likely) == 1 and "class" not in self.rows else ""


def read_photo_table(path: Path, encoding: str | None, name: str = "") -> PhotoTable:
    from labelling.lib.tables import read_table

    rows = read_table(
        path,
        ["image"],
        ALIASES,
        optional=[*USED, "*"],
        encoding=encoding,
        most_rows=limits.PHOTOS_PER_IMPORT,
    )
    return PhotoTable(name or path.name, rows)


def with_likely_class(table: PhotoTable) -> PhotoTable:
    """For photos whose folders give no classes. The column is also kept under its own name."""
    if not (column := table.likely_class):
        return table
    remark(
        f"{table.name}: the column {column} is read as class, as nothing else gives the classes. "
        "If the photos have none, add an empty column class."
    )
    return PhotoTable(table.name, table.rows.assign(**{"class": table.rows[column]}), column)


def remark_columns(table: PhotoTable, folders_give_classes: bool) -> None:
    used = [name for name in table.rows.columns if name in USED]
    remark(f"{table.name}: these columns are used: {', '.join(used)}.")
    if further := [name for name in table.rows.columns if name not in (*USED, table.class_from)]:
        classless = "class" not in used and not folders_give_classes
        hint = " If one of them holds the classes, call it class." if classless else ""
        remark(f"{table.name}: these are only kept with each photo: {', '.join(further)}.{hint}")


def enter_rows(
    table: PhotoTable, matching: Callable[[str], list[str]], listed: dict[str, Cells]
) -> None:
    """Add the table's rows to `listed`, under the names of the files that `matching` finds."""
    columns = list(table.rows.columns)
    missing = []
    for line, *values in table.rows.itertuples(name=None):
        place, cells = f"{table.name}, line {line}", dict(zip(columns, values, strict=True))
        image = cells.pop("image")
        _check_row(place, image, cells)
        found = matching(image)
        if len(found) > 1:
            raise Refusal(f"{place}: '{image}' may be any of {some_of(found, 3)}. Give its path.")
        if not found:
            missing.append(f"{clean_name(image)} (line {line})")
        elif listed.setdefault(found[0], cells) != cells:
            raise Refusal(f"{place}: {found[0]} is listed again with other values. Keep one row.")
    if missing:
        raise Refusal(
            f"{table.name} lists files that are not there: {some_of(missing)}. "
            "Paths count from the table's own folder. Correct them, or remove those rows."
        )
    if table.rows.empty:
        raise Refusal(f"{table.name} lists no photos. Add a row for each.")
    if "class" in columns:
        _check_classes(table)


def _check_row(place: str, image: str, cells: Cells) -> None:
    longest = max(len(image), len(cells.get("class", "")))
    if not image or longest > limits.NAME_LENGTH:
        raise Refusal(
            f"{place}: give the photo's path under image. "
            f"It and the class may have {limits.NAME_LENGTH} characters."
        )
    if (split := cells.get("split")) and split.casefold() not in SPLIT_WORDS:
        raise Refusal(f"{place}: the split is '{split}'. Write train, val or test, or nothing.")


def _check_classes(table: PhotoTable) -> None:
    """A stray full stop would make a class of its own."""
    spellings: dict[str, str] = {}
    for line, name in table.rows["class"].drop_duplicates().items():
        first = spellings.setdefault(plain_name(name).rstrip(".,;:") or name, name)
        if plain_name(first) != plain_name(name):
            raise Refusal(
                f"{table.name}, line {line}: the class '{name}' differs from '{first}' only in "
                "punctuation. Spell them alike."
            )
