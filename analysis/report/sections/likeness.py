"""The map of what people find alike, from choices among three."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.report import charts
from analysis.report.elements import Element, Figure, Table
from analysis.report.export_reader import Export
from analysis.report.names import in_file_names
from analysis.report.number_formats import decimal, percent, some
from analysis.report.sections import shared
from analysis.stats.choices import Choices
from analysis.stats.embedding import Embedding, plain_map
from analysis.stats.frames import stacked

GROUPS_SHOWN, TREATMENTS_SHOWN, PHOTOS_SHOWN = 4, 4, 200


def maps(export: Export, choices: Choices, places: np.ndarray) -> Iterator[Element]:
    if (groups := choices.groups.max() + 1) > 1:
        yield (
            f"The photos fall into {groups:,} groups that no triplet connects. Each has its own "
            "map, and a distance between two groups means nothing. The largest are drawn."
        )
    for group in range(min(groups, GROUPS_SHOWN)):
        name, caption = (f"-{group + 1}", f" in group {group + 1}") if groups > 1 else ("", "")
        sentence, chart = _map(export, choices, places, group)
        yield Figure(f"map{name}", f"What people find alike{caption}", sentence, chart)
    yield Table("embedding", "Each photo's place on the map", _table(choices, places), rows=0)


def by_treatment(export: Export, block: str, choices: Mapping[str, Choices]) -> Iterator[Element]:
    """A map from each treatment's answers alone. `block` keeps the files of blocks apart."""
    titles, tables = {own.key: own.title for own in export.spec.treatments}, {}
    for number, (treatment, own) in enumerate(choices.items(), start=1):
        places = plain_map(own, export.spec.analysis.seed)
        tables[treatment] = _table(own, places)
        if number <= TREATMENTS_SHOWN:
            caption = (
                f"What people find alike in the treatment “{titles.get(treatment, treatment)}”"
            )
            caption += ", in the largest group of photos" if own.groups.any() else ""
            sentence, chart = _map(export, own, places, group=0)
            name = f"{in_file_names(block)}-treatment_map-{number}"
            yield Figure(name, caption, sentence, chart)
    caption = "Each photo's place on each treatment's map"
    yield Table(
        "embedding_by_treatment", caption, stacked(tables, "treatment"), rows=0, block=block
    )


def _table(choices: Choices, places: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(places, columns=[f"d{n + 1}" for n in range(places.shape[1])])
    table.insert(0, "image", choices.names)
    return table.assign(group=choices.groups + 1).sort_values(["group", "image"])


def _map(
    export: Export, choices: Choices, places: np.ndarray, group: int
) -> tuple[str, charts.Chart]:
    names, places = choices.names[choices.groups == group], places[choices.groups == group]
    rows = pd.Series(np.arange(len(names)).astype(str), names)
    drawn = rows.sample(frac=1, random_state=export.spec.analysis.seed)
    pictures = {
        int(picture.caption): picture.image
        for picture in shared.pictures(export, drawn, PHOTOS_SHOWN)
        if isinstance(picture.image, Path)
    }
    sentence = "Near means alike. The directions have no meaning of their own."
    if places.shape[1] == 1:
        sentence = "Near means alike. The map has one dimension, which runs from left to right."
    elif places.shape[1] > 2:
        spread = places.var(axis=0)
        sentence += (
            f" These are the first two of {places.shape[1]} dimensions, which hold "
            f"{percent(spread[:2].sum() / spread.sum())} of the variance."
        )
    if pictures:
        sentence += " Photos are moved apart so that none hides another."
        sentence += f" {len(pictures):,} of the {len(names):,} are drawn." * (
            len(pictures) < len(names)
        )
    elif export.folder.is_one_table:
        sentence += " To see the photos on it, name their folder with --photos."
    return sentence, charts.photo_map(places, list(names), pictures)


def dimensions(embedding: Embedding, representation: str) -> Iterator[Element]:
    """`representation` is that of the stored features which the fit was offered, if any."""
    setting = embedding.setting
    if setting.feature_share:
        yield (
            f"The map starts from the photos' stored features ({representation}), as that predicts "
            "held-out answers better. A photo with few answers stays near those that look like it."
        )
    elif representation:
        yield "Starting from the photos' stored features predicts no better, so none are used."
    table = embedding.tried.assign(chosen=embedding.tried["dimensions"] == setting.dimensions)
    shown = {
        "Dimensions": table["dimensions"],
        "Accuracy": table["accuracy"].map(percent),
        "Log loss": [decimal(loss, 3) for loss in table["log_loss"]],
    }
    note = (
        f"The map has {some(setting.dimensions, 'dimension')}: the fewest whose log loss is within "
        "one standard error of the lowest. With many answers, this table uses only some folds."
    )
    caption = "Held-out answers, by the map's dimensions"
    yield Table("dimensions", caption, table.astype({"chosen": int}), pd.DataFrame(shown), note)
