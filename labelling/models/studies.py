from django.db import models

from labelling.lib.tokens import new_code, new_token
from labelling.models.photos import Collection


class Study(models.Model):  # type: ignore[django-manager-missing]
    """Read its design with `design.storage.spec_of`, change it with `design.lifecycle.revise`."""

    class State(models.TextChoices):
        DRAFT = "draft"
        OPEN = "open"
        CLOSED = "closed"

    slug = models.SlugField(unique=True, max_length=100)
    collection = models.ForeignKey(Collection, models.PROTECT, related_name="studies")
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    # The study file without its texts, which are StudyText rows.
    definition = models.JSONField(default=dict)
    # New with each change, so that every process can cache the parsed design under it.
    revision = models.CharField(max_length=32, default=new_token)
    test_key = models.CharField(max_length=32, default=new_token)
    code = models.CharField(
        max_length=20, default=new_code, help_text="For recruiters that want one code per study."
    )
    created_at = models.DateTimeField(auto_now_add=True)
    opened_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return self.slug


# modeltranslation swaps in a manager that the type checker cannot follow.
class StudyText(models.Model):  # type: ignore[django-manager-missing]
    study = models.ForeignKey(Study, models.CASCADE, related_name="texts")
    key = models.CharField(max_length=200, help_text="Its place, such as questions.age.text.")
    value = models.TextField(blank=True)
    # Its wordings by language, apart from the three for which modeltranslation makes a column.
    further = models.JSONField(default=dict, blank=True)
    # By language, what a translation was made from, if that has been reworded since.
    outdated = models.JSONField(default=dict, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", "key", name="one_text_per_place")]

    def __str__(self) -> str:
        return self.key


class Consent(models.Model):
    """Each wording of the consent that a study has had, so that a version can be looked up."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="consents")
    version = models.CharField(max_length=12)
    wording = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint("study", "version", name="one_consent_per_version")]

    def __str__(self) -> str:
        return self.version
