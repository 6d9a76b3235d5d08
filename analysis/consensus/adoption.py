"""Giving photos the classes that a study has found. The study's own answers stay as they are."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from analysis.consensus.verdicts import Verdict, latest_job, stored_verdicts
from analysis.jobs.freshness import Freshness
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal
from labelling.models import Mend, Run, Study
from labelling.photos.classes import class_keys, rehearsal_classes, rehearsal_mark
from labelling.photos.mending import Plan, plan_changes, plan_undo


class Adoption(NamedTuple):
    plan: Plan
    lines: list[str]
    """What it gives, and what it leaves."""


def plan_adoption(run: Run, verdicts: Sequence[Verdict], at_least: float) -> Adoption:
    """For photos without a class. The classes of a rehearsal carry its mark in their names."""
    if not 0 <= at_least <= 1:
        raise Refusal(f"A probability is from 0 to 1, such as 0.8, and not {at_least}.")
    study, names = run.study, _class_names(run.study)
    mark = rehearsal_mark(run.mode)
    ids = dict(study.collection.photos.counted().filter(photo_class=None).values_list("name", "pk"))
    labelled = [verdict for verdict in verdicts if verdict.votes]
    classless = [verdict for verdict in labelled if verdict.image in ids]
    given = {ids[v.image]: names[v.label] + mark for v in classless if v.reaches(at_least)}
    sizes = ", ".join(f"{name} {n:,}" for name, n in Counter(given.values()).most_common())
    lines = [f"Photos given a class: {len(given):,}{f' ({sizes})' if given else ''}."]
    if doubtful := len(classless) - len(given):
        lines.append(
            f"Left without one, for want of a probability of {at_least:.0%}: {doubtful:,}."
        )
    rehearsed = study.collection.photos.counted().filter(
        photo_class__in=rehearsal_classes(study.collection)
    )
    made_up = len({v.image for v in labelled} & set(rehearsed.values_list("name", flat=True)))
    if kept := len(labelled) - len(classless) - made_up:
        lines.append(f"Left as they are, as they have a class already: {kept:,}.")
    if made_up:
        lines.append(
            f"Left with a made-up class from a rehearsal: {made_up:,}. Undo the changes back to "
            "that one, and adopt again."
        )
    if mark and given:
        lines.append(f"These are {run.mode} answers. Undo this before real people take part.")
    wanted = {pk: {"class": name} for pk, name in given.items()}
    origin = f"consensus{mark} at a probability of {at_least:.0%} or more{_of(study)}"
    return Adoption(plan_changes(study.collection, wanted, origin=origin), lines)


def plan_stored_adoption(run: Run, at_least: float) -> Adoption:
    """From the last job's table, for a web worker."""
    job = latest_job(run)
    if job is None:
        raise Refusal("The consensus has not been worked out yet. Do that first.")
    if reason := Freshness().warning(job):
        raise Refusal(f"The consensus is out of date. {reason} Work it out again first.")
    return plan_adoption(run, stored_verdicts(job), at_least)


def to_review(study: Study, verdicts: Sequence[Verdict]) -> dict[str, list[tuple[int, Verdict]]]:
    """With their ids, the photos that have not been decided since the verdicts were found."""
    keys = class_keys(study.collection, spec_of(study))
    photos = study.collection.photos.counted().values_list("name", "pk", "photo_class")
    now = {name: (pk, class_id) for name, pk, class_id in photos}
    lists: dict[str, list[tuple[int, Verdict]]] = {"doubtful": [], "sure": [], "errors": []}
    for verdict in (verdict for verdict in verdicts if verdict.image in now):
        pk, class_id = now[verdict.image]
        if class_id is None and verdict.votes:
            lists["sure" if verdict.reaches() else "doubtful"].append((pk, verdict))
        elif verdict.suspicion is not None and keys.get(class_id) == verdict.current_class:
            lists["errors"].append((pk, verdict))
    lists["errors"].sort(key=lambda photo: -(photo[1].suspicion or 0))
    return lists


def plan_decisions(study: Study, decided: Mapping[int, str], mode: str = Run.Mode.REAL) -> Plan:
    """The researcher's own choice of a class, as its key, by photo id.

    In reviewing a rehearsal, photos without a class get the marked classes that adoption gives.
    """
    names, mark = _class_names(study), rehearsal_mark(mode)
    if unknown := set(decided.values()) - set(names):
        raise Refusal(f"'{study}' has no class '{min(unknown)}'. Load the page again.")
    classless = study.collection.photos.filter(photo_class=None).values_list("pk", flat=True)
    marked = decided.keys() & set(classless) if mark else set()
    wanted = {
        pk: {"class": names[key] + (mark if pk in marked else "")} for pk, key in decided.items()
    }
    origin = f"the researcher's review{mark if marked else ''}{_of(study)}"
    return plan_changes(study.collection, wanted, origin=origin)


def adoptions(study: Study) -> QuerySet[Mend]:
    """Those that stand, decisions in the review included, the latest first."""
    mends = study.collection.mends.filter(origin__endswith=_of(study), undone_by=None)
    return mends.defer("photos").order_by("-pk")


def plan_undoing(study: Study) -> Plan:
    if last := adoptions(study).first():
        return plan_undo(last)
    raise Refusal(f"No classes have been taken from '{study}', so there is nothing to undo.")


def _of(study: Study) -> str:
    return f", from the study {study.slug}"


def _class_names(study: Study) -> dict[str, str]:
    """By key: the collection's name for the class, or else one that the study will recognise."""
    spec = spec_of(study)
    keys = class_keys(study.collection, spec)
    names = {item.key: next(iter(item.aliases), item.key) for item in spec.classes}
    existing = study.collection.classes.filter(pk__in=keys)
    return names | {keys[item.pk]: item.name for item in existing}
