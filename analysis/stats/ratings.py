"""Norms and their reliability. `ratings` has participant, image and a scale's column."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from analysis.stats.inference import ALPHA, NO_VARIANCE, Z, codes

# Split-half reliability is the mean of many splits. A large study needs fewer to be steady.
FEWEST_SPLITS, MOST_SPLITS, RATINGS_IN_ALL_SPLITS = 10, 200, 1_000_000


def norms(ratings: pd.DataFrame, column: str, ends: tuple[float, float]) -> pd.DataFrame:
    """Each photo's mean, with Student's interval over its raters, which stops at the `ends`.

    That a photo's few ratings are all alike does not make its mean certain. Its interval takes the
    spread of the ratings around their means over all photos, and is missing if they have none.
    """
    table = ratings.groupby("image")[column].agg(n="count", mean="mean", sd="std").reset_index()
    variance, freedom = table["sd"] ** 2, table["n"] - 1
    pooled = (variance * freedom).sum() / max(freedom.sum(), 1)
    alike = variance <= NO_VARIANCE
    variance = variance.mask(alike, pooled if pooled > NO_VARIANCE else math.nan)
    freedom = freedom.mask(alike, freedom.sum())
    margin = special.stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance / table["n"])
    low, high = table["mean"] - margin, table["mean"] + margin
    return table.assign(ci_low=low.clip(*ends), ci_high=high.clip(*ends))


def raters_per_photo(ratings: pd.DataFrame) -> float:
    """The harmonic mean, as a mean's error goes with one over the number of its raters."""
    return float(1 / np.mean(1 / np.bincount(codes(ratings["image"]))))


def pearson(first: ArrayLike, second: ArrayLike) -> float:
    """NaN for fewer than three pairs, or where one side never varies."""
    pairs = np.array([first, second], float)
    if pairs.shape[1] < 3 or not pairs.var(axis=1).min() > NO_VARIANCE:
        return math.nan
    return float(np.corrcoef(pairs)[0, 1])


def fisher_interval(r: float, pairs: int) -> tuple[float, float]:
    if pairs < 4:
        return math.nan, math.nan
    centre, margin = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), Z / math.sqrt(pairs - 3)
    return math.tanh(centre - margin), math.tanh(centre + margin)


def split_half(ratings: pd.DataFrame, column: str, seed: int) -> float:
    """The correlation of the photos' means from two halves of their raters, stepped up to all
    raters by Spearman and Brown's formula.

    People are put in a random order, and each photo's raters are halved in that order. So where
    everybody rated everything, the halves are two separate groups of people.
    """
    ratings = ratings[ratings["image"].duplicated(keep=False)]
    if ratings.empty:
        return math.nan
    values = ratings[column].to_numpy(float)
    photo, person = codes(ratings["image"]), codes(ratings["participant"])
    sizes, people = np.bincount(photo), person.max() + 1
    # Once the ratings are sorted by photo, these are where each photo's two halves begin.
    starts = np.cumsum(sizes) - sizes
    halves = np.column_stack([starts, starts + sizes // 2]).ravel()
    counts = np.diff(halves, append=len(values))
    random, found = np.random.default_rng(seed), []
    for _ in range(np.clip(RATINGS_IN_ALL_SPLITS // len(values), FEWEST_SPLITS, MOST_SPLITS)):
        order = np.argsort(photo * people + random.permutation(people)[person])
        means = np.add.reduceat(values[order], halves) / counts
        found.append(pearson(means[::2], means[1::2]))
    r = pd.Series(found).mean()
    return float(2 * r / (1 + r)) if r > -1 else math.nan


def retest(ratings: pd.DataFrame, repeats: pd.DataFrame, column: str) -> tuple[float, int]:
    """The correlation of people's first and second ratings of a photo, and the number of pairs."""
    keys = ["participant", "image"]
    pairs = ratings[[*keys, column]].merge(repeats[[*keys, column]], on=keys).dropna()
    return pearson(pairs.iloc[:, 2], pairs.iloc[:, 3]), len(pairs)


def correlations(means: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Between each two scales, over the photos that have a mean on both."""
    rows = []
    for first, second in combinations(means, 2):
        one, other = means[first].align(means[second], join="inner")
        r = pearson(one, other)
        rows.append((first, second, len(one), r, *fisher_interval(r, len(one))))
    return pd.DataFrame(rows, columns=["first", "second", "photos", "r", "ci_low", "ci_high"])
