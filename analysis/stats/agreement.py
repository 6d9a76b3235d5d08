"""Confusion matrices and agreement between two series."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.stats.inference import Statistic


def confusion(answers: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """Count and row share of every `true_class` and `label`, zeros included.

    A label that is no class, such as that for no response, gets a column of its own.
    """
    labels = [*classes, *sorted(set(answers["label"].dropna().unique()) - set(classes))]
    cells = pd.MultiIndex.from_product([classes, labels], names=["true_class", "label"])
    counts = answers.groupby(["true_class", "label"], observed=True).size()
    return with_shares(counts.reindex(cells, fill_value=0).reset_index(name="count"))


def with_shares(counts: pd.DataFrame) -> pd.DataFrame:
    totals = counts.groupby("true_class")["count"].transform("sum")
    return counts.assign(share=counts["count"] / totals)


def cohen_kappa(first: ArrayLike, second: ArrayLike) -> float:
    """Chance-corrected agreement of two series; NaN when undefined. Cohen (1960)."""
    a, b = pd.Series(np.asarray(first)), pd.Series(np.asarray(second))
    chance = (a.value_counts(normalize=True) * b.value_counts(normalize=True)).sum()
    return float((a.eq(b).mean() - chance) / (1 - chance)) if chance < 1 else math.nan


def error_consistency(answers: pd.DataFrame, other: np.ndarray) -> Statistic:
    """Kappa between `correct` and another right/wrong series (Geirhos et al. 2020)."""
    own = answers["correct"].to_numpy(float)
    kappa = cohen_kappa(own, other)
    if math.isnan(kappa):
        return Statistic(kappa, answers, np.zeros(len(own)))
    a, b, differ = own.mean(), other.mean(), np.abs(own - other)
    expected = a * (1 - b) + b * (1 - a)
    moved = (1 - 2 * b) * (own - a) + (1 - 2 * a) * (other - b)
    influence = ((1 - kappa) * moved - (differ - differ.mean())) / (expected * len(own))
    return Statistic(kappa, answers, influence)
