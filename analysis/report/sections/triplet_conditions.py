"""Triplets by condition: which are chosen over others, and how predictable people are in each."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Notice, Table
from analysis.report.export_reader import Export
from analysis.report.measures import BOTH_SAMPLED, photo_design
from analysis.report.number_formats import count, percent, points, with_spans
from analysis.report.sections import shared
from analysis.report.sections.conditions import HOLM, MOST_CONDITIONS
from analysis.stats.choices import Choices, share_of_answers
from analysis.stats.chosen_conditions import Offers
from analysis.stats.conditions import ORIGINAL, in_order
from analysis.stats.inference import ALPHA, FEWEST_IN_GROUP


class TripletConditions:
    """`choices` are the `answers`, in their order. `role` is what a chosen photo was called."""

    def __init__(self, export: Export, answers: pd.DataFrame, choices: Choices, role: str) -> None:
        self.export, self.answers, self.choices, self.role = export, answers, choices, role

    @cached_property
    def _photos(self) -> pd.DataFrame | None:
        """For each of `choices.names`: its condition, and its base picture as `image`.

        Without a table of photos, a row tells only its first photo's, which may not be enough.
        """
        rows = pd.DataFrame({"image": self.choices.names})
        if "condition" in self.answers and "condition" not in self.export.photos:
            told = self.answers.filter(["image", "condition", "base"]).drop_duplicates()
            if len(told) != len(rows) or told["image"].duplicated().any():
                return None
            rows = rows.merge(told)
        return pd.DataFrame(photo_design(self.export, rows))

    @cached_property
    def _offers(self) -> Offers | None:
        photos = self._photos
        return (
            None if photos is None else Offers(self.choices, photos["condition"], photos["image"])
        )

    @cached_property
    def _order(self) -> list[str]:
        return _comparable(self._offers.conditions) if self._offers else []

    @cached_property
    def _tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The shares, and their differences."""
        assert self._offers
        return self._offers.shares(self._order), self._offers.differences(self._order)

    def findings(self) -> Iterator[str]:
        if not self._order:
            return
        shares, tests = self._tables
        high, low = (shares.sort_values("mean").iloc[end] for end in (-1, 0))
        text = (
            f"Where conditions met, {high['condition']} was {self.role} most often "
            f"({percent(high['mean'])} of the times that it was on offer), and {low['condition']} "
            f"least often ({percent(low['mean'])})."
        )
        ends = {high["condition"], low["condition"]}
        (test,) = tests[tests[["first", "second"]].isin(ends).all(axis=1)].itertuples()
        if test.participants >= FEWEST_IN_GROUP and pd.notna(test.p_holm):
            text += " That gap is clear." if test.p_holm < ALPHA else " That gap could be chance."
        yield text

    def chosen(self) -> Iterator[Element]:
        if self._photos is None and not self.export.folder.is_one_table:
            yield Notice(
                "These answers do not tell every photo's condition. To compare the conditions, "
                "make the report from the study, or from a full export."
            )
        if self._photos is not None and self._photos["condition"].nunique() > MOST_CONDITIONS:
            yield Notice(f"Over {MOST_CONDITIONS} conditions are too many to compare.")
        if not self._order:
            return
        (table, tests), title = self._tables, f"How often each condition was {self.role}"
        series, chance = {"": shared.points(table, "mean")}, 1 / self.choices.options
        chart = charts.dots(self._order, series, "Chosen, when on offer", chance, percent=True)
        caption = f"{title}, with 95% intervals; the dashed line is chance"
        yield Figure("conditions", caption, next(self.findings()), chart)
        shown = {
            "Condition": table["condition"],
            "On offer": table["n"].map(count),
            "Chosen (95% interval)": with_spans(table, "mean", percent),
        }
        note = (
            "In the triplets whose options differ in condition. A share also depends on which "
            f"conditions it met. {BOTH_SAMPLED}"
        )
        data = table.assign(rater="human")[["condition", "rater", *table.columns[1:]]]
        yield Table("conditions", title, data, pd.DataFrame(shown), note)
        enough = tests["participants"] >= FEWEST_IN_GROUP
        shown = {
            "First": tests["first"],
            "Minus": tests["second"],
            "Difference in points (95% interval)": with_spans(tests, "difference", points),
            "Corrected p": shared.corrected_p(tests["p_holm"], enough),
        }
        caption, note = "Differences between conditions", f"{BOTH_SAMPLED} {HOLM}"
        yield Table("condition_tests", caption, tests, pd.DataFrame(shown), note)

    def _of_triplets(self) -> pd.Series:
        """For each answer, the condition that all its photos are in, if there is one."""
        if self._photos is not None:
            shown = self._photos["condition"].to_numpy()[self.choices.photos]
            return pd.Series(shown[:, 0]).where((shown == shown[:, :1]).all(axis=1))
        if self.export.folder.is_one_table:
            return self.answers["condition"].replace("", ORIGINAL)
        return pd.Series(dtype=str)

    def held_out(self, hits: np.ndarray) -> Iterator[Element]:
        """`hits` says of each answer whether the map, fitted without it, predicts it."""
        conditions, rows = self._of_triplets(), []
        for condition in _comparable(list(conditions.dropna().unique())):
            own = (conditions == condition).to_numpy()
            share = share_of_answers(self.choices[own], hits[own])
            rows.append((condition, int(own.sum()), share.value, share.low, share.high))
        if not rows:
            return
        table = pd.DataFrame(rows, columns=["condition", "n", "accuracy", "ci_low", "ci_high"])
        shown = {
            "Condition": table["condition"],
            "Answers": table["n"].map(count),
            "Predicted (95% interval)": with_spans(table, "accuracy", percent),
        }
        note = (
            "Of the triplets that lie wholly in one condition. The higher the share, the more "
            f"alike people chose; chance is {percent(1 / self.choices.options)}. A condition with "
            "fewer answers for each photo is also predicted less well."
        )
        caption = "Held-out answers that the map predicts, by condition"
        yield Table("condition_held_out", caption, table, pd.DataFrame(shown), note)


def _comparable(conditions: list[str]) -> list[str]:
    return in_order(conditions) if 1 < len(conditions) <= MOST_CONDITIONS else []
