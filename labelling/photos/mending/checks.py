"""What a change to a collection must leave intact: its copies, its split and its studies."""

from collections.abc import Mapping
from typing import Any

from labelling.design.spec import plain_name
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal, some_of
from labelling.lib.progress import silent
from labelling.models import Collection, Photo, Study

Photos = dict[int, dict[str, Any]]
"""By id, in the order of import, each photo's name and the values that can change."""
TIES = ("group", "base")
"""Photos that have the same value in one of these stay on one side of the split."""


class Parted(Refusal):
    """Photos that belong together would be on two sides of the split."""


def check_copies(before: Photos, after: Photos, wanted: Mapping[int, Mapping[str, Any]]) -> None:
    """A copy follows its original, unless it is given values of its own: then it counts again."""
    for pk, photo in after.items():
        first = photo["copy_of"]
        if not first:
            continue
        newly = first != before[pk]["copy_of"]
        if not newly and after[first]["copy_of"]:
            first = photo["copy_of"] = after[first]["copy_of"]
        if first == pk or first not in after or after[first]["copy_of"]:
            raise Refusal(
                f"{photo['name']} can only be a copy of another photo of this collection that is "
                "no copy itself."
            )
        original = after[first]
        for name in ("class", "condition", "split"):
            follows = not newly and name not in wanted.get(pk, {})
            if follows and original[name] != before[first][name]:
                photo[name] = original[name]
        if (photo["class"], photo["condition"]) != (original["class"], original["condition"]):
            if newly:
                raise Refusal(
                    f"{photo['name']} and {original['name']} differ in class or condition. "
                    "Correct that, or withdraw one."
                )
            if photo != before[pk] or original != before[first]:
                photo["copy_of"] = None


def check_sides(
    collection: Collection, before: Photos, after: Photos, ignore_lookalikes: bool
) -> None:
    """Refuses to put a group, the versions of a base, or look-alikes on both sides."""
    moved = {pk for pk in after if after[pk]["split"] != before[pk]["split"]}
    for kind in TIES:
        changed = moved | {pk for pk in after if after[pk][kind] != before[pk][kind]}
        sides: dict[str, dict[str, str]] = {
            after[pk][kind].casefold(): {} for pk in changed if after[pk][kind]
        }
        for photo in after.values() if sides else []:
            sides.get(photo[kind].casefold(), {}).setdefault(photo["split"], photo["name"])
        for name, on_sides in sides.items():
            if len(on_sides) > 1:
                raise _parted(f"have the {kind} '{name}'", *on_sides.values())
    if moved and not ignore_lookalikes:
        _check_lookalikes(collection, after, moved)


def _check_lookalikes(collection: Collection, after: Photos, moved: set[int]) -> None:
    # These load NumPy, which few changes need.
    from labelling.photos.importing.copies import stored_fingerprints
    from labelling.photos.importing.lookalikes import lookalike_pairs

    stored = collection.photos.only("file", "copy_of", "collection").order_by("pk")
    photos: list[Photo] = sorted((p for p in stored if p.pk in after), key=lambda p: p.pk in moved)
    prints, same_as = stored_fingerprints(collection, photos, silent)
    for pair in [*lookalike_pairs(prints, len(photos) - len(moved)), *same_as.items()]:
        one, other = (photos[index].pk for index in pair)
        if moved & {one, other} and after[one]["split"] != after[other]["split"]:
            raise _parted("look alike", after[one]["name"], after[other]["name"])


def _parted(reason: str, *names: str) -> Parted:
    return Parted(
        f"{' and '.join(names)} {reason}, and would be on two sides of the split, which flatters "
        "classifiers. Give them the same split."
    )


def check_studies(
    collection: Collection, renamed: Mapping[str, str], merged: Mapping[str, str]
) -> None:
    """A study's classes must go on meaning what they meant."""
    for study in collection.studies.all() if renamed or merged else []:
        spec = spec_of(study)
        key_of = spec.class_spellings()
        for old, new in renamed.items():
            keys = key_of.get(plain_name(old)), key_of.get(plain_name(new))
            if all(keys) and keys[0] != keys[1]:
                raise Refusal(
                    f"In the study '{study}', '{new}' means another class than '{old}'. Choose "
                    "another name or, if the photos are in the wrong class, move them."
                )
        # A class that the study does not know, such as a misspelt folder's, may join any other.
        apart = [
            f"{old} and {new}"
            for old, new in merged.items()
            if key_of.get(plain_name(old)) not in (None, key_of.get(plain_name(new)))
        ]
        if apart and study.state != Study.State.DRAFT:
            raise Refusal(
                f"The study '{study}' tells {some_of(apart)} apart, and has been opened, so they "
                "cannot be merged. Import the photos again as a new collection, and merge there."
            )
