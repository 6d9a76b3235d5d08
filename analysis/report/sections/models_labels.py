"""A model's labels, confidence and factors beside people's."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from analysis.report.classified import HIGHEST_CONFIDENCE, LOWEST_CONFIDENCE
from analysis.report.elements import Element, Figure
from analysis.report.results import Results
from analysis.report.sections import shared
from analysis.stats import consistency, model_agreement
from analysis.stats.model_agreement import Beside

MODELS_PICTURED = 6


def as_predictions(models: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each model's commonest label for a photo. Of two as common, the one that it gave first."""
    tables = [pd.DataFrame(columns=["classifier", "image", "label"], dtype=str)]
    for rater, rows in models.items():
        votes = rows.groupby(["image", "label"])["label"].transform("size")
        first = rows.loc[votes.sort_values(ascending=False, kind="stable").index]
        tables.append(first.drop_duplicates("image")[["image", "label"]].assign(classifier=rater))
    return pd.concat(tables, ignore_index=True)


def accuracy(people: pd.DataFrame, model: pd.DataFrame) -> Iterator[Beside]:
    yield _mean("Accuracy", people, model, "correct")
    model = model[model["image"].isin(people["image"])].dropna(subset="correct")
    shared_photos = set(model["image"])
    # A model that is always right, or always wrong, has no pattern of errors to share.
    if model["correct"].nunique() < 2:
        return
    raters = [people.assign(rater="person " + people["participant"]), model.assign(rater="model")]
    rows = pd.concat([own[["rater", "image", "correct"]] for own in raters]).dropna()
    rows = rows[rows["image"].isin(shared_photos)].drop_duplicates(["rater", "image"])
    if not consistency.too_many_pairs(rows):
        found = consistency.with_people(rows, ["model"], intervals=len(rows) < 20_000).iloc[1]
        values = found[["error_consistency", "ci_low", "ci_high", "human_ceiling"]]
        yield Beside("Error consistency with a person", len(shared_photos), *values)._replace(
            is_share=False
        )


def with_consensus(verdicts: pd.DataFrame, model: pd.DataFrame) -> Beside:
    """People made the consensus, so their own agreement with it would be no fair measure."""
    wanted = model["image"].map(verdicts.set_index("image")["label"])
    same = model["label"].eq(wanted).astype(float).where(wanted.notna()).set_axis(model["image"])
    found = model_agreement.mean("Same label as the consensus", same, same)
    return found._replace(people=float("nan"))


def reasons(results: Results, people: pd.DataFrame, model: pd.DataFrame) -> Iterator[Beside]:
    yield _confidence("Confidence", people, model)
    for correct, word in ((1, "right"), (0, "wrong")):
        theirs, own = (rows[rows["correct"] == correct] for rows in (people, model))
        yield _confidence(f"Confidence on photos that both got {word}", theirs, own)
    for key in results.classified.factors:
        if f"factor_{key}" in model:
            yield _mean(f"Went by: {results.factor_name(key)}", people, model, f"factor_{key}")


def confusion(results: Results, raters: list[str]) -> Iterator[Element]:
    table = results.confusion
    for number, rater in enumerate(raters[:MODELS_PICTURED], start=1):
        # The reference has its figure already.
        if rater != results.classified.reference and (table["rater"] == rater).any():
            panels = {"People": table[table["rater"] == "human"]}
            panels[f"Model {rater}"] = table[table["rater"] == rater]
            yield Figure(
                f"model_confusion-{number}",
                f"How people and {rater} labelled each class, in percent of the row",
                shared.machine_mistake(results, rater, "The model"),
                shared.confusion_chart(results, panels),
            )


def _confidence(measure: str, people: pd.DataFrame, model: pd.DataFrame) -> Beside:
    """With an interval that stops at the ends of the scale."""
    found = _mean(measure, people, model, "confidence", is_share=False)
    low, high = np.clip([found.ci_low, found.ci_high], LOWEST_CONFIDENCE, HIGHEST_CONFIDENCE)
    return found._replace(ci_low=low, ci_high=high)


def _mean(
    measure: str, people: pd.DataFrame, model: pd.DataFrame, column: str, is_share: bool = True
) -> Beside:
    theirs, own = (rows.set_index("image")[column] for rows in (people, model))
    return model_agreement.mean(measure, theirs, own, is_share)
