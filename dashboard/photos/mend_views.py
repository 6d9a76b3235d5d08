"""Correcting a collection. Each change first shows what it would touch."""

from collections.abc import Sequence

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analysis.classifiers.upkeep import effects_of_deleting, find_classifier
from analysis.models import Job
from dashboard.access import collection_changes, log, roles
from dashboard.access.study_names import without_unknown_studies
from dashboard.lib.forms import refusals_in
from dashboard.lib.views import attachment, back, paged, posted, show
from dashboard.photos import forms
from dashboard.results.job_views import start
from labelling.lib.errors import Refusal
from labelling.lib.scratch import scratch_folder
from labelling.models import Collection, Photo
from labelling.photos import mending, whole_collection
from labelling.photos.classes import classes_with_photos
from labelling.photos.mending.table import write_photo_table

CAN_UNDO = "You can undo this under Corrections."


def overview(request: HttpRequest, collection: Collection) -> HttpResponse:
    form = forms.CorrectionsForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_in(form):
            return start(request, Job.Kind.IMPORT, collection, dry_run=True, **form.given())
    mends = collection.mends.defer("photos").order_by("-pk")
    page = paged(request, mends, 20)
    for mend in page:
        mend.origin = without_unknown_studies(request.user, mend.origin)
    return show(
        request,
        "collection/corrections",
        form=form,
        classes=classes_with_photos(collection),
        page=page,
        undone=set(mends.values_list("undoes", flat=True)),
        studies=collection.studies.count(),
    )


def photo_table(request: HttpRequest, collection: Collection) -> HttpResponse:
    with scratch_folder() as folder:
        # A workbook, as a spreadsheet program changes no name or number in opening one.
        path = folder / f"{collection}-photos.xlsx"
        write_photo_table(collection, path)
        log.downloaded(request.user, collection, path.name)
        return attachment(path.read_bytes(), path.name, "application/octet-stream")


@require_POST
def rename_class(request: HttpRequest, collection: Collection) -> HttpResponse:
    names = {request.POST.get("old", ""): request.POST.get("new", "")}
    return ask_and_mend(request, mending.plan_changes(collection, classes=names))


@require_POST
def undo(request: HttpRequest, collection: Collection) -> HttpResponse:
    number = request.POST.get("change", "")[:18]
    if not (mend := number.isdecimal() and collection.mends.filter(pk=number).first()):
        raise Refusal("Choose a change to undo.")
    return ask_and_mend(request, mending.plan_undo(mend))


def ask_and_mend(
    request: HttpRequest, plan: mending.Plan, photos: Sequence[Photo] = ()
) -> HttpResponse:
    roles.check_may_change_studies(request.user, plan.collection)
    if not plan:
        raise Refusal("That is so already, so there is nothing to change.")
    if "confirmed" not in request.POST:
        effects = [*mending.effects_of(plan), CAN_UNDO]
        return _ask(request, "Make this change", plan.lines(), effects, photos)
    collection_changes.mend(request.user, plan)
    messages.success(request, f"Done. {plan.summary()}.")
    return back(request, "admin:corrections", plan.collection.slug)


@require_POST
def delete_classifier(request: HttpRequest, collection: Collection) -> HttpResponse:
    roles.check_may_change_studies(request.user, collection)
    classifier = find_classifier(collection, request.POST.get("classifier", ""))
    if "confirmed" not in request.POST:
        change = [f"Delete the classifier {classifier}"]
        return _ask(request, "Delete for good", change, effects_of_deleting(classifier), final=True)
    collection_changes.delete_classifier(request.user, classifier)
    messages.success(request, f"Deleted the classifier {classifier}.")
    return redirect("admin:classifiers", collection.slug)


@require_POST
def rename_collection(request: HttpRequest, collection: Collection) -> HttpResponse:
    collection_changes.rename(request.user, collection, request.POST.get("slug", "").strip())
    messages.success(request, f"The collection is now called {collection}.")
    return redirect("admin:corrections", collection.slug)


@require_POST
def delete_collection(request: HttpRequest, collection: Collection) -> HttpResponse:
    slug = collection.slug
    if "confirmed" not in request.POST:
        collection_changes.check_unused(request.user, collection)
        effects = [whole_collection.what_goes_with(collection)]
        return _ask(request, "Delete for good", [f"Delete {slug}"], effects, final=True)
    collection_changes.delete(request.user, collection)
    messages.success(request, f"Deleted the collection {slug}.")
    return redirect("admin:index")


def _ask(
    request: HttpRequest,
    button: str,
    changes: list[str],
    effects: list[str],
    photos: Sequence[Photo] = (),
    final: bool = False,
) -> HttpResponse:
    """A page that sends the same form again, confirmed."""
    sent = [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name != "csrfmiddlewaretoken"
    ]
    effects = without_unknown_studies(request.user, effects)
    shown = {"changes": changes, "effects": effects, "photos": photos, "final": final}
    return show(request, "collection/confirm", button=button, sent=sent, **shown)
