"""How confidence hangs together across classes, and whether it tracks being right."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.inference import (
    SIGNED,
    Estimate,
    Statistic,
    infer,
    pooled_share,
    wilson,
    with_holm,
)
from analysis.stats.ratings import fisher_interval, pearson
from analysis.stats.sandwich import least_squares

BINS = 10


def correlations(ratings: pd.DataFrame, answers: pd.DataFrame | None = None) -> pd.DataFrame:
    """Pearson's r for each pair of columns.

    The rows of `ratings` are participants, or else `answers`, whose clustering is allowed for.
    """
    rows = []
    for first, second in combinations(ratings.columns, 2):
        both = ratings[[first, second]].dropna()
        row = {"class": first, "other_class": second, "n": len(both)}
        if len(both) > 3 and (both.std() > 1e-9).all():
            r, freedom = pearson(both[first], both[second]), len(both) - 2
            low, high = fisher_interval(r, len(both))
            # Student's test of r, in a form that also holds where r is 1.
            p = float(special.betainc(freedom / 2, 0.5, 1 - r**2))
            row |= {"r": r, "ci_low": low, "ci_high": high, "p": p}
            if answers is not None:
                row |= _clustered_r(both, answers.loc[both.index]) | {"p_naive": p}
        rows.append(row)
    columns = ["class", "other_class", "n", "r", "ci_low", "ci_high", "p", "p_naive"]
    return with_holm(pd.DataFrame(rows, columns=columns))


def _clustered_r(both: pd.DataFrame, answers: pd.DataFrame) -> dict[str, float]:
    x, y = ((both - both.mean()) / both.std(ddof=0)).to_numpy().T
    r = float(np.mean(x * y))
    influence = (x * y - r * (x**2 + y**2) / 2) / len(x)
    return infer(Statistic(r, answers, influence)).within(SIGNED).columns("r")


def accuracy_by_confidence(answers: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for level, given in answers.groupby("confidence"):
        accuracy = pooled_share(given, "correct")
        rows.append((level, len(given), accuracy.value, accuracy.low, accuracy.high))
    return pd.DataFrame(rows, columns=["confidence", "n", "accuracy", "ci_low", "ci_high"])


def accuracy_per_step(answers: pd.DataFrame) -> Estimate:
    """How much accuracy rises with each step of confidence, in a linear model."""
    rated = answers.dropna(subset="confidence")
    if rated["confidence"].nunique() < 2:
        return Estimate()
    x = np.column_stack([np.ones(len(rated)), rated["confidence"]])
    model = least_squares(rated, x, rated["correct"].to_numpy(float), np.ones(len(rated)))
    return model.robust(1).within(SIGNED)


def reliability(probability: pd.Series, right: pd.Series) -> pd.DataFrame:
    """A machine's accuracy in each tenth of the probability that it gave its own label."""
    tenth = np.minimum(probability * BINS, BINS - 1).astype(int)
    photos = pd.DataFrame({"probability": probability, "accuracy": right}).groupby(tenth)
    table = photos.mean().assign(n=photos.size()).reset_index(drop=True)
    low, high = wilson(table["accuracy"], table["n"])
    return table.assign(ci_low=low, ci_high=high)


def discrimination(confidence: pd.Series, right: pd.Series) -> float:
    """The chance that a right answer was given with more confidence than a wrong one (AUROC)."""
    known = confidence.notna()
    ranks, hits = confidence[known].rank(), right[known] == 1
    pairs = hits.sum() * (~hits).sum()
    if not pairs:
        return np.nan
    # Mann and Whitney's U: the ranks of the right answers, less those among themselves.
    pairs_won = ranks[hits].sum() - special.comb(hits.sum() + 1, 2)
    return float(pairs_won / pairs)
