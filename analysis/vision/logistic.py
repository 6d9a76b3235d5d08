"""Multinomial logistic regression with an L2 penalty, along a path of penalties.

The objective is scikit-learn's. Three things make the search fast: the rows are turned onto
their principal axes, which leaves the penalty unchanged and the problem well scaled; each
penalty starts from the last one's solution; and the folds are solved side by side, so that
they share each pass over the rows.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import eigh
from scipy.optimize import minimize
from scipy.special import softmax

from analysis.vision.problem import ROWS_AT_ONCE, Candidate, Problem

# C times the sum of the squared rows' lengths, so that one path suits any size of table.
STRENGTHS = 10 ** np.arange(1, 8.1, 0.5)
SHARED_COLUMNS = 64  # past this many, solving folds side by side only costs memory


def logistic_path(problem: Problem) -> Iterator[Candidate]:
    train, test, energy = _principal_axes(*problem.standardised(spare_columns=1))
    n_fits = problem.n_folds + 1  # the last fit leaves no fold out
    included = (problem.folds != np.arange(n_fits)[:, None]).astype(np.float32)
    weights = np.zeros((n_fits, problem.n_classes, train.shape[1]), np.float32)
    step = max(1, SHARED_COLUMNS // problem.n_classes)
    for strength in STRENGTHS:
        c = float(f"{strength / max(energy[:-1].sum(), 1):.2g}")
        for start in range(0, n_fits, step):
            batch = np.s_[start : start + step]
            weights[batch] = _solve(
                train, problem.codes, included[batch], weights[batch], energy, c
            )
        held_out = np.empty((len(train), problem.n_classes), np.float32)
        for fold in range(problem.n_folds):
            inside = problem.folds == fold
            held_out[inside] = softmax(train[inside] @ weights[fold].T, axis=1)
        yield Candidate(f"C={c:g}", held_out, softmax(test @ weights[-1].T, axis=1))


def _principal_axes(train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, ...]:
    """Both sets of rows on the training rows' axes, then each axis's sum of squares.

    The last column is all ones, for the intercept. The rows are overwritten, as a copy of a large
    table would not fit into a laptop, and so they need a column to spare.
    """
    columns = train[:, :-1]
    wide = columns.shape[1] > len(columns)
    energy, vectors = eigh(columns @ columns.T if wide else columns.T @ columns, driver="evd")
    kept = energy > 1e-6 * energy[-1]
    energy, vectors = energy[kept], vectors[:, kept]
    axes = columns.T @ (vectors / np.sqrt(energy)) if wide else vectors
    axes = np.pad(axes, ((0, 1), (0, 1)))
    for rows in (train, test):
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = rows[start : start + ROWS_AT_ONCE]
            batch[:, : axes.shape[1]] = batch @ axes
    train, test = train[:, : axes.shape[1]], test[:, : axes.shape[1]]
    train[:, -1] = test[:, -1] = 1
    return train, test, np.append(energy, len(train))


def _solve(
    rows: np.ndarray,
    codes: np.ndarray,
    included: np.ndarray,
    start: np.ndarray,
    energy: np.ndarray,
    c: float,
) -> np.ndarray:
    """The weights (fit, class, axis) of several fits, each on the rows that it includes."""
    n_fits, n_classes, n_axes = start.shape
    penalty = np.append(np.full(n_axes - 1, 1 / c), 0).astype(np.float32)
    each_row = np.arange(len(rows))

    def logits(weights: np.ndarray) -> np.ndarray:
        scores = (weights.reshape(-1, n_axes) @ rows.T).reshape(n_fits, n_classes, -1)
        # The floor keeps subnormal numbers, which are slow, out of the products.
        return np.maximum(scores - scores.max(axis=1, keepdims=True), -40)

    # The optimiser works in units in which the objective bends about equally along every axis.
    shares = softmax(logits(start), axis=1)
    bend = max(float((shares * (1 - shares)).mean()), 1e-4)
    unit = (1 / np.sqrt(bend * energy + penalty)).astype(np.float32)

    def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
        weights = position.astype(np.float32).reshape(start.shape) * unit
        scores = logits(weights)
        errors = np.exp(scores)
        totals = errors.sum(axis=1)
        losses = (np.log(totals) - scores[:, codes, each_row]) * included
        errors *= (included / totals)[:, None]
        errors[:, codes, each_row] -= included
        pull = weights * penalty
        slope = (errors.reshape(-1, len(rows)) @ rows).reshape(start.shape) + pull
        loss = losses.sum(dtype=np.float64) + (pull * weights).sum(dtype=np.float64) / 2
        return float(loss), (slope * unit).ravel().astype(np.float64)

    options = {"maxiter": 200, "maxcor": 5, "ftol": 1e-6, "gtol": 1e-3}
    found = minimize(
        objective, (start / unit).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    return found.x.reshape(start.shape) * unit
