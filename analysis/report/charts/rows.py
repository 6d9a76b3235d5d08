"""Charts with a row for each label."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from analysis.report.charts.parts import (
    DASHED,
    PALETTE,
    WIDTH,
    Chart,
    Points,
    add_legend,
    as_percent,
    colour,
    marker,
    wrapped,
)


def dots(
    labels: Sequence[str],
    series: Mapping[str, Points],
    axis_title: str,
    reference: float | None = None,
    percent: bool = False,
    log: bool = False,
) -> Chart:
    """A row per label, with each series' value and interval, and a line at `reference`."""
    return dot_panels(labels, {axis_title: series}, reference, percent, log)


def dot_panels(
    labels: Sequence[str],
    panels: Mapping[str, Mapping[str, Points]],
    reference: float | None = None,
    percent: bool = False,
    log: bool = False,
) -> Chart:
    """Several sets of `dots` by their axis titles, which share the labels and the legend."""
    values = {
        title: {name: points.plain() for name, points in series.items()}
        for title, series in panels.items()
    }
    draw = partial(_dots, wrapped(labels, 42), values, reference, percent, log)
    return Chart(draw, WIDTH, _height(len(labels), max(map(len, values.values()))))


def _dots(
    labels: list[str],
    panels: dict[str, dict[str, np.ndarray]],
    reference: float | None,
    percent: bool,
    log: bool,
    figure: Any,
) -> None:
    for place, (title, series) in enumerate(panels.items()):
        axes = _rows(figure, labels, title, place, len(panels))
        for row in range(1, len(labels), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f4f5f7", linewidth=0, zorder=0)
        for number, (name, (value, low, high)) in enumerate(series.items()):
            y = np.arange(len(labels)) + _offset(number, len(series))
            axes.hlines(y, low, high, color=colour(number), linewidth=1.3)
            axes.plot(value, y, linestyle="", label=name, **marker(number))
        if reference is not None:
            axes.axvline(reference, **DASHED)
        if log:
            _log_axis(axes, np.array([points[0] for points in series.values()]))
        if percent:
            left, right = axes.get_xlim()
            axes.set_xlim(max(left, -0.02), min(right, 1.02))
            as_percent(axes.xaxis)
    add_legend(figure, axes)


def _log_axis(axes: Any, values: np.ndarray) -> None:
    """Every value is in sight, but an endless interval is cut off."""
    from matplotlib import ticker

    axes.set_xscale("log")
    left, right = np.clip(axes.get_xlim(), *_reach(values))
    axes.set_xlim(min(left, 0.7), max(right, 1.5))
    steps = (1,) if right / left > 300 else (1, 2, 5) if right / left > 12 else (1, 1.5, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")


def _reach(values: np.ndarray) -> tuple[float, float]:
    return np.nanmin(values / 2, initial=0.01), np.nanmax(values * 2, initial=100)


def bars(
    labels: Sequence[str],
    series: Mapping[str, ArrayLike],
    axis_title: str,
    percent: bool = False,
    stacked: bool = False,
    colours: Sequence[str] = PALETTE,
) -> Chart:
    """A row per label, with a bar for each series."""
    values = {name: np.asarray(row, float) for name, row in series.items()}
    draw = partial(_bars, wrapped(labels, 42), values, axis_title, percent, stacked, colours)
    legend = 0.3 if stacked else 0
    return Chart(draw, WIDTH, _height(len(labels), 1 if stacked else len(series)) + legend)


def _bars(
    labels: list[str],
    series: dict[str, np.ndarray],
    axis_title: str,
    percent: bool,
    stacked: bool,
    colours: Sequence[str],
    figure: Any,
) -> None:
    axes = _rows(figure, labels, axis_title)
    y, left = np.arange(len(labels)), np.zeros(len(labels))
    for number, (name, values) in enumerate(series.items()):
        look = {"label": name, "color": colours[number % len(colours)], "edgecolor": "white"}
        if stacked:
            axes.barh(y, values, 0.7, left, **look)
            left = left + np.nan_to_num(values)
        else:
            place, thickness = y + _offset(number, len(series)), 0.72 / len(series)
            axes.barh(place, values, thickness, **look)
    if percent:
        as_percent(axes.xaxis)
    elif all((values % 1 == 0).all() for values in series.values()):
        axes.xaxis.get_major_locator().set_params(integer=True)
    add_legend(figure, axes, least=1 if stacked else 2)


def _height(rows: int, series: int) -> float:
    legend = 0.25 * math.ceil(series / 4) if series > 1 else 0
    return min(0.6 + legend + rows * max(0.27, 0.11 * series + 0.08), 20)


def _rows(figure: Any, labels: list[str], title: str, place: int = 0, panels: int = 1) -> Any:
    axes = figure.add_subplot(1, panels, place + 1, xlabel=title, ylim=(len(labels) - 0.5, -0.5))
    own = [] if place else labels
    axes.set_yticks(range(len(own)), own, linespacing=0.9)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x")
    return axes


def _offset(number: int, count: int) -> float:
    return (number - (count - 1) / 2) * 0.72 / count
