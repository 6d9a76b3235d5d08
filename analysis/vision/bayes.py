"""Gaussian naive Bayes, with every fold's model taken from one pass over the rows."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from analysis.vision.problem import Candidate, Problem

# Added to every variance, as a share of the column's. Without it, a colour that one class
# never shows in training would rule that class out for good.
SMOOTHING = (1.0, 0.1, 0.01, 0.001)


def bayes_path(problem: Problem) -> Iterator[Candidate]:
    train, test = problem.standardised()
    # For each fold, class and column: the sums of 1, x and x squared.
    sums = np.zeros((problem.n_folds, 3, problem.n_classes, train.shape[1]))
    for fold, code in set(zip(problem.folds, problem.codes, strict=True)):
        rows = train[(problem.folds == fold) & (problem.codes == code)].astype(np.float64)
        sums[fold, 0, code] = len(rows)
        sums[fold, 1:, code] = rows.sum(axis=0), np.einsum("ij,ij->j", rows, rows)
    total = sums.sum(axis=0)
    for smoothing in SMOOTHING:
        held_out = np.empty((len(train), problem.n_classes), np.float32)
        for fold in range(problem.n_folds):
            inside = problem.folds == fold
            held_out[inside] = _posterior(total - sums[fold], smoothing, train[inside])
        yield Candidate(
            f"var_smoothing={smoothing:g}", held_out, _posterior(total, smoothing, test)
        )


def _posterior(sums: np.ndarray, smoothing: float, rows: np.ndarray) -> np.ndarray:
    counts = np.maximum(sums[0], 1e-300)  # a class may be missing from a fold's training rows
    means = sums[1] / np.maximum(counts, 1)
    precisions = 1 / (sums[2] / np.maximum(counts, 1) - means**2 + smoothing)
    offsets = np.log(counts[:, 0]) + (np.log(precisions) - means**2 * precisions).sum(axis=1) / 2
    offsets[counts[:, 0] < 1] = -1e300
    values = rows.astype(np.float64)
    scores = values @ (means * precisions).T + offsets
    scores -= np.square(values, out=values) @ precisions.T / 2
    return softmax(scores, axis=1).astype(np.float32)
