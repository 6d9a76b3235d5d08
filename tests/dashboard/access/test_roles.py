"""Every admin route, by GET and POST, as everyone who might come to it."""

import pytest
from django.contrib import admin
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from dashboard.urls import urlpatterns
from labelling.design.lifecycle import create_study
from labelling.design.storage import spec_of
from tests.builders import make_study
from tests.dashboard.helpers import PROLIFIC_ID, Researcher, finished_job, furnish, url

# Written out, and not taken from dashboard.urls: a slip there must not pass here.
ANY_ACCOUNT = "account server_log new_collection new_study jobs"
WHOLE_TEAM = "study coding"
CODERS = "next_comment comment comment_photo"
READERS = """
    collection photos photo classifiers explore design study_file preview preview_page pack check
    live links qr mturk participants find participant results report agreement
    job job_file retry discard read_again confirm_import labels consensus photo_table models plan
"""
OWNERS = """
    corrections rename_class undo rename_collection delete_collection delete_classifier
    versions remove_versions
    adopt decide undo_adoption ask_model forget_model
    add_photos mark train predictions similarity ingredients collection_log upload_study_file
    settings analysis add_item edit_item arrange texts open close delete_draft simulate payments
    choose_language texts_sheet upload_texts
    payments_file exclude restore erase team role study_log code merge_code delete_code resolve
"""
MAY = {
    "stranger": "",
    "participant": "",
    "other owner": ANY_ACCOUNT,
    "coder": f"{ANY_ACCOUNT} {WHOLE_TEAM} {CODERS}",
    "analyst": f"{ANY_ACCOUNT} {WHOLE_TEAM} {READERS}",
    "owner": f"{ANY_ACCOUNT} {WHOLE_TEAM} {CODERS} {READERS} {OWNERS}",
}
DENIALS = {"other owner": [404], "coder": [403, 404], "analyst": [403]}
GUARDED = [pattern for pattern in urlpatterns if pattern.name != "invitation"]


@pytest.fixture
def world(study):
    return furnish(study)


def client_of(visitor, world):
    if visitor == "other owner":
        return Researcher("other", make_study("other", quota=1), "owner").client
    if visitor in world.team:
        return world.team[visitor].client
    client = Client(headers={"Authorization": f"Token {world.person.token}"})
    if visitor == "participant":
        assert world.person.code in client.get(f"/p/{world.person.token}/").text
    return client


def test_the_walk_knows_every_route():
    assert {pattern.name for pattern in GUARDED} == set(MAY["owner"].split())


@pytest.mark.parametrize("visitor", MAY)
def test_each_route_lets_in_only_those_with_the_right(world, study, visitor):
    client = client_of(visitor, world)
    secrets = [PROLIFIC_ID, world.person.code, study.code, world.person.token]
    for pattern in GUARDED:
        for send in (client.get, client.post):
            with transaction.atomic(), CaptureQueriesContext(connection) as queries:
                response = send(world.address(pattern))
                transaction.set_rollback(True)
            where = (pattern.name, send.__name__, response.status_code)
            to_login = response.get("Location", "").startswith(url("login"))
            if pattern.name in MAY[visitor].split():
                refused = (visitor, pattern.name, send) == ("analyst", "coding", client.post)
                assert response.status_code in ([403] if refused else [200, 302, 405]), where
                assert not to_login, where
            else:
                assert to_login or response.status_code in DENIALS.get(visitor, []), where
                writes = [q for q in queries if q["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
                assert not writes, where
            body = response.getvalue().decode(errors="replace")
            for secret in secrets[3:] if visitor == "owner" else secrets:
                assert secret not in body, where


@pytest.mark.parametrize("visitor", MAY)
def test_accounts_are_for_administrators_alone(world, visitor):
    client, victim = client_of(visitor, world), world.team["owner"].user.pk
    registered = [model._meta.label for model in admin.site._registry]
    addresses = [url("auth_user_changelist"), url("auth_user_add")]
    addresses += [
        url(f"auth_user_{page}", victim)
        for page in ("change", "history", "delete", "password_change")
    ]
    addresses += [url("autocomplete") + "?app_label=admin&model_name=logentry&field_name=user"]

    assert registered == ["auth.User"]
    for address in addresses:
        for response in (client.get(address), client.post(address)):
            assert response.status_code in (403, 405) or response.url.startswith(url("login"))


def test_an_owner_cannot_reach_another_studys_things_through_their_own(world, study):
    mine = make_study("mine", quota=1)
    client = Researcher("other", mine, "owner").client
    by_number = [
        p for p in GUARDED if "<slug:slug>" in str(p.pattern) and "<int:" in str(p.pattern)
    ]

    assert len(by_number) > 10
    for pattern in by_number:
        address = world.address(pattern).replace("/food/", "/mine/")
        codes = {client.get(address).status_code, client.post(address).status_code}
        assert codes - {405} == {404}, pattern.name


def test_sharing_a_collection_shares_no_study(world, study):
    other = Researcher("other", create_study("twin", study.collection, spec_of(study)), "owner")

    assert other.open("live", "food").response.status_code == 404
    assert url("study", "food") not in other.open("collection", "food").html
    assert "Report" not in other.open("jobs").text


@pytest.mark.parametrize(
    ("kind", "options"),
    [("export", {"recruiter_ids": True}), ("batch", {})],
    ids=["export", "batch"],
)
def test_files_with_recruiter_ids_are_for_owners(world, study, kind, options):
    job = finished_job(kind, "ids.zip", study=study, options=options)
    statuses = {
        role: member.client.get(url("job_file", job.pk, "ids.zip")).status_code
        for role, member in world.team.items()
    }

    assert statuses == {"owner": 200, "analyst": 404, "coder": 404}


def test_an_analyst_cannot_ask_for_recruiter_ids(world):
    page = world.team["analyst"].post("results", "food", file_format="csv", recruiter_ids="on")

    assert page.response.status_code == 403


def test_an_analyst_cannot_retry_a_collections_job(world):
    job = finished_job("train", "train.zip", collection_slug="food")

    assert world.team["analyst"].open("job", job.pk).response.status_code == 200
    assert world.team["analyst"].post("discard", job.pk).response.status_code == 403


def test_an_analyst_cannot_become_an_owner_of_the_photos(world):
    page = world.team["analyst"].post(
        "new_study", slug="mine", collection="food", start="blank", language="en"
    )

    assert "you have none of your own" in page.text
    assert not world.team["analyst"].user.memberships.filter(role="owner")


def test_a_form_needs_its_csrf_token(world, study):
    client = Client(enforce_csrf_checks=True)
    client.force_login(world.team["owner"].user)

    assert client.post(url("close", "food")).status_code == 403


def test_next_leads_to_no_other_site(world):
    response = world.team["owner"].client.post(url("find", "food"), {"next": "//localhost:9/"})

    assert response.url == url("index")
