import csv
import io
import json

import numpy as np
import pytest

from analysis.classifiers.prediction_import import import_predictions
from analysis.classifiers.predictions import (
    Predictions,
    class_probabilities,
    new_classifier,
    predicted_classes,
)
from analysis.classifiers.training import train
from analysis.export import export_study
from labelling.photos.mending import apply, effects_of, plan_changes
from tests.builders import give_classes, make_collection, take_part, undo, withdraw_photos

pytestmark = pytest.mark.django_db


def test_an_imported_classifier_is_scored_anew_and_follows_a_merger(tmp_path):
    collection = make_collection(test=1)
    (tmp_path / "p.csv").write_text(
        "image,label,p_china,p_us,p_germany\n"
        "china/0.jpg,china,.5,.3,.2\nus/0.jpg,germany,.1,.3,.6\ngermany/0.jpg,china,.5,.3,.2\n"
    )
    import_predictions(collection, tmp_path / "p.csv")
    labels = predicted_classes(collection.classifiers.get())

    merger = apply(plan_changes(collection, classes={"germany": "us"}))
    assert collection.classifiers.get().accuracy == pytest.approx(2 / 3)
    matrix = class_probabilities(collection.classifiers.get())[2]
    np.testing.assert_allclose(matrix, [[0.5, 0.5], [0.1, 0.9], [0.5, 0.5]], rtol=1e-6)
    undo(merger)
    assert collection.classifiers.get().accuracy == pytest.approx(1 / 3)
    assert predicted_classes(collection.classifiers.get()) == labels
    withdraw_photos(collection.photos.filter(name="us/0.jpg"))
    assert (collection.classifiers.get().n_test, collection.classifiers.get().accuracy) == (2, 0.5)


@pytest.mark.parametrize("stored_earlier", [False, True])
def test_labels_follow_a_merger_into_a_class_of_a_much_higher_id(stored_earlier):
    collection = make_collection(test=1, classes=["oak", "elm"])
    ash = collection.classes.create(pk=70_000, name="ash")
    ids, truth = np.array(collection.photos.order_by("pk").values_list("pk", "photo_class")).T
    labels = np.array([truth[0], truth[0]])
    classifier = new_classifier(Predictions(ids, labels, truth), collection=collection, name="m")
    if stored_earlier:  # Every id took eight bytes.
        np.savez(content := io.BytesIO(), ids, labels, truth, format=1)
        classifier.predictions = content.getvalue()
    classifier.save()

    apply(plan_changes(collection, classes={"oak": "ash"}))

    classifier = collection.classifiers.get()
    assert predicted_classes(classifier) == dict.fromkeys(ids.tolist(), ash.pk)
    assert (classifier.n_test, classifier.accuracy) == (2, 0.5)


def test_photos_that_got_classes_train_and_a_later_correction_marks_the_classifier():
    collection = make_collection(test=2, train=6)
    names = dict(collection.photos.values_list("pk", "photo_class__name"))
    collection.photos.update(photo_class=None)
    collection.classes.all().delete()
    give_classes(collection, names)
    train(collection, ["histogram"], ["nb"])
    assert collection.classifiers.values_list("n_train", "n_test").get() == (18, 6)

    plan = plan_changes(collection, {collection.photos.get(name="us/5.jpg").pk: {"class": "china"}})
    assert effects_of(plan) == ["Classifiers to train again, as their photos change: histogram-nb."]
    mend = apply(plan)
    assert collection.classifiers.get().outdated
    undo(mend)
    assert not collection.classifiers.get().outdated


def test_a_corrected_truth_is_exported(study, tmp_path):
    photo = take_part(study).trials.filter(true_class="kochbar").first().photo
    give_classes(study.collection, {photo.pk: "us"}, "a second look")

    export_study(study, tmp_path / "out")

    def rows(name):
        return list(csv.DictReader((tmp_path / "out" / name).read_text("utf-8-sig").splitlines()))

    [correction] = rows("corrections.csv")
    assert [correction[key] for key in ("image", "old_class", "new_class", "origin")] == [
        *(photo.name, "kochbar", "allrecipes", "a second look")
    ]
    [answer] = [row for row in rows("responses.csv") if row["image"] == photo.name]
    assert (answer["true_class"], answer["label"], answer["correct"]) == (
        "allrecipes",
        "kochbar",
        "0",
    )
    assert "outdated_classifiers" not in json.loads((tmp_path / "out/export.json").read_text())
