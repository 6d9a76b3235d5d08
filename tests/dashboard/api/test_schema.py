import pytest
import schemathesis
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from analysis import jobs
from analysis.jobs.work import run_job
from dashboard.api.tokens import issue_token
from tests.builders import take_part
from tests.exports import add_predictions


def test_the_schema_is_valid_and_nothing_in_it_was_guessed(client):
    validate_schema(client.get("/api/schema/").json())

    assert not GENERATOR_STATS


@pytest.fixture
def served(live_server, transactional_db, study, admin_user, tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.jobs.control.send", lambda *job_ids: None)
    add_predictions(study.collection, tmp_path, any="us")
    take_part(study)
    return live_server.url, issue_token(admin_user)


def test_generated_requests_meet_no_server_error_and_answers_fit_the_schema(served, study, client):
    address, token = served
    schema = schemathesis.openapi.from_dict(client.get("/api/schema/").json())
    checks = [not_a_server_error, response_schema_conformance]
    answered = set()

    @settings(max_examples=3)
    @given(st.data())
    def fuzz(operation, real, data):
        known = {name: value for name, value in real.items() if f"{{{name}}}" in operation.path}
        case = data.draw(operation.as_strategy())
        case.path_parameters = (case.path_parameters or {}) | known
        response = case.call_and_validate(address, headers=bearer, checks=checks)
        if response.status_code < 300:
            answered.add(operation.label)

    bearer = {"Authorization": f"Bearer {token}"}
    operations = [found.ok() for found in schema.get_all_operations()]
    for operation in operations:
        run_job((job := jobs.queue("export", None, study)).pk)
        real = {"slug": "food", "number": job.pk, "name": "food-export.zip"}
        fuzz(operation, real)

    assert answered >= {each.label for each in operations if each.label.startswith("GET")}


def test_the_docs_page_works_from_our_own_host_alone(served, browser):
    address, _ = served
    page, hosts, complaints = browser.new_page(), set(), []
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    page.on("console", lambda line: line.type == "error" and complaints.append(line.text))

    page.goto(f"{address}/api/docs/")
    page.get_by_text("The export's responses table.").click()
    page.get_by_role("button", name="Try it out").wait_for()

    assert (hosts, complaints) == ({address.split("/")[2]}, [])
