"""Matching a study's classes, or the labels in a file, with a collection's class folders."""

from collections.abc import Callable

from django.db.models import Exists, OuterRef, QuerySet

from labelling.design import StudySpec, template, template_names
from labelling.design.spec import plain_name
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal, some_of
from labelling.models import Collection, Photo, PhotoClass, Run
from labelling.taskkinds import blocks_of


def classes_with_photos(collection: Collection) -> QuerySet[PhotoClass]:
    """By name. An emptied class stays stored while a classifier may name it."""
    has_photos = Exists(Photo.objects.filter(photo_class=OuterRef("pk")))
    return collection.classes.filter(has_photos).order_by("name")


def rehearsal_mark(mode: str) -> str:
    """What ends the name of a class that was adopted from a run of this mode."""
    return "" if mode == Run.Mode.REAL else f" ({mode})"


def rehearsal_classes(collection: Collection) -> list[PhotoClass]:
    """Those that photos have from simulated or test answers, and not from a folder so named."""
    marks = filter(None, map(rehearsal_mark, Run.Mode.values))
    adopted = tuple(m for m in marks if collection.mends.filter(origin__contains=m).exists())
    classes = classes_with_photos(collection) if adopted else []
    return [item for item in classes if item.name.endswith(adopted)]


def class_keys(collection: Collection, spec: StudySpec) -> dict[int, str]:
    """The study's class key for each PhotoClass, by id, that the study uses."""
    spellings = spec.class_spellings()
    return {
        item.pk: spellings[plain_name(item.name)]
        for item in collection.classes.all()
        if plain_name(item.name) in spellings
    }


def check_classes(collection: Collection, spec: StudySpec) -> None:
    """Only a class of which each person is to see some photos must have any."""
    matched = set(class_keys(collection, spec).values())
    strata = {name for block in blocks_of(spec) for name in block.strata(spec)}
    if missing := [key for key in spec.class_keys if key in strata - matched]:
        names = some_of(collection.classes.order_by("name"), 20) or "none"
        raise Refusal(
            f"The collection '{collection}' has no photos of the study's class "
            f"{some_of(missing)}. Its classes are: {names}. Import photos of that class, or add "
            "the folder's name to the class's aliases in the study file."
        )


def class_finder(collection: Collection) -> Callable[[str], PhotoClass | None]:
    """Finds a class by its own name, or by what a study or a template calls it."""
    classes = {item.pk: item for item in collection.classes.all()}
    found = {plain_name(item.name): item for item in classes.values()}
    for spec in [*map(spec_of, collection.studies.all()), *map(template, template_names())]:
        by_key = {key: classes[pk] for pk, key in class_keys(collection, spec).items()}
        for spelling, key in spec.class_spellings().items():
            if key in by_key:
                found.setdefault(spelling, by_key[key])
    return lambda name: found.get(plain_name(name))
