"""Finding participants, seeing their answers, and deciding whether they count."""

import re
from collections.abc import Mapping
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from dashboard.access import log, roles
from dashboard.access.roles import Right
from dashboard.design.key_names import FLAGS
from dashboard.fieldwork.forms import FindForm, ReasonForm
from dashboard.fieldwork.statuses import STATUSES, with_shown_status
from dashboard.lib.views import chosen_run, paged, show
from dashboard.taskkinds.base import DashboardTask, Reading, in_words, tasks_of, unused_parts
from labelling.design import StudySpec
from labelling.design.storage import spec_of
from labelling.fieldwork import erasure, exclusion
from labelling.lib.errors import Refusal
from labelling.models import Participant, Recruitment, Study, Trial
from labelling.models.runs import PHOTO_PLACES


def listing(request: HttpRequest, study: Study) -> HttpResponse:
    run, spec = chosen_run(request, study), spec_of(study)
    people = with_shown_status(Participant.objects.filter(run=run))
    filters: dict[str, tuple[str, Mapping[str, str]]] = {
        "arm": ("arm", {arm.key: arm.title for arm in spec.arms}),
        "status": ("shown_status", STATUSES),
        "flag": ("flags__has_key", FLAGS),
    }
    for name, (lookup, choices) in filters.items():
        if request.GET.get(name) in choices:
            people = people.filter(**{lookup: request.GET[name]})
    page = paged(request, people.select_related("run").order_by("-number"))
    return show(
        request,
        "study/participants",
        run=run,
        page=page,
        scored="show_score" not in unused_parts(spec),
        rows=_rows(spec, list(page)),
        filters=[(name, choices, request.GET.get(name)) for name, (_, choices) in filters.items()],
    )


def _rows(
    spec: StudySpec, people: list[Participant]
) -> list[tuple[Participant, str, int, int, int]]:
    """Each with the name of their arm, and with their answers: the right ones, those that could
    be right or wrong, and all."""
    answers = Trial.objects.filter(participant__in=people, answered_at__isnull=False)
    has_truth = ~Q(true_class="") & ~Q(label="")
    sums = answers.values_list("participant").annotate(
        right=Count("pk", filter=has_truth & Q(label=F("true_class"))),
        scored=Count("pk", filter=has_truth),
        given=Count("pk"),
    )
    scores = {pk: (right, scored, given) for pk, right, scored, given in sums}
    return [
        (person, spec.arm(person.arm).title, *scores.get(person.pk, (0, 0, 0))) for person in people
    ]


@sensitive_post_parameters()
@require_POST
def find(request: HttpRequest, study: Study) -> HttpResponse:
    """By POST and never echoed, so that a recruiter id enters no URL, cookie or log."""
    form = FindForm(request.POST)
    found = list(_matching(request, study, form.cleaned_data["wanted"])) if form.is_valid() else []
    if not found:
        raise Refusal("Nobody in this study matches that. Check it for typing slips.")
    if len(found) == 1:
        return _to_page(study, found[0])
    return show(request, "study/participants", rows=_rows(spec_of(study), found))


def _matching(request: HttpRequest, study: Study, wanted: str) -> QuerySet[Participant]:
    match = Q(code="".join(wanted.split()).upper())
    if number := re.fullmatch(r"[pP]([0-9]{1,9})", wanted):
        match |= Q(number=int(number[1]), run=chosen_run(request, study))
    if roles.may(request.user, study, Right.MANAGE):
        ids = Recruitment.objects.filter(run__study=study, external_id__iexact=wanted)
        match |= Q(pk__in=ids.values("participant"))
    return _people(study).filter(match)


def _people(study: Study) -> QuerySet[Participant]:
    return with_shown_status(Participant.objects.filter(run__study=study)).select_related("run")


def _person(study: Study, mode: str, number: int) -> Participant:
    return get_object_or_404(_people(study), run__mode=mode, number=number)


def _to_page(study: Study, person: Participant) -> HttpResponse:
    return redirect("admin:participant", study.slug, person.run.mode, person.number)


def participant(request: HttpRequest, study: Study, mode: str, number: int) -> HttpResponse:
    person, spec = _person(study, mode, number), spec_of(study)
    answered = person.trials.filter(answered_at__isnull=False)
    trials = (answered | person.trials.reported()).select_related(*PHOTO_PLACES)
    tasks = tasks_of(spec)
    owner = roles.may(request.user, study, Right.MANAGE)
    return show(
        request,
        "study/participant",
        run=person.run,
        person=person,
        arm=spec.arm(person.arm).title,
        treatment=next((t.title for t in spec.treatments if t.key == person.treatment), ""),
        recruitment=Recruitment.objects.filter(participant=person).first() if owner else None,
        flags=[(FLAGS.get(flag, flag), reason) for flag, reason in person.flags.items()],
        trials=[
            _trial_row(spec, tasks[trial.block], trial)
            for trial in trials.order_by("answered_at", "position")
        ],
        answers=in_words(spec.questions, person.answers),
    )


def _trial_row(spec: StudySpec, task: DashboardTask, trial: Trial) -> dict[str, Any]:
    row = {
        "trial": trial,
        "photos": list(filter(None, [trial.photo, trial.photo_2, trial.photo_3])),
    }
    if not trial.answered_at:
        return row
    reading = Reading("Out of time") if trial.timed_out else task.reading(trial)
    notes = [
        len(spec.blocks) > 1 and f"Block {trial.block}",
        trial.trial_type != Trial.Type.MAIN and trial.get_trial_type_display(),
        *reading.notes,
        "shown_ms" in trial.showing and f"Shown for {trial.showing['shown_ms']} ms",
        trial.showing.get("timing_flag", "").replace("_", " ").capitalize(),
        trial.response_ms and f"{trial.response_ms / 1000:.1f} s",
    ]
    return row | {
        "reading": reading,
        "notes": list(filter(None, notes)),
        "correct": task.block.is_correct(trial),
        "truth": next((item.title for item in spec.classes if item.key == trial.true_class), ""),
    }


@require_POST
@transaction.atomic
def exclude(request: HttpRequest, study: Study, mode: str, number: int) -> HttpResponse:
    exclusion.exclude(person := _person(study, mode, number), _reason(request))
    return _decided(request, study, person, "Excluded")


@require_POST
@transaction.atomic
def restore(request: HttpRequest, study: Study, mode: str, number: int) -> HttpResponse:
    exclusion.restore(person := _person(study, mode, number))
    return _decided(request, study, person, "Restored")


def _reason(request: HttpRequest) -> str:
    form = ReasonForm(request.POST)
    if not form.is_valid():
        raise Refusal("Give a reason, of 500 characters at most.")
    return form.cleaned_data["reason"]


def _decided(request: HttpRequest, study: Study, person: Participant, verb: str) -> HttpResponse:
    log.excluded(request.user, study, f"{verb} {person} ({person.run.mode}): {_reason(request)}")
    messages.success(request, f"{verb} {person}.")
    return _to_page(study, person)


def erase(request: HttpRequest, study: Study, mode: str, number: int) -> HttpResponse:
    person = _person(study, mode, number)
    if request.method != "POST":
        return show(request, "study/erase", person=person)
    with transaction.atomic():
        erasure.erase(person)
        log.excluded(request.user, study, f"Erased the answers of {person} ({mode})")
    messages.success(request, f"The answers of {person} are erased.")
    return _to_page(study, person)
