"""The effects of the treatments to which people were assigned."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Notice, Table
from analysis.report.export_reader import Export
from analysis.report.measures import BOTH_SAMPLED, Measure
from analysis.report.number_formats import count, listed, p_is, with_spans
from analysis.report.sections import shared
from analysis.report.sections.conditions import HOLM, MEASURES_PICTURED, printed_tests, verdict
from analysis.stats import crossed
from analysis.stats.conditions import in_order
from analysis.stats.frames import stacked
from analysis.stats.inference import ALPHA, with_holm
from analysis.stats.means import ALL
from analysis.taskkinds.base import TaskTwin, Treated

TEST_HEADS = ["Treatment", "Minus", "Difference (95% interval)", "Corrected p"]


class Treatments:
    """Of the whole study, as treatments may get different blocks."""

    def __init__(self, export: Export, twins: Sequence[TaskTwin]) -> None:
        self.export, self.twins = export, twins
        self.titles = {treatment.key: treatment.title for treatment in export.spec.treatments}

    @cached_property
    def compared(self) -> list[tuple[str, Measure]]:
        """Each measure that several treatments have, after the keys of its blocks."""
        alike = defaultdict(list)
        for twin in self.twins:
            for measure in twin.measures:
                if "treatment" in measure.answers:
                    alike[_place(twin), measure.key, measure.limits].append(
                        (twin.block.key, measure)
                    )
        found = []
        for members in alike.values():
            answers = pd.concat([measure.answers for _, measure in members], ignore_index=True)
            answers = answers[answers["treatment"] != ""]
            if answers["treatment"].nunique() > 1:
                keys = [key for key, _ in members]
                measure = replace(members[0][1], answers=answers)
                if len(self.twins) > len(keys):
                    measure = replace(measure, name=f"{measure.name} ({_quoted(keys)})")
                found.append(("|".join(keys), measure))
        return found

    @cached_property
    def tables(self) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        """For each of `compared`, means and tests: of all answers, and then in each condition."""
        found = []
        for _, measure in self.compared:
            answers = measure.answers
            order = list(dict.fromkeys([*self.titles, *sorted(answers["treatment"].unique())]))
            parts = {ALL: answers}
            if len(conditions := in_order(answers["condition"].unique())) > 1:
                parts |= {own: answers[answers["condition"] == own] for own in conditions}
            means = {name: measure.means(own, "treatment", order) for name, own in parts.items()}
            tests = stacked(
                {
                    name: crossed.compare_levels(own, "value", "treatment", order)
                    for name, own in parts.items()
                },
                "condition",
            ).infer_objects()
            within = tests["condition"] != ALL
            tests.loc[within, "p_holm"] = with_holm(tests[within])["p_holm"]
            found.append((stacked(means, "condition"), tests))
        return found

    @cached_property
    def chosen(self) -> dict[str, Treated]:
        """By the keys of their blocks, the tests on pairs and triplets."""
        alike, found = defaultdict(list), {}
        for twin in self.twins if "treatment" in self.export.people else ():
            if not twin.measures and len(twin.main):
                alike[_place(twin)].append(twin)
        for twins in alike.values():
            rows = pd.concat([twin.main for twin in twins], ignore_index=True)
            rows["treatment"] = rows["participant"].map(self.export.people["treatment"])
            if treated := twins[0].across_treatments(rows[rows["treatment"] != ""]):
                found["|".join(twin.block.key for twin in twins)] = treated
        return found

    def findings(self) -> Iterator[str]:
        yield from (_verdict(keys, treated) for keys, treated in self.chosen.items())
        yield from map(self._sentence, range(min(len(self.compared), MEASURES_PICTURED)))

    def _sentence(self, number: int) -> str:
        measure = self.compared[number][1]
        means, tests = (self._named(own[own["condition"] == ALL]) for own in self.tables[number])
        each = listed(f"{measure.text(row.mean)} with {row.level}" for row in means.itertuples())
        return f"{measure.name} by treatment: {each}. {verdict(measure, tests)}".strip()

    def _named(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.replace(dict.fromkeys(("level", "first", "second"), self.titles))

    def section(self) -> Iterator[Element]:
        for blocks, treated in self.chosen.items():
            yield _verdict(blocks, treated)
            yield from treated.details()
        if self.titles and not self.export.responses.empty:
            joined = [*self.chosen, *(keys for keys, _ in self.compared)]
            covered = {key for keys in joined for key in keys.split("|")}
            if left := [twin.block.key for twin in self.twins if twin.block.key not in covered]:
                yield Notice(
                    f"Treatments are not compared in {_quoted(left)}. That needs enough people "
                    "in two treatments, and accuracy, tags, a scale with the same key, or pairs "
                    "or triplets of the same photos."
                )
        if not self.compared:
            return
        all_means, all_tests, shown_means, shown_tests = [], [], [], []
        for number, ((blocks, measure), (means, tests)) in enumerate(
            zip(self.compared, self.tables, strict=True)
        ):
            keys = {"blocks": blocks, "measure": measure.key}
            all_means.append(means.rename(columns={"level": "treatment"}).assign(**keys))
            all_tests.append(tests.assign(**keys))
            means, tests = self._named(means), self._named(tests)
            if number < MEASURES_PICTURED:
                yield self._figure(number, means)
            shown = {
                "Compared": _what(measure, means),
                "Treatment": means["level"],
                "Participants": means["participants"].map(count),
                "Mean (95% interval)": with_spans(means, "mean", measure.text),
            }
            shown_means.append(pd.DataFrame(shown))
            printed = printed_tests(measure, tests).set_axis(TEST_HEADS, axis=1)
            shown_tests.append(printed.assign(Compared=_what(measure, tests)))
        yield Table(
            "treatments",
            "Results of each treatment",
            pd.concat(all_means),
            pd.concat(shown_means),
            BOTH_SAMPLED,
            grouped=True,
        )
        yield Table(
            "treatment_effects",
            "Differences between treatments",
            pd.concat(all_tests),
            pd.concat(shown_tests)[["Compared", *TEST_HEADS]],
            f"Accuracy differs in percentage points. {BOTH_SAMPLED} {HOLM}",
            grouped=True,
        )

    def _figure(self, number: int, means: pd.DataFrame) -> Figure:
        measure, overall = self.compared[number][1], means[means["condition"] == ALL]
        chart = charts.dots(
            list(overall["level"]),
            {"": shared.points(overall, "mean")},
            measure.name,
            percent=measure.is_accuracy,
        )
        caption = f"{measure.name} with each treatment, with 95% intervals"
        return Figure(f"treatments-{number + 1}", caption, self._sentence(number), chart)


def _verdict(keys: str, treated: Treated) -> str:
    deed = treated.deed if treated.p < ALPHA else f"do not clearly {treated.deed}"
    return f"In {_quoted(keys.split('|'))}, the treatments {deed} differently ({p_is(treated.p)})."


def _quoted(blocks: list[str]) -> str:
    return f"block{'s' * (len(blocks) > 1)} " + listed(f"“{key}”" for key in blocks)


def _place(twin: TaskTwin) -> tuple[str, str]:
    """A block that is for everyone stands alone. The others are joined by their task."""
    return ("task", twin.block.task) if twin.block.treatments else ("key", twin.block.key)


def _what(measure: Measure, table: pd.DataFrame) -> list[str]:
    return [measure.name + ("" if own == ALL else f", {own}") for own in table["condition"]]
