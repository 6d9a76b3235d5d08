import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.stats import crossed, ratings, tags, variance
from analysis.stats.rating_prediction import narrowed, predict_unseen
from analysis.stats.variance import Components, variance_components
from benchmarks.ratings import SPREADS, dealt, effects, null_p, unbalanced_sets

# Shrout and Fleiss's (1979) table 2: six targets, four judges.
JUDGED = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
# What lme4 prints for the benchmark's sets: image, participant and residual. For "no people" it
# needs the optimiser bobyqa, as its usual one stops short of the maximum.
LME4 = {
    "tiny": [0.822882, 0.189522, 0.289114],
    "many people": [0.667705, 0.244981, 0.96721],
    "many photos": [0.663056, 0.242666, 0.992313],
    "people alike": [0.53102, 0.010198, 1.050164],
    "photos alike": [0.02089, 0.238098, 0.873856],
    "both alike": [0.007612, 0.008475, 1.033974],
    "little noise": [2332.105097, 466.087641, 0.951509],
    "no people": [0.628127, 0.0, 0.998382],
    "neither": [0.0, 0.0, 0.896327],
}


def long(photos_by_people):
    wide = pd.DataFrame(photos_by_people).rename_axis(index="image", columns="participant")
    return wide.stack().dropna().rename("y").reset_index()


def variances(fit):
    return [fit.image, fit.participant, fit.residual]


def test_the_intraclass_correlations_are_the_published_ones():
    fit = variance_components(long(JUDGED), "y")

    found = [fit.reliability(), fit.reliability(4), fit.consistency(), fit.consistency(4)]

    assert found == pytest.approx([0.29, 0.62, 0.71, 0.91], abs=0.005)


def test_unbalanced_sets_and_those_at_the_boundary_equal_lme4():
    sets = dict(unbalanced_sets(np.random.default_rng(1)))

    for name, expected in LME4.items():
        found = variances(variance_components(sets[name], "y"))
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-6), name


def test_real_ratings_equal_lme4(shared):
    fit = variance_components(pd.read_csv(shared / "data/judgements/beauty.csv"), "beauty")

    assert variances(fit) == pytest.approx([1.248215, 0.474516, 1.784168], rel=1e-4)


def test_past_the_limit_moments_come_close_to_reml(monkeypatch):
    monkeypatch.setattr(variance, "MOST_FOR_REML", 100)

    fit = variance_components(dict(unbalanced_sets(np.random.default_rng(1)))["many photos"], "y")

    assert fit.method == "moments"
    assert variances(fit) == pytest.approx(LME4["many photos"], rel=0.05)


def test_one_rating_of_each_photo_gives_no_reliability():
    table = long([[1, None], [2, None], [None, 5], [None, 3]])

    assert math.isnan(variance_components(table, "y").reliability())
    assert math.isnan(ratings.split_half(table, "y", 0))


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 4), min_size=1, max_size=25))
def test_any_small_table_gives_possible_values_or_none(rows):
    table = pd.DataFrame(rows, columns=["participant", "image", "level", "y"])

    fit = variance_components(table.drop_duplicates(["participant", "image"]), "y")
    tests = crossed.compare_levels(table, "y", "level")

    assert all(math.isnan(value) or 0 <= value < 100 for value in variances(fit))
    assert tests["p"].dropna().between(0, 1).all()


def test_raters_needed_is_the_first_number_that_reaches_the_reliability():
    # One rating has a reliability of 0.2, and by Spearman and Brown 16 have exactly 0.8.
    assert Components(1, 1, 3).raters_needed(0.8) == 16
    assert Components(1, 1, 3.01).raters_needed(0.8) == 17


def test_split_half_and_retest_find_the_planted_reliability():
    rng = np.random.default_rng(0)
    table = dealt(8, 2000, np.full(8, 2000), rng)
    steady = effects(table["image"], 1, rng)
    first, second = (table.assign(y=steady + rng.normal(0, 2, len(table))) for _ in range(2))

    assert ratings.split_half(first, "y", 0) == pytest.approx(1 / (1 + 4 / 8), abs=0.03)
    assert ratings.retest(first, second[::-1], "y") == (pytest.approx(0.2, abs=0.03), 16000)


def test_norms_have_students_interval_within_the_scale():
    table = ratings.norms(long(JUDGED), "y", (1, 10))

    low, high = stats.ttest_1samp(JUDGED[2], 0).confidence_interval()
    assert list(table.loc[2, ["n", "mean", "ci_low", "ci_high"]]) == pytest.approx(
        [4, 6.5, low, high]
    )
    assert table["ci_high"].max() == 10


def test_identical_ratings_take_their_interval_from_the_spread_within_all_photos():
    table = long([*JUDGED, [0.7, 0.7, 0.7, None]])
    # The analysis of variance with a mean for each photo has that spread as its residual.
    expected = sm.OLS(table["y"], pd.get_dummies(table["image"], dtype=float)).fit().conf_int()

    found = ratings.norms(table, "y", (-10, 10))

    assert list(found.loc[6, ["ci_low", "ci_high"]]) == pytest.approx(list(expected.loc[6]))


def test_where_no_ratings_vary_a_norm_has_no_interval():
    found = ratings.norms(long([[3, 3, 3], [5, 5, None], [4, None, None]]), "y", (1, 7))

    assert found[["ci_low", "ci_high"]].isna().all(axis=None)


def test_in_a_complete_design_the_comparison_is_clarks_quasi_f():
    rng = np.random.default_rng(3)
    people, each = 9, 6
    y = rng.normal(size=(2, each, people))
    y += rng.normal(size=(2, each, 1)) + rng.normal(size=(2, 1, people)) + rng.normal(size=people)
    table = long(y.reshape(-1, people))

    gap = crossed.crossed_difference(table, "y", (table["image"] >= each).to_numpy())

    of_photos, of_people = y.mean(axis=2, keepdims=True), y.mean(axis=1, keepdims=True)
    by_photo = people * of_photos.var(axis=1, ddof=1).mean()
    by_person = each * (of_people[0] - of_people[1]).var(ddof=1) / 2
    rest = y - of_photos - of_people + y.mean(axis=(1, 2), keepdims=True)
    residual = (rest**2).sum() / (2 * (each - 1) * (people - 1))
    assert gap.value == pytest.approx(y[0].mean() - y[1].mean())
    assert gap.se**2 == pytest.approx(2 * (by_photo + by_person - residual) / (each * people))


def test_with_one_answer_each_the_comparison_is_welchs_test():
    y = np.random.default_rng(4).normal(size=30) * np.repeat([1, 3], [20, 10])
    table = pd.DataFrame({"participant": range(30), "image": range(30), "y": y})

    gap = crossed.crossed_difference(table, "y", np.arange(30) >= 20)

    assert gap.value / gap.se == pytest.approx(stats.ttest_ind(y[:20], y[20:], equal_var=False)[0])


def test_about_one_true_null_in_twenty_is_rejected():
    rng = np.random.default_rng(5)
    factors = ["arm", "class", "condition"] * 80

    p = np.array([null_p((30, 20, 12), SPREADS["uneven"], factor, rng) for factor in factors])

    assert 0.02 < np.mean(p < 0.05) < 0.085
    assert stats.kstest(p, "uniform").pvalue > 0.01


def test_prediction_finds_a_signal_and_cannot_recognise_a_group():
    rng = np.random.default_rng(6)
    features, groups = rng.normal(size=(300, 40)), np.arange(300) // 10
    signal = features[:, 0] + rng.normal(size=300)
    alike = rng.normal(size=(30, 40))[groups] + 0.1 * features

    found = predict_unseen(narrowed(features, 0), signal, np.arange(300), 0)
    leaked = predict_unseen(narrowed(alike, 0), rng.normal(size=30)[groups], groups, 0)

    assert 0.5 < found["r"] < 0.75
    assert leaked["r2"] < 0.2


def test_agreement_on_a_tag_is_krippendorffs_alpha():
    # His example of two observers and binary data ("Computing Krippendorff's alpha", 2011).
    ticks = pd.Series([0, 1, 0, 0, 0, 0, 0, 0, 1, 0]) + pd.Series([1, 1, 1, 0, 0, 1, 0, 0, 0, 0])

    found = tags.agreement(ticks, pd.Series([2] * 10))

    assert found == pytest.approx({"alpha": 0.095, "positive_agreement": 2 / 6}, abs=0.001)
