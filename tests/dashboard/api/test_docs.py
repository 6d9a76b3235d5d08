"""The examples of docs/api.md, as they stand there."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from analysis.jobs.work import run_job
from dashboard.api.tokens import issue_token
from tests.builders import answer, begin, make_study, take_part

PAGE = Path(__file__).resolve().parents[3] / "docs" / "api.md"


def examples(language):
    return "\n".join(re.findall(f"```{language}\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))


@pytest.fixture(autouse=True)
def demo(live_server, transactional_db, admin_user, monkeypatch):
    study = make_study("demo")
    take_part(study, "us")
    take_part(study, "us", right=False)
    take_part(study, "china", comment="饺子")
    answer(begin(study, "china"), 3, right=False)
    monkeypatch.setenv("BLINDTASTE_URL", live_server.url)
    monkeypatch.setenv("BLINDTASTE_TOKEN", issue_token(admin_user))


def test_the_python_examples_read_a_study_and_download_its_export(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.jobs.control.send", run_job)
    monkeypatch.chdir(tmp_path)

    exec(examples("python"), names := {})

    assert dict(names["answers"].groupby("arm")["correct"].mean()) == {"china": 1, "us": 0.5}
    assert "responses.parquet" in zipfile.ZipFile("demo-export.zip").namelist()


def test_the_r_example_reads_a_study_over_several_pages():
    needs = ["Rscript", "-e", "library(httr)"]
    if not shutil.which("Rscript") or subprocess.run(needs, capture_output=True).returncode:
        pytest.skip("needs R with httr")
    script = examples("r").replace('table, "/")', 'table, "/?page_size=3")')

    printed = subprocess.run(["Rscript", "-"], input=script, text=True, capture_output=True)

    assert re.findall(r"(\w+) +([\d.]+)\n", printed.stdout) == [("china", "1.0"), ("us", "0.5")]
