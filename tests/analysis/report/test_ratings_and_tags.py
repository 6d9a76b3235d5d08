import sys
import tomllib

import numpy as np
import pandas as pd
import pytest

from analysis.export import export_study
from analysis.ingredients import topics
from analysis.ingredients.training import train_ingredients
from labelling.design import template, validate_study
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import create_study
from labelling.design.spec import Named
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.models import Photo
from tests.builders import make_collection
from tests.labelling.taskkinds.test_rate_and_tag import RATE, TAG, TASTY, WARM
from tests.test_docs import ROOT, study_files


@pytest.fixture
def bare(tmp_path, outline):
    """The report of answers that come without a study file."""

    def report(answers, **further):
        people = answers[["participant"]].drop_duplicates()
        arms = answers.get("arm", "one")
        tables = {"responses": answers.drop(columns="arm", errors="ignore"), **further}
        tables["participants"] = people.assign(arm=arms, status="complete")
        for name, table in tables.items():
            table.to_csv(tmp_path / f"{name}.csv", index=False)
        return outline(tmp_path)

    return report


@pytest.fixture
def rated():
    """Sweet dishes are rated 2 higher, and the arms do not differ."""
    rng = np.random.default_rng(0)
    person, photo = np.divmod(np.arange(20 * 16), 16)
    taste = 2 * (photo % 2) + rng.normal(0, 0.5, 16)[photo] + rng.normal(size=len(photo))
    columns = {"participant": person, "image": [f"{n}.jpg" for n in photo], "age": 20 + person}
    columns |= {"arm": np.where(person % 2, "north", "south"), "taste": taste.round(2)}
    columns |= {"disgust": (rng.normal(0, 0.3, len(photo)) - taste).round(2)}
    return pd.DataFrame(columns | {"flavour": np.where(photo % 2, "Sweet", "salty")})


def test_ratings_from_elsewhere_get_norms_and_comparisons(bare, rated):
    rated.loc[0, "taste"] = None

    report = bare(rated)

    norms = report.tables["norms"].set_index(["scale", "arm", "image"]).sort_index()
    assert list(norms.index.levels[0]) == ["disgust", "taste"]
    assert list(norms.loc["taste", "all", "0.jpg"][["n", "mean"]]) == pytest.approx(
        [19, rated["taste"][rated["image"] == "0.jpg"].mean()]
    )
    assert norms.loc[("taste", "north", "0.jpg"), "n"] == 10
    tests = report.tables["rating_comparisons"].set_index(["scale", "factor"]).loc["taste"]
    assert tests.loc["flavour", "ci_low"] < 2 < tests.loc["flavour", "ci_high"]
    assert tests.loc["flavour", "p"] < 0.001 < 0.05 < tests.loc["arm", "p"]
    assert report.tables["scale_correlations"]["r"].item() < -0.95
    assert "By arm, the differences could be chance" in report.brief


def test_repeats_give_the_retest_and_stay_out_of_the_norms(bare, rated):
    again = rated[rated["image"] == "0.jpg"].assign(trial_type="repeat")

    tables = bare(pd.concat([rated.assign(trial_type="main"), again], ignore_index=True)).tables

    measures = tables["reliability"].set_index(["scale", "measure"])["value"]["taste"]
    assert list(measures[["retest", "retest_pairs"]]) == pytest.approx([1, 20])
    assert tables["norms"]["n"].max() == 20


def test_a_columns_name_cannot_break_a_figures_file_name(bare, rated):
    figures = bare(rated.rename(columns={"taste": "good/bad?"})).figures

    assert "norms-good2fbad3f" in figures


def test_a_rating_that_is_no_number_is_refused_with_its_line(bare, rated):
    with pytest.raises(Refusal, match="line 5: 'good' under taste"):
        bare(rated.assign(taste=rated["taste"].astype(str).mask(rated.index == 3, "good")))


@pytest.mark.parametrize("rows", [slice(1), slice(16), slice(None, None, 16), slice(None)])
def test_too_few_or_identical_ratings_claim_no_reliability(bare, rated, rows):
    report = bare(rated[["participant", "image"]].assign(taste=3)[rows])

    assert "reliability of Taste is unknown" in report.notices
    assert "nan" not in report.text


def test_tags_and_ingredients_are_scored_on_the_photos_that_the_model_has_not_seen(bare):
    answers = pd.DataFrame(
        {
            "participant": list("abcabcab"),
            "image": list("xxxyyyzz"),
            "tags": ["egg|rice", "Egg", "none", "rice", "egg | rice", "", "egg", "egg"],
        }
    )
    recipes = pd.DataFrame(
        {"image": list("xyz"), "recipe": ["egg", "rice", "rice"], "model": ["none", "egg|rice", ""]}
    )

    report = bare(answers, ingredient_tags=recipes.assign(asked="egg|rice"))

    shares = report.tables["tags"].set_index(["image", "tag"])
    assert list(shares.loc["x", "share"]) == pytest.approx([2 / 3, 1 / 3, 1 / 3])
    assert list(shares.loc["y", "n"]) == [2, 2, 2]
    scores = report.tables["ingredient_scores"].set_index("rater")[["precision", "recall"]]
    assert scores.T.to_dict("list") == {
        "human": [4 / 6, 4 / 5],
        "majority": [1, 1],
        "model": [1 / 2, 1 / 2],
    }
    assert "Left out: 1 answer with nothing under tags" in report.notices


@pytest.mark.django_db
def test_the_model_answers_for_no_photo_that_it_was_trained_on(tmp_path, monkeypatch, outline):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(topics, "SWEEPS", 30)
    monkeypatch.setattr("analysis.ingredients.training.write_page", lambda *_, **__: None)
    collection = make_collection(test=2, train=4)
    Photo.objects.update(ingredients="3 large eggs; Salt")
    Photo.objects.filter(name__startswith="us").update(ingredients="1 cup rice; salt")
    spec = fitted_template("tag", collection, judgements=2)
    assert (spec.blocks[0].tag_keys, spec.blocks[0].photos) == (["egg", "rice", "salt"], "test")
    # No recipe has bacon, so ticking it is a mistake that must count. Tasty is no ingredient.
    spec.blocks[0].tags += [Named(key="bacon"), Named(key="tasty")]
    spec.blocks[0].photos, spec.blocks[0].trials = "all", 18
    simulate(study := create_study("seen", collection, spec))
    export_study(study, tmp_path / "before", full=True)
    assert "Press “Learn ingredients”" in outline(tmp_path / "before").notices

    train_ingredients(collection, tmp_path / "ingredients")
    unseen = {photo.name for photo in collection.photos.dealable()}
    Photo.objects.update(split="test")
    export_study(study, tmp_path / "after", full=True, public=True)

    exported = pd.read_csv(tmp_path / "after/ingredient_tags.csv").set_index("image")
    assert set(exported["asked"]) == {"egg|rice|salt|bacon"}
    assert set(exported["model"].dropna().index) == unseen
    assert list(exported.loc[["us/0.jpg", "china/0.jpg"], "recipe"]) == ["rice|salt", "egg|salt"]
    assert set(outline(tmp_path / "after").tables["ingredient_scores"]["photos"]) == {6}


@pytest.mark.django_db
def test_the_food_study_is_extended_with_appeal_as_the_manual_says(tmp_path, outline):
    appeal = tomllib.loads(study_files(ROOT / "docs/rating.md")[-1])
    design = template("food-origin").model_dump() | appeal
    design["arms"] = [arm | {"quota": 5} for arm in design["arms"]]
    design["blocks"] += [RATE | {"key": "more", "scales": [TASTY, WARM], "repeats": 1}, TAG]
    simulate(study := create_study("food", make_collection(test=45), validate_study(design)))

    export_study(study, tmp_path / "export", full=True)
    report = outline(tmp_path / "export")

    answers = pd.read_csv(tmp_path / "export/responses.csv")
    assert answers.groupby("block")["label"].count().to_dict() == {
        "origin": 15 * 9,
        "appeal": 0,
        "more": 0,
        "seen": 0,
    }
    assert {"accuracy", "norms", "tags", "rating_prediction"} <= set(report.tables)
    reliability = report.tables["reliability"].set_index("measure")["value"]
    assert list(reliability["retest_pairs"]) == [15, 15]
    assert "Appeal: By arm" in report.brief
    assert "Appeal: By class" in report.brief
    assert "appeal-highest-appeal" in report.figures


def test_with_one_arm_the_norms_list_each_photo_once(bare, rated):
    norms = bare(rated.drop(columns="arm")).tables["norms"]

    assert norms.groupby(["scale", "arm"]).size().to_dict() == {
        ("disgust", "all"): 16,
        ("taste", "all"): 16,
    }
