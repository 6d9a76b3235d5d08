"""Finding what a user names."""

from labelling.errors import Refusal, suggest
from labelling.models import Collection, Study


def find_collection(slug: str) -> Collection:
    if collection := Collection.objects.filter(slug=slug).first():
        return collection
    known = Collection.objects.values_list("slug", flat=True)
    raise Refusal(
        f"There is no collection '{slug}'. {suggest(slug, known)} import_images makes one."
    )


def find_study(slug: str) -> Study:
    if study := Study.objects.select_related("collection").filter(slug=slug).first():
        return study
    known = Study.objects.values_list("slug", flat=True)
    raise Refusal(f"There is no study '{slug}'. {suggest(slug, known)} new_study makes one.")
