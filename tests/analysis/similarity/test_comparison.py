from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr

from analysis.similarity.comparison import dish_agreement, measure, neighbour_overlap
from analysis.similarity.dishes import Dishes

DISH = np.repeat(np.arange(14), 4)
FAMILY = DISH % 3
DISHES = Dishes.from_labels([f"d{dish}" for dish in DISH], [f"f{family}" for family in FAMILY])
FIRST, SECOND = np.random.default_rng(0).normal(size=(2, len(DISH), 6))


def ten_nearest(vectors):
    return [set(np.argsort(row)[1:11]) for row in squareform(pdist(vectors, "cosine"))]


def test_contrast_cases_follow_the_percentiles_of_pairs_of_different_dishes():
    cosine = 1 - squareform(pdist(FIRST, "cosine"))
    pairs = [(i, j) for i, j in combinations(range(len(DISH)), 2) if DISH[i] != DISH[j]]
    low, high = np.percentile([cosine[pair] for pair in pairs], [5, 95])
    kin = [cosine[i, j] for i, j in pairs if FAMILY[i] == FAMILY[j]]
    across = 0
    for i, row in enumerate(cosine):
        best = sorted((row[dish == DISH].max(), dish) for dish in range(14) if dish != DISH[i])
        across += sum(score > high and dish % 3 != FAMILY[i] for score, dish in best[-10:])

    result = measure("first", FIRST, DISHES)

    rates = result.contrast.set_index("case")
    assert rates["threshold"].tolist() == pytest.approx([high, low, high], abs=1e-6)
    assert rates["share_of_neighbours"].iloc[0] == pytest.approx(across / 10 / len(DISH))
    assert rates["share_of_pairs"].iloc[1:].tolist() == [np.mean(kin < low), np.mean(kin > high)]
    example = result.examples.groupby("case").first().loc["unlike_within_family"]
    assert cosine[int(example["photo"]), int(example["other_photo"])] == min(kin)


def test_overlap_is_the_share_of_the_ten_nearest_in_common():
    results = [measure("first", FIRST, DISHES), measure("second", SECOND, DISHES)]

    overlap = neighbour_overlap(results, DISHES)["photos"][0]

    lists = zip(ten_nearest(FIRST), ten_nearest(SECOND), strict=True)
    assert overlap == pytest.approx(np.mean([len(a & b) / 10 for a, b in lists]))


def test_a_dish_is_the_mean_of_its_unit_vectors():
    unit = FIRST / np.linalg.norm(FIRST, axis=1, keepdims=True)

    means = measure("first", FIRST, DISHES).neighbours.dish_means

    np.testing.assert_allclose(means, unit.reshape(14, 4, 6).mean(axis=1))


def test_dish_agreement_equals_scipys():
    row = dish_agreement({"first": FIRST, "second": FIRST + SECOND}).iloc[0]

    distances = pdist(FIRST, "cosine"), pdist(FIRST + SECOND, "cosine")
    lists = zip(ten_nearest(FIRST), ten_nearest(FIRST + SECOND), strict=True)
    assert row["spearman"] == pytest.approx(spearmanr(*distances).statistic)
    assert row["jaccard"] == pytest.approx(np.mean([len(a & b) / len(a | b) for a, b in lists]))
