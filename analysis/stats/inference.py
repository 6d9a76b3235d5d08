"""Intervals and tests that treat the person as the unit, and the photo too where it is shared."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from analysis.vision import scores

ALPHA = 0.05
Z = float(special.ndtri(1 - ALPHA / 2))
# Below this, a variance is rounding error: everyone gave the same value.
NO_VARIANCE = 1e-20
# A test on fewer people than this, or on a smaller group, is never reported as a finding.
FEWEST_PEOPLE, FEWEST_IN_GROUP = 10, 5
# The lowest and the highest value of a share; and of a difference of shares, a kappa or an r.
SHARE, SIGNED = (0.0, 1.0), (-1.0, 1.0)


@dataclass(frozen=True)
class Estimate:
    """A value with a t distribution around it. What cannot be known is NaN."""

    value: float = math.nan
    se: float = math.nan
    df: float = math.nan
    limits: tuple[float, float] = (-math.inf, math.inf)

    def within(self, limits: tuple[float, float]) -> "Estimate":
        """With few people, a t interval can reach past what the value can be. This one stops."""
        return replace(self, limits=limits)

    @property
    def margin(self) -> float:
        return float(special.stdtrit(self.df, 1 - ALPHA / 2)) * self.se

    @property
    def low(self) -> float:
        return float(np.clip(self.value - self.margin, *self.limits))

    @property
    def high(self) -> float:
        return float(np.clip(self.value + self.margin, *self.limits))

    def p(self, null: float = 0.0) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.value - null) / self.se))

    def columns(self, name: str, null: float = 0.0) -> dict[str, float]:
        return {name: self.value, "ci_low": self.low, "ci_high": self.high, "p": self.p(null)}


@dataclass(frozen=True)
class Statistic:
    """A value from one group of people, and how far each of their answers moved it."""

    value: float
    answers: pd.DataFrame
    influence: np.ndarray

    def __mul__(self, factor: float) -> "Statistic":
        return Statistic(self.value * factor, self.answers, self.influence * factor)


def codes(column: pd.Series) -> np.ndarray:
    return pd.factorize(column)[0]


def pictures(answers: pd.DataFrame) -> pd.Series:
    """Each answer's photo as a unit of the sample, in which a picture's versions are one."""
    return answers["picture" if "picture" in answers else "image"]


def sums_by(group: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(group, column) for column in rows.T])


def mean_of_people(answers: pd.DataFrame, values: ArrayLike) -> Statistic:
    """The mean of the participants' means."""
    if answers.empty:
        return Statistic(math.nan, answers, np.empty(0))
    person, numbers = codes(answers["participant"]), np.asarray(values, float)
    sizes = np.bincount(person)
    weights = 1 / (sizes[person] * len(sizes))
    mean = float(np.mean(np.bincount(person, numbers) / sizes))
    return Statistic(mean, answers, weights * (numbers - mean))


def pooled_mean(answers: pd.DataFrame, column: str) -> Statistic:
    """The mean over answers, for subsets of which people give unequal numbers."""
    values = answers[column].to_numpy(float)
    mean = float(values.mean()) if len(values) else np.nan
    return Statistic(mean, answers, (values - mean) / len(values))


def pooled_share(answers: pd.DataFrame, column: str) -> Estimate:
    """The share of answers with a 1 in `column`."""
    return infer(pooled_mean(answers, column)).within(SHARE)


def infer(*parts: Statistic, photos: bool = True) -> Estimate:
    """The sum of statistics from separate groups of people, with its error.

    One mean gives Student's t over participants, and a difference gives Welch's. Where several
    people judged a photo, the variance that they share is added (Cameron, Gelbach and Miller 2011).
    """
    value = sum(part.value for part in parts)
    pieces: list[tuple[float, float]] = []
    for part in parts:
        sums = np.bincount(codes(part.answers["participant"]), part.influence)
        if len(sums) < 2:
            return Estimate(value)
        pieces.append((float(sums @ sums) * len(sums) / (len(sums) - 1), len(sums) - 1))
    if photos:
        photo = codes(pd.concat([pictures(part.answers) for part in parts]))
        influence = np.concatenate([part.influence for part in parts])
        pieces.append((float(photo_covariance(influence[:, None], photo)[0, 0]), photo.max()))
    return combine(value, pieces)


def combine(value: float, pieces: list[tuple[float, float]]) -> Estimate:
    """Add (variance, degrees of freedom) pieces by Satterthwaite's rule."""
    variance = sum(piece for piece, _ in pieces)
    if not variance > NO_VARIANCE:
        return Estimate(value)
    df = variance**2 / sum(piece**2 / df for piece, df in pieces if piece > 0)
    return Estimate(value, math.sqrt(variance), df)


def photo_covariance(influence: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """What different people's answers to one photo add to a covariance; never negative."""
    count, width = photo.max() + 1, influence.shape[1]
    if count in (1, len(photo)):
        return np.zeros((width, width))
    sums = sums_by(photo, influence)
    values, vectors = np.linalg.eigh(sums.T @ sums * count / (count - 1) - influence.T @ influence)
    return (vectors * values.clip(min=0)) @ vectors.T


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's (1979) adjusted p-values. A missing one stays missing and is not counted.

    statsmodels has this too, but collects garbage on every call, which slows a report.
    """
    raw = np.asarray(p, float)
    tests = np.isfinite(raw).sum()
    smallest_first = np.argsort(raw)[:tests]
    multiplied = raw[smallest_first] * np.arange(tests, 0, -1)
    adjusted = np.full(len(raw), np.nan)
    adjusted[smallest_first] = np.maximum.accumulate(multiplied).clip(max=1)
    return adjusted


def holm_beside(planned: pd.Series, p: pd.Series) -> pd.Series:
    """A planned test stands alone, and the others are corrected among themselves."""
    return p.where(planned, holm(p.mask(planned)))


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(p_holm=holm(table["p"]))


def wilson(share: ArrayLike, n: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's interval for a share of independent trials, such as a machine's photos."""
    hits = np.multiply(share, n).round(6)
    return np.vectorize(_wilson, otypes=[float, float])(hits, n)


def _wilson(hits: float, n: int) -> tuple[float, float]:
    """Where ties make `hits` a fraction, the interval covers the whole numbers on both sides."""
    return scores.wilson(math.floor(hits), n)[0], scores.wilson(math.ceil(hits), n)[1]
