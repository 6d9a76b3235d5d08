import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import cohen_kappa_score, roc_auc_score

from analysis.stats import confidence, raters
from analysis.stats.agreement import cohen_kappa, confusion, error_consistency
from analysis.stats.inference import infer
from analysis.stats.machines import human_vs_machine, machine_labels, mcnemar_p


def test_confusion_keeps_classes_never_chosen_and_labels_that_are_no_class():
    answers = pd.DataFrame({"true_class": ["a", "a", "a", "a"], "label": ["a", "a", "a", "?"]})

    table = confusion(answers, ["a", "b"])

    assert table["count"].tolist() == [3, 0, 1, 0, 0, 0]
    assert table["share"].tolist()[:3] == [0.75, 0, 0.25]


def test_kappa_equals_scikit_learn(answers):
    series = answers["true_class"], answers["label"]

    assert cohen_kappa(*series) == pytest.approx(cohen_kappa_score(*series))


@pytest.mark.parametrize("series", [[], [1, 1]])
def test_kappa_is_undefined_without_variation(series):
    assert math.isnan(cohen_kappa(series, series))


def test_the_error_of_error_consistency_is_near_the_jackknifes(answers):
    other = np.where(answers["factor_type"] == 1, answers["correct"], 1.0)
    others = [answers["participant"] != person for person in answers["participant"].unique()]
    kappas = [cohen_kappa(answers["correct"][rows], other[rows]) for rows in others]

    found = infer(error_consistency(answers, other))

    assert found.se == pytest.approx(np.std(kappas) * np.sqrt(59), rel=0.03)


@given(st.integers(0, 300), st.integers(1, 300))
def test_mcnemar_is_the_exact_binomial_test(first, second):
    assert mcnemar_p(first, second) == pytest.approx(stats.binomtest(first, first + second).pvalue)


def test_a_classifier_is_compared_only_on_the_photos_that_it_labelled(answers):
    known = answers.iloc[:90]
    predictions = known[["image"]].assign(classifier="oracle", label=known["true_class"])

    row = human_vs_machine(answers, machine_labels(answers, predictions)).iloc[0]

    assert (row["n"], row["machine_accuracy"], row["only_human"]) == (90, 1, 0)
    assert row["human_accuracy"] == pytest.approx(known["correct"].mean())


def test_discrimination_is_the_area_under_the_roc_curve(answers):
    expected = roc_auc_score(answers["correct"], answers["confidence"])

    found = confidence.discrimination(answers["confidence"], answers["correct"])

    assert found == pytest.approx(expected)


def test_calibration_error_by_hand():
    bins = confidence.reliability(pd.Series([1, 1, 1, 0.55]), pd.Series([1.0, 1, 0, 1]))

    assert raters.calibration_error(bins) == pytest.approx((3 * (1 / 3) + 0.45) / 4)


def test_repeating_each_persons_ratings_does_not_narrow_a_correlation(answers):
    once = answers.drop_duplicates("participant")
    ratings = ["age", "travel"]

    repeated = confidence.correlations(answers[ratings], answers).iloc[0]
    single = confidence.correlations(once[ratings], once).iloc[0]

    assert repeated["p"] == pytest.approx(single["p"])
    assert repeated["p_naive"] < single["p_naive"]
