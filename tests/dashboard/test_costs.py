"""What the pages cost the server that also serves participants."""

import subprocess
import sys

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import resolve

from analysis.classifiers.prediction_import import import_predictions
from analysis.coding import work
from analysis.models import Classifier
from benchmarks.dashboard_steps import ONCE, REPEATED
from dashboard.access import log
from dashboard.access.roles import set_role
from dashboard.urls import urlpatterns
from labelling.assignment.runs import find_run
from tests.builders import answer, begin, expire, make_study
from tests.dashboard.helpers import Researcher, add_code, finished_job, from_prolific, furnish, url

MOST_QUERIES = 26


def count_queries(client, addresses):
    counts = {}
    for address in addresses:
        client.get(address)
        with CaptureQueriesContext(connection) as queries:
            client.get(address)
        counts[address] = len(queries)
    return counts


def grow(study, world, numbers):
    owner, coder = world.team["owner"].user, world.team["coder"].user
    for n in numbers:
        person = from_prolific(study, f"{n:024x}", comment=f"comment {n}", response_ms=100)
        expire(answer(begin(study, "china"), n))
        code = add_code(study, f"code {n}")
        for trial in person.trials.all():
            work.code_comment(owner, trial, [code])
            work.code_comment(coder, trial, [code] if trial.position > 2 else [])
        Researcher(f"colleague{n}", study, "analyst")
        set_role(make_study(f"study{n}", quota=1, opened=False), owner, "owner")
        set_role(make_study(f"twin{n}", study.collection, opened=False), owner, "owner")
        for kind in ("export", "batch"):
            finished_job(kind, "file.zip", study=study, user=owner, run=find_run(study))
        finished_job("search", "file.zip", collection_slug="food", user=owner)
        log.changed(owner, study, "Something")
        log.changed(owner, study.collection, "Something")


def test_no_page_asks_more_of_the_database_as_the_study_grows(db, tmp_path):
    study = make_study(quota=6)
    world = furnish(study)
    addresses = [url("index"), *(world.address(p) for p in urlpatterns if p.name != "invitation")]
    counts = []
    for numbers in ([1], [2, 3, 4, 5]):
        grow(study, world, numbers)
        rows = [f"m{n},{photo},us" for n in numbers for photo in study.collection.photos.all()]
        (tmp_path / "p.csv").write_text("\n".join(["classifier,image,label", *rows]))
        import_predictions(study.collection, tmp_path / "p.csv")
        counts.append(count_queries(world.team["owner"].client, addresses))

    assert Classifier.objects.count() == 5
    assert counts[0] == counts[1]
    assert {address: n for address, n in counts[1].items() if n > MOST_QUERIES} == {}


def test_the_benchmark_times_every_route():
    steps = [*ONCE, *(step for steps in REPEATED.values() for step in steps(0))]
    paths = [step.path.format(job=1, comment=1, code=1).partition("?")[0] for step in steps]

    timed = {resolve(f"/admin/{path}").url_name for path in paths}

    # Accepting an invitation takes the time that hashing a password is meant to take.
    assert {pattern.name for pattern in urlpatterns} - timed == {"invitation"}


def test_loading_the_dashboard_loads_no_heavy_library():
    code = """
import django, sys
django.setup()
from django.urls import reverse
reverse("admin:live", args=["any"])
print(sorted({"pandas", "scipy", "matplotlib", "sklearn", "torch", "cv2"} & set(sys.modules)))
"""
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )

    assert loaded.stdout.strip() == "[]"
