"""Scores from choices between two: Bradley and Terry (1952), doi:10.2307/2334029."""

import numpy as np
import pandas as pd
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from analysis.stats.choices import Choices, hits
from analysis.stats.inference import ALPHA, Z
from analysis.stats.permutation import pulls_differ

PRIOR_SD = 2.0
"""Of scores, in a group where some photo would otherwise get an endless one."""
# Scores are only known up to a constant. This much of a prior picks one, and moves nothing.
NO_PRIOR = 1e-9
TOLERANCE, MOST_STEPS = 1e-7, 100
# The variances of a larger group are estimated from random draws, without inverting a matrix.
LARGEST_INVERTED, DRAWS = 2000, 64
FOLDS = 10


def without_maximum(choices: Choices) -> np.ndarray:
    """For each photo, whether its group splits into some that never lose to the rest, and the
    rest. The likelihood then has no maximum (Ford 1957)."""
    strong = connected_components(choices.links, connection="strong")[1]
    return pd.Series(strong).groupby(choices.groups).transform("nunique").to_numpy() > 1


def scores(choices: Choices, always_prior: bool = False) -> np.ndarray:
    """Log-odds, centred in each group: the maximum of the likelihood wherever there is one.

    Newton's method, in which each step solves a sparse system by conjugate gradients.
    """
    precision = _precision(choices, always_prior)
    score = np.zeros(len(choices.names))
    # One entry for each winner and loser, with the number of such answers.
    wins = choices.links.tocoo()
    winner, loser = wins.row.astype(np.intp), wins.col.astype(np.intp)

    def slope(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        upset = special.expit(at[loser] - at[winner])
        surprise = wins.data * upset
        net = np.bincount(winner, surprise, len(at)) - np.bincount(loser, surprise, len(at))
        return net - precision * at, surprise * (1 - upset)

    gradient, weights = slope(score)
    for _ in range(MOST_STEPS):
        if np.abs(gradient).max() < TOLERANCE:
            break
        links = sparse.csr_array((weights, choices.links.indices, choices.links.indptr), wins.shape)
        step, before = _solved(links, precision, gradient), np.linalg.norm(gradient)
        gradient, weights = slope(score + step)
        while np.linalg.norm(gradient) > before and np.abs(step).max() > TOLERANCE:
            step /= 2
            gradient, weights = slope(score + step)
        score += step
    return choices.centred(score)


def _precision(choices: Choices, always_prior: bool = False) -> np.ndarray:
    if always_prior:
        return np.full(len(choices.names), PRIOR_SD**-2)
    return np.where(without_maximum(choices), PRIOR_SD**-2, NO_PRIOR)


def _solved(links: sparse.csr_array, precision: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The information matrix's inverse times `target`, given each comparison's weight in it."""
    diagonal, back = links.sum(axis=0) + links.sum(axis=1) + precision, links.T
    information = LinearOperator(
        links.shape, lambda x: diagonal * x - links @ x - back @ x, dtype=float
    )
    return cg(information, target, rtol=1e-3, M=sparse.diags_array(1 / diagonal))[0]


def ranking(choices: Choices, seed: int = 0) -> pd.DataFrame:
    """image, group (from 1), score, ci_low, ci_high, n and wins; the best of each group first.

    The interval is the wider of two: a sandwich over people with Student's t, which allows for
    taste, and the model's own, without which a photo that always wins would look certain.
    """
    score = scores(choices)
    margin = _margins(choices, score, np.random.default_rng(seed))
    table = pd.DataFrame(
        {
            "image": choices.names,
            "group": choices.groups + 1,
            "score": score,
            "ci_low": score - margin,
            "ci_high": score + margin,
            "n": choices.appearances,
            "wins": np.bincount(choices.photos[:, 0], minlength=len(score)),
        }
    )
    return table.sort_values(["group", "score"], ascending=[True, False], ignore_index=True)


def _upsets(choices: Choices, score: np.ndarray) -> np.ndarray:
    """For each answer, the probability of the other choice."""
    return special.expit(score[choices.photos[:, 1]] - score[choices.photos[:, 0]])


def _by_photo(choices: Choices, values: np.ndarray, column: np.ndarray) -> sparse.csr_array:
    """Each answer's value in its column: added for its winner, and taken away for its loser."""
    places = choices.photos.T.ravel(), np.tile(column, 2)
    shape = len(choices.names), column.max() + 1
    return sparse.csr_array((np.concatenate([values, -values]), places), shape)


def _margins(choices: Choices, score: np.ndarray, random: np.random.Generator) -> np.ndarray:
    upset, precision = _upsets(choices, score), _precision(choices)
    weights, answer = upset * (1 - upset), np.arange(len(choices))
    links = sparse.csr_array((weights, tuple(choices.photos.T)), choices.links.shape)
    noise = _by_photo(choices, np.sqrt(weights), answer)
    person = np.zeros(len(choices), int) if choices.person is None else choices.person
    pulls = _by_photo(choices, upset, person)
    margin = np.empty(len(score))
    for members in pd.Series(score).groupby(choices.groups).indices.values():
        own = links[members][:, members], precision[members], pulls[members]
        people = len(np.unique(own[2].indices))
        if len(members) <= LARGEST_INVERTED:
            (model, sandwich), quantile, freedom = _variances(*own), Z, people - 1.0
        else:
            model, sandwich = _drawn_variances(*own, noise[members], random)
            quantile = special.stdtrit(DRAWS, 1 - ALPHA / 2)
            freedom = (people - 1) * DRAWS / (people - 1 + DRAWS)
        margin[members] = quantile * np.sqrt(model)
        if people > 1:
            error = np.sqrt(sandwich.clip(min=0) * people / (people - 1))
            wide = special.stdtrit(freedom, 1 - ALPHA / 2) * error
            margin[members] = np.maximum(margin[members], wide)
    return margin


def _variances(
    links: sparse.csr_array, precision: np.ndarray, pulls: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray]:
    """The model's and the sandwich's, of one group's centred scores."""
    both_ways = (links + links.T).toarray()
    # Adding a constant changes only the variance of the mean, which centring then removes.
    inverse = np.linalg.inv(np.diag(both_ways.sum(axis=1) + precision) - both_ways + 1)
    covariance = inverse - inverse.mean(axis=0)
    sandwich = ((covariance @ (pulls @ pulls.T).toarray()) * covariance).sum(axis=1)
    return covariance.diagonal(), sandwich


def _drawn_variances(
    links: sparse.csr_array,
    precision: np.ndarray,
    pulls: sparse.csr_array,
    noise: sparse.csr_array,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The same, as the mean square of what random answers, and random people, do to the scores."""

    def variance(sources: sparse.csr_array) -> np.ndarray:
        squares = np.zeros(sources.shape[0])
        for _ in range(DRAWS):
            push = sources @ random.choice([-1.0, 1.0], sources.shape[1])
            squares += _solved(links, precision, push - push.mean()) ** 2
        return squares / DRAWS

    with_prior = sparse.hstack([noise, sparse.diags_array(np.sqrt(precision))], format="csr")
    return variance(with_prior), variance(pulls)


def held_out_hits(choices: Choices, seed: int = 0) -> np.ndarray:
    """For each answer, whether scores from other people's answers predict it."""
    folds, found = choices.folds(FOLDS, np.random.default_rng(seed)), np.empty(len(choices))
    for fold in np.unique(folds):
        score = scores(choices[folds != fold], always_prior=True)
        found[folds == fold] = hits(score[choices.photos[folds == fold]])
    return found


def groups_differ(choices: Choices, group_of_person: np.ndarray, seed: int = 0) -> float:
    """The p-value of a test that groups of people, numbered from 0, have the same scores."""
    assert choices.person is not None
    upset = _upsets(choices, scores(choices, always_prior=True))
    information = np.bincount(choices.photos.ravel(), np.repeat(upset * (1 - upset), 2)) + 1
    pulls = _by_photo(choices, upset, choices.person)
    return pulls_differ(pulls, information, group_of_person, seed)
