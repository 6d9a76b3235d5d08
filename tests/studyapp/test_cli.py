import os
import subprocess
import sys
from pathlib import Path

import pytest

MANAGE = Path(__file__).parents[2] / "manage.py"


@pytest.fixture
def blindtaste(tmp_path):
    def run(*arguments, python=(), **variables):
        environment = os.environ | {"BLINDTASTE_HOME": str(tmp_path / "home")} | variables
        environment.pop("DJANGO_SETTINGS_MODULE", None)
        command = [sys.executable, *python, MANAGE, *arguments]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True, cwd=tmp_path
        )

    return run


def test_help_lists_our_commands_without_starting_django_or_writing(blindtaste, tmp_path):
    shown = blindtaste("--help", python=["-X", "importtime"])

    assert "import_images" in shown.stdout
    assert "django" not in shown.stderr
    assert blindtaste("links", "--help").returncode == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "variables", "message"),
    [
        (["open_stdy"], {}, "Did you mean open_study?"),
        (["open_study", "food"], {}, "There is no study 'food'"),
        (["links", "food"], {"BLINDTASTE_URL": "example.org"}, "BLINDTASTE_URL is 'example.org'"),
    ],
)
def test_a_failure_is_one_message_and_no_traceback(blindtaste, arguments, variables, message):
    failed = blindtaste(*arguments, **variables)

    assert (failed.returncode, len(failed.stderr.splitlines())) == (1, 1)
    assert message in failed.stderr
