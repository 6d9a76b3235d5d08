import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower
from statsmodels.stats.proportion import proportion_confint

from analysis.stats.confidence import correlations
from analysis.stats.groups import group_comparisons
from analysis.stats.inference import holm, infer, mean_of_people, wilson
from analysis.stats.means import mean_table
from analysis.stats.planning import Precision


def test_a_mean_has_students_interval_over_participants_with_unequal_answers(answers):
    uneven = answers.sample(frac=0.6, random_state=0)
    expected = stats.ttest_1samp(uneven.groupby("participant")["correct"].mean(), 0.4)

    found = infer(mean_of_people(uneven, uneven["correct"]))

    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p(0.4) == pytest.approx(expected.pvalue)


def test_a_difference_of_groups_is_welchs_test(answers):
    groups = [answers[answers["arm"] == "us"], answers[answers["arm"] != "us"]]
    means = [group.groupby("participant")["correct"].mean() for group in groups]
    first, second = (mean_of_people(group, group["correct"]) for group in groups)

    assert infer(first, second * -1).p() == pytest.approx(
        stats.ttest_ind(*means, equal_var=False).pvalue
    )


def test_shared_photos_give_the_error_of_two_way_clustering():
    random = np.random.default_rng(0)
    person, photo = np.divmod(np.arange(40 * 30), 30)
    value = (
        random.normal(size=40)[person] + random.normal(size=30)[photo] + random.normal(size=1200)
    )
    crossed = pd.DataFrame({"participant": person, "image": photo})
    clusters = {"groups": crossed.to_numpy()}
    expected = sm.OLS(value, np.ones(1200)).fit(cov_type="cluster", cov_kwds=clusters).bse[0]

    mean = mean_of_people(crossed, value)

    assert infer(mean).se == pytest.approx(expected, rel=1e-3)
    assert infer(mean, photos=False).se < 0.8 * expected


def test_people_who_all_score_alike_give_no_test(answers):
    found = infer(mean_of_people(answers, np.ones(len(answers))))

    assert found.value == 1
    assert math.isnan(found.p())


def test_the_table_of_means_has_every_cell_even_without_answers(answers):
    table = mean_table(answers.iloc[:0], "correct", ["us"], ["a", "b"], name="accuracy")

    assert table["n"].tolist() == [0] * 6
    assert table["accuracy"].isna().all()


@given(st.lists(st.floats(0, 1), min_size=1, max_size=20))
def test_holm_equals_statsmodels_and_ignores_missing_tests(p):
    adjusted = holm([math.nan, *p])

    assert math.isnan(adjusted[0])
    assert adjusted[1:] == pytest.approx(multipletests(p, method="holm")[1])


def test_wilson_equals_statsmodels():
    expected = proportion_confint(np.array([0, 3, 10]), 10, method="wilson")

    assert np.allclose(wilson([0, 0.3, 1], 10), expected)


SHARES = st.lists(st.sampled_from([0, 0.25, 0.5, 1, math.nan]), min_size=1, max_size=12)


@given(SHARES, SHARES)
def test_mann_and_whitneys_test_equals_scipys(low, high):
    sides = pd.DataFrame({"age": [0] * len(low) + [1] * len(high)})

    found = group_comparisons(pd.DataFrame({"all": low + high}, dtype=float), sides).iloc[0]

    known = [[share for share in side if not math.isnan(share)] for side in (low, high)]
    expected = stats.mannwhitneyu(*known, method="asymptotic") if all(known) else [math.nan] * 2
    assert [found["u"], found["p"]] == pytest.approx(list(expected), nan_ok=True)


@pytest.mark.parametrize("second", [[2, 1, 4, 3, 7, 5], [9, 7, 8, 2, 3, 3], [2, 4, 6, 8, 10, 12]])
def test_a_correlation_equals_scipys(second):
    expected = stats.pearsonr(range(6), second)

    found = correlations(pd.DataFrame({"a": range(6), "b": second})).iloc[0]

    numbers = [*expected, *expected.confidence_interval()]
    assert list(found[["r", "p", "ci_low", "ci_high"]]) == pytest.approx(numbers, abs=1e-9)


@pytest.mark.parametrize(("people", "tests"), [(4, 1), (30, 1), (200, 12)])
def test_power_equals_statsmodels(people, tests):
    planned = Precision(1 / math.sqrt(people), people - 1, tests)

    assert planned.power(0.3) == pytest.approx(TTestPower().power(0.3, people, 0.05 / tests))
    assert planned.margin == pytest.approx(stats.t.ppf(0.975, people - 1) / math.sqrt(people))


def test_a_mean_has_no_interval_where_everyone_scores_the_same(answers):
    table = mean_table(answers.assign(correct=1.0), "correct", [], [], name="accuracy")

    assert table["accuracy"].tolist() == [1]
    assert table.filter(like="ci_").isna().all(axis=None)
