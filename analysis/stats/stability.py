"""How stable a ranking or a map is, and how many more people would settle it.

Stability is the correlation to expect with the result of another study of the same size. This
module is plain Python, as the Live page uses it. `split_half` measures it from fitted results.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

SETTLED = 0.9
# Below this, the people needed could be ten times more or fewer than we would say.
TOO_LOW_TO_PROJECT = 0.2
FEWEST_PEOPLE = 4
# A map is about as stable as this many separate means for each photo would be. The number was
# found by trial, and benchmarks/comparing.py checks the estimate that it gives.
UNKNOWNS_PER_MAPPED_PHOTO = 5
# How far that estimate can miss with ten people.
ESTIMATE_OFF_BY = 0.2


class Stability(NamedTuple):
    value: float
    people: int

    def with_people(self, people: float) -> float:
        """By the formula of Spearman and Brown."""
        signal = self.value * people / self.people
        return signal / (signal + 1 - self.value)

    @property
    def more_people(self) -> int | None:
        """To reach SETTLED. None if it is too early to tell."""
        if not self.value >= TOO_LOW_TO_PROJECT:
            return None
        factor = SETTLED / (1 - SETTLED) * (1 - self.value) / self.value
        return max(0, math.ceil(self.people * (factor - 1)))

    def in_words(self, result: str, noun: str = "people") -> str:
        """`result` is "ranking" or "map". `noun` is what `people` counts."""
        if math.isnan(self.value):
            return f"There are too few answers to say how stable the {result} is."
        so_far = (
            f"The {result} has a stability of {self.value:.2f}: another {self.people:,} {noun} "
            f"would give one that correlates with it about that well."
        )
        if self.more_people is None:
            return f"{so_far} That is too low to say how many more would settle it."
        if not self.more_people:
            return f"{so_far} At {SETTLED} or more we call it settled."
        needed = f"{so_far} Roughly {self.more_people:,} more would settle it, at {SETTLED}."
        if self.more_people <= self.people:
            return needed
        return (
            f"{needed} This early, that number can be several times too high or too low, so first "
            f"add {self.people:,} {noun} and look again."
        )


def estimate_in_words(value: float, result: str) -> str:
    """For an estimate made without a fit, which is too rough to count people by."""
    if math.isnan(value):
        return Stability(value, 0).in_words(result)
    return (
        f"By a quick estimate, the {result} has a stability of about {value:.1f}, where {SETTLED} "
        f"counts as settled. With few people that can be off by {ESTIMATE_OFF_BY}. To learn how "
        "many more people it takes, make the report under Results, which measures it."
    )


def unknowns(photos: int, photos_per_item: int) -> float:
    """How many separate numbers the answers must fix."""
    if photos_per_item == 2:
        return photos
    return min(UNKNOWNS_PER_MAPPED_PHOTO * photos, math.comb(photos, 2) / 2)


def expected_stability(agreement: float, votes_per_unknown: float) -> float:
    """`agreement` is the correlation between two people's votes on one photo, or on one pair."""
    return Stability(agreement, 1).with_people(votes_per_unknown) if agreement else 0.0


def agreement_of(votes: Iterable[tuple[Hashable, Hashable, float]]) -> tuple[float, int]:
    """From (subject, person, vote less its mean by chance): that correlation, and the number of
    votes, of which one person's on one subject count as one. NaN if no subject has two."""
    given: dict[tuple[Hashable, Hashable], list[float]] = defaultdict(list)
    for subject, person, vote in votes:
        given[subject, person].append(vote)
    sums: dict[Hashable, float] = defaultdict(float)
    squares, count = 0.0, len(given)
    for (subject, _), own in given.items():
        mean = sum(own) / len(own)
        sums[subject] += mean
        squares += mean**2
    products = sum(total**2 for total in sums.values()) - squares
    couples = sum(n * (n - 1) for n in Counter(subject for subject, _ in given).values())
    if not (couples and squares):
        return math.nan, count
    return min(1, max(0, products / couples / (squares / count))), count
