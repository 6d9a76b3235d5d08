import io

import numpy as np
import pytest
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.core.management import call_command

from analysis.classifiers.prediction_import import import_predictions
from analysis.classifiers.predictions import predicted_classes
from analysis.classifiers.training import train
from analysis.coding.work import code_comment
from analysis.export import export_study
from analysis.features.extraction import photo_features
from analysis.raters.stored import meaning_of
from analysis.report.exported_design import read_export
from analysis.report.sections.confidence import calibration
from analysis.taskkinds.base import twins_of
from labelling.design import template, validate_study
from labelling.design.lifecycle import create_study, resized
from labelling.design.storage import spec_of
from labelling.taskkinds import blocks_of
from tests.builders import make_collection, make_study, take_part, withdraw_photos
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
    assert twins_of(read_export(tmp_path))[0].answers["correct"].sum() == 18


def test_a_withdrawn_photo_keeps_its_row_and_is_not_published(studied, tmp_path):
    photo = studied.collection.photos.filter(trials__isnull=False).first()
    withdraw_photos([photo])

    export_study(studied, tmp_path, full=True, public=True)

    files = {row["image"]: row["file"] for row in rows_of(tmp_path, "photos")}
    assert (files[photo.name], len(files), len(list(tmp_path.glob("photos/*")))) == ("", 18, 17)


def test_a_classifier_chooses_among_the_studys_classes_as_people_do(db, tmp_path):
    collection = make_collection(test=18, train=6, classes=("china", "us", "germany", "france"))
    study = make_study(collection=collection)
    [classifier] = train(collection, ["histogram"], ["log"]).classifiers
    people = [take_part(study, arm) for arm in ("china", "us", "germany") * 2]
    given = predicted_classes(classifier)
    shown = [trial.photo_id for person in people for trial in person.trials.all()]
    assert collection.classes.get(name="france").pk in {given[photo] for photo in shown}

    export_study(study, tmp_path, full=True)

    keys = ("xiachufang", "allrecipes", "kochbar")
    assert {row["image"]: row["label"] for row in rows_of(tmp_path, "predictions")} == {
        row["image"]: max(keys, key=lambda key: float(row[f"p_{key}"]))
        for row in rows_of(tmp_path, "probabilities")
    }


def test_a_photos_own_columns_are_exported_but_not_published(studied, tmp_path):
    studied.collection.photos.update(condition="blur", columns={"cook": "Cook 1", "file": "a.raw"})

    export_study(studied, tmp_path / "own", full=True)
    export_study(studied, tmp_path / "public", full=True, public=True)

    own, public = (rows_of(tmp_path / name, "photos")[0] for name in ("own", "public"))
    assert (own["condition"], own["cook"], own["imported_file"]) == ("blur", "Cook 1", "a.raw")
    assert public["condition"] == "blur" and not {"cook", "imported_file"} & set(public)


def test_an_imported_models_probabilities_reach_the_calibration(studied, tmp_path):
    rows = [f"{photo.name},us,0.9" for photo in studied.collection.photos.all()]
    (tmp_path / "timm.csv").write_text("\n".join(["filename,label,prob", *rows]))
    import_predictions(studied.collection, tmp_path / "timm.csv")

    export_study(studied, tmp_path / "out", full=True)

    given = rows_of(tmp_path / "out", "probabilities")[-1]
    assert (given["classifier"], given["p_allrecipes"], given["p_kochbar"]) == ("timm", "0.9", "")
    *_, summary = calibration(twins_of(read_export(tmp_path / "out"))[0].results)
    # It is 90% sure, and a third of the judged photos are of the class that it always gives.
    errors = summary.data.set_index("rater")["calibration_error"]
    assert errors["timm"] == pytest.approx(0.9 - 1 / 3)


def test_the_report_names_only_columns_that_no_export_has(studied, tmp_path):
    export_study(studied, tmp_path, full=True)
    assert not [note for note in read_export(tmp_path).notes if "not used" in note]

    responses = tmp_path / "responses.csv"
    responses.write_text(responses.read_text().replace("confidence", "confidnce", 1))
    assert "responses.csv: these columns are not used: confidnce." in read_export(tmp_path).notes


def test_an_original_is_its_own_base_and_a_photo_without_versions_has_none(db, tmp_path):
    collection = make_collection(test=3, classes=["leaf"])
    original, version, single = collection.photos.order_by("pk")
    collection.photos.filter(pk=version.pk).update(base=original.name, condition="blur-2")
    design = template("rate").model_dump()
    design["blocks"][0] |= {"trials": 3, "even_conditions": False}
    study = create_study("rated", collection, resized(validate_study(design), 1, 1))
    call_command("simulate", "rated", stdout=io.StringIO())
    rater = study.raters.create(name="m", kind="endpoint")
    meaning = meaning_of(spec_of(study), blocks_of(spec_of(study))[0])
    for photo in (original, version, single):
        place = {"block": "ratings", "photo": photo, "shown": [photo.pk], "meaning": meaning}
        rater.responses.create(language="en", repeat=1, missing="refused", **place)

    export_study(study, tmp_path, full=True)

    for table in ("responses", "model_responses", "photos"):
        bases = {row["image"]: row["base"] for row in rows_of(tmp_path, table)}
        assert bases == {original.name: original.name, version.name: original.name, single.name: ""}
