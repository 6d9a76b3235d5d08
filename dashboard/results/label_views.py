"""Reviewing a study's consensus, and turning it into classes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from analysis import jobs
from analysis.consensus import adoption, verdicts
from analysis.models import Job
from dashboard.access.collection_changes import changing_collection
from dashboard.lib.forms import Form
from dashboard.lib.views import back, chosen_run, paged, show
from dashboard.results.job_views import start
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal
from labelling.models import Study
from labelling.photos.mending import Plan, apply
from labelling.taskkinds.classify import SURE_ENOUGH

PAGE = 48
LISTS = {"doubtful": "In doubt", "sure": "Sure", "errors": "Likely label errors"}


class AdoptionForm(Form):
    at_least = forms.IntegerField(
        label="Lowest probability, in percent",
        min_value=0,
        max_value=100,
        initial=round(100 * SURE_ENOUGH),
    )


def review(request: HttpRequest, study: Study) -> HttpResponse:
    run, spec = chosen_run(request, study), spec_of(study)
    verdicts.chosen_block(spec)
    context: dict[str, Any] = {
        "run": run,
        "job": (job := verdicts.latest_job(run)),
        "blocks": verdicts.labelling_blocks(spec),
        "classes": spec.classes,
        "adoptions": adoption.adoptions(study)[:10],
        "form": AdoptionForm(),
    }
    if job:
        stored = verdicts.stored_verdicts(job)
        lists = adoption.to_review(study, stored)
        labelled = sum(bool(verdict.votes) for verdict in stored)
        fullest = next((name for name, found in lists.items() if found), "doubtful")
        name = request.GET["list"] if request.GET.get("list") in lists else fullest
        page, titles = paged(request, lists[name], PAGE), {c.key: c.title for c in spec.classes}
        context |= {
            "out_of_date": jobs.Freshness().warning(job),
            "lists": [(key, title, len(lists[key])) for key, title in LISTS.items()],
            "list": name,
            "unlisted": labelled - len(lists["doubtful"]) - len(lists["sure"]),
            "page": page,
            "photos": [
                (pk, v, titles.get(v.label), titles.get(v.current_class), titles.get(v.suggested))
                for pk, v in page
            ],
        }
    return show(request, "study/labels", **context)


@require_POST
def work_out(request: HttpRequest, study: Study) -> HttpResponse:
    block = verdicts.chosen_block(spec_of(study), request.POST.get("block"))
    mode = chosen_run(request, study).mode
    return start(request, Job.Kind.CONSENSUS, study, mode=mode, block=block)


@require_POST
def adopt(request: HttpRequest, study: Study) -> HttpResponse:
    form = AdoptionForm(request.POST)
    if not form.is_valid():
        raise Refusal("Give the lowest probability as a whole number from 0 to 100.")
    at_least = form.cleaned_data["at_least"] / 100
    planned = adoption.plan_stored_adoption(chosen_run(request, study), at_least)
    return _change(request, study, planned.plan, " ".join(planned.lines))


@require_POST
def decide(request: HttpRequest, study: Study) -> HttpResponse:
    sent = {name.removeprefix("photo-"): str(key) for name, key in request.POST.items() if key}
    decided = {int(pk): key for pk, key in sent.items() if pk.isdecimal() and len(pk) < 19}
    plan = adoption.plan_decisions(study, decided, chosen_run(request, study).mode)
    if not plan:
        raise Refusal("Choose a new class beneath some photos first.")
    return _change(request, study, plan, f"Done. {plan.summary()}.")


@require_POST
def undo(request: HttpRequest, study: Study) -> HttpResponse:
    plan = adoption.plan_undoing(study)
    if plan.undoes and str(plan.undoes.pk) != request.POST.get("change"):
        raise Refusal("The classes have changed since you loaded the page. Look again.")
    return _change(request, study, plan, f"{plan.summary()}.")


def change_classes(user: Any, plan: Plan) -> None:
    apply(plan, changing_collection(user, plan.collection, f"{plan.summary()} ({plan.origin})"))


def _change(request: HttpRequest, study: Study, plan: Plan, done: str) -> HttpResponse:
    change_classes(request.user, plan)
    messages.add_message(request, messages.SUCCESS if plan else messages.WARNING, done)
    return back(request, "admin:labels", study.slug)
