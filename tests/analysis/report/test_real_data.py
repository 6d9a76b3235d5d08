import pandas as pd
import pytest
from django.core.management import call_command

from benchmarks.report_synthetic import write_export

KEYS = {
    "accuracy": ["arm", "true_class"],
    "confidence": ["arm", "true_class"],
    "confusion": ["rater", "true_class", "label"],
    "human_vs_machine": ["classifier"],
    "factor_combinations": ["combination"],
    "coefficients": ["model", "term"],
    "model_fit": ["model"],
    "group_comparisons": ["question", "true_class"],
}


@pytest.fixture(scope="module")
def reference_report(shared, tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    call_command(
        "report", "--from", shared / "reference/study", "--template", "food-origin", "--out", out
    )
    return out


@pytest.mark.parametrize("name", KEYS)
def test_the_tables_equal_those_of_r(shared, reference_report, name):
    expected = pd.read_csv(shared / f"reference/expected/{name}.csv", index_col=KEYS[name])
    found = pd.read_csv(reference_report / f"tables/{name}.csv", index_col=KEYS[name])

    pd.testing.assert_frame_equal(
        found.loc[expected.index, expected.columns], expected, rtol=1e-7, atol=1e-5
    )


def test_the_reference_study_is_marked_as_simulated(reference_report):
    assert "These answers are simulated" in (reference_report / "report.html").read_text()


def test_real_observers_and_networks_have_their_known_accuracies(shared, tmp_path, outline):
    rows = pd.read_csv(shared / "data/crowd/silhouettes.csv").rename(columns={"answer": "label"})
    people, models = rows[rows["kind"] == "human"], rows[rows["kind"] == "model"]
    tables = {
        "participants": pd.DataFrame(
            {"participant": people["rater"].unique(), "arm": "lab", "status": "complete"}
        ),
        "responses": people.rename(columns={"rater": "participant"}),
        "predictions": models.rename(columns={"rater": "classifier"}),
    }

    report = outline(write_export(tmp_path, None, tables))

    overall = report.tables["accuracy"].iloc[0]
    machines = report.tables["human_vs_machine"]["machine_accuracy"]
    assert (overall["accuracy"], machines.mean()) == pytest.approx((0.753, 0.485), abs=5e-4)
    assert overall["robust_ci_low"] < overall["ci_low"]
    assert report.tables["crowd_accuracy"]["accuracy"].idxmin() == 0
    assert "22 answers (na)" in report.notices
