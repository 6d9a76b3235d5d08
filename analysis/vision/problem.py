"""What every model is given, and what it gives back."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

ROWS_AT_ONCE = 2000  # in work that copies its rows


class Candidate(NamedTuple):
    """The class probabilities of one setting: out of fold for training rows, and for test rows."""

    setting: str
    held_out: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Problem:
    """Float32 rows, with the training rows' classes and folds numbered from 0."""

    train: np.ndarray
    codes: np.ndarray
    folds: np.ndarray
    test: np.ndarray
    seed: int
    quick: bool = False
    one_unit: bool = False

    @cached_property
    def n_classes(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def n_folds(self) -> int:
        return int(self.folds.max()) + 1

    def standardised(self, spare_columns: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Training and test rows on the training rows' scale; a constant column becomes 0.

        The `spare_columns` at their end are zeros too.
        """
        width = self.train.shape[1]
        whole_train, whole_test = (
            np.zeros((len(rows), width + spare_columns), np.float32)
            for rows in (self.train, self.test)
        )
        mean = self.train.mean(axis=0, dtype=np.float64).astype(np.float32)
        train = np.subtract(self.train, mean, out=whole_train[:, :width])
        test = np.subtract(self.test, mean, out=whole_test[:, :width])
        spread = np.sqrt(np.einsum("ij,ij->j", train, train) / len(train))
        if self.one_unit:
            spread[spread > 0] = np.sqrt(np.mean(spread**2))
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        train *= scale
        test *= scale
        return whole_train, whole_test
