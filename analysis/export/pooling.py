"""Making answers coarse enough that none points to a handful of people."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from statistics import median_low
from typing import Any

SMALLEST_GROUP = 5
# Not "other", which many questions offer as a choice with a meaning of its own.
POOLED = "pooled"

Profile = tuple[Any, ...]


def pooled(counts: Mapping[str, int]) -> dict[str, str | None]:
    """What each category becomes. A pool that is rare itself would hide nobody, so it is empty."""
    rare = {value for value, people in counts.items() if people < SMALLEST_GROUP}
    pool = POOLED if sum(counts[value] for value in rare) >= SMALLEST_GROUP else None
    return {value: pool if value in rare else value for value in counts}


def banded(counts: Mapping[int, int]) -> dict[int, int | None]:
    """What each number becomes: the median of a band of neighbours that is large enough."""
    bands: list[Counter[int]] = [Counter()]
    for value in sorted(counts):
        if bands[-1].total() >= SMALLEST_GROUP:
            bands.append(Counter())
        bands[-1][value] = counts[value]
    if bands[-1].total() < SMALLEST_GROUP:
        rest = bands.pop()
        if not bands:
            return dict.fromkeys(counts)
        bands[-1].update(rest)
    medians = [median_low(band.elements()) for band in bands]
    return {value: median for band, median in zip(bands, medians, strict=True) for value in band}


def by_arm(
    coarsen: Callable[[Any], Mapping[Any, Any]], counts: Mapping[tuple[str, Any], int]
) -> dict[tuple[str, Any], Any]:
    """By arm and value. Readers see the arm, so what is rare there is rare."""
    arms: dict[str, dict[Any, int]] = defaultdict(dict)
    for (arm, value), people in counts.items():
        if value is not None:
            arms[arm][value] = people
    return {(arm, old): new for arm in arms for old, new in coarsen(arms[arm]).items()}


def shortened(counts: Mapping[Profile, int]) -> dict[Profile, Profile]:
    """Each combination of answers, emptied from the one with which it becomes rare.

    This is k-anonymity by local suppression, where an empty cell may stand for any answer.
    """
    sharing: Counter[Profile] = Counter()
    for profile, people in counts.items():
        for length in range(1, len(profile) + 1):
            sharing[profile[:length]] += people
    return {
        profile: tuple(
            answer if sharing[profile[:length]] >= SMALLEST_GROUP else None
            for length, answer in enumerate(profile, start=1)
        )
        for profile in counts
    }
