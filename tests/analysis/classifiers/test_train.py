import io
from random import Random

import numpy as np
import pandas as pd
import pytest
from django.core.management import CommandError, call_command

from analysis.classifiers import forecast
from analysis.classifiers.predictions import (
    class_probabilities,
    predicted_classes,
    ranked_classifiers,
)
from analysis.classifiers.training import train
from analysis.classifiers.training_photos import training_photos
from analysis.classifiers.training_tables import audit_table, classifier_table, duplicates_table
from analysis.features import extraction
from analysis.models import Classifier
from analysis.vision import extractors, fitting, hub
from labelling.lib.errors import Refusal
from labelling.models import Photo
from tests.builders import make_collection


def run(*arguments):
    out, err = io.StringIO(), io.StringIO()
    call_command("train", "food", *arguments, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


@pytest.fixture
def stand_in_networks(monkeypatch):
    """Raw pixels in place of the large downloads."""

    def load(source, revision, precision):
        side = (32, 32) if "vgg" in source else (2, 2)
        return lambda pictures: np.stack(
            [np.ravel(p.resize(side).convert("RGBA")) for p in pictures]
        )

    monkeypatch.setattr(extractors, "load_backbone", load)


def test_with_no_options_it_writes_the_whole_table(collection, stand_in_networks, tmp_path):
    out, _ = run("--out", tmp_path / "out")

    table = pd.read_csv(tmp_path / "out/classifiers.csv", index_col="classifier")
    assert list(table)[:8] == [
        *("features", "model", "dimensions", "n_train", "n_test"),
        *("accuracy", "ci_low", "ci_high"),
    ]
    assert table["dimensions"].tolist()[::3] == [1] * 10 + [10, 512, 26, 500, 4096, 5144, 16, 32]
    assert table.loc["all-log", ["n_train", "n_test", "accuracy"]].tolist() == [30, 18, 1]
    assert table.index[-4:-2].tolist() == ["siglip-base-patch16-224-rf", "siglip_texture-nb"]
    confusion = pd.read_csv(tmp_path / "out/classifier_confusion.csv")
    right = confusion.query("true_class == label").groupby("classifier")["count"].sum()
    assert (right / 18).to_dict() == pytest.approx(table["accuracy"].to_dict())
    assert "Shortcut audit" in out
    assert "Only copies" not in out


def test_it_says_what_it_could_not_do_about_lookalikes_and_groups(collection):
    options = "--features", "histogram", "--models", "nb"
    collection.photos.filter(name__endswith="9.jpg").update(group="one cook")
    out, err = run(*options)
    assert "Only copies were looked for" in out
    assert "too few groups" not in err

    for photo_class in collection.classes.all():
        collection.photos.filter(photo_class=photo_class).update(group=photo_class.name)
    assert "too few groups" in run(*options)[1]


def test_with_shuffled_classes_the_table_is_at_chance(db):
    collection = make_collection(test=50, train=20)
    photos = list(collection.photos.all())
    classes = Random(0).sample([photo.photo_class_id for photo in photos], len(photos))
    for photo, photo_class_id in zip(photos, classes, strict=True):
        photo.photo_class_id = photo_class_id
    Photo.objects.bulk_update(photos, ["photo_class"])
    accuracy = [item.accuracy for item in train(collection, ["evf", "histogram"]).classifiers]
    assert accuracy == pytest.approx([1 / 3] * 36, abs=0.13)


def test_the_test_photos_classes_change_nothing_but_the_scores(collection):
    def outcome():
        training = train(collection, ["histogram", "lbp"])
        return training.reference.name, [predicted_classes(c) for c in training.classifiers]

    before = outcome()
    collection.photos.filter(split="test").update(photo_class=collection.classes.first())
    assert outcome() == before
    assert collection.classifiers.get(name="histogram-log").accuracy == pytest.approx(1 / 3)


def test_copies_and_withdrawn_photos_are_labelled_but_not_counted(collection, photos):
    collection.photos.filter(name__in=["us/0.jpg", "us/9.jpg"]).update(withdrawn=True)
    collection.photos.filter(name__in=["us/1.jpg", "us/8.jpg"]).update(copy_of=photos[0])
    [classifier] = train(collection, ["histogram"], ["nb"]).classifiers
    assert (classifier.n_train, classifier.n_test) == (28, 16)
    assert set(predicted_classes(classifier)) == {p.pk for p in photos if p.split == "test"}


def test_probabilities_are_stored_and_agree_with_the_labels(collection):
    train(collection, ["lbp"], ["log"])
    photo_ids, class_ids, matrix = class_probabilities(Classifier.objects.get())
    assert matrix.sum(axis=1) == pytest.approx(1)
    likeliest = dict(zip(photo_ids, class_ids[matrix.argmax(axis=1)], strict=True))
    assert likeliest == predicted_classes(Classifier.objects.get())


def test_a_group_is_kept_in_one_fold(collection):
    collection.photos.filter(name__regex="[678].jpg").update(group="one cook")
    collection.photos.filter(name__endswith="7.jpg").update(group="One Cook")
    chosen = training_photos(collection)
    assert len({f for f, p in zip(chosen.folds, chosen.train, strict=True) if p.group}) == 1


def test_the_reference_is_the_best_in_cross_validation_on_the_newest_photos(collection):
    for fields in [
        {"name": "imported", "imported": True, "accuracy": 1},
        {"name": "older", "newest_photo_id": 1, "cv_accuracy": 1},
        {"name": "best on test", "newest_photo_id": 2, "cv_accuracy": 0.6, "accuracy": 0.9},
        {"name": "best in cv", "newest_photo_id": 2, "cv_accuracy": 0.7, "accuracy": 0.5},
    ]:
        collection.classifiers.create(**fields)
    ranked = ranked_classifiers(collection)
    assert [item.name for item in ranked] == ["best in cv", "best on test", "older", "imported"]
    assert ranked_classifiers(collection, "older")[0].name == "older"
    assert classifier_table(ranked)["reference"].tolist() == [True, False, False, False]


def test_training_again_replaces_only_the_same_names(collection):
    train(collection, ["histogram", "lbp"], ["nb"])
    train(collection, ["LBP"], ["nb", "log"])
    assert sorted(map(str, collection.classifiers.all())) == ["histogram-nb", "lbp-log", "lbp-nb"]


def test_without_the_extra_the_rest_is_trained_and_the_remedy_given(collection, monkeypatch):
    def load(source, revision, precision):
        with hub.loading(source):
            raise ModuleNotFoundError("No module named 'torch'")

    monkeypatch.setattr(extractors, "load_backbone", load)
    _, err = run("--models", "nb")
    assert "Left out: dnn, all, siglip-base-patch16-224, siglip_texture." in err
    assert err.count(".[vision]") == 1
    assert collection.classifiers.count() == 14
    with pytest.raises(CommandError, match="vision extra"):
        run("--features", "dnn")


def test_a_failed_download_says_what_to_do_and_the_rest_finishes(collection, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    _, err = run("--features", "lbp", "--models", "nb", "--backbone", "someone/absent")
    assert "someone/absent could not be downloaded" in err
    assert "HF_ENDPOINT" in err
    assert list(map(str, collection.classifiers.all())) == ["lbp-nb"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--features", "evf,hog"], "no feature set hog. Choose from evf,"),
        (["--models", "svm"], "no model svm. Choose from nb,log,rf"),
        (["--features", ""], "at least one feature set"),
        (["--out", __file__], "is a file"),
    ],
)
def test_a_bad_option_is_refused_before_any_work(collection, opened, arguments, message):
    with pytest.raises(CommandError, match=message):
        run(*arguments)
    assert not opened


@pytest.mark.parametrize(
    ("shape", "message"),
    [({"train": 0}, "--test-share below 1"), ({"train": 3, "classes": ["us"]}, "two classes")],
)
def test_a_collection_that_cannot_be_learnt_from_is_refused(db, shape, message):
    with pytest.raises(Refusal, match=message):
        train(make_collection(test=2, **shape))


def test_one_photo_a_class_and_no_test_photos_still_give_a_table(db):
    make_collection(test=0, train=1)
    out, err = run("--features", "histogram,sift")
    assert "too few photos to cross-validate" in out
    assert "no test photos" in err


def test_each_photo_is_read_once_whichever_sets_lack_it(collection, photos, opened):
    extraction.photo_features(photos[:40], "evf")
    extraction.photo_features(photos[4:], "lbp")
    extraction.photo_features(photos, "border")
    opened.clear()

    train(collection, ["evf", "lbp", "histogram"], ["nb"])

    assert sorted(photo.pk for photo in opened) == [photo.pk for photo in photos]
    alone = extractors.extractor("lbp")([extraction._picture(photo) for photo in photos])
    assert (extraction.stored_features(photos)["lbp"] == alone).all()


def test_fits_side_by_side_give_what_they_give_one_after_another(collection, monkeypatch):
    def outcome():
        training = train(collection, ["evf", "lbp"])
        return [(item.name, item.cv_loss) for item in training.classifiers], training.audit.cues

    side_by_side = outcome()
    monkeypatch.setattr(fitting, "FEW_ROWS", 0)
    assert outcome() == side_by_side


@pytest.mark.parametrize(
    ("photos", "expected"),
    [(1000, []), (12_600, ["about 20 minutes"]), (90_600, ["about 2.5 hours"])],
)
def test_a_long_wait_is_announced_once(monkeypatch, photos, expected):
    now, lines = [0], []
    monkeypatch.setattr(forecast, "monotonic", lambda: now[0])
    progress = forecast.with_forecast(lambda *_: None, lines.append)
    for done in range(0, 1000, 50):  # ten photos a second
        now[0] = done / 10
        progress("Features", done, photos)
    assert len(lines) == len(expected)
    assert all(time in line for time, line in zip(expected, lines, strict=True))


def test_a_failure_midway_leaves_the_earlier_classifiers(collection, monkeypatch):
    before = train(collection, ["histogram"], ["nb"]).classifiers
    monkeypatch.setattr(extraction, "_picture", lambda photo: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(collection, ["histogram", "lbp"], ["nb"])
    assert list(collection.classifiers.all()) == before


@pytest.mark.parametrize(("frame", "visible"), [("square", False), ("keep", True)])
def test_the_audit_finds_a_planted_shortcut_and_no_other(collection, frame, visible):
    collection.frame = frame
    for width, photo_class in enumerate(collection.classes.all(), start=100):
        photo_class.photos.update(original_width=width)
    train(collection, ["histogram"], ["nb"])

    cues = audit_table(collection).set_index("cue")
    assert cues.index[~cues["shortcut"]].tolist() == ["file_size", "jpeg_quality"]
    assert cues.loc["shape", ["accuracy", "chance", "visible"]].tolist() == [1, 1 / 3, visible]


def test_the_audit_lists_only_the_copies_that_cross_classes(collection, photos):
    collection.photos.filter(name__in=["china/1.jpg", "us/1.jpg"]).update(copy_of=photos[0])
    train(collection, ["histogram"], ["nb"])
    assert duplicates_table(collection).to_numpy().tolist() == [
        ["us/1.jpg", "us", "china/0.jpg", "china", "copy"]
    ]


def test_lookalikes_are_still_listed_after_a_run_without_the_backbone(
    collection, photos, stand_in_networks
):
    collection.photos.filter(name="us/1.jpg").update(file=photos[0].file)
    train(collection, ["histogram"], ["nb"], backbone="siglip")
    train(collection, ["histogram"], ["nb"])
    pairs = duplicates_table(collection)[["image", "other_image", "kind"]].to_numpy().tolist()
    assert ["china/0.jpg", "us/1.jpg", "lookalike"] in pairs


def test_an_imported_classifier_of_the_same_name_is_renamed_not_lost(collection):
    imported = collection.classifiers.create(name="lbp-nb", imported=True, predictions=b"theirs")
    training = train(collection, ["lbp"], ["nb"])
    assert training.notes == ["The imported classifier 'lbp-nb' is now called 'lbp-nb (imported)'."]
    assert bytes(Classifier.objects.get(pk=imported.pk).predictions) == b"theirs"
