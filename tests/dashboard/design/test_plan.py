"""The dashboard and the API give the command's plan."""

import io

import pytest
from django.core.management import call_command
from rest_framework.test import APIClient

from analysis.models import Job
from tests.dashboard.helpers import run_last_job


def printed(*arguments):
    call_command("plan", *arguments, stdout=(out := io.StringIO()))
    return " ".join(out.getvalue().split())


def test_the_page_shows_what_the_command_prints(owner, study):
    form = owner.open("plan", study.slug)

    form.press("Work it out", quotas="50, 1000", accuracy="80", difference="10")

    page = owner.open("job", run_last_job().pk)
    assert "Participants 150 3,000 Answers 1,350 27,000" in page.text
    options = "--quota 50 1000 --accuracy 0.8 --difference 0.1"
    assert printed(study.slug, *options.split()) in page.text


def test_the_form_as_it_comes_plans_the_studys_own_quota(owner, study):
    owner.open("plan", study.slug).press("Work it out")

    assert printed(study.slug) in owner.open("job", run_last_job().pk).text


@pytest.mark.parametrize("quotas", ["1,000", "50,100", "0", "many", "1 " * 11])
def test_quotas_that_could_be_misread_are_refused(owner, study, quotas):
    page = owner.open("plan", study.slug).press("Work it out", quotas=quotas)

    assert "whole numbers with spaces" in page.errors
    assert not Job.objects.exists()


def test_the_api_has_the_table_in_the_jobs_outcome(owner, study):
    (api := APIClient()).force_authenticate(owner.user)

    api.post(f"/api/studies/{study.slug}/plan/", {"quotas": [7], "photo_icc": 0.2}, "json")

    outcome = api.get(f"/api/jobs/{run_last_job().pk}/").json()["outcome"]
    assert (outcome["columns"], outcome["rows"][0]) == (["7"], ["Participants", ["21"]])
    assert outcome["notes"][0] in printed(study.slug, "--quota", "7", "--photo-icc", "0.2")
