"""Work that runs in the background."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from labelling.models import Run, Study

__all__ = ["Job"]


class Job(models.Model):
    """The row is the job. The broker's message only wakes a worker, and may get lost."""

    class Kind(models.TextChoices):
        IMPORT = "import", "Import photos"
        VERSIONS = "versions", "Make versions"
        TRAIN = "train", "Train classifiers"
        PREDICTIONS = "predictions", "Import predictions"
        EXPORT = "export", "Export"
        REPORT = "report", "Report"
        CONSENSUS = "consensus", "Consensus"
        INGREDIENTS = "ingredients", "Learn ingredients"
        SIMILARITY = "similarity", "Evaluate similarity"
        SEARCH = "search", "Search with a photo"
        ASK = "ask", "Ask a model"
        SIMULATE = "simulate", "Simulate participants"
        PLAN = "plan", "Plan a quota"
        BATCH = "batch", "Check a batch file"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        ERASED = "erased"

    kind = models.CharField(max_length=20, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="jobs"
    )
    study = models.ForeignKey(Study, models.CASCADE, null=True, blank=True, related_name="jobs")
    # By name, as an import is queued before its collection exists.
    collection_slug = models.CharField(max_length=100, blank=True)
    options = models.JSONField(default=dict, blank=True)
    uploads = models.JSONField(default=dict, blank=True, help_text="Storage names, by purpose.")

    stage = models.CharField(max_length=200, blank=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    message = models.TextField(blank=True, help_text="What was done, or why it failed.")
    outcome = models.JSONField(default=dict, blank=True, help_text="What a search found.")
    files = models.JSONField(default=dict, blank=True, help_text="Storage names, by file name.")

    attempts = models.PositiveSmallIntegerField(default=0)
    lease = models.CharField(max_length=32, blank=True, help_text="Names the attempt that counts.")
    seen_at = models.DateTimeField(
        default=timezone.now, help_text="When it was last sent to the broker, or showed life."
    )
    run = models.ForeignKey(
        Run, models.SET_NULL, null=True, blank=True, related_name="+", help_text="Whose answers."
    )
    erasures = models.PositiveIntegerField(
        default=0, help_text="How many of the run's people had been erased when it started."
    )
    basis = models.JSONField(
        default=dict, blank=True, help_text="Digests of what an export or report was made from."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} (job {self.pk})"

    @property
    def percent(self) -> int:
        """Of the present stage."""
        if self.state == self.State.DONE:
            return 100
        return min(100, 100 * self.done // self.total) if self.total else 0

    @property
    def finished(self) -> bool:
        return self.state not in (self.State.QUEUED, self.State.RUNNING)

    @property
    def can_retry(self) -> bool:
        return self.state in (self.State.FAILED, self.State.ERASED)

    @property
    def is_preview(self) -> bool:
        """An import that only says what it would do, and keeps its upload for the real one."""
        return bool(self.options.get("dry_run"))

    @property
    def shows_results(self) -> bool:
        """Such a job's files go out of date as the study goes on, and go with an erasure."""
        return self.kind in (self.Kind.EXPORT, self.Kind.REPORT, self.Kind.CONSENSUS)

    @property
    def names_people(self) -> bool:
        return self.kind == self.Kind.BATCH or bool(self.options.get("recruiter_ids"))
