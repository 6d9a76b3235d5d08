"""Triplets by condition and by treatment, from answers whose right numbers are known."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from analysis.stats.choices import Choices
from analysis.stats.chosen_conditions import Offers

COLUMNS = ["image", "image_2", "image_3"]
# Each photo has a colour and a shape, by its number.
COLOUR, SHAPE = np.divmod(np.arange(9), 3)
CONDITION = {f"{number}.png": ("plain", "blurred")[number % 2] for number in range(9)}


def odd_ones(goes_by, photos=(range(9), range(9))):
    """Six people in each treatment, who pick the photo that differs most in what they go by."""
    random, rows = np.random.default_rng(0), []
    for person in range(12):
        values, triplets = goes_by[person % 2], list(combinations(photos[person % 2], 3))
        for shown in random.permuted(random.choice(triplets, 25), axis=1):
            apart = np.abs(values[shown, None] - values[shown]).sum(axis=1)
            odd = shown[(apart + random.gumbel(size=3) / 2).argmax()]
            names = [f"{number}.png" for number in (*shown, odd)]
            rows.append((f"p{person}", ("first", "second")[person % 2], *names))
    return pd.DataFrame(rows, columns=["participant", "treatment", *COLUMNS, "chosen"])


@pytest.fixture
def report_of(tmp_path, outline):
    def report(rows):
        rows.to_csv(tmp_path / "answers.csv", index=False)
        return outline(tmp_path / "answers.csv")

    return report


def test_treatments_that_go_by_different_things_get_different_maps(report_of):
    report = report_of(odd_ones([COLOUR, SHAPE]))

    assert "the treatments judge the photos' likeness differently (p = 0.00" in report.brief
    maps = report.tables["embedding_by_treatment"].groupby("treatment")["d1"]
    for (_, first_dimension), truth in zip(maps, (COLOUR, SHAPE), strict=True):
        assert abs(np.corrcoef(first_dimension, truth)[0, 1]) > 0.9
    assert sum("treatment_map" in name for name in report.figures) == 2


def test_treatments_of_one_taste_are_not_said_to_differ(report_of):
    assert "treatments do not clearly judge" in report_of(odd_ones([COLOUR, COLOUR])).brief


@pytest.mark.parametrize("left_out", [[], ["image_3"]])
def test_treatments_without_a_photo_in_common_are_not_compared(report_of, left_out):
    rows = odd_ones([COLOUR, SHAPE], (range(4), range(4, 9)))
    pairs_too = rows[rows["chosen"] != rows["image_3"]].drop(columns=left_out)

    assert "treatments" not in report_of(pairs_too).brief


def test_a_condition_has_the_share_of_its_offers_that_were_chosen(report_of):
    rows = odd_ones([np.arange(9) % 2 * np.arange(9)] * 2).drop(columns="treatment")
    shown = rows[COLUMNS].map(CONDITION.get)

    report = report_of(rows.assign(condition=shown["image"]))

    mixed = shown.nunique(axis=1) > 1
    offered = shown[mixed].stack().value_counts()
    expected = rows["chosen"][mixed].map(CONDITION).value_counts() / offered
    table = report.tables["conditions"].set_index("condition")
    assert table["n"].to_dict() == offered.to_dict()
    assert table["mean"].to_dict() == pytest.approx(expected.to_dict())
    (test,) = report.tables["condition_tests"].itertuples()
    assert test.difference == pytest.approx(expected["blurred"] - expected["plain"])
    assert "blurred was the odd one out most often" in report.brief
    held_out = report.tables["condition_held_out"].set_index("condition")["n"]
    assert held_out.to_dict() == shown["image"][~mixed].value_counts().to_dict()


def test_where_no_photo_is_seen_twice_a_shares_error_is_clustered_by_person():
    random = np.random.default_rng(1)
    person = np.arange(200) // 10
    choices = Choices(pd.RangeIndex(600), np.arange(600).reshape(-1, 3), person, references=1)
    a_is_chosen = random.random(200) < random.random(20)[person]
    conditions = np.where(a_is_chosen[:, None], ["b", "a", "b"], ["b", "b", "a"]).ravel()

    found = Offers(choices, pd.Series(conditions), pd.Series(range(600))).shares(["a"]).iloc[0]

    fit = sm.OLS(a_is_chosen * 1.0, np.ones(200))
    expected = fit.fit(cov_type="cluster", cov_kwds={"groups": person}, use_t=True).conf_int()[0]
    assert [found["ci_low"], found["ci_high"]] == pytest.approx(expected)


def test_a_photo_that_stands_out_is_not_taken_for_its_condition(report_of):
    rows = odd_ones([9 * (np.arange(9) == 1)] * 2).drop(columns="treatment")

    report = report_of(rows.assign(condition=rows["image"].map(CONDITION)))

    assert "That gap could be chance." in report.brief


def test_a_tables_condition_may_be_that_of_the_whole_trial(report_of):
    rows = odd_ones([3 * COLOUR, np.zeros(9)]).rename(columns={"treatment": "condition"})

    table = report_of(rows).tables["condition_held_out"].set_index("condition")

    assert table.at["first", "ci_low"] > 0.6
    assert table.at["second", "ci_low"] < 1 / 3 < table.at["second", "ci_high"]
