"""Our method: four kinds of evidence for each ingredient, weighed by a logistic regression.

An image-text backbone puts a recipe's title into the same space as its photo. The title is then
a second, much cleaner example of the dish, and an ingredient's name describes the ingredient
even if few recipes have it. A photo to be predicted needs no title.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from analysis.ingredients.examples import Examples, centred
from analysis.ingredients.heads import MOST_CENTRES, KernelHead, fit_kernel_head

VOTE_SHARPNESS = 30


class Witnesses(NamedTuple):
    emphasis: np.ndarray  # stretches the directions in which titles differ: food, not lighting
    direct: KernelHead  # from photos and titles alike to ingredients
    to_title: KernelHead
    from_title: KernelHead
    votes: np.ndarray  # the ingredients of `from_title`'s centres
    names: np.ndarray
    name_spread: np.ndarray

    def evidence(self, photos: np.ndarray) -> np.ndarray:
        """As [photo, ingredient, kind]."""
        rate = self.direct.offset + 1e-3
        direct = self.direct(centred(photos @ self.emphasis))
        via_title = self.from_title(centred(photos + 2 * self.to_title(photos)))
        vote = special.softmax(VOTE_SHARPNESS * photos @ self.from_title.centres.T, 1) @ self.votes
        named = photos @ self.names.T
        surprise = named / self.name_spread
        prior = np.broadcast_to(_log_odds(rate), named.shape)
        kinds = [prior, _log_odds(vote), surprise - surprise.max(axis=1, keepdims=True)]
        kinds += [named, named * prior, surprise, surprise * prior]
        for score in (direct, via_title):
            kinds += [score, _log_odds(score), (score - rate) / np.sqrt(rate)]
        return np.stack(kinds, axis=-1)


@dataclass(frozen=True)
class Blend:
    witnesses: Witnesses
    weights: np.ndarray  # one for each kind of evidence, then the intercept
    threshold: float

    def probabilities(self, photos: np.ndarray) -> np.ndarray:
        parts = np.array_split(photos, len(photos) // 1000 + 1)
        return np.vstack([_weigh(self.witnesses.evidence(part), self.weights) for part in parts])


def fit_blend(examples: Examples, names: np.ndarray) -> tuple[Blend, float]:
    """Also its cross-validated F1. `names` is a centred unit vector per ingredient, or zeros."""
    tuning = examples.tuning
    # The weights come from evidence on photos that the witnesses had not seen.
    evidence = tuning.cross_validated(
        lambda known, held_out: _witnesses(tuning[known], names).evidence(tuning.photos[held_out])
    )
    weights = _fit_weights(evidence.reshape(-1, evidence.shape[-1]), tuning.truth.ravel())
    f1, threshold = tuning.best_threshold(_weigh(evidence, weights))
    return Blend(_witnesses(examples, names), weights, threshold), f1


def _witnesses(examples: Examples, names: np.ndarray) -> Witnesses:
    photos, titles, truth = examples.photos, examples.titles, examples.truth
    spread, axes = np.linalg.eigh(titles.T @ titles + names.T @ names)
    emphasis = axes * np.maximum(spread, 0) ** 0.2
    both = centred(np.vstack([photos, titles]) @ emphasis)
    kept = slice(MOST_CENTRES)
    return Witnesses(
        emphasis=emphasis,
        direct=fit_kernel_head(both, np.vstack([truth, truth]), ridge=0.7, sharpness=1.5),
        to_title=fit_kernel_head(photos, titles, ridge=1),
        from_title=fit_kernel_head(titles[kept], truth[kept], ridge=0.5),
        votes=truth[kept],
        names=names,
        name_spread=(photos @ names.T).std(axis=0) + 1e-6,
    )


def _fit_weights(evidence: np.ndarray, truth: np.ndarray) -> np.ndarray:
    if truth.all() or not truth.any():
        return np.append(np.zeros(evidence.shape[1]), _log_odds(truth.mean()))
    scaler = StandardScaler().fit(evidence)
    fitted = LogisticRegression(solver="newton-cholesky", tol=1e-6)
    fitted.fit(scaler.transform(evidence.astype(float)), truth)
    weights = fitted.coef_[0] / scaler.scale_
    return np.append(weights, fitted.intercept_[0] - weights @ scaler.mean_)


def _weigh(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return special.expit(evidence @ weights[:-1] + weights[-1])


def _log_odds(share: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(share, 1e-3, 0.99))
