from datetime import timedelta

import pytest

from analysis.classifiers.prediction_import import import_predictions
from dashboard.fieldwork.accuracy import Share
from dashboard.fieldwork.live import live_figures
from labelling.assignment.runs import find_run
from labelling.design.storage import spec_of
from labelling.fieldwork.answering import record_screening
from labelling.fieldwork.exclusion import exclude
from labelling.models import Participant, Study
from labelling.photos.distortions import Distortion
from labelling.photos.versions import make_versions
from tests.builders import (
    answer,
    begin,
    expire,
    give_classes,
    make_collection,
    make_study,
    take_part,
)
from tests.dashboard.helpers import Researcher, run_last_job, url


def figures(study):
    return live_figures(find_run(study, "real"), spec_of(study))


def test_the_check_says_what_keeps_a_study_from_opening(db):
    study = make_study(collection=make_collection(test=5), opened=False)
    owner = Researcher("owner", study, "owner")

    assert "too few test photos" in owner.open("check", "food").errors
    assert "too few test photos" in owner.post("open", "food").errors
    assert Study.objects.get().state == "draft"


def test_opening_and_closing_are_logged(author, draft):
    author.open("check", "draft").press("Open the study")
    assert Study.objects.get().state == "open"
    author.open("check", "draft").press("Close the study")

    assert Study.objects.get().state == "closed"
    assert "author Change Closed the study" in author.open("study_log", "draft").text


def test_only_a_draft_can_be_deleted(author, owner):
    take_part(Study.objects.get(slug="draft"), mode="test")

    author.open("design", "draft").press("Delete the draft")

    assert "Only a draft" in owner.post("delete_draft", "food").errors
    assert [study.slug for study in Study.objects.all()] == ["food"]


def test_accuracy_counts_complete_real_participants_alone(study):
    take_part(study, "us")
    take_part(study, "china", right=False)
    take_part(study, "china")
    exclude(take_part(study, "germany"), "a bot")
    answer(begin(study, "germany"), 4)
    take_part(study, "us", mode="test")

    live = figures(study)

    assert [arm.accuracy for arm in live.arms] == [Share(9, 18), Share(9, 9), Share(0, 0)]
    assert live.everyone.people == {"complete": 3, "excluded": 1, "in_progress": 1}
    # A wrong answer is the first class that is not the true one.
    assert [[cell.part for cell in row] for _, row in live.everyone.confusion] == [
        [6, 3, 0],
        [3, 6, 0],
        [3, 0, 6],
    ]


def test_the_classifier_is_scored_on_the_judged_photos(study, tmp_path):
    judged = {trial.photo for trial in take_part(study).trials.all()}
    rows = [
        f"mine,{photo},{'us' if photo in judged else photo.photo_class}"
        for photo in study.collection.photos.all()
    ]
    (tmp_path / "p.csv").write_text("\n".join(["classifier,image,label", *rows]))
    import_predictions(study.collection, tmp_path / "p.csv")

    assert (figures(study).classifier, figures(study).everyone.machine) == ("mine", Share(3, 9))


def test_live_says_when_the_classifier_has_labelled_only_some_judged_photos(study, owner, tmp_path):
    right = [trial.photo for trial in take_part(study).trials.all()]
    take_part(study, right=False)
    rows = [f"mine,{photo},us" for photo in right]
    (tmp_path / "p.csv").write_text("\n".join(["classifier,image,label", *rows]))
    import_predictions(study.collection, tmp_path / "p.csv")

    live = owner.open("live", "food").text

    assert "of 9 of the 18 answers. On those it is right for 33.3%, and people for 100.0%" in live
    assert "on the same photos" not in live
    assert "after training" not in live


def test_drop_outs_are_counted_by_the_page_that_they_never_sent(study):
    for answered in (0, 2, 2, 9):
        expire(answer(begin(study), answered))
    answer(begin(study), 1)

    assert figures(study).dropouts == [
        ("Photo 1", Share(1, 4)),
        ("Photo 3", Share(2, 4)),
        ("Questionnaire", Share(1, 4)),
    ]


@pytest.mark.parametrize("judgements", [1, 3])
def test_a_lapsed_lease_leaves_an_exact_fit_exact(db, judgements):
    study = make_study(judgements=judgements)
    take_part(study)
    expire(answer(begin(study), 2))

    assert [row[1:] for row in figures(study).photos_left] == [(15, 15)] * 3


def test_photos_with_conditions_are_used_up_like_any_others(db):
    collection = make_collection(test=6)
    for number, photo in enumerate(collection.photos.order_by("pk")):
        collection.photos.filter(pk=photo.pk).update(condition=f"level{number % 3}")
    study = make_study(collection=collection, quota=2, arms=[{"key": "us"}])

    begin(study, "us")

    assert [row[1:] for row in figures(study).photos_left] == [(3, 3)] * 3


def test_time_taken_and_flags_are_shown(study, owner):
    for arm, seconds in [("us", 100), ("us", 245), ("china", 900)]:
        person = take_part(study, arm, response_ms=100 if arm == "china" else 9000)
        finished = person.started_at + timedelta(seconds=seconds)
        Participant.objects.filter(pk=person.pk).update(finished_at=finished)

    text = owner.open("live", "food").text

    assert "Median time 4:05" in text
    assert "Too fast 1" in text


def test_a_rehearsal_is_marked_and_kept_apart(study, owner):
    owner.open("simulate", "food").press("Simulate", participants=3)
    assert run_last_job().state == "done"
    assert "Simulated. These answers were made up" in owner.open("live", "food").text
    take_part(study)

    real, simulated = owner.open("live", "food"), owner.open("live", "food", mode="simulated")

    assert "Complete 1 of 6" in real.text
    assert "made up" not in real.text
    assert "Complete 3 of 6" in simulated.text


def test_an_export_holds_the_run_that_its_page_shows(study, owner):
    take_part(study)
    take_part(study, mode="test")

    owner.open("results", "food", mode="test").press("Export")
    job = run_last_job()
    download = owner.client.get(url("job_file", job.pk, *job.files))

    assert job.run.mode == "test"
    assert download.getvalue().startswith(b"PK")
    assert study.events.filter(kind="download", username="owner", text__contains=".zip").exists()


def test_the_pack_has_every_page_in_every_language_and_the_plan(db):
    study = make_study(quality={"exclude": ["speed"]}, texts={"title": "<script>A & B</script>"})

    page = Researcher("analyst", study, "analyst").open("pack", "food")

    sheets = {sheet.h2.text: sheet.text for sheet in page.soup.select(".sheet")}
    assert len(sheets) == 3 * 10
    assert "您的年龄是？" in sheets["Questionnaire · 简体中文"]
    assert "Etwa vier Minuten." in sheets["Consent · Deutsch"]
    assert "Too fast Excluded by rule" in page.text
    assert "Correct by machine Whether an answer is right The classifier is right;" in page.text
    assert page.soup.h1.text == "<script>A & B</script>"
    assert not page.soup.select("script:not([src])")
    assert not Participant.objects.exists()


def test_each_check_names_its_part_and_links_to_a_field_that_exists(db):
    lives = {"key": "lives", "type": "country", "role": "screening", "accept": ["UK"]}
    lives["text"] = {"en": "Where <b>now</b>?"}
    study = make_study(
        collection=make_collection(test=5), opened=False, questions=[lives], analysis={}
    )
    owner = Researcher("owner", study, "owner")

    page = owner.open("check", "food")

    assert "Where <b>now</b>? (answers that pass): 'UK'" in page.errors
    assert "questions." not in page.errors
    assert "classes." not in page.errors
    assert all(note.a for note in page.soup.select(".note.error, .note.warning"))
    for link in {link["href"] for link in page.soup.select(".note a")}:
        address, _, field = link.partition("#")
        target = owner.client.get(address)
        assert target.status_code == 200
        assert not field or f'id="{field}"' in target.text


def test_the_screened_out_are_told_from_the_excluded(db):
    lives = {"key": "lives", "type": "country", "role": "screening", "accept": ["DE"]}
    study = make_study(questions=[lives | {"text": "Where?"}], analysis={})
    record_screening(begin(study), {"lives": "FR"})
    exclude(begin(study, "china"), "a bot")
    owner = Researcher("owner", study, "owner")

    def badges(**query):
        return [
            b.text for b in owner.open("participants", "food", **query).soup.select("td .badge")
        ]

    assert badges() == ["Excluded", "Screened out"]
    assert badges(status="screened_out") == ["Screened out"]
    assert figures(study).everyone.shown == {"excluded": 1, "screened_out": 1}
    assert "Passing answers: Germany" in owner.open("pack", "food").text


def test_a_block_needs_judgements_only_for_its_own_treatment(db):
    block = {"key": "both", "task": "classify", "trials": 4, "photos": "all"}
    blocks = [block, block | {"key": "told", "treatments": ["told"]}]
    treatments = [{"key": "told"}, {"key": "control"}]
    study = make_study(collection=make_collection(test=8), blocks=blocks, treatments=treatments)

    # Six people, of whom three are told.
    assert figures(study).photos_left == [("both", 24, 24), ("told", 24, 12)]


def test_photos_that_have_got_a_class_are_still_left_to_label(db):
    collection = make_collection(test=3)
    collection.photos.update(photo_class=None)
    block = {"key": "label", "task": "classify", "trials": 3, "photos": "unlabelled"}
    study = make_study(collection=collection, quota=1, blocks=[block])
    take_part(study, label="kochbar")

    give_classes(collection, dict.fromkeys(collection.photos.values_list("pk", flat=True), "us"))

    assert figures(study).photos_left == [("All", 6, 6)]


def test_versions_that_a_study_does_not_get_are_not_left(study):
    make_versions(study.collection, [Distortion("greyscale")])

    assert [row[1:] for row in figures(study).photos_left] == [(18, 18)] * 3
