"""How well the photos' stored features predict their ratings, beside what reliability allows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from analysis.report import charts
from analysis.report.elements import Element, Figure, Table, Unavailable
from analysis.report.export_reader import Export
from analysis.report.number_formats import count, decimal, with_spans
from analysis.report.rated import RatedScale
from analysis.report.sections import shared
from analysis.report.sections.classifiers import set_name
from analysis.report.sections.norms import SCALES_PICTURED

FEWEST_PHOTOS = 20


def from_features(export: Export, scales: Sequence[RatedScale]) -> Iterator[Element]:
    if export.photos.empty:
        return
    table = _scores(export, scales)
    for scale in scales[:SCALES_PICTURED]:
        if not (own := table[table["scale"] == scale.key].dropna(subset="r")).empty:
            yield _figure(scale, own)
    shown = {
        "Scale": table["scale"].map({scale.key: scale.name for scale in scales}),
        "Features": table["features"].map(set_name),
        "Photos": table["photos"].map(count),
        "r (95% interval)": with_spans(table, "r"),
        "Ceiling of r": table["ceiling"].map(decimal),
        "R²": table["r2"].map(decimal),
    }
    note = (
        "Ridge regression, tested on photos that it was not fitted to. The ceiling is the square "
        "root of the means' reliability: the r of a model that knew each photo's true mean."
    )
    caption = "Predicting the ratings from the photos' features"
    yield Table("rating_prediction", caption, table, pd.DataFrame(shown), note, grouped=True)


def _scores(export: Export, scales: Sequence[RatedScale]) -> pd.DataFrame:
    if not (features := export.folder.features(len(export.photos))):
        raise Unavailable(
            "No features of these photos are stored. Press “Train classifiers” on the collection's "
            "page “Classifiers”, or run blindtaste train or similarity search. Then make the "
            "report again."
        )
    # Importing scikit-learn takes a second, which a report without this table is spared.
    from analysis.stats.rating_prediction import FOLDS, narrowed, predict_unseen

    rows, groups, seed = [], _kept_together(export.photos), export.spec.analysis.seed
    for name, stored in features.items():
        matrix = narrowed(stored, seed)
        for scale in scales:
            means = scale.photos["mean"].reindex(export.photos.index).to_numpy()
            rated = ~np.isnan(means)
            enough = rated.sum() >= FEWEST_PHOTOS and len(set(groups[rated])) >= FOLDS
            if enough and np.ptp(means[rated]):
                scores = predict_unseen(matrix[rated], means[rated], groups[rated], seed)
                ceiling = math.sqrt(scale.reliability["icc_mean"])
                about = {"scale": scale.key, "features": name, "photos": int(rated.sum())}
                rows.append(about | scores | {"ceiling": ceiling})
    if not rows:
        raise Unavailable(
            f"Prediction needs {FEWEST_PHOTOS} photos whose ratings differ, from {FOLDS} groups."
        )
    return pd.DataFrame(rows).sort_values(["scale", "r"], ascending=[True, False])


def _kept_together(photos: pd.DataFrame) -> np.ndarray:
    """A number for each photo, shared by those of one group and by versions of one picture."""
    places, links = pd.Series(np.arange(len(photos))), sparse.eye_array(len(photos))
    for name in {"group", "base"} & set(photos.columns):
        cells = photos[name].str.casefold().to_numpy()
        first = places.groupby(cells).transform("first").where(cells != "", places)
        links = links + sparse.coo_array((np.ones(len(places)), (places, first)), links.shape)
    return np.asarray(connected_components(links, directed=False)[1])


def _figure(scale: RatedScale, own: pd.DataFrame) -> Figure:
    best, known = own.iloc[0], own["ceiling"].notna().all()
    sentence = f"The best features, {set_name(best['features'])}, reach r = {decimal(best['r'])}."
    if not best["r2"] > 0:
        sentence = "No features predict a photo's rating better than the mean of all photos does."
    if known:
        sentence += f" The dashed line is the ceiling, {decimal(best['ceiling'])}."
    chart = charts.dots(
        list(own["features"].map(set_name)),
        {scale.name: shared.points(own, "r")},
        "Correlation with the mean rating, on unseen photos",
        reference=best["ceiling"] if known else None,
    )
    caption = f"{scale.name}: prediction from the photos' features"
    return Figure(f"prediction-{scale.in_file_names}", caption, sentence, chart)
