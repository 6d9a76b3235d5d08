import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage

from analysis.coding.work import code_comment
from analysis.export import export_study
from analysis.features import photo_features
from analysis.report.export import Export
from analysis.training import train
from tests.builders import make_collection, make_study, take_part
from tests.exports import rows_of


@pytest.fixture
def studied(db):
    study = make_study(collection=make_collection(test=18, train=6))
    train(study.collection, ["histogram"], ["nb"])
    take_part(study, "china")
    trial = take_part(study, "us", comment="my aunt's chopsticks").trials.get(position=4)
    code = study.codes.create(name="=utensils")
    for name in ("first", "second"):
        code_comment(User.objects.create_user(name), trial, [code])
    return study


def test_photos_and_features_are_the_judged_ones_row_for_row(studied, tmp_path):
    export_study(studied, tmp_path, full=True)

    rows = rows_of(tmp_path, "photos")
    photos = [studied.collection.photos.get(name=row["image"]) for row in rows]
    assert {photo.name for photo in photos} == {r["image"] for r in rows_of(tmp_path, "responses")}
    for row, photo in zip(rows, photos, strict=True):
        with default_storage.open(photo.file) as stored:
            assert (tmp_path / row["file"]).read_bytes() == stored.read()
    features = np.load(tmp_path / "features" / "histogram.npy")
    assert np.array_equal(features, photo_features(photos, "histogram"))


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx"])
def test_scores_and_probabilities_agree_with_the_predictions(studied, tmp_path, ending):
    export_study(studied, tmp_path, ending, full=True)

    [scores] = rows_of(tmp_path, "classifiers", ending)
    confusion = rows_of(tmp_path, "classifier_confusion", ending)
    right = sum(int(row["count"]) for row in confusion if row["label"] == row["true_class"])
    assert (scores["n_test"], scores["reference"]) == ("54", "1")
    assert float(scores["accuracy"]) == pytest.approx(right / 54)
    keys = {row["true_class"] for row in confusion}
    assert keys == {"xiachufang", "allrecipes", "kochbar"}
    assert {
        row["image"]: max(keys, key=lambda key: float(row[f"p_{key}"]))
        for row in rows_of(tmp_path, "probabilities", ending)
    } == {row["image"]: row["label"] for row in rows_of(tmp_path, "predictions", ending)}
    assert rows_of(tmp_path, "codes", ending)[0]["examples"] == "p00002: my aunt's chopsticks"


def test_public_codings_follow_the_new_ids_and_quote_nobody(studied, tmp_path):
    export_study(studied, tmp_path, full=True, public=True)

    [coded] = [row for row in rows_of(tmp_path, "participants") if row["arm"] == "us"]
    assert rows_of(tmp_path, "codings") == [
        {"participant": coded["participant"], "position": "4", "code": "=utensils"}
    ]
    assert not any("aunt" in path.read_text() for path in tmp_path.glob("*.*"))
    assert Export(tmp_path, None).answers["correct"].sum() == 18
