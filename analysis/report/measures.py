"""A block's main result as one number for each answer, which groups can then be compared on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.report.export_reader import Export
from analysis.report.number_formats import decimal, percent, points
from analysis.stats import crossed
from analysis.stats.conditions import ORIGINAL
from analysis.stats.inference import SHARE, wilson

ACCURACY = "accuracy"
BOTH_SAMPLED = "Both the people and the photos are treated as samples."


@dataclass(frozen=True)
class Measure:
    """`answers`, and each model's in `models`, are as `with_design` gives them, with a `value`."""

    key: str
    name: str
    limits: tuple[float, float]
    answers: pd.DataFrame
    models: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def is_accuracy(self) -> bool:
        return (self.key, self.limits) == (ACCURACY, SHARE)

    def text(self, value: Any) -> str:
        return percent(value) if self.is_accuracy else decimal(value)

    def difference_text(self, value: Any) -> str:
        return points(value) if self.is_accuracy else decimal(value)

    def means(self, answers: pd.DataFrame, factor: str, levels: list[str]) -> pd.DataFrame:
        """As `level_means`, of some of its answers."""
        table = crossed.level_means(answers, "value", factor, levels)
        if self.is_accuracy:
            # Answers that are all right, or all wrong, have no spread to make an interval from.
            alike = table["mean"].isin(SHARE) & (table["participants"] > 1)
            low, high = wilson(table["mean"], table["photos"])
            table["ci_low"] = table["ci_low"].mask(alike, pd.Series(low))
            table["ci_high"] = table["ci_high"].mask(alike, pd.Series(high))
        table[["ci_low", "ci_high"]] = table[["ci_low", "ci_high"]].clip(*self.limits)
        return table


def photo_design(export: Export, rows: pd.DataFrame) -> dict[str, pd.Series]:
    """For each row's photo: its `condition`, its base picture as `image`, and itself as `version`.
    The versions of a picture are one photo to every test."""
    version = rows["image"].astype(str)

    def of_photo(name: str) -> pd.Series:
        own = rows[name] if export.tells_design(rows, name) else pd.Series("", rows.index)
        if name in export.photos:
            own = own.mask(own == "", version.map(export.photos[name]))
        return own.where(own != "")

    return {
        "version": version,
        "image": of_photo("base").fillna(version),
        "condition": of_photo("condition").fillna(ORIGINAL),
    }


def with_design(export: Export, rows: pd.DataFrame, value: pd.Series) -> pd.DataFrame:
    """The rows that have a `value`, with it, their `photo_design`, and the person's `treatment`."""
    design = {"value": value} | photo_design(export, rows)
    if "treatment" in export.people and "participant" in rows:
        design["treatment"] = rows["participant"].astype(str).map(export.people["treatment"])
    return rows.assign(**design).dropna(subset="value")
