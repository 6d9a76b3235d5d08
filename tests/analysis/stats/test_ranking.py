import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

from analysis.stats import ranking
from analysis.stats.choices import Choices, noise_ceiling
from analysis.stats.split_half import measured_stability
from analysis.stats.stability import Stability, agreement_of


def from_wins(*wins):
    rows = pd.DataFrame(map(list, wins), columns=["image", "image_2"])
    return Choices.of(rows.assign(chosen=rows["image"]), ["image", "image_2"])


def drawn(tastes, trials, random):
    """`tastes` has each person's own scores."""
    people, photos = tastes.shape
    person = np.repeat(np.arange(people), trials)
    one = random.integers(photos, size=len(person))
    other = (one + random.integers(1, photos, len(person))) % photos
    won = random.random(len(person)) < expit(tastes[person, one] - tastes[person, other])
    return Choices(pd.RangeIndex(photos), np.where(won, [one, other], [other, one]).T, person)


def test_scores_and_errors_are_those_of_a_logistic_regression():
    random = np.random.default_rng(0)
    choices = drawn(random.normal(size=6) + random.normal(size=(25, 6)), 40, random)
    centring = np.vstack([np.eye(5), -np.ones(5)])
    design = centring[choices.photos[:, 0]] - centring[choices.photos[:, 1]]
    fit = sm.GLM(np.ones(len(design)), design, sm.families.Binomial()).fit
    plain, robust = fit(), fit(cov_type="cluster", cov_kwds={"groups": choices.person})

    table = ranking.ranking(choices).sort_values("image")

    model, people = (np.diag(centring @ f.cov_params() @ centring.T) for f in (plain, robust))
    margin = np.maximum(1.96 * np.sqrt(model), 2.064 * np.sqrt(people))
    assert table["score"].to_numpy() == pytest.approx(centring @ plain.params, abs=1e-6)
    assert (table["ci_high"] - table["score"]).to_numpy() == pytest.approx(margin, rel=0.005)


def test_groups_have_their_own_scales_and_a_photo_that_always_wins_stays_finite():
    table = ranking.ranking(from_wins("ab", "ab", "ab", "ba", *["xy", "xz", "yz", "zy"] * 5))

    table = table.set_index("image")
    assert table["group"].to_dict() == {"x": 1, "y": 1, "z": 1, "a": 2, "b": 2}
    assert table.loc["a", "score"] == pytest.approx(np.log(3) / 2)
    assert 0 < table.loc["x", "ci_low"] < table.loc["x", "score"] < table.loc["x", "ci_high"] < 5
    assert table.groupby("group")["score"].sum().to_numpy() == pytest.approx(0)


def test_intervals_cover_when_people_differ_in_taste():
    random = np.random.default_rng(1)
    # Everyone has strong tastes, and over all people no photo is ahead.
    tables = [ranking.ranking(drawn(random.normal(0, 2, (20, 6)), 60, random)) for _ in range(100)]

    found = pd.concat(tables)
    assert 0.92 < ((found["ci_low"] < 0) & (found["ci_high"] > 0)).mean() < 0.98


def test_a_large_group_gets_the_same_intervals_from_random_draws(monkeypatch):
    random = np.random.default_rng(2)
    choices = drawn(random.normal(size=60) + random.normal(size=(40, 60)), 150, random)
    exact = ranking.ranking(choices)

    monkeypatch.setattr(ranking, "LARGEST_INVERTED", 10)
    quick = ranking.ranking(choices)

    ratio = (quick["ci_high"] - quick["score"]) / (exact["ci_high"] - exact["score"])
    assert 0.97 < ratio.mean() < 1.1


@pytest.mark.parametrize("apart", [0, 1])
def test_arms_differ_only_when_their_tastes_do(apart):
    random, arm = np.random.default_rng(3), np.arange(40) % 2
    tastes = random.normal(size=(40, 8)) + apart * random.normal(size=(2, 8))[arm]

    assert (ranking.groups_differ(drawn(tastes, 40, random), arm) < 0.05) == bool(apart)


@pytest.mark.parametrize("votes", [2, 30])
def test_the_ceiling_does_not_depend_on_the_votes_for_each_item(votes):
    pairs = np.repeat(np.arange(8000).reshape(-1, 2), votes, axis=0)
    flipped = np.random.default_rng(4).random((len(pairs), 1)) < 0.25

    found = noise_ceiling(Choices(pd.RangeIndex(8000), np.where(flipped, pairs[:, ::-1], pairs)))

    assert (found.ceiling, found.agreement) == pytest.approx((0.75, 0.625), abs=0.02)


def test_stability_is_the_correlation_with_a_second_study():
    random = np.random.default_rng(5)
    tastes = np.tile(random.normal(size=400), (80, 1))
    first, second = drawn(tastes, 40, random), drawn(tastes, 40, random)

    again = np.corrcoef(ranking.scores(first, True), ranking.scores(second, True))[0, 1]

    assert measured_stability(first).value == pytest.approx(again, abs=0.06)


def test_the_people_still_needed_follow_spearman_and_brown():
    assert Stability(0.5, 10).more_people in (80, 81)
    assert (Stability(0.95, 10).more_people, Stability(0.05, 10).more_people) == (0, None)
    assert agreement_of([("a", 1, 0.5), ("a", 1, 0.5), ("a", 2, 0.5), ("b", 1, -0.5)]) == (1, 3)


def test_a_number_of_people_far_beyond_those_so_far_comes_with_a_warning():
    assert "first add 10 people and look again" in Stability(0.43, 10).in_words("map")
    assert Stability(0.85, 10).in_words("map").endswith("Roughly 6 more would settle it, at 0.9.")
