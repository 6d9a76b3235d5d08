"""Whether the results rest on people who failed checks, or on photos that were shown badly."""

from collections.abc import Iterator

import pandas as pd

from analysis.report.elements import Element, Table
from analysis.report.measures import BOTH_SAMPLED, Measure
from analysis.report.number_formats import count, part_of, percent, some, with_spans
from analysis.stats.conditions import in_order
from analysis.stats.frames import stacked
from analysis.stats.means import ALL
from analysis.taskkinds.base import TaskTwin

TIMING_FLAGS = {
    "hidden": "The tab was hidden",
    "dropped_frames": "The browser dropped frames",
    "interrupted": "The page was loaded again",
}


def _failed(twin: TaskTwin) -> pd.Index:
    people = twin.export.people
    return people.index[people["flag_checks"] != ""] if "flag_checks" in people else pd.Index([])


def findings(twin: TaskTwin) -> Iterator[str]:
    failed, people = _failed(twin), twin.main["participant"].drop_duplicates()
    if not (number := int(people.isin(failed).sum())):
        return
    text = f"A check was failed by {part_of(number, len(people), 'participant')}."
    if number == len(people):
        yield text
        return
    for measure in twin.measures[:1]:
        values = measure.answers["value"]
        rest = values[~measure.answers["participant"].isin(failed)]
        text += (
            f" {measure.name} over all answers is {measure.text(values.mean())} with them, and "
            f"{measure.text(rest.mean())} without."
        )
    yield f"{text} {twin.without(twin.main['participant'].isin(failed))}".strip()


def checks(twin: TaskTwin) -> Iterator[Element]:
    failed = _failed(twin)
    if not twin.main["participant"].isin(failed).any():
        if len(twin.trials("check")) and "flag_checks" in twin.export.people:
            yield "Nobody who counts in the results failed a check."
        return
    yield from findings(twin)
    left_out = [measure.answers["participant"].isin(failed) for measure in twin.measures]
    caption = "With and without the people who failed a check"
    yield from _with_and_without(twin.measures, left_out, "checks", caption)


def timing(twin: TaskTwin) -> Iterator[Element]:
    rows = twin.export.of_type(twin.export.responses_of(twin.block.key), "main")
    if "timing_flag" not in rows or rows.empty:
        return
    if not (twin.block.is_timed or (rows["timing_flag"] != "").any()):
        return
    flags = rows["timing_flag"].str.split("|").explode().value_counts().drop("", errors="ignore")
    counts = dict.fromkeys(TIMING_FLAGS, 0) | flags.to_dict()
    timed_out = twin.export.folder.truths("responses", rows, "timed_out")
    counts["timed_out"] = int(timed_out.sum())
    table = pd.DataFrame({"flag": list(counts), "trials": list(counts.values())})
    table["share"] = table["trials"] / len(rows)
    flagged = int((rows["timing_flag"] != "").sum())
    yield (
        f"Of {some(len(rows), 'timed trial')}, {count(flagged)} may not have been seen as planned. "
        "They count in every result. A time-out counts as wrong where there is a right answer, "
        "and is otherwise left out."
    )
    shown = {
        "What happened": table["flag"].replace(TIMING_FLAGS | {"timed_out": "The time ran out"}),
        "Trials": table["trials"].map(count),
        "Share": table["share"].map(percent),
    }
    yield Table("timing_flags", "Timed trials that went wrong", table, pd.DataFrame(shown))
    if flagged:
        left_out = [measure.answers["timing_flag"] != "" for measure in twin.measures]
        caption = "With and without the trials that may not have been seen as planned"
        yield from _with_and_without(twin.measures, left_out, "timing_results", caption)


def _with_and_without(
    measures: list[Measure], left_out: list[pd.Series], name: str, caption: str
) -> Iterator[Table]:
    tables, shown = {}, []
    for measure, flagged in zip(measures, left_out, strict=True):
        sides = {"with": measure.answers, "without": measure.answers[~flagged]}
        table = stacked({side: _means(measure, own) for side, own in sides.items()}, "flagged")
        tables[measure.key] = table
        texts = table.assign(text=with_spans(table, "mean", measure.text))
        wide = texts.pivot(index=["by", "level"], columns="flagged", values="text")
        rows = pd.MultiIndex.from_frame(table[["by", "level"]].drop_duplicates())
        wide = wide.reindex(index=rows, columns=list(sides)).fillna("–")
        what = [measure.name + ("" if by == ALL else f", {by} {level}") for by, level in rows]
        columns = {"With them": list(wide["with"]), "Without them": list(wide["without"])}
        shown.append(pd.DataFrame({"Result": what} | columns))
    if tables:
        note = f"Means over answers, with 95% intervals. {BOTH_SAMPLED}"
        yield Table(name, caption, stacked(tables, "measure"), pd.concat(shown), note)


def _means(measure: Measure, answers: pd.DataFrame) -> pd.DataFrame:
    """Of all answers, and by whichever of condition and treatment varies."""
    tables = {ALL: measure.means(answers.assign(everyone=ALL), "everyone", [ALL])}
    for factor in ("condition", "treatment"):
        if factor in answers and measure.answers[factor].nunique() > 1:
            tables[factor] = measure.means(answers, factor, in_order(answers[factor].dropna()))
    return stacked(tables, "by")
