import io
from random import Random

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from PIL import Image

from analysis.classifiers.predictions import Predictions, new_classifier
from analysis.classifiers.training_photos import training_photos
from labelling.design import parse_study
from labelling.design.lifecycle import create_study, open_study
from labelling.lib.errors import Refusal
from labelling.photos import mending, narrowing
from labelling.photos.distortions import Distortion, distortions_at, read_levels
from labelling.photos.importing import ImportOptions, import_images
from labelling.photos.versions import make_versions, remove_versions, version_counts
from tests.builders import begin, undo, withdraw_photos

pytestmark = pytest.mark.django_db
CONTRAST, NOISE = Distortion("contrast", 10), Distortion("noise", 5)
STUDY = """
[[arms]]
key = "all_of_us"
quota = 2
[[blocks]]
key = "look"
task = "tag"
text = "What do you see?"
trials = 2
tags = [{ key = "green", name = "Green" }, { key = "dry", name = "Dry" }]
"""


def drawn(seed):
    return np.random.default_rng(seed).integers(70, 186, (64, 64, 3), dtype=np.uint8)


@pytest.fixture
def source(tmp_path):
    for number in range(12):
        folder = tmp_path / "source" / ("oak", "elm")[number % 2]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(drawn(number)).save(folder / f"{number}.png")
    return tmp_path / "source"


@pytest.fixture
def leaves(source):
    return import_images("leaves", source, ImportOptions(test_share=0.5, lossless=True)).collection


def pixels(collection, name):
    with default_storage.open(collection.photos.get(name=name).file) as file:
        return np.asarray(Image.open(file), float)


def test_lossless_versions_have_the_stated_pixels(leaves):
    options = ["--contrast", "10", "--noise", "5", "--rotation", "90", "--blur", "2", "--greyscale"]
    call_command("make_versions", "leaves", *options, stdout=io.StringIO())
    original = drawn(0).astype(float)
    assert (pixels(leaves, "oak/0.png") == original).all()
    faint = pixels(leaves, "oak/0@contrast-10.png")
    assert np.abs(faint - (0.1 * original + 0.9 * 127.5)).max() <= 0.501
    assert (pixels(leaves, "oak/0@rotation-90.png") == np.rot90(original, -1)).all()
    noise = pixels(leaves, "oak/0@noise-5.png") - original
    assert noise.std() == pytest.approx(12.75, rel=0.05)
    assert (pixels(leaves, "oak/2@noise-5.png") - drawn(2) != noise).mean() > 0.9
    assert np.ptp(pixels(leaves, "oak/0@greyscale.png"), axis=2).max() == 0
    # A Gaussian blur leaves 1 / (2 sigma sqrt(pi)) of white noise.
    blurred = pixels(leaves, "oak/0@blur-2.png")[6:-6, 6:-6]
    assert blurred.std() / original.std() == pytest.approx(0.141, rel=0.2)


def test_versions_keep_class_and_side_and_are_scored_but_not_learnt(leaves, source):
    make_versions(leaves, [CONTRAST])
    assert "Made 12 versions in 'leaves'; 12 were" in make_versions(leaves, [CONTRAST, NOISE])[0]
    assert import_images("leaves", source).added == 0
    for version in leaves.photos.exclude(condition=""):
        original = leaves.photos.get(name=version.base)
        assert (version.photo_class, version.split) == (original.photo_class, original.split)
    assert leaves.photos.counted().count() == 36
    photos = training_photos(leaves)
    assert ({photo.condition for photo in photos.train}, photos.scored.sum()) == ({""}, 18)
    # All right on six pictures: Wilson's interval starts at 6 / (6 + 1.96 ** 2).
    ids = np.array([photo.pk for photo in photos.test])
    perfect = new_classifier(Predictions(ids, photos.truth, photos.truth))
    assert (perfect.n_test, perfect.ci_low) == (18, pytest.approx(0.6097, abs=1e-4))


def test_removed_versions_come_back_with_the_same_pixels(leaves):
    make_versions(leaves, [NOISE, CONTRAST], seed=1)
    first, file = (
        pixels(leaves, "oak/0@noise-5.png"),
        leaves.photos.filter(condition="noise-5")[0].file,
    )
    with pytest.raises(Refusal, match="another seed"):
        make_versions(leaves, [NOISE], seed=2)
    remove_versions(leaves, ["noise-5"])
    assert (leaves.photos.count(), default_storage.exists(file)) == (24, False)
    make_versions(leaves, [NOISE], seed=1)
    assert (pixels(leaves, "oak/0@noise-5.png") == first).all()


def test_corrections_reach_versions_and_withdrawn_ones_come_back(leaves):
    make_versions(leaves, [CONTRAST, NOISE])
    original = leaves.photos.get(name="oak/0.png")
    other_side = "test" if original.split == "train" else "train"
    wanted = {original.pk: {"class": "elm", "split": other_side, "withdrawn": True}}
    mend = mending.apply(mending.plan_changes(leaves, wanted))
    found = original.versions.values_list("photo_class__name", "split", "withdrawn")
    assert set(found) == {("elm", other_side, True)}
    undo(mend)
    remove_versions(leaves, ["noise-5"])
    assert version_counts(leaves) == {"contrast-10": 12}
    make_versions(leaves, [NOISE])
    assert version_counts(leaves) == {"contrast-10": 12, "noise-5": 12}


def test_a_study_that_is_open_gets_no_later_versions(leaves, tmp_path):
    design = tmp_path / "study.toml"
    design.write_text(STUDY)
    out = io.StringIO()
    for slug in ("before", "after"):
        options = ["--collection", "leaves", "--file", str(design)]
        call_command("new_study", slug, *options, stdout=out)
        call_command("open_study", slug, stdout=out)
        make_versions(leaves, [CONTRAST])
    dealt = {
        study.slug: set(study.runs.values_list("items__photo__condition", flat=True)) - {None}
        for study in leaves.studies.all()
    }
    assert dealt == {"before": {""}, "after": {"", "contrast-10"}}


def draft(collection):
    return create_study("draft", collection, parse_study(STUDY.encode(), "study.toml"))


def test_a_drafts_test_link_shows_the_versions_of_today(leaves):
    study = draft(leaves)

    def conditions_shown():
        person = begin(study, "all_of_us", "test")
        return sorted(person.trials.values_list("photo__condition", flat=True))

    assert conditions_shown() == ["", ""]
    assert "Test participants deleted: 1." in make_versions(leaves, [CONTRAST])[-1]
    assert conditions_shown() == ["", "contrast-10"]
    make_versions(leaves, [CONTRAST])
    assert study.runs.get(mode="test").participants.count() == 1
    assert "Test participants deleted: 1." in remove_versions(leaves)[-1]
    assert conditions_shown() == ["", ""]


def test_what_a_withdrawal_leaves_is_counted_by_condition(leaves):
    make_versions(leaves, [CONTRAST])
    open_study(draft(leaves))
    first, second = leaves.photos.filter(version_of=None)[:2]
    withdraw_photos([first])

    effects = mending.effects_of(mending.plan_changes(leaves, {second.pk: {"withdrawn": True}}))

    assert effects == [
        f"Study 'draft' (open): its photos in the condition {name} go from 11 to 10."
        for name in ("original", "contrast-10")
    ]


def test_a_plan_for_few_photos_is_as_if_all_had_been_read(leaves, monkeypatch):
    make_versions(leaves, [CONTRAST])
    random, ids = Random(0), list(leaves.photos.values_list("pk", flat=True))
    originals = list(leaves.photos.filter(version_of=None).values_list("pk", flat=True))

    def planned(wanted, most_named):
        monkeypatch.setattr(narrowing, "MOST_NAMED", most_named)
        try:
            return mending.plan_changes(leaves, wanted)
        except Refusal:
            return None

    carried_over = 0
    for _ in range(60):
        wishes = [{"class": "elm"}, {"class": "oak"}, {"withdrawn": True}, {"withdrawn": False}]
        wishes += [{"copy_of": None}, *[{"copy_of": random.choice(originals)}] * 3]
        wanted = {random.choice([*ids, *originals]): random.choice(wishes)}
        from_all, from_few = planned(wanted, 0), planned(wanted, 100)
        assert ((from_few and from_few.changes) or []) == ((from_all and from_all.changes) or [])
        if from_few:
            assert len(from_few.photos) < len(from_all.photos)
            carried_over += len({change.photo for change in from_few.changes}) > 2
            mending.apply(from_few)
    assert carried_over


def test_wrong_levels_and_a_late_wish_for_lossless_are_refused(source):
    assert read_levels("50, 10% 2.5") == [50, 10, 2.5]
    with pytest.raises(Refusal, match="with a point"):
        read_levels("2,5")
    with pytest.raises(Refusal, match="0 to 100"):
        distortions_at({"contrast": [float("nan")]}, False)
    import_images("plain", source)
    with pytest.raises(Refusal, match="new collection"):
        import_images("plain", source, ImportOptions(lossless=True))


def test_a_drafts_test_link_shows_conditions_that_are_imported_later(tmp_path):
    def import_batch(first, condition):
        (folder := tmp_path / f"batch-{first}").mkdir()
        for seed in range(first, first + 4):
            Image.fromarray(drawn(seed)).save(folder / f"{seed}.png")
        rows = [f"{seed}.png,{condition}" for seed in range(first, first + 4)]
        (folder / "photos.csv").write_text("\n".join(["image,condition", *rows]))
        return import_images("plants", folder / "photos.csv")

    study = create_study("look", import_batch(0, "day").collection, parse_study(STUDY.encode()))
    begin(study, "all_of_us", "test")
    assert "afresh" not in " ".join(import_batch(4, "day").summary())

    assert "Test participants deleted: 1." in " ".join(import_batch(8, "night").summary())

    shown = begin(study, "all_of_us", "test").trials.values_list("photo__condition", flat=True)
    assert sorted(shown) == ["day", "night"]
