import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from analysis.stats.inference import holm, infer, mean_of_people, wilson
from analysis.stats.means import mean_table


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
