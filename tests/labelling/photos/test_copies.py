import shutil
from random import Random

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from benchmarks.lookalikes import EDITS, print_of
from labelling.lib.errors import Refusal
from labelling.models import Fingerprint, Photo
from labelling.photos import copies
from labelling.photos.importing import ImportOptions, convert, import_images
from labelling.photos.importing.lookalikes import lookalike_pairs
from labelling.photos.importing.pairs import components
from labelling.photos.mending import apply, plan_changes
from labelling.photos.sample import STYLES, draw_plate
from labelling.photos.stimuli import fingerprint
from tests.builders import withdraw_photos

pytestmark = pytest.mark.django_db


def scene(seed, side=96):
    """With detail at several scales, as a photo has."""
    layers = [
        Image.frombytes("RGB", (n, n), Random(f"{seed}{n}").randbytes(3 * n * n)).resize(
            (side, side)
        )
        for n in (4, 14)
    ]
    return Image.blend(*layers, 0.4)


@pytest.fixture
def put(tmp_path):
    def save(name, picture, **options):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(tmp_path / "in" / name, **options)

    return save


@pytest.fixture
def run(tmp_path):
    return lambda **options: import_images(
        "food", tmp_path / "in", ImportOptions(test_share=0.5, **options)
    )


def sides():
    return dict(Photo.objects.values_list("name", "split"))


def set_aside():
    return dict(Photo.objects.exclude(copy_of=None).values_list("name", "copy_of__name"))


def noisy(picture, spread):
    grain = np.random.default_rng(spread).normal(0, spread, (*picture.size, 3))
    return Image.fromarray(np.clip(np.asarray(picture) + grain, 0, 255).astype(np.uint8))


def retouched(picture):
    picture = picture.copy()
    ImageDraw.Draw(picture).ellipse((40, 40, 45, 45), fill="white")
    return picture


@pytest.mark.parametrize("edit", ["mirrored", "30% brighter", "mirrored, brighter and cropped"])
def test_edited_copies_count_and_stay_with_their_originals_also_later(put, run, edit):
    for number in range(12):
        put(f"a/{number}.jpg", scene(number))
        if number % 2:
            put(f"a/{number}-edited.jpg", EDITS[edit](scene(number)))
    run()
    before = sides()
    for number in range(0, 12, 2):
        put(f"a/{number}-edited.jpg", EDITS[edit](scene(number)))

    summary = "\n".join(run().summary())

    after = sides()
    assert all(after[f"a/{n}.jpg"] == after[f"a/{n}-edited.jpg"] for n in range(12))
    assert (set(after.values()), set_aside()) == ({"train", "test"}, {})
    assert before.items() < after.items()
    assert "12 photos have look-alikes" in summary


@pytest.mark.parametrize("ending", ["jpg", "png"])
@pytest.mark.parametrize(
    "version",
    [
        lambda step: Image.blend(scene(1), scene(2), step / 39),
        lambda step: noisy(scene(1), step),
        lambda step: ImageEnhance.Contrast(scene(1)).enhance(1 - step / 50),
    ],
    ids=["morph", "noise", "contrast"],
)
def test_no_step_of_a_series_is_a_copy_and_all_are_on_one_side(put, run, version, ending):
    for step in range(40):
        put(f"a/{step}.{ending}", version(step))

    run()

    assert (set_aside(), len(set(sides().values()))) == ({}, 1)


@pytest.mark.parametrize("name", ["a/edited.jpg", "a/edited.png"])
def test_a_retouched_photo_is_no_copy(put, run, name):
    put("a/real.jpg", scene(1))
    put(name, retouched(scene(1)))

    run()

    assert set_aside() == {}


def test_two_series_of_one_picture_are_tied_though_each_hides_the_other():
    versions = [scene(1), EDITS["5% off each side"](scene(1)).resize((96, 96))]
    prints = [print_of(noisy(version, step)) for version in versions for step in range(1, 9)]

    assert len(set(components(16, lookalike_pairs(prints)))) == 1


def test_different_dishes_on_like_plates_are_no_lookalikes():
    plates = [draw_plate(style, Random(f"{style}{n}"), 96) for style in STYLES for n in range(50)]

    assert lookalike_pairs([fingerprint(plate) for plate in plates]) == []


def test_conditions_keep_the_same_picture_in_use_and_a_base_keeps_versions_together(put, tmp_path):
    rows = ["image,class,condition,base"]
    for number in range(8):
        for name, seed in (("short", number), ("long", number), ("other", -number - 1)):
            put(f"{number}-{name}.png", scene(seed))
            rows.append(f"{number}-{name}.png,a,{name},scene {number}")
    (tmp_path / "in/list.csv").write_text("\n".join(rows))

    import_images("food", tmp_path / "in/list.csv", ImportOptions(test_share=0.5))

    assert set_aside() == {}
    assert Photo.objects.values("base", "split").distinct().count() == 8
    assert Photo.objects.dealable().count() == 12


def test_the_same_picture_under_two_classes_is_shown_as_a_mistake(put, run):
    put("cat/1.png", scene(1))
    put("dog/1.jpg", scene(1).resize((80, 80)))
    put("dog/2.jpg", scene(1).resize((64, 64)))

    imported = run()

    assert set_aside() == {"dog/2.jpg": "dog/1.jpg"}
    assert len(set(sides().values())) == 1
    assert "  dog/1.jpg (dog) and cat/1.png (cat)" in imported.summary()
    withdraw_photos(Photo.objects.filter(name="cat/1.png"))
    assert copies.under_two_classes(imported.collection) == []


def test_copies_can_be_kept_at_import(put, tmp_path):
    put("a/1.png", scene(1))
    put("a/2.jpg", scene(1))
    call_command("import_images", "food", tmp_path / "in", "--keep-copies")
    put("a/3.png", scene(1))
    call_command("import_images", "food", tmp_path / "in", "--keep-copies")

    assert (Photo.objects.counted().count(), len(set(sides().values()))) == (3, 1)


def test_importing_again_to_keep_copies_brings_them_back(put, run):
    put("a/1.png", scene(1))
    put("a/2.jpg", scene(1))
    assert run().copies == [("a/2.jpg", "a/1.png")]

    assert "These copies count from now on: a/2.jpg." in run(keep_copies=True).summary()
    assert set_aside() == {}


def test_a_set_that_upsets_the_split_is_warned_of_and_can_be_let_apart(put, run, tmp_path):
    for step in range(8):
        put(f"a/{step}.png", noisy(scene(1), step))
    put("a/copy.png", noisy(scene(1), 0))

    assert "--ignore-lookalikes" in run().summary()[-1]
    call_command("import_images", "apart", tmp_path / "in", "--ignore-lookalikes", test_share=0.5)

    apart = Photo.objects.filter(collection__slug="apart")
    assert apart.dealable().count() == 4
    assert apart.get(name="a/copy.png").split == apart.get(name="a/0.png").split


def test_a_stored_copy_can_be_kept_for_good_and_set_aside_again(put, run):
    put("a/1.png", scene(1))
    put("a/2.jpg", scene(1))
    put("b/1.png", scene(2))
    run()
    original, copy, other = Photo.objects.order_by("name")

    copies.restore_copies([copy])
    put("a/3.webp", scene(1))
    run()
    assert set_aside() == {"a/3.webp": "a/1.png"}

    with pytest.raises(Refusal, match="differ in class"):
        apply(plan_changes(copy.collection, {copy.pk: {"copy_of": other.pk}}))
    apply(plan_changes(copy.collection, {copy.pk: {"copy_of": original.pk}}))
    assert set_aside() == {"a/2.jpg": "a/1.png", "a/3.webp": "a/1.png"}
    assert not Photo.objects.filter(withdrawn=True).exists()


def test_a_collection_of_the_release_knows_its_photos_again_and_keeps_its_split(put, run):
    for number in range(6):
        put(f"a/{number}.png", scene(number))
    put("a/mirrored.png", ImageOps.mirror(scene(5)))
    run()
    # The release kept 16 x 16 thumbnails, and let mirrored copies cross the split.
    for photo in Photo.objects.all():
        thumbnail = Image.open(default_storage.open(photo.file)).resize((16, 16))
        Fingerprint.objects.filter(photo=photo).update(pixels=thumbnail.tobytes())
    Photo.objects.filter(name="a/5.png").update(split="train")
    Photo.objects.filter(name="a/mirrored.png").update(split="test")
    before = sides()
    put("a/copy.jpg", scene(0))
    put("a/bridge.jpg", EDITS["10% brighter"](scene(5)))
    for number in range(5):
        put(f"a/{number}-mirrored.png", ImageOps.mirror(scene(number)))

    imported = run()

    after = sides()
    assert before.items() < after.items()
    assert all(after[f"a/{n}.png"] == after[f"a/{n}-mirrored.png"] for n in range(5))
    assert set_aside() == {"a/copy.jpg": "a/0.png"}
    assert [name for name, _ in imported.skipped] == ["a/bridge.jpg"]


def test_deep_grey_that_looks_black_is_named(put, run):
    put("a/dark.png", Image.new("I;16", (40, 40), 4000))
    put("a/night.png", Image.new("L", (40, 40), 3))

    [warning] = [line for line in run().summary() if "nearly black" in line]

    assert ("a/dark.png" in warning, "night" in warning) == (True, False)


def test_worker_processes_store_the_same_as_threads(put, run, tmp_path, monkeypatch):
    def stored(slug):
        photos = Photo.objects.filter(collection__slug=slug)
        return {p.name: (p.split, default_storage.open(p.file).read()) for p in photos}

    for number in range(30):
        put(f"a/{number}.jpg", scene(number))
    (tmp_path / "in/a/notes.jpg").write_text("no picture")
    archive = shutil.make_archive(tmp_path / "all", "zip", tmp_path / "in")
    in_threads = run()
    monkeypatch.setattr(convert, "FEWEST_FOR_PROCESSES", 1)

    in_processes = import_images("again", archive, ImportOptions(test_share=0.5))

    assert stored("again") == stored("food")
    assert in_processes.skipped == in_threads.skipped == [("a/notes.jpg", "it is not a picture")]


def test_real_photos_find_their_edited_copies_and_nothing_else(shared):
    photos = [Image.open(path) for path in sorted(shared.glob("data/dishes/images/*/*"))[::8]]
    edits = [EDITS[name] for name in ("mirrored", "10% brighter", "5% off each side")]
    prints = [print_of(photo) for photo in photos]
    prints += [print_of(edits[index % 3](photo)) for index, photo in enumerate(photos)]

    pairs = {tuple(sorted(pair)) for pair in lookalike_pairs(prints)}

    assert pairs == {(index, index + len(photos)) for index in range(len(photos))}


def test_real_photos_that_were_shrunk_and_saved_again_are_copies(put, run, shared):
    paths = sorted(shared.glob("data/dishes/images/*/*"))[::8]
    for number, path in enumerate(paths):
        photo = Image.open(path)
        put(f"a/{number}.bmp", photo)
        put(f"a/{number}.jpg", photo.resize((photo.width // 2, photo.height // 2)), quality=50)

    run(size=169)

    assert set_aside() == {f"a/{n}.jpg": f"a/{n}.bmp" for n in range(len(paths))}


def test_the_dashboard_lists_the_pictures_under_two_classes(put, run, admin_client):
    for name, seed in (("cat/1.png", 1), ("dog/1.png", 1), ("dog/2.png", 2)):
        put(name, scene(seed))
    run()

    page = admin_client.get("/admin/collections/food/photos/?only=two-classes")

    assert [photo.name for photo in page.context["photos"]] == ["cat/1.png", "dog/1.png"]
