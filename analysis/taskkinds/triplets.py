"""What the report's sides of `odd_one_out` and `most_like` share."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
import pandas as pd

from analysis.report.chosen import chosen_places
from analysis.report.elements import Element, Unavailable
from analysis.report.number_formats import some
from analysis.report.sections import choosing, likeness
from analysis.report.sections.triplet_conditions import TripletConditions
from analysis.similarity import people
from analysis.stats.choices import Choices
from analysis.stats.embedding import FOLDS, Embedding, embed, groups_differ
from analysis.stats.model_agreement import Beside
from analysis.stats.split_half import measured_stability
from analysis.stats.stability import Stability
from analysis.taskkinds.base import Part, Treated
from analysis.taskkinds.comparing import ComparisonTwin

FEWEST_ANSWERS = 2 * FOLDS


class TripletTwin(ComparisonTwin):
    required = ("image_2", "image_3", "chosen")
    result = "map"
    role: ClassVar[str]
    """What a chosen photo was called."""

    @cached_property
    def features(self) -> dict[str, np.ndarray]:
        """By name, with a row for each of `choices.names`."""
        photos = self.export.photos
        rows = photos.index.get_indexer(self.choices.names)
        stored = self.export.folder.features(len(photos)) if (rows >= 0).all() else {}
        return {name: people.directions(name, matrix[rows]) for name, matrix in stored.items()}

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return people.agreement(self.choices, self.features.items(), self.ceiling)

    @cached_property
    def start(self) -> str:
        """The stored representation that makes people's choice most often, if there is any."""
        return self.agreement["representation"].iloc[0] if self.features else ""

    @cached_property
    def embedding(self) -> Embedding:
        if len(self.answers) < FEWEST_ANSWERS:
            raise Unavailable(f"A map needs at least {FEWEST_ANSWERS} answers.")
        features, seed = self.features.get(self.start), self.spec.analysis.seed
        return embed(self.choices, features, seed, self.progress)

    @cached_property
    def conditions(self) -> TripletConditions:
        return TripletConditions(self.export, self.answers, self.choices, self.role)

    def findings(self) -> Iterator[Element]:
        found, seed = self.embedding, self.spec.analysis.seed
        what = f"A map of {some(found.setting.dimensions, 'dimension')}"
        yield choosing.held_out_sentence(self, found.hits, what)
        stability = measured_stability(self.choices, found.setting, seed, self.progress)
        yield self.stability_sentence(stability)
        if self.features:
            yield people.finding(self.agreement)
        yield from self.conditions.findings()

    def outline(self) -> dict[str, list[Part]]:
        if self.main.empty:
            return {}
        return {
            "The map": [lambda: likeness.maps(self.export, self.choices, self.embedding.places)],
            "How well the map predicts": [
                lambda: choosing.held_out(self, self.embedding.hits, "map"),
                lambda: self.conditions.held_out(self.embedding.hits),
                lambda: likeness.dimensions(self.embedding, self.start),
            ],
            "The conditions": [self.conditions.chosen],
            people.TITLE: [self._representations],
            "How people chose": [
                lambda: choosing.positions(self),
                lambda: choosing.consistency(self, self.embedding.hits),
            ],
        }

    def _representations(self) -> Iterator[Element]:
        if self.features:
            yield from people.elements(self.agreement)
        elif not self.export.folder.is_one_table:
            raise Unavailable(
                "No features of these photos are stored, or the export is not a full one. Press "
                "“Evaluate similarity” on the collection's page “Similarity and ingredients”, or "
                "run blindtaste similarity evaluate. Then make the report again."
            )

    def _treated(self, rows: pd.DataFrame, choices: Choices, of_person: np.ndarray) -> Treated:
        p = groups_differ(choices, of_person, self.spec.analysis.seed)
        each = {str(key): self.choices_in(own) for key, own in rows.groupby("treatment")}
        maps = partial(likeness.by_treatment, self.export, self.block.key, each)
        return Treated("judge the photos' likeness", p, maps)

    def beside_people(self, model: pd.DataFrame) -> Iterator[Beside]:
        (same,) = super().beside_people(model)
        yield same
        if len(self.main) >= FEWEST_ANSWERS:
            # This also holds where no two people saw one triplet.
            measure = "Predicts a person's choice (for people: by the map of the others)"
            yield same._replace(measure=measure, people=float(self.embedding.hits.mean()))

    def analysis(self) -> Iterator[str]:
        yield (
            "The map is a stochastic triplet embedding (van der Maaten and Weinberger 2012) with "
            "a ridge penalty, in which a choice is the likelier, the closer the two photos that "
            "it calls alike. Its penalty and dimensions were chosen by cross-validation in "
            f"{FOLDS} folds, which also gives its accuracy."
        )

    @classmethod
    def stability_of(cls, choices: Choices, seed: int) -> Stability:
        if len(choices) < FEWEST_ANSWERS:
            return Stability(np.nan, len(choices))
        return measured_stability(choices, embed(choices, seed=seed).setting, seed)

    @classmethod
    def first_is_chosen(cls, table: pd.DataFrame) -> bool | None:
        """Whether the first photo ever is, which a reference cannot be. None for other tasks."""
        if not set(cls.required) <= set(table.columns) or table["image_3"].eq("").all():
            return None
        different = table["image"].ne(table["image_2"]) & table["image"].ne(table["image_3"])
        return bool((chosen_places(table)[different] == 1).any())
