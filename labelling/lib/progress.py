"""How long work tells its caller where it stands."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich import progress as rich

Progress = Callable[[str, int, int], None]
"""Called with the stage's name, the items done and the items in all."""


def silent(stage: str, done: int, total: int) -> None:
    """For callers that do not watch."""


@contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Bars on a terminal; in a log or a pipe, a line for each quarter of a stage."""
    if not sys.stderr.isatty():
        yield _Lines().show
        return
    bars = _Bars()
    try:
        yield bars.show
    finally:
        if bars.tasks:
            bars.display.stop()


class _Lines:
    def __init__(self) -> None:
        self.quarters: dict[str, int] = {}

    def show(self, stage: str, done: int, total: int) -> None:
        quarter = 4 * done // max(total, 1)
        if self.quarters.get(stage, 0) != quarter:
            self.quarters[stage] = quarter
            print(f"{stage}: {done}/{total}", file=sys.stderr, flush=True)


class _Bars:
    def __init__(self) -> None:
        self.tasks: dict[str, rich.TaskID] = {}

    @cached_property
    def display(self) -> "rich.Progress":
        """Made for the first bar, so that a command without one need not load Rich."""
        from rich import progress as rich
        from rich.console import Console

        return rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.MofNCompleteColumn(),
            rich.TimeRemainingColumn(elapsed_when_finished=True),
            console=Console(stderr=True, markup=False, highlight=False),
            transient=True,
            redirect_stdout=False,
        )

    def show(self, stage: str, done: int, total: int) -> None:
        if stage not in self.tasks:
            self.tasks[stage] = self.display.add_task(stage)
        self.display.update(self.tasks[stage], completed=done, total=total)
        # Between stages the bars step aside, so that a command can print.
        if done >= total:
            self.display.remove_task(self.tasks.pop(stage))
        if self.tasks:
            self.display.start()
        else:
            self.display.stop()
