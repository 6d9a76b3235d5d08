"""Accuracy of groups of people, split by their answers to the questionnaire."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.inference import with_holm

COLUMNS = [
    *("question", "true_class", "n_low", "n_high", "mean_low", "mean_high", "sd_low", "sd_high"),
    *("u", "p"),
]


def group_comparisons(accuracy: pd.DataFrame, splits: pd.DataFrame) -> pd.DataFrame:
    """Two-sided Mann-Whitney tests, with tie and continuity corrections; `u` is the low group's.

    Both tables have a row per participant. `accuracy` has a column per class, and `splits` one
    per question: 1 for high, 0 for low, and missing for neither.
    """
    # Rounded, so that equal shares reached by different sums still tie.
    scores = accuracy.to_numpy().round(12)
    rows = []
    for question, side in splits.reindex(accuracy.index).items():
        found = _compare(scores[side == 0], scores[side == 1])
        rows += [(question, *row) for row in zip(accuracy.columns, *found, strict=True)]
    return with_holm(pd.DataFrame(rows, columns=COLUMNS))


def _compare(low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    """The rest of `COLUMNS`, each with a value for every column of the two groups' scores."""
    groups = np.ma.masked_invalid(low), np.ma.masked_invalid(high)
    sizes = [group.count(axis=0) for group in groups]
    means = [np.ma.filled(group.mean(axis=0), np.nan) for group in groups]
    spreads = [np.ma.filled(group.std(axis=0, ddof=1), np.nan) for group in groups]
    tests = [
        _mann_whitney(a.compressed(), b.compressed())
        for a, b in zip(groups[0].T, groups[1].T, strict=True)
    ]
    return [*sizes, *means, *spreads, *np.transpose(tests)]


def _mann_whitney(low: np.ndarray, high: np.ndarray) -> tuple[float, float]:
    """U and p, as SciPy gives them. Loading scipy.stats would hold up a report's first figures."""
    pairs, people = len(low) * len(high), len(low) + len(high)
    if not pairs:
        return np.nan, np.nan
    _, places, ties = np.unique(np.r_[low, high], return_inverse=True, return_counts=True)
    mean_ranks = ties.cumsum() - (ties - 1) / 2
    u = mean_ranks[places[: len(low)]].sum() - len(low) * (len(low) + 1) / 2
    variance = pairs / 12 * (people + 1 - (ties**3 - ties).sum() / (people * (people - 1)))
    if len(ties) == 1:
        return u, 1.0
    return u, min(1.0, 2 * special.ndtr((0.5 - abs(u - pairs / 2)) / np.sqrt(variance)))
