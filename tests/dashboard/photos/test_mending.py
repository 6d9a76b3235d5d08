import io

import openpyxl
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from dashboard.design.changes import editing
from dashboard.models import CollectionUploader
from labelling.design.storage import spec_of
from labelling.models import Collection, Mend, Photo
from labelling.photos.classes import class_keys
from tests.builders import make_collection, make_study, take_part, withdraw_photos
from tests.dashboard.helpers import Researcher, run_last_job, url


def test_a_move_shows_what_it_touches_is_logged_and_undone(study, owner):
    photo = take_part(study).trials.filter(true_class="kochbar").first().photo

    question = owner.open("photos", "food").press("Move…", photos=[photo.pk], to="us")
    assert "true class is corrected in 1 of the photos" in question.text
    assert "photos of kochbar go from 18 to 17. Its quotas need 18" in question.text
    assert Photo.objects.get(pk=photo.pk).photo_class.name == "germany"
    question.press("Make this change")
    assert Photo.objects.get(pk=photo.pk).photo_class.name == "us"
    assert "Move 1 photo from germany to us" in owner.open("study_log", "food").text

    owner.open("corrections", "food").press("Undo…").press("Make this change")
    assert Photo.objects.get(pk=photo.pk).photo_class.name == "germany"


def test_an_open_study_is_not_left_without_a_whole_set(study, owner):
    most = list(Photo.objects.filter(photo_class__name="us").values_list("pk", flat=True)[2:])

    page = owner.post("mark", "food", photos=most, action="move", to="china", confirmed="")

    assert "only 2 would be left" in page.errors
    assert not Mend.objects.exists()


def test_the_downloaded_table_goes_back_in(study, owner):
    book = openpyxl.load_workbook(io.BytesIO(owner.client.get(url("photo_table", "food")).content))
    book.active["F2"] = True
    book.save(edited := io.BytesIO())

    file = SimpleUploadedFile("photos.xlsx", edited.getvalue())
    owner.open("corrections", "food").press("Upload and preview", file=file)
    preview = owner.open("job", run_last_job().pk)
    assert "Withdraw 1 photo: china/0.jpg" in preview.text and not Mend.objects.exists()
    preview.press("Make these corrections")
    run_last_job()

    assert Photo.objects.get(withdrawn=True).name == "china/0.jpg"
    assert "Withdraw 1 photo" in owner.open("study_log", "food").text


def test_an_uploaded_table_reads_no_file_from_the_server(study, owner, settings):
    on_server = settings.MEDIA_ROOT / Photo.objects.first().file
    file = SimpleUploadedFile("photos.csv", f"image,class\n{on_server},us\n".encode())
    owner.open("corrections", "food").press("Upload and preview", file=file)

    assert "lists photos that 'food' does not have" in run_last_job().message


def test_a_keeper_renames_and_deletes_a_collection(db):
    keeper, collection = Researcher("keeper"), make_collection("pets", test=1)
    CollectionUploader.objects.create(slug="pets", user=keeper.user)
    collection.classifiers.create(name="mine", imported=True)

    keeper.open("corrections", "pets").press("Rename the collection", slug="animals")
    keeper.open("classifiers", "animals").press("Delete…").press("Delete for good")
    assert not collection.classifiers.exists()
    question = keeper.open("corrections", "animals").press("Delete…")
    assert "cannot be undone" in question.text and Collection.objects.exists()
    question.press("Delete for good")

    assert not Collection.objects.exists() and not CollectionUploader.objects.exists()


def test_renaming_keys_in_a_draft_carries_their_references(draft):
    before, keys = spec_of(draft), class_keys(draft.collection, spec_of(draft))
    factor = next(key for key in before.factor_keys if key in before.analysis.models[0].terms)

    with editing(draft) as design:
        design["classes"][2]["key"] = "rezepte"
        design["classes"][2]["aliases"] = []
        design["arms"][2]["key"] = "berlin"
        design["factors"][before.factor_keys.index(factor)]["key"] = "renamed"

    after = spec_of(draft)
    assert after.arm("berlin").home_class == "rezepte"
    assert after.analysis.models[0].terms == [
        "renamed" if term == factor else term for term in before.analysis.models[0].terms
    ]
    assert class_keys(draft.collection, after) == {
        pk: key.replace("kochbar", "rezepte") for pk, key in keys.items()
    }


def test_a_correction_by_command_is_in_the_log_of_each_study(study, owner, tmp_path):
    (table := tmp_path / "photos.csv").write_text("image,withdrawn\nchina/0.jpg,1\n")

    call_command("import_images", "food", str(table), "--update", "--dry-run")
    assert not study.events.exists()
    call_command("import_images", "food", str(table), "--update")
    call_command("photos", "food", "--undo", Mend.objects.get().pk)
    study.collection.classifiers.create(name="mine")
    call_command("photos", "food", "--delete-classifier", "mine", "--yes")
    call_command("photos", "food", "--rename", "dishes")

    log = owner.open("study_log", "food").text
    for done in ("Withdraw 1", "Undid change", "Deleted the classifier mine", "food to dishes"):
        assert done in log
    assert log.count("(command)") == 4


def test_no_preview_job_or_refusal_names_a_study_that_the_reader_has_no_role_in(study, owner):
    secret = make_study("secret", opened=False, collection=study.collection)
    other = Researcher("other", secret, "owner")
    file = SimpleUploadedFile("photos.csv", b"image,withdrawn\nchina/0.jpg,1\n")
    owner.open("corrections", "food").press("Upload and preview", file=file)
    job = run_last_job()

    assert "Study 'secret'" in other.open("job", job.pk).text
    assert "Study 'food'" not in other.open("job", job.pk).text
    pages = [owner.open("job", job.pk)]
    pages[0].press("Make these corrections")
    pages.append(owner.open("job", run_last_job().pk))
    study.collection.classifiers.create(name="mine")
    pages.append(owner.post("delete_classifier", "food", classifier="mine"))
    for page in pages:
        assert "Study 'food'" in page.text and "Someone else's study (draft)" in page.text
        assert "secret" not in page.text

    with editing(secret) as design:
        design["classes"][0].setdefault("aliases", []).append("noodles")
    refused = owner.post("rename_class", "food", old="us", new="noodles")
    assert "In someone else's study, 'noodles' means" in refused.errors


def test_a_misspelt_class_can_be_merged_away_while_a_study_is_open(study, owner):
    stray = Photo.objects.filter(photo_class__name="us").first()
    stray.photo_class = study.collection.classes.create(name="usaa")
    stray.save()

    assert "cannot be merged" in owner.post("rename_class", "food", old="us", new="usaa").errors
    owner.post("rename_class", "food", old="usaa", new="us").press("Make this change")

    assert Photo.objects.get(pk=stray.pk).photo_class.name == "us"


def test_the_checks_count_no_withdrawn_photo_and_block_nothing_for_it(study, owner):
    take_part(study)
    withdraw_photos(Photo.objects.filter(photo_class__name="china")[:4])
    name = spec_of(study).classes[0].title

    checked = owner.open("check", "food")
    raised = owner.open("edit_item", "food", "arms", "us").press("Save", quota=4)

    assert f"too few test photos for the quotas: {name} needs 18 and has 14" in checked.text
    assert "photos are enough" not in checked.text
    assert f"{name} needs 24 and has 14" in raised.errors
    assert "Lower the quota to 1 per arm" in raised.errors
    assert "Saved" in owner.open("settings", "food").press("Save", lease_minutes=50).text
    owner.open("check", "food").press("Close the study")
    assert not owner.open("check", "food").press("Open the study again").errors
