"""The power of a design to find a difference between two conditions or two treatments."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from analysis.report.number_formats import decimal, power
from analysis.stats.crossed import MOST_FOR_PAIRS
from analysis.stats.planning import WANTED_POWER, Contrast, contrast_precision
from analysis.taskkinds.base import PlanOptions
from labelling.assignment.candidates import candidates
from labelling.assignment.conditions import COLUMNS, base_of
from labelling.design import StudySpec
from labelling.taskkinds import TaskKind, blocks_of
from labelling.taskkinds.base import ONE_STRATUM


class Stock(NamedTuple):
    """A block's photos. Without a study, there are taken to be just enough of them."""

    conditions: int
    per_condition: float = 0
    are_versions: bool = True

    def share_used(self, photos: float) -> float:
        """Which is also the share of one group's photos that another group gets too."""
        return min(1, photos / self.per_condition) if self.per_condition else 1


def rows(spec: StudySpec, options: PlanOptions) -> dict[str, str]:
    found, accuracy = {}, options.assumed.accuracy
    for block, between, contrast in _contrasts(spec, options):
        if contrast.people < 2 or contrast.photos < 2:
            continue
        test = contrast_precision(contrast, options.assumed)
        heading = f"{block.key}: " if len(spec.all_blocks) > 1 else ""
        if block.task == "classify":
            spread = math.sqrt(accuracy * (1 - accuracy))
            size, effect = f"{options.difference * 100:g} points", options.difference / spread
            smallest = test.detectable * spread
            detectable = decimal(smallest * 100, 1) if smallest <= 1 else "none"
        else:
            size, effect = f"{options.effect_size:g} SD", options.effect_size
            detectable = f"{decimal(test.detectable)} SD"
        found[f"{heading}Power for {size}: between two {between}"] = power(test.power(effect))
        found[f"{heading}Found with {WANTED_POWER:.0%} power: between two {between}"] = detectable
    return found


def note(spec: StudySpec, options: PlanOptions) -> str:
    if not any(_contrasts(spec, options)):
        return ""
    assumed = options.assumed
    text = (
        f"For conditions and treatments, people hold {assumed.person:.0%} of the variance and "
        f"photos {assumed.photo:.0%}. Each holds another {assumed.effect:.0%} by responding to the "
        "difference in their own way (--effect-icc). SD is the standard deviation of one answer."
    )
    if options.study is None:
        text += " Without a study, all conditions are taken to show the same pictures."
    return text


def _contrasts(spec: StudySpec, options: PlanOptions) -> Iterator[tuple[TaskKind, str, Contrast]]:
    """For each block whose answers are a number that the report compares."""
    everyone, treatments = sum(arm.quota for arm in spec.arms), len(spec.treatments)
    blocks = [block for block in blocks_of(spec) if _is_measured(spec, block)]
    treated: dict[str, set[str]] = defaultdict(set)
    for block in blocks:
        treated[block.task] |= set(block.treatments)
    for block in blocks:
        stock, trials = _stock(spec, block, options), block.trials_each(spec)
        sharing = len(block.treatments) or treatments or 1
        people = everyone / (treatments or 1) * sharing
        judgements = min(block.judgements_each(spec), people)
        photos = people * trials / judgements
        if (levels := stock.conditions) > 1:
            shared = stock.share_used(photos / levels) * stock.are_versions
            contrast = Contrast(people, trials / levels, photos / levels, shared, True)
            yield block, "conditions", contrast._replace(tests=_tests(levels))
        if (levels := len(treated[block.task]) if block.treatments else treatments) > 1:
            shared = stock.share_used(photos / stock.conditions)
            if sharing > 1:
                # Each photo's judgements fall to the block's treatments at random.
                shared = 1 - sharing / (judgements + sharing - 1)
                photos *= judgements / (judgements + sharing - 1)
            if stock.are_versions and stock.per_condition:
                shared = max(shared, stock.share_used(photos))
                photos = min(photos, stock.per_condition)
            contrast = Contrast(people / sharing, trials, photos, shared, False)
            yield block, "treatments", contrast._replace(tests=_tests(levels))


def _is_measured(spec: StudySpec, block: TaskKind) -> bool:
    if block.task == "classify":
        return ONE_STRATUM not in block.strata(spec)
    return block.photos_per_item == 1


def _stock(spec: StudySpec, block: TaskKind, options: PlanOptions) -> Stock:
    if options.study is None or options.conditions:
        return Stock(options.conditions or 1)
    strata = candidates(options.study.collection, spec, block, columns=COLUMNS)
    photos = [photo for own in strata.values() for photo in own]
    sizes = Counter(photo.columns["condition"] for photo in photos)
    are_versions = len(set(map(base_of, photos))) < len(photos)
    return Stock(len(sizes) or 1, min(sizes.values(), default=0), are_versions)


def _tests(levels: int) -> int:
    """How many the report corrects for together."""
    return math.comb(levels, 2) if levels <= MOST_FOR_PAIRS else levels - 1
