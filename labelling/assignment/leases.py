"""A place and its items are lent for a while, and lent again with every answer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from labelling.assignment.allotment import ANY_ARM
from labelling.assignment.conditions import groups_of
from labelling.assignment.dealing import free, release
from labelling.assignment.redealing import take_slots_again
from labelling.assignment.runs import locked
from labelling.assignment.settling import reopen_doubtful, settling_blocks
from labelling.assignment.slots import places_taken
from labelling.design import StudySpec
from labelling.design.storage import spec_of
from labelling.lib.prepared_queries import COUNT, prepared
from labelling.models import Participant, Run, Slot, Trial

Status = Participant.Status
BATCH = 200
MINUTES_TO_FIRST_ANSWER = 5
MOST_SURPLUS_TRIED = 20


def lease_end(spec: StudySpec, has_answered: bool = True) -> datetime:
    """Consent alone holds a place only briefly, so that a run of idle starts blocks no arm."""
    minutes = (
        spec.lease_minutes if has_answered else min(spec.lease_minutes, MINUTES_TO_FIRST_ANSWER)
    )
    return timezone.now() + timedelta(minutes=minutes)


def take_back_lapsed(run: Run) -> None:
    """Needs the study's lock. The row locks settle a race with an answer that renews the lease."""
    if settling_blocks(spec := spec_of(run.study)):
        for person in run.participants.filter(round_ends_at__lte=timezone.now()):
            end_round(person, spec)
    any_lapsed = False
    while rows := _some_lapsed(run.pk, timezone.now()):
        _take_back([pk for (pk,) in rows])
        any_lapsed = True
    if any_lapsed:
        count_surplus(run)


@prepared
def _some_lapsed(run_id: int, now: datetime) -> QuerySet[Any, Any]:
    lapsed = Participant.objects.filter(run=run_id).lapsed(now)
    return lapsed.select_for_update().values_list("pk")[:BATCH]


def end_round(participant: Participant, spec: StudySpec) -> None:
    """Take back what is unanswered of a further round, if they are in one. Needs the lock."""
    if participant.round_ends_at:
        unanswered = participant.trials.waiting()
        free(list(unanswered.select_related("slot")))
        unanswered.delete()
        participant.round_ends_at = None
        participant.save(update_fields=["round_ends_at"])
        reopen_doubtful(participant, spec)


def _take_back(participant_ids: list[int]) -> None:
    Participant.objects.filter(pk__in=participant_ids).update(status=Status.ABANDONED)
    release(participant_ids)


def settle_lapsed_leases() -> None:
    """For the sweep: a surplus person must not wait for the next start to get a lapsed place."""
    lapsed, surplus = (
        Participant.objects.lapsed(),
        Participant.objects.filter(status=Status.SURPLUS),
    )
    runs = Run.objects.filter(Exists(lapsed.filter(run=OuterRef("pk"))))
    for run in runs.filter(Exists(surplus.filter(run=OuterRef("pk")))):
        with locked(run.study_id) as run.study:
            take_back_lapsed(run)


def has_room(run: Run, spec: StudySpec, arm: str) -> bool:
    """Needs the study's lock, and the answer holds for as long as the lock does."""
    take_back_lapsed(run)
    return _has_free_place(run, spec, arm)


def _has_free_place(run: Run, spec: StudySpec, arm: str) -> bool:
    [(holding,)] = _count_holding(run.pk, arm)
    return holding < spec.arm(arm).quota


@prepared
def _count_holding(run_id: int, arm: str) -> QuerySet[Any, Any]:
    return Participant.objects.filter(run=run_id, arm=arm).holding().values_list(COUNT)


def make_room(run: Run, arm: str) -> bool:
    """End the lease of whoever has been idle longest in a full arm. Needs the study's lock.

    A recruiter sends a replacement as soon as someone drops out, long before we could know.
    False if everyone has finished. Someone who was merely slow finishes as surplus, and is paid.
    """
    unfinished = run.participants.filter(arm=arm, status=Status.IN_PROGRESS)
    by_idleness = unfinished.annotate(last=Coalesce(Max("trials__answered_at"), "started_at"))
    for pk in by_idleness.order_by("last").values_list("pk", flat=True):
        # They may have finished while we waited for their row.
        if unfinished.filter(pk=pk).update(expires_at=timezone.now()):
            _take_back([pk])
            return True
    return False


@contextmanager
def locked_participant(participant: Participant) -> Iterator[StudySpec]:
    """One transaction in which `participant` is up to date and nobody else changes them."""
    run = participant.run
    with locked(run.study_id) as run.study:
        participant.refresh_from_db(from_queryset=Participant.objects.select_for_update())
        participant.run = run
        yield spec_of(run.study)


def go_on_after_lapse(participant: Participant, spec: StudySpec, on_screen: Sequence[int]) -> None:
    """For an unfinished participant whose lease has run out. Needs `locked_participant`.

    `on_screen` has the ids of the trials that they are answering.
    """
    run = participant.run
    if run.mode == Run.Mode.REAL and run.study.closed_at:
        give_up_place(participant, Status.SURPLUS)
    elif participant.status == Status.ABANDONED:
        come_back(participant, spec, on_screen)


def come_back(participant: Participant, spec: StudySpec, on_screen: Sequence[int] = ()) -> None:
    """Give someone their place and items again, or else make them surplus."""
    room = not participant.exclusion_reason and has_room(participant.run, spec, participant.arm)
    if not (room and _take_place(participant, spec, on_screen)):
        participant.status = Status.SURPLUS
        participant.save(update_fields=["status"])


def _take_place(participant: Participant, spec: StudySpec, on_screen: Sequence[int] = ()) -> bool:
    """False, with nothing stored, if their answers do not fit the design any more."""
    run = participant.run
    if not groups_of(spec, run.layout).is_open(
        participant.arm, participant.group, places_taken(run)
    ):
        return False
    with transaction.atomic():
        participant.status = Status.COMPLETE if participant.finished_at else Status.IN_PROGRESS
        participant.expires_at = lease_end(spec)
        participant.save(update_fields=["status", "expires_at"])
        fits = take_slots_again(participant, spec, on_screen)
        transaction.set_rollback(not fits)
    if fits and participant.finished_at:
        reopen_doubtful(participant, spec, every_round=True)
    return fits


def give_up_place(participant: Participant, status: str) -> None:
    """Needs `locked_participant`. Saves the participant."""
    held = participant.status in Participant.HOLDING
    if held:
        release([participant.pk])
    participant.status = status
    participant.save()
    if held:
        count_surplus(participant.run)


def count_surplus(run: Run) -> None:
    """Give free places to surplus people who have finished, where their items are free too.

    Needs the study's lock. Nobody who finished after the closing gets one.
    """
    spec = spec_of(run.study)
    free_slot = Slot.objects.filter(
        item=OuterRef("item"), arm__in=[ANY_ARM, OuterRef("participant__arm")], spare__gt=0
    )
    needing_a_slot = Trial.objects.main().filter(extra=False, item__withdrawn=False)
    gone = needing_a_slot.filter(~Exists(free_slot), participant=OuterRef("pk"))
    waiting = run.participants.filter(
        ~Exists(gone), status=Status.SURPLUS, finished_at__isnull=False, exclusion_reason=""
    ).exclude(flags__has_any_keys=spec.quality.exclude or [""])
    if run.mode == Run.Mode.REAL and run.study.closed_at:
        waiting = waiting.filter(finished_at__lt=run.study.closed_at)
    for arm in set(waiting.values_list("arm", flat=True)):
        failures = 0
        for person in waiting.filter(arm=arm).order_by("finished_at").select_for_update():
            if failures == MOST_SURPLUS_TRIED or not _has_free_place(run, spec, arm):
                break
            failures += not _take_place(person, spec)
