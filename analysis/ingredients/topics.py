"""The paper's method: LDA over ingredient lists, and regression from a photo to its topics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import tomotopy

from analysis.ingredients.baselines import Answer
from analysis.ingredients.examples import Examples
from analysis.ingredients.heads import fit_kernel_head

TOPIC_COUNTS = (200, 500)
RIDGES = (0.5, 1.5)
TOPIC_THRESHOLDS = (0, 0.01, 0.02, 0.04, 0.08)
SWEEPS, SAMPLES, SWEEPS_PER_SAMPLE = 250, 5, 10


class Prior(NamedTuple):
    """How many topics a recipe mixes, and how many ingredients a topic; the first may be learnt."""

    alpha_sum: float
    eta: float
    learnt: bool


PRIORS = (Prior(2, 0.1, False), Prior(2, 0.2, False), Prior(0.5, 0.03, True))


@dataclass(frozen=True)
class Topics:
    prior: Prior
    of_recipe: np.ndarray
    ingredients: np.ndarray


@dataclass(frozen=True)
class Choice:
    f1: float
    threshold: float
    topic_threshold: float
    ridge: float
    summed: bool
    topics: Topics


def fit_topics(truth: np.ndarray, count: int, prior: Prior, seed: int) -> Topics:
    """By Gibbs sampling, which serves this method better than variational Bayes does."""
    model = tomotopy.LDAModel(k=count, alpha=prior.alpha_sum / count, eta=prior.eta, seed=seed)
    model.optim_interval = 10 * prior.learnt
    filled = truth.any(axis=1)
    for row in truth[filled]:
        model.add_doc([str(column) for column in np.flatnonzero(row)])
    # In short calls, as each keeps other threads waiting; more workers would be unrepeatable.
    for _ in range(SWEEPS // SWEEPS_PER_SAMPLE):
        model.train(SWEEPS_PER_SAMPLE, workers=1)
    of_recipe = np.zeros((len(truth), count), np.float32)
    ingredients = np.zeros((count, truth.shape[1]), np.float32)
    columns = [int(word) for word in model.used_vocabs]
    for _ in range(SAMPLES):
        model.train(SWEEPS_PER_SAMPLE, workers=1)
        of_recipe[filled] += [document.get_topic_dist() for document in model.docs]
        ingredients[:, columns] += [model.get_topic_word_dist(topic) for topic in range(count)]
    return Topics(prior, of_recipe / SAMPLES, ingredients / SAMPLES)


def ingredient_scores(
    topic_scores: np.ndarray, ingredients: np.ndarray, topic_threshold: float, summed: bool = False
) -> np.ndarray:
    """A topic above the threshold scores an ingredient by its own score times the ingredient's
    share in it. The paper accepts an ingredient if any one topic scores it highly enough."""
    kept = np.where(topic_scores > topic_threshold, topic_scores, 0)
    if summed:
        return kept @ ingredients
    scores = np.zeros((len(kept), ingredients.shape[1]), np.float32)
    for topic, shares in zip(kept.T, ingredients, strict=True):
        # For speed, ingredients that have only the prior's sliver of a topic get no score from it.
        columns = np.flatnonzero(shares > shares.min()) if np.ptp(shares) else slice(None)
        scores[:, columns] = np.maximum(scores[:, columns], np.outer(topic, shares[columns]))
    return scores


def tune(examples: Examples, count: int, prior: Prior, seed: int) -> Iterator[Choice]:
    """The best ingredient threshold for each head and topic threshold.

    Only the head is cross-validated. The topics come from all these training recipes, as fitting
    them for each fold would take five times as long, so a choice's F1 can be a little high.
    """
    topics = fit_topics(examples.truth, count, prior, seed)

    def regress(ridge: float, known: np.ndarray, held_out: np.ndarray) -> np.ndarray:
        head = fit_kernel_head(examples.photos[known], topics.of_recipe[known], ridge)
        return head(examples.photos[held_out])

    for ridge in RIDGES:
        regressed = examples.cross_validated(partial(regress, ridge))
        for cut in TOPIC_THRESHOLDS:
            for summed in (False, True):
                scores = ingredient_scores(regressed, topics.ingredients, cut, summed)
                yield Choice(*examples.best_threshold(scores), cut, ridge, summed, topics)


def answer(examples: Examples, queries: np.ndarray, choices: list[Choice], seed: int) -> Answer:
    """With the best of `choices`."""
    choice = max(choices, key=lambda choice: choice.f1)
    topics, count = choice.topics, len(choice.topics.ingredients)
    if examples is not examples.tuning:
        topics = fit_topics(examples.truth, count, topics.prior, seed)
    regressed = fit_kernel_head(examples.photos, topics.of_recipe, choice.ridge)(queries)
    scores = ingredient_scores(regressed, topics.ingredients, choice.topic_threshold, choice.summed)
    alpha_sum, eta, learnt = topics.prior
    setting = (
        f"{count} topics, alpha {'learnt from ' * learnt}{alpha_sum / count}, eta {eta}, "
        f"ridge {choice.ridge}, topic threshold {choice.topic_threshold}, "
        f"ingredient threshold {choice.threshold:.4f}"
    )
    return Answer(scores > choice.threshold, choice.f1, setting)
