"""One scale's results that several sections draw on, each computed once."""

import math
from functools import cached_property

import pandas as pd

from analysis.report.export_reader import Export
from analysis.report.names import in_file_names
from analysis.stats import ratings
from analysis.stats.frames import stacked
from analysis.stats.means import ALL, with_margin
from analysis.stats.variance import Components, variance_components
from labelling.design.spec import QuestionSpec

WANTED_RELIABILITIES = (0.7, 0.8, 0.9, 0.95)


class RatedScale:
    """`answers` are the main trials with a rating on this scale, of which there is at least one."""

    def __init__(
        self, export: Export, scale: QuestionSpec, main: pd.DataFrame, repeats: pd.DataFrame
    ) -> None:
        self.export, self.key, self.repeats = export, scale.key, repeats
        self.name = export.names.question_name(scale.key)
        self.in_file_names = in_file_names(scale.key)
        self.answers = main.dropna(subset=scale.key)
        self.ends = ends_of(scale)

    @cached_property
    def norms(self) -> pd.DataFrame:
        """For everyone, and then for each of several arms."""
        arms = [arm for arm in self.export.answering_arms if arm != ALL]
        groups = with_margin(self.answers, "arm", arms if len(self.export.arms) > 1 else [])
        return stacked({arm: ratings.norms(own, self.key, self.ends) for arm, own in groups}, "arm")

    @cached_property
    def photos(self) -> pd.DataFrame:
        """Everyone's norms, by image."""
        return ratings.norms(self.answers, self.key, self.ends).set_index("image")

    @cached_property
    def components(self) -> Components:
        return variance_components(self.answers, self.key)

    @cached_property
    def reliability(self) -> dict[str, float]:
        fit, raters = self.components, ratings.raters_per_photo(self.answers)
        measures = {
            "var_image": fit.image,
            "var_participant": fit.participant,
            "var_residual": fit.residual,
            "icc_single": fit.reliability(),
            "icc_mean": fit.reliability(raters),
            "icc_single_consistency": fit.consistency(),
            "icc_mean_consistency": fit.consistency(raters),
            "split_half": ratings.split_half(
                self.answers, self.key, self.export.spec.analysis.seed
            ),
            "raters_per_photo": raters,
        }
        if not self.repeats.empty:
            r, pairs = ratings.retest(self.answers, self.repeats, self.key)
            measures |= {"retest": r, "retest_pairs": pairs}
        needed = {f"raters_for_{own}": fit.raters_needed(own) for own in WANTED_RELIABILITIES}
        return measures | needed


def ends_of(scale: QuestionSpec) -> tuple[float, float]:
    """Of a number without stated limits, as in a table from elsewhere, nothing is assumed."""
    unlimited = scale.type == "number" and scale.minimum is None and scale.maximum is None
    return (-math.inf, math.inf) if unlimited else scale.ends
