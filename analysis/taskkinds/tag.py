"""The report's side of the task `tag`."""

from collections.abc import Iterator
from functools import cached_property

import pandas as pd

from analysis.report.elements import Element
from analysis.report.export_reader import distinct_names
from analysis.report.measures import Measure, with_design
from analysis.report.number_formats import percent, size_range, some
from analysis.report.sections.tags import Tagged, ticks_in
from analysis.report.sections.tags_and_recipes import AgainstRecipes
from analysis.stats import model_agreement
from analysis.stats.model_agreement import Beside
from analysis.taskkinds.base import Implied, Part, PlanOptions, TaskTwin
from labelling.design import StudySpec
from labelling.design.spec import Named, plain_name
from labelling.design.variables import LIST_MARK
from labelling.lib.errors import some_of
from labelling.taskkinds import TaskKind, tag

# For `plan`: the share of people who notice a tag that is easily missed.
NOTICED_BY = 0.3


class Twin(TaskTwin):
    block: tag.Block
    required = ("tags",)

    def typed(self, rows: pd.DataFrame) -> pd.DataFrame:
        keys = [*self.block.tag_keys, tag.NO_TAG]
        known = set(map(plain_name, keys))
        wrong = [cell for cell in rows["tags"].unique() if not set(_names(cell).values()) <= known]
        remedy = f"Join any of {some_of(keys, 8)} with {LIST_MARK}."
        self.export.folder.check("responses", rows, "tags", rows["tags"].isin(wrong), remedy)
        if blank := int((rows["tags"] == "").sum()):
            self.export.note(
                f"Left out: {some(blank, 'answer')} with nothing under tags. If that means that no "
                f"tag applies, write {tag.NO_TAG} there."
            )
        return rows[rows["tags"] != ""]

    @cached_property
    def tagged(self) -> Tagged:
        names = {item.key: item.title for item in self.block.tags} | {tag.NO_TAG: "None of these"}
        return Tagged(self.export, self.answers, ticks_in(self.answers["tags"], list(names)), names)

    @cached_property
    def against_recipes(self) -> AgainstRecipes:
        return AgainstRecipes(self.tagged)

    def findings(self) -> Iterator[Element]:
        yield self.tagged.finding()
        yield from self.against_recipes.findings()

    def outline(self) -> dict[str, list[Part]]:
        if self.main.empty:
            return {}
        return {
            "Tags": [self.tagged.shares, self.tagged.gallery, self.tagged.by_photo],
            "Ingredients: people and the model": [self.against_recipes.section],
        }

    @cached_property
    def measures(self) -> list[Measure]:
        def counted(rows: pd.DataFrame) -> pd.DataFrame:
            ticks = self.vectors(rows).sum(axis=1).set_axis(rows.index)
            return with_design(self.export, rows, ticks)

        if self.main.empty:
            return []
        models = {rater: counted(own) for rater, own in self.models.items()}
        limits = 0, len(self.block.tags)
        return [Measure("tags", "Number of tags", limits, counted(self.main), models)]

    def vectors(self, rows: pd.DataFrame) -> pd.DataFrame:
        ticks = ticks_in(rows["tags"], list(self.vector_names))
        return ticks.astype(float).set_axis(rows["image"])

    @property
    def vector_names(self) -> dict[str, str]:
        return {item.key: item.title for item in self.block.tags}

    def beside_people(self, model: pd.DataFrame) -> Iterator[Beside]:
        people, own = self.vectors(self.main), self.vectors(model)
        yield model_agreement.overlap("Ticks shared with a person", people, own)
        for key, name in self.vector_names.items():
            yield model_agreement.mean(f"Ticked: {name}", people[key], own[key])

    def procedure(self) -> Iterator[str]:
        yield (
            f"Each saw {size_range(self.main['participant'], 'photo')}, and ticked any of "
            f"{some(len(self.block.tags), 'tag')}, or none."
        )

    def analysis(self) -> Iterator[str]:
        yield (
            "Agreement on each tag is Krippendorff's alpha. Intervals are over participants, "
            "allowing for the photos that they share."
        )

    @classmethod
    def plan(cls, spec: StudySpec, block: TaskKind, options: PlanOptions) -> dict[str, str]:
        found = 1 - (1 - NOTICED_BY) ** block.judgements_each(spec)
        label = f"Chance that a tag which {NOTICED_BY:.0%} of people notice is ticked at all"
        return super().plan(spec, block, options) | {label: percent(found)}

    @classmethod
    def implied(cls, key: str, table: pd.DataFrame) -> Implied:
        given = pd.Series([name for cell in table["tags"].unique() for name in _names(cell)])
        names = {plain_name(name): name for name in distinct_names(given)}
        tags = [
            Named.model_construct(key=name) for plain, name in names.items() if plain != tag.NO_TAG
        ]
        return Implied(tag.Block.model_construct(key=key, task="tag", tags=tags))


def _names(cell: str) -> dict[str, str]:
    """Each tag of a cell as it is spelled there, with its plain name."""
    return {name.strip(): plain_name(name) for name in cell.split(LIST_MARK) if name.strip()}
