"""The ranking of photos from choices between two, of their conditions, and in each arm."""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from posixpath import basename, splitext

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Gallery, Notice, Table, headed_columns
from analysis.report.export_reader import Export
from analysis.report.number_formats import count, decimal, listed, p_is, some, with_span, with_spans
from analysis.report.sections import shared
from analysis.stats import ranking
from analysis.stats.choices import Choices
from analysis.stats.conditions import ORIGINAL
from analysis.stats.frames import stacked
from analysis.stats.inference import ALPHA, FEWEST_IN_GROUP, codes

COLUMNS = ["image", "image_2"]
GROUPS_SHOWN, ROWS_SHOWN, PHOTOS_SHOWN = 6, 24, 24
SCORE = "Score (log-odds), with its 95% interval"
SCORE_NOTE = "Of two whose scores are 1 apart, the higher is chosen 73% of the time."


class Rankings:
    """`choices` are the `answers`, in their order."""

    def __init__(self, export: Export, answers: pd.DataFrame, choices: Choices) -> None:
        self.export, self.answers, self.choices = export, answers, choices
        self.seed = export.spec.analysis.seed

    @cached_property
    def table(self) -> pd.DataFrame:
        return ranking.ranking(self.choices, self.seed)

    @property
    def groups(self) -> int:
        return int(self.table["group"].max())

    def findings(self) -> Iterator[Element]:
        photos = some(len(self.table), "photo")
        if self.groups == 1:
            yield f"Of the {photos}, {_ends(self.table, 'image')}"
        else:
            yield (
                f"The {photos} fall into {self.groups:,} groups that no comparison connects. Each "
                "has its own ranking, and scores of different groups cannot be compared."
            )
        if (conditions := self.condition_table) is not None and conditions["group"].max() == 1:
            yield f"Of the {len(conditions):,} conditions, {_ends(conditions, 'condition')}"

    def _shown_groups(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """For the largest groups: the ends of a figure's name and of its caption, and the rows."""
        for group, rows in self.table[self.table["group"] <= GROUPS_SHOWN].groupby("group"):
            yield (f"-{group}", f" of group {group}", rows) if self.groups > 1 else ("", "", rows)

    def photos(self) -> Iterator[Element]:
        if unbounded := int(ranking.without_maximum(self.choices).sum()):
            yield (
                "Some photos never lost, or never won, against the rest, and would get an endless "
                f"score. So a weak prior draws the scores of {some(unbounded, 'photo')} towards 0."
            )
        if self.groups > GROUPS_SHOWN:
            yield f"The figures show the {GROUPS_SHOWN} largest groups. The table's file has all."
        for name, caption, rows in self._shown_groups():
            chart = _dots(_first_and_last(rows, ROWS_SHOWN), "image")
            cut = f" These are the best and the worst of {len(rows):,}." * (len(rows) > ROWS_SHOWN)
            sentence = f"Here {_ends(rows, 'image')}{cut}"
            yield Figure(f"ranking{name}", f"The ranking{caption}", sentence, chart)
        shown = _shown(self.table, "image")
        yield Table("ranking", "The photos' scores", self.table, shown, SCORE_NOTE, ROWS_SHOWN)

    def galleries(self) -> Iterator[Element]:
        for name, caption, rows in self._shown_groups():
            ranked = _first_and_last(rows.assign(rank=range(1, len(rows) + 1)), PHOTOS_SHOWN)
            captions = pd.Series(
                [
                    f"{rank:,}. {basename(image)}\n{score}"
                    for rank, image, score in zip(
                        ranked["rank"], ranked["image"], with_spans(ranked, "score"), strict=True
                    )
                ],
                ranked["image"],
            )
            if found := shared.pictures(self.export, captions, PHOTOS_SHOWN):
                which = (
                    "The best and the worst" if len(rows) > PHOTOS_SHOWN else "From best to worst"
                )
                sentence = f"{which}, each with its rank, its score and that score's 95% interval."
                yield Gallery(f"ranked{name}", f"The ranking{caption} as photos", sentence, found)

    @cached_property
    def _condition_of(self) -> pd.Series:
        """By photo. A table from elsewhere may tell by its names, such as scene/method."""
        if "condition" in self.export.photos:
            return self.export.photos["condition"].replace("", ORIGINAL)
        last = pd.Series(
            [splitext(basename(n))[0] for n in self.table["image"]], self.table["image"]
        )
        in_every_group = last.groupby(last).size().eq(self.groups).all()
        named = self.groups > 1 and in_every_group and not last.str.isdecimal().any()
        return last if named and self.export.folder.is_one_table else last[:0]

    @cached_property
    def condition_table(self) -> pd.DataFrame | None:
        """From the comparisons between photos of different conditions, if there are any."""
        conditions = {
            name: self.answers[name].map(self._condition_of) for name in [*COLUMNS, "chosen"]
        }
        rows = self.answers.assign(**conditions).dropna(subset=COLUMNS)
        rows = rows[rows["image"] != rows["image_2"]]
        if rows.empty:
            return None
        return self._ranked(rows).rename(columns={"image": "condition"})

    def _ranked(self, rows: pd.DataFrame) -> pd.DataFrame:
        known = rows if self.export.names_people else rows.drop(columns="participant")
        return ranking.ranking(Choices.of(known, COLUMNS), self.seed)

    def conditions(self) -> Iterator[Element]:
        if (table := self.condition_table) is None:
            return
        if self.export.folder.is_one_table:
            yield Notice(
                "The last parts of the photos' names are the same in every group, so they are "
                f"taken as conditions: {listed(table['condition'])}."
            )
        if table["group"].max() == 1:
            sentence = f"Over all their photos, {_ends(table, 'condition')}"
            chart = _dots(_first_and_last(table, ROWS_SHOWN), "condition")
            yield Figure("conditions", "The ranking of the conditions", sentence, chart)
        note = f"{SCORE_NOTE} The intervals hold for other people, but only for these photos."
        caption = "The conditions' scores"
        yield Table("condition_ranking", caption, table, _shown(table, "condition"), note)
        # Every task writes a table of this name and form. Here its mean is the score.
        usual = table.assign(rater="human", mean=table["score"])
        columns = ["condition", "rater", "n", "mean", "ci_low", "ci_high", "group"]
        yield Table("conditions", caption, usual[columns], rows=0)

    def arms(self) -> Iterator[Element]:
        by_arm = {str(arm): self._ranked(rows) for arm, rows in self.answers.groupby("arm")}
        if len(by_arm) < 2:
            return
        arm_of_person = self.answers.drop_duplicates("participant")["arm"]
        if self.export.names_people and arm_of_person.value_counts().min() >= FEWEST_IN_GROUP:
            p = ranking.groups_differ(self.choices, codes(arm_of_person), self.seed)
            verdict = "The arms rank" if p < ALPHA else "There is no clear sign that the arms rank"
            yield f"{verdict} the photos differently (permutation test over people, {p_is(p)})."
        else:
            p = np.nan
            yield f"A test between the arms needs {FEWEST_IN_GROUP} named people in each."
        scores = pd.DataFrame({arm: own.set_index("image")["score"] for arm, own in by_arm.items()})
        correlations = scores.corr("spearman")
        table = pd.DataFrame(
            [
                (one, other, correlations.at[one, other], p)
                for one, other in combinations(by_arm, 2)
            ],
            columns=["arm", "other_arm", "spearman", "p_all_arms"],
        )
        name = self.export.names.arm_name
        shown = {
            "Arms": table["arm"].map(name) + " and " + table["other_arm"].map(name),
            "Rank correlation": table["spearman"].map(decimal),
        }
        note = "With few answers for each photo, even arms of one taste correlate little."
        yield Table("arm_agreement", "How alike the arms rank", table, pd.DataFrame(shown), note)
        yield Table("ranking_by_arm", "The ranking in each arm", stacked(by_arm, "arm"), rows=0)


def _ends(rows: pd.DataFrame, column: str) -> str:
    best, worst = (
        f"{row[column]}, at {with_span(row['score'], row['ci_low'], row['ci_high'])}"
        for row in (rows.iloc[0], rows.iloc[-1])
    )
    return f"the highest score is that of {best}, and the lowest that of {worst}."


def _first_and_last(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    return rows if len(rows) <= most else pd.concat([rows.head(most // 2), rows.tail(most // 2)])


def _dots(rows: pd.DataFrame, column: str) -> charts.Chart:
    return charts.dots(list(rows[column]), {"Score": shared.points(rows, "score")}, SCORE, 0)


def _shown(table: pd.DataFrame, column: str) -> pd.DataFrame:
    shown = headed_columns(
        ("Group", table["group"]),
        ("Photo" if column == "image" else "Condition", table[column]),
        ("Score (95% interval)", with_spans(table, "score")),
        ("Shown", table["n"].map(count)),
        ("Chosen", table["wins"].map(count)),
    )
    return shown if table["group"].max() > 1 else shown.drop(columns="Group")
