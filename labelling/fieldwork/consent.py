"""Consent: the one step that makes a participant."""

from dataclasses import dataclass
from datetime import datetime
from random import Random, SystemRandom
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from labelling.assignment.conditions import groups_of
from labelling.assignment.dealing import deal
from labelling.assignment.hot_queries import insert_instances
from labelling.assignment.leases import has_room, lease_end, make_room
from labelling.assignment.runs import locked
from labelling.assignment.settling import nothing_to_deal, settling_blocks
from labelling.assignment.slots import places_taken, stock
from labelling.design.storage import consent_version, spec_of
from labelling.fieldwork.coming_back import (
    counts_as_repeat,
    known_by_id,
    link_of_submission,
    return_link,
)
from labelling.fieldwork.flags import flags_at_start
from labelling.fieldwork.throttle import may_start
from labelling.lib.prepared_queries import COUNT, prepared
from labelling.lib.tokens import new_token
from labelling.models import Item, Participant, Recruitment, Return, Run, Study
from labelling.recruiting.recruiters import Arrival


@dataclass
class TurnedAway(Exception):
    outcome: str
    """`closed`, `full`, `crowded` or `already_took_part`."""


def check_admission(study: Study, mode: str, arm: str, arrival: Arrival) -> None:
    """What a GET can tell in advance, so that nobody reads a consent form in vain."""
    if known := known_by_id(study, mode, arrival):
        _check_unfinished(known)
    elif mode == Run.Mode.REAL and study.state != Study.State.OPEN:
        raise TurnedAway("closed")
    else:
        spec = spec_of(study)
        quota = spec.arm(arm).quota
        [(placed,)] = _count_placed(study.pk, mode, arm, timezone.now())
        if placed >= quota:
            # Someone with an id gets an idle person's place and photos, if there is one.
            people = Participant.objects.filter(run__study=study, run__mode=mode, arm=arm)
            finished = people.filter(status=Participant.Status.COMPLETE)
            if not arrival.external_id or finished.count() >= quota:
                raise TurnedAway("full")
        elif settling_blocks(spec):
            run = study.runs.filter(mode=mode).first()
            if run and nothing_to_deal(run, spec, arm):
                raise TurnedAway("full")


@prepared
def _count_placed(study_id: int, mode: str, arm: str, now: datetime) -> QuerySet[Any, Any]:
    people = Participant.objects.filter(run__study=study_id, run__mode=mode, arm=arm)
    return people.placed(now).values_list(COUNT)


def start(
    study: Study,
    mode: str,
    arm: str,
    language: str,
    arrival: Arrival,
    form_key: str = "",
    random: Random | None = None,
    client: int | None = None,
    earlier: Participant | None = None,
) -> Participant | Return:
    """Lease a place and photos to a new participant, or let a known one go on.

    `client` is the bucket of their address, if starts from it are to be limited.
    `earlier` is who last consented in their browser.
    """
    random = random or SystemRandom()
    if mode != Run.Mode.REAL and not Item.objects.filter(run__study=study, run__mode=mode).exists():
        stock(study.runs.get_or_create(mode=mode)[0])
    with locked(study.pk) as study:
        existing = _existing_run(study.pk, mode)
        run = existing[0] if existing else study.runs.get_or_create(mode=mode)[0]
        run.study = study
        for twin in _with_form_key(form_key):
            if twin.run_id == run.pk:
                _check_unfinished(twin)
                return twin
            form_key = ""
        if known := known_by_id(study, mode, arrival):
            if link := link_of_submission(known, arrival):
                return link
            _check_unfinished(known)
            return return_link(known, arrival)
        spec = spec_of(study)
        if arm not in spec.arm_keys or (mode == Run.Mode.REAL and study.state != Study.State.OPEN):
            raise TurnedAway("closed")
        if client is not None and not may_start(client):
            raise TurnedAway("crowded")
        room = has_room(run, spec, arm) or (arrival.external_id and make_room(run, arm))
        groups, group = groups_of(spec, run.layout), 0
        if room and groups.count > 1:
            group = groups.choose(arm, places_taken(run), random)
        if room and (trials := deal(run, spec, arm, group, random)):
            repeat_of = earlier if earlier and counts_as_repeat(earlier, arrival) else None
            [(last_number,)] = _last_number(run.pk) or [(0,)]
            participant = Participant(
                run=run,
                number=last_number + 1,
                form_key=form_key or new_token(),
                arm=arm,
                group=group,
                treatment=groups.treatment(group),
                block_order=groups.block_keys(group) if spec.blocks else [],
                language=language,
                source=arrival.recruiter.key,
                class_order=random.sample(spec.class_keys, len(spec.classes)),
                factor_order=random.sample(spec.factor_keys, len(spec.factors)),
                consent_version=consent_version(spec),
                consent_language=language,
                repeat_of=repeat_of,
                flags=flags_at_start(repeat_of),
                started_at=timezone.now(),
                expires_at=lease_end(spec, has_answered=False),
            )
            insert_instances(participant)
            for trial in trials:
                trial.participant = participant
            insert_instances(*trials)
            _note_recruitment(participant, arrival)
            return participant
    # Raised out here, so that the leases which were taken back meanwhile stay taken back.
    raise TurnedAway("full")


@prepared
def _existing_run(study_id: int, mode: str) -> QuerySet[Run]:
    return Run.objects.filter(study=study_id, mode=mode)


@prepared
def _with_form_key(form_key: str) -> QuerySet[Participant]:
    return Participant.objects.filter(form_key=form_key)


@prepared
def _last_number(run_id: int) -> QuerySet[Any, Any]:
    return Participant.objects.filter(run=run_id).order_by("-number").values_list("number")[:1]


def _check_unfinished(participant: Participant) -> None:
    if participant.is_done:
        raise TurnedAway("already_took_part")


def _note_recruitment(participant: Participant, arrival: Arrival) -> None:
    if arrival.external_id or arrival.parameters:
        Recruitment.objects.create(
            participant=participant,
            run_id=participant.run_id,
            platform=arrival.platform,
            external_id=arrival.external_id or None,
            parameters=arrival.parameters,
        )
