"""Gaussian naive Bayes, fitted once for each fold and then smoothed more or less."""

from collections.abc import Iterator

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.utils import gen_batches

from analysis.vision.problem import ROWS_AT_ONCE, Candidate, Problem

# Added to every variance, as a share of the column's. Without it, a colour that one class
# never shows in training would rule that class out for good.
SMOOTHING = (1.0, 0.1, 0.01, 0.001)


def bayes_path(problem: Problem) -> Iterator[Candidate]:
    train, test = problem.standardised()
    held_out = np.zeros((len(SMOOTHING), len(train), problem.n_classes), np.float32)
    if problem.n_folds > 1:
        for fold in range(problem.n_folds):
            inside = problem.folds == fold
            model = _fitted(train, problem.codes, np.flatnonzero(~inside))
            held_out[:, inside] = _probabilities(model, train[inside], problem.n_classes)
    model = _fitted(train, problem.codes, np.arange(len(train)))
    tested = _probabilities(model, test, problem.n_classes)
    for index, smoothing in enumerate(SMOOTHING):
        yield Candidate(f"var_smoothing={smoothing:g}", held_out[index], tested[index])


def _fitted(train: np.ndarray, codes: np.ndarray, chosen: np.ndarray) -> GaussianNB:
    model, classes = GaussianNB(var_smoothing=0), np.unique(codes[chosen])
    for batch in gen_batches(len(chosen), ROWS_AT_ONCE):
        model.partial_fit(train[chosen[batch]].astype(np.float64), codes[chosen[batch]], classes)
    return model


def _probabilities(model: GaussianNB, rows: np.ndarray, n_classes: int) -> np.ndarray:
    """By smoothing, row and class. A class that the model never saw gets 0."""
    found = np.zeros((len(SMOOTHING), len(rows), n_classes), np.float32)
    variances = model.var_
    for index, smoothing in enumerate(SMOOTHING):
        model.var_ = variances + smoothing
        for start in range(0, len(rows), ROWS_AT_ONCE):
            batch = slice(start, start + ROWS_AT_ONCE)
            found[index, batch][:, model.classes_] = model.predict_proba(rows[batch])
    return found
