"""How sure people were, and whether they and the classifier knew when they were right."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.classified import CONFIDENCE_SCALE, HIGHEST_CONFIDENCE, LOWEST_CONFIDENCE
from analysis.report.elements import Element, Figure, NotAsked, Table, Unavailable
from analysis.report.number_formats import (
    count,
    decimal,
    p_is,
    part_of,
    percent,
    points,
    some,
    with_spans,
)
from analysis.report.results import Results
from analysis.report.sections import shared
from analysis.stats import confidence, means, raters
from analysis.stats.frames import stacked
from analysis.stats.inference import ALPHA, FEWEST_PEOPLE
from analysis.stats.means import ALL

SCALE = f"Confidence, from {LOWEST_CONFIDENCE} to {HIGHEST_CONFIDENCE}"


def _per_class_ratings(results: Results) -> pd.DataFrame:
    """A column per class where people rated every class on every photo; otherwise none."""
    names = {f"confidence_{key}": key for key in results.classes}
    return results.answers.filter(names).dropna(axis=1, how="all").rename(columns=names)


def by_arm_and_class(results: Results) -> Iterator[Element]:
    table, by_what = results.confidence, shared.by_what(shared.compared_arms(results))
    yield Figure(
        "confidence",
        f"Confidence in the label given, {by_what}, with 95% intervals",
        shared.extremes(results, table, "confidence", decimal),
        shared.mean_chart(results, table, "confidence", axis_title=SCALE),
    )
    shown = shared.mean_rows(results, table, "confidence", decimal)
    note = f"Means of the participants' means. {shared.unit_note(results)}"
    yield Table(
        "confidence",
        f"Confidence {shared.by_what(results.export.arms)}",
        table,
        shown,
        note,
        grouped=True,
    )
    if (ratings := _per_class_ratings(results)).columns.empty:
        return
    tables = {
        str(key): means.mean_table(
            results.answers.assign(rating=own), "rating", results.arms, [], limits=CONFIDENCE_SCALE
        )
        for key, own in ratings.items()
    }
    table = stacked(tables, "class").drop(columns="true_class")
    table = table.rename(columns={"rating": "confidence"})
    shown = shared.mean_rows(
        results, table.rename(columns={"class": "true_class"}), "confidence", decimal
    )
    caption = "Confidence in each class, rated on every photo"
    shown = shown.rename(columns={"Photos": "Class rated"})
    yield Table("confidence_in_class", caption, table, shown, note, grouped=True)


def correlations(results: Results) -> Iterator[Element]:
    if results.answers["confidence"].isna().all():
        return
    if len((ratings := _per_class_ratings(results)).columns) > 1:
        table = confidence.correlations(ratings, results.answers)
        caption = "Correlations between the confidence in each class, on the same photo"
    else:
        of_people = means.person_means(results.answers, "confidence", results.classes)
        table = confidence.correlations(of_people.drop(columns=ALL))
        caption = "Correlations between a participant's confidence on each class's photos"
    if table["r"].isna().all():
        raise Unavailable("Confidence has too few participants or varies too little to correlate.")
    names = [results.class_name(key) for key in results.classes]
    matrix = table.pivot(index="other_class", columns="class", values="r")
    matrix = matrix.reindex(results.classes[1:], columns=results.classes[:-1])
    top = table.loc[table["r"].abs().idxmax()]
    test = p_is(top["p_holm"], "corrected p")
    pair = " and ".join(map(results.class_name, top[["class", "other_class"]]))
    # Rows are answers where each class was rated, and people otherwise.
    enough = (table["n"] >= FEWEST_PEOPLE) & results.enough_people
    if not enough[table["r"].abs().idxmax()]:
        sentence = "These are too few people to tell a correlation from chance."
    elif top["p_holm"] < ALPHA:
        size = f"r = {decimal(top['r'])}, n = {count(top['n'])}"
        sentence = f"The strongest is between {pair} ({size}, {test})."
    else:
        sentence = "After correction, none of them can be told from 0."
    figure = Figure(
        "confidence_correlations",
        caption,
        sentence,
        charts.heat_maps({"Pearson's r": matrix}, names[1:], names[:-1], signed=True),
    )
    if len(table) > 1:
        yield figure
    shown = {
        "Class": table["class"].map(results.class_name),
        "Other class": table["other_class"].map(results.class_name),
        "n": table["n"].map(count),
        "r (95% interval)": with_spans(table, "r"),
        "Corrected p": shared.corrected_p(table["p_holm"], enough),
    }
    yield Table(
        "confidence_correlations", caption, table, pd.DataFrame(shown), shared.HOLM_NOTE, 10
    )


def calibration(results: Results) -> Iterator[Element]:
    answers, panels, sentences, tables, scores = results.answers, [], [], {}, []
    if answers["confidence"].notna().any():
        tables["human"] = levels = confidence.accuracy_by_confidence(answers)
        series = {"": (levels["confidence"], shared.points(levels, "accuracy"))}
        panels.append(charts.lines(series, f"People's {SCALE.lower()}", "Accuracy", percent=True))
        sentences.append(_trend(answers))
        auroc = confidence.discrimination(answers["confidence"], answers["correct"])
        scores.append(("human", levels["n"].sum(), auroc, np.nan))
    probabilities = results.export.folder.table("probabilities", ["classifier", "image"])
    reference = results.classified.reference or ""
    if len(photos := _machine_confidence(results, probabilities, reference)):
        bins = confidence.reliability(photos["probability"], photos["right"])
        tables[reference] = bins.rename(columns={"probability": "confidence"})
        series = {"": (bins["probability"], shared.points(bins, "accuracy"))}
        panels.append(charts.lines(series, "The classifier's probability", "", True, diagonal=True))
        sentences.append(
            f"On {part_of(len(photos), answers['image'].nunique(), 'judged photo')}, the "
            f"classifier was {percent(photos['probability'].mean())} sure on average, and "
            f"right {percent(photos['right'].mean())} of the time."
        )
        auroc = confidence.discrimination(photos["probability"], photos["right"])
        scores.append((reference, len(photos), auroc, raters.calibration_error(bins)))
    for name in _other_imported(results):
        if len(own := _machine_confidence(results, probabilities, name)):
            bins = confidence.reliability(own["probability"], own["right"])
            tables[name] = bins.rename(columns={"probability": "confidence"})
            auroc = confidence.discrimination(own["probability"], own["right"])
            scores.append((name, len(own), auroc, raters.calibration_error(bins)))
    if panels:
        caption = "Calibration: accuracy at each level of confidence, with 95% intervals"
        yield Figure("calibration", caption, " ".join(sentences), charts.side_by_side(*panels))
    if tables:
        yield Table("calibration", "Accuracy by confidence", stacked(tables, "rater"), rows=0)
        columns = ["rater", "n", "auroc", "calibration_error"]
        yield _scores(results, pd.DataFrame(scores, columns=columns))
    if photos.empty and results.classified.reference_kind == "classifier":
        raise NotAsked(
            "The reference classifier's calibration needs its probabilities. A full export has "
            "them if it was trained here, or imported with them."
        )


def _trend(answers: pd.DataFrame) -> str:
    """Whether people were right more often when they were surer."""
    rated = answers.dropna(subset="confidence")
    slope = confidence.accuracy_per_step(rated)
    if rated["participant"].nunique() < FEWEST_PEOPLE or np.isnan(slope.p()):
        return (
            "There are too few ratings to tell whether people's accuracy follows their confidence."
        )
    if slope.p() >= ALPHA:
        verdict = "did not clearly change"
    else:
        verdict = "rose" if slope.value > 0 else "fell"
    return (
        f"People's accuracy {verdict} with their confidence: {points(slope.value)} points a step "
        f"({some(len(rated), 'answer')}, {p_is(slope.p())})."
    )


def _scores(results: Results, table: pd.DataFrame) -> Table:
    shown = {
        "Rater": table["rater"].replace("human", "People").map(results.classified.name_of),
        "Judgements": table["n"].map(count),
        "Discrimination": table["auroc"].map(decimal),
        "Calibration error": table["calibration_error"].map(percent),
    }
    note = (
        "Discrimination (AUROC) is the chance that a right answer was given with more confidence "
        "than a wrong one: 0.5 means no insight. Calibration error is the mean gap between "
        "probability and accuracy, which a rating scale does not have."
    )
    caption = "Does confidence tell right answers from wrong ones?"
    return Table("calibration_summary", caption, table, pd.DataFrame(shown), note)


def _other_imported(results: Results) -> list[str]:
    """The classifiers beside the reference that the researcher brought along."""
    table = results.export.folder.table("classifiers", ["classifier"])
    imported = table["classifier"][table["features"] == ""] if "features" in table else []
    return [
        name
        for name in imported
        if name != results.classified.reference and name in results.machine_labels
    ]


def _machine_confidence(results: Results, table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Per judged photo: the classifier's highest probability, and whether it is right."""
    export = results.export
    table = table[table["classifier"] == name].drop_duplicates("image")
    columns = [name for name in table if name.startswith("p_")]
    if table.empty or not columns:
        return pd.DataFrame()
    each = pd.concat([export.folder.numbers("probabilities", table, n) for n in columns], axis=1)
    highest = each.max(axis=1)
    off = (highest < 0) | (highest > 1.001)
    export.folder.check("probabilities", table, columns[0], off, "Probabilities lie from 0 to 1.")
    photos = results.answers[["image", "true_class"]].astype(str)
    photos["label"] = results.machine_labels[name]
    photos["probability"] = photos["image"].map(highest.set_axis(table["image"]))
    photos = photos.drop_duplicates("image").dropna()
    return photos.assign(right=photos["label"].eq(photos["true_class"]).astype(float))
