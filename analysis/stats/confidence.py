"""How confidence hangs together across classes, and whether it tracks being right."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.stats.inference import Statistic, infer, pooled_mean, wilson, with_holm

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
            test = stats.pearsonr(*both.to_numpy().T)
            low, high = test.confidence_interval()
            row |= {"r": test.statistic, "ci_low": low, "ci_high": high, "p": test.pvalue}
            if answers is not None:
                row |= _clustered_r(both, answers.loc[both.index]) | {"p_naive": test.pvalue}
        rows.append(row)
    columns = ["class", "other_class", "n", "r", "ci_low", "ci_high", "p", "p_naive"]
    return with_holm(pd.DataFrame(rows, columns=columns))


def _clustered_r(both: pd.DataFrame, answers: pd.DataFrame) -> dict[str, float]:
    x, y = stats.zscore(both.to_numpy()).T
    r = float(np.mean(x * y))
    return infer(Statistic(r, answers, (x * y - r * (x**2 + y**2) / 2) / len(x))).columns("r")


def accuracy_by_confidence(answers: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for level, given in answers.groupby("confidence"):
        accuracy = infer(pooled_mean(given, "correct"))
        rows.append((level, len(given), accuracy.value, accuracy.low, accuracy.high))
    return pd.DataFrame(rows, columns=["confidence", "n", "accuracy", "ci_low", "ci_high"])


def reliability(probability: pd.Series, right: pd.Series) -> pd.DataFrame:
    """A machine's accuracy in each tenth of the probability that it gave its own label."""
    tenth = np.minimum(probability * BINS, BINS - 1).astype(int)
    photos = pd.DataFrame({"probability": probability, "accuracy": right}).groupby(tenth)
    table = photos.mean().assign(n=photos.size()).reset_index(drop=True)
    low, high = wilson(table["accuracy"], table["n"])
    return table.assign(ci_low=low, ci_high=high)


def calibration_error(bins: pd.DataFrame) -> float:
    """The mean gap between probability and accuracy over the photos of `reliability`."""
    return float(np.average((bins["probability"] - bins["accuracy"]).abs(), weights=bins["n"]))


def discrimination(confidence: pd.Series, right: pd.Series) -> float:
    """The chance that a right answer was given with more confidence than a wrong one (AUROC)."""
    known = confidence.notna()
    ranks, hits = confidence[known].rank(), right[known] == 1
    pairs = hits.sum() * (~hits).sum()
    return float((ranks[hits].sum() - special.comb(hits.sum() + 1, 2)) / pairs) if pairs else np.nan
