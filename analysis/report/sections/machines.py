"""People beside the classifiers."""

from collections.abc import Iterator

import pandas as pd

from analysis.report.charts import Points, dots
from analysis.report.elements import (
    Element,
    Figure,
    Gallery,
    NotAsked,
    Table,
    Unavailable,
    headed_columns,
)
from analysis.report.number_formats import (
    count,
    decimal,
    p_is,
    p_value,
    percent,
    points,
    some,
    span,
    with_spans,
)
from analysis.report.results import Results
from analysis.report.sections import shared
from analysis.stats.inference import ALPHA, FEWEST_PEOPLE

SHOWN_CLASSIFIERS = 8


def finding(results: Results) -> str:
    row = results.human_vs_machine.iloc[0]
    kind, kinds = results.classified.reference_kind, f"{results.classified.machine_kind}s"
    called = results.classified.name_of(row["classifier"])
    name = f"{kind} {called}"
    if results.classified.reference_is_planned:
        name = f"reference {kind}, {called},"
    elif len(results.human_vs_machine) > 1:
        name = f"first of {len(results.human_vs_machine)} {kinds}, {called},"
    text = (
        f"The {name} scored {percent(row['machine_accuracy'])} where people scored "
        f"{percent(row['human_accuracy'])}"
    )
    if subset := shared.classifier_subset(results):
        text += f", on only {subset} ({some(row['participants'], 'participant')})"
    if row["participants"] < FEWEST_PEOPLE:
        return f"{text}. These are too few people for a test."
    if pd.isna(row["robust_p"]):
        return f"{text}."
    interval = span(row["robust_ci_low"], row["robust_ci_high"], points)
    verdict = "is clear" if row["robust_p_holm"] < ALPHA else "could be chance"
    return (
        f"{text}. The difference of {points(row['difference'])} points {verdict} (95% interval "
        f"{interval}, {p_is(row['robust_p_holm'])})."
    )


def consistency_finding(results: Results) -> str:
    """Whether people and the reference classifier get the same photos wrong."""
    row = results.human_vs_machine.iloc[0]
    low, high = row["error_consistency_ci_low"], row["error_consistency_ci_high"]
    if row["participants"] < FEWEST_PEOPLE or pd.isna(low):
        raise Unavailable("There are too few answers to tell whether both err alike.")
    if low > 0:
        verdict = "got the same photos wrong more often than by chance"
    elif high < 0:
        verdict = "got the same photos wrong less often than by chance"
    else:
        verdict = "did not clearly err on the same photos"
    opening = (
        f"On those {count(row['n'])} answers, people"
        if shared.classifier_subset(results)
        else "People"
    )
    kind = results.classified.reference_kind
    return (
        f"{opening} and the {kind} {verdict}: their error consistency is "
        f"{decimal(row['error_consistency'])} (95% interval {span(low, high)}), where 0 is chance "
        "and 1 is always."
    )


def confusion(results: Results) -> Iterator[Element]:
    table, raters = results.confusion, {"human": "People"}
    kind = results.classified.reference_kind
    if reference := results.classified.reference:
        called = results.classified.name_of(reference)
        raters[reference] = f"{kind.capitalize()} {called}" if called == reference else called
    panels = {title: table[table["rater"] == rater] for rater, title in raters.items()}
    sentence = shared.commonest_mistake(results, panels["People"], "People", "answer") + "."
    if reference:
        sentence += " " + shared.machine_mistake(results, reference, f"The {kind}")
    if reference and (subset := shared.classifier_subset(results)):
        sentence += f" People's table has all answers, and the {kind}'s only {subset}."
    yield Figure(
        "confusion",
        "How photos of each class were labelled, in percent of the row",
        sentence,
        shared.confusion_chart(results, panels),
    )
    main = table[table["rater"].isin(raters)]
    shown = {
        "Rater": main["rater"].map(raters),
        "True class": main["true_class"].map(results.class_name),
        "Label": main["label"].map(results.class_name),
        "Count": main["count"].map(count),
        "Share": main["share"].map(percent),
    }
    caption = "Confusion matrices on the judged photos"
    yield Table("confusion", caption, table, pd.DataFrame(shown), rows=0, grouped=True)


def comparison(results: Results) -> Iterator[Element]:
    table, kind = results.human_vs_machine, results.classified.machine_kind
    top = table.head(SHOWN_CLASSIFIERS)
    lead = top[["difference", "robust_ci_low", "robust_ci_high"]].to_numpy().T * 100
    labels = table["classifier"].map(results.classified.name_of)
    partial = table["n"] < len(results.answers)
    labels = labels.mask(partial, labels + " (" + table["n"].map(count) + " answers)")
    yield Figure(
        "human_vs_machine",
        f"Each {kind}'s lead over people on the same photos, with 95% intervals",
        finding(results),
        dots(
            list(labels[top.index]),
            {"": Points(*lead)},
            f"{kind.capitalize()} minus people, in percentage points",
            reference=0,
        ),
    )
    differences = with_spans(table, "difference", points, "robust_ci")
    enough = table["participants"] >= FEWEST_PEOPLE
    consistency = with_spans(table, "error_consistency", decimal, "error_consistency_ci")
    shown = headed_columns(
        (kind.capitalize(), labels),
        ("People right", table["human_accuracy"].map(percent)),
        (f"{kind.capitalize()} right", table["machine_accuracy"].map(percent)),
        ("Difference in points (95% interval)", differences),
        ("Corrected p", shared.corrected_p(table["robust_p_holm"], enough)),
        ("Naive p (McNemar)", table["mcnemar_p"].map(p_value)),
        ("Error consistency", consistency),
    )
    order = (
        f"The export does not show that a {kind} was chosen beforehand, so every p has Holm's "
        "correction"
    )
    if results.classified.reference_is_planned:
        order = (
            f"The reference {results.classified.reference_kind} is first: as the planned "
            "comparison, its p needs no correction. The others follow by accuracy, with Holm's "
            "correction"
        )
    note = f"{order}; * marks p < 0.05."
    if results.export.folder.is_one_table and results.export.names_people:
        # Its own section has it, pair by pair.
        del shown["Error consistency"]
    else:
        note += (
            f" Error consistency is Cohen's kappa between being right and the {kind} being "
            "right: at 0, both find the same photos hard no more than by chance."
        )
    note += f" {shared.unit_note(results)}"
    if partial.any():
        note += f" A row with a count covers only the photos that its {kind} labelled."
    else:
        note += f" Each row covers all {some(len(results.answers), 'answer')}."
    caption = f"People and {kind}s on the same photos"
    yield Table("human_vs_machine", caption, table, shown, note, SHOWN_CLASSIFIERS)


def galleries(results: Results) -> Iterator[Element]:
    photos, kind = _verdicts(results), results.classified.reference_kind
    people, machine = (photos[who] == photos["true_class"] for who in ("people", "machine"))
    kinds = {
        "both_right": (f"people and the {kind} both got right", people & machine),
        "both_wrong": (f"people and the {kind} both got wrong", ~people & ~machine),
        "only_people_right": ("only people got right", people & ~machine),
        "only_machine_right": (f"only the {kind} got right", ~people & machine),
    }
    names = photos.map(results.class_name)
    captions = (
        names["true_class"]
        + ("\nPeople: " + names["people"]).mask(people, "")
        + ("\nMachine: " + names["machine"]).mask(machine, "")
    )
    if not shared.pictures(results.export, captions, 1):
        raise NotAsked("Galleries need the photos, which only a full export has.")
    majority = ", taking people's commonest label" if results.shares_photos else ""
    judged = some(len(photos), "photo")
    if shared.classifier_subset(results):
        judged = f"the {judged} that the {kind} labelled"
    for name, (what, chosen) in kinds.items():
        named = "its true class" if name == "both_right" else "its true class and the wrong label"
        if found := shared.pictures(results.export, captions[chosen]):
            sentence = (
                f"This holds for {count(chosen.sum())} of {judged} "
                f"({percent(chosen.mean())}){majority}; these are drawn at random, and each names "
                f"{named}."
            )
            yield Gallery(f"gallery_{name}", f"Photos that {what}", sentence, found)
        elif not chosen.any():
            yield f"Among {judged}, there is none that {what}."


def _verdicts(results: Results) -> pd.DataFrame:
    """Per photo: its class, people's commonest label (ties at random), the classifier's."""
    machine = results.machine_labels[results.reference]
    rows = results.answers[["image", "true_class", "label"]].astype(str).assign(machine=machine)
    rows = rows.dropna().sample(frac=1, random_state=results.spec.analysis.seed)
    votes = rows.groupby(["image", "label"])["image"].transform("size")
    rows = rows.loc[votes.sort_values(ascending=False, kind="stable").index]
    photos = rows.drop_duplicates("image").set_index("image").rename(columns={"label": "people"})
    return shared.dealt_evenly(results, photos)
