"""Photos that are imported after training get predictions too."""

import numpy as np
import pandas as pd
import pytest
from django.core.management import call_command

from analysis.classifiers.late_photos import label_late_photos
from analysis.classifiers.predictions import class_probabilities, predicted_classes
from analysis.classifiers.training import train
from analysis.features import extraction
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.models import Photo
from tests.builders import make_study
from tests.dashboard.helpers import Researcher


@pytest.fixture
def import_more(collection):
    """Holds back half of the test photos and some training photos, and adds them when called."""
    held = [photo for photo in collection.photos.order_by("pk") if photo.name[-5] in "0127"]
    Photo.objects.filter(pk__in=[photo.pk for photo in held]).delete()

    def add(*splits):
        added = [photo for photo in held if photo.split in splits]
        for photo in added:
            photo.pk = None
            photo.save()
        return [photo.pk for photo in added if photo.split == "test"]

    return add


def stored(collection):
    return {item.name: predicted_classes(item) for item in collection.classifiers.all()}


def probabilities(collection):
    photo_ids, _, matrix = class_probabilities(collection.classifiers.get(name="evf-log"))
    return matrix[np.argsort(photo_ids)]


def test_late_photos_get_what_training_would_have_given_them(collection, import_more):
    train(collection, ["evf"], ["nb", "log"])
    before, late = stored(collection), import_more("test")

    label_late_photos(collection, late)

    after, matrix = stored(collection), probabilities(collection)
    assert all(after[name].items() >= old.items() for name, old in before.items())
    assert set(collection.classifiers.values_list("n_test", flat=True)) == {18}
    train(collection, ["evf"], ["nb", "log"])
    assert after == stored(collection)
    assert matrix == pytest.approx(probabilities(collection), abs=1e-4)


def test_the_dashboard_names_the_late_photos_until_they_are_scored(collection, import_more):
    train(collection, ["evf"], ["nb"])
    late = import_more("test")
    study = make_study(collection=collection, quota=2, judgements=3)
    simulate(study)
    owner = Researcher("ann", study, "owner")

    def pages():
        live = owner.open("live", study.slug, mode="simulated")
        return live.text, owner.open("classifiers", collection.slug).text

    warning = f"{len(late)} test photos were imported after training"
    assert all(warning in page for page in pages())
    label_late_photos(collection, late)
    assert not any("after training" in page for page in pages())
    assert "on the same photos" in pages()[0]


def test_late_training_photos_are_not_learnt_from(collection, import_more):
    train(collection, ["histogram"], ["rf"])
    learnt = collection.classifiers.get().n_train
    late = import_more("test", "train")

    label_late_photos(collection, late)

    assert set(late) <= set(stored(collection)["histogram-rf"])
    assert collection.classifiers.get().n_train == learnt


def test_the_sift_codebook_stays_though_the_training_photos_have_doubled(collection):
    held = [photo for photo in collection.photos.order_by("pk") if photo.name[-5] not in "0167"]
    Photo.objects.filter(pk__in=[photo.pk for photo in held]).delete()
    train(collection, ["sift"], ["log"])
    codebook = collection.feature_sets.get(name="sift").pk
    for photo in held:
        photo.pk = None
        photo.save()

    label_late_photos(collection, [photo.pk for photo in held])

    assert collection.feature_sets.get(name="sift").pk == codebook
    assert len(stored(collection)["sift-log"]) == 18


@pytest.mark.parametrize("obstacle", ["withdrawn", "relabelled", "no features"])
def test_a_classifier_that_cannot_be_made_again_stays_as_it_is(
    collection, import_more, monkeypatch, obstacle
):
    def refuse(*_, **__):
        raise Refusal("The model is missing.")

    train(collection, ["histogram"], ["log"])
    before, late = stored(collection), import_more("test")
    learnt = collection.photos.filter(split="train")
    if obstacle == "withdrawn":
        learnt.filter(pk=learnt.first().pk).update(withdrawn=True)
    elif obstacle == "relabelled":
        china, us = (collection.classes.get(name=name) for name in ("china", "us"))
        learnt.filter(name__startswith="china").update(photo_class=us)
        learnt.filter(name__startswith="us").update(photo_class=china)
    else:
        monkeypatch.setattr(extraction, "photo_features", refuse)

    label_late_photos(collection, late)

    assert stored(collection) == before


def test_a_full_export_has_a_prediction_for_every_judged_photo(collection, import_more, tmp_path):
    train(collection, ["histogram"], ["log"])
    import_more("test", "train")
    simulate(make_study(collection=collection, quota=2, judgements=3), seed=1)

    call_command("export", "food", "--full", "--out", tmp_path / "out")

    judged, predicted = (
        set(pd.read_csv(tmp_path / f"out/{name}.csv")["image"])
        for name in ("responses", "predictions")
    )
    assert len(judged) == 18
    assert predicted == judged
