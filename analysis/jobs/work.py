"""One attempt at a job. It counts only while its lease is the one in the job's row."""

import logging
import os
import shutil
import zipfile
from pathlib import Path
from typing import Any

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F
from django.utils import timezone

from analysis import tidy
from analysis.jobs import job_files
from analysis.jobs.freshness import basis_of
from analysis.jobs.heartbeat import Superseded, heartbeat
from analysis.jobs.kinds import KINDS, Attempt
from analysis.models import Job
from labelling.assignment.runs import find_run
from labelling.lib.errors import Refusal
from labelling.lib.folders import result_files
from labelling.lib.remarks import collecting_remarks
from labelling.lib.scratch import home_scratch
from labelling.lib.text_encodings import WrongEncoding
from labelling.lib.tokens import new_token

logger = logging.getLogger(__name__)
State = Job.State

PACKED_ALREADY = (".jpg", ".png", ".pdf", ".parquet", ".xlsx", ".npy")


def run_job(job_id: int) -> None:
    """Does nothing unless the job is waiting, so a message may come twice."""
    job = _claim(job_id)
    if job is None:
        return
    row = Job.objects.filter(pk=job.pk, state=State.RUNNING, lease=job.lease)
    folder = home_scratch() / job.lease
    try:
        with heartbeat(row) as progress:
            result = _work(Attempt(job, folder, progress))
    except Superseded:
        result = {}
    except (OperationalError, InterfaceError):
        logger.exception("Job %s lost the database. The sweep will take it up again.", job.pk)
        return
    except Exception as error:
        result = {"state": State.FAILED, "lease": "", "message": _readable(error, job, folder)}
        if isinstance(error, WrongEncoding):
            result["outcome"] = {"cause": error.cause, "encodings": list(error.readings.items())}
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    counts = result and row.update(finished_at=timezone.now(), **result)
    if not counts or result["state"] == State.FAILED:
        job_files.delete_results(job.lease)
    elif not result["uploads"]:
        job_files.delete_uploads(job.uploads)


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    if not Job.objects.filter(pk=job_id, state=State.QUEUED).update(
        state=State.RUNNING,
        lease=new_token(),
        attempts=F("attempts") + 1,
        started_at=now,
        seen_at=now,
    ):
        return None
    job = Job.objects.get(pk=job_id)
    if job.study and job.shows_results:
        job.run = find_run(job.study, job.options.get("mode") or None)
        job.erasures = tidy.erased_of(job.run).count()
        job.save(update_fields=["run", "erasures"])
    elif job.run:
        # A batch check of 0.1.0 quoted answers. Run again it quotes none, so no erasure takes it.
        job.run = None
        job.save(update_fields=["run"])
    return job


def _work(attempt: Attempt) -> dict[str, Any]:
    """The finished job's fields."""
    job = attempt.job
    attempt.folder.mkdir(parents=True)
    uploads = {
        purpose: job_files.fetch(stored, attempt.folder / purpose)
        for purpose, stored in job.uploads.items()
    }
    # Before the work, so that what changes meanwhile makes the result out of date.
    basis = basis_of(job.run) if job.run and job.shows_results else {}
    with collecting_remarks() as remarks:
        outcome = KINDS[job.kind](attempt, **job.options | uploads)
    results = result_files(attempt.out)
    if len(results) > 1:
        results = [*attempt.out.glob(job_files.PAGE), _pack(attempt, results)]
    return {
        "state": State.DONE,
        "message": "\n".join([*outcome.lines, *remarks]),
        "outcome": outcome.found,
        "basis": basis,
        "files": {path.name: job_files.store_result(job.lease, path) for path in results},
        # Kept where erasure may take the result away, and for the import that follows a preview.
        "uploads": job.uploads if job.shows_results or job.is_preview else {},
        "stage": "",
    }


def _pack(attempt: Attempt, members: list[Path]) -> Path:
    path = attempt.folder / f"{attempt.name}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for done, file in enumerate(members, start=1):
            method = zipfile.ZIP_STORED if file.suffix in PACKED_ALREADY else zipfile.ZIP_DEFLATED
            archive.write(file, file.relative_to(attempt.out), method, compresslevel=1)
            attempt.progress("Packing the files", done, len(members))
    return path


def _readable(error: Exception, job: Job, folder: Path) -> str:
    if isinstance(error, Refusal):
        message = str(error)
        for purpose in job.uploads:
            message = message.replace(f"{folder / purpose}{os.sep}", "")
        return message.replace("\x00", "")
    logger.error("Job %s failed.", job.pk, exc_info=error)
    if isinstance(error, MemoryError):
        return "The server ran out of memory. Try again when no other job runs, or give it more."
    if isinstance(error, OSError) and error.strerror:
        return (
            f"The server could not read or write a file: {error.strerror}. "
            "Have its free space and permissions checked, and try again."
        )
    return (
        f"Something went wrong that we did not foresee ({type(error).__name__}). Try again. "
        f"If it fails again, the server's log has the details under 'Job {job.pk} failed'."
    )
