"""How often the photos of each condition are chosen, where a triplet offers several conditions."""

from itertools import combinations

import numpy as np
import pandas as pd

from analysis.stats.choices import Choices
from analysis.stats.inference import (
    SHARE,
    SIGNED,
    Estimate,
    codes,
    combine,
    photo_covariance,
    with_holm,
)

SHARE_COLUMNS = ["condition", "n", "mean", "ci_low", "ci_high", "participants"]
TEST_COLUMNS = ["first", "second", "participants", "difference", "ci_low", "ci_high", "p"]


class Offers:
    """The answers whose options differ in condition.

    `conditions` and `pictures` have a value for each photo. Versions share their picture.
    """

    def __init__(self, choices: Choices, conditions: pd.Series, pictures: pd.Series) -> None:
        condition, self._names = pd.factorize(conditions)
        options = condition[choices.photos[:, choices.references :]]
        mixed = (options != options[:, :1]).any(axis=1)
        self._options = options[mixed]
        self._person = np.flatnonzero(mixed) if choices.person is None else choices.person[mixed]
        shown = codes(pictures)[choices.photos[mixed]]
        answers = np.arange(len(shown)).repeat(shown.shape[1])
        self._answer, self._picture = np.unique([answers, shown.ravel()], axis=1)
        self.conditions = list(self._names[np.unique(self._options)])

    def _share(self, condition: str) -> tuple[np.ndarray, float, np.ndarray]:
        """How often each answer offered it, its share, and how far each answer moved that."""
        is_own = self._options == self._names.get_loc(condition)
        offered, chosen = is_own.sum(axis=1), is_own[:, 0]
        share = chosen.sum() / offered.sum()
        return offered, share, (chosen - share * offered) / offered.sum()

    def _people(self, offered: np.ndarray) -> int:
        return len(np.unique(self._person[offered > 0]))

    def _estimate(self, value: float, influence: np.ndarray, people: int) -> Estimate:
        """As `infer`, but an answer counts for every picture in it: a photo that stands out wins
        for its own condition, and also makes the others' lose."""
        if people < 2:
            return Estimate(value)
        by_person, picture = np.bincount(self._person, influence), codes(pd.Series(self._picture))
        of_people = float(by_person @ by_person) * people / (people - 1)
        of_pictures = photo_covariance(influence[self._answer, None], picture)[0, 0]
        return combine(value, [(of_people, people - 1), (of_pictures, picture.max())])

    def shares(self, order: list[str]) -> pd.DataFrame:
        rows = []
        for condition in order:
            offered, value, influence = self._share(condition)
            people = self._people(offered)
            share = self._estimate(value, influence, people).within(SHARE)
            rows.append((condition, offered.sum(), value, share.low, share.high, people))
        return pd.DataFrame(rows, columns=SHARE_COLUMNS)

    def differences(self, order: list[str]) -> pd.DataFrame:
        """A row for each two conditions."""
        rows = []
        for pair in combinations(order, 2):
            offered, values, influences = zip(*map(self._share, pair), strict=True)
            people = min(map(self._people, offered))
            gap = self._estimate(values[0] - values[1], influences[0] - influences[1], people)
            rows.append((*pair, people, *gap.within(SIGNED).columns("difference").values()))
        return with_holm(pd.DataFrame(rows, columns=TEST_COLUMNS))
