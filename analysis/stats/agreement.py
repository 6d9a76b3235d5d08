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
    labels = pd.Index([*classes, *sorted(set(answers["label"].dropna().unique()) - set(classes))])
    row = pd.Index(classes).get_indexer(answers["true_class"])
    column = labels.get_indexer(answers["label"])
    cell = (row * len(labels) + column)[(row >= 0) & (column >= 0)]
    counts = np.bincount(cell, minlength=len(classes) * len(labels)).reshape(-1, len(labels))
    totals = counts.sum(axis=1, keepdims=True)
    return pd.DataFrame(
        {
            "true_class": pd.Index(classes).repeat(len(labels)),
            "label": np.tile(labels, len(classes)),
            "count": counts.ravel(),
            "share": (counts / np.where(totals, totals, np.nan)).ravel(),
        }
    )


def with_shares(counts: pd.DataFrame) -> pd.DataFrame:
    totals = counts.groupby("true_class")["count"].transform("sum")
    return counts.assign(share=counts["count"] / totals)


def cohen_kappa(first: ArrayLike, second: ArrayLike) -> float:
    """Chance-corrected agreement of two series; NaN when undefined. Cohen (1960)."""
    a, b = np.asarray(first), np.asarray(second)
    chance = sum(np.mean(a == value) * np.mean(b == value) for value in pd.unique(a))
    return float((np.mean(a == b) - chance) / (1 - chance)) if len(a) and chance < 1 else math.nan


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
