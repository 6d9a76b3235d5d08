"""Our method: several kinds of evidence for each ingredient, weighed by a logistic regression.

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
MOST_PAIRS, ABSENCE_STRIDE = 1_000_000, 10


class Witnesses(NamedTuple):
    emphasis: np.ndarray  # stretches the directions in which titles differ: food, not lighting
    direct: KernelHead  # from photos and titles alike to ingredients
    local: KernelHead  # from the midpoints of photo and title, heeding only the nearest
    to_title: KernelHead
    from_title: KernelHead
    votes: np.ndarray  # the ingredients of `from_title`'s centres
    names: np.ndarray
    name_spread: np.ndarray
    visibility: np.ndarray  # how far photos with an ingredient lean towards its name

    def evidence(self, photos: np.ndarray) -> np.ndarray:
        """As [photo, ingredient, kind]."""
        rate = self.direct.offset + 1e-3
        direct = self.direct(centred(photos @ self.emphasis))
        via_title = self.from_title(centred(photos + 2 * self.to_title(photos)))
        vote = special.softmax(VOTE_SHARPNESS * photos @ self.from_title.centres.T, 1) @ self.votes
        named = photos @ self.names.T
        surprise = named / self.name_spread
        prior = _log_odds(rate)
        likely = np.clip((direct + via_title) / 2, 0, 1)
        odds = _log_odds(likely)
        kinds = [prior, _log_odds(vote), odds, likely.sum(axis=1, keepdims=True), self.visibility]
        kinds += [named, surprise, surprise - surprise.max(axis=1, keepdims=True)]
        # Products let a weight differ between rare and common, seen and unseen ingredients.
        kinds += [prior * other for other in (prior, odds, named, surprise)]
        kinds += [odds * odds, odds * surprise, self.visibility * surprise]
        for score in (direct, via_title, self.local(photos)):
            kinds += [score - rate, (score - rate) / np.sqrt(rate)]
        return np.stack(np.broadcast_arrays(*kinds), axis=-1, dtype=np.float32)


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
    named = photos @ names.T
    name_spread = named.std(axis=0) + 1e-6
    return Witnesses(
        emphasis=emphasis,
        direct=fit_kernel_head(both, np.vstack([truth, truth]), ridge=0.7, sharpness=1.5),
        local=fit_kernel_head(centred(photos + titles), truth, ridge=0.3, sharpness=5),
        to_title=fit_kernel_head(photos, titles, ridge=1),
        from_title=fit_kernel_head(titles[kept], truth[kept], ridge=0.5),
        votes=truth[kept],
        names=names,
        name_spread=name_spread,
        # As if each had three more photos of middling lean, since most ingredients have few.
        visibility=((named * truth).sum(axis=0) / name_spread + 3) / (truth.sum(axis=0) + 3),
    )


def _fit_weights(evidence: np.ndarray, truth: np.ndarray) -> np.ndarray:
    if truth.all() or not truth.any():
        return np.append(np.zeros(evidence.shape[1]), _log_odds(truth.mean()))
    # Nearly all pairs are absences. A tenth of them, each counting ten times, says as much.
    stride = ABSENCE_STRIDE if len(truth) > MOST_PAIRS else 1
    kept = truth | (np.random.default_rng(0).random(len(truth)) < 1 / stride)
    evidence, truth = evidence[kept].astype(float), truth[kept]
    scaler = StandardScaler().fit(evidence)
    fitted = LogisticRegression(solver="newton-cholesky", tol=1e-6)
    fitted.fit(scaler.transform(evidence), truth, sample_weight=np.where(truth, 1, stride))
    weights = fitted.coef_[0] / scaler.scale_
    return np.append(weights, fitted.intercept_[0] - weights @ scaler.mean_)


def _weigh(evidence: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return special.expit(evidence @ weights[:-1].astype(np.float32) + weights[-1])


def _log_odds(share: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(share, 1e-3, 0.99))
