"""Whether groups of people choose differently, from how each person pulls on a common result."""

import numpy as np
from scipy import sparse

PERMUTATIONS = 999


def pulls_differ(
    pulls: sparse.csr_array, information: np.ndarray, group_of_person: np.ndarray, seed: int
) -> float:
    """The p-value of a test that the groups, numbered from 0, have one taste.

    `pulls` has a row for each number of the result, and a column for each person: the slope of
    their answers' log-likelihood. `information` says how firmly the answers fix each number. The
    test measures how far each group pulls its own way, and compares that with people dealt to the
    groups at random.
    """
    mean_pull, sizes = pulls.mean(axis=1)[:, None], np.bincount(group_of_person)
    in_group, random = np.eye(len(sizes))[group_of_person], np.random.default_rng(seed)

    def distance(membership: np.ndarray) -> float:
        apart = pulls @ membership - mean_pull * sizes
        return float((apart**2 / information[:, None] / sizes).sum())

    dealt = np.array([distance(random.permutation(in_group)) for _ in range(PERMUTATIONS)])
    return float((1 + (dealt >= distance(in_group) - 1e-12).sum()) / (PERMUTATIONS + 1))
