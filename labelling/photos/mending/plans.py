"""A change to a collection that has been checked, and of which nothing is stored yet."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any, NamedTuple
from unicodedata import normalize

from django.db.models import Q

from labelling.design.spec import plain_name
from labelling.lib import limits
from labelling.lib.errors import Refusal, some_of, suggest
from labelling.models import Collection, Mend, Photo
from labelling.photos.mending.checks import (
    TIES,
    Photos,
    check_copies,
    check_sides,
    check_studies,
)
from labelling.photos.narrowing import are_few, narrowed_to

TEXT_FIELDS = ("group", "condition", "base", "title", "ingredients")
FIELDS = ("class", "split", "withdrawn", "copy_of", *TEXT_FIELDS, "columns")
"""What can change in a photo. The class goes by its name, which is empty for none."""
LINES_SHOWN = 20

Wanted = Mapping[int, Mapping[str, Any]]
"""By photo id, the values that some of its `FIELDS` are to have."""


class Change(NamedTuple):
    photo: int
    field: str
    old: Any
    new: Any


@dataclass
class Plan:
    """Classes are renamed first, so `changes` has the new names, even as old values."""

    collection: Collection
    last_mend: int | None
    size: int
    """The collection's number of photos, by which an import is noticed."""
    origin: str = ""
    photos: Photos = field(default_factory=dict)
    """At least those that change, as they would be."""
    renamed: dict[str, str] = field(default_factory=dict)
    merged: dict[str, str] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    undoes: Mend | None = None

    def __bool__(self) -> bool:
        return bool(self.changes or self.renamed or self.merged)

    def summary(self) -> str:
        """In one line, for logs and lists."""
        if self.undoes:
            return f"Undid change {self.undoes.pk} ({self.undoes})"
        return "; ".join(self.lines(examples=3))

    def lines(self, examples: int = 5) -> list[str]:
        lines = [f"Rename the class {old} to {new}" for old, new in self.renamed.items()]
        lines += [f"Merge the class {old} into {new}" for old, new in self.merged.items()]
        alike: dict[str, list[str]] = {}
        for change in self.changes:
            if not (change.field == "class" and self.merged.get(change.old) == change.new):
                alike.setdefault(_wording(change), []).append(self.photos[change.photo]["name"])
        for wording, names in alike.items():
            count = f"{len(names):,} photo{'s' * (len(names) != 1)}"
            lines.append(f"{wording.replace('#', count, 1)}: {some_of(names, examples)}")
        rest = len(lines) - LINES_SHOWN
        return lines[:LINES_SHOWN] + ([f"and {rest:,} more kinds of change"] if rest > 0 else [])


def _wording(change: Change) -> str:
    """The first # stands for the photos."""
    _, name, old, new = change
    if name == "class":
        if not new:
            return f"Leave # of {old} without a class"
        return f"Move # from {old} to {new}" if old else f"Give # the class {new}"
    if name == "split":
        return f"Move # to the {new} side"
    if name == "withdrawn":
        return "Withdraw #" if new else "Restore #"
    if name == "copy_of":
        return "Set # aside as a copy" if new else "Count # as no copy"
    if name == "columns":
        changed = [key for key in old | new if old.get(key, "") != new.get(key, "")]
        return f"Change, in #, the column {', '.join(changed)}"
    return f"Change the {name} of #"


def last_mend(collection: Collection) -> int | None:
    return collection.mends.order_by("-pk").values_list("pk", flat=True).first()


def check_not_mended(collection: Collection, since: int | None) -> None:
    """For work that began when `last_mend` gave `since`, and is about to be stored."""
    if last_mend(collection) != since:
        raise Refusal(f"Someone has corrected '{collection}' meanwhile. Try again.")


def stored_photos(collection: Collection, *only: Q) -> Photos:
    names, photos = ("name", *FIELDS), collection.photos.filter(*only).order_by("pk")
    rows = photos.values_list("pk", "name", "photo_class__name", *FIELDS[1:])
    return {
        pk: dict(zip(names, (name, class_name or "", *rest), strict=True))
        for pk, name, class_name, *rest in rows
    }


def _photos_concerned(plan: Plan, wanted: Wanted) -> Photos:
    """Those that are to change, with their copies, versions and originals, and with theirs."""
    # Any photo may be of a merged class, or be tied to one that changes sides.
    if plan.merged or any(values.keys() & {"split", *TIES} for values in wanted.values()):
        return stored_photos(plan.collection)
    ids = {*wanted, *filter(None, (values.get("copy_of") for values in wanted.values()))}
    while are_few(ids):
        # Without the collection, SQLite looks each up in its index and does not read every photo.
        related = Photo.objects.filter(narrowed_to(ids, "pk", "copy_of", "version_of"))
        found = set(filter(None, chain(*related.values_list("pk", "copy_of", "version_of"))))
        if found <= ids:
            break
        ids |= found
    return stored_photos(plan.collection, narrowed_to(ids, "pk"))


def plan_changes(
    collection: Collection,
    wanted: Wanted | None = None,
    classes: Mapping[str, str] | None = None,
    origin: str = "",
    ignore_lookalikes: bool = False,
) -> Plan:
    """`classes` gives classes other names. A name that another class has merges the two."""
    plan = Plan(collection, last_mend(collection), collection.photos.count(), origin)
    spellings, wanted = _rename(plan, classes or {}), wanted or {}
    before = _photos_concerned(plan, wanted)
    for photo in before.values():
        photo["class"] = plan.renamed.get(photo["class"], photo["class"])

    @cache
    def spelled(name: str) -> str:
        name = name and _class_name(name)
        return name and spellings.setdefault(plain_name(name), name)

    plan.photos = {pk: dict(photo) for pk, photo in before.items()}
    for pk, values in wanted.items():
        if pk not in before:
            raise Refusal(f"'{collection}' has no photo number {pk}.")
        plan.photos[pk] |= values
    _carry_over_to_versions(collection, before, plan.photos)
    for photo in plan.photos.values():
        name = spelled(photo["class"])
        photo["class"] = plan.merged.get(name, name)
    check_copies(before, plan.photos, wanted)
    plan.changes = [
        Change(pk, name, before[pk][name], photo[name])
        for pk, photo in plan.photos.items()
        if photo != before[pk]
        for name in FIELDS
        if photo[name] != before[pk][name]
    ]
    check_sides(collection, before, plan.photos, ignore_lookalikes)
    check_studies(collection, plan.renamed, plan.merged)
    return plan


def _carry_over_to_versions(collection: Collection, before: Photos, after: Photos) -> None:
    """What `make_versions` made shares its original's class, side and fate."""

    def out_of_use(photo: Mapping[str, Any]) -> bool:
        return bool(photo["withdrawn"] or photo["copy_of"])

    @cache
    def is_in_use(condition: str) -> bool:
        return versions.filter(condition=condition, withdrawn=False).exists()

    versions = collection.photos.made_versions()
    made = versions.filter(narrowed_to(before, "pk")).values_list("pk", "version_of")
    for pk, original in made:
        if pk not in before:
            continue
        version, old, new = after[pk], before[original], after[original]
        version |= {
            name: new[name] for name in ("class", "split", "group") if new[name] != old[name]
        }
        if out_of_use(new) != out_of_use(old):
            version["withdrawn"] = out_of_use(new) or not is_in_use(version["condition"])


def _rename(plan: Plan, classes: Mapping[str, str]) -> dict[str, str]:
    """Sorts the wishes into renamings and mergers. Returns the classes' names by plain name."""
    names = {plain_name(item.name): item.name for item in plan.collection.classes.all()}
    for given in classes:
        if plain_name(given) not in names:
            raise Refusal(
                f"'{plan.collection}' has no class '{given}'. {suggest(given, names.values())}"
            )
    wishes = {names[plain_name(old)]: _class_name(new) for old, new in classes.items()}
    for old, new in wishes.items():
        other = names.get(plain_name(new), old)
        if other in wishes and other != old:
            raise Refusal(f"'{new}' is itself being renamed. Change one class at a time.")
        if other != old:
            plan.merged[old] = other
        elif new != old:
            plan.renamed[old] = names[plain_name(new)] = new
    return {plain: name for plain, name in names.items() if name not in plan.renamed}


def _class_name(given: str) -> str:
    name = normalize("NFC", given).strip()
    if not name or len(name) > limits.NAME_LENGTH or "\x00" in name:
        raise Refusal(f"A class needs a name of 1 to {limits.NAME_LENGTH} characters.")
    return name


def plan_undo(mend: Mend) -> Plan:
    """Refuses if a later change has touched the same values."""
    collection = mend.collection
    if later := collection.mends.filter(undoes=mend).first():
        raise Refusal(f"Change {mend.pk} has been undone already, by change {later.pk}.")
    now = stored_photos(collection, narrowed_to({row[0] for row in mend.photos}, "pk"))
    old_names = {new: old for old, new in mend.renamed.items()}
    wanted: dict[int, dict[str, Any]] = {}
    touched_since = sorted(old_names.keys() - {item.name for item in collection.classes.all()})
    for pk, name, old, new in mend.photos:
        if now[pk][name] != new:
            touched_since.append(now[pk]["name"])
        wanted.setdefault(pk, {})[name] = old_names.get(old, old) if name == "class" else old
    if touched_since:
        raise Refusal(
            f"{some_of(touched_since)} changed again after change {mend.pk}. "
            "Undo the later change first."
        )
    plan = plan_changes(collection, wanted, old_names, ignore_lookalikes=True)
    plan.undoes, plan.origin = mend, f"the undoing of change {mend.pk}"
    return plan
