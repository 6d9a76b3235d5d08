"""How well features of a photo, or the factors ticked, predict its class and people's label."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from analysis.stats.inference import codes, infer, pooled_mean
from analysis.vision.catalogue import EVF_NAMES, PAPER_SETS
from analysis.vision.cores import on_one_core, single_threaded_blas
from analysis.vision.fitting import FOLDS, PATHS, fit, make_folds

COMPONENTS = 32
# Enough for intervals of about two points either way. The time grows with the answers.
MOST_ANSWERS = 3000
ROWS_AT_ONCE = 200
COLUMNS = [
    *("features", "model", "target", "n", "accuracy", "baseline"),
    *("gain", "gain_low", "gain_high"),
]


def separate_folds(answers: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The answers to use and their folds, such that no person and no photo is in two folds.

    A photo goes to the fold of one of the people who judged it, and its answers from other
    folds are set aside. Otherwise a model could score by recognising the photo. Classes and
    labels are spread evenly, as uneven folds push a model that knows nothing below chance.
    """
    person, photo, truth = (codes(answers[name]) for name in ("participant", "image", "true_class"))
    first_answers = np.unique(person, return_index=True)[1]
    folds = make_folds(codes(answers["label"]), person, seed)[first_answers][person]
    judges = np.zeros((photo.max() + 1, FOLDS), int)
    np.add.at(judges, (photo, folds), 1)
    homes, loads = np.zeros(len(judges), int), np.zeros((truth.max() + 1, FOLDS))
    classes = truth[np.unique(photo, return_index=True)[1]]
    # Photos that have no choice go first, so that the others can even things out.
    for own in np.argsort((judges > 0).sum(axis=1), kind="stable"):
        homes[own] = fold = np.where(judges[own], loads[classes[own]], np.inf).argmin()
        loads[classes[own], fold] += judges[own, fold]
    kept = folds == homes[photo]
    return answers[kept], folds[kept]


def sampled(answers: pd.DataFrame, folds: np.ndarray, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """At most MOST_ANSWERS, drawn evenly from each fold's classes and labels."""
    if len(answers) <= MOST_ANSWERS:
        return answers, folds
    ties = np.random.default_rng(seed).random(len(answers))
    order = np.lexsort((ties, codes(answers["label"]), codes(answers["true_class"]), folds))
    chosen = np.sort(order[np.linspace(0, len(order) - 1, MOST_ANSWERS).astype(int)])
    return answers.iloc[chosen], folds[chosen]


def feature_sets(
    features: Mapping[str, np.ndarray], rows: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """Each single explicit feature, each set, and the original study's sets together."""
    order = sorted(features, key=lambda name: [*PAPER_SETS, name].index(name))
    scaled = {name: _standardised(_rows_of(features[name], rows)) for name in order}
    sets = {}
    if "evf" in scaled and scaled["evf"].shape[1] == len(EVF_NAMES):
        sets = {f"evf_{name}": scaled["evf"][:, [place]] for place, name in enumerate(EVF_NAMES)}
    sets |= {name: _narrowed(matrix, seed) for name, matrix in scaled.items()}
    if set(PAPER_SETS) <= set(scaled):
        sets["all"] = _narrowed(np.hstack([scaled[name] for name in PAPER_SETS]), seed)
    return sets


def _rows_of(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A mapped file is opened anew for each few rows, or most of it would stay in memory."""
    if not isinstance(matrix, np.memmap):
        return matrix[rows]
    found = np.empty((len(rows), matrix.shape[1]), np.float32)
    for places in np.array_split(np.argsort(rows), len(rows) // ROWS_AT_ONCE + 1):
        found[places] = np.load(str(matrix.filename), mmap_mode="r")[rows[places]]
    return found


def _standardised(matrix: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(np.asarray(matrix, np.float32), copy=False)
    values -= values.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", values, values) / len(values))
    values /= np.where(spread > 0, spread, 1)
    return values


def _narrowed(matrix: np.ndarray, seed: int) -> np.ndarray:
    """The leading principal components. They see no label, so no fold's answers leak."""
    if matrix.shape[1] <= COMPONENTS:
        return matrix
    # The other cores are drawing figures, and BLAS threads that wait for them only spin.
    with single_threaded_blas():
        left, sizes, _ = randomized_svd(matrix, COMPONENTS, n_iter=2, random_state=seed)
    return np.asarray(left * sizes)


# The trees are so small that more threads mostly wait for the interpreter's lock. They would also
# take the core that draws the figures.
@on_one_core()
def cross_validate(
    answers: pd.DataFrame, sets: Mapping[str, np.ndarray], folds: np.ndarray, seed: int
) -> pd.DataFrame:
    """Out-of-fold accuracy of each model on each set, for `true_class` and for `label`.

    `gain` is the accuracy above `baseline`, that of always naming the commonest.
    """
    units, rows = answers[["participant", "image"]], []
    for target in ("true_class", "label"):
        wanted = codes(answers[target])
        commonest = wanted == np.bincount(wanted).argmax()
        for name, matrix in sets.items():
            for model in PATHS:
                right = fit(model, matrix, wanted, folds, seed=seed, quick=True).cv_labels == wanted
                gain = infer(pooled_mean(units.assign(gain=1.0 * right - commonest), "gain"))
                gain = gain.within((-commonest.mean(), 1 - commonest.mean()))
                scores = right.mean(), commonest.mean(), gain.value, gain.low, gain.high
                rows.append((name, model, target, len(wanted), *scores))
    return pd.DataFrame(rows, columns=COLUMNS)
