"""Accuracy of groups of people, split by their answers to the questionnaire."""

import numpy as np
import pandas as pd
from scipy import stats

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
        lows, highs = scores[side == 0], scores[side == 1]
        for column, true_class in enumerate(accuracy.columns):
            low, high = (group[~np.isnan(group)] for group in (lows[:, column], highs[:, column]))
            rows.append((question, true_class, *_compare(low, high)))
    return with_holm(pd.DataFrame(rows, columns=COLUMNS))


def _compare(low: np.ndarray, high: np.ndarray) -> tuple[float, ...]:
    u = p = np.nan
    if len(low) and len(high):
        u, p = stats.mannwhitneyu(low, high, method="asymptotic")
    means = [group.mean() if len(group) else np.nan for group in (low, high)]
    spreads = [group.std(ddof=1) if len(group) > 1 else np.nan for group in (low, high)]
    return len(low), len(high), *means, *spreads, u, p
