"""A map of photos from choices among three, on which near means alike.

As in stochastic triplet embedding (van der Maaten and Weinberger 2012), each option of a triplet
stands for a pair of photos, and the closer that pair, the likelier the choice.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import optimize, sparse, special

from analysis.stats.choices import Choices, hits, row_numbers
from analysis.stats.permutation import pulls_differ
from analysis.vision.cores import single_threaded_blas
from labelling.lib.progress import Progress, silent

DIMENSIONS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32)
PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
USUAL_PENALTY, USUAL_DIMENSIONS = 0.3, 8
# The shares of a photo's place that its features are expected to explain.
FEATURE_SHARES = (0.5, 0.9)
FEATURE_COMPONENTS = 64
FOLDS, ANSWERS_TO_CHOOSE_BY = 5, 10_000
TOLERANCE, MOST_STEPS = 1e-5, 300
SOFTNESS = 10.0


def option_pairs(choices: Choices) -> np.ndarray:
    """As [answer, option, 2], the two photos that each option calls alike. The chosen is first."""
    alike = [[0, 1], [0, 2]] if choices.references else [[1, 2], [0, 2], [0, 1]]
    return choices.photos[:, alike]


class Pairs:
    """The distinct pairs behind some answers, so that each distance is worked out once."""

    def __init__(self, choices: Choices) -> None:
        ends = np.sort(option_pairs(choices), axis=2).reshape(-1, 2)
        numbers = row_numbers(ends)
        self.of_option = numbers.reshape(len(choices), -1)
        self.ends = np.empty((numbers.max() + 1, 2), int)
        self.ends[numbers] = ends
        # Times a matrix with a row per photo, this gives each pair's difference.
        count = len(self.ends)
        signs = np.tile([1.0, -1.0], count), self.ends.ravel(), np.arange(0, 2 * count + 1, 2)
        self.difference = sparse.csr_array(signs, (count, len(choices.names)))


def _distances(differences: np.ndarray) -> np.ndarray:
    """Rounded off near 0, where the plain distance has no slope to follow."""
    return np.sqrt(np.einsum("ij,ij->i", differences, differences) + SOFTNESS)


def appeal(choices: Choices, places: np.ndarray) -> np.ndarray:
    """Each option's log-probability, up to a constant for each answer."""
    pairs = Pairs(choices)
    return -_distances(pairs.difference @ places)[pairs.of_option]


@dataclass(frozen=True)
class Setting:
    dimensions: int = USUAL_DIMENSIONS
    penalty: float = USUAL_PENALTY
    feature_share: float = 0.0


class Fitter:
    """Fits maps to one set of answers.

    A photo's place is a linear function of its `features`, from `components`, plus a part of its
    own. Both are held small, so a photo with few answers stays near those that look like it.
    """

    def __init__(self, choices: Choices, features: np.ndarray | None = None) -> None:
        self.pairs, self.photos = Pairs(choices), len(choices.names)
        self.features = np.empty((self.photos, 0)) if features is None else features
        # Equal answers are worked out once, too.
        alike = row_numbers(choices.photos)
        self.times = np.bincount(alike).astype(float)
        self.options = np.empty((choices.options, len(self.times)), int)
        self.options[:, alike] = self.pairs.of_option.T
        self.back = self.pairs.difference.T.tocsr()

    def loss(self, places: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus the log-likelihood, and its gradient."""
        differences = self.pairs.difference @ places
        distances = _distances(differences)
        shown = distances[self.options]
        odds = np.exp(np.minimum(shown[0] - shown[1:], 50))
        total = 1 + odds.sum(axis=0)
        others = odds * (self.times / total)
        slopes = np.bincount(self.options[0], others.sum(axis=0), len(distances))
        slopes -= np.bincount(self.options[1:].ravel(), others.ravel(), len(distances))
        differences *= (slopes / distances)[:, None]
        return float((self.times * np.log(total)).sum()), self.back @ differences

    # NumPy and SciPy each have threads, which on these narrow matrices only hold each other up.
    @single_threaded_blas()
    def fit(self, setting: Setting, start: np.ndarray | None = None, seed: int = 0) -> np.ndarray:
        """The places, with the dimensions that spread the photos most first. `start` is a map of
        as many dimensions or more."""
        shape = self.photos + self.features.shape[1], setting.dimensions
        features = np.sqrt(setting.feature_share) * self.features
        own = np.sqrt(1 - setting.feature_share)

        def places_of(flat: np.ndarray) -> np.ndarray:
            weights = flat.reshape(shape)
            return own * weights[: self.photos] + features @ weights[self.photos :]

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            loss, gradient = self.loss(places_of(flat))
            slope = np.vstack([own * gradient, features.T @ gradient]).ravel()
            return loss + setting.penalty * (flat**2).sum() / 2, slope + setting.penalty * flat

        first = np.random.default_rng(seed).normal(0, 0.1, shape)
        if start is not None:
            # The smallest weights that give these places: a ridge regression, and what it leaves.
            places = start[:, : setting.dimensions]
            gram = features.T @ features + own**2 * np.eye(features.shape[1])
            explained = np.linalg.solve(gram, features.T @ places)
            first = first / 10 + np.vstack([(places - features @ explained) / own, explained])
        options = {"ftol": TOLERANCE, "maxiter": MOST_STEPS, "maxcor": 5}
        found = optimize.minimize(
            objective, first.ravel(), jac=True, method="L-BFGS-B", options=options
        )
        return principal_axes(places_of(found.x))

    def fit_from_above(self, setting: Setting, seed: int = 0) -> np.ndarray:
        """By way of more dimensions, as a narrow map that starts at random can stay tangled."""
        wide = replace(setting, dimensions=max(setting.dimensions, USUAL_DIMENSIONS))
        places = self.fit(wide, seed=seed)
        return places if wide == setting else self.fit(setting, places)


def principal_axes(places: np.ndarray) -> np.ndarray:
    centred = places - places.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]


def components(features: np.ndarray) -> np.ndarray:
    """The main directions of the features, scaled so that a row's mean squared length is 1."""
    # Importing scikit-learn takes a second, which a map without features is spared.
    from sklearn.utils.extmath import randomized_svd

    centred = np.asarray(features, float) - np.mean(features, axis=0)
    count = min(FEATURE_COMPONENTS, *centred.shape)
    directions, lengths, _ = randomized_svd(centred, count, random_state=0)
    return directions * lengths * np.sqrt(len(centred) / max((lengths**2).sum(), 1e-12))


@dataclass(frozen=True)
class Embedding:
    places: np.ndarray
    setting: Setting
    hits: np.ndarray
    """For each answer, whether a map made without its fold predicts it."""
    tried: pd.DataFrame
    """For each number of dimensions, the held-out accuracy and log_loss."""


class _Search:
    """Held-out predictions under each setting, on as many folds as it takes to tell them apart."""

    def __init__(
        self,
        choices: Choices,
        features: np.ndarray | None,
        folds: np.ndarray,
        after_setting: Callable[[int], None],
    ) -> None:
        """`after_setting` is told how many settings have been tried."""
        self.after_setting = after_setting
        count = min(FOLDS, int(np.ceil(ANSWERS_TO_CHOOSE_BY * FOLDS / len(choices))))
        self.fitters = [Fitter(choices[folds != fold], features) for fold in range(count)]
        self.held_out = [choices[folds == fold] for fold in range(count)]
        self.maps: dict[Setting, list[np.ndarray]] = {}
        self.appeal: dict[Setting, np.ndarray] = {}

    def losses(self, setting: Setting, after: Setting | None = None) -> np.ndarray:
        """For each held-out answer. A fit starts from the same fold's map under `after`."""
        if setting not in self.maps:
            starts = self.maps[after] if after else [None] * len(self.fitters)
            self.maps[setting] = [
                fitter.fit(setting, start)
                for fitter, start in zip(self.fitters, starts, strict=True)
            ]
            self.appeal[setting] = np.vstack(list(map(appeal, self.held_out, self.maps[setting])))
            self.after_setting(len(self.maps))
        return -special.log_softmax(self.appeal[setting], axis=1)[:, 0]

    def best(self, settings: list[Setting], after: Setting) -> Setting:
        return min(settings, key=lambda setting: self.losses(setting, after).mean())


def embed(
    choices: Choices,
    features: np.ndarray | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Embedding:
    """The map with the fewest dimensions that predicts held-out answers within one standard
    error of the best. The penalty, and the features' weight, are chosen likewise, and first."""
    features = None if features is None else components(features)
    folds = choices.folds(FOLDS, np.random.default_rng(seed))
    photos = len(choices.names)
    most = min(photos - 1, max(USUAL_DIMENSIONS, len(choices) // (20 * photos)))
    sizes = [size for size in DIMENSIONS if size <= most]
    # The usual penalty and the widest map are one setting.
    to_try = len(PENALTIES) + len(sizes) - 1 + (0 if features is None else len(FEATURE_SHARES))

    def tell(done: int) -> None:
        """Each setting is a step, then each fold, and last the map of all answers."""
        progress("Fitting the map", done, to_try + FOLDS + 1)

    tell(0)
    search, wide = _Search(choices, features, folds, tell), Setting(sizes[-1])
    search.losses(wide)
    if features is not None:
        shares = [replace(wide, feature_share=share) for share in FEATURE_SHARES]
        wide = search.best([wide, *shares], wide)
    wide = search.best([replace(wide, penalty=each) for each in PENALTIES], wide)

    settings = [replace(wide, dimensions=size) for size in sizes]
    losses = {setting: search.losses(setting, wide) for setting in settings}
    lowest = min(losses.values(), key=np.mean)
    chosen = next(each for each in settings if _as_good(losses[each], lowest))

    def fitted(answers: Choices) -> np.ndarray:
        return Fitter(answers, features).fit_from_above(chosen, seed)

    found = np.empty(len(choices))
    for fold in range(FOLDS):
        searched = fold < len(search.fitters)
        places = search.maps[chosen][fold] if searched else fitted(choices[folds != fold])
        found[folds == fold] = hits(appeal(choices[folds == fold], places))
        tell(to_try + fold + 1)
    tried = pd.DataFrame(
        [(s.dimensions, hits(search.appeal[s]).mean(), losses[s].mean()) for s in settings],
        columns=["dimensions", "accuracy", "log_loss"],
    )
    places = principal_axes(choices.centred(fitted(choices)))
    tell(to_try + FOLDS + 1)
    return Embedding(places, chosen, found, tried)


def plain_map(choices: Choices, seed: int = 0) -> np.ndarray:
    """With the usual setting, and so the same one for every group of people."""
    setting = Setting(min(USUAL_DIMENSIONS, len(choices.names) - 1))
    return principal_axes(choices.centred(Fitter(choices).fit(setting, seed=seed)))


def groups_differ(choices: Choices, group_of_person: np.ndarray, seed: int = 0) -> float:
    """The p-value of a test that groups of people, numbered from 0, have the same map."""
    assert choices.person is not None
    places, pairs = plain_map(choices, seed), Pairs(choices)
    # A choice pulls its pair together, and pushes the other options' pairs apart.
    surprise = -special.softmax(appeal(choices, places), axis=1)
    surprise[:, 0] += 1
    cells = pairs.of_option.ravel(), choices.person.repeat(choices.options)
    by_pair = sparse.csr_array((surprise.ravel(), cells))
    differences = pairs.difference @ places
    directions = differences / _distances(differences)[:, None]
    pulls = [pairs.difference.T @ (by_pair * along[:, None]) for along in directions.T]
    information = np.tile(choices.appearances, len(pulls))
    return pulls_differ(sparse.vstack(pulls, format="csr"), information, group_of_person, seed)


def _as_good(losses: np.ndarray, lowest: np.ndarray) -> bool:
    worse = losses - lowest
    return bool(worse.mean() <= worse.std() / np.sqrt(len(worse)))
