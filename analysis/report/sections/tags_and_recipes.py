"""The ingredients that people ticked and that the model names, scored against the recipes."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Notice, Table
from analysis.report.number_formats import count, part_of, percent, some, with_spans
from analysis.report.sections import shared
from analysis.report.sections.tags import Tagged, ticks_in
from analysis.stats import tags

RATERS = {"human": "One person", "majority": "Most people", "model": "The ingredient model"}
MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


class AgainstRecipes:
    """If the model has answered for any photo, everybody is scored on those photos alone."""

    def __init__(self, tagged: Tagged) -> None:
        self.tagged = tagged
        columns = ["image", "asked", "recipe", "model"]
        table = tagged.export.folder.table("ingredient_tags", columns)
        recipes = table[table["image"].isin(tagged.ticks.index)].set_index("image")
        self.with_recipe, self.has_model = len(recipes), bool((recipes["model"] != "").any())
        self.recipes = recipes[recipes["model"] != ""] if self.has_model else recipes
        asked = ticks_in(recipes["asked"].head(1), list(tagged.names)).any()
        self.keys = list(asked.index[asked])

    @cached_property
    def table(self) -> pd.DataFrame:
        tagged, photos = self.tagged, self.recipes.index
        truth = ticks_in(self.recipes["recipe"], self.keys)
        scored = tagged.answers["image"].isin(photos)
        answers = tagged.answers[scored]
        ticked = tagged.ticked.loc[scored, self.keys].to_numpy()
        found = {"human": tags.scores(answers, ticked, truth.loc[answers["image"]].to_numpy())}
        given = {}
        if tagged.raters[photos].max() > 1:
            given["majority"] = tagged.ticks.gt(tagged.raters / 2, axis=0).loc[photos, self.keys]
        if self.has_model:
            given["model"] = ticks_in(self.recipes["model"], self.keys)
        # These answer once for each photo, so the photos are the only sample.
        each = pd.DataFrame(dict.fromkeys(("participant", "image"), np.arange(len(photos))))
        for rater, named in given.items():
            found[rater] = tags.scores(each, named.to_numpy(), truth.to_numpy())
        rows = [{"rater": rater, "photos": len(photos)} | own for rater, own in found.items()]
        return pd.DataFrame(rows)

    def findings(self) -> Iterator[str]:
        if not self.keys:
            return
        scores = self.table.set_index("rater")[["precision", "recall"]].map(percent)
        precision, recall = scores.loc["human"]
        sentence = (
            f"Of the ingredients that a person ticked, {precision} were in the recipe, and they "
            f"found {recall} of those on offer that were."
        )
        if self.has_model:
            precision, recall = scores.loc["model"]
            sentence += f" On the same photos the ingredient model had {precision} and {recall}."
        yield sentence

    def section(self) -> Iterator[Element]:
        if not self.keys:
            return
        if not self.has_model:
            yield Notice(
                "There is no ingredient model that is known not to have learnt from these photos. "
                "Press “Learn ingredients” on the collection's page “Similarity and ingredients”, "
                "or run blindtaste ingredients train. Then make the report again. People must "
                "have seen some of its test photos."
            )
        table = self.table
        series = {
            title: shared.points(table, measure, measure) for measure, title in MEASURES.items()
        }
        chart = charts.dots(list(table["rater"].map(RATERS)), series, "Score", percent=True)
        caption = "Naming a dish's ingredients, with 95% intervals"
        yield Figure("ingredient-scores", caption, next(self.findings()), chart)
        shown = {"Who": table["rater"].map(RATERS), "Photos": table["photos"].map(count)} | {
            title: with_spans(table, measure, percent, measure)
            for measure, title in MEASURES.items()
        }
        note = f"Only the {some(len(self.keys), 'ingredient')} on offer count, for the model too."
        if self.has_model:
            unseen = part_of(len(self.recipes), self.with_recipe, "photo")
            note += (
                f" The scores are over {unseen} with a recipe: the model learnt from none of these."
            )
        yield Table("ingredient_scores", caption, table, pd.DataFrame(shown), note)
