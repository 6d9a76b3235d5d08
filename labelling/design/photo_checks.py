"""The opening checks that hold a design against its collection."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from math import ceil

from labelling.assignment.allotment import Stratum, strata_of
from labelling.assignment.candidates import PHOTO_FIELDS, column_values
from labelling.assignment.side_trials import lacking_side_photos
from labelling.assignment.supply import Supply, supply_of
from labelling.design import StudySpec
from labelling.design.comparisons import comparison_warnings, item_errors
from labelling.design.cropping import cropping_warnings
from labelling.design.findings import QUOTAS, Finding, at_own_places
from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal, some_of, suggest
from labelling.models import Collection, Run
from labelling.photos.classes import check_classes
from labelling.photos.examples import example_errors
from labelling.taskkinds import TaskKind, block_named, blocks_of

USUAL_DOUBT = 1.5
"""With max_judgements, a study takes at least about this many times its first judgements."""
PHOTOS = {"test": "test photos", "unlabelled": "photos without a class", "all": "photos"}

Supplies = Callable[[str], list[Supply]]
"""By the key of a block. They are slow to count in a large collection."""


def summary(run: Run, spec: StudySpec, block: TaskKind) -> str:
    """What each person gets in this block, and what the quotas take of the collection."""
    stratum = next(iter(strata_of(spec, block).values()))
    each = " of each class" if stratum.name else ""
    needs = f"The quotas need {stratum.items_needed(spec):,} {_items(block)}{each}."
    supplies = list(supply_of(run, spec, block))
    has = sum(supply.usable for supply in supplies)
    all_used = all(supply.enough and supply.usable <= supply.needs for supply in supplies)
    if all_used and has < sum(supply.needs for supply in supplies):
        more = (
            "those in doubt are dealt again, as far as the quotas go"
            if block.most_judgements
            else "some get an extra judgement, so that everybody has a whole set"
        )
        needs = f"All {has:,} {_items(block)} are used, and {more}."
    return (
        f"{_in_block(spec, block)}Each person gets {block.trials_each(spec)} {block.item_noun}s. "
        + needs
    )


def _items(block: TaskKind) -> str:
    return PHOTOS[str(block.photos)] if block.photos_per_item == 1 else f"{block.item_noun}s"


def photo_findings(run: Run, spec: StudySpec) -> tuple[list[Finding], Iterable[Finding]]:
    """The errors, and the warnings if there is no error. Those are worked out only if read."""

    @cache
    def supplies_of(key: str) -> list[Supply]:
        return list(supply_of(run, spec, block_named(spec, key)))

    errors = list(_errors(run, spec, supplies_of))
    return errors, [] if errors else _warnings(run, spec, supplies_of)


def _errors(run: Run, spec: StudySpec, supplies_of: Supplies) -> Iterator[Finding]:
    collection = run.study.collection
    try:
        check_classes(collection, spec)
    except Refusal as refusal:
        yield Finding("classes", str(refusal))
        return
    yield from at_own_places(example_errors(collection, spec))
    for block in blocks_of(spec):
        if unknown := [*_unknown_columns(collection, block), *item_errors(collection, block)]:
            yield from at_own_places(unknown)
            continue
        supplies = supplies_of(block.key)
        if not all(supply.enough for supply in supplies):
            yield Finding(QUOTAS, _in_block(spec, block) + _too_few(run, spec, block, supplies))
        if lacking := lacking_side_photos(collection, spec, block):
            yield Finding(
                f"blocks.{block.key}.practice",
                f"blocks.{block.key}: Practice and checks take photos that have a class and that "
                f"the person does not judge, and {lacking} more are needed. Import some, or ask "
                "for fewer.",
            )


def _unknown_columns(collection: Collection, block: TaskKind) -> Iterator[str]:
    named = set(map(plain_name, block.photo_columns()))
    known = column_values(collection, without=PHOTO_FIELDS.keys() - named) if named else {}
    for column in block.photo_columns():
        if plain_name(column) not in known:
            advice = suggest(column, column_values(collection))
            yield f"blocks.{block.key}: No photo has a '{column}'. {advice}"
            continue
        values = known[plain_name(column)]
        for value in block.where.get(column, []):
            if plain_name(value) not in set(map(plain_name, values)):
                advice = suggest(value, sorted(values))
                yield f"blocks.{block.key}.where: No photo has the {column} '{value}'. {advice}"


def _in_block(spec: StudySpec, block: TaskKind) -> str:
    return f"blocks.{block.key}: " if spec.blocks else ""


def _name_of(spec: StudySpec, supply: Supply) -> str:
    """A class goes by its place in the file, for which the dashboard shows its name."""
    name = supply.stratum.name
    name = f"classes.{name}" if name in spec.class_keys else name
    if supply.condition is None:
        return name or "it"
    condition = f"the condition {supply.condition or 'original'}"
    return f"{name} in {condition}" if name else condition


def _count(spec: StudySpec, supply: Supply) -> str:
    return f"{_name_of(spec, supply)} needs {supply.needs} and has {supply.usable}"


def _too_few(run: Run, spec: StudySpec, block: TaskKind, supplies: list[Supply]) -> str:
    people, stratum = sum(arm.quota for arm in spec.arms), supplies[0].stratum
    conditions = sum(supply.stratum.name == stratum.name for supply in supplies)
    fewest = min(supply.usable for supply in supplies) * conditions
    counts = (_count(spec, supply) for supply in supplies if not supply.enough)
    each = f"{stratum.trials} of each class" if stratum.name else str(stratum.trials)
    fits = fewest * stratum.judgements // stratum.trials // len(spec.arms)
    lower = f"Lower the quota to {fits} per arm" if 0 < fits * len(spec.arms) < people else ""
    remedy = lower or "Lower the quotas"
    # Once people have come, the judgements are fixed.
    if not run.participants.exists():
        remedy += f", let more people judge each {block.item_noun}"
        if enough := _enough_judgements(spec, stratum, fewest):
            remedy += f" ({enough} would do)"
    if conditions > 1:
        remedy = (
            "Each person gets the conditions evenly, and one version of each base. Lower the "
            "trials or the quotas, raise the judgements, set even_conditions = false"
        )
    elif fewest < stratum.trials:
        remedy = f"Nobody gets the same {block.item_noun} twice, so give each person fewer"
    return (
        f"There are too few {_items(block)} for {people} participants who see {each}, with "
        f"{stratum.judgements} judging each {block.item_noun}: {some_of(counts, 20)}. "
        f"{remedy}, or import more photos."
    )


def _enough_judgements(spec: StudySpec, stratum: Stratum, items: int) -> int | None:
    """The judgements at which so many items fill the quotas, unless the arms are too unequal."""
    if items < stratum.trials:
        return None
    judgements = ceil(stratum.open_places(spec, {}).total() * stratum.trials / items)
    fits = replace(stratum, judgements=judgements).items_needed(spec) <= items
    return judgements if fits else None


def _warnings(run: Run, spec: StudySpec, supplies_of: Supplies) -> Iterator[Finding]:
    """Where items will get more or fewer judgements than the study file says."""
    collection = run.study.collection
    yield from at_own_places(cropping_warnings(collection, spec))
    for block in blocks_of(spec):
        supplies = supplies_of(block.key)
        place, noun, judgements = (
            _in_block(spec, block),
            block.item_noun,
            block.judgements_each(spec),
        )
        for warning in comparison_warnings(collection, spec, block):
            yield Finding(QUOTAS, place + warning)
        for warning in [*_shortfall(spec, block, supplies), *_surplus(spec, block, supplies)]:
            yield Finding(QUOTAS, place + warning)
        if judgements > 1 and _some_stay_short(spec, supplies[0]):
            yield Finding(
                QUOTAS,
                f"{place}Each {noun}'s {judgements} judgements are spread evenly over the arms, "
                f"so with these quotas some {noun}s get fewer. Make them equal to avoid that.",
            )


def _shortfall(spec: StudySpec, block: TaskKind, supplies: list[Supply]) -> Iterator[str]:
    """Where the quotas take all the items, or more."""
    has, needs = sum(each.usable for each in supplies), sum(each.needs for each in supplies)
    short = [supply for supply in supplies if supply.usable < supply.needs]
    if block.most_judgements > block.judgements_each(spec) and has <= needs < USUAL_DOUBT * has:
        yield (
            "The quotas leave little room to deal doubtful photos again. Raise them "
            "by half or more, unless you count on people taking further rounds."
        )
    elif block.most_judgements:
        return
    elif depleted := [_count(spec, supply) for supply in short if supply.withdrawn]:
        yield (
            f"Withdrawals have left too few {_items(block)} for the quotas: "
            f"{some_of(depleted, 20)}. The study can go on, but others can be judged more often "
            "than planned until you add photos or lower the quotas."
        )
    elif short:
        yield f"So that everybody gets a whole set, some {block.item_noun}s get an extra judgement."


def _surplus(spec: StudySpec, block: TaskKind, supplies: list[Supply]) -> Iterator[str]:
    """Where photos stay unjudged. A study without blocks is meant to take a sample, and so are
    pairs and triplets."""
    has = sum(supply.usable for supply in supplies)
    used = sum(min(supply.usable, supply.needs) for supply in supplies)
    if used < has and spec.blocks and block.photos_per_item == 1:
        photos = "test photos" if block.photos == "test" else "photos"
        yield (
            f"The quotas are enough for {used:,} of the {has:,} {photos}, which are drawn at "
            f"random. {_how_to_use_more(spec, block, supplies)}"
        )


def _how_to_use_more(spec: StudySpec, block: TaskKind, supplies: list[Supply]) -> str:
    has_conditions = any(supply.condition is not None for supply in supplies)
    people = sum(arm.quota for arm in spec.arms)
    # A further person in each arm must find photos in every class and condition.
    scarce = any(each.usable * people < each.needs * (people + len(spec.arms)) for each in supplies)
    if has_conditions and scarce:
        return "The rest are too few to give another person the conditions evenly."
    if len(supplies) > 1 and any(supply.usable <= supply.needs for supply in supplies):
        return "Everybody gets as many of each class, so the smallest sets the limit."
    # Conditions and treatments divide the people, and then there is no one number.
    if has_conditions or block.treatments:
        return "Raise them if every photo is to be judged."
    stratum, sizes = supplies[0].stratum, {supply.usable for supply in supplies}
    quota = ceil(min(sizes) * stratum.judgements / stratum.trials / len(spec.arms))
    which = "every photo" if len(sizes) == 1 else "every photo of the smallest class"
    return f"Raise them to {quota:,} per arm if {which} is to be judged."


def _some_stay_short(spec: StudySpec, supply: Supply) -> bool:
    """Beyond what rounding leaves over, which is less than one item's judgements."""
    answers = sum(arm.quota for arm in spec.arms) * supply.stratum.trials
    return (supply.needs - 1) * supply.stratum.judgements >= answers
