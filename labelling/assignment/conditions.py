"""Giving each person the conditions evenly, and one version of each base, by a Latin square.

A stratum's bases are split into *sets*, and each person gets one *list*. List 0 shows set 0 in
the first condition, set 1 in the second, and so on; list 1 shifts the conditions by one. So each
set of each list is a small stratum of its own, which is dealt like any other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import lcm
from typing import TypedDict

from django.db.models import Q

from labelling.assignment.allotment import SIDE_STRATUM, Stratum, strata_of
from labelling.assignment.candidates import candidates
from labelling.assignment.groups import Groups
from labelling.design import StudySpec
from labelling.models import Collection, Run
from labelling.taskkinds import TaskKind, blocks_of
from labelling.taskkinds.base import Candidate

COLUMNS = ("condition", "base", "image")


class Square(TypedDict):
    conditions: list[str]
    lists: int


Layout = dict[str, dict[str, Square]]
"""By block and stratum. A run stores it with its first stock, so later imports do not move it."""


def layout_of(run: Run, spec: StudySpec) -> Layout:
    return run.layout if run.items.exists() else new_layout(run.study.collection, spec)


def new_layout(collection: Collection, spec: StudySpec) -> Layout:
    layout: Layout = {}
    if not collection.photos.exclude(condition="", base="").exists():
        return layout
    for block in blocks_of(spec):
        if block.photos_per_item == 1 and block.even_conditions:
            trials = block.strata(spec)
            for name, photos in candidates(collection, spec, block, columns=COLUMNS).items():
                square = _square(photos, trials[name])
                if square["lists"] > 1 or len(square["conditions"]) > 1:
                    layout.setdefault(block.key, {})[name] = square
    return layout


def _square(photos: Sequence[Candidate], trials: int) -> Square:
    conditions = sorted({photo.columns["condition"] for photo in photos}) or [""]
    versions = Counter((base_of(photo), photo.columns["condition"]) for photo in photos)
    has_versions = len({base for base, _ in versions}) < len(photos)
    if has_versions:
        return {"conditions": conditions, "lists": len(conditions) * max(versions.values())}
    # Lists then only decide which conditions get the trials that do not divide evenly.
    return {"conditions": conditions, "lists": len(conditions) if trials % len(conditions) else 1}


def base_of(photo: Candidate) -> str:
    """A version names its original as its base, and the original itself may name none."""
    return photo.columns["base"] or photo.columns["image"]


def groups_of(spec: StudySpec, layout: Layout) -> Groups:
    squares = [square for block in layout.values() for square in block.values()]
    return Groups(spec, lcm(*(square["lists"] for square in squares)))


def dealt_strata(spec: StudySpec, layout: Layout, block: TaskKind) -> Iterator[Stratum]:
    """The block's strata, each split into its sets and lists if its photos have conditions."""
    groups, trials_before = groups_of(spec, layout), 0
    wholes = strata_of(spec, block, groups)
    # Sets go by the strata's names, as the classes may be reordered while a study runs.
    for name in sorted(wholes) if block.key in layout else wholes:
        whole = wholes[name]
        square = layout.get(block.key, {}).get(name)
        if square is None:
            yield whole
            continue
        conditions, lists = square["conditions"], square["lists"]
        # Counted on through the strata, so that a person's conditions are even over all of them.
        sets = Counter((trials_before + n) % len(conditions) for n in range(whole.trials))
        trials_before += whole.trials
        for number in range(lists):
            own = frozenset(g for g in whole.groups if groups.list_number(g) % lists == number)
            for set_number, trials in sets.items():
                yield replace(
                    whole,
                    name=f"{name}|{set_number}|{number}",
                    trials=trials,
                    groups=own,
                    condition=conditions[(set_number + number) % len(conditions)],
                )


def whole_stratum(name: str) -> str:
    """The stratum that one of `dealt_strata` was split from."""
    return name.partition("|")[0]


def photos_by_stratum(
    run: Run,
    spec: StudySpec,
    layout: Layout,
    block: TaskKind,
    to_count: bool = False,
    ignore_classes: bool = False,
    among: Q | None = None,
) -> dict[str, list[Candidate]]:
    """The `candidates` of each of `dealt_strata`: at least those `among` these photos.

    With conditions all are read, as a photo's set depends on the other photos.
    """
    collection = run.study.collection
    if block.key not in layout:
        versions = _takes_versions(run)
        return candidates(
            collection, spec, block, to_count, ignore_classes, with_versions=versions, among=among
        )
    strata = list(dealt_strata(spec, layout, block))
    items = run.items.filter(block=block.key).exclude(stratum=SIDE_STRATUM)
    stocked = dict(items.values_list("photo", "stratum"))
    found = candidates(collection, spec, block, ignore_classes=ignore_classes, columns=COLUMNS)
    for name in layout[block.key]:
        parts = [stratum for stratum in strata if stratum.whole == name]
        found |= share_out(found.pop(name), parts, stocked)
    return found


def _takes_versions(run: Run) -> bool:
    """A run that began without made versions does not get those that are made later."""
    versions = run.study.collection.photos.made_versions()
    if not (versions.exists() and run.items.exists()):
        return True
    return run.items.filter(photo__in=versions).exists()


def share_out(
    photos: Sequence[Candidate], parts: Sequence[Stratum], stocked: Mapping[int, str]
) -> dict[str, list[Candidate]]:
    """Each photo goes to a part of its condition, and a base's versions to different lists.

    What is stocked stays where it is. The rest goes where the photos are scarcest.
    """
    shared: dict[str, list[Candidate]] = {part.name: [] for part in parts}
    by_condition, by_base = defaultdict(list), defaultdict(list)
    for part in parts:
        by_condition[part.condition].append(part)
    for photo in photos:
        by_base[base_of(photo)].append(photo)
    for _, versions in sorted(by_base.items()):
        placed = [stocked[photo.id] for photo in versions if stocked.get(photo.id) in shared]
        for photo in versions:
            name = stocked.get(photo.id, "")
            if name not in shared:
                fitting = [p for p in by_condition[photo.columns["condition"]] if _fits(p, placed)]
                if not fitting:
                    continue
                name = min(fitting, key=lambda part: len(shared[part.name]) / part.trials).name
                placed.append(name)
            shared[name].append(photo)
    return shared


def _fits(part: Stratum, other_versions: Sequence[str]) -> bool:
    """A base keeps one set, and is in each list once."""
    _, own_set, own_list = part.name.split("|")
    others = [name.split("|") for name in other_versions]
    return all(its_set == own_set and its_list != own_list for _, its_set, its_list in others)
