"""Fitting a template to a collection, for `new_study` and the dashboard alike."""

import re
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

from labelling.assignment.candidates import candidates, with_photos_chosen
from labelling.assignment.conditions import (
    COLUMNS,
    Layout,
    base_of,
    dealt_strata,
    new_layout,
    share_out,
)
from labelling.design import StudySpec, template, validate_study
from labelling.design.comparisons import with_items
from labelling.design.lifecycle import resized
from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal
from labelling.models import Collection
from labelling.photos.classes import classes_with_photos
from labelling.taskkinds import TaskKind, blocks_of
from labelling.taskkinds.base import ONE_STRATUM, Contents


def fitted_template(
    name: str,
    collection: Collection,
    quota: int | None = None,
    judgements: int | None = None,
    classes: Sequence[str] = (),
    items: Path | str | None = None,
    language: str = "",
) -> StudySpec:
    """`classes` are names to offer in place of the collection's own. `items` is a table of the
    researcher's own pairs or triplets. With `language`, the study is in that one alone, and the
    template's other wordings wait until their language is added.

    A template without blocks repeats a published design, and so keeps its arms. `language` is
    offered beside theirs.
    """
    spec = template(name)
    if classes:
        _check_classes_wanted(name, spec, classes)
    if items:
        spec = with_items(spec, collection, items)
    if not spec.blocks:
        spec.languages += [language] if language else []
        return resized(spec, quota, judgements)
    if language:
        spec.languages = [language]
        for arm in spec.arms:
            arm.language = language
    contents = contents_of(collection, classes)
    for block in blocks_of(spec):
        block.fit_to(spec, contents)
    spec = with_photos_chosen(StudySpec.model_validate(spec.model_dump()), collection)
    enough_people: list[int] = []
    for block in blocks_of(spec):
        block.judgements = judgements or block.judgements_each(spec)
        if quota and not judgements:
            block.judgements = min(block.judgements, quota * len(spec.arms))
        _cap_trials(collection, spec, block)
        if block.photos_per_item > 1 and not judgements:
            people = sum(quota or arm.quota for arm in spec.arms)
            _share_few_items(collection, spec, block, people)
        enough_people += _quotas_for_every_photo(collection, spec, block)
    most_judgements = max(block.judgements_each(spec) for block in blocks_of(spec))
    for arm in spec.arms:
        arm.quota = quota or max(min(enough_people), ceil(most_judgements / len(spec.arms)))
    return validate_study(spec.model_dump())


def listed_names(text: str) -> list[str]:
    """As typed: between commas, or one to a line."""
    return [name.strip() for name in re.split(r"[,;\n\uff0c\u3001]", text) if name.strip()]


def contents_of(collection: Collection, classes: Sequence[str] = ()) -> Contents:
    own_classes = classes_with_photos(collection).values_list("name", flat=True)
    ingredients = collection.photos.counted().values_list("ingredients", flat=True)
    return Contents(list(classes or own_classes), ingredients)


def _check_classes_wanted(name: str, spec: StudySpec, classes: Sequence[str]) -> None:
    if spec.classes or all(block.task != "classify" for block in spec.blocks):
        raise Refusal(f"The template {name} takes no class names. Leave them out, or use label.")
    if len(set(map(plain_name, classes))) < max(2, len(classes)):
        raise Refusal("Give two class names or more, each of them once, such as: cat, dog")


def _cap_trials(collection: Collection, spec: StudySpec, block: TaskKind) -> None:
    """Nobody gets an item twice, or two versions of one, so nobody can get more than there are."""
    has_versions = collection.photos.exclude(base="").exists()
    one_version = has_versions and block.photos_per_item == 1 and block.even_conditions
    columns = COLUMNS if one_version else ()
    # Again and again, as fewer trials may divide evenly by the classes, and so need some of each.
    while True:
        photos = candidates(collection, spec, block, to_count=True, columns=columns)
        items = (
            len(set(map(base_of, own))) if one_version else block.most_items(own)
            for own in photos.values()
        )
        most = min(items) * len(photos)
        if not 0 < most < block.trials_each(spec):
            return
        block.trials, block.repeats = most, min(block.repeats, most)


def _share_few_items(collection: Collection, spec: StudySpec, block: TaskKind, people: int) -> None:
    """Where the photos make fewer pairs or triplets than people answer, several judge each."""
    photos = candidates(collection, spec, block, to_count=True)[ONE_STRATUM]
    if most := block.most_items(photos):
        needed = ceil(people * block.trials_each(spec) / most)
        block.judgements = max(block.judgements_each(spec), needed)


def _quotas_for_every_photo(
    collection: Collection, spec: StudySpec, block: TaskKind
) -> Iterator[int]:
    """For each stratum, the people in each arm who give all of its items their judgements."""
    layout = new_layout(collection, spec)
    if block.key in layout:
        yield from _quotas_for_every_version(collection, spec, layout, block)
        return
    photos = candidates(collection, spec, block, to_count=True)
    for stratum, trials in block.strata(spec).items():
        answers = block.usual_items(photos[stratum]) * block.judgements_each(spec)
        # The last person is filled up with extra judgements.
        yield ceil(answers / trials / len(spec.arms))


def _quotas_for_every_version(
    collection: Collection, spec: StudySpec, layout: Layout, block: TaskKind
) -> Iterator[int]:
    """People get the lists of conditions in turn, so the scarcest list sets the limit."""
    strata = list(dealt_strata(spec, layout, block))
    for name, photos in candidates(collection, spec, block, columns=COLUMNS).items():
        parts = [stratum for stratum in strata if stratum.whole == name]
        shared = share_out(photos, parts, {}) if name in layout[block.key] else {name: photos}
        lists = layout[block.key][name]["lists"] if name in layout[block.key] else 1
        for part in parts:
            on_list = ceil(len(shared[part.name]) * part.judgements / part.trials)
            yield on_list * lists // len(spec.arms)
