"""What all charts are made of."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

WIDTH = 7.0
INK, MUTED = "#1f2530", "#5c6573"
# After Okabe and Ito, whose colours stay apart for colour-blind readers; shapes do in greyscale.
PALETTE = ["#1f6fb2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#8c6d31"]
MARKERS = "osD^vP*"
DASHED = {"color": MUTED, "linewidth": 0.8, "linestyle": (0, (3, 3)), "zorder": 1}


@dataclass(frozen=True)
class Chart:
    """`draw` fills a matplotlib figure of this size in inches."""

    draw: Callable[[Any], None]
    width: float = WIDTH
    height: float = 3.0


class Points(NamedTuple):
    value: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None

    def plain(self) -> np.ndarray:
        """Rows of value, low and high."""
        value = np.asarray(self.value, float)
        return np.array([value * np.nan if row is None else row for row in self], float)


def side_by_side(*charts: Chart) -> Chart:
    height = max(chart.height for chart in charts)
    return Chart(partial(_together, charts, (1, len(charts))), WIDTH, height)


def one_above_another(*charts: Chart) -> Chart:
    height = sum(chart.height for chart in charts)
    return Chart(partial(_together, charts, (len(charts), 1)), WIDTH, height)


def _together(charts: Sequence[Chart], shape: tuple[int, int], figure: Any) -> None:
    parts = figure.subfigures(*shape, squeeze=False, wspace=0.04, hspace=0.04)
    for chart, part in zip(charts, parts.flat, strict=True):
        chart.draw(part)


def wrapped(labels: Sequence[str], width: int, most_lines: int = 2) -> list[str]:
    wrapper = textwrap.TextWrapper(width, max_lines=most_lines, placeholder="…")
    return ["\n".join(wrapper.wrap(str(label))) for label in labels]


def shades(count: int) -> list[str]:
    """From light to dark, for ordered answers."""
    steps = np.linspace((198, 219, 239), (8, 48, 107), count).astype(int)
    return ["#{:02x}{:02x}{:02x}".format(*step) for step in steps]


def colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def marker(number: int) -> dict[str, Any]:
    return {"color": colour(number), "marker": MARKERS[number % len(MARKERS)], "markersize": 4.5}


def as_percent(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(value * 100, 6):zg}%")


def add_legend(figure: Any, axes: Any, least: int = 2) -> None:
    handles = axes.containers or [line for line in axes.lines if line.get_marker() != "None"]
    if len(handles) >= least:
        names = wrapped([handle.get_label() for handle in handles], 36, 1)
        room = figure.bbox.width / figure.dpi / (0.45 + 0.065 * max(map(len, names)))
        figure.legend(handles, names, loc="outside upper right", ncols=max(1, int(room)))
