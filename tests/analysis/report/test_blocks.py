"""The report of a study with several blocks."""

import pandas as pd
import pytest

from analysis.report.build import write_report
from analysis.report.plan import plan
from analysis.stats.planning import Assumptions
from analysis.taskkinds.base import PlanOptions
from analysis.taskkinds.classify import OUTLINE
from labelling.design.spec import block_class
from labelling.lib.errors import Refusal


@pytest.fixture
def two_blocks(spec, tables, monkeypatch):
    for title in set(OUTLINE) - {"Accuracy"}:
        monkeypatch.delitem(OUTLINE, title)
    responses = tables["responses"]
    responses["block"] = responses["position"].map(lambda n: "first" if n <= 4 else "second")
    responses["trial_type"] = responses["position"].map(lambda n: "practice" if n == 1 else "main")
    blocks = [block_class("classify")(key=key, task="classify") for key in ("first", "second")]
    return spec.model_copy(update={"blocks": blocks})


def test_each_table_is_one_file_with_the_main_trials_of_each_block(
    two_blocks, tables, export, tmp_path
):
    page = write_report(export(two_blocks), tmp_path / "out")

    table = pd.read_csv(tmp_path / "out/tables/accuracy.csv").query("arm == true_class == 'all'")
    main = tables["responses"].query("position > 1").groupby("block")["correct"]
    assert table.set_index("block")["n"].to_dict() == {"first": 108, "second": 180}
    assert table["accuracy"].tolist() == pytest.approx(main.mean().tolist())
    assert "Block “second”: Accuracy</h2>" in page.read_text()
    drawn = {file.name for file in (tmp_path / "out/figures").iterdir()}
    assert {"first-accuracy.png", "second-accuracy.png"} <= drawn


def test_answers_without_a_truth_count_in_no_accuracy(two_blocks, tables, export, outline):
    responses = tables["responses"] = tables["responses"].astype({"correct": object})
    responses.loc[responses["position"] > 3, ["true_class", "correct"]] = "", None

    assert outline(export(two_blocks)).tables["accuracy"]["n"][0] == 72


def test_a_row_of_no_block_is_refused(two_blocks, tables, export, outline):
    tables["responses"].loc[1, "block"] = "third"

    with pytest.raises(Refusal, match="line 3: 'third' under block"):
        outline(export(two_blocks))


def test_a_study_with_blocks_is_not_told_of_what_it_never_asked(
    two_blocks, tables, export, outline
):
    tables["responses"] = tables["responses"].drop(
        columns=["comment", "response_ms"], errors="ignore"
    )

    assert not outline(export(two_blocks)).only_notices


def test_the_plan_has_rows_for_each_block(two_blocks):
    two_blocks.blocks[1] = two_blocks.blocks[1].model_copy(update={"photos": "all", "trials": 5})

    column = plan([two_blocks], PlanOptions(Assumptions(), 0.05, 0.3))["12"]

    assert column["Answers"] == "504"
    assert column["first: Test photos of each class"] == "108"
    assert column["second: Photos needed, at 1 judgement each"] == "180"
