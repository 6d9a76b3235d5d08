"""A classify block's answers as a typed table, beside the classifiers' predictions."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.report.export_reader import FROM_FILE, Export
from analysis.report.measures import photo_design
from analysis.report.number_formats import some
from analysis.vision.classifier_names import classifier_name
from labelling.lib.errors import Refusal, some_of
from labelling.lib.table_writer import Column

LOWEST_CONFIDENCE, HIGHEST_CONFIDENCE = 1, 5
CONFIDENCE_SCALE = LOWEST_CONFIDENCE, HIGHEST_CONFIDENCE
NO_ANSWER = "no answer"


def typed_labels(export: Export, rows: pd.DataFrame) -> pd.DataFrame:
    """Without a truth, `true_class` is empty and `correct` is NaN."""
    folder = export.folder
    truth = pd.Series("", rows.index)
    if "true_class" in rows:
        given = rows[rows["true_class"] != ""]
        known = export.one_of("responses", given, "true_class", export.classes)
        truth = known.reindex(rows.index, fill_value="")
    label = export.class_keys(rows["label"])
    correct = label.eq(truth).astype(float).where(truth != "")
    stated = folder.truths("responses", rows, "correct")
    remedy = "It contradicts true_class and label. Mend the row, or export again."
    folder.check(
        "responses", rows, "correct", stated.notna() & correct.notna() & (stated != correct), remedy
    )
    if (stated.notna() & correct.isna()).any():
        export.note("The column correct is not used where there is no true_class.")
    per_class = [f"confidence_{key}" for key in export.classes]
    ratings = ["confidence", *(name for name in per_class if name in rows)]
    typed = {name: export.scale("responses", rows, name, HIGHEST_CONFIDENCE) for name in ratings}
    for name in (f"factor_{key}" for key in export.spec.factor_keys):
        if name in rows:
            typed[name] = folder.truths("responses", rows, name)
    typed |= export.questions("responses", rows, export.spec.photo_questions)
    # A time-out is wrong. Any other row without a label was never judged.
    marked = stated.notna() | (folder.truths("responses", rows, "timed_out") == 1)
    typed["timed_out"] = (label == "") & (marked | folder.is_one_table)
    unjudged = (label == "") & ~(typed["timed_out"] & correct.notna())
    if unjudged.any():
        export.note(f"Left out for want of a label: {some(int(unjudged.sum()), 'response')}.")
    labels = label.replace("", NO_ANSWER)
    return rows.assign(true_class=truth, label=labels, correct=correct, **typed)[~unjudged]


class Classified:
    """`answers` are those of one block's main trials whose photo has a true class."""

    def __init__(
        self, export: Export, main: pd.DataFrame, of_models: pd.DataFrame | None = None
    ) -> None:
        """`of_models` has the labels of those that took the study, in the form of `predictions`."""
        self.export, self.spec = export, export.spec
        asked = [key for key in self.spec.factor_keys if f"factor_{key}" in main]
        # In a study of several blocks, one that asks for no factors has their columns empty.
        self.factors = [key for key in asked if main.empty or main[f"factor_{key}"].notna().any()]
        self.asks_why = bool(self.factors or not self.spec.blocks)
        """Whether the design looks for what explains the answers, with no model named."""
        self.homes = {arm.key: arm.home_class for arm in self.spec.arms if arm.home_class}
        self.answers = self._with_truth(main)
        self.models = set() if of_models is None else set(of_models["classifier"])
        self.predictions = self._predictions(of_models)
        self.reference = self._reference()

    def _with_truth(self, main: pd.DataFrame) -> pd.DataFrame:
        answers = main.dropna(subset="correct").reset_index(drop=True)
        if late := int((answers["label"] == NO_ANSWER).sum()):
            self.export.note(f"Counted as wrong for want of an answer: {some(late, 'trial')}.")
        if (other := ~answers["label"].isin([*self.export.classes, NO_ANSWER])).any():
            self.export.note(
                f"Counted as wrong for naming no class: {some(int(other.sum()), 'answer')} "
                f"({some_of(answers['label'][other].unique())})."
            )
        # Categories make every later grouping and comparison one of small integers.
        answers["picture"] = photo_design(self.export, answers)["image"]
        keys = ["participant", "arm", "image", "picture", "true_class", "label"]
        return answers.astype(dict.fromkeys(keys, "category"))

    def _predictions(self, of_models: pd.DataFrame | None) -> pd.DataFrame:
        """Those for photos that people judged."""
        table = self.export.folder.table("predictions", ["classifier", "image", "label"])
        if "prediction" in table:
            raise Refusal(
                f"{self.export.folder.label('predictions')} has the columns label and prediction. "
                "Keep only the model's answers, under label."
            )
        self.export.note_unused("predictions", table, map(Column, ["classifier", "image", "label"]))
        # A million rows hold few different texts, so all that follows works on their numbers.
        table = table.astype("category")
        labels = self.export.class_keys(table["label"].cat.categories.to_series())
        table["label"] = table["label"].map(labels).astype("category")
        table = table[table["label"] != ""].drop_duplicates(["classifier", "image", "label"])
        twice = table.duplicated(["classifier", "image"])
        remedy = "The classifier has another label for this photo already. Remove one."
        self.export.folder.check("predictions", table, "image", twice, remedy)
        table["classifier"] = table["classifier"].map(
            lambda name: "human (classifier)" if name == "human" else name
        )
        if of_models is not None and len(of_models):
            table = table.astype(str)
            taken = table["classifier"].isin(of_models["classifier"])
            table["classifier"] = table["classifier"].mask(
                taken, table["classifier"] + " (classifier)"
            )
            table = pd.concat([table, of_models], ignore_index=True)
        return table[np.asarray(table["image"].isin(self.answers["image"].cat.categories))]

    def _reference(self) -> str | None:
        """The classifier that people are compared with."""
        names = list(self.predictions["classifier"].unique())
        named = self.spec.analysis.reference_classifier
        if named and names and named not in names:
            self.export.note(f"The reference classifier {named} is absent; {names[0]} stands in.")
        return named if named in names else next(iter(names), None)

    def name_of(self, machine: str) -> str:
        """As the dashboard calls it. One that was not trained here keeps the name it was given."""
        return classifier_name(machine) if machine in self._trained_here else machine

    @cached_property
    def _trained_here(self) -> set[str]:
        table = self.export.folder.table("classifiers", ["classifier"])
        trained = table["classifier"][table["features"] != ""] if "features" in table else []
        return set(trained) - self.models

    @property
    def reference_kind(self) -> str:
        """What the report calls the reference: a model took the study, and a classifier did not."""
        return "model" if self.reference in self.models else "classifier"

    @property
    def machine_kind(self) -> str:
        """The one word for all that people are compared with."""
        names = set(self.predictions["classifier"].unique())
        if not names & self.models:
            return "classifier"
        return "model" if names <= self.models else "machine"

    @cached_property
    def reference_is_planned(self) -> bool:
        """Whether the study file named it, or cross-validation on training photos chose it.

        Otherwise it is only the first in the table, which may have been sorted by the results.
        """
        named = self.spec.analysis.reference_classifier
        if self.export.design_source == FROM_FILE and named and named == self.reference:
            return True
        table = self.export.folder.table("classifiers", ["classifier"], ["cv_accuracy"])
        chosen = self.export.folder.truths("classifiers", table, "reference") == 1
        cross_validated = table["cv_accuracy"].notna()
        return self.reference in set(table["classifier"][chosen & cross_validated])
