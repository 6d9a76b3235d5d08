import sys

import pytest

from labelling.lib.progress import terminal_progress


def test_a_log_gets_a_line_for_each_quarter(capsys):
    with terminal_progress() as progress:
        for done in range(11):
            progress("Reading [photos]", done, 10)

    lines = capsys.readouterr().err.splitlines()
    assert lines == [f"Reading [photos]: {done}/10" for done in (3, 5, 8, 10)]


def test_a_terminal_gets_a_bar_and_its_cursor_back_after_a_failure(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    hide_cursor, show_cursor = "\x1b[?25l", "\x1b[?25h"

    with pytest.raises(KeyboardInterrupt), terminal_progress() as progress:
        progress("Reading [photos]", 13, 40)
        raise KeyboardInterrupt

    shown = capsys.readouterr().err
    assert "Reading [photos]" in shown
    assert "13/40" in shown
    assert shown.rindex(show_cursor) > shown.rindex(hide_cursor)
