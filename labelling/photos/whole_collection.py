"""Renaming and deleting a collection."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import QuerySet

from labelling.assignment.runs import ROWS_PER_TURN, writers_turn
from labelling.lib.errors import Refusal, some_of
from labelling.lib.lookup import check_slug
from labelling.lib.progress import Progress, silent
from labelling.lib.stored_files import delete_files
from labelling.models import Collection, Photo
from labelling.signals import collection_leaving


@transaction.atomic
def rename_collection(collection: Collection, slug: str) -> None:
    """Its studies and their links stay as they are."""
    check_slug(slug)
    if Collection.objects.filter(slug=slug).exists():
        raise Refusal(f"There is a collection '{slug}' already. Choose another name.")
    collection_leaving.send(Collection, collection=collection, new_slug=slug)
    collection.slug = slug
    collection.save(update_fields=["slug"])


def check_unused(collection: Collection) -> None:
    if studies := collection.studies.order_by("pk"):
        raise Refusal(
            f"These studies use '{collection}', so it cannot be deleted: {some_of(studies)}."
        )


def what_goes_with(collection: Collection) -> str:
    """Refuses if the collection cannot be deleted."""
    check_unused(collection)
    return (
        f"This deletes '{collection}' with its {collection.photos.count():,} photos, its "
        f"{collection.classifiers.count():,} classifiers and the results of its jobs. "
        "It cannot be undone."
    )


def delete_collection(collection: Collection, progress: Progress = silent) -> None:
    """In pieces, so that it holds up nobody. If it is interrupted, run it again."""
    with transaction.atomic():
        check_unused(collection)
        collection_leaving.send(Collection, collection=collection, new_slug=None)
    delete_photos(collection.photos.all(), lambda: check_unused(collection), progress)
    collection.delete()


def delete_photos(
    photos: QuerySet[Photo], check: Callable[[], None], progress: Progress = silent
) -> None:
    """With their files, in short turns. `check` begins each turn, and raises to stop."""
    total, done = photos.count(), 0
    while files := dict(photos.order_by("-pk").values_list("pk", "file")[:ROWS_PER_TURN]):
        with writers_turn():
            check()
            Photo.objects.filter(pk__in=files).only("pk").delete()
        delete_files(files.values())
        done += len(files)
        progress("Deleting photos", done, total)
