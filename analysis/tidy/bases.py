"""The column `base`, by which an original and its versions can be grouped."""

from functools import cached_property

from labelling.models import Photo


class Bases:
    """A version is stored with its original's name as its base, and the original with none."""

    def __init__(self, collection_id: int) -> None:
        self.collection_id = collection_id

    @cached_property
    def named(self) -> set[str]:
        versions = Photo.objects.filter(collection=self.collection_id).exclude(base="")
        return set(versions.values_list("base", flat=True))

    def of(self, image: str, stored_base: str) -> str | None:
        """An original is its own base. A photo without versions has none."""
        return stored_base or (image if image in self.named else None)
