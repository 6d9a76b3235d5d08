"""Tune a classifier by cross-validation on training rows, and label test rows with it.

Each model walks a path of settings, from the most cautious to the most flexible, and gives
for each one its out-of-fold and its test probabilities. All models share the folds and the
score, so their cross-validated accuracies can be compared.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from analysis.vision.bayes import bayes_path
from analysis.vision.cores import Item, Result, side_by_side, single_threaded_blas
from analysis.vision.forest import forest_path
from analysis.vision.logistic import logistic_path
from analysis.vision.problem import Candidate, Problem

FOLDS = 5
PATIENCE = 2  # a path is left after this many settings in a row that are no better
SMALL_MATRIX = 10_000_000  # below this many cells, BLAS threads cost more than they save
FEW_ROWS = 2000  # fits on no more than this many run side by side
PATHS: dict[str, Callable[[Problem], Iterator[Candidate]]] = {
    "nb": bayes_path,
    "log": logistic_path,
    "rf": forest_path,
}


@dataclass(frozen=True)
class Fit:
    classes: np.ndarray
    setting: str
    cv_accuracy: float | None
    cv_loss: float | None
    cv_labels: np.ndarray
    probabilities: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        return self.classes[self.probabilities.argmax(axis=1)]


def make_folds(labels: ArrayLike, groups: ArrayLike | None = None, seed: int = 0) -> np.ndarray:
    """Each row's fold: classes are spread evenly, and a group stays in one fold.

    Groups are given up only where they leave nothing to score, as when every class is
    one group.
    """
    codes = np.unique(np.asarray(labels), return_inverse=True)[1]
    if groups is not None:
        folds = deal_groups(groups, FOLDS, seed, codes)
        if _scorable(codes, folds).any():
            return folds
    return deal_groups(np.arange(len(codes)), FOLDS, seed, codes)


def deal_groups(
    groups: ArrayLike, n_folds: int, seed: int, codes: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold. Groups stay whole, and the largest are dealt first.

    A group joins the fold with the fewest rows of its classes, which `codes` numbers from 0.
    Among equals, it joins the smallest.
    """
    _, owners, sizes = np.unique(np.asarray(groups), return_inverse=True, return_counts=True)
    codes = np.zeros(len(owners), int) if codes is None else codes
    members = np.split(np.argsort(owners, kind="stable"), sizes.cumsum()[:-1])
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    folds = np.zeros(len(owners), int)
    loads = np.zeros((n_folds, codes.max(initial=0) + 1), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        rows = members[group]
        fold = np.lexsort((loads.sum(axis=1), loads[:, codes[rows]].sum(axis=1)))[0]
        folds[rows] = fold
        np.add.at(loads[fold], codes[rows], 1)
    return folds


def fit(
    model: str,
    train: ArrayLike,
    labels: ArrayLike,
    folds: np.ndarray,
    test: ArrayLike | None = None,
    seed: int = 0,
    quick: bool = False,
    one_unit: bool = False,
) -> Fit:
    """Fit `nb`, `log` or `rf` at the setting with the lowest cross-validated Brier score.

    `quick` grows a smaller forest, for tables of many fits where a point matters little.
    `one_unit` scales all columns alike, which keeps the distances that an embedding has learnt.
    """
    train = np.asarray(train, np.float32)
    test = train[:0] if test is None else np.asarray(test, np.float32)
    classes, codes = np.unique(np.asarray(labels), return_inverse=True)
    folds = np.unique(folds, return_inverse=True)[1]
    scored = _scorable(codes, folds)
    problem = Problem(train, codes, folds, test, seed, quick, one_unit)
    with single_threaded_blas() if train.size < SMALL_MATRIX else nullcontext():
        best, loss = _best(PATHS[model](problem), codes, scored)
    guesses = best.held_out.argmax(axis=1)
    accuracy = float((guesses == codes)[scored].mean()) if scored.any() else None
    return Fit(classes, best.setting, accuracy, loss, classes[guesses], best.test)


@contextmanager
def each_fit(
    work: Callable[[Item], Result], items: Iterable[Item], n_rows: int
) -> Iterator[Iterator[Result]]:
    """The results of several fits, in order. A large fit fills the cores and the memory alone."""
    if n_rows > FEW_ROWS:
        yield map(work, items)
        return
    with side_by_side(work, items) as results:
        yield results


def _scorable(codes: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """The rows whose class also occurs outside their fold; no model can get the others."""
    counts = np.zeros((folds.max() + 1, codes.max() + 1), int)
    np.add.at(counts, (folds, codes), 1)
    return counts[folds, codes] < counts.sum(axis=0)[codes]


def _best(
    path: Iterator[Candidate], codes: np.ndarray, scored: np.ndarray
) -> tuple[Candidate, float | None]:
    if not scored.any():
        return list(path)[-1], None
    best = next(path)
    lowest, worse = _brier(best.held_out[scored], codes[scored]), 0
    for candidate in path:
        loss = _brier(candidate.held_out[scored], codes[scored])
        if loss < lowest:
            best, lowest, worse = candidate, loss, 0
        elif (worse := worse + 1) == PATIENCE:
            break
    return best, lowest


def _brier(probabilities: np.ndarray, codes: np.ndarray) -> float:
    """Steadier than accuracy on few photos and, unlike log loss, not ruled by one outlier."""
    of_truth = probabilities[np.arange(len(codes)), codes]
    return float(np.mean((probabilities**2).sum(axis=1) - 2 * of_truth + 1, dtype=np.float64))
