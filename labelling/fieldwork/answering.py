"""Storing answers. Each is committed before we reply, and the first one stands."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from labelling.assignment.hot_queries import update_in_progress, update_waiting
from labelling.assignment.leases import (
    Status,
    count_surplus,
    end_round,
    give_up_place,
    go_on_after_lapse,
    lease_end,
    locked_participant,
)
from labelling.assignment.redealing import replace
from labelling.assignment.settling import reopen_doubtful, settling_blocks
from labelling.design import StudySpec
from labelling.design.storage import spec_of
from labelling.fieldwork.flags import find_flags, passes
from labelling.fieldwork.steps import Step
from labelling.lib.prepared_queries import prepared
from labelling.models import Participant, Trial
from labelling.taskkinds import TaskKind

MOST_REPORTS = 3
"""Each report deals another photo, so without a limit it would be a way to pick easy ones."""


def record_answer(
    participant: Participant, spec: StudySpec, trial_id: int, answer: Mapping[str, Any]
) -> None:
    """`answer` has the Trial's own fields, as the task's `answer` gives them."""
    record_answers(participant, spec, {trial_id: answer})


def record_answers(
    participant: Participant, spec: StudySpec, answers: Mapping[int, Mapping[str, Any]]
) -> None:
    """By trial id. All are stored, or none."""

    def store() -> None:
        for trial_id, answer in answers.items():
            update_waiting(trial_id, answered_at=timezone.now(), **answer)

    with transaction.atomic():
        if _renew_lease(participant, spec):
            return store()
    with _going_on(participant, list(answers)):
        store()
        if participant.round_ends_at:
            participant.round_ends_at = lease_end(spec)
            if not participant.trials.waiting().exists():
                end_round(participant, spec)


def record_seen(trial_id: int) -> None:
    """Its timed photos are being shown, and will not be sent again."""
    update_waiting(trial_id, seen=True)


def record_reading(participant: Participant, spec: StudySpec, step: Step) -> None:
    """They have read a page that comes before a trial. The last feedback ends the practice."""
    position = step.position
    if step.name == "feedback" and step.number == step.of and step.task.pass_mark:
        _check_pass_mark(participant, step.task)
    if not _renew_lease(participant, spec, has_answered=position > 1, read_up_to=position):
        with _going_on(participant):
            participant.read_up_to = max(participant.read_up_to, position)


def _check_pass_mark(participant: Participant, block: TaskKind) -> None:
    """Someone who misses it is screened out, and paid as such."""
    practice = participant.trials.filter(block=block.key, trial_type=Trial.Type.PRACTICE)
    wrong = sum(not block.is_correct(trial) for trial in practice.exclude(answered_at=None))
    if block.practice - wrong < block.pass_mark:
        with _going_on(participant):
            if not participant.is_done:
                _screen_out(participant, f"the practice of {block.key}")


def _renew_lease(
    participant: Participant, spec: StudySpec, has_answered: bool = True, **further: Any
) -> bool:
    """False if they hold none. This usual case locks the person's row, and not the study."""
    renewal = {"expires_at": lease_end(spec, has_answered), "language": participant.language}
    return update_in_progress(participant.pk, **renewal, **further)


@contextmanager
def _going_on(participant: Participant, on_screen: Sequence[int] = ()) -> Iterator[StudySpec]:
    """`locked_participant` for a step by someone who may be back after their lease ended."""
    language = participant.language
    with locked_participant(participant) as spec:
        if participant.has_lapsed:
            go_on_after_lapse(participant, spec, on_screen)
        if participant.in_round or not participant.is_done:
            participant.language, participant.expires_at = language, lease_end(spec)
        yield spec
        participant.save()


def report_photo(participant: Participant, key: str) -> None:
    """The photo would not load, so it gets no label, and another takes its turn."""
    with _going_on(participant) as spec:
        trial = participant.trials.waiting().filter(key=key).first()
        if trial and may_report(participant):
            replace(trial, spec, failed_to_load=True)


def may_report(participant: Participant) -> bool:
    return participant.trials.reported().count() < MOST_REPORTS


def record_screening(participant: Participant, answers: Mapping[str, Any]) -> None:
    with _going_on(participant) as spec:
        if participant.passed_screening is not None or participant.is_done:
            return
        participant.answers = dict(answers)
        failed = [q.key for q in spec.screening if not passes(q, answers[q.key])]
        participant.passed_screening = True
        if failed:
            _screen_out(participant, ", ".join(failed))


def _screen_out(participant: Participant, by: str) -> None:
    participant.passed_screening, participant.exclusion_reason = False, f"Screened out by {by}"
    give_up_place(participant, Status.EXCLUDED)


def finish(participant: Participant, answers: dict[str, Any], pasted: bool = False) -> None:
    """Store the questionnaire, and apply the study's own rules of exclusion."""
    spec, trials = spec_of(participant.run.study), _trials_of(participant.pk)
    if any(trial.position and not trial.answered_at for trial in trials):
        return
    answers = participant.answers | answers
    flags = participant.flags | find_flags(spec, participant.arm, answers, trials, pasted)
    reasons = [flags[flag] for flag in spec.quality.exclude if flag in flags]
    needs_lock = reasons or settling_blocks(spec)
    if not needs_lock and _complete_in_time(participant, answers, flags):
        return
    with _going_on(participant):
        if participant.is_done or participant.trials.waiting().exists():
            return
        participant.answers, participant.flags = answers, flags
        participant.finished_at = timezone.now()
        if participant.status == Status.IN_PROGRESS and reasons:
            participant.exclusion_reason = f"By the study's rule: {'; '.join(reasons)}"
            give_up_place(participant, Status.EXCLUDED)
        elif participant.status == Status.IN_PROGRESS:
            participant.status = Status.COMPLETE
            participant.save()
            reopen_doubtful(participant, spec)
        elif participant.status == Status.SURPLUS:
            participant.save()
            count_surplus(participant.run)
            participant.refresh_from_db(fields=["status"])


@prepared
def _trials_of(participant_id: int) -> QuerySet[Trial]:
    return Trial.objects.filter(participant=participant_id)


def _complete_in_time(
    participant: Participant, answers: dict[str, Any], flags: dict[str, str]
) -> bool:
    """The usual ending, which needs no lock on the study. False if they hold no place."""
    ending = {
        "answers": answers,
        "flags": flags,
        "finished_at": timezone.now(),
        "status": Status.COMPLETE,
        "language": participant.language,
    }
    if not update_in_progress(participant.pk, **ending):
        return False
    for field, value in ending.items():
        setattr(participant, field, value)
    return True
