"""The coding of the comments that participants leave on photos."""

from django.conf import settings
from django.db import models

from labelling.models import Study, Trial

__all__ = ["Code", "Coding"]


class Code(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="codes")
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")
    name = models.CharField(max_length=100)
    description = models.TextField(blank=True, max_length=1000)

    class Meta:
        constraints = [models.UniqueConstraint("study", "name", name="one_code_per_name")]

    def __str__(self) -> str:
        return self.name


class Coding(models.Model):
    """The codes, perhaps none, that one person gave one comment."""

    class Seat(models.IntegerChoices):
        FIRST = 1
        SECOND = 2
        RESOLUTION = 3

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="codings", db_index=False)
    seat = models.PositiveSmallIntegerField(choices=Seat)
    # Accounts are switched off, not deleted, so that agreement keeps its two sides.
    coder = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    codes = models.ManyToManyField(Code, blank=True, related_name="codings")

    class Meta:
        constraints = [models.UniqueConstraint("trial", "seat", name="one_coding_per_seat")]

    def __str__(self) -> str:
        return f"coding {self.seat} of trial {self.trial_id}"
