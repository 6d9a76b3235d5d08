"""What training found on all test photos: the scores, and the shortcuts."""

from collections.abc import Iterator

import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, NotAsked, Table
from analysis.report.number_formats import count, listed, percent, some, spoken, with_spans
from analysis.report.results import Results
from analysis.report.sections import shared
from analysis.stats.agreement import with_shares
from analysis.vision.catalogue import EVF_NAMES
from analysis.vision.classifier_names import MODELS

SCORE = ["n_test", "accuracy", "ci_low", "ci_high"]
SETS = {
    "evf": "Explicit visual features",
    "histogram": "Colour histogram",
    "lbp": "Local binary patterns",
    "sift": "SIFT words",
    "dnn": "Deep features",
    "all": "All feature sets",
}


def set_name(key: str) -> str:
    if key.startswith("evf_"):
        return f"EVF: {key.removeprefix('evf_').replace('_', ' ').replace('rgb', 'RGB')}"
    return SETS.get(key, key)


def _usual_order(names: pd.Series) -> pd.Series:
    """Single features, their sets, other backbones, and imported classifiers last."""
    known = [*(f"evf_{name}" for name in EVF_NAMES), *SETS, *MODELS]
    order = dict.fromkeys([*known, *sorted(set(names) - {""}), ""])
    return names.map({name: place for place, name in enumerate(order)})


def _counted(table: pd.DataFrame, *columns: str) -> pd.DataFrame:
    return table.assign(**{name: table[name].round().astype("Int64") for name in columns})


def scores(results: Results) -> Iterator[Element]:
    sizes = ["dimensions", "n_train"]
    table = results.export.folder.table(
        "classifiers", ["classifier", "features", "model"], sizes + SCORE
    )
    if table["accuracy"].isna().all():
        raise NotAsked("The classifiers' scores need a trained collection and a full export.")
    table = table.sort_values(["features", "model"], key=_usual_order, kind="stable")
    # An imported classifier has no feature set or model, so it gets a row and a column of its own.
    rows = table["features"].map(set_name).where(table["features"] != "", table["classifier"])
    columns = table["model"].replace(MODELS | {"": "Imported"})
    cells = table.assign(text=with_spans(table, "accuracy", percent)).set_index([rows, columns])
    cells = cells[~cells.index.duplicated()].rename_axis(["Features", None])
    grid = cells[["text", *SCORE]].unstack().reindex(rows.unique())
    shown = grid["text"][columns.unique()].fillna("").rename_axis("Features").reset_index()
    best = table.loc[table["accuracy"].idxmax()]
    sets = [name for name in rows.unique() if not name.startswith("EVF: ")] or list(rows.unique())
    series = {
        name: shared.points(grid.xs(name, axis=1, level=1).loc[sets], "accuracy")
        for name in columns.unique()
    }
    score = f"{percent(best['accuracy'])} on {count(best['n_test'])} test photos"
    sentence = f"{results.classified.name_of(best['classifier'])} scored {score}."
    if len(table) > 1:
        sentence += f" It is the highest of {len(table)}, and picking the highest flatters it."
    yield Figure(
        "classifiers",
        "Accuracy of the classifiers on the test photos, judged or not, with 95% intervals",
        sentence,
        charts.dots(sets, series, "Accuracy", percent=True),
    )
    note = "With Wilson's 95% intervals. EVF: a single explicit visual feature."
    fewest, most = table["n_test"].min(), table["n_test"].max()
    if fewest < most:
        note += (
            f" They labelled {count(fewest)} to {count(most)} photos, so not all scores are of the "
            "same photos: the file has each one's number."
        )
    caption = "Accuracy on the test photos, by features and model"
    yield Table("classifiers", caption, _counted(table, *sizes, "n_test"), shown, note)


def confusion(results: Results) -> Iterator[Element]:
    export = results.export
    keys = ["classifier", "true_class", "label"]
    table = export.folder.table("classifier_confusion", keys, ["count"])
    name = results.classified.reference or next(iter(table["classifier"]), None)
    if not (own := table[table["classifier"] == name])["count"].sum():
        return
    name = results.classified.name_of(str(name))
    own = with_shares(own.assign(**{key: export.class_keys(own[key]) for key in keys[1:]}))
    yield Figure(
        "classifier_confusion",
        f"How {name} labelled {count(own['count'].sum())} test photos, in percent of the row",
        f"{shared.commonest_mistake(results, own, 'The classifier', 'photo')}.",
        shared.confusion_chart(results, {name: own}),
    )
    caption = f"The confusion matrix of {name}"
    yield Table("classifier_confusion", caption, _counted(own, "count"), rows=0)


def _audit_table(results: Results) -> pd.DataFrame:
    folder = results.export.folder
    table = folder.table("audit", ["cue", "description", "visible", "shortcut"], [*SCORE, "chance"])
    if table.empty:
        raise NotAsked("The shortcut audit needs a trained collection and a full export.")
    return table


def _cues(results: Results, table: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    """Each cue's name, whether people can see it, and whether it beats chance."""
    names = table["description"].where(table["description"] != "", table["cue"])
    visible = results.export.folder.truths("audit", table, "visible") == 1
    shortcut = results.export.folder.truths("audit", table, "shortcut") == 1
    return names, visible, shortcut


def shortcut_finding(results: Results) -> str:
    table = _audit_table(results)
    cues, visible, shortcut = _cues(results, table)
    seen = table[visible & shortcut]
    if seen.empty:
        return "In the shortcut audit, no cue that is visible in the photos clearly beat chance."
    scores = [f"{percent(row['accuracy'])} from {cues[at]}" for at, row in seen.iterrows()]
    first = seen.iloc[0]
    return (
        f"The class can be told without looking at the subject: on {count(first['n_test'])} test "
        f"photos, a classifier scored {listed(scores)}, where chance is "
        f"{percent(first['chance'])}. People and classifiers could have gone by that."
    )


def audit(results: Results) -> Iterator[Element]:
    table = _audit_table(results)
    cues, visible, shortcut = _cues(results, table)
    text = shortcut_finding(results)
    if hidden := int((shortcut & ~visible).sum()):
        text += f" Framing hides {some(hidden, 'cue')} that beat chance in the original files."
    yield text
    shown = {
        "Cue": cues.map(spoken),
        "Visible": visible,
        "Accuracy (95% interval)": with_spans(table, "accuracy", percent),
        "Chance": table["chance"].map(percent),
        "Beats chance": shortcut,
    }
    caption = "How well the class can be told from each cue alone"
    note = (
        f"On the {count(table['n_test'].max())} test photos that the collection had when it was "
        "trained. Chance is the share of the commonest class."
    )
    yield Table("shortcut_audit", caption, _counted(table, "n_test"), pd.DataFrame(shown), note)


def duplicates(results: Results) -> Iterator[Element]:
    folder = results.export.folder
    table = folder.table("audit_duplicates", ["image", "other_image"])
    if len(table):
        judged = set(results.classified.answers["image"].cat.categories)
        met = len(judged & {*table["image"], *table["other_image"]})
        caption = "Copies and lookalikes that lie in different classes"
        note = f"People judged {some(met, 'photo')} of these."
        yield Table("cross_class_duplicates", caption, table, note=note, rows=10)
    elif len(folder.table("audit", ["cue"])):
        yield (
            "The audit lists no copy or lookalike that lies in two classes. It can find "
            "lookalikes only where training had SigLIP's features."
        )
