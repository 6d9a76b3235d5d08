"""A collection: its photos' counts, its classifiers, and the jobs that work on it."""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from analysis.classifiers.late_photos import waiting_photos
from analysis.classifiers.predictions import ranked_classifiers
from analysis.models import Audit, Job
from dashboard.access import roles
from dashboard.lib.forms import Form, refusals_in
from dashboard.lib.views import posted, show
from dashboard.photos import forms
from dashboard.results.job_views import recent_jobs, start
from labelling.lib.errors import Refusal
from labelling.lib.lookup import check_slug
from labelling.models import Collection, Photo


def new(request: HttpRequest) -> HttpResponse:
    form = forms.NewCollectionForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_in(form):
            check_slug(slug := form.cleaned_data["slug"])
            if roles.collections_for(request.user, roles.Right.MANAGE).filter(slug=slug).exists():
                raise Refusal(f"You have a collection '{slug}' already. Add photos on its page.")
            with roles.claiming(request.user, slug):
                return start(request, Job.Kind.IMPORT, slug, dry_run=True, **form.given())
    return show(request, "collection/new", form=form)


def add_photos(request: HttpRequest, collection: Collection) -> HttpResponse:
    form = forms.MorePhotosForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_in(form):
            return start(request, Job.Kind.IMPORT, collection, dry_run=True, **form.given())
    return show(request, "collection/add", form=form)


def overview(request: HttpRequest, collection: Collection) -> HttpResponse:
    counted = Q(copy_of=None, withdrawn=False)
    sums = {
        "train": Count("pk", filter=counted & Q(split=Photo.Split.TRAIN)),
        "test": Count("pk", filter=counted & Q(split=Photo.Split.TEST)),
        "copies": Count("pk", filter=Q(copy_of__isnull=False, withdrawn=False)),
        "out": Count("pk", filter=Q(withdrawn=True)),
    }
    names = dict(collection.classes.values_list("pk", "name"))
    classes: list[dict[str, Any]] = [
        {**row, "name": names.get(row["photo_class"], "")}
        for row in collection.photos.values("photo_class").annotate(**sums)
    ]
    return show(
        request,
        "collection/overview",
        classes=sorted(classes, key=lambda row: row["name"]),
        totals={name: sum(row[name] for row in classes) for name in sums},
        sample=collection.photos.dealable().order_by("digest").only("collection", "name")[:9],
        studies=roles.studies_for(request.user).filter(collection=collection).order_by("-pk"),
        jobs=recent_jobs(request, study=None, collection_slug=collection.slug),
    )


def classifiers(request: HttpRequest, collection: Collection) -> HttpResponse:
    return _classifiers(request, collection, forms.TrainForm(), forms.PredictionsForm())


@require_POST
def train(request: HttpRequest, collection: Collection) -> HttpResponse:
    form = forms.TrainForm(request.POST)
    if form.is_valid():
        with refusals_in(form):
            return start(request, Job.Kind.TRAIN, collection, **form.given())
    return _classifiers(request, collection, form, forms.PredictionsForm())


@require_POST
def predictions(request: HttpRequest, collection: Collection) -> HttpResponse:
    form = forms.PredictionsForm(request.POST, request.FILES)
    if form.is_valid():
        with refusals_in(form):
            return start(request, Job.Kind.PREDICTIONS, collection, **form.given())
    return _classifiers(request, collection, forms.TrainForm(), form)


def _classifiers(
    request: HttpRequest,
    collection: Collection,
    train_form: forms.TrainForm,
    predictions_form: forms.PredictionsForm,
) -> HttpResponse:
    ranked = ranked_classifiers(collection)
    trained = next((item for item in ranked if not item.imported), None)
    return show(
        request,
        "collection/classifiers",
        classifiers=ranked,
        waiting_photos=len(waiting_photos(trained)) if trained else 0,
        cues=Audit.objects.filter(collection=collection).values_list("cues", flat=True).first(),
        train_form=train_form,
        predictions_form=predictions_form,
    )


def explore(request: HttpRequest, collection: Collection) -> HttpResponse:
    form = forms.SearchForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_in(form):
            return start(request, Job.Kind.SEARCH, collection, **form.given())
    kinds = [Job.Kind.SEARCH, Job.Kind.INGREDIENTS, Job.Kind.SIMILARITY]
    return show(
        request,
        "collection/explore",
        form=form,
        similarity_form=forms.SimilarityForm(),
        ingredients_form=forms.IngredientsForm(),
        jobs=recent_jobs(request, collection_slug=collection.slug, kind__in=kinds),
    )


@require_POST
def similarity(request: HttpRequest, collection: Collection) -> HttpResponse:
    return _evaluate(request, Job.Kind.SIMILARITY, collection, forms.SimilarityForm)


@require_POST
def ingredients(request: HttpRequest, collection: Collection) -> HttpResponse:
    return _evaluate(request, Job.Kind.INGREDIENTS, collection, forms.IngredientsForm)


def _evaluate(
    request: HttpRequest, kind: str, collection: Collection, form_class: type[Form]
) -> HttpResponse:
    form = form_class(request.POST, request.FILES)
    form.refuse_if_invalid()
    return start(request, kind, collection, **form.given())
