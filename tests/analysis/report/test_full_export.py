"""The sections that only a full export can fill."""

import pandas as pd
import pytest

from analysis.export import export_study
from analysis.report.build import write_report
from benchmarks.report_synthetic import add_photos
from labelling.lib.errors import Refusal
from labelling.lib.table_writer import write_frame
from labelling.models import Trial
from tests.builders import make_study, take_part


@pytest.fixture
def full(export, tables):
    folder = export()
    add_photos(folder, tables["responses"], {"evf": 10, "dnn": 200})
    return folder


def change_photos(folder, **columns):
    write_frame(folder / "photos.csv", pd.read_csv(folder / "photos.csv").assign(**columns))


def test_each_feature_set_and_factor_predicts_class_and_label(full, outline):
    report = outline(full)

    table = report.tables["predictors"].set_index(["features", "model", "target"])
    for highest in table.groupby("target")["accuracy"].max():
        assert f"{highest:.1%}" in report.figures["predictors"].sentence
    assert len(table) == (10 + 2 + 7 + 1) * 3 * 2
    assert table.loc[("dnn", "log", "true_class"), "gain_low"] > 0.2


def test_predictors_from_a_sample_of_the_answers_say_so(export, tables, outline, monkeypatch):
    monkeypatch.setattr("analysis.stats.prediction.MOST_ANSWERS", 200)
    folder = export()
    add_photos(folder, tables["responses"], {"dnn": 200})

    report = outline(folder)

    assert "On a random 200 of the 324 answers" in report.figures["predictors"].sentence
    assert "a random sample of 324" in report.notes["predictors"]
    table = report.tables["predictors"].set_index(["features", "model", "target"])
    assert set(table["n"]) == {200}
    assert table.loc[("dnn", "log", "true_class"), "gain_low"] > 0.2


def test_a_fault_found_late_is_refused_and_leaves_nothing(full, tmp_path):
    (full / "features/dnn.npy").write_text("cut off")

    with pytest.raises(Refusal, match=r"dnn\.npy is damaged"):
        write_report(full, tmp_path / "out/report")

    assert {path.name for path in tmp_path.iterdir()} == {"export"}


@pytest.mark.usefixtures("no_predictors")
class TestPhotos:
    def test_galleries_sort_photos_by_who_was_right(self, full, tables, outline):
        both = tables["responses"].merge(tables["predictions"], on="image", suffixes=("", "_model"))
        expected = (both["correct"].eq(0) & both["label_model"].eq(both["true_class"])).sum()

        gallery = outline(full).figures["gallery_only_machine_right"]

        assert f"{expected} of 324 photos" in gallery.sentence
        assert all("People:" in p.caption and "Machine:" not in p.caption for p in gallery.pictures)

    @pytest.mark.parametrize("spelling", [1, "WAHR"])
    def test_withdrawn_photos_are_never_shown(self, full, outline, spelling):
        change_photos(full, withdrawn=spelling)

        assert not [name for name in outline(full).figures if name.startswith("gallery")]

    def test_accuracy_is_given_with_and_without_tagged_photos(self, full, tables, outline):
        right = tables["responses"]["correct"]
        change_photos(full, tags=right.map({1: "text|face", 0: ""}))

        table = outline(full).tables["accuracy_by_tag"].set_index("subset")

        assert table["accuracy"].drop("all").to_dict() == {
            "untagged": 0,
            "tagged": 1,
            "tag: face": 1,
            "tag: text": 1,
        }
        assert table.loc["tagged", "n"] == right.sum()

    def test_the_machines_calibration_comes_from_its_probabilities(self, full, tables, outline):
        predictions = tables["predictions"]
        write_frame(full / "probabilities.csv", predictions.assign(p_a=0.9, p_b=0.1))
        truth = tables["responses"].set_index("image")["true_class"]
        accuracy = predictions["label"].eq(predictions["image"].map(truth)).mean()

        row = outline(full).tables["calibration_summary"].set_index("rater").loc["all-log"]

        assert row["calibration_error"] == pytest.approx(0.9 - accuracy)


@pytest.mark.usefixtures("no_predictors")
class TestQuality:
    def test_flags_are_counted_by_arm_and_fate(self, tables, export, outline):
        people = tables["participants"]
        people["flag_speed"] = ["1 s a photo"] * 3 + [""] * 33
        people.loc[0, ["status", "exclusion_reason"]] = "excluded", "too fast"

        report = outline(export())

        flags = report.tables["flags"].set_index("arm")
        assert flags.loc["china"].tolist() == ["speed", 3, 2, 1]
        assert report.tables["exclusions"].to_numpy().tolist() == [["too fast", 1]]

    def test_the_coding_scheme_stands_without_examples_as_in_a_public_export(self, export, outline):
        folder = export()
        (folder / "codes.csv").write_text("code,parent,name,count\nA,,A,3\nB,A,B,2\n")
        (folder / "coding_agreement.csv").write_text("code,n,agreement,kappa\nB,9,0.9,0.75\n")

        report = outline(folder)

        assert report.tables["coding_scheme"]["count"].tolist() == [3, 2]
        assert report.tables["coding_agreement"]["kappa"].tolist() == [0.75]


@pytest.mark.parametrize("key", ["block", "trial_type"])
def test_without_blocks_a_question_may_be_named_like_a_column_of_blocks(
    db, tmp_path, outline, no_predictors, key
):
    choices = [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}]
    question = {"key": key, "type": "choice", "text": "Is it?", "choices": choices}
    study = make_study(photo_questions=[question])
    take_part(study)
    Trial.objects.update(answers={key: "no"})
    Trial.objects.filter(position__lte=2).update(answers={key: "yes"})
    export_study(study, tmp_path)

    table = outline(tmp_path).tables["photo_questions"]

    assert dict(zip(table["answer"], table["count"], strict=True)) == {"Yes": 2, "No": 7}
