"""What `export --full` adds: all that the report's further sections need."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from django.core.files.storage import default_storage

from analysis.classifiers import training_tables
from analysis.classifiers.predictions import class_probabilities
from analysis.coding.tables import coding_tables
from analysis.export.answers import Table
from analysis.export.full_columns import COLUMNS, photo_columns, probability_columns
from analysis.features.extraction import photo_features, stored_sets
from analysis.features.feature_store import copy_rows, stored_ids
from analysis.ingredients.tagging import ingredient_rows
from analysis.models import Classifier
from analysis.tidy import judged_photos
from analysis.tidy.bases import Bases
from labelling.design.storage import spec_of
from labelling.design.variables import LIST_MARK
from labelling.lib.progress import Progress
from labelling.lib.table_writer import Row
from labelling.models import Photo, Run

# A store on the network answers slowly, but many requests at once.
COPIERS = 8
QUICK_FEATURES, MOST_FOR_QUICK_FEATURES = ("evf", "histogram"), 5000


def further_tables(
    run: Run, photos: Sequence[Photo], classifiers: Sequence[Classifier], names: dict[int, str]
) -> Iterator[Table]:
    """Only those that have rows. `names` gives each PhotoClass, by id, its name in the tables."""
    collection = run.study.collection
    renamed = {item.name: names[item.pk] for item in collection.classes.all()}
    reference = classifiers[0].name if classifiers else ""
    frames = {
        "classifiers": training_tables.classifier_table(classifiers, reference),
        "classifier_confusion": _confusion(classifiers, renamed),
        "audit": training_tables.audit_table(collection),
        "audit_duplicates": training_tables.duplicates_table(collection).replace(
            {"true_class": renamed, "other_class": renamed}
        ),
    }
    tables: dict[str, Sequence[Row]] = {name: _rows(name, frame) for name, frame in frames.items()}
    for name, rows in coding_tables(run).items():
        tables[name] = [[None if cell == "" else cell for cell in row] for row in rows]
    tables["ingredient_tags"] = ingredient_rows(run.study, photos)
    yield from (Table.of_rows(name, COLUMNS[name], [rows]) for name, rows in tables.items() if rows)
    if photos:
        yield _photo_table(photos, names)
    if photos and any(classifier.probabilities for classifier in classifiers):
        labels = list(dict.fromkeys(names.values()))
        batches = (_probabilities(item, photos, names, labels) for item in classifiers)
        yield Table.of_rows("probabilities", probability_columns(labels), batches)


def write_photos(folder: Path, photos: Sequence[Photo], progress: Progress) -> None:
    """Under new names: a path as imported may be one that this file system cannot have."""

    def copy(number: int) -> None:
        if photos[number].withdrawn:  # Perhaps for a face in it, or for its copyright.
            return
        target = folder / _file_name(number + 1, photos[number])
        with default_storage.open(photos[number].file) as source, target.open("wb") as file:
            shutil.copyfileobj(source, file)

    if photos:
        (folder / "photos").mkdir()
    pool = ThreadPoolExecutor(COPIERS)
    try:
        for done, _ in enumerate(pool.map(copy, range(len(photos))), start=1):
            progress("Copying photos", done, len(photos))
    finally:
        pool.shutdown(cancel_futures=True)


def store_quick_features(run: Run, progress: Progress) -> None:
    """Ratings are predicted from stored features, but photos without a class are never trained."""
    if any(block.task == "rate" for block in spec_of(run.study).blocks):
        photos = judged_photos(run)
        if photos.count() <= MOST_FOR_QUICK_FEATURES:
            for name in QUICK_FEATURES:
                photo_features(list(photos), name, progress)


def write_features(folder: Path, photos: Sequence[Photo]) -> None:
    ids = [photo.pk for photo in photos]
    for feature_set in stored_sets(photos):
        if stored_ids(feature_set).issuperset(ids):
            (folder / "features").mkdir(exist_ok=True)
            copy_rows(feature_set, ids, folder / "features" / f"{feature_set.name}.npy")


def _photo_table(photos: Sequence[Photo], names: dict[int, str]) -> Table:
    further = list(dict.fromkeys(name for photo in photos for name in photo.columns))
    bases = Bases(photos[0].collection_id)
    rows = [
        (
            photo.name,
            names.get(photo.photo_class_id or 0),
            None if photo.withdrawn else _file_name(number, photo),
            LIST_MARK.join(photo.tags) or None,
            int(photo.withdrawn),
            number - 1,
            photo.split or None,
            photo.condition or None,
            bases.of(photo.name, photo.base),
            *(text or None for text in (photo.group, photo.title, photo.ingredients)),
            *(photo.columns.get(name) or None for name in further),
        )
        for number, photo in enumerate(photos, start=1)
    ]
    return Table.of_rows("photos", photo_columns(further), [rows])


def _file_name(number: int, photo: Photo) -> str:
    return f"photos/photo-{number:06d}{Path(photo.file).suffix}"


def _confusion(classifiers: Sequence[Classifier], renamed: dict[str, str]) -> pd.DataFrame:
    """Summed anew, as two folders may be one class of the study."""
    table = training_tables.confusion_table(classifiers)
    table = table.replace({"true_class": renamed, "label": renamed})
    return table.groupby(["classifier", "true_class", "label"], sort=False).sum().reset_index()


def _rows(name: str, frame: pd.DataFrame) -> list[Row]:
    kinds = {"text": str, "integer": int, "number": float}
    columns = COLUMNS[name]
    return [
        [
            None if pd.isna(cell) or cell == "" else kinds[column.kind](cell)
            for column, cell in zip(columns, row, strict=True)
        ]
        for row in frame[[column.name for column in columns]].itertuples(index=False)
    ]


def _probabilities(
    classifier: Classifier, photos: Sequence[Photo], names: dict[int, str], labels: list[str]
) -> list[Row]:
    found = class_probabilities(classifier)
    if found is None:
        return []
    photo_ids, class_ids, matrix = found
    belongs = np.array([[names[pk] == label for label in labels] for pk in class_ids.tolist()])
    row_of = {photo: row for row, photo in enumerate(photo_ids.tolist())}
    known = [photo for photo in photos if photo.pk in row_of]
    given = matrix[[row_of[photo.pk] for photo in known]].astype(float)
    shares = (np.nan_to_num(given) @ belongs).round(6).astype(object)
    # An imported model may give some probabilities only. The others stay empty.
    some_missing, some_given = np.isnan(given) @ belongs, np.isfinite(given) @ belongs
    shares[some_missing & ~some_given] = None
    return [
        (classifier.name, photo.name, *row)
        for photo, row in zip(known, shares.tolist(), strict=True)
    ]
