"""Figures and tables that several sections make in the same way."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Picture, headed_columns
from analysis.report.export_reader import Export
from analysis.report.number_formats import count, some, starred, with_spans
from analysis.report.results import Results
from analysis.stats import agreement
from analysis.stats.inference import ALPHA, FEWEST_IN_GROUP, Statistic, infer, mean_of_people
from analysis.stats.means import ALL

GALLERY = 12
HOLM_NOTE = "* marks p < 0.05 after Holm's correction over this table."
TOO_FEW = "too few people"


def corrected_p(p: pd.Series, enough_people: pd.Series | bool) -> pd.Series:
    """A column of p-values with their stars, for those tests that rest on enough people."""
    return p.map(starred).where(pd.Series(enough_people, p.index), TOO_FEW)


def classifier_subset(results: Results) -> str:
    """The answers that the reference classifier can be compared on; empty if that is all."""
    labelled = int(results.machine_labels[results.reference].notna().sum())
    if labelled == len(results.answers):
        return ""
    return f"the {count(labelled)} of {count(len(results.answers))} answers whose photo it labelled"


def unit_note(results: Results) -> str:
    photos = ", allowing for the photos that they share" if results.shares_photos else ""
    return f"95% intervals over participants{photos}."


def by_what(arms: list[str]) -> str:
    return "by arm and true class" if len(arms) > 1 else "by true class"


def compared_arms(results: Results) -> list[str]:
    """The series of a figure: the arms, unless there is one or there are too many to tell apart."""
    return results.arms if 1 < len(results.arms) <= len(charts.PALETTE) else [ALL]


def points(table: pd.DataFrame, column: str, ci: str = "ci") -> charts.Points:
    return charts.Points(table[column], table[f"{ci}_low"], table[f"{ci}_high"])


def mean_chart(results: Results, table: pd.DataFrame, column: str, **options: Any) -> charts.Chart:
    """A table by arm and class, as `mean_table` makes it."""
    series = {
        results.arm_name(arm): points(table[table["arm"] == arm], column, "robust_ci")
        for arm in compared_arms(results)
    }
    labels = [results.class_name(key) for key in table["true_class"].unique()]
    return charts.dots(labels, series, **options)


def mean_rows(
    results: Results, table: pd.DataFrame, column: str, form: Callable[[Any], str]
) -> pd.DataFrame:
    rows = table if len(results.export.arms) > 1 else table[table["arm"] == ALL]
    shown = headed_columns(
        ("Photos", rows["true_class"].map(results.class_name)),
        ("Arm", rows["arm"].map(results.arm_name)),
        ("Participants", rows["participants"].map(count)),
        ("Answers", rows["n"].map(count)),
        (f"{column.capitalize()} (95% interval)", with_spans(rows, column, form, "robust_ci")),
    )
    return shown.drop(columns=[] if rows is table else ["Arm"])


def extremes(results: Results, table: pd.DataFrame, column: str, form: Callable[[Any], str]) -> str:
    """The range of a table by arm and class. Its ends are named only if they clearly differ."""
    cells = table[table["arm"].isin(compared_arms(results)) & (table["true_class"] != ALL)]
    values = cells[column].dropna()
    if np.isclose(values.min(), values.max()):
        return f"{column.capitalize()} was {form(values.max())} throughout."
    highest, lowest = cells.loc[values.idxmax()], cells.loc[values.idxmin()]
    ranged = f"{column.capitalize()} ranged from {form(values.min())} to {form(values.max())}"
    smallest = min(highest["participants"], lowest["participants"])
    if not results.enough_people or smallest < FEWEST_IN_GROUP:
        return f"{ranged}, among too few people to compare."
    # The two ends were picked from all pairs of cells, so the test is corrected for all of them.
    source = "correct" if column == "accuracy" else column
    gap = infer(_cell_mean(results, highest, source), _cell_mean(results, lowest, source) * -1)
    if not gap.p() * math.comb(len(values), 2) < ALPHA:
        return f"{ranged}; the gap between these two could be chance."

    def cell(row: Any) -> str:
        arm = "" if row["arm"] == ALL else f"in the arm {results.arm_name(row['arm'])} "
        return f"{arm}on {results.class_name(row['true_class'])} photos, at {form(row[column])}"

    return f"{column.capitalize()} was highest {cell(highest)}, and clearly lower {cell(lowest)}."


def _cell_mean(results: Results, cell: Any, column: str) -> Statistic:
    answers = results.answers.dropna(subset=column)
    answers = answers[answers["true_class"] == cell["true_class"]]
    if cell["arm"] != ALL:
        answers = answers[answers["arm"] == cell["arm"]]
    return mean_of_people(answers, answers[column])


def confusion_chart(results: Results, panels: Mapping[str, pd.DataFrame]) -> charts.Chart:
    """Tables as `confusion` makes them, side by side."""
    used = [label for own in panels.values() for label in own["label"][own["count"] > 0]]
    seen = [key for own in panels.values() for key in own["true_class"]]
    rows = list(dict.fromkeys([*results.classes, *seen]))
    columns = list(dict.fromkeys([*rows, *used]))

    def matrix(own: pd.DataFrame) -> pd.DataFrame:
        counts = own.pivot_table("count", "true_class", "label", "sum")
        counts = counts.reindex(rows, columns=columns).fillna(0)
        return counts.div(own.groupby("true_class")["count"].sum().reindex(rows), axis=0)

    return charts.heat_maps(
        {title: matrix(own) for title, own in panels.items()},
        [results.class_name(key) for key in rows],
        [results.class_name(key) for key in columns],
        "True class",
        "Label given",
    )


def machine_mistake(results: Results, machine: str, who: str) -> str:
    """Counted in photos, as a machine labelled each once, however many people judged it."""
    labelled = results.answers[["image", "true_class"]].assign(
        label=results.machine_labels[machine]
    )
    by_photo = agreement.confusion(labelled.drop_duplicates("image"), results.classes)
    sentence = commonest_mistake(results, by_photo, who, "photo") + "."
    if results.shares_photos:
        sentence += " In the figure, a photo counts as often as people judged it."
    return sentence


def commonest_mistake(results: Results, own: pd.DataFrame, who: str, noun: str) -> str:
    """`noun` is what the confusion table `own` counts."""
    # A time-out or a "Can't tell" is wrong, but mistakes the photo for nothing.
    confused = (own["true_class"] != own["label"]) & own["label"].isin(results.classes)
    mistakes = own[confused & (own["count"] > 0)]
    if mistakes.empty:
        return f"{who} never took one class for another"
    worst = mistakes.loc[mistakes["share"].idxmax()]
    truth, label = (results.class_name(worst[name]) for name in ("true_class", "label"))
    total = own["count"][own["true_class"] == worst["true_class"]].sum()
    times = f"{count(worst['count'])} of {some(int(total), noun)}"
    return f"{who} most often took {truth} for {label} ({times})"


def pictures(export: Export, captions: pd.Series, most: int = GALLERY) -> list[Picture]:
    """The first photos, of those that index `captions`, whose files the export has."""
    photos, found = export.photos, []
    files = photos["file"].to_dict() if "file" in photos else {}
    for image, caption in captions.items():
        if path := export.folder.photo(files.get(image, "")):
            found.append(Picture(path, caption))
        if len(found) == most:
            break
    return found


def dealt_evenly(results: Results, photos: pd.DataFrame) -> pd.DataFrame:
    """The rows in a seeded random order in which the true classes take turns."""
    shuffled = photos.sample(frac=1, random_state=results.spec.analysis.seed)
    turn = shuffled.groupby("true_class", observed=True).cumcount()
    return shuffled.iloc[np.argsort(turn.to_numpy(), kind="stable")]
