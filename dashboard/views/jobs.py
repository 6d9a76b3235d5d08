"""Starting jobs, watching them, and fetching what they made."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from analysis import jobs
from analysis.models import Job
from dashboard import log, roles
from dashboard.views.common import paged, show
from labelling.models import Collection, Study


def start(
    request: HttpRequest, kind: str, subject: Study | Collection | str, **options: Any
) -> HttpResponse:
    job = jobs.queue(kind, request.user, subject, **options)
    log.about_job(request.user, job, "Started")
    return redirect("admin:job", job.pk)


def _visible(request: HttpRequest) -> QuerySet[Job]:
    return roles.jobs_for(request.user).select_related("study", "user", "run").order_by("-pk")


def recent_jobs(request: HttpRequest, most: int = 8, **having: Any) -> list[Job]:
    return list(_visible(request).filter(**having).defer("outcome", "study__definition")[:most])


def job_list(request: HttpRequest) -> HttpResponse:
    page = paged(request, _visible(request).defer("outcome", "study__definition"))
    return show(request, "jobs/list", page=page)


def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(_visible(request), pk=pk)
    collection = roles.collections_for(request.user).filter(slug=job.collection_slug).first()
    return show(
        request,
        "jobs/job",
        job=job,
        collection=collection,
        may_run=roles.may_run(request.user, job),
    )


def download(request: HttpRequest, pk: int, name: str) -> Any:
    job = get_object_or_404(_visible(request), pk=pk)
    response = jobs.download(job, name)
    log.job_downloaded(request.user, job, name)
    return response


def _runnable(request: HttpRequest, pk: int) -> Job:
    job = get_object_or_404(_visible(request), pk=pk)
    if not roles.may_run(request.user, job):
        raise PermissionDenied("Only someone who could start this job can retry or delete it.")
    return job


@require_POST
def retry(request: HttpRequest, pk: int) -> HttpResponse:
    jobs.retry(job := _runnable(request, pk))
    log.about_job(request.user, job, "Retried")
    return redirect("admin:job", pk)


@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    job = _runnable(request, pk)
    log.about_job(request.user, job, "Deleted")
    jobs.discard(job)
    messages.success(request, "The job and its files are deleted.")
    return redirect("admin:jobs")
