"""Accuracy of groups of participants, split by the questionnaire."""

from collections.abc import Iterator

import pandas as pd

from analysis.report import charts
from analysis.report.blocks import Block, Figure, Table
from analysis.report.results import Results, Unavailable
from analysis.report.wording import count, decimal, p_value, percent, some, spoken, starred
from analysis.stats.inference import ALPHA


def finding(results: Results) -> str:
    table = results.group_comparisons
    if table["p"].isna().all():
        raise Unavailable("No question splits the participants into two groups to compare.")
    return (
        f"Of {some(int(table['p'].notna().sum()), 'comparison')} between groups of participants, "
        f"{count((table['p_holm'] < ALPHA).sum())} showed a difference after correction, and "
        f"{count((table['p'] < ALPHA).sum())} would without it."
    )


def comparisons(results: Results) -> Iterator[Block]:
    table = results.group_comparisons
    shown = {
        "Question": [_split(results, key) for key in table["question"]],
        "Photos": table["true_class"].map(results.class_name),
        "Low group (SD, n)": _group(table, "low"),
        "High group (SD, n)": _group(table, "high"),
        "Corrected p": table["p_holm"].map(starred),
        "Naive p": table["p"].map(p_value),
    }
    caption = "Accuracy of groups of participants"
    note = (
        "Mann-Whitney tests on participants' accuracy. The naive p is not corrected for the number "
        "of comparisons; * marks p < 0.05 after Holm's correction. Arms differ in who they "
        "recruit, so a difference here may be one between arms."
    )
    if table["p"].notna().any():
        yield _figure(results, table)
    everything = pd.DataFrame(shown)
    if (notable := table["p"] < ALPHA).any():
        title = f"{caption}, where the naive p is below 0.05"
        yield Table(
            "group_differences", title, table[notable], everything[notable], note, grouped=True
        )
    yield Table("group_comparisons", caption, table, everything, note, rows=0, grouped=True)
    yield finding(results)


def _figure(results: Results, table: pd.DataFrame) -> Figure:
    table = table.assign(gap=table["mean_high"] - table["mean_low"])
    questions = list(table["question"].unique())
    keys = list(table["true_class"].unique())
    series = {
        results.class_name(key): charts.Points(table["gap"][table["true_class"] == key] * 100)
        for key in (keys if len(keys) <= 5 else keys[:1])
    }
    top = table.loc[table["p"].idxmin()]
    return Figure(
        "group_comparisons",
        "Accuracy of each question's high group, less that of its low group",
        f"The clearest difference is for “{_split(results, top['question'])}” on "
        f"{results.class_name(top['true_class'])}: {percent(top['mean_high'])} against "
        f"{percent(top['mean_low'])} (corrected p {p_value(top['p_holm'])}).",
        charts.dots([_split(results, key) for key in questions], series, "Percentage points", 0),
    )


def _split(results: Results, key: str) -> str:
    """The question, with what makes its high group."""
    cut = results.spec.analysis.cuts[key]
    return (
        f"{spoken(key)} ≥ {cut}" if isinstance(cut, int) else f"{spoken(key)}: {cut[1]} vs {cut[0]}"
    )


def _group(table: pd.DataFrame, side: str) -> list[str]:
    rows = table[[f"mean_{side}", f"sd_{side}", f"n_{side}"]].itertuples(index=False)
    return [f"{percent(mean)} ({decimal(sd * 100, 1)}, {count(n)})" for mean, sd, n in rows]
