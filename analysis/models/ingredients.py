from typing import Any

from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from labelling.models import Collection

__all__ = ["IngredientModel"]


class IngredientModel(models.Model):
    """What the last `ingredients train` learnt from a collection."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="ingredient_model")
    file = models.CharField(max_length=200, help_text="Its arrays, in the default storage.")
    backbones = models.JSONField(help_text="The source and identity of each feature set it reads.")
    corrections = models.JSONField(default=dict, help_text="The user's names for each phrase.")
    trained_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return f"ingredients of {self.collection}"


@receiver(post_delete, sender=IngredientModel)
def _delete_file(instance: IngredientModel, **kwargs: Any) -> None:
    transaction.on_commit(lambda: default_storage.delete(instance.file))
