import pytest

from benchmarks.serving.machine import Machine


def test_behind_https_djangos_deployment_checks_find_nothing(tmp_path):
    machine = Machine(tmp_path / "home", BLINDTASTE_URL="https://study.example.org/")

    assert "no issues" in machine.run("check", "--deploy", "--fail-level", "WARNING")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BLINDTASTE_URL", "study.example.org"),
        ("BLINDTASTE_URL", "https://example.org/study"),
        ("BLINDTASTE_WEB_WORKERS", "0"),
        ("BLINDTASTE_S3_BUCKET", "photos"),
        ("DATABASE_URL", "mysql://me:hunter2@localhost/study"),
        ("DATABASE_URL", "postgres://me:hunter2#@localhost/study"),
        ("DATABASE_URL", "hunter2"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(tmp_path, name, value):
    result = Machine(tmp_path / "home", **{name: value}).attempt("serve")

    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert name in line
    assert "hunter2" not in line
