from django.conf import settings
from django.db import models


class Token(models.Model):
    """Only its hash is kept, so neither the database nor a backup opens the API."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, blank=True, help_text="To within an hour.")

    def __str__(self) -> str:
        return f"token of {self.user}"
