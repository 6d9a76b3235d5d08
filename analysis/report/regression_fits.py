"""The study's regressions and group splits: from their names in the study file to numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from analysis.report.classified import Classified
from analysis.report.export_reader import Export
from analysis.report.number_formats import sample_size
from analysis.stats.culture import is_home
from analysis.stats.inference import FEWEST_PEOPLE
from analysis.stats.machines import is_right, machine_labels
from analysis.stats.regression import CannotFit, Regression, complete_rows, regress
from labelling.design.spec import ModelSpec, QuestionSpec

OTHERS = "=other_or_none"


class Variant(NamedTuple):
    """`with_others` keeps people who declined a choice question, or are on no side of its cut."""

    true_class: str = ""
    adjusted: bool = False
    with_others: bool = False


@dataclass
class Family:
    """One model of the study file, in all its variants."""

    model: ModelSpec
    absent: list[str]
    missing: pd.Series  # by term: how many answers have no value for it, even with the others
    fits: dict[Variant, Regression] = field(default_factory=dict)
    failures: dict[Variant, CannotFit] = field(default_factory=dict)

    def name(self, variant: Variant) -> str:
        parts = [self.model.name]
        if variant.true_class:
            parts.append(variant.true_class)
        if variant.adjusted:
            parts.append("adjusted_for_arm")
        if variant.with_others:
            parts.append("with_others")
        return "_".join(parts)

    @property
    def widest_fits(self) -> dict[Variant, Regression]:
        """Those that the page shows: no fit for which there is one with more people."""
        return {
            variant: fit
            for variant, fit in self.fits.items()
            if variant.with_others or variant._replace(with_others=True) not in self.fits
        }


def fit_models(classified: Classified) -> list[Family]:
    models = classified.spec.analysis.models or list(_default_models(classified))
    wanted = {term for model in models for term in model.terms}
    terms = pd.DataFrame(
        {name: values for name, values in _terms(classified, wanted) if values.notna().any()},
        index=classified.answers.index,
    )
    return [_fit_family(classified, model, terms) for model in models]


def _default_models(classified: Classified) -> Iterator[ModelSpec]:
    """For a study that names none: those that need no knowledge of its questionnaire."""
    rated = bool(classified.answers["confidence"].notna().any())
    if classified.factors:
        yield ModelSpec(name="correct_by_factors", outcome="correct", terms=classified.factors)
    if classified.reference and classified.asks_why:
        terms = ["machine_correct"]
        if classified.homes:
            terms.append("home")
        if rated:
            terms.append("confidence")
        yield ModelSpec(name="correct_by_machine", outcome="correct", terms=terms)
    if classified.factors and rated:
        name = "confidence_by_factors"
        yield ModelSpec(name=name, outcome="confidence", terms=classified.factors, per_class=True)


def _fit_family(classified: Classified, model: ModelSpec, terms: pd.DataFrame) -> Family:
    answers = classified.answers
    own = terms[[term for term in dict.fromkeys(model.terms) if term in terms]]
    widened = _with_others(classified.export, own)
    absent = [term for term in model.terms if term not in terms]
    family = Family(model, absent, widened.isna().sum())
    designs = {Variant(): own}
    if len(widened.columns) > len(own.columns):
        designs[Variant(with_others=True)] = widened
    background = {
        term for question in classified.spec.questions for term in question_terms(question)
    }
    arms = [arm for arm in classified.export.arms if (answers["arm"] == arm).any()][1:]
    if arms and background & set(own.columns):
        dummies = pd.DataFrame({f"arm={arm}": answers["arm"] == arm for arm in arms}, dtype=float)
        for variant, x in list(designs.items()):
            designs[variant._replace(adjusted=True)] = dummies.join(x)
    for key in classified.export.classes if model.per_class else [""]:
        outcome, rows = str(model.outcome), answers
        if key and outcome == "confidence" and f"confidence_{key}" in answers:
            outcome = f"confidence_{key}"
        elif key:
            rows = answers[answers["true_class"] == key]
        for design, x in designs.items():
            variant = design._replace(true_class=key)
            try:
                family.fits[variant] = _fit(rows, outcome, x.loc[rows.index])
            except CannotFit as failure:
                family.failures[variant] = failure
    return family


def _fit(rows: pd.DataFrame, outcome: str, x: pd.DataFrame) -> Regression:
    usable = rows["participant"][complete_rows(rows, outcome, x)]
    if usable.nunique() < FEWEST_PEOPLE:
        size = sample_size(len(usable), usable.nunique())
        raise CannotFit(f"it would rest on {size}, and a model needs {FEWEST_PEOPLE} participants")
    return regress(rows, outcome, x, ordinal=outcome != "correct")


def _with_others(export: Export, terms: pd.DataFrame) -> pd.DataFrame:
    """The terms, with one more category for each choice question that would lose people.

    The question's own terms then keep their meaning. A scale or a number has no such category:
    any value put in for it would bias the other terms.
    """
    widened = terms.copy()
    for question in export.spec.questions:
        choices = question_terms(question)
        own = [term for term in terms.columns if choices.get(term)]
        if own and (left_out := terms[own].isna().any(axis=1)).any():
            widened[own] = terms[own].fillna(0)
            widened[question.key + OTHERS] = left_out.astype(float)
    return widened


def question_terms(question: QuestionSpec) -> dict[str, str | None]:
    """Each term that a question offers, with the choice that it stands for."""
    if question.is_numeric:
        return {question.key: None}
    return {f"{question.key}_{value}": str(value) for value in question.values}


def _terms(classified: Classified, wanted: set[str]) -> Iterator[tuple[str, pd.Series]]:
    answers, spec = classified.answers, classified.spec
    yield "confidence", answers["confidence"]
    yield from ((key, answers[f"factor_{key}"]) for key in classified.factors)
    if classified.homes:
        yield "home", is_home(answers, classified.homes)
    predictions = classified.predictions
    reference = predictions[predictions["classifier"] == classified.reference]
    for labels in machine_labels(answers, reference).values():
        yield "machine_correct", is_right(answers, labels)
    of_people = classified.export.people.reindex(answers["participant"].astype(str)).set_axis(
        answers.index
    )
    for questions, table in ((spec.questions, of_people), (spec.photo_questions, answers)):
        for question in questions:
            for term, choice in question_terms(question).items():
                if term in wanted and question.key in table:
                    cut = spec.analysis.cuts.get(question.key)
                    yield term, coded(table[question.key], choice, cut)


def coded(
    given: pd.Series, choice: str | None, cut: int | tuple[str, str] | None = None
) -> pd.Series:
    """A choice that is one side of the question's cut is set against the other side alone."""
    if choice is None:
        return given
    chosen = ("|" + given + "|").str.contains(f"|{choice}|", regex=False).astype(float)
    if isinstance(cut, tuple) and choice in cut:
        return chosen.where(given.isin(cut))
    return chosen.where(given.notna())


def splits(export: Export) -> pd.DataFrame:
    """Per participant and question with a cut: 1 for the high group, 0 for the low."""
    sides = {}
    for key, cut in export.spec.analysis.cuts.items():
        if key in export.people and (given := export.people[key]).notna().any():
            high = given >= cut if isinstance(cut, int) else coded(given, cut[1], cut)
            sides[key] = high.astype(float).where(given.notna())
    return pd.DataFrame(sides, index=export.people.index)
