"""How well a model agrees with people, beside how well people agree with each other.

Answers are frames of numbers, with a row for each answer and its item as the index: a column of
ones and zeros for each option or tag, or a column for each scale.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.inference import NO_VARIANCE, SHARE, Estimate
from analysis.stats.ratings import fisher_interval, pearson


class Beside(NamedTuple):
    """One measure, for a model and for people. Its interval is over the `items`."""

    measure: str
    items: int
    value: float
    ci_low: float
    ci_high: float
    people: float = math.nan
    is_share: bool = True


def ratio(numerators: pd.Series, denominators: pd.Series) -> Estimate:
    """Of their sums over items, with items as the sample."""
    items, total = len(numerators), denominators.sum()
    if not total > 0:
        return Estimate()
    value = float(numerators.sum() / total)
    squares = ((numerators - value * denominators) ** 2).sum()
    if items < 2 or squares < NO_VARIANCE:
        return Estimate(value)
    return Estimate(value, math.sqrt(squares * items / (items - 1)) / total, items - 1)


def mean(measure: str, people: pd.Series, model: pd.Series, is_share: bool = True) -> Beside:
    """Each item counts once on both sides, and only if both answered it."""
    both = pd.DataFrame({"people": _by_item(people), "model": _by_item(model)}).dropna()
    found = ratio(both["model"], pd.Series(1.0, both.index))
    found = found.within(SHARE) if is_share else found
    theirs = float(both["people"].mean())
    return Beside(measure, len(both), found.value, found.low, found.high, theirs, is_share)


def overlap(measure: str, people: pd.DataFrame, model: pd.DataFrame) -> Beside:
    """The share of one rater's ticks that another made too (Dice's coefficient).

    Where an answer is one option, this is how often two answers to an item are the same.
    """
    by_item = people.groupby(level=0)
    shares, own = by_item.mean().align(model.groupby(level=0).mean(), join="inner")
    raters = by_item.size()[shares.index]
    ticks = shares.sum(axis=1)
    found = ratio(2 * (shares * own).sum(axis=1), ticks + own.sum(axis=1)).within(SHARE)
    # A person is not compared with themselves.
    several = raters > 1
    of_others = (shares.mul(raters, axis=0) - 1).div(raters - 1, axis=0)
    among_people = ratio((shares * of_others).sum(axis=1)[several], ticks[several])
    return Beside(measure, len(shares), found.value, found.low, found.high, among_people.value)


def with_norms(measure: str, people: pd.Series, model: pd.Series) -> Beside:
    """The correlation with people's mean. For people: that of one rating with the others' mean."""
    model, people = _by_item(model).dropna(), people.dropna()
    people = people[people.index.isin(model.index)]
    by_item = people.groupby(level=0)
    others = (by_item.transform("sum") - people) / (by_item.transform("size") - 1)
    known = np.isfinite(others.to_numpy())
    among_people = pearson(people[known], others[known])
    return correlation(measure, by_item.mean(), model)._replace(people=among_people)


def correlation(measure: str, first: pd.Series, second: pd.Series) -> Beside:
    """Pearson's, with Fisher's interval."""
    first, second = first.align(second, join="inner")
    value = pearson(first, second)
    low, high = fisher_interval(value, len(first)) if abs(value) < 1 else (math.nan, math.nan)
    return Beside(measure, len(first), value, low, high, is_share=False)


def closer_to_first(people: pd.DataFrame, first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """For each of people's answers, how much nearer it is to one model's than to another's.

    It is half the difference of the squared distances. For a choice among options that is 1 if
    only the first model chose as the person did, and -1 if only the second did.
    """
    models = (own.groupby(level=0).mean().reindex(people.index) for own in (first, second))
    to_first, to_second = ((people.to_numpy() - own.to_numpy()) ** 2 for own in models)
    return pd.DataFrame(to_second - to_first).sum(axis=1, min_count=1).to_numpy() / 2


def _by_item(values: pd.Series) -> pd.Series:
    return values.astype(float).groupby(level=0).mean()
