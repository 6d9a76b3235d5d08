"""The kinds of figure.

A chart is a recipe that a worker process draws, so it holds plain data and a module-level
function. Nothing here imports matplotlib or pandas: each process loads only what it needs.
"""

import io
import math
import textwrap
from collections.abc import Callable, Mapping, Sequence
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
    draw = partial(_dots, _wrapped(labels, 42), values, reference, percent, log)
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
            axes.hlines(y, low, high, color=_colour(number), linewidth=1.3)
            axes.plot(value, y, linestyle="", label=name, **_marker(number))
        if reference is not None:
            axes.axvline(reference, **DASHED)
        if log:
            _log_axis(axes)
        if percent:
            left, right = axes.get_xlim()
            axes.set_xlim(max(left, -0.02), min(right, 1.02))
            _percent(axes.xaxis)
    _legend(figure, axes)


def _log_axis(axes: Any) -> None:
    from matplotlib import ticker

    axes.set_xscale("log")
    left, right = np.clip(axes.get_xlim(), 0.01, 100)
    axes.set_xlim(min(left, 0.7), max(right, 1.5))
    steps = (1,) if right / left > 300 else (1, 2, 5) if right / left > 12 else (1, 1.5, 2, 3, 5, 7)
    axes.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.xaxis.set_major_formatter("{x:g}")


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
    draw = partial(_bars, _wrapped(labels, 42), values, axis_title, percent, stacked, colours)
    legend = 0.3 if stacked and len(series) > 1 else 0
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
        _percent(axes.xaxis)
    elif all((values % 1 == 0).all() for values in series.values()):
        axes.xaxis.get_major_locator().set_params(integer=True)
    _legend(figure, axes)


def histogram(
    shares: ArrayLike, steps: int, x_title: str, y_title: str, reference: float | None = None
) -> Chart:
    """How many of `shares` lie nearest to each multiple of 1 / `steps`."""
    counts = np.bincount(np.rint(np.asarray(shares) * steps).astype(int), minlength=steps + 1)
    return Chart(partial(_histogram, counts, x_title, y_title, reference), WIDTH, 2.3)


def _histogram(
    counts: np.ndarray, x_title: str, y_title: str, reference: float | None, figure: Any
) -> None:
    axes = _plane(figure, x_title, y_title)
    axes.bar(np.linspace(0, 1, len(counts)), counts, 0.85 / (len(counts) - 1))
    if reference is not None:
        axes.axvline(reference, **DASHED | {"color": INK})
    axes.yaxis.get_major_locator().set_params(integer=True)
    _percent(axes.xaxis)


def lines(
    series: Mapping[str, tuple[ArrayLike, Points]],
    x_title: str,
    y_title: str,
    percent: bool = False,
    diagonal: bool = False,
) -> Chart:
    """`percent` makes the y axis run from 0 to 100%; `diagonal` does so for x, and draws y = x."""
    values = {name: (np.asarray(x, float), y.plain()) for name, (x, y) in series.items()}
    return Chart(partial(_lines, values, x_title, y_title, percent, diagonal))


def _lines(
    series: dict[str, tuple[np.ndarray, np.ndarray]],
    x_title: str,
    y_title: str,
    percent: bool,
    diagonal: bool,
    figure: Any,
) -> None:
    axes = _plane(figure, x_title, y_title)
    for number, (name, (x, (value, low, high))) in enumerate(series.items()):
        axes.vlines(x, low, high, color=_colour(number), linewidth=1)
        axes.plot(x, value, linewidth=1.3, label=name, **_marker(number))
    if percent:
        axes.set_ylim(-0.02, 1.02)
        _percent(axes.yaxis)
    if diagonal:
        axes.plot([0, 1], [0, 1], **DASHED)
        _percent(axes.xaxis)
    elif len(places := {float(at) for x, _ in series.values() for at in x}) <= 10:
        axes.set_xticks(sorted(places))
    _legend(figure, axes)


def heat_maps(
    panels: Mapping[str, ArrayLike],
    rows: Sequence[str],
    columns: Sequence[str],
    row_title: str = "",
    column_title: str = "",
    signed: bool = False,
) -> Chart:
    """Shares from 0 to 1, or `signed` values from -1 to 1, on one scale for all panels."""
    across = min(len(panels), 3 if len(columns) <= 5 else 2 if len(columns) <= 18 else 1)
    if across == 3 and len(panels) == 4:
        across = 2
    down = math.ceil(len(panels) / across)
    cell = min(0.62, 5.5 / (across * len(columns)))
    slanted = len(columns) > 5 or max(map(len, " ".join(columns).split() or [""])) > cell * 18
    names = _wrapped(rows, 16 if cell > 0.4 else 30, 2 if cell > 0.4 else 1)
    heads = _wrapped(columns, 24, 1) if slanted else _wrapped(columns, int(cell * 18), 3)
    values = {title: np.asarray(panel, float) for title, panel in panels.items()}
    grid = _Grid(across, down, cell, slanted, signed, row_title, column_title)
    below = 0.3 + (0.055 * max(map(len, heads)) if slanted else 0.4)
    height = down * (cell * len(rows) + 0.35) + below
    width = min(WIDTH, across * (cell * len(columns) + 0.2) + 1.5)
    return Chart(partial(_heat_maps, values, names, heads, grid), max(width, 3.5), height)


class _Grid(NamedTuple):
    across: int
    down: int
    cell: float
    slanted: bool
    signed: bool
    row_title: str
    column_title: str


def _heat_maps(
    panels: dict[str, np.ndarray], rows: list[str], columns: list[str], grid: _Grid, figure: Any
) -> None:
    size = float(np.clip(grid.cell * 42, 3, 8))
    colours = {"cmap": "RdBu" if grid.signed else "Blues", "vmin": -grid.signed, "vmax": 1}
    for number, (title, values) in enumerate(panels.items()):
        axes = figure.add_subplot(grid.down, grid.across, number + 1, frame_on=False)
        axes.pcolormesh(values, edgecolors="white", linewidth=grid.cell * 2, **colours)
        axes.set(title=_wrapped([title], 84 // grid.across, 1)[0], xticks=[], yticks=[])
        axes.invert_yaxis()
        if number % grid.across == 0:
            axes.set_yticks(np.arange(len(rows)) + 0.5, rows, size=size)
            axes.set_ylabel(grid.row_title)
        if number + grid.across >= len(panels):
            turn = 90 if grid.slanted else 0
            axes.set_xticks(np.arange(len(columns)) + 0.5, columns, size=size, rotation=turn)
            axes.set_xlabel(grid.column_title)
        # In a large matrix only the cells that matter get their number.
        shown = np.abs(values) >= (0 if len(columns) <= 8 else 0.2 if grid.signed else 0.1)
        for row, column in np.argwhere(shown & (grid.cell > 0.12)):
            _write_cell(axes, row, column, values[row, column], grid)


def _write_cell(axes: Any, row: int, column: int, value: float, grid: _Grid) -> None:
    roomy = grid.cell > 0.3
    text = f"{value:z.{1 + roomy}f}" if grid.signed else f"{value * 100:.0f}" + "%" * roomy
    look = {"color": "white" if abs(value) > 0.6 else INK, "size": min(9, grid.cell * 34)}
    place = {"ha": "center", "va": "center", "in_layout": False}
    axes.text(column + 0.5, row + 0.5, text.replace("-", "−"), **look, **place)


def photo_grid(pictures: Sequence[tuple[bytes, str]], across: int = 6) -> Chart:
    down = math.ceil(len(pictures) / across)
    return Chart(partial(_photo_grid, list(pictures), across, down), WIDTH, down * 1.65)


def _photo_grid(pictures: list[tuple[bytes, str]], across: int, down: int, figure: Any) -> None:
    from PIL import Image, ImageOps

    # One picture on one pair of axes draws several times faster than axes for each.
    step, side, drop = 232, 220, 330
    sheet = Image.new("RGB", (step * across, drop * down), "white")
    axes = figure.add_subplot(frame_on=False, xticks=[], yticks=[])
    for number, (jpeg, caption) in enumerate(pictures):
        left, top = number % across * step + 6, number // across * drop + 6
        photo = ImageOps.pad(Image.open(io.BytesIO(jpeg)), (side, side), color="white")
        sheet.paste(photo, (left, top))
        text = "\n".join(_wrapped(caption.splitlines()[:4], 28, 1))
        axes.text(left, top + side + 8, text, size=5.5, va="top", in_layout=False)
    axes.imshow(sheet, interpolation="none")


def _wrapped(labels: Sequence[str], width: int, most_lines: int = 2) -> list[str]:
    wrapper = textwrap.TextWrapper(width, max_lines=most_lines, placeholder="…")
    return ["\n".join(wrapper.wrap(str(label))) for label in labels]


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


def _plane(figure: Any, x_title: str, y_title: str) -> Any:
    axes = figure.add_subplot(xlabel=x_title, ylabel=y_title)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="y")
    return axes


def _offset(number: int, count: int) -> float:
    return (number - (count - 1) / 2) * 0.72 / count


def shades(count: int) -> list[str]:
    """From light to dark, for ordered answers."""
    steps = np.linspace((198, 219, 239), (8, 48, 107), count).astype(int)
    return ["#{:02x}{:02x}{:02x}".format(*step) for step in steps]


def _colour(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def _marker(number: int) -> dict[str, Any]:
    return {"color": _colour(number), "marker": MARKERS[number % len(MARKERS)], "markersize": 4.5}


def _percent(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(value * 100, 6):zg}%")


def _legend(figure: Any, axes: Any) -> None:
    handles = axes.containers or [line for line in axes.lines if line.get_marker() != "None"]
    if len(handles) > 1:
        names = _wrapped([handle.get_label() for handle in handles], 36, 1)
        room = figure.bbox.width / figure.dpi / (0.45 + 0.065 * max(map(len, names)))
        figure.legend(handles, names, loc="outside upper right", ncols=max(1, int(room)))
