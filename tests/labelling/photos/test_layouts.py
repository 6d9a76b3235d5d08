"""Sources shaped like public data sets, and like what other tools write."""

import io
import os
import shutil
import sys
from contextlib import ExitStack

import pytest
from django.core.management import call_command

from labelling.lib.errors import Refusal
from labelling.models import Collection, Photo
from labelling.photos.importing import ImportOptions, import_images, preview_import
from labelling.photos.importing.sources import read_source
from tests.builders import noise, unmarked_zip


def lay_out(folder, pictures, tables=None):
    for name in pictures.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        noise(ascii(name)).save(folder / name, "JPEG")
    for name, text in (tables or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(path, **options):
    """Each photo as name=class:side, and the notes."""
    with ExitStack() as stack:
        contents = read_source(path, stack, **options)
    photos = [f"{source.name}={source.class_name}:{source.split}" for source in contents.sources]
    return " ".join(sorted(photos)), " ".join(contents.notes)


# The files, the tables among them, and what is expected, in the form that `read` gives.
LAYOUTS = {
    "three parts": (
        "train/cat/1.jpg train/dog/1.jpg val/cat/1.jpg test/cat/1.jpg",
        {},
        "test/cat/1.jpg=cat:test train/cat/1.jpg=cat:train train/dog/1.jpg=dog:train "
        "val/cat/1.jpg=cat:train",
    ),
    "imagenet": (
        "train/cat/images/1.jpg train/dog/images/1.jpg val/dog/1.jpg",
        {},
        "train/cat/images/1.jpg=cat:train train/dog/images/1.jpg=dog:train val/dog/1.jpg=dog:test",
    ),
    "unlabelled test": (
        "train/a/1.jpg valid/a/1.jpg test1/test1/1.jpg",
        {},
        "test1/test1/1.jpg=:test train/a/1.jpg=a:train valid/a/1.jpg=a:test",
    ),
    "doubled": (
        "seg_train/seg_train/a/1.jpg seg_test/seg_test/a/1.jpg seg_pred/seg_pred/1.jpg",
        {},
        "seg_pred/seg_pred/1.jpg=: seg_test/seg_test/a/1.jpg=a:test "
        "seg_train/seg_train/a/1.jpg=a:train",
    ),
    "split in classes": (
        "a/train/1.jpg a/test/1.jpg b/train/1.jpg",
        {},
        "a/test/1.jpg=a:test a/train/1.jpg=a:train b/train/1.jpg=b:train",
    ),
    "classes that sound like a split": (
        "train/1.jpg bullet_train/1.jpg test_tube/1.jpg",
        {},
        "bullet_train/1.jpg=bullet_train: test_tube/1.jpg=test_tube: train/1.jpg=train:",
    ),
    "wrappers": (
        "export/2026/photos/a/1.jpg export/2026/photos/b/1.jpg",
        {"export/docs/readme.md": "Hello"},
        "a/1.jpg=a: b/1.jpg=b:",
    ),
    "flat": ("1.jpg 2.jpg", {}, "1.jpg=: 2.jpg=:"),
    "flat in images": ("images/1.jpg", {}, "1.jpg=:"),
    "train alone": ("train/a/1.jpg train/b/1.jpg", {}, "train/a/1.jpg=a: train/b/1.jpg=b:"),
    "imagefolder": (
        "train/1.jpg test/1.jpg",
        {
            "train/metadata.csv": "file_name,label\n1.jpg,cat",
            "test/metadata.jsonl": '{"file_name": "1.jpg", "label": "dog"}\n',
        },
        "test/1.jpg=dog:test train/1.jpg=cat:train",
    ),
    "kaggle": (
        "train_images/7.jpg test_images/7.jpg",
        {
            "train.csv": "image_id,label\n7,cat",
            "test.csv": "image_id\n7",
            "sample_submission.csv": "image_id,label\n7,dog",
        },
        "test_images/7.jpg=:test train_images/7.jpg=cat:train",
    ),
    "dog breeds": (
        "train/a1.jpg train/b2.jpg test/c3.jpg",
        {"labels.csv": "id,breed\na1,pug\nb2,dingo", "sample_submission.csv": "id,pug\nc3,1"},
        "train/a1.jpg=pug: train/b2.jpg=dingo:",
    ),
    "a category over class folders": (
        "a/1.jpg b/1.jpg",
        {"photos.csv": "image,category\na/1.jpg,indoor\nb/1.jpg,outdoor"},
        "a/1.jpg=a: b/1.jpg=b:",
    ),
    "a category beside an empty class": (
        "1.jpg",
        {"photos.csv": "image,category,class\n1.jpg,indoor,"},
        "1.jpg=:",
    ),
    "label": ("1.jpg", {"photos.csv": "image,label,split\n1.jpg,cat,Val"}, "1.jpg=cat:test"),
    "titles over class folders": (
        "a/1.jpg b/1.jpg",
        {"photos.csv": "image,title\na/1.jpg,Pie\nb/1.jpg,Tart"},
        "a/1.jpg=a: b/1.jpg=b:",
    ),
    "titles over one folder": (
        "recipes/1.jpg",
        {"photos.csv": "image,title\nrecipes/1.jpg,Pie"},
        "recipes/1.jpg=:",
    ),
    "another table beside class folders": (
        "a/1.jpg b/1.jpg",
        {"results.csv": "image,label\na/1.jpg,b"},
        "a/1.jpg=a: b/1.jpg=b:",
    ),
}


@pytest.mark.parametrize(("pictures", "tables", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_folder_and_its_zip_give_the_right_classes_and_split(
    tmp_path, pictures, tables, expected
):
    folder = lay_out(tmp_path / "mine", pictures, tables)
    shutil.make_archive(folder, "zip", tmp_path, "mine")

    assert read(folder)[0] == expected
    assert read(tmp_path / "mine.zip")[0] == expected


@pytest.mark.parametrize(
    ("pictures", "table", "message"),
    [
        ("a/1.jpg", "image,clas\na/1.jpg,b", "'clas'. Did you mean 'class'"),
        ("a/1.jpg", "image,spilt\na/1.jpg,test", "'spilt'. Did you mean 'split'"),
        ("a/1.jpg", "image,lable\na/1.jpg,b", "'lable'. Did you mean 'label'"),
        ("a/1.jpg b/1.jpg", "id,label\n1,b", "'1' may be any of a/1.jpg, b/1.jpg"),
        ("a/1.jpg", "image\n../outside.jpg", "not there: ../outside.jpg"),
        ("images/1.jpg masks/1.jpg", "", "pictures and their annotations"),
        ("images/a/1.jpg images/b/1.jpg plots/1.jpg", "", "images holds a, b"),
        ("train/a/1.jpg train/b/1.jpg rest/a/1.jpg rest/b/1.jpg", "", "looks like part of a split"),
        ("train/1.jpg test/1.jpg bus/1.jpg", "", "look like a split, and bus like classes"),
        ("x/train/a/1.jpg x/train/b/1.jpg y/test/a/1.jpg", "", "some above x/train"),
        ("images_part_1/1.jpg images_part_2/2.jpg", "", "portions of one set"),
        ("1.jpg 2.jpg", "image,class\n1.jpg,Cat\n2.jpg,cat.", "line 3: .* only in punctuation"),
        ("1.jpg 2.jpg thumbs/1.jpg", "", "Most photos lie in no folder"),
    ],
)
def test_what_could_give_wrong_classes_is_refused(tmp_path, pictures, table, message):
    lay_out(tmp_path, "outside.jpg")
    folder = lay_out(tmp_path / "mine", pictures, {"photos.csv": table} if table else {})

    with pytest.raises(Refusal, match=message):
        read(folder)


@pytest.mark.parametrize("named", ["", "photos.csv"])
def test_what_a_table_leaves_out_and_what_becomes_of_its_columns_is_said(tmp_path, named):
    table = "file_name,label,camera\na/1.jpg,a,Leica"
    lay_out(tmp_path, "a/1.jpg a/2.jpg b/1.jpg", {"photos.csv": table})

    photos, notes = read(tmp_path / named)

    assert photos == "a/1.jpg=a:"
    assert "2 photos are in no table, and are left out: a/2.jpg, b/1.jpg" in notes
    assert "label is read as class" in notes and "only kept with each photo: camera" in notes


@pytest.mark.parametrize("named", ["", "photos.csv"])
@pytest.mark.parametrize(
    ("header", "expected", "note"),
    [
        ("filename,category,camera", "1.jpg=cat:", "the column category is read as class"),
        ("filename,category,species", "1.jpg=:", "category, species. If one of them holds the"),
        ("filename,animal,camera", "1.jpg=:", "animal, camera. If one of them holds the classes"),
    ],
)
def test_another_column_stands_in_for_the_class_only_if_it_is_plain_which(
    tmp_path, named, header, expected, note
):
    lay_out(tmp_path, "1.jpg", {"photos.csv": f"{header}\n1.jpg,cat,other"})

    photos, notes = read(tmp_path / named)

    assert photos == expected
    assert note in notes


@pytest.mark.parametrize(
    ("folder", "options", "expected", "note"),
    [
        ("march", {"adding": True}, "1.jpg=:", "march is not taken for a class"),
        ("unsorted_march", {}, "1.jpg=:", "unsorted_march is not taken"),
        ("Unlabelled2", {"adding": True, "known_classes": ["oak"]}, "1.jpg=:", "is not taken"),
        ("elm", {"adding": True, "known_classes": ["oak"]}, "elm/1.jpg=elm:", "elm is taken"),
        ("elm", {}, "elm/1.jpg=elm:", "elm is taken for a class"),
    ],
)
def test_a_lone_folder_is_no_class_among_photos_without_one(
    tmp_path, folder, options, expected, note
):
    photos, notes = read(lay_out(tmp_path, f"{folder}/1.jpg"), **options)

    assert photos == expected
    assert note in notes


def test_a_second_batch_says_which_class_another_spelling_joins(db, tmp_path):
    import_images("food", lay_out(tmp_path / "one", "China/1.jpg us/2.jpg"))

    preview = preview_import("food", lay_out(tmp_path / "two", "china/3.jpg us/4.jpg"))

    assert "Classes keep the collection's spelling: china joins China." in preview.notes


def test_a_second_batch_keeps_its_lone_class_and_its_lone_part(tmp_path):
    lay_out(tmp_path / "one", "us/cakes/1.jpg")
    lay_out(tmp_path / "two", "test/us/1.jpg")

    assert read(tmp_path / "one", known_classes=["US"], adding=True)[0] == "us/cakes/1.jpg=us:"
    assert read(tmp_path / "two", known_classes=["US"], adding=True)[0] == "test/us/1.jpg=us:test"


@pytest.mark.parametrize(
    ("names", "encoding"),
    [(["中国/拉麵.jpg", "日本/乗.jpg"], "gbk"), (["Saft/1.jpg", "Süß\\Käse.jpg"], "cp850")],
)
def test_names_that_are_not_utf8_need_their_encoding(tmp_path, names, encoding):
    (tmp_path / "a.zip").write_bytes(unmarked_zip(names, encoding))
    names = [name.replace("\\", "/") for name in names]
    paths = [tmp_path / "a.zip"]
    if sys.platform == "linux":  # No other system lets a file have such a name.
        unpacked = " ".join(os.fsdecode(name.encode(encoding)) for name in names)
        paths.append(lay_out(tmp_path / "unpacked", unpacked))

    for path in paths:
        with pytest.raises(Refusal, match=f"(?s)not UTF-8.*--encoding.*{encoding}: "):
            read(path)
        expected = " ".join(f"{name}={name.split('/')[0]}:" for name in names)
        assert read(path, encoding=encoding)[0] == expected


def test_a_zip_from_a_mac_is_utf8_without_saying_so(tmp_path):
    names = ["Su\u0308ß/饺子.jpg", "__MACOSX/._a.jpg"]
    (tmp_path / "a.zip").write_bytes(unmarked_zip(names, "utf-8"))

    assert read(tmp_path / "a.zip")[0] == "Süß/饺子.jpg=Süß:"


@pytest.mark.django_db
def test_a_dry_run_says_what_the_import_then_does_and_stores_nothing(tmp_path, settings):
    pictures = "train/cat/1.jpg train/cat/2.jpg train/dog/1.jpg test/cat/1.jpg"
    folder, out = lay_out(tmp_path / "in", pictures, {"test/cat/2.jpg": "text"}), io.StringIO()

    call_command("import_images", "pets", folder, "--dry-run", stdout=out)

    assert "would add 4 photos" in out.getvalue() and "cat: 2 train, 1 test" in out.getvalue()
    assert "Skipped test/cat/2.jpg" in out.getvalue()
    assert not Collection.objects.exists() and not list(settings.MEDIA_ROOT.rglob("*.jpg"))
    assert "  cat: 2 train, 1 test" in import_images("pets", folder).summary()
    assert Photo.objects.count() == 4


def batch(folder, first):
    return lay_out(folder / str(first), " ".join(f"{first + n}.jpg" for n in range(10)))


def test_a_later_batch_gets_the_first_ones_test_share_unless_it_has_its_own(db, tmp_path):
    def test_photos_added(first, share=None):
        before = Photo.objects.filter(split="test").count()
        import_images("pets", batch(tmp_path, first), ImportOptions(test_share=share))
        return Photo.objects.filter(split="test").count() - before

    assert [test_photos_added(0, 0.8), test_photos_added(10)] == [8, 8]
    assert [test_photos_added(20, 0), test_photos_added(30)] == [0, 8]
    for work in (preview_import, import_images):
        said = str(work("pets", batch(tmp_path, 40)).summary())
        assert "80% test photos, as in the first import." in said


def test_a_collection_without_a_recorded_share_keeps_the_one_that_it_has(db, tmp_path):
    import_images("pets", batch(tmp_path, 0), ImportOptions(test_share=1))
    Collection.objects.update(test_share=None)

    said = str(import_images("pets", batch(tmp_path, 10)).summary())

    assert Photo.objects.filter(split="test").count() == 20
    assert "100% test photos, as the collection has now." in said


def test_a_later_batch_names_its_new_classes(db, tmp_path):
    first = import_images("pets", lay_out(tmp_path / "first", "cat/1.jpg dog/1.jpg"))
    later = lay_out(tmp_path / "later", "cats/2.jpg Dog/2.jpg")

    assert "New classes" not in str(first.summary())
    for work in (preview_import, import_images):
        assert "New classes: cats. " in str(work("pets", later).summary())
