import shutil
import zipfile
from collections import Counter
from itertools import count

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from PIL import Image

from labelling.lib import limits
from labelling.lib.errors import Refusal, StoreDown
from labelling.models import Collection, Photo
from labelling.photos.importing import ImportOptions, import_images
from tests.builders import noise

pytestmark = pytest.mark.django_db


def put(folder, name, size=(48, 48), seed=None, **options):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    noise(seed or name, size).save(path, **options)
    return path


@pytest.fixture
def folder(tmp_path):
    for name in ("china", "us"):
        for number in range(10):
            put(tmp_path / "photos", f"{name}/{number}.jpg")
    return tmp_path / "photos"


def sides(slug="food"):
    return dict(Photo.objects.filter(collection__slug=slug).values_list("name", "split"))


def stored_files(settings):
    return [path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()]


def test_the_split_is_stratified_and_the_same_from_a_folder_and_a_wrapped_zip(folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", tmp_path, "photos")

    import_images("food", folder)
    import_images("zipped", archive)

    assert sides() == sides("zipped")
    assert Counter(name[:2] for name, side in sides().items() if side == "test") == {
        "ch": 3,
        "us": 3,
    }


def test_importing_again_adds_only_what_is_new_and_moves_nothing(folder, settings):
    import_images("food", folder)
    before = sides()
    put(folder, "US/new.png")
    (folder / "china/0.jpg").rename(folder / "china/renamed.jpg")

    imported = import_images("food", folder)

    assert (imported.added, imported.known) == (1, 20)
    assert before.items() < sides().items()
    assert (len(stored_files(settings)), imported.collection.classes.count()) == (21, 2)


def test_another_photo_under_a_known_name_changes_no_pixels(folder):
    import_images("food", folder)
    digest = Photo.objects.get(name="us/0.jpg").digest
    put(folder, "us/0.jpg", seed="other")

    assert import_images("food", folder).skipped[0][0] == "us/0.jpg"
    assert Photo.objects.get(name="us/0.jpg").digest == digest


def test_copies_stay_on_one_side_and_only_the_largest_counts(folder):
    for number in range(10):
        original = Image.open(put(folder, f"china/{number}.jpg", (200, 200)))
        original.resize((70, 70)).save(folder / f"china/{number}-small.jpg", quality=40)
        shutil.copy(folder / f"china/{number}.jpg", folder / f"china/{number}x.jpg")
    import_images("food", folder, ImportOptions(test_share=0.5))
    Image.open(folder / "china/3.jpg").save(folder / "china/later.webp")
    import_images("food", folder, ImportOptions(test_share=1))

    copies = Photo.objects.exclude(copy_of=None)
    assert copies.count() == 21
    assert all(copy.split == copy.copy_of.split and not copy.copy_of.copy_of for copy in copies)
    assert {copy.copy_of.original_width for copy in copies} == {200}
    assert Photo.objects.dealable().count() == 10


def test_the_frame_is_what_95_percent_of_the_smallest_class_fills(tmp_path):
    for number in range(40):
        put(tmp_path, f"in/big/{number}.jpg", (300, 200))
        put(
            tmp_path,
            f"in/small/{number}.jpg",
            (20, 20) if number < 2 else (90 + number, 60 + number),
        )

    imported = import_images("food", tmp_path / "in")

    assert "Frame: square, 62 x 62 px." in imported.summary()
    assert {Image.open(default_storage.open(p.file)).size for p in Photo.objects.all()} == {
        (62, 62)
    }
    photo = Photo.objects.get(name="big/0.jpg")
    assert (photo.original_width, photo.original_format, photo.original_quality) == (
        300,
        "JPEG",
        75,
    )
    with pytest.raises(Refusal, match="fixed the frame"):
        import_images("food", tmp_path / "in", ImportOptions(size=100))


def test_files_that_are_no_pictures_are_named_and_system_files_ignored(folder):
    (folder / "us/notes.jpg").write_text("not a picture")
    (folder / "us/cut.jpg").write_bytes(put(folder, "us/cut.jpg", (300, 300)).read_bytes()[:900])
    (folder / "us/.DS_Store").write_text("x")
    (folder / "us/Thumbs.db").write_text("x")
    put(folder, "us/deep/er/饺子 Klöße.PNG", format="JPEG")

    imported = import_images("food", folder)

    assert [name for name, _ in imported.skipped] == ["us/cut.jpg", "us/notes.jpg"]
    assert Photo.objects.get(name="us/deep/er/饺子 Klöße.PNG").photo_class.name == "us"


def test_a_zip_that_leads_outside_or_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as writing:
        writing.writestr("a/../../out.jpg", bytes(10_000))

    with pytest.raises(Refusal, match="leads outside"):
        import_images("food", tmp_path / "a.zip")
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 9999)
    with pytest.raises(Refusal, match="unpacks to over"):
        import_images("food", tmp_path / "a.zip")


def test_a_table_gives_classes_sides_groups_and_recipes(folder):
    rows = [f"china\\{n}.jpg;Noodles;;cook {n // 2};;" for n in range(10)]
    rows += ['us/0.jpg;pie;TEST;;Apple pie;"apples; sugar"', "us/1.jpg;;train;;;"]
    header = "My photos\n\nImage;Dish;Split;Group;Title;Ingredients\n"
    (folder / "list.csv").write_text(header + "\n".join(rows))
    (folder / "classes.csv").write_text("dish,family\nnoodles,pasta\n")

    import_images(
        "food", folder / "list.csv", ImportOptions(test_share=0.4, classes=folder / "classes.csv")
    )

    split, pie = sides(), Photo.objects.get(name="us/0.jpg")
    assert all(split[f"china/{n}.jpg"] == split[f"china/{n + 1}.jpg"] for n in range(0, 10, 2))
    assert Counter(split.values())["test"] == 5
    assert (pie.split, pie.title, pie.ingredients) == ("test", "Apple pie", "apples; sugar")
    assert Photo.objects.get(name="us/1.jpg").photo_class is None
    assert Photo.objects.get(name="china/0.jpg").photo_class.family == "pasta"


def test_a_zip_can_bring_its_own_table(folder, tmp_path):
    (folder / "photos.csv").write_text("image,title\nus/0.jpg,Pie\n")

    import_images("food", shutil.make_archive(tmp_path / "all", "zip", tmp_path, "photos"))

    assert Photo.objects.get().title == "Pie"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["food", "nowhere"], "There is no folder"),
        (["food", "photos", "--test-share", "30"], "from 0 to 1"),
        (["my food", "photos"], "cannot be a name"),
        (["food", "gone.csv"], r"not there: x.jpg \(line 2\)"),
        (["food", "side.csv"], "line 2: the split is 'half'"),
        (["food", "photos", "--classes", "classes.csv"], "class 'chnia'. Did you mean 'china'"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder.parent)
    (folder.parent / "gone.csv").write_text("image\nx.jpg\n")
    (folder.parent / "side.csv").write_text("image,split\nphotos/us/0.jpg,half\n")
    (folder.parent / "classes.csv").write_text("class,family\nchnia,a\n")

    with pytest.raises(CommandError, match=message):
        call_command("import_images", *arguments)

    assert not Collection.objects.exists()


def test_an_import_that_is_interrupted_leaves_nothing_behind(folder, settings):
    def interrupt(stage, done, total):
        if stage == "Importing":
            assert stored_files(settings)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_images("food", folder, progress=interrupt)

    assert (Collection.objects.count(), stored_files(settings)) == (0, [])


def test_a_store_that_fails_stops_the_import_and_blames_no_photo(folder, monkeypatch):
    save, calls = default_storage.save, count()

    def flaky(name, content):
        if next(calls) == 5:
            raise StoreDown("Cannot use the bucket")
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", flaky)

    with pytest.raises(StoreDown):
        import_images("food", folder)
    assert not Collection.objects.exists()


def test_small_photos_that_hold_the_frame_down_are_named(folder):
    assert import_images("even", folder).strays == []
    put(folder, "us/icon.png", (20, 20))

    assert "because of us/icon.png" in import_images("food", folder).summary()[2]


def test_further_columns_stay_with_their_photo(folder):
    (folder / "list.csv").write_text("image,Condition,Base,Taken By\nus/0.jpg,blur,pie,Cook 1\n")

    import_images("food", folder / "list.csv")

    photo = Photo.objects.get()
    assert (photo.condition, photo.base, photo.columns) == ("blur", "pie", {"taken_by": "Cook 1"})
