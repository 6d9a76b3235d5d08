"""The report's side of the task `pair`."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.report.elements import Element
from analysis.report.number_formats import decimal
from analysis.report.sections import choosing, rankings
from analysis.stats import model_agreement, ranking
from analysis.stats.choices import Choices
from analysis.stats.model_agreement import Beside
from analysis.stats.split_half import measured_stability
from analysis.stats.stability import Stability
from analysis.taskkinds.base import Part, Treated
from analysis.taskkinds.comparing import ComparisonTwin


class Twin(ComparisonTwin):
    required = ("image_2", "chosen")
    task, result, instruction = "pair", "ranking", "one of the two"

    @cached_property
    def ranked(self) -> rankings.Rankings:
        return rankings.Rankings(self.export, self.answers, self.choices)

    def findings(self) -> Iterator[Element]:
        yield from self.ranked.findings()
        yield self.stability_sentence(self.stability_of(self.choices, self.spec.analysis.seed))

    def outline(self) -> dict[str, list[Part]]:
        if self.main.empty:
            return {}
        return {
            "The ranking": [self.ranked.galleries, self.ranked.photos],
            "The conditions": [self.ranked.conditions],
            "Differences between arms": [self.ranked.arms],
            "How people chose": [self._choosing],
        }

    def _choosing(self) -> Iterator[Element]:
        hits = ranking.held_out_hits(self.choices, self.spec.analysis.seed)
        yield from choosing.held_out(self, hits, "ranking")
        yield from choosing.positions(self)
        yield from choosing.consistency(self, hits)

    def _treated(self, rows: pd.DataFrame, choices: Choices, of_person: np.ndarray) -> Treated:
        p = ranking.groups_differ(choices, of_person, self.spec.analysis.seed)
        return Treated("rank the photos", p)

    def _scores(self, rows: pd.DataFrame) -> pd.Series:
        choices = self.choices_in(rows)
        return pd.Series(ranking.scores(choices, always_prior=True), choices.names)

    def without(self, flagged: pd.Series) -> str:
        both = self._scores(self.main), self._scores(self.main[~flagged])
        r = decimal(model_agreement.correlation("", *both).value)
        return f"The photos' scores with and without them correlate at {r}."

    def beside_people(self, model: pd.DataFrame) -> Iterator[Beside]:
        yield from super().beside_people(model)
        both = self._scores(self.main), self._scores(model)
        found = model_agreement.correlation("Correlation with people's ranking", *both)
        stability = self.stability_of(self.choices, self.spec.analysis.seed)
        yield found._replace(people=stability.value)

    def analysis(self) -> Iterator[str]:
        yield (
            "Scores are the log-odds of a Bradley-Terry model (Bradley and Terry 1952), fitted by "
            "maximum likelihood and centred in each group of photos that comparisons connect. In "
            "a group where the likelihood has no maximum, they have a normal prior with a "
            f"standard deviation of {ranking.PRIOR_SD:g}. Each interval is the wider of the "
            "model's own and a sandwich interval with people as clusters."
        )

    @classmethod
    def stability_of(cls, choices: Choices, seed: int) -> Stability:
        return measured_stability(choices, seed=seed)

    @classmethod
    def recognises(cls, table: pd.DataFrame) -> bool:
        return super().recognises(table) and (
            "image_3" not in table or table["image_3"].eq("").all()
        )
