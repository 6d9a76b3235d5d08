"""Mean ratings compared between arms, between classes, and by the photos' other columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import pandas as pd

from analysis.export.full_columns import COLUMNS
from analysis.report import charts
from analysis.report.elements import Element, Figure, Table
from analysis.report.export_reader import Export, distinct_names
from analysis.report.measures import BOTH_SAMPLED
from analysis.report.number_formats import count, decimal, listed, p_is, spoken, with_spans
from analysis.report.rated import RatedScale
from analysis.report.sections import shared
from analysis.report.sections.norms import SCALES_PICTURED
from analysis.stats import crossed
from analysis.stats.inference import ALPHA, FEWEST_IN_GROUP

MOST_LEVELS, LEVELS_PICTURED = 50, 30
OWN_COLUMNS = {column.name for column in COLUMNS["photos"]} - {"true_class"}


def _photo_groups(columns: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Each photo's group, or NaN, in the columns that make groups; and those that make too many."""
    groups, unusable = {}, []
    for name in columns.columns.difference(list(OWN_COLUMNS), sort=False):
        cells = columns[name].fillna("")
        spellings = {level.casefold(): level for level in distinct_names(cells)}
        levels = cells.str.casefold().map(spellings)
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce")
        all_numbers = numbers.count() == levels.count() and name != "true_class"
        if all_numbers and len(spellings) > crossed.MOST_FOR_PAIRS:
            middle = numbers.median()
            halves = {False: f"{middle:g} or less", True: f"over {middle:g}"}
            levels = (numbers > middle).map(halves).where(numbers.notna())
        if levels.nunique() > min(MOST_LEVELS, levels.count() / 2):
            unusable.append(name)
        elif levels.nunique() > 1:
            groups[name] = levels
    return pd.DataFrame(groups, columns.index), unusable


class Comparisons:
    """`columns` describe the rated photos, as text and by image."""

    def __init__(self, export: Export, scales: Sequence[RatedScale], columns: pd.DataFrame) -> None:
        self.export, self.scales = export, scales
        self.groups, self.unusable = _photo_groups(columns)
        self.factors = ["arm"] * (len(export.answering_arms) > 1) + list(self.groups.columns)

    @cached_property
    def _tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        means, tests = {}, {}
        bases = self.export.photos.get("base", pd.Series(dtype=str)).loc[lambda own: own != ""]
        for scale in self.scales:
            image = scale.answers["image"]
            # Versions of one picture are not separate samples.
            answers = scale.answers[["participant", scale.key]].assign(
                image=image.map(bases).astype(str).fillna(image)
            )
            for factor in self.factors:
                level = scale.answers["arm"] if factor == "arm" else image.map(self.groups[factor])
                own = answers.rename(columns={scale.key: "rating"}).assign(level=level)
                order = self.export.arms if factor == "arm" else None
                found = crossed.level_means(own, "rating", "level", order)
                found[["ci_low", "ci_high"]] = found[["ci_low", "ci_high"]].clip(*scale.ends)
                means[scale.key, factor] = found
                tests[scale.key, factor] = crossed.compare_levels(own, "rating", "level", order)
        return _stacked(means), _stacked(tests)

    def findings(self) -> Iterator[str]:
        """On arms and classes, which a study is designed around. Other columns are explored."""
        for scale in self.scales[:SCALES_PICTURED]:
            for factor in self.factors:
                if factor in ("arm", "true_class"):
                    yield f"{scale.name}: {self._verdict(scale, factor)}"

    def section(self) -> Iterator[Element]:
        if self.unusable:
            yield (
                f"Ratings are not compared by {listed(self.unusable)}. A column needs at most "
                f"{MOST_LEVELS} different values, and on average two photos to a value."
            )
        if not self.factors:
            return
        means, tests = self._tables
        for scale in self.scales[:SCALES_PICTURED]:
            own = means[means["scale"] == scale.key].head(LEVELS_PICTURED)
            labels = [self._level(*row) for row in zip(own["factor"], own["level"], strict=True)]
            if len(self.factors) > 1:
                labels = [
                    f"{_title(f)}: {name}" for f, name in zip(own["factor"], labels, strict=True)
                ]
            yield Figure(
                f"groups-{scale.in_file_names}",
                f"{scale.name}: means of the groups, with 95% intervals",
                " ".join(self._verdict(scale, factor) for factor in own["factor"].unique()),
                charts.dots(labels, {scale.name: shared.points(own, "mean")}, scale.name),
            )
        note = BOTH_SAMPLED
        shown = self._leading(means, Group="level") | {
            "Participants": means["participants"].map(count),
            "Photos": means["photos"].map(count),
            "Mean (95% interval)": with_spans(means, "mean"),
        }
        caption = "Mean ratings of groups"
        yield Table("rating_means", caption, means, pd.DataFrame(shown), note, grouped=True)
        enough = tests["participants"] >= FEWEST_IN_GROUP
        shown = self._leading(tests, Group="first", Minus="second") | {
            "Difference (95% interval)": with_spans(tests, "difference"),
            "Corrected p": shared.corrected_p(tests["p_holm"], enough),
        }
        note += " * marks p < 0.05 after Holm's correction within one scale and one way to group."
        caption = "Differences between groups"
        yield Table("rating_comparisons", caption, tests, pd.DataFrame(shown), note, grouped=True)

    def _leading(self, table: pd.DataFrame, **levels: str) -> dict[str, list[str]]:
        names = {scale.key: scale.name for scale in self.scales}
        pairs = zip(table["scale"], table["factor"], strict=True)
        return {"Compared": [f"{names[key]}, by {_title(by).lower()}" for key, by in pairs]} | {
            head: [self._level(*row) for row in zip(table["factor"], table[column], strict=True)]
            for head, column in levels.items()
        }

    def _level(self, factor: str, level: str) -> str:
        names = self.export.names
        return {"arm": names.arm_name, "true_class": names.class_name}.get(factor, str)(level)

    def _verdict(self, scale: RatedScale, factor: str) -> str:
        tests, by = self._tables[1], f"By {_title(factor).lower()}"
        own = tests[(tests["scale"] == scale.key) & (tests["factor"] == factor)]
        own = own[own["participants"] >= FEWEST_IN_GROUP].dropna(subset="p")
        if own.empty:
            return f"{by}, there are too few people or photos to compare."
        best = own.loc[own["p"].idxmin()]
        if best["p_holm"] >= ALPHA:
            return f"{by}, the differences could be chance."
        first, second = (self._level(factor, best[side]) for side in ("first", "second"))
        return (
            f"{by}, the clearest difference is that {first} lies "
            f"{decimal(abs(best['difference']))} {'above' if best['difference'] > 0 else 'below'} "
            f"{second.replace(crossed.OTHERS, 'the others')} "
            f"({p_is(best['p_holm'], 'corrected p')})."
        )


def _title(factor: str) -> str:
    return "Class" if factor == "true_class" else spoken(factor)


def _stacked(tables: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    names = ["scale", "factor"]
    return pd.concat(tables, names=names).reset_index(names).reset_index(drop=True).infer_objects()
