"""The steps after an upload: reading it another way, and going ahead with its import."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from analysis import jobs
from analysis.models import Job
from dashboard.access import log, roles
from dashboard.photos.forms import ReadAgainForm
from labelling.models import Collection


@require_POST
def read_again(request: HttpRequest, job: Job) -> HttpResponse:
    roles.check_may_run(request.user, job)
    roles.check_may_start(request.user, job.kind, job.collection_slug)
    form = ReadAgainForm(request.POST)
    form.refuse_if_invalid()
    if jobs.read_again(job, **form.options_for(job)):
        log.about_job(request.user, job, "Retried")
    return redirect("admin:job", job.pk)


@require_POST
def confirm_import(request: HttpRequest, job: Job) -> HttpResponse:
    """A second press of the button finds the import under way, and only shows it."""
    roles.check_may_run(request.user, job)
    roles.check_may_start(request.user, job.kind, job.collection_slug)
    corrections = job.outcome.get("corrections", []) if "update" in request.POST else []
    options = {"dry_run": False} | ({"update": True} if corrections else {})
    if job.is_preview and job.state == Job.State.DONE and jobs.read_again(job, **options):
        log.about_job(request.user, job, "Started")
        collection = Collection.objects.filter(slug=job.collection_slug).first()
        if collection and corrections:
            log.changed_with_studies(request.user, collection, "; ".join(corrections))
    return redirect("admin:job", job.pk)
