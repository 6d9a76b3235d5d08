"""Regression heads on a backbone's features."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, special

MOST_CENTRES = 4000
ROWS_AT_ONCE = 2048


class KernelHead(NamedTuple):
    """Kernel ridge regression from unit vectors, with the kernel exp(sharpness * (cosine - 1))."""

    centres: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    sharpness: float

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return self.offset + _kernel(vectors, self.centres, self.sharpness) @ self.weights


def fit_kernel_head(
    vectors: np.ndarray, targets: np.ndarray, ridge: float, sharpness: float = 1
) -> KernelHead:
    """Exact up to MOST_CENTRES rows. Beyond, every row still counts, but only that many are
    centres (Nyström's method), so that time grows in step with the rows."""
    offset = targets.mean(axis=0, dtype=np.float32)
    centres = vectors[np.linspace(0, len(vectors) - 1, min(len(vectors), MOST_CENTRES), dtype=int)]
    gram, identity = _kernel(centres, centres, sharpness), np.eye(len(centres), dtype=np.float32)
    if len(centres) == len(vectors):
        weights = _solve(gram + ridge * identity, targets - offset)
    else:
        # In this basis the system is well enough conditioned for single precision.
        root = linalg.cholesky(gram.astype(float) + 1e-3 * identity, lower=True).astype(np.float32)
        left, right = ridge * identity, np.zeros((len(centres), len(offset)), np.float32)
        for start in range(0, len(vectors), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            kernel = _kernel(vectors[rows], centres, sharpness)
            mapped = linalg.solve_triangular(root, kernel.T, lower=True)
            left += mapped @ mapped.T
            right += mapped @ (targets[rows] - offset)
        weights = linalg.solve_triangular(root, _solve(left, right), lower=True, trans="T")
    return KernelHead(centres, weights, offset, sharpness)


def _kernel(first: np.ndarray, second: np.ndarray, sharpness: float) -> np.ndarray:
    return np.exp(float(sharpness) * (first @ second.T - 1))


def _solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    return linalg.cho_solve(linalg.cho_factor(matrix), right)


def logistic_scores(
    vectors: np.ndarray, truth: np.ndarray, penalty: float, queries: np.ndarray
) -> np.ndarray:
    """The queries' probabilities from a linear layer with a sigmoid for each ingredient.

    All ingredients are fitted at once, which scikit-learn does one by one. Each is scaled by its
    curvature, so that rare and common ones converge in the same few steps.
    """
    rate = ((truth.sum(axis=0) + 0.5) / (len(truth) + 1)).astype(np.float32)
    curvature = len(truth) * rate * (1 - rate)
    start = special.logit(rate)
    scale = np.vstack([np.tile(penalty + curvature / 50, (vectors.shape[1], 1)), curvature]) ** -0.5

    def layer(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = flat.reshape(scale.shape).astype(np.float32) * scale
        return values[:-1], start + values[-1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = layer(flat)
        probability = special.expit(vectors @ weights + bias)
        error = probability - truth
        value = -np.log(1 - np.abs(error) + 1e-9).sum(dtype=float)
        value += penalty / 2 * np.square(weights).sum(dtype=float)
        gradient = np.vstack([vectors.T @ error + penalty * weights, error.sum(axis=0)])
        return value, (gradient * scale).ravel().astype(float)

    options = {"maxiter": 40, "maxcor": 4, "ftol": 1e-4}
    found = optimize.minimize(
        loss, np.zeros(scale.size), jac=True, method="L-BFGS-B", options=options
    )
    weights, bias = layer(found.x)
    return special.expit(queries @ weights + bias)
