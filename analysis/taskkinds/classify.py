"""The report's side of the task `classify`."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

import pandas as pd

from analysis.report import accuracy_plan
from analysis.report.classified import Classified, typed_labels
from analysis.report.elements import Element
from analysis.report.export_reader import Export, distinct_names
from analysis.report.measures import ACCURACY, Measure, with_design
from analysis.report.number_formats import part_of
from analysis.report.results import Results
from analysis.report.sections import (
    accuracy,
    classifiers,
    classify_methods,
    confidence,
    consensus,
    crowd,
    culture,
    factors,
    findings,
    groups,
    machines,
    models_labels,
    photo_questions,
    predictors,
    regressions,
)
from analysis.report.sections.consistency import Consistency
from analysis.stats import model_agreement
from analysis.stats.inference import SHARE
from analysis.stats.machines import is_right
from analysis.stats.model_agreement import Beside
from analysis.taskkinds.base import AnswerGroup, Implied, Part, PlanOptions, TaskTwin
from labelling.design import StudySpec
from labelling.design.spec import ClassSpec, FactorSpec
from labelling.taskkinds import TaskKind, classify
from labelling.taskkinds.base import ONE_STRATUM

OUTLINE: dict[str, list[Callable[[Results], Iterable[Element]]]] = {
    "Accuracy": [accuracy.per_person, accuracy.by_arm_and_class, accuracy.against_chance],
    "People and machines": [machines.confusion, machines.comparison, machines.galleries],
    "Differences between arms": [
        culture.home_advantage,
        culture.tests,
        culture.confusion,
        culture.sensitivity,
    ],
    "Confidence": [confidence.by_arm_and_class, confidence.correlations, confidence.calibration],
    "The crowd": [crowd.verdicts],
    "What people went by": [
        factors.combinations,
        factors.use,
        photo_questions.choices,
        photo_questions.numbers,
    ],
    "Regressions": [regressions.models],
    "Groups of participants": [groups.comparisons],
    "The classifiers": [classifiers.scores, classifiers.confusion],
    "Shortcuts": [classifiers.audit, classifiers.duplicates, accuracy.tagged_photos],
    "What predicts the class and the label": [predictors.table],
}
"""The sections on photos whose true class is known."""


class Twin(TaskTwin):
    """In its rows, `true_class` is empty and `correct` is NaN where the truth is unknown.
    `results` covers the other answers."""

    block: classify.Block
    required = ("label",)

    def __init__(self, export: Export, block: TaskKind) -> None:
        super().__init__(export, block)
        asked = models_labels.as_predictions(self.models)
        self.results = Results(Classified(export, self.main, asked))
        self.labelling = consensus.Labelling(export, self.main, self.trials("check"))
        self.consistency = Consistency(self.results)

    def typed(self, rows: pd.DataFrame) -> pd.DataFrame:
        return typed_labels(self.export, rows)

    @cached_property
    def has_truth(self) -> bool:
        """Before there are any answers, the design tells."""
        if self.main.empty:
            return self.block.photos in ("test", None)
        return not self.results.classified.answers.empty

    @cached_property
    def has_consensus(self) -> bool:
        """A study of accuracy in which each photo is judged once has no use for one."""
        unknown = (self.main["true_class"] == "").any()
        return bool(not self.has_truth or unknown or self.results.shares_photos)

    @cached_property
    def consensus_is_an_aside(self) -> bool:
        """An experiment on photos of known classes is about its conditions or treatments."""
        if not self.measures or (self.main["true_class"] == "").any():
            return False
        return bool(self.spec.treatments) or self.measures[0].answers["condition"].nunique() > 1

    def findings(self) -> Iterator[Element]:
        if self.has_truth:
            yield from findings.of_accuracy(self.results)
            if self.export.folder.is_one_table:
                yield from self.consistency.findings()
        if self.has_consensus and not self.consensus_is_an_aside:
            yield from self.labelling.findings()

    def outline(self) -> dict[str, list[Part]]:
        outline = self._sections_with_truth() if self.has_truth else {}
        if self.has_consensus:
            outline["Consensus"] = [self.labelling.verdicts, self.labelling.calibration]
            if self.consensus_is_an_aside:
                outline["Consensus"].insert(0, self.labelling.findings)
            if self.export.names_people:
                outline["The people who labelled"] = [self.labelling.people]
            outline["Likely label errors"] = [self.labelling.errors]
        return outline

    def _sections_with_truth(self) -> dict[str, list[Part]]:
        # Without machines or several arms, these parts belong under Accuracy.
        moved: list[Callable[[Results], Iterable[Element]]] = []
        if not self.export.lists_every_section:
            moved += [] if self.results.classified.reference else [machines.confusion]
            moved += [] if len(self.export.arms) > 1 else [culture.sensitivity]
        sections: dict[str, list[Part]] = {}
        for title, parts in OUTLINE.items():
            own = [part for part in parts if part not in moved]
            own += moved if title == "Accuracy" else []
            sections[title] = [partial(part, self.results) for part in own]
            if title == "People and machines" and self.export.folder.is_one_table:
                consistency = self.consistency
                sections["Error consistency"] = [
                    consistency.beside_the_ceiling,
                    consistency.every_pair,
                ]
        return sections

    def procedure(self) -> Iterator[str]:
        return classify_methods.procedure(self.results, self.main)

    def analysis(self) -> Iterator[str]:
        if self.has_truth:
            yield from classify_methods.inference(self.results)
        if self.has_consensus:
            yield consensus.METHOD

    def appendix(self) -> Iterator[Element]:
        if self.has_truth:
            yield from classify_methods.departures(self.results)

    @cached_property
    def measures(self) -> list[Measure]:
        answers = with_design(self.export, self.main, self.main["correct"])
        if answers.empty:
            return []
        # Only conditions are compared with machines by way of this measure.
        models = self._machines_on(answers) if answers["condition"].nunique() > 1 else {}
        return [Measure(ACCURACY, "Accuracy", SHARE, answers, models)]

    def _machines_on(self, answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
        photos = answers.drop_duplicates(["version", "condition"])
        classified, models = self.results.classified, {}
        for name, own in classified.predictions.groupby("classifier", sort=False):
            label = photos["version"].map(own.set_index("image")["label"])
            rows = photos.assign(label=label, value=is_right(photos, label))
            models[str(name)] = rows.dropna(subset="value")
        # Figures have room for a few: the reference, and then those that took the study.
        first = [name for name in (classified.reference, *self.models) if name in models]
        return {name: models[name] for name in [*first, *models]}

    def without(self, flagged: pd.Series) -> str:
        rest = self.main[~flagged]
        if not (self.has_consensus and rest["label"].isin(self.export.classes).any()):
            return ""
        checks = self.trials("check")
        checks = checks[checks["participant"].isin(rest["participant"])]
        before = self.labelling.table.set_index("image")["label"]
        after = consensus.Labelling(self.export, rest, checks).table.set_index("image")["label"]
        same = int(before.eq(after.reindex(before.index)).sum())
        text = f"Without them, {part_of(same, len(before), 'photo')} keep their consensus label"
        lost = len(before) - len(after)
        return f"{text}, and {lost:,} have no answers left." if lost else f"{text}."

    def vectors(self, rows: pd.DataFrame) -> pd.DataFrame:
        chosen = {key: rows["label"] == key for key in self.export.classes}
        return pd.DataFrame(chosen).astype(float).set_axis(rows["image"])

    @property
    def vector_names(self) -> dict[str, str]:
        return {key: self.names.class_name(key) for key in self.export.classes}

    def beside_people(self, model: pd.DataFrame) -> Iterator[Beside]:
        named = self.main[self.main["label"].isin(self.export.classes)]
        vectors = self.vectors(named), self.vectors(model)
        yield model_agreement.overlap("Same label as a person", *vectors)
        yield from models_labels.accuracy(self.main, model)
        if self.has_consensus and len(named):
            yield models_labels.with_consensus(self.labelling.table, model)
        yield from models_labels.reasons(self.results, self.main, model)

    def about_models(self) -> Iterator[Element]:
        if self.measures:
            yield from models_labels.confusion(self.results, list(self.models))

    def time_groups(self) -> Iterator[AnswerGroup]:
        if not self.has_truth:
            return
        answers = self.main
        yield AnswerGroup("correct", "1", "Right", answers[answers["correct"] == 1])
        yield AnswerGroup("correct", "0", "Wrong", answers[answers["correct"] == 0])
        for key in self.spec.class_keys:
            name = f"{self.names.class_name(key)} photos"
            yield AnswerGroup("true_class", key, name, answers[answers["true_class"] == key])

    @classmethod
    def plan(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> dict[str, str]:
        if ONE_STRATUM in block.strata(spec):
            rows = super().plan(spec, block, options)
            if most := block.most_judgements:
                answers = sum(arm.quota for arm in spec.arms) * block.trials_each(spec)
                rows[f"Photos covered if all stay in doubt, at {most} each"] = (
                    f"{answers // most:,}"
                )
            return rows
        return accuracy_plan.rows(
            spec, block, options.assumed, options.difference, options.test_share
        )

    @classmethod
    def plan_note(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> str:
        return "" if ONE_STRATUM in block.strata(spec) else accuracy_plan.note(options.assumed)

    @classmethod
    def implied(cls, key: str, table: pd.DataFrame) -> Implied:
        truths = table["true_class"] if "true_class" in table else pd.Series("", table.index)
        # Where every photo has a truth, a label that is no photo's class is a wrong answer.
        names = truths if (truths != "").all() else pd.concat([truths, table["label"]])
        ticked = [name.removeprefix("factor_") for name in table if name.startswith("factor_")]
        return Implied(
            classify.Block.model_construct(key=key, task="classify"),
            [ClassSpec.model_construct(key=name) for name in distinct_names(names)],
            [FactorSpec.model_construct(key=name) for name in ticked],
        )
