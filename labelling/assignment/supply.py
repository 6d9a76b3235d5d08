"""Whether a collection has the photos that a design needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from labelling.assignment.allotment import Stratum, strata_of
from labelling.assignment.conditions import (
    dealt_strata,
    layout_of,
    photos_by_stratum,
    whole_stratum,
)
from labelling.design import StudySpec
from labelling.models import Item, Run
from labelling.taskkinds import TaskKind, blocks_of


@dataclass(frozen=True)
class Supply:
    stratum: Stratum
    has: int
    withdrawn: int
    """Of those that it has."""
    needs: int
    enough: bool
    condition: str | None = None

    @property
    def usable(self) -> int:
        return self.has - self.withdrawn


def supply_of(run: Run, spec: StudySpec, block: TaskKind) -> Iterator[Supply]:
    """For each stratum, and each of its conditions.

    Items that were withdrawn while in use still count: others make up for them with an extra
    judgement, so that a withdrawal never stalls a study.
    """
    layout, wholes = layout_of(run, spec), strata_of(spec, block)
    photos = photos_by_stratum(run, spec, layout, block, to_count=True)
    out = _by_stratum(run.items.filter(block=block.key, withdrawn=True))
    labelled = _labelled_since(run, block)
    parts = defaultdict(list)
    for stratum in dealt_strata(spec, layout, block):
        withdrawn = out[stratum.name]
        has = block.most_items(photos[stratum.name]) + labelled[stratum.name] + withdrawn
        needs = stratum.items_needed(spec)
        enough = has >= needs or _only_rounding(spec, stratum, has)
        enough = enough or _more_comparisons(run, stratum, has)
        # With max_judgements the quotas are only a limit: the study is full once all is settled.
        enough = enough or bool(block.most_judgements and has)
        supply = Supply(stratum, has, withdrawn, needs, enough)
        parts[stratum.whole, stratum.condition].append(supply)
    for (name, condition), found in parts.items():
        has, needs = sum(part.has for part in found), sum(part.needs for part in found)
        # What one list has to spare is of no use to another.
        lacking = sum(part.needs - part.has for part in found if not part.enough)
        yield Supply(
            wholes[name],
            has,
            sum(part.withdrawn for part in found),
            max(needs, has + lacking) if lacking else needs,
            not lacking,
            condition,
        )


def usable_items(run: Run, spec: StudySpec, block: TaskKind) -> Counter[str]:
    """How many can be dealt, by whole stratum. Quicker than `supply_of`, as it shares none out."""
    photos = photos_by_stratum(run, spec, {}, block, to_count=True)
    items = Counter({name: block.most_items(own) for name, own in photos.items()})
    for name, count in _labelled_since(run, block).items():
        items[whole_stratum(name)] += count
    return items


def _labelled_since(run: Run, block: TaskKind) -> Counter[str]:
    """A block of photos without a class keeps those that have got one since."""
    if block.photos != "unlabelled":
        return Counter()
    with_class = run.study.collection.photos.filter(photo_class__isnull=False)
    items = run.items.filter(block=block.key, withdrawn=False, photo__in=with_class)
    return _by_stratum(items) if with_class.exists() else Counter()


def _by_stratum(items: QuerySet[Item]) -> Counter[str]:
    return Counter(dict(items.values_list("stratum").annotate(Count("pk"))))


def _more_comparisons(run: Run, stratum: Stratum, has: int) -> bool:
    """Once a study has opened, a ranking or a map that is not settled can always take more
    people, who give its items extra judgements."""
    comparing = stratum.block.photos_per_item > 1
    return comparing and has >= stratum.trials and run.study.opened_at is not None


def _only_rounding(spec: StudySpec, stratum: Stratum, has: int) -> bool:
    """Whether one person fewer in each arm would leave some items short of their judgements.

    Fifty photos at three judgements are seven and a half people's twenty trials. The study then
    takes eight people, and some photos get a fourth judgement. A study without blocks repeats
    a published design, and is never rounded.
    """
    if not spec.blocks or has < stratum.trials:
        return False
    one_each = {arm: group for arm, group in stratum.quotas if group in stratum.groups}
    one_fewer = dict.fromkeys(one_each.items(), 1)
    answers = stratum.open_places(spec, one_fewer).total() * stratum.trials
    return stratum.items_needed(spec, one_fewer) <= has and answers < has * stratum.judgements


def can_be_filled(run: Run, spec: StudySpec) -> bool:
    return all(found.enough for block in blocks_of(spec) for found in supply_of(run, spec, block))
