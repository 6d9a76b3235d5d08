"""No table loses a column, or has a row twice."""

import ast
from pathlib import Path

import pandas as pd
import pytest

from analysis.report import sections
from analysis.report.elements import Table, headed_columns
from analysis.report.printing import lay_out
from benchmarks.report_synthetic import simulate, write_export
from labelling.design import validate_study

pytestmark = pytest.mark.usefixtures("no_predictors")


def test_columns_with_one_head_are_both_printed():
    shown = headed_columns(("Machine", pd.Series(["vlm"])), ("Machine", pd.Series(["61%"])))

    layout = lay_out(Table("both", "Both", pd.DataFrame(), shown))

    assert (layout.heads, layout.rows) == (["Machine", "Machine"], [["vlm", "61%"]])


def test_no_section_puts_a_worked_out_head_in_a_dict_beside_fixed_ones():
    def mixes_heads(keys):
        fixed = [key.value for key in keys if isinstance(key, ast.Constant)]
        return len(fixed) < len(keys) and any(str(head)[:1].isupper() for head in fixed)

    found = [
        f"{path.name}:{node.lineno}: use headed_columns"
        for path in Path(sections.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Dict) and mixes_heads([key for key in node.keys if key])
    ]

    assert found == []


def test_a_model_and_classifiers_keep_their_names_beside_people(tables, export, outline):
    photos = tables["responses"].drop_duplicates("image")
    replies = {"model": "vlm", "image": photos["image"], "label": photos["true_class"]}
    tables["model_responses"] = pd.DataFrame(replies)

    shown = outline(export()).shown["human_vs_machine"]

    assert shown.set_index("Machine").loc["vlm", "Machine right"] == "100.0%"


def test_a_single_arm_is_not_listed_beside_everyone(tmp_path, outline):
    arms = [{"key": "everyone", "name": "Everyone", "quota": 12}]
    spec = validate_study({"classes": [{"key": "cat"}, {"key": "dog"}], "arms": arms})
    tables = simulate(spec, seed=1)
    tables["participants"]["flag_speed"] = ["1", *[""] * 11]

    report = outline(write_export(tmp_path, spec, tables))

    assert report.shown["flags"][["Arm", "Flagged"]].to_numpy().tolist() == [["Everyone", 1]]
    printed = [shown.to_csv() for shown in report.shown.values() if shown is not None]
    assert "(everyone)" not in "".join([report.text, *printed])
