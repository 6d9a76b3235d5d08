"""Every route, as everyone."""

import io
import zipfile

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.db import transaction
from django.test import Client

from analysis import jobs
from analysis.classifiers.predictions import Predictions, new_classifier
from analysis.consensus.adoption import plan_decisions
from analysis.jobs.work import run_job
from analysis.models import Job, Rater
from dashboard.api.urls import urlpatterns
from labelling.models import Collection, Study
from labelling.photos.mending import apply
from labelling.recruiting.recruiters import Arrival
from tests.builders import make_study, take_part

ANYONE = {"stranger", "participant", "outsider", "coder", "analyst", "owner"}
RESEARCHERS = {"outsider", "coder", "analyst", "owner"}
TEAM, READERS, OWNER = {"coder", "analyst", "owner"}, {"analyst", "owner"}, {"owner"}
STUDY, COLLECTION, JOB = "studies/<slug:slug>/", "collections/<slug:slug>/", "jobs/<int:number>/"
ALLOWED = {
    **{("get", route): ANYONE for route in ("", "docs/", "schema/")},
    **{("get", route): RESEARCHERS for route in ("studies/", "collections/", "jobs/")},
    ("get", STUDY): TEAM,
    **{
        ("get", f"{STUDY}{part}/"): READERS
        for part in (
            *("participants", "responses", "predictions", "results"),
            *("model_responses", "models"),
        )
    },
    ("post", f"{STUDY}ask_model/"): OWNER,
    ("delete", f"{STUDY}models/"): OWNER,
    ("post", f"{STUDY}export/"): READERS,
    ("post", f"{STUDY}report/"): READERS,
    ("post", f"{STUDY}consensus/"): READERS,
    ("post", f"{STUDY}plan/"): READERS,
    **{(method, f"{STUDY}adoption/"): OWNER for method in ("post", "delete")},
    **{
        ("get", f"{STUDY}payments/{part}"): OWNER
        for part in ("", "totals/", "ledger/", "prolific/")
    },
    **{("post", f"{STUDY}payments/{part}/"): OWNER for part in ("marks", "batch")},
    **{
        ("get", COLLECTION + part): READERS
        for part in ("", "photos/", "classifiers/", "predictions/")
    },
    **{
        ("post", f"{COLLECTION}{part}/"): OWNER
        for part in ("photos", "predictions", "train", "ingredients", "similarity")
    },
    ("get", f"{COLLECTION}changes/"): READERS,
    **{
        ("post", f"{COLLECTION}{part}/"): OWNER
        for part in ("changes", "changes/undo", "classifiers/delete", "versions", "versions/remove")
    },
    ("patch", COLLECTION): OWNER,
    ("delete", COLLECTION): set(),  # Not while a study uses it.
    ("post", f"{COLLECTION}search/"): READERS,
    ("get", JOB): READERS,
    ("delete", JOB): READERS,
    ("post", f"{JOB}retry/"): READERS,
    ("get", f"{JOB}files/<str:name>"): READERS,
}


@pytest.fixture
def everyone(study, client_of):
    participant = take_part(study, arrival=Arrival(external_id="WORKER7"))
    return {
        "stranger": Client(),
        "participant": Client(headers={"Authorization": f"Bearer {participant.token}"}),
        "outsider": client_of(make_study("other"), "owner"),
        **{role: client_of(study, role) for role in TEAM},
    }


def exports(study, **options):
    """One that is done, and one that failed."""
    done = jobs.queue("export", None, study, **options)
    run_job(done.pk)
    return done, Job.objects.create(kind="export", study=study, state="failed", options=options)


def admitted(everyone, method, route, stored=None, **body):
    """Who gets an answer. Each call is undone, so that all meet the same state."""
    job = stored and stored[route.endswith("retry/")]
    path = "/api/" + route.replace("<slug:slug>", "food").replace("<str:name>", "food-export.zip")
    path = path.replace("<int:number>", str(job and job.pk))
    if route.endswith("marks/"):
        body = {"mark": "paid", "who": ["p00001"]}
    if "/versions/" in route:
        body = {"conditions": []} if route.endswith("remove/") else {"greyscale": True}
    if route.endswith("changes/undo/"):
        body = {"change": Collection.objects.get(slug="food").mends.create().pk}
    if route.endswith("classifiers/delete/"):
        none = Predictions(*np.zeros((3, 0), int))
        new_classifier(none, collection=Collection.objects.get(slug="food"), name="mine").save()
        body = {"classifier": "mine"}
    if method == "delete" and route.endswith("models/"):
        Rater.objects.get_or_create(study=Study.objects.get(slug="food"), name="mine")
        path += "?model=mine"
    if method == "patch":
        body = {"slug": "meals"}
    statuses = {}
    for name, client in everyone.items():
        sent = (
            {"data": body, "content_type": "application/json"}
            if method in ("post", "patch")
            else {}
        )
        if method == "post" and route.endswith(("photos/", "predictions/", "search/", "batch/")):
            zipfile.ZipFile(content := io.BytesIO(), "w").close()
            sent = {"data": {"file": ContentFile(content.getvalue(), "upload.zip")}}
        with transaction.atomic():
            statuses[name] = getattr(client, method)(path, **sent).status_code
            transaction.set_rollback(True)
    assert set(statuses.values()) <= {200, 202, 204, 400, 401, 403, 404}, (path, statuses)
    return {name for name, status in statuses.items() if status < 300}


def test_no_route_is_missing_from_this_walk():
    routes = {
        (method, str(pattern.pattern))
        for pattern in urlpatterns[:-1]
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(getattr(pattern.callback, "view_class", None), method)
        or (method == "get" and not hasattr(pattern.callback, "view_class"))
    }

    assert routes == set(ALLOWED)


def test_an_unknown_route_is_not_found_in_json(client):
    assert client.post("/api/jobs/first/retry/").json()["detail"].startswith("There is no such")
    assert client.get("/api/studies").url == "/api/studies/"


def test_each_route_admits_exactly_its_roles(study, everyone):
    run_job(jobs.queue("consensus", None, study).pk)
    photo = study.collection.photos.filter(trials=None).first()
    apply(plan_decisions(study, {photo.pk: "kochbar" if "china" in photo.name else "xiachufang"}))
    assert {call: admitted(everyone, *call, exports(study)) for call in ALLOWED} == ALLOWED


def test_only_an_owner_gets_at_recruiter_ids(study, everyone):
    assert admitted(everyone, "get", f"{STUDY}participants/?recruiter_ids=true") == OWNER
    assert admitted(everyone, "post", f"{STUDY}export/", recruiter_ids=True) == OWNER
    for method, route in ALLOWED:
        if route.startswith(JOB):
            assert admitted(everyone, method, route, exports(study, recruiter_ids=True)) == OWNER
    assert b"WORKER7" not in everyone["owner"].get("/api/studies/food/participants/").content


def test_lists_leave_out_what_is_not_shared_and_so_do_errors(study, everyone):
    exports(study)
    outsider = everyone["outsider"]

    for route in ("studies", "collections", "jobs"):
        assert b"food" in everyone["analyst"].get(f"/api/{route}/").content
        assert b"food" not in outsider.get(f"/api/{route}/").content
    for route in ("studies", "collections"):
        hidden, absent = (outsider.get(f"/api/{route}/{slug}/") for slug in ("food", "none"))
        assert (hidden.status_code, hidden.content) == (404, absent.content)
