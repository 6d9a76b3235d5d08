import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.stats import culture


def homes(spec):
    return {arm.key: arm.home_class for arm in spec.arms}


def test_home_advantage_is_that_of_a_model_with_a_level_per_person_and_class(answers, spec):
    data = answers.assign(home=answers["arm"].map(homes(spec)).eq(answers["true_class"]) * 1)
    expected = smf.ols("correct ~ home + true_class + participant", data).fit().params["home"]

    found = culture.home_advantage(answers, homes(spec), spec.class_keys)

    assert found["advantage"].item() == pytest.approx(expected)


def test_one_arm_cannot_tell_a_home_advantage_from_an_easy_class(answers, spec):
    alone = answers[answers["arm"] == "us"]

    assert culture.home_advantage(alone, homes(spec), spec.class_keys).empty


def test_the_test_of_classes_is_hotellings_on_each_persons_differences(answers, spec):
    scores = answers.pivot_table("correct", "participant", "true_class").to_numpy()
    gaps = scores[:, 1:] - scores[:, :1]
    t_squared = 60 * gaps.mean(axis=0) @ np.linalg.solve(np.cov(gaps.T), gaps.mean(axis=0))

    tests = culture.omnibus_tests(answers, spec.arm_keys, spec.class_keys).set_index("effect")

    assert tests.loc["class", "p"] == pytest.approx(stats.f.sf(t_squared * 58 / (59 * 2), 2, 58))
    assert tests["df"].to_dict() == {"arm": 2, "class": 2, "arm_by_class": 4}


def judged(truths, labels):
    table = pd.DataFrame({"true_class": list(truths), "label": list(labels), "arm": "x"})
    correct = table["true_class"].eq(table["label"]) * 1
    return table.assign(participant=table.index % 2, image=table.index, correct=correct)


def test_sensitivity_and_bias_by_hand():
    row = culture.sensitivity(judged("aaaabbbb", "aaaaabbb"), [], ["a", "b"]).iloc[0]

    hit, alarm = stats.norm.ppf([4.5 / 5, 1.5 / 5])
    assert (row["hit_rate"], row["false_alarm_rate"]) == (1, 0.25)
    assert (row["d_prime"], row["bias"]) == pytest.approx((hit - alarm, (hit + alarm) / 2))


def test_always_naming_the_commonest_class_does_not_beat_chance():
    row = culture.against_chance(judged("aaaaaabb", "aaaaaaaa"), [], ["a", "b"]).iloc[0]

    assert (row["accuracy"], row["chance"], row["difference"]) == (0.75, 0.75, 0)
