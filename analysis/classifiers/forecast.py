"""Telling the researcher early that the features will take long, and how long."""

from collections.abc import Callable
from time import monotonic

from labelling.lib.progress import Progress

SECONDS_WATCHED = 60  # chunks are finished in bursts, which would mislead over less
LONG_MINUTES = 5


def with_forecast(progress: Progress, announce: Callable[[str], None]) -> Progress:
    """The same progress, which once announces a long wait at the pace of this machine."""
    starts: dict[str, float] = {}
    judged: set[str] = set()

    def watch(stage: str, done: int, total: int) -> None:
        progress(stage, done, total)
        seconds = monotonic() - starts.setdefault(stage, monotonic())
        if stage.startswith("Features") and stage not in judged and seconds >= SECONDS_WATCHED:
            judged.add(stage)
            minutes = seconds / max(done, 1) * (total - done) / 60
            if minutes > LONG_MINUTES:
                announce(
                    f"At this pace, the features of {total:,} photos take about {_length(minutes)} "
                    "more, and then the classifiers are fitted. You can stop with Ctrl+C: the "
                    "same command goes on from the features that are stored by then."
                )

    return watch


def _length(minutes: float) -> str:
    return f"{minutes:.0f} minutes" if minutes < 120 else f"{minutes / 60:.1f} hours"
