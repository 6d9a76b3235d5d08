"""The sums of a study's live page, without pandas: the same process serves participants."""

from collections import Counter
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import Count, OuterRef, QuerySet, Subquery

from analysis.classifiers.late_photos import waiting_photos
from analysis.tidy import classifiers_of
from dashboard.design.key_names import FLAGS
from dashboard.fieldwork.accuracy import Confusion, Share, answers_by_arm, scores
from dashboard.fieldwork.statuses import with_shown_status
from dashboard.taskkinds.base import Panel, tasks_of
from labelling.assignment.allotment import strata_of
from labelling.assignment.conditions import groups_of, whole_stratum
from labelling.assignment.supply import usable_items
from labelling.design import StudySpec
from labelling.fieldwork.steps import next_step, steps_of
from labelling.models import Participant, Run, Slot, Trial
from labelling.taskkinds import blocks_of

Status = Participant.Status


@dataclass(frozen=True)
class Group:
    """One arm, or all of them."""

    key: str
    title: str
    quota: int
    people: Counter[str]
    """By the export's status."""
    shown: Counter[str]
    """By the dashboard's, which tells the screened out from the excluded."""
    seconds: float | None
    confusion: Confusion
    accuracy: Share
    machine: Share
    beside_machine: Share
    """People's accuracy on the photos that the classifier has labelled."""


@dataclass(frozen=True)
class Live:
    arms: list[Group]
    everyone: Group
    classifier: str
    waiting_photos: int
    """Test photos imported since the classifier was trained, which it has yet to label."""
    photos_left: list[tuple[str, int, int]]
    """For each stratum its title, the free judgements, and those that the open places need."""
    dropouts: list[tuple[str, Share]]
    flags: list[tuple[str, str, int]]


def live_figures(run: Run, spec: StudySpec) -> Live:
    people = with_shown_status(Participant.objects.filter(run=run).reportable())
    standing = list(
        people.values_list("arm", "current_status", "shown_status").annotate(Count("pk"))
    )
    finished = people.filter(status=Status.COMPLETE, finished_at__isnull=False)
    times = list(finished.values_list("arm", "started_at", "finished_at"))
    classifier = next(iter(classifiers_of(run.study)), None)
    answers = answers_by_arm(run.study, counted_trials(run), classifier)

    def group(key: str, title: str, arms: list[str]) -> Group:
        counts: Counter[str] = Counter()
        shown: Counter[str] = Counter()
        for arm, status, shown_status, n in standing:
            counts[status] += n if arm in arms else 0
            shown[shown_status] += n if arm in arms else 0
        taken = [(end - start).total_seconds() for arm, start, end in times if arm in arms]
        quota = sum(spec.arm(arm).quota for arm in arms)
        scored = scores(spec, sum((answers[arm] for arm in arms), Counter()))
        return Group(key, title, quota, counts, shown, median(taken) if taken else None, *scored)

    arms = [group(arm.key, arm.title, [arm.key]) for arm in spec.arms]
    flagged = Counter(
        flag for flags in people.exclude(flags={}).values_list("flags", flat=True) for flag in flags
    )
    return Live(
        arms,
        group("all", "All", spec.arm_keys),
        classifier.name if classifier else "",
        len(waiting_photos(classifier)) if classifier else 0,
        _items_left(run, spec),
        _dropouts(run, people),
        [(flag, FLAGS.get(flag, flag), n) for flag, n in flagged.most_common()],
    )


def counted_trials(run: Run) -> QuerySet[Trial]:
    """The answers that count in results."""
    return Trial.objects.filter(
        participant__run=run,
        participant__status=Status.COMPLETE,
        trial_type=Trial.Type.MAIN,
        answered_at__isnull=False,
    )


def panels(run: Run, spec: StudySpec) -> list[tuple[str, Panel]]:
    """Each after the key of its block."""
    return [
        (key, panel)
        for key, task in tasks_of(spec).items()
        if (panel := task.panel(counted_trials(run).filter(block=key)))
    ]


def _items_left(run: Run, spec: StudySpec) -> list[tuple[str, int, int]]:
    """Also the items still in reserve, and those that lapsed leases are about to free."""
    held = _by_stratum(Slot.objects.filter(run=run, spare=0))
    lapsed = Trial.objects.filter(participant__in=run.participants.lapsed())
    held.subtract(_by_stratum(Slot.objects.filter(pk__in=lapsed.values("slot"))))
    placed = run.participants.placed().values_list("arm", "group").annotate(Count("pk"))
    taken = {(arm, group): n for arm, group, n in placed}
    titles, groups = {item.key: item.title for item in spec.classes}, groups_of(spec, run.layout)
    rows = []
    for block in blocks_of(spec):
        items = usable_items(run, spec, block)
        for name, stratum in strata_of(spec, block, groups).items():
            free = items[name] * stratum.judgements - held[block.key, name]
            needed = stratum.open_places(spec, taken).total() * stratum.trials
            title = [block.key if len(spec.blocks) > 1 else "", titles.get(name, name)]
            rows.append((": ".join(filter(None, title)) or "All", free, needed))
    return rows


def _by_stratum(slots: QuerySet[Slot]) -> Counter[tuple[str, str]]:
    """By block and whole stratum. The arm is asked for only to follow the slots' index."""
    counts: Counter[tuple[str, str]] = Counter()
    for block, _, stratum, n in slots.values_list("block", "arm", "stratum").annotate(Count("pk")):
        counts[block, whole_stratum(stratum)] += n
    return counts


def _dropouts(run: Run, people: QuerySet[Any]) -> list[tuple[str, Share]]:
    """The page that each person who left never sent."""
    gone = people.filter(current_status=Status.ABANDONED)
    gone = gone.only("passed_screening", "read_up_to", "block_order")
    waiting = Trial.objects.waiting().filter(participant=OuterRef("pk"))
    left_at = Counter(
        next_step(steps_of(run.study, person), person, person.next_trial).title
        for person in gone.annotate(next_trial=Subquery(waiting.values("position")[:1]))
    )
    titles = [step.title for step in steps_of(run.study) if left_at[step.title]]
    return [(title, Share(left_at[title], left_at.total())) for title in titles]
