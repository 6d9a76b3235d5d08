"""Where looks and kinship agree, and where they part: the paper's three contrast cases."""

import numpy as np
import pandas as pd

from analysis.similarity.dishes import Dishes
from analysis.similarity.measures import by_dish, share
from analysis.similarity.neighbours import Neighbours
from analysis.similarity.space import unit_rows

LOW, HIGH = 5, 95  # percentiles of the cosines between photos of different dishes
SAMPLE = 3000  # photos, whose 4.5 million pairs stand for all
EXAMPLES = 3
CASES = {
    "alike_across_families": (True, False),
    "unlike_within_family": (False, True),
    "alike_within_family": (True, True),
}
"""For each case, whether its photos look alike, and whether their dishes are of one family."""


def contrast_cases(
    vectors: np.ndarray, found: Neighbours, dishes: Dishes
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each case's threshold and rates, and its most extreme pairs of photos.

    `share_of_neighbours` is among each photo's ten nearest other dishes, as in the paper.
    `share_of_pairs` is among the pairs across, or within, families: 5% if looks said nothing.
    """
    first, second, scores = _pairs(vectors, dishes)
    low, high = np.percentile(scores, [LOW, HIGH]) if len(scores) else (np.nan, np.nan)
    family = dishes.family_codes[dishes.of_photo]
    pair_families = family[first], family[second]
    near_family = np.where(found.by_best >= 0, dishes.family_codes[found.by_best], -1)
    known = (family[:, None] >= 0) & (near_family >= 0)
    rates, examples = [], []
    for case, (alike, related) in CASES.items():
        threshold, sign = (high, 1) if alike else (low, -1)
        near = _kin(family[:, None], near_family, related)
        near &= sign * found.best_scores > sign * threshold
        eligible = _kin(*pair_families, related)
        pairs = np.flatnonzero(eligible & (sign * scores > sign * threshold))
        of_neighbours = by_dish(share(near.sum(axis=1), known.sum(axis=1)), dishes).mean()
        rates.append((case, threshold, of_neighbours, float(share(len(pairs), eligible.sum()))))
        pairs = pairs[np.argsort(-sign * scores[pairs], kind="stable")]
        chosen = pairs[_varied(dishes.of_photo[first[pairs]], dishes.of_photo[second[pairs]])]
        examples += [(case, first[pair], second[pair], float(scores[pair])) for pair in chosen]
    return (
        pd.DataFrame(rates, columns=["case", "threshold", "share_of_neighbours", "share_of_pairs"]),
        pd.DataFrame(examples, columns=["case", "photo", "other_photo", "similarity"]),
    )


def _pairs(vectors: np.ndarray, dishes: Dishes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of sampled photos of different dishes, and its cosine."""
    sample = np.sort(np.random.default_rng(0).permutation(len(vectors))[:SAMPLE])
    unit, dish = unit_rows(vectors[sample]).astype(np.float32), dishes.of_photo[sample]
    first, second = np.nonzero(dish[:, None] < dish)
    return sample[first], sample[second], (unit @ unit.T)[first, second]


def _kin(first: np.ndarray, second: np.ndarray, related: bool) -> np.ndarray:
    return (first >= 0) & (second >= 0) & ((first == second) == related)


def _varied(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The places of the first few pairs that show different pairs of dishes."""
    return np.flatnonzero(~pd.DataFrame({0: first, 1: second}).duplicated())[:EXAMPLES]
