"""The report says no more than it knows, and does not leave out what it knows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from analysis.report.plan import plan
from analysis.stats.planning import Assumptions
from analysis.taskkinds.base import PlanOptions
from analysis.taskkinds.classify import OUTLINE
from benchmarks.report_synthetic import Effects, add_photos, simulate, write_export
from labelling.design import validate_study
from labelling.design.lifecycle import resized
from tests.analysis.report.test_odd_studies import other_study

pytestmark = pytest.mark.usefixtures("no_predictors")


@pytest.fixture
def only(monkeypatch):
    """Keeps the summary and the sections named, which saves the time of the others."""

    def keep(*titles):
        for title in set(OUTLINE) - {"In brief", *titles}:
            monkeypatch.setitem(OUTLINE, title, [])

    return keep


def test_a_classifier_that_labelled_some_photos_is_compared_on_those(tables, export, outline, only):
    only("People and machines", "Regressions", "Methods")
    tables["predictions"] = tables["predictions"][:108]

    report = outline(export())

    subset = "the 108 of 324 answers whose photo it labelled"
    assert f"on only {subset} (12 participants)" in report.brief
    assert subset in report.figures["confusion"].sentence
    assert f"compared with the classifier all-log, on {subset}" in report.text
    assert "108 of the 324 answers" in report.figures["model_correct_by_machine"].sentence


@pytest.mark.parametrize("people", [2, 3])
def test_few_people_give_no_finding_and_no_impossible_interval(tables, export, outline, people):
    kept = tables["participants"].index.isin([0, 12, 24][:people])
    tables["participants"].loc[~kept, "status"] = "abandoned"

    report = outline(export())

    assert "coefficients" not in report.tables
    assert f"{people * 9} answers from {people} participants" in report.notices
    assert "p =" not in report.text
    assert "p <" not in report.text
    assert "*" not in "".join(s.to_csv() for s in report.shown.values() if s is not None)
    limits = {
        (0, 1): ["accuracy", "factors", "calibration"],
        (1, 5): ["confidence"],
        (-1, 1): ["against_chance", "human_vs_machine", "arm_differences"],
    }
    for (low, high), names in limits.items():
        for name in names:
            ends = report.tables[name].filter(regex="ci_(low|high)$")
            assert not ((ends < low) | (ends > high)).any(axis=None), name


def test_an_arm_of_two_people_gets_no_verdict(tables, export, outline, only):
    only("Accuracy")
    tables["participants"].loc[2:11, "status"] = "abandoned"

    shown = outline(export()).shown["against_chance"].set_index("Arm")["Corrected p"]

    assert shown[shown == "too few people"].index.tolist() == ["China"]


def test_a_plan_for_two_people_stays_within_what_is_possible(spec):
    column = plan([resized(spec, quota=2)], PlanOptions(Assumptions(), 0.05, 0.3))["2"]

    assert column["95% margin of the accuracy of an arm"] == "±100.0"
    assert column["Found with 80% power: between two arms"] == "none"


def test_people_outside_a_cut_stay_in_the_model(tables, export, outline, only):
    only("Regressions")
    people = tables["participants"]
    people["gender"] = ["female", "male", "other", "male", "female", ""] * 6

    report = outline(export())

    sizes = report.tables["model_fit"].set_index("model")["n"]
    assert sizes["correct_by_background"] == 216
    assert sizes["correct_by_background_with_others"] == 324
    assert "all 324 answers, from 36" in report.figures["model_correct_by_background"].sentence
    rows = tables["responses"].merge(people).replace({"gender": {"": "other"}})
    homes = {"china": "xiachufang", "us": "allrecipes", "germany": "kochbar"}
    rows["home"] = rows["arm"].map(homes).eq(rows["true_class"]).astype(int)
    scales = "age + portal_use + travel + interest_food + interest_recipes + trying_food"
    formula = f"correct ~ C(gender, Treatment('male')) + home + {scales} + trying_recipes"
    expected = smf.logit(formula, rows).fit(disp=False).params.filter(like="T.female").item()
    found = report.tables["coefficients"].set_index(["model", "term"])["coef"]
    assert found["correct_by_background_with_others", "gender_female"] == pytest.approx(expected)


def test_answers_lost_to_a_declined_scale_are_counted_beside_the_result(
    tables, export, outline, only
):
    only("Regressions")
    people = tables["participants"]
    people["age"] = people["age"].where(people.index >= 6)

    report = outline(export())

    assert "no value for Age (54 answers)" in report.notices
    assert "270 of the 324 answers" in report.figures["model_correct_by_background"].sentence
    people_in = report.tables["model_fit"].set_index("model")["participants"]
    assert list(people_in[["correct_by_factors", "correct_by_machine"]]) == [36, 36]


@pytest.mark.parametrize("chosen_by", [None, "study file", "cross-validation"])
def test_only_a_classifier_chosen_beforehand_is_the_planned_one(
    tables, export, outline, spec, only, chosen_by
):
    only("People and machines")
    first = tables["predictions"]
    tables["predictions"] = pd.concat([first, first.assign(classifier="twin")])
    if chosen_by == "study file":
        analysis = spec.analysis.model_copy(update={"reference_classifier": "all-log"})
        spec = spec.model_copy(update={"analysis": analysis})
    folder = export(spec)
    if chosen_by == "cross-validation":
        (folder / "classifiers.csv").write_text("classifier,cv_accuracy,reference\nall-log,0.6,1\n")

    report = outline(folder)

    row = report.tables["human_vs_machine"].iloc[0]
    assert row["robust_p_holm"] / row["robust_p"] == pytest.approx(1 if chosen_by else 2)
    assert ("planned" in report.notes["human_vs_machine"]) == bool(chosen_by)


def test_only_a_replication_lists_departures(tmp_path, export, outline, only):
    only("Methods")
    animals = other_study(classes=3, arms=2)

    unrelated = outline(write_export(tmp_path / "animals", animals, simulate(animals, seed=0)))

    assert "departures" not in unrelated.tables
    assert "departures" in outline(export()).tables


def test_the_summary_names_shortcuts_factors_and_shared_errors(tables, export, outline, spec, only):
    only()
    tables.update(simulate(spec, seed=2, effects=Effects(0.35, first_factor=0.4)))
    tables["predictions"]["label"] = tables["predictions"]["image"].map(
        tables["responses"]
        .set_index("image")["label"]
        .mask(lambda own: own.index < "i2", "kochbar")
    )
    folder = export()
    (folder / "audit.csv").write_text(
        "cue,description,visible,n_test,accuracy,chance,shortcut\n"
        "border,the border alone,1,600,0.562,0.333,1\nshape,the shape,0,600,0.9,0.333,1\n"
    )

    brief = outline(folder).brief

    assert "56.2% from the border alone" in brief
    assert "the shape" not in brief
    assert "the odds of a right answer are higher with “Ingredients”" in brief
    assert "got the same photos wrong more often than by chance" in brief


def test_captions_find_nothing_where_nothing_is_true(tables, export, outline, spec):
    tables.update(simulate(spec, seed=3))
    folder = export()
    add_photos(folder, tables["responses"], {})

    report = outline(folder)

    for words in ("highest", "strongest", "accuracy rose", "accuracy fell"):
        assert words not in report.text
    assert "could be chance" in report.figures["accuracy"].sentence


def test_a_caption_names_the_ends_of_a_real_gap(tables, export, outline, spec, only):
    only("Accuracy")
    tables.update(simulate(spec, seed=3, effects=Effects(0.2, first_arm=0.7)))

    assert "highest in the arm China" in outline(export()).figures["accuracy"].sentence


def test_response_times_are_summarised(tables, export, outline, only):
    only("Response times")
    tables["responses"]["response_ms"] = np.where(tables["responses"]["correct"], 2000, 5000)

    table = outline(export()).tables["response_times"].query("by == 'correct'")

    assert table.set_index("group")["median_ms"].to_dict() == {"1": 2000, "0": 5000}


def test_numbers_and_countries_given_for_each_photo_are_summarised(
    tables, export, outline, spec, only
):
    only("What people went by")
    questions = [{"key": "calories", "type": "number"}, {"key": "origin", "type": "country"}]
    responses = tables["responses"]
    responses["calories"] = np.where(responses["true_class"] == "kochbar", 700, 400)
    responses["origin"] = ["DE", "CN", "CN"] * 108

    report = outline(export(validate_study(spec.model_dump() | {"photo_questions": questions})))

    means = report.tables["photo_numbers"].set_index("true_class")["mean"]
    assert means.to_dict() == {"all": 500, "xiachufang": 400, "allrecipes": 400, "kochbar": 700}
    counts = report.tables["photo_questions"].set_index("answer")["count"]
    assert counts.to_dict() == {"CN": 216, "DE": 108}


def test_a_public_exports_empty_cells_are_not_called_declined(tables, export, outline, only):
    only()
    tables["participants"].loc[5:, "gender"] = None
    folder = export()
    (folder / "export.json").write_text('{"public": true}')

    report = outline(folder)

    counts = report.tables["questionnaire"].query("question == 'gender'").groupby("answer")["count"]
    assert counts.sum()["Hidden, or no answer"] == 31
    assert "No answer" not in counts.groups
    assert "Hidden" not in report.figures["participants"].sentence


def test_a_machines_mistakes_are_counted_in_photos(tmp_path, outline):
    spec = other_study(classes=2, arms=1, quota=6, judgements=3)
    tables = simulate(spec, seed=1)
    photos = tables["responses"].drop_duplicates("image")
    tables["predictions"] = pd.DataFrame(
        {"classifier": "a", "image": photos["image"], "label": "c0"}
    )
    tables["model_responses"] = pd.DataFrame(
        {"model": "b", "image": photos["image"], "label": "c1"}
    )

    figures = outline(write_export(tmp_path, spec, tables)).figures

    # Six people see two photos of each class, and three people see each photo.
    assert "took 动物 1 for 动物 0 (4 of 4 photos)" in figures["confusion"].sentence
    assert "took 动物 0 for 动物 1 (4 of 4 photos)" in figures["model_confusion-1"].sentence


def test_a_classifier_trained_here_has_the_dashboards_name(tables, export, outline, only):
    only("People and machines")
    labels = tables["predictions"].query("classifier == 'all-log'")
    names = ["evf_sharpness-rf", "mine-rf"]
    tables["predictions"] = pd.concat([labels.assign(classifier=name) for name in names])
    tables["classifiers"] = pd.DataFrame({"classifier": names, "features": ["evf_sharpness", ""]})

    report = outline(export())

    assert "Random forest on sharpness" in report.brief
    assert list(report.shown["human_vs_machine"]["Classifier"]) == [
        "Random forest on sharpness",
        "mine-rf",
    ]
    assert list(report.tables["human_vs_machine"]["classifier"]) == names


def test_chance_is_explained_where_it_is_not_one_in_the_classes(tables, export, outline, only):
    only()
    assert "Chance is not" not in outline(export()).brief
    tables["responses"].loc[:19, ["label", "correct"]] = "", 0

    assert "Chance is not 33.3% here, because a trial in which no" in outline(export()).brief


def test_an_experiment_keeps_the_consensus_out_of_its_summary(tmp_path, outline):
    person, photo = np.divmod(np.arange(60), 10)
    rows = pd.DataFrame({"participant": person, "image": photo, "true_class": photo % 2})
    rows["label"] = np.random.default_rng(0).integers(2, size=60)
    rows.to_csv(tmp_path / "plain.csv", index=False)
    rows.assign(condition=np.where(photo < 6, "sharp", "blurred")).to_csv(
        tmp_path / "experiment.csv", index=False
    )

    plain, experiment = (outline(tmp_path / f"{name}.csv") for name in ("plain", "experiment"))

    assert "the consensus" in plain.brief
    assert "by condition" in experiment.brief
    assert "the consensus" not in experiment.brief
    assert "likeliest class, the consensus" in experiment.text
