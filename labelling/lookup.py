"""Finding what a user names."""

import re

from labelling.errors import Refusal, suggest
from labelling.models import Collection, Study


def check_slug(slug: str) -> None:
    """A new collection's or study's name, which becomes part of addresses."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}", slug):
        raise Refusal(
            f"'{slug}' cannot be a name. Use up to 100 letters a-z, digits, - and _, "
            "such as food-2027."
        )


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
