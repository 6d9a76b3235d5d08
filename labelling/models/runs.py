"""What a study deals from: its runs, their items, and each item's slots."""

from django.db import models
from django.db.models import Q

from labelling.models.photos import Photo
from labelling.models.studies import Study

PHOTO_PLACES = ("photo", "photo_2", "photo_3")
"""The fields that hold an item's or a trial's photos."""


class Run(models.Model):
    """A study's real, test or simulated participants, with slots and quotas of their own."""

    class Mode(models.TextChoices):
        REAL = "real"
        TEST = "test"
        SIMULATED = "simulated"

    study = models.ForeignKey(Study, models.CASCADE, related_name="runs")
    mode = models.CharField(max_length=10, choices=Mode)
    seed = models.BigIntegerField(null=True, blank=True, help_text="Of a simulation.")
    layout = models.JSONField(default=dict, blank=True, help_text="How conditions are shared out.")

    class Meta:
        constraints = [models.UniqueConstraint("study", "mode", name="one_run_per_mode")]

    def __str__(self) -> str:
        return f"{self.study} ({self.mode})"


def further_photo() -> models.ForeignKey:
    """The second or third photo of an item or a trial. `further_photo_indexes` indexes it."""
    return models.ForeignKey(
        Photo, models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )


def further_photo_indexes(model: str) -> list[models.Index]:
    """Partial, so that studies of single photos do not pay for them."""
    return [
        models.Index(name, name=f"{model}_{name}", condition=Q(**{f"{name}__isnull": False}))
        for name in ("photo_2", "photo_3")
    ]


class Item(models.Model):
    """One, two or three photos that a block deals together."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="items", db_index=False)
    block = models.CharField(max_length=50)
    stratum = models.TextField(blank=True, help_text="Each person gets as many of each.")
    truth = models.CharField(max_length=50, blank=True, help_text="The right answer, if known.")
    photo = models.ForeignKey(Photo, models.PROTECT, related_name="items")
    photo_2 = further_photo()
    photo_3 = further_photo()
    withdrawn = models.BooleanField(default=False, help_text="It has no slots, and is not dealt.")

    class Meta:
        indexes = [
            models.Index(fields=["run", "block", "stratum"], name="items_by_stratum"),
            *further_photo_indexes("item"),
        ]

    def __str__(self) -> str:
        return f"item {self.pk} of {self.block}"

    @property
    def photos(self) -> tuple[int, ...]:
        return tuple(filter(None, [self.photo_id, self.photo_2_id, self.photo_3_id]))


class Slot(models.Model):
    """One of the judgements that an item is to get. At most one trial holds it.

    It repeats its item's run, block and stratum, so that one index gives the order of dealing.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="slots", db_index=False)
    block = models.CharField(max_length=50)
    stratum = models.TextField(blank=True)
    item = models.ForeignKey(Item, models.CASCADE, related_name="slots", db_index=False)
    number = models.PositiveSmallIntegerField()
    arm = models.CharField(max_length=50, blank=True, help_text="Empty: any arm.")
    # 0 while held. The free slots of one item and arm are numbered from 1, so the highest
    # number says how many judgements that item still lacks.
    spare = models.PositiveSmallIntegerField()
    times_shown = models.IntegerField(default=0, help_text="How many people have met the item.")
    tie_break = models.IntegerField(help_text="Random.")

    class Meta:
        constraints = [models.UniqueConstraint("item", "number", name="one_slot_per_number")]
        indexes = [
            models.Index(
                fields=["run", "block", "arm", "stratum", "-spare", "times_shown", "tie_break"],
                name="order_of_dealing",
            )
        ]

    def __str__(self) -> str:
        return f"slot {self.number} of item {self.item_id}"
