"""How often people were right."""

from collections.abc import Iterator

import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Gallery, NotAsked, Table, headed_columns
from analysis.report.number_formats import (
    count,
    p_value,
    percent,
    points,
    some,
    with_spans,
)
from analysis.report.results import Results
from analysis.report.sections import shared
from analysis.stats.inference import pooled_share
from analysis.stats.machines import is_right
from analysis.stats.means import ALL

MOST_BARS = 30


def per_person(results: Results) -> Iterator[Element]:
    if not results.export.names_people:
        raise NotAsked("The answers do not say who gave them.")
    table = results.person_accuracy
    overall, answered = table[ALL], results.answers["participant"].value_counts()
    steps = min(int(answered.mode().max()), MOST_BARS)
    low, high = overall.quantile([0.25, 0.75], interpolation="nearest")
    yield Figure(
        "accuracy_per_person",
        "Accuracy of each participant",
        f"The median participant was right on {percent(overall.median())} of their photos, and "
        f"the middle half scored {percent(low)} to {percent(high)}; the dashed line is guessing, "
        f"{percent(results.chance)}.",
        charts.histogram(overall, steps, "Accuracy", "Participants", results.chance),
    )
    data = table.rename(columns=lambda key: f"accuracy_{key}").rename_axis(
        "participant", columns=None
    )
    data.insert(0, "arm", results.export.people["arm"])
    data = data.reset_index()
    # A column for each of many classes would not fit a printed page.
    shown = data.iloc[:, :3].set_axis(["Participant", "Arm", "Accuracy"], axis=1)
    yield Table("accuracy_per_person", "Each participant's accuracy", data, shown, rows=0)


def by_arm_and_class(results: Results) -> Iterator[Element]:
    table, by_what = results.accuracy, shared.by_what(shared.compared_arms(results))
    options = {"axis_title": "Accuracy", "reference": results.chance, "percent": True}
    yield Figure(
        "accuracy",
        f"Accuracy {by_what}, with 95% intervals; the dashed line is guessing",
        shared.extremes(results, table, "accuracy", percent),
        shared.mean_chart(results, table, "accuracy", **options),
    )
    shown = shared.mean_rows(results, table, "accuracy", percent)
    note = f"Means of the participants' means. {shared.unit_note(results)}"
    yield Table(
        "accuracy",
        f"Accuracy {shared.by_what(results.export.arms)}",
        table,
        shown,
        note,
        grouped=True,
    )


def against_chance(results: Results) -> Iterator[Element]:
    table = results.against_chance
    shown = {
        "Arm": table["arm"].map(results.arm_name),
        "Participants": table["arm"].map(results.people_by_arm).map(count),
        "Accuracy": table["accuracy"].map(percent),
        "Chance": table["chance"].map(percent),
        "Difference in points (95% interval)": with_spans(table, "difference", points),
        "Corrected p": shared.corrected_p(table["p_holm"], results.enough_in(table["arm"])),
        "Naive p": table["p_naive"].map(p_value),
    }
    note = (
        "Chance is what people would score with their own labels shuffled. The naive test is "
        "binomial, over answers. The arms' tests have Holm's correction; * marks p < 0.05."
    )
    yield Table("against_chance", "Accuracy against chance", table, pd.DataFrame(shown), note)


def tagged_photos(results: Results) -> Iterator[Element]:
    photos = results.export.photos
    tags = photos["tags"] if "tags" in photos else pd.Series(dtype=str)
    each = tags[tags != ""].str.split("|").explode()
    if not results.classified.answers["image"].isin(each.index).any():
        raise NotAsked(
            "No judged photo is tagged, so accuracy cannot be given without those that show "
            "text, a watermark or a face. Tag photos in the dashboard; a full export has the tags."
        )
    answers = results.answers.assign(machine=float("nan"))
    if reference := results.classified.reference:
        answers["machine"] = is_right(answers, results.machine_labels[reference])
    tagged = answers["image"].isin(each.index)
    subsets = {ALL: answers, "untagged": answers[~tagged], "tagged": answers[tagged]}
    for tag, images in each.groupby(each).groups.items():
        subsets[f"tag: {tag}"] = answers[answers["image"].isin(images)]
    rows = []
    for name, own in subsets.items():
        human = pooled_share(own, "correct")
        sizes = own["image"].nunique(), len(own)
        rows.append((name, *sizes, human.value, human.low, human.high, own["machine"].mean()))
    columns = ["subset", "photos", "n", "accuracy", "ci_low", "ci_high", "machine_accuracy"]
    table = pd.DataFrame(rows, columns=columns)
    shown = headed_columns(
        ("Photos", table["subset"].str.capitalize()),
        ("Number", table["photos"].map(count)),
        ("Answers", table["n"].map(count)),
        ("People (95% interval)", with_spans(table, "accuracy", percent)),
        (results.classified.reference_kind.capitalize(), table["machine_accuracy"].map(percent)),
    )
    caption = "Accuracy with and without tagged photos"
    note = f"Shares of the answers. {shared.unit_note(results)}"
    if reference and (subset := shared.classifier_subset(results)):
        note += f" The {results.classified.reference_kind}'s are of {subset}."
    yield Table("accuracy_by_tag", caption, table, shown, note)
    judged = answers.loc[tagged, ["image", "true_class"]].astype(str).drop_duplicates("image")
    truths = shared.dealt_evenly(results, judged).set_index("image")["true_class"]
    captions = truths.map(results.class_name) + "\n" + tags[truths.index].str.replace("|", ", ")
    if found := shared.pictures(results.export, captions, shared.GALLERY // 2):
        row = table[table["subset"] == "tagged"].iloc[0]
        sentence = (
            f"Of {some(row['n'], 'answer')} on such photos, {percent(row['accuracy'])} were right."
        )
        yield Gallery("gallery_tagged", "Tagged photos, drawn at random", sentence, found)
