import io

import pandas as pd
import pytest
from django.core.management import CommandError, call_command
from django.test import TestCase
from rest_framework.test import APIClient

from analysis.classifiers.prediction_import import import_predictions
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import close_study
from labelling.design.storage import spec_of
from labelling.fieldwork.answering import finish, record_answer
from labelling.fieldwork.erasure import erase
from labelling.fieldwork.simulation import simulate
from labelling.models import Item, Participant, Study, Trial
from tests.builders import begin, make_collection
from tests.dashboard.helpers import Researcher, run_last_job
from tests.labelling.taskkinds.test_labelling import label_study, unlabelled

pytestmark = pytest.mark.django_db


def label_all(study, label_of):
    for rater in range(3):
        person = begin(study, "everyone")
        for trial in person.trials.all():
            record_answer(person, spec_of(study), trial.pk, {"label": label_of(trial.photo, rater)})
        finish(person, {})


@pytest.fixture
def pets():
    """Even photos are cats and odd ones dogs, but nobody can tell all/0.jpg."""

    def label_of(photo, rater):
        number = int(photo.name[4:-4])
        return ("cat", "dog")[number % 2] if number else "unsure"

    study = label_study(unlabelled(12), classes=["Cat", "Dog"], unsure=True)
    label_all(study, label_of)
    return study


def classes(study):
    return [str(p.photo_class or "") for p in study.collection.photos.order_by("pk")]


def command(*words):
    call_command("consensus", "pets", *words, stdout=(out := io.StringIO()))
    return out.getvalue()


def worked_out(owner):
    owner.open("labels", "pets").press("Work it out")
    assert run_last_job().state == "done"
    return owner.open("labels", "pets")


ADOPTED = ["", *["Dog", "Cat"] * 5, "Dog"]


def test_the_researcher_decides_the_doubtful_adopts_the_rest_and_undoes_both(pets):
    answers = list(Trial.objects.order_by("pk").values())
    page = worked_out(Researcher("owner", pets, "owner"))
    assert "In doubt (1) Sure (11)" in page.text

    page = page.press("Adopt")
    assert classes(pets) == ADOPTED
    page = page.press(
        "Give the chosen classes", {page.soup.select_one("figure select")["name"]: "cat"}
    )

    assert classes(pets) == ["Cat", "Dog"] * 6
    assert "In doubt (0) Sure (0)" in page.text
    assert "Consensus at a probability of 80% or more, from the study pets" in page.text
    assert list(Trial.objects.order_by("pk").values()) == answers
    page.press("Undo this").press("Undo this")
    assert classes(pets) == [""] * 12


def test_adopted_classes_name_their_study_only_to_its_team(pets):
    worked_out(owner := Researcher("owner", pets, "owner")).press("Adopt")
    collection = pets.collection.slug
    own = Study.objects.create(
        slug="own", collection=pets.collection, definition=pets.definition, revision=pets.revision
    )
    other = Researcher("other", own, "owner")

    for reader, origin in (owner, "from the study pets"), (other, "from someone else's study"):
        (api := APIClient()).force_authenticate(reader.user)
        [change] = api.get(f"/api/collections/{collection}/changes/").json()["results"]
        assert change["origin"].endswith(origin)
        assert origin in reader.open("corrections", collection).text
        assert origin in reader.open("collection_log", collection).text


def test_a_consensus_that_has_lost_a_rater_is_not_adopted_or_shown(pets):
    page = worked_out(owner := Researcher("owner", pets, "owner"))
    Participant.objects.filter(number=1).update(status="excluded")
    assert "out of date" in page.press("Adopt").response.content.decode()
    assert classes(pets) == [""] * 12
    with TestCase.captureOnCommitCallbacks(execute=True):
        erase(Participant.objects.get(number=2))
    assert not owner.open("labels", "pets").soup.select("figure")


def test_the_command_writes_the_table_adopts_once_and_undoes(pets, tmp_path):
    assert "Photos given a class: 11" in command("--adopt", "--out", tmp_path / "labels.csv")
    table = pd.read_csv(tmp_path / "labels.csv", index_col="image")
    assert table.loc["all/3.jpg", ["label", "n", "votes"]].tolist() == ["dog", 3, "dog 3"]
    assert "have a class already: 11" in command("--adopt", "--at-least", "0")
    assert classes(pets) == ADOPTED
    command("--undo")
    assert classes(pets) == [""] * 12
    with pytest.raises(CommandError, match="nothing to undo"):
        command("--undo")


def test_simulated_answers_become_classes_only_on_request_and_marked():
    simulate(study := label_study(unlabelled(12)))
    with pytest.raises(CommandError, match="only simulated"):
        command("--adopt")
    command("--adopt", "--mode", "simulated", "--at-least", "0")
    assert set(classes(study)) == {"cat (simulated)", "dog (simulated)"}


def test_the_api_says_that_a_consensus_is_of_simulated_answers():
    simulate(study := label_study(unlabelled(12)))
    (api := APIClient()).force_authenticate(Researcher("owner", study, "owner").user)
    address = api.post("/api/studies/pets/consensus/").json()["url"]
    run_last_job()
    assert api.get(address).json()["message"].startswith("From simulated answers.")


def test_the_api_adopts_for_an_owner_alone(pets):
    api, address = APIClient(), "/api/studies/pets/"
    api.force_authenticate(Researcher("analyst", pets, "analyst").user)
    assert api.post(f"{address}consensus/").status_code == 202
    run_last_job()
    assert api.post(f"{address}adoption/").status_code == 403
    api.force_authenticate(Researcher("owner", pets, "owner").user)
    assert api.post(f"{address}adoption/", {"at_least": 80}, "json").status_code == 400
    assert api.post(f"{address}adoption/").status_code == 200
    assert classes(pets) == ADOPTED
    assert api.delete(f"{address}adoption/").status_code == 200
    assert classes(pets) == [""] * 12


def test_label_errors_rank_by_people_and_classifiers_and_leave_the_list_once_mended(tmp_path):
    study = label_study(make_collection(test=6, classes=["cat", "dog"]))
    seen_as_cats = ("dog/2.jpg", "dog/4.jpg")
    label_all(study, lambda photo, _: "cat" if photo.name in seen_as_cats else photo.name[:3])
    names = study.collection.photos.values_list("name", flat=True)
    rows = [f"mine,{name},{'cat' if name == 'dog/4.jpg' else name[:3]}" for name in names]
    (tmp_path / "mine.csv").write_text("\n".join(["classifier,image,label", *rows]))
    import_predictions(study.collection, tmp_path / "mine.csv")
    close_study(study)

    page = worked_out(Researcher("owner", study, "owner"))

    assert [link.text for link in page.soup.select("figure a")] == ["dog/4.jpg", "dog/2.jpg"]
    assert "3 of 3 people and 1 of 1 classifiers" in page.text
    page = page.press(
        "Give the chosen classes", {page.soup.select_one("figure select")["name"]: "cat"}
    )
    assert not page.errors
    assert [link.text for link in page.soup.select("figure a")] == ["dog/2.jpg"]


def test_adopted_classes_do_not_become_the_studys_own_checks():
    collection = make_collection("pets", test=7, classes=["cat", "dog"])
    collection.photos.exclude(name__endswith="/0.jpg").update(photo_class=None)
    study = label_study(collection, checks=2)
    label_all(study, lambda photo, _: photo.name[:3])

    assert "Photos given a class: 12" in command("--adopt")

    with_truth = Item.objects.exclude(truth="").values_list("photo__name", flat=True)
    assert set(with_truth) == {"cat/0.jpg", "dog/0.jpg"}


def test_a_rehearsals_classes_are_pointed_out_until_they_are_undone(pets):
    simulate(pets)
    owner = Researcher("owner", pets, "owner")
    owner.open("labels", "pets", mode="simulated").press("Work it out")
    run_last_job()
    page = owner.open("labels", "pets", mode="simulated", list="sure")
    page = page.press(
        "Give the chosen classes", {page.soup.select_one("figure select")["name"]: "cat"}
    )

    assert set(classes(pets)) == {"", "Cat (simulated)"}
    assert "leave out 1 labelled photo that has a class" in page.text
    assert "from a rehearsal: Cat (simulated)" in owner.open("check", "pets").text
    assert "made-up class from a rehearsal: 1." in command("--adopt")
    command("--undo")
    command("--undo")
    assert "rehearsal:" not in owner.open("check", "pets").text


def test_a_class_without_photos_is_offered_nowhere(pets):
    command("--adopt")
    pets.collection.classes.create(name="Dog (simulated)")
    owner = Researcher("owner", pets, "owner")

    for route in ("corrections", "photos"):
        offered = {option.text for option in owner.open(route, "pets").soup.select("option")}
        assert {"Dog", "Dog (simulated)"} & offered == {"Dog"}
    assert fitted_template("glance", pets.collection).class_keys == ["cat", "dog"]
