"""What the topic model is compared with: a guess, and multi-label classification."""

from typing import NamedTuple

import numpy as np

from analysis.ingredients.examples import Examples
from analysis.ingredients.heads import logistic_scores

PENALTIES = (0.1, 0.3, 1)


class Answer(NamedTuple):
    """A method's ingredients for the test photos, with what it chose on the training photos."""

    predicted: np.ndarray
    tuning_f1: float
    setting: str


def commonest(examples: Examples, queries: np.ndarray) -> Answer:
    rates = examples.truth.mean(axis=0)
    tuning = examples.tuning
    f1, threshold = tuning.best_threshold(np.tile(rates, (len(tuning.photos), 1)))
    chosen = rates > threshold
    return Answer(np.tile(chosen, (len(queries), 1)), f1, f"{chosen.sum()} ingredients")


def multilabel(examples: Examples, queries: np.ndarray) -> Answer:
    tuning = examples.tuning

    def tuned(penalty: float) -> tuple[float, float, float]:
        scores = tuning.cross_validated(
            lambda known, held_out: logistic_scores(
                tuning.photos[known], tuning.truth[known], penalty, tuning.photos[held_out]
            )
        )
        return *tuning.best_threshold(scores), penalty

    f1, threshold, penalty = max(map(tuned, PENALTIES))
    scores = logistic_scores(examples.photos, examples.truth, penalty, queries)
    return Answer(scores > threshold, f1, f"penalty {penalty}, threshold {threshold:.3f}")
