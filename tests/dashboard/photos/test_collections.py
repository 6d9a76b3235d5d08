from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from analysis.jobs.upkeep import sweep
from analysis.models import Job
from labelling.models import Collection, Photo
from tests.builders import begin, take_part, unmarked_zip
from tests.dashboard.helpers import Researcher, run_last_job, url, zipped_photos


@pytest.fixture
def newcomer(db):
    return Researcher("newcomer")


def upload(researcher, slug="leaves", **fields):
    fields = {"file": zipped_photos(each=10), "test_percent": 50} | fields
    return researcher.open("new_collection").press("Upload and preview", slug=slug, **fields)


def shown(page):
    return [image["alt"] for image in page.soup.select(".gallery img")]


def test_a_zip_becomes_the_uploaders_collection_in_a_job(newcomer):
    assert "Waiting for its turn" in upload(newcomer).text
    preview = newcomer.open("job", run_last_job().pk)
    assert "would add 20 photos" in preview.text and "oak oak/0.png 0 0 10" in preview.text
    assert len(preview.soup.select(".import-preview img")) == 8
    assert not Collection.objects.exists()

    preview.press("Import these photos")
    assert "Waiting for its turn" in preview.press("Import these photos").text
    assert run_last_job().uploads == {}

    assert "maple 5 5 0 0 oak 5 5 0 0 All 10 10" in newcomer.open("collection", "leaves").text
    assert Researcher("other").open("collection", "leaves").response.status_code == 404


def test_more_photos_get_the_first_uploads_share_of_test_photos(newcomer):
    upload(newcomer, file=zipped_photos(each=5), test_percent=100)
    newcomer.open("job", run_last_job().pk).press("Import these photos")
    run_last_job()

    newcomer.open("add_photos", "leaves").press("Upload and preview", file=zipped_photos(each=10))
    preview = newcomer.open("job", run_last_job().pk)
    assert "100% test photos, as in the first import" in preview.text
    preview.press("Import these photos")
    run_last_job()

    assert list(Photo.objects.values_list("split", flat=True)) == ["test"] * 20


def test_names_that_are_not_utf8_are_shown_in_each_encoding_to_choose_from(newcomer):
    archive = unmarked_zip(["中国/拉麵.jpg", "日本/乗.jpg"], "gbk")
    upload(newcomer, file=SimpleUploadedFile("photos.zip", archive))

    failed = newcomer.open("job", run_last_job().pk)
    assert "中国/拉麵.jpg | 日本/乗.jpg (gbk)" in failed.text
    failed.press("Read it this way", encoding="gbk")
    newcomer.open("job", run_last_job().pk).press("Look again", test_percent=100)
    newcomer.open("job", run_last_job().pk).press("Import these photos")
    run_last_job()

    stored = Photo.objects.values_list("name", "split")
    assert set(stored) == {("中国/拉麵.jpg", "test"), ("日本/乗.jpg", "test")}


def test_a_preview_keeps_its_upload_for_a_week(newcomer):
    upload(newcomer)
    page = newcomer.open("job", run_last_job().pk)
    Job.objects.update(finished_at=timezone.now() - timedelta(days=8))

    sweep()

    assert "Upload the file again" in page.press("Import these photos").errors


def test_nobody_uploads_into_anothers_collection(newcomer, study):
    upload(Researcher("first"))

    for slug in ("leaves", "food"):
        assert "Someone else has a collection" in upload(newcomer, slug).errors
    assert Job.objects.count() == 1


def test_what_is_no_zip_is_refused_at_once_and_takes_no_name(newcomer):
    page = upload(newcomer, file=SimpleUploadedFile("photos.zip", b"not a zip"))

    assert "is no zip file" in page.errors
    assert not upload(Researcher("second")).errors


def test_a_failed_job_says_why_and_can_be_retried(owner):
    table = SimpleUploadedFile("mine.csv", b"classifier,image\nm,us/0.jpg\n")
    owner.open("classifiers", "food").press("Upload predictions", file=table)

    page = owner.open("job", run_last_job().pk)

    assert "label" in page.errors
    assert "Waiting for its turn" in page.press("Try again").text


def test_training_fills_the_table_and_a_photo_finds_itself(newcomer):
    upload(newcomer)
    newcomer.open("job", run_last_job().pk).press("Import these photos")
    run_last_job()
    newcomer.open("classifiers", "leaves").press(
        "Train classifiers", features=["histogram"], models=["nb"]
    )
    assert run_last_job().state == "done"
    assert "Naive Bayes on colours Reference" in newcomer.open("classifiers", "leaves").text

    with default_storage.open(Photo.objects.get(name="oak/3.png").file) as file:
        newcomer.open("explore", "leaves").press(
            "Look it up", file=file, representation="histogram"
        )

    assert shown(newcomer.open("job", run_last_job().pk))[0] == "oak/3.png"


def test_similarity_is_evaluated_for_the_ticked_features(owner):
    owner.open("explore", "food").press("Evaluate similarity", representations=["histogram"])

    job = Job.objects.get()
    assert (job.kind, job.options) == ("similarity", {"representations": ["histogram"]})


def test_a_corrected_vocabulary_goes_with_the_job(owner):
    vocabulary = SimpleUploadedFile("vocabulary.csv", b"name\nrice\n")

    owner.open("explore", "food").press("Learn ingredients", vocabulary=vocabulary)

    job = Job.objects.get()
    assert (job.kind, list(job.uploads)) == ("ingredients", ["vocabulary"])


def test_photos_are_filtered_by_class_name_and_use(study, owner):
    judged = sorted(trial.photo.name for trial in take_part(study).trials.all())
    us = study.collection.classes.get(name="us").pk

    assert shown(owner.open("photos", "food", photo_class=us, name="17")) == ["us/17.jpg"]
    assert shown(owner.open("photos", "food", only="judged")) == judged
    assert shown(owner.open("photos", "food", split="train")) == []


def test_tags_add_up_and_come_off(owner):
    first, second = Photo.objects.order_by("name")[:2]
    page = owner.open("photos", "food")

    page.press("Tag", photos=[first.pk, second.pk], tag="text")
    page.press("Tag", photos=[first.pk, second.pk], tag="face")
    page.press("Untag", photos=[second.pk], tag="text")

    assert [p.tags for p in Photo.objects.order_by("name")[:3]] == [["face", "text"], ["face"], []]
    assert shown(owner.open("photos", "food", only="text")) == [first.name]


def test_a_photo_is_withdrawn_from_an_open_study_after_a_question(study, owner):
    person = begin(study)
    photo = person.trials.first().photo
    question = owner.open("photos", "food").press("Withdraw…", photos=[photo.pk])
    assert not Photo.objects.filter(withdrawn=True)

    question.press("Make this change")

    assert Photo.objects.get(withdrawn=True) == photo
    assert not person.trials.waiting().filter(photo=photo)
    assert f"Withdraw 1 photo: {photo}" in owner.open("collection_log", "food").text


def test_another_collections_photo_cannot_be_marked(owner, draft):
    photo = draft.collection.photos.first()

    page = owner.post("mark", "food", photos=[photo.pk], action="withdraw", confirmed="")

    assert "Tick some photos" in page.errors
    assert owner.client.get(url("photo", "food", photo.pk)).status_code == 404
