"""Simulated participants, who pass through the same rules and forms as real ones."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle
from random import Random
from typing import Any

from django.db.models import F
from django.utils.datastructures import MultiValueDict

from labelling.assignment.runs import delete_run, short_turn
from labelling.assignment.slots import stock
from labelling.design import StudySpec
from labelling.design.fields import Field, Filled
from labelling.design.spec import ArmSpec, RecruiterSpec
from labelling.design.storage import spec_of
from labelling.fieldwork.answering import finish, record_answer, record_reading, record_screening
from labelling.fieldwork.consent import TurnedAway, start
from labelling.fieldwork.steps import Step, fields_for, steps_of
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.models import Participant, Run, Study
from labelling.recruiting.recruiters import Arrival
from labelling.taskkinds.base import SimulatedPerson, TaskKind

SECONDS_PER_TURN = 0.05
"""Real participants wait while a turn lasts, and each turn costs a flush of the disk."""
TRIAL_FIELDS = ("participant", "position", "true_class", "photo__ingredients", "photo_2", "photo_3")
"""What is fetched with a person's trials. Any other field costs a query for each trial."""
LOOKING_AWAY = 0.02
"""The chance that a simulated person misses a deadline, however long it is."""
FEWEST_FOR_FINDINGS = 10
"""The report's own limit, which this app cannot import. A test keeps the two equal."""


@dataclass
class Simulated:
    asked: int
    made: int

    def summary(self) -> list[str]:
        lines = [f"Simulated {self.made} participants. They never count with real ones."]
        if self.made < self.asked:
            lines.append(
                f"The quotas and the test photos have no room for the other "
                f"{self.asked - self.made}."
            )
        if self.made < FEWEST_FOR_FINDINGS:
            lines.append(
                f"A report draws conclusions from {FEWEST_FOR_FINDINGS} people or more, so this "
                "one will only describe the answers. For more people, raise the quota, and with "
                "it the number of people for each photo."
            )
        return lines


def simulate(
    study: Study, participants: int | None = None, seed: int = 0, progress: Progress = silent
) -> Simulated:
    """Replace any earlier simulation. By default, fill the quotas."""
    if not 0 <= seed < 2**63:
        raise Refusal(f"The seed is {seed}. Give a whole number of 0 or more, such as 1.")
    spec, random = spec_of(study), Random(seed)
    asked = participants or sum(arm.quota for arm in spec.arms)
    for earlier in study.runs.filter(mode=Run.Mode.SIMULATED):
        delete_run(earlier)
    stock(study.runs.get_or_create(mode=Run.Mode.SIMULATED, defaults={"seed": seed})[0])
    outcome = Simulated(asked, made=0)
    steps = _everybodys_actions(study, spec, outcome, random)
    while _take_turn(study, steps):
        progress("Simulating", outcome.made, asked)
    if not outcome.made:
        raise Refusal(
            f"'{study.collection}' has too few of the photos that this study uses for even one "
            "participant. Import more photos."
        )
    progress("Simulating", outcome.made, outcome.made)
    return outcome


def _take_turn(study: Study, steps: Iterator[Step]) -> bool:
    """Takes steps until the turn is over. False if it has taken the last."""
    with short_turn(study.pk):
        over_at = time.monotonic() + SECONDS_PER_TURN
        for _ in steps:
            if time.monotonic() > over_at:
                return True
    return False


def _everybodys_actions(
    study: Study, spec: StudySpec, outcome: Simulated, random: Random
) -> Iterator[Step]:
    """One person from each arm in turn, until there are enough. Counts them in `outcome`."""
    full: set[str] = set()
    for arm in cycle(spec.arms):
        if outcome.made == outcome.asked or len(full) == len(spec.arms):
            return
        try:
            if arm.key not in full:
                yield from _actions(study, spec, arm, random)
                outcome.made += 1
        except TurnedAway:
            full.add(arm.key)


def _actions(study: Study, spec: StudySpec, arm: ArmSpec, random: Random) -> Iterator[Step]:
    """One person's way through the study. Yields each step once it is taken."""
    arrival = Arrival(RecruiterSpec(key="simulated"))
    person = start(study, Run.Mode.SIMULATED, arm.key, arm.language, arrival, random=random)
    assert isinstance(person, Participant)
    simulated = SimulatedPerson(arm, random.gauss(0, 1), random)
    dealt = person.trials.select_related("photo").only(*TRIAL_FIELDS)
    trials, spent = {trial.position: trial for trial in dealt}, 60_000
    for step in steps_of(study, person):
        fields = fields_for(study, step, person)
        if step.name == "screening":
            record_screening(person, _fill(fields, arm, random))
        elif step.name == "questionnaire":
            finish(person, _fill(fields, arm, random))
        elif step.name == "trial" and (trial := trials.get(step.position)):
            sent = step.task.simulated(spec, trial, simulated)
            answer = step.task.answer(_fill(fields, arm, random, sent))
            answer["response_ms"] = round(random.lognormvariate(9.5, 0.4))
            if step.task.is_timed:
                answer = _timed(step.task, answer, random)
            spent += answer.get("response_ms", step.task.deadline_ms or 0)
            record_answer(person, spec, trial.pk, answer)
        elif step.is_for_reading:
            record_reading(person, spec, step)
        yield step
        if person.is_done:
            break
    earlier = F("started_at") - timedelta(milliseconds=spent)
    Participant.objects.filter(pk=person.pk).update(started_at=earlier)


def _timed(block: TaskKind, answer: dict[str, Any], random: Random) -> dict[str, Any]:
    """A quick answer, or now and then a time-out. No screen is made up for it."""
    exposure, taken = block.exposure_ms or 0, round(random.lognormvariate(6.8, 0.4))
    showing = {"shown_ms": exposure} if exposure else {}
    if block.deadline_ms and (taken > block.deadline_ms or random.random() < LOOKING_AWAY):
        return {"showing": showing | {"timed_out": 1}}
    return answer | {"response_ms": exposure + taken, "showing": showing | {"timed_out": 0}}


def _fill(
    fields: list[Field], arm: ArmSpec, random: Random, given: dict[str, Any] | None = None
) -> dict[str, Any]:
    data: MultiValueDict = MultiValueDict()
    for item in fields:
        question = item.question
        sent = (given or {}).get(item.name)
        if sent is None:
            sent = item.kind.example(question, item.options, random)
        if question.accept:
            offered = {value.casefold(): value for value, _ in item.options}
            passing = (offered.get(str(value).casefold()) for value in question.accept)
            sent = next(filter(None, passing), sent)
        elif question.type == "country" and arm.country in dict(item.options):
            sent = arm.country
        data.setlist(item.name, sent if isinstance(sent, list) else [sent])
    return Filled(fields, data).values
