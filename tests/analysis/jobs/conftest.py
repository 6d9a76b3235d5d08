import pytest

from analysis import jobs
from analysis.jobs.work import run_job


@pytest.fixture
def done(db):
    """Queues a job and does it here and now."""

    def run(kind, subject, uploads=None, **options):
        job = jobs.queue(kind, None, subject, uploads, **options)
        run_job(job.pk)
        job.refresh_from_db()
        return job

    return run


@pytest.fixture
def stored(settings):
    """Lists the names of all jobs' files in the storage."""
    return lambda: sorted(path.name for path in settings.MEDIA_ROOT.glob("jobs/*/*"))
