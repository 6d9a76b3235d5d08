"""The precision and power of a design, before anyone takes part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.stats.inference import ALPHA

WANTED_POWER = 0.8


@dataclass(frozen=True)
class Design:
    """`homes` has each arm's home class by its number, or None."""

    quotas: Sequence[int]
    homes: Sequence[int | None]
    classes: int
    photos_per_class: int
    judgements: int = 1


@dataclass(frozen=True)
class Assumptions:
    """`person` and `photo` are the shares of an answer's variance that lie with each.

    `effect` is the share by which each of them responds to a condition in their own way.
    """

    accuracy: float = 0.5
    person: float = 0.05
    photo: float = 0.1
    effect: float = 0.01


@dataclass(frozen=True)
class Precision:
    """An estimate's standard error. `tests` are corrected for together with it."""

    se: float
    df: float
    tests: int = 1

    @property
    def margin(self) -> float:
        """Half of the 95% interval."""
        return float(special.stdtrit(self.df, 1 - ALPHA / 2)) * self.se

    def power(self, difference: float) -> float:
        """At Holm's strictest step, which holds when this is the only true effect."""
        # The two tails of a t test are the one tail of its square.
        critical = special.fdtri(1, self.df, 1 - ALPHA / self.tests)
        return float(1 - special.ncfdtr(1, self.df, (difference / self.se) ** 2, critical))

    @property
    def detectable(self) -> float:
        """The difference that is found with the wanted power."""
        quantiles = special.stdtrit(self.df, [1 - ALPHA / self.tests / 2, WANTED_POWER])
        return float(quantiles.sum()) * self.se


def precisions(design: Design, assumed: Assumptions) -> dict[str, Precision]:
    """Of the report's main estimates. Those of an arm are for the smallest arms."""
    total, arms = assumed.accuracy * (1 - assumed.accuracy), len(design.quotas)
    each, everyone = design.photos_per_class * design.classes, sum(design.quotas)
    smallest = sorted(design.quotas)[:2]

    def variance(people: int, photos: int, judgements: float = 1) -> float:
        repeats = (photos - 1) * assumed.person + (judgements - 1) * assumed.photo
        return total * (1 + repeats) / (people * photos)

    def mean(people: int, photos: int, judgements: float) -> Precision:
        return Precision(math.sqrt(variance(people, photos, judgements)), people - 1)

    in_arm = max(1, design.judgements / arms)
    found = {
        "overall": mean(everyone, each, design.judgements),
        "arm": mean(smallest[0], each, in_arm),
        "cell": mean(smallest[0], design.photos_per_class, in_arm),
    }
    if arms > 1:
        # Arms judge the same photos, if any are shared, so a difference gains no variance by it.
        se = math.sqrt(sum(variance(people, each) for people in smallest))
        tests = math.comb(arms, 2) * (design.classes + 1)
        found["between_arms"] = Precision(se, sum(smallest) - 2, tests)
    if (information := _home_information(design)) > 1e-9:
        se = math.sqrt(total * (1 - assumed.person) / information)
        found["home"] = Precision(se, everyone - 1)
    return {name: precision for name, precision in found.items() if precision.df > 0}


class Contrast(NamedTuple):
    """Two conditions or treatments. The numbers are those of each one."""

    people: float
    trials: float
    photos: float
    shared_photos: float
    """The share of the pictures that are on both sides."""
    same_people: bool
    tests: int = 1


def contrast_precision(contrast: Contrast, assumed: Assumptions) -> Precision:
    """In standard deviations of one answer (after Westfall, Kenny and Judd 2014)."""
    people, trials, photos, shared_photos, same_people, tests = contrast
    rest = max(0, 1 - assumed.person - assumed.photo - 2 * assumed.effect) / (people * trials)
    # What is the same on both sides cancels out in the difference.
    of_people = (assumed.effect + assumed.person * (not same_people)) / people
    of_photos = (assumed.effect + assumed.photo * (1 - shared_photos)) / photos
    variance = of_people + of_photos + rest
    people_df = (people - 1) * (1 if same_people else 2)
    photos_df = (photos - 1) * (2 - shared_photos)
    df = variance**2 / ((of_people + rest) ** 2 / people_df + (of_photos + rest) ** 2 / photos_df)
    return Precision(math.sqrt(2 * variance), max(df, min(people_df, photos_df)), tests)


def _home_information(design: Design) -> float:
    """The sum of squares of `home` that is left beside each person's and each class's level."""
    home = np.array([[own == key for key in range(design.classes)] for own in design.homes], float)
    home -= home.mean(axis=1, keepdims=True)
    home -= np.average(home, axis=0, weights=design.quotas)
    return float((home**2).sum(axis=1) @ np.array(design.quotas)) * design.photos_per_class
