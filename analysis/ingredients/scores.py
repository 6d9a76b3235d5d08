"""Micro-averaged precision, recall and F1: every ingredient of every photo counts once."""

import numpy as np

RESAMPLES = 1000
# No threshold that is worth having accepts more than this many ingredients per true one.
MOST_PER_TRUE = 4


def best_threshold(scores: np.ndarray, truth: np.ndarray, true_total: int) -> tuple[float, float]:
    """The F1 of the best threshold, and that threshold. Higher scores are accepted.

    `true_total` also counts true ingredients too rare to have a column.
    """
    flat = scores.ravel()
    count = min(len(flat), MOST_PER_TRUE * true_total)
    chosen = np.flatnonzero(flat >= np.partition(flat, -count)[-count])
    chosen = chosen[np.argsort(-flat[chosen])]
    ordered = flat[chosen].astype(float)
    following = np.append(ordered[1:], ordered[-1] - 1e-9)
    f1 = 2 * np.cumsum(truth.ravel()[chosen]) / (np.arange(1, len(chosen) + 1) + true_total)
    best = int(np.argmax(np.where(ordered > following, f1, -1)))  # never between equal scores
    return float(f1[best]), float(ordered[best] + following[best]) / 2


def tally(predicted: np.ndarray, truth: np.ndarray, true_counts: np.ndarray) -> np.ndarray:
    """For each photo: how many ingredients were right, were named, and are true."""
    return np.column_stack([(predicted & truth).sum(axis=1), predicted.sum(axis=1), true_counts])


def micro_scores(tallies: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """With a 95% interval for F1, from resampling whole groups of photos."""
    group = np.unique(groups, return_inverse=True)[1]
    hits, named, true = (np.bincount(group, counts) for counts in tallies.T)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(hits), size=len(hits)) for _ in range(RESAMPLES))
    resampled = [2 * hits[draw].sum() / (named[draw] + true[draw]).sum() for draw in draws]
    low, high = np.percentile(resampled, [2.5, 97.5]) if len(hits) > 1 else (np.nan, np.nan)
    return {
        "precision": hits.sum() / max(named.sum(), 1),
        "recall": hits.sum() / true.sum(),
        "f1": 2 * hits.sum() / (named + true).sum(),
        "ci_low": low,
        "ci_high": high,
    }
