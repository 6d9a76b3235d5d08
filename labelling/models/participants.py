from datetime import datetime

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.db.models.functions import Lower
from django.utils import timezone

from labelling.lib import limits
from labelling.lib.tokens import new_code, new_token
from labelling.models.runs import Run


def _lapsed(now: datetime | None = None) -> Q:
    return Q(status=Participant.Status.IN_PROGRESS, expires_at__lte=now or timezone.now())


class ParticipantQuerySet(models.QuerySet["Participant"]):
    def holding(self) -> "ParticipantQuerySet":
        """Those who hold a place and photos, if only until their lapsed lease is taken back."""
        return self.filter(status__in=Participant.HOLDING)

    def placed(self, now: datetime | None = None) -> "ParticipantQuerySet":
        """Those who fill a place in their arm's quota."""
        Status = Participant.Status
        leased = Q(status=Status.IN_PROGRESS, expires_at__gt=now or timezone.now())
        return self.filter(Q(status=Status.COMPLETE) | leased)

    def lapsed(self, now: datetime | None = None) -> "ParticipantQuerySet":
        """Those whose lease has run out, but has not been taken back yet."""
        return self.filter(_lapsed(now))

    def with_current_status(self) -> "ParticipantQuerySet":
        """Adds `current_status`: the status to show, in which a lapsed lease is abandoned."""
        abandoned = When(_lapsed(), then=Value(Participant.Status.ABANDONED))
        return self.annotate(current_status=Case(abandoned, default=F("status")))

    def reportable(self) -> "ParticipantQuerySet":
        """Without those whose answers were erased: they are kept for payment alone."""
        return self.exclude(status=Participant.Status.ERASED)


class Participant(models.Model):
    class Status(models.TextChoices):
        IN_PROGRESS = "in_progress"
        COMPLETE = "complete"
        ABANDONED = "abandoned"
        EXCLUDED = "excluded"
        SURPLUS = "surplus"
        ERASED = "erased"

    HOLDING = (Status.IN_PROGRESS, Status.COMPLETE)

    run = models.ForeignKey(Run, models.CASCADE, related_name="participants", db_index=False)
    number = models.PositiveIntegerField(help_text="Counts from 1 within the run.")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    code = models.CharField(max_length=20, unique=True, default=new_code)
    # From the consent form, so that sending that form twice makes one participant.
    form_key = models.CharField(max_length=32, unique=True, default=new_token)
    arm = models.CharField(max_length=50)
    language = models.CharField(max_length=35)
    source = models.CharField(max_length=50, help_text="The recruiter's key.")
    status = models.CharField(max_length=12, choices=Status, default=Status.IN_PROGRESS)
    group = models.PositiveIntegerField(
        default=0, help_text="Numbers their treatment, their order of blocks and their versions."
    )
    treatment = models.CharField(max_length=50, blank=True)
    block_order = models.JSONField(default=list, blank=True, help_text="Empty: the file's.")
    class_order = models.JSONField(default=list)
    factor_order = models.JSONField(default=list)
    consent_version = models.CharField(max_length=12)
    consent_language = models.CharField(max_length=35)
    started_at = models.DateTimeField(help_text="Also the time of consent.")
    expires_at = models.DateTimeField()
    round_ends_at = models.DateTimeField(
        null=True, blank=True, help_text="The lease of a further round, while they are in one."
    )
    finished_at = models.DateTimeField(null=True, blank=True)
    passed_screening = models.BooleanField(null=True, help_text="Empty until they are screened.")
    read_up_to = models.PositiveIntegerField(
        default=0, help_text="The position of the last trial whose instructions they have read."
    )
    answers = models.JSONField(default=dict, blank=True, help_text="By the question's key.")
    flags = models.JSONField(default=dict, blank=True, help_text="Each with its reason.")
    exclusion_reason = models.TextField(blank=True)
    repeat_of = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="repeats",
        help_text="Who started earlier in the same browser, and so may be the same person.",
    )

    objects = ParticipantQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("run", "number", name="one_person_per_number")]
        indexes = [
            models.Index(fields=["run", "status", "arm", "expires_at"], name="places"),
            models.Index("round_ends_at", name="rounds", condition=Q(round_ends_at__isnull=False)),
        ]

    def __str__(self) -> str:
        return participant_id(self.number)

    @property
    def outcome(self) -> str:
        """How it ended for them, in the recruiters' terms; empty while they can go on."""
        if self.finished_at:
            return "finished"
        if self.passed_screening is False:
            return "screened_out"
        return "no_consent" if self.status == self.Status.ERASED else ""

    @property
    def has_lapsed(self) -> bool:
        """Whether their lease has run out, taken back or not."""
        overdue = self.status == self.Status.IN_PROGRESS and self.expires_at <= timezone.now()
        return overdue or self.status == self.Status.ABANDONED

    @property
    def in_round(self) -> bool:
        return self.round_ends_at is not None and self.status == self.Status.COMPLETE

    @property
    def is_done(self) -> bool:
        return bool(self.outcome)


def participant_id(number: int) -> str:
    """How results name a participant."""
    return f"p{number:05d}"


class Recruitment(models.Model):
    """A recruiter's id for a participant: for payment only, and so kept apart from answers."""

    participant = models.OneToOneField(Participant, models.CASCADE, related_name="recruitment")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    platform = models.CharField(max_length=50)
    # Null rather than empty, so that those who came without one do not count as one person.
    external_id = models.CharField(max_length=limits.RECRUITER_ID_LENGTH, null=True)  # noqa: DJ001
    parameters = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint("run", "platform", "external_id", name="nobody_comes_twice")
        ]
        indexes = [models.Index("run", "platform", Lower("external_id"), name="ids_in_any_case")]

    def __str__(self) -> str:
        return f"recruitment {self.pk}"


class Return(models.Model):
    """A link for someone who came back by their recruiter's id, or in the same browser.

    Anyone might guess an id or share a computer, so this link lets its holder answer the remaining
    steps, but by itself neither shows nor erases the earlier answers.
    """

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="returns")
    token = models.CharField(max_length=32, unique=True, default=new_token)
    parameters = models.JSONField(default=dict, blank=True)

    def __str__(self) -> str:
        return f"return {self.pk}"


class RecentStart(models.Model):
    """A start in the last minute. Thousands of addresses share a bucket, so it names none."""

    bucket = models.IntegerField()
    at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"start at {self.at}"
