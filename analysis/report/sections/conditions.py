"""People and models in each condition."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Table, headed_columns
from analysis.report.measures import BOTH_SAMPLED, Measure
from analysis.report.number_formats import count, decimal, p_is, span, with_spans
from analysis.report.sections import shared
from analysis.stats import consistency, culture, model_agreement
from analysis.stats.conditions import compare_conditions, curves, in_order
from analysis.stats.frames import stacked
from analysis.stats.inference import ALPHA, FEWEST_IN_GROUP, wilson
from analysis.taskkinds.base import Part, TaskTwin

HUMAN = "human"
MODELS_SHOWN, MEASURES_PICTURED, MOST_CONDITIONS = 4, 4, 100
# Levels such as 1, 3, 10 and 100 are spread out by a logarithmic axis.
LOGARITHMIC_FROM = 20
# Error consistency has intervals up to this many answers in a condition.
MOST_FOR_INTERVALS = 5_000
HOLM = "* marks p < 0.05 after Holm's correction."
COLUMNS = ["condition", "rater", "n", "mean", "ci_low", "ci_high", "participants", "photos"]


class Conditions:
    """Of one block. Without two conditions it has nothing to say."""

    def __init__(self, twin: TaskTwin) -> None:
        self.export, self.measures = twin.export, twin.measures
        self.order = in_order(c for own in self.measures for c in own.answers["condition"].unique())
        if len(self.order) > MOST_CONDITIONS:
            self.export.note(f"Over {MOST_CONDITIONS} conditions are too many to compare.")
        if not 1 < len(self.order) <= MOST_CONDITIONS:
            self.measures = []

    def parts(self) -> list[Part]:
        if not self.measures:
            return []
        of_accuracy = [self.detection, self.consistency] if self.measures[0].is_accuracy else []
        return [self.results, self.differences, *of_accuracy, self.times]

    @cached_property
    def means(self) -> dict[str, pd.DataFrame]:
        """By measure."""
        return {measure.key: self._means(measure) for measure in self.measures}

    @cached_property
    def tests(self) -> dict[str, pd.DataFrame]:
        return {m.key: compare_conditions(m.answers, "value", self.order) for m in self.measures}

    def _means(self, measure: Measure) -> pd.DataFrame:
        people = measure.means(measure.answers, "condition", self.order)
        rows = people.rename(columns={"level": "condition"}).assign(rater=HUMAN)[COLUMNS]
        of_models = [
            (condition, rater, len(own), *_over_photos(measure, own), 0, own["image"].nunique())
            for rater, answers in measure.models.items()
            for condition, own in self._each(answers)
        ]
        return pd.DataFrame([*rows.itertuples(index=False), *of_models], columns=COLUMNS)

    def _each(self, answers: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
        groups = dict(list(answers.groupby("condition")))
        return [(condition, groups[condition]) for condition in self.order if condition in groups]

    def _shown_raters(self, measure: Measure) -> list[str]:
        return [HUMAN, *list(measure.models)[:MODELS_SHOWN]]

    def findings(self) -> Iterator[str]:
        for measure in self.measures[:MEASURES_PICTURED]:
            yield f"{self._range(measure)} {verdict(measure, self.tests[measure.key])}".strip()

    def _range(self, measure: Measure) -> str:
        people = self.means[measure.key].query("rater == @HUMAN").sort_values("mean")
        low, high = people.iloc[0], people.iloc[-1]
        return (
            f"{measure.name} by condition: people's ranged from {measure.text(low['mean'])} in "
            f"{low['condition']} to {measure.text(high['mean'])} in {high['condition']}."
        )

    def results(self) -> Iterator[Element]:
        for number, measure in enumerate(self.measures[:MEASURES_PICTURED], start=1):
            yield from self._figures(measure, f"-{number}" if len(self.measures) > 1 else "")
        shown = []
        for measure in self.measures:
            table = self.means[measure.key]
            table = table.assign(text=with_spans(table, "mean", measure.text))
            wide = table.pivot(index="condition", columns="rater", values="text")
            wide = wide.reindex(index=self.order, columns=self._shown_raters(measure))
            answers = table[table["rater"] == HUMAN].set_index("condition")["n"]
            wide.insert(0, "People's answers", answers.map(count), allow_duplicates=True)
            shown.append(wide.rename(columns={HUMAN: "People"}).reset_index(names="Condition"))
        data = self._joined(self.means)
        if self.measures[0].is_accuracy:
            data = data.rename(columns={"mean": "accuracy"})
        note = f"With 95% intervals. {BOTH_SAMPLED}"
        if models := max(len(measure.models) for measure in self.measures):
            note += " A model's interval is over the photos."
            note += " The CSV file has every model." * (models > MODELS_SHOWN)
        caption = f"{self.measures[0].name if len(self.measures) == 1 else 'Means'} by condition"
        yield Table("conditions", caption, data, self._printed(shown), note, grouped=len(shown) > 1)

    def _joined(self, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
        if self.measures[0].is_accuracy:
            return tables[self.measures[0].key]
        table = stacked(tables, "scale")
        return table[[*table.columns.drop("scale"), "scale"]]

    def _printed(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        names = [measure.name for measure in self.measures]
        table = stacked(dict(zip(names, tables, strict=True)), "Scale").fillna("–")
        return table if len(names) > 1 else table.drop(columns="Scale")

    def _figures(self, measure: Measure, suffix: str) -> Iterator[Figure]:
        table, raters = self.means[measure.key], self._shown_raters(measure)
        by_rater = {
            _title(rater): table[table["rater"] == rater].set_index("condition") for rater in raters
        }

        def series(conditions: list[str]) -> dict[str, charts.Points]:
            return {
                n: shared.points(own.reindex(conditions), "mean") for n, own in by_rater.items()
            }

        drawn: set[str] = set()
        for number, (name, levels) in enumerate(curves(self.order).items(), start=1):
            places = list(levels.values())
            chart = charts.lines(
                {rater: (places, own) for rater, own in series(list(levels)).items()},
                f"Level of {name}" if name else "Condition",
                measure.name,
                percent=measure.is_accuracy,
                log=places[0] > 0 and places[-1] >= LOGARITHMIC_FROM * places[0],
            )
            people = by_rater["People"]["mean"].reindex(list(levels))
            sentence = (
                f"For people it was {measure.text(people.iloc[0])} in {people.index[0]} and "
                f"{measure.text(people.iloc[-1])} in {people.index[-1]}."
            )
            caption = (
                f"{measure.name} at each level{f' of {name}' * bool(name)}, with 95% intervals"
            )
            yield Figure(f"condition_curve-{number}{suffix}", caption, sentence, chart)
            drawn |= set(levels)
        if drawn != set(self.order):
            chart = charts.dots(
                self.order, series(self.order), measure.name, percent=measure.is_accuracy
            )
            caption = f"{measure.name} in each condition, with 95% intervals"
            yield Figure(f"conditions{suffix}", caption, self._range(measure), chart)

    def differences(self) -> Iterator[Element]:
        shown = [printed_tests(measure, self.tests[measure.key]) for measure in self.measures]
        note = f"{BOTH_SAMPLED} Versions of one picture are one photo. {HOLM}"
        caption = "Differences between conditions, for people"
        data = self._joined(self.tests)
        yield Table("condition_tests", caption, data, self._printed(shown), note)

    def detection(self) -> Iterator[Element]:
        """With two classes. The first is the signal."""
        measure, classes = self.measures[0], self.export.classes
        if len(classes) != 2:
            return
        rows = [
            {"condition": condition, "rater": rater, "n": len(given)}
            | culture.detection(given, classes[0])
            for rater, answers in {HUMAN: measure.answers, **_as_samples(measure)}.items()
            for condition, given in self._each(answers[answers["label"].isin(classes)])
        ]
        if not rows or (table := pd.DataFrame(rows))["d_prime"].isna().all():
            return
        top = table[table["rater"].isin(self._shown_raters(measure))]
        signal = self.export.names.class_name(classes[0])
        shown = {
            "Rater": top["rater"].map(_title),
            "Condition": top["condition"],
            "Hits": top["hit_rate"].map(measure.text),
            "False alarms": top["false_alarm_rate"].map(measure.text),
            "d′ (95% interval)": with_spans(top, "d_prime", ci="d_prime"),
            "Bias (95% interval)": with_spans(top, "bias", ci="bias"),
        }
        note = (
            f"A hit is a photo of {signal} that was called so. Bias is minus the criterion c: "
            f"above 0, the rater leans to {signal}. Answers that name neither class, such as "
            "time-outs, are left out here."
        )
        caption = "Sensitivity and bias by condition"
        data = table.assign(signal=classes[0])
        yield Table("condition_sensitivity", caption, data, pd.DataFrame(shown), note, grouped=True)

    def consistency(self) -> Iterator[Element]:
        measure = self.measures[0]
        # A prefix keeps a model apart from a person of the same name.
        models = {f"model {name}": own for name, own in measure.models.items()}
        people = measure.answers.assign(
            rater="person " + measure.answers["participant"].astype(str)
        )
        parts = [people, *(own.assign(rater=name) for name, own in models.items())]
        rows = pd.concat([own[["rater", "condition", "version", "value"]] for own in parts])
        rows = rows.rename(columns={"version": "image", "value": "correct"})
        rows = rows.drop_duplicates(["rater", "condition", "image"])
        # A model that is always right, or always wrong, has no pattern of errors to share.
        varies = rows.groupby(["rater", "condition"])["correct"].transform("nunique") > 1
        rows = rows[varies | ~rows["rater"].isin(list(models))]
        if not self.export.names_people or consistency.too_many_pairs(rows):
            return
        tables = {
            condition: consistency.with_people(own, list(models), len(own) < MOST_FOR_INTERVALS)
            .assign(rater=[HUMAN, *measure.models])
            .dropna(subset="error_consistency")
            for condition, own in self._each(rows)
        }
        table = stacked(tables, "condition")
        table = table[["condition", "rater", "error_consistency", "ci_low", "ci_high"]]
        if table.empty:
            return
        texts = table.assign(text=with_spans(table, "error_consistency"))
        wide = texts.pivot(index="condition", columns="rater", values="text")
        wide = wide.reindex(index=self.order, columns=self._shown_raters(measure)).fillna("–")
        wide = wide.rename(columns={HUMAN: "People with each other"}).reset_index(names="Condition")
        note = (
            "Cohen's kappa of being right, over pairs of raters who judged the same photos in that "
            "condition, with 95% intervals. 0 is chance. It says little where nearly all answers "
            "are right, or nearly all wrong."
        )
        caption = "Error consistency with people, by condition"
        yield Table("condition_consistency", caption, table, wide, note)

    def times(self) -> Iterator[Element]:
        answers = max((measure.answers for measure in self.measures), key=len)
        timed = answers.dropna(subset="response_ms")
        if "timed_out" in timed:
            timed = timed[timed["timed_out"] != 1]
        rows = [
            (condition, len(own), *own["response_ms"].quantile([0.25, 0.5, 0.75]))
            for condition, own in self._each(timed)
        ]
        if not rows:
            return
        quartiles = ["lower_quartile_ms", "median_ms", "upper_quartile_ms"]
        table = pd.DataFrame(rows, columns=["condition", "n", *quartiles])
        shown = {
            "Condition": table["condition"],
            "Answers": table["n"].map(count),
            "Median (ms)": table["median_ms"].map(count),
            "Middle half (ms)": [span(row[2], row[4], count) for row in rows],
        }
        note = "Right and wrong answers alike. Time-outs are left out."
        caption = "Response times by condition"
        yield Table("condition_times", caption, table, pd.DataFrame(shown), note)


def printed_tests(measure: Measure, tests: pd.DataFrame) -> pd.DataFrame:
    """A table as `compare_levels` makes it."""
    unit = " in points" if measure.is_accuracy else ""
    differences = with_spans(tests, "difference", measure.difference_text)
    enough = tests["participants"] >= FEWEST_IN_GROUP
    return headed_columns(
        ("First", tests["first"]),
        ("Minus", tests["second"]),
        (f"Difference{unit} (95% interval)", differences),
        ("Corrected p", shared.corrected_p(tests["p_holm"], enough)),
    )


def verdict(measure: Measure, tests: pd.DataFrame) -> str:
    """What such a table shows, if it rests on enough people."""
    tested = tests[tests["participants"] >= FEWEST_IN_GROUP].dropna(subset="p")
    if tested.empty:
        return ""
    best = tested.loc[tested["p"].idxmin()]
    p = p_is(best["p_holm"], "corrected p" if len(tests) > 1 else "p")
    if best["p_holm"] >= ALPHA:
        return f"That could be chance ({p})."
    size = abs(best["difference"])
    gap = f"{decimal(size * 100, 1)} points" if measure.is_accuracy else decimal(size)
    opening = "The clearest difference is that" if len(tests) > 1 else "The difference is clear:"
    side = "above" if best["difference"] > 0 else "below"
    return f"{opening} {best['first']} lies {gap} {side} {best['second']} ({p})."


def _over_photos(measure: Measure, answers: pd.DataFrame) -> tuple[float, float, float]:
    """A model's mean with its interval. It is one rater, so only the photos are a sample."""
    by_photo = answers.groupby("image")["value"]
    found = model_agreement.ratio(by_photo.sum(), by_photo.size()).within(measure.limits)
    if measure.is_accuracy:
        low, high = np.ravel(wilson(found.value, by_photo.ngroups))
        return found.value, low, high
    return found.value, found.low, found.high


def _as_samples(measure: Measure) -> dict[str, pd.DataFrame]:
    """Each model's answers, with photos in the place of the people whom intervals are over."""
    return {name: own.assign(participant=own["image"]) for name, own in measure.models.items()}


def _title(rater: str) -> str:
    return "People" if rater == HUMAN else rater
