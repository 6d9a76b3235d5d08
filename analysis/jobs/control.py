"""Starting, repeating and discarding jobs. None of this waits for a worker or the broker."""

import logging
import threading
import zipfile
from collections.abc import Mapping
from typing import Any

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from analysis.consensus.verdicts import chosen_block
from analysis.jobs import job_files
from analysis.models import Job
from analysis.raters.options import Options
from analysis.vision.catalogue import BACKBONES, PAPER_SETS
from labelling.design.storage import spec_of
from labelling.lib import limits
from labelling.lib.errors import Refusal, suggest
from labelling.lib.lookup import check_slug, find_collection
from labelling.models import Collection, Study
from labelling.photos.names import is_table_name

logger = logging.getLogger(__name__)
Kind, State = Job.Kind, Job.State

KNOWN_SETS = list(dict.fromkeys([*PAPER_SETS, *BACKBONES]))
OF_STUDIES = (
    *(Kind.EXPORT, Kind.REPORT, Kind.CONSENSUS, Kind.ASK),
    *(Kind.SIMULATE, Kind.PLAN, Kind.BATCH),
)
MOST_UPLOADED: dict[str, int] = {
    Kind.IMPORT: limits.ARCHIVE_BYTES,
    Kind.PREDICTIONS: limits.TABLE_BYTES,
    Kind.BATCH: limits.TABLE_BYTES,
    Kind.SEARCH: limits.PHOTO_BYTES,
}
"""The kinds that need an upload named `file`, each with its limit in bytes."""


def queue(
    kind: str,
    user: Any,
    subject: Study | Collection | str,
    uploads: Mapping[str, File | None] | None = None,
    **options: Any,
) -> Job:
    """`options` and `uploads` are the arguments of the kind's function in `kinds`."""
    given = {purpose: file for purpose, file in (uploads or {}).items() if file is not None}
    job = Job(kind=Kind(kind), user=user, options=options)
    if isinstance(subject, Study):
        job.study = subject
    else:
        job.collection_slug = str(subject)
    _check(job, given)
    job.uploads = {purpose: job_files.store_upload(file) for purpose, file in given.items()}
    job.save()
    send(job.pk)
    return job


def retry(job: Job) -> None:
    stopped = Job.objects.filter(pk=job.pk, state__in=[State.FAILED, State.ERASED])
    if not requeue(stopped, attempts=0):
        raise Refusal("Only a job that failed, or whose files were erased, can be run again.")
    job.refresh_from_db()


def read_again(job: Job, **options: Any) -> bool:
    """Run a preview or a failed upload again, with other options. False if it runs already."""
    if not job.finished:
        return False
    if job.kind not in (Kind.IMPORT, Kind.PREDICTIONS) or not job.uploads:
        raise Refusal("This job's upload is no longer kept. Upload the file again.")
    unchanged = Job.objects.filter(pk=job.pk, state=job.state, finished_at=job.finished_at)
    if not requeue(unchanged, attempts=0, outcome={}, options=job.options | options):
        return False
    job.refresh_from_db()
    return True


def repeat(job: Job, user: Any) -> Job:
    """A new export or report with the same options. The older one stays."""
    if not (job.study and job.shows_results):
        raise Refusal("Only an export or a report can be made again from today's answers.")
    mode = {"mode": job.run.mode} if job.run else {}
    return queue(job.kind, user, job.study, **job.options | mode)


def discard(job: Job) -> None:
    """A worker that is at it stops when it next reports progress."""
    with transaction.atomic():
        current = Job.objects.select_for_update().filter(pk=job.pk).first()
        Job.objects.filter(pk=job.pk).delete()
    if current:
        job_files.delete_results(current.lease)
        job_files.delete_scratch(current.lease)
        job_files.delete_uploads(current.uploads)


def requeue(jobs: QuerySet[Job], **changes: Any) -> int:
    """Ends the attempt, if there is one. `jobs` is asked again row by row, as it may change."""
    fresh = {"state": State.QUEUED, "lease": "", "seen_at": timezone.now(), "message": ""}
    fresh |= {"stage": "", "done": 0, "total": 0, "started_at": None, "finished_at": None}
    queued = [
        pk
        for pk in list(jobs.values_list("pk", flat=True))
        if jobs.filter(pk=pk).update(**fresh, **changes)
    ]
    send(*queued)
    return len(queued)


def send(*job_ids: int) -> None:
    """Wake a worker, from another thread: a broker that is away must not hold up a request."""
    if job_ids:
        transaction.on_commit(threading.Thread(target=_publish, args=job_ids).start)


def _publish(*job_ids: int) -> None:
    from studyapp.celery import app

    try:
        with app.connection_for_write() as connection:
            for job_id in job_ids:
                app.send_task("analysis.tasks.run_job", [job_id], connection=connection)
    except Exception as error:
        logger.warning("The broker is away (%s). Jobs wait until it is back.", type(error).__name__)


def _check(job: Job, uploads: Mapping[str, File]) -> None:
    """What can be refused before a worker has looked at it."""
    if (job.kind in OF_STUDIES) != (job.study is not None):
        needed = "study" if job.kind in OF_STUDIES else "collection"
        raise Refusal(f"A job of the kind {job.kind} works on a {needed}. Name one.")
    if job.study and job.kind == Kind.CONSENSUS:
        chosen_block(spec_of(job.study), job.options.get("block"))
    elif job.study and job.kind == Kind.ASK:
        _check_asking(job, job.study)
    elif job.study and job.shows_results:
        from analysis.export import check_options

        check_options(spec_of(job.study), **job.options)
    elif job.kind == Kind.IMPORT:
        check_slug(job.collection_slug)
    elif job.study is None:
        find_collection(job.collection_slug)
    if job.kind in MOST_UPLOADED:
        _check_upload(uploads.get("file"), MOST_UPLOADED[job.kind])
    for table in uploads.keys() - {"file"}:
        _check_upload(uploads[table], limits.TABLE_BYTES)
    if job.kind == Kind.IMPORT and not _corrects_a_collection(job, uploads["file"]):
        _check_zip(uploads["file"])
    named = [job.options.get("backbone"), job.options.get("representation")]
    for model in filter(None, [*named, *(job.options.get("representations") or [])]):
        _check_model(model, job.user)


def _corrects_a_collection(job: Job, file: File) -> bool:
    is_table = is_table_name(str(file.name))
    return is_table and Collection.objects.filter(slug=job.collection_slug).exists()


def _check_asking(job: Job, study: Study) -> None:
    """Workers on two machines share no lock, and would both pay for the same answers."""
    options, spec = Options(**job.options), spec_of(study)
    options.check(spec)
    options.check_on_server(job.user)
    for other in study.jobs.filter(kind=Kind.ASK, state__in=[State.QUEUED, State.RUNNING]):
        if Options(**other.options).rater_name == options.rater_name:
            raise Refusal(f"Job {other.pk} is asking this model. Wait until it ends, or stop it.")


def _check_upload(file: File | None, most: int) -> None:
    if file is None or not file.size:
        raise Refusal("The file is missing or empty. Choose one to upload.")
    if file.size > most:
        raise Refusal(
            f"{file.name} is over the limit of {most // 2**20:,} MB. Upload a smaller file."
        )


def _check_zip(file: File) -> None:
    """A table of paths would let whoever uploads it import pictures from the server's disk."""
    if not (str(file.name).casefold().endswith(".zip") and zipfile.is_zipfile(file)):
        raise Refusal(f"{file.name} is no zip file. Pack the photos into a zip.")
    file.seek(0)


def _check_model(name: str, user: Any) -> None:
    """Any other name makes the server read a folder or download a stranger's files."""
    if name not in KNOWN_SETS and user is not None and not user.is_superuser:
        raise Refusal(
            f"Only an administrator can use the model '{name}'. {suggest(name, KNOWN_SETS)}"
        )
