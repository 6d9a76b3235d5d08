from contextvars import Context

import psutil
import pytest

from analysis.report import charts, painters
from analysis.report.painters import Job, drawing_meanwhile
from labelling.lib.progress import silent

CHART = charts.bars(["a"], {"": [1]}, "Answers")


def with_new_painters(work):
    """Not those that the tests share."""
    return Context().run(work)


@pytest.mark.parametrize(("count", "worth_loading"), [(0, 6), (1, 6), (1, 1)])
def test_every_figure_is_saved_whoever_draws_it(tmp_path, monkeypatch, count, worth_loading):
    monkeypatch.setattr(painters, "PAINTERS", count)
    monkeypatch.setattr(painters, "FIGURES_WORTH_LOADING", worth_loading)
    told = []

    def draw_three():
        with drawing_meanwhile(lambda *step: told.append(step)) as draw:
            for name in "abc":
                draw(Job(CHART, tmp_path / name, ""))

    with_new_painters(draw_three)

    assert len({(tmp_path / f"{name}.pdf").read_bytes() for name in "abc"}) == 1
    assert told[-1] == ("Drawing figures", 3, 3)


def test_a_painter_that_dies_costs_no_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(painters, "PAINTERS", 1)
    before = set(psutil.Process().children())

    def draw_one():
        with drawing_meanwhile(silent) as draw:
            (painter,) = set(psutil.Process().children()) - before
            painter.kill()
            draw(Job(CHART, tmp_path / "a", ""))

    with_new_painters(draw_one)

    assert {path.name for path in tmp_path.iterdir()} == {"a.png", "a.pdf"}


def test_a_painters_error_reaches_the_caller(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"), drawing_meanwhile(silent) as draw:
        draw(Job(CHART, tmp_path / "absent/a", ""))


def test_after_a_failure_nothing_more_is_written(tmp_path):
    (failed := tmp_path / "failed").mkdir()
    with pytest.raises(ZeroDivisionError), drawing_meanwhile(silent) as draw:
        for number in range(20):
            draw(Job(CHART, failed / str(number), ""))
        raise ZeroDivisionError
    written = set(failed.iterdir())

    with drawing_meanwhile(silent) as draw:
        draw(Job(CHART, tmp_path / "later", ""))

    assert set(failed.iterdir()) == written
    assert len(written) < 40
