"""Charts made of cells: matrices and photos."""

import io
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analysis.report.charts.parts import (
    INK,
    WIDTH,
    Chart,
    wrapped,
)

PHOTOS_ACROSS = 6


def heat_maps(
    panels: Mapping[str, ArrayLike],
    rows: Sequence[str],
    columns: Sequence[str],
    row_title: str = "",
    column_title: str = "",
    signed: bool = False,
) -> Chart:
    """Shares from 0 to 1, or `signed` values from -1 to 1, on one scale for all panels."""
    across = min(len(panels), 3 if len(columns) <= 5 else 2 if len(columns) <= 21 else 1)
    if across == 3 and len(panels) == 4:
        across = 2
    down = math.ceil(len(panels) / across)
    cell = min(0.62, 5.5 / (across * len(columns)))
    slanted = len(columns) > 5 or max(map(len, " ".join(columns).split() or [""])) > cell * 18
    names = wrapped(rows, 16 if cell > 0.4 else 30, 2 if cell > 0.4 else 1)
    heads = wrapped(columns, 24, 1) if slanted else wrapped(columns, int(cell * 18), 3)
    # A title is no wider than its panel, of which an inch holds about 12 letters.
    titles = wrapped(list(panels), max(12, int(cell * len(columns) * 12)), 4)
    values = [np.asarray(panel, float) for panel in panels.values()]
    grid = _Grid(across, down, cell, slanted, signed, row_title, column_title)
    below = 0.3 + (0.055 * max(map(len, heads)) if slanted else 0.4)
    above = 0.35 + 0.17 * max(title.count("\n") for title in titles)
    height = down * (cell * len(rows) + above) + below
    width = min(WIDTH, across * (cell * len(columns) + 0.2) + 1.5)
    return Chart(partial(_heat_maps, titles, values, names, heads, grid), max(width, 3.5), height)


class _Grid(NamedTuple):
    across: int
    down: int
    cell: float
    slanted: bool
    signed: bool
    row_title: str
    column_title: str


def _heat_maps(
    titles: list[str],
    panels: list[np.ndarray],
    rows: list[str],
    columns: list[str],
    grid: _Grid,
    figure: Any,
) -> None:
    size = float(np.clip(grid.cell * 42, 3, 8))
    colours = {"cmap": "RdBu" if grid.signed else "Blues", "vmin": -grid.signed, "vmax": 1}
    for number, (title, values) in enumerate(zip(titles, panels, strict=True)):
        axes = figure.add_subplot(grid.down, grid.across, number + 1, frame_on=False)
        axes.pcolormesh(values, edgecolors="white", linewidth=grid.cell * 2, **colours)
        axes.set(title=title, xticks=[], yticks=[])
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
    if grid.signed:
        text = f"{value:z.2f}" if roomy else f"{value:z.1f}"
    else:
        text = f"{value:.0%}" if roomy else f"{value * 100:.0f}"
    look = {"color": "white" if abs(value) > 0.6 else INK, "size": min(9, grid.cell * 34)}
    place = {"ha": "center", "va": "center", "in_layout": False}
    axes.text(column + 0.5, row + 0.5, text.replace("-", "−"), **look, **place)


def photo_grid(pictures: Sequence[tuple[bytes, str]]) -> Chart:
    """JPEG files with their captions."""
    down = math.ceil(len(pictures) / PHOTOS_ACROSS)
    return Chart(partial(_photo_grid, list(pictures), down), WIDTH, down * 1.65)


def _photo_grid(pictures: list[tuple[bytes, str]], down: int, figure: Any) -> None:
    from PIL import Image

    from analysis.report.charts.photo_artist import PhotoArtist

    # All photos are on one pair of axes, which draws several times faster than axes for each.
    step, side, drop = 232, 220, 330
    axes = figure.add_subplot(xlim=(0, step * PHOTOS_ACROSS), ylim=(drop * down, 0), aspect=1)
    axes.set_axis_off()
    for number, (jpeg, caption) in enumerate(pictures):
        row, column = divmod(number, PHOTOS_ACROSS)
        left, top = column * step + 6, row * drop + 6
        corners = [(left, top + side), (left + side, top)]
        axes.add_artist(PhotoArtist(Image.open(io.BytesIO(jpeg)), corners))
        text = "\n".join(wrapped(caption.splitlines()[:4], 28, 1))
        axes.text(left, top + side + 8, text, size=5.5, va="top", in_layout=False)
