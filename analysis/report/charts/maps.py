"""Photos at their places on a map."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from analysis.report.charts.parts import PALETTE, WIDTH, Chart, wrapped

MOST_NAMED = 60
# With more room than photos, clusters and gaps stay in sight.
CELLS_PER_PHOTO = 2.5
FEWEST_CELLS_ACROSS, SHEET_PIXELS = 7, 1400


def photo_map(places: np.ndarray, names: Sequence[str], pictures: Mapping[int, Path]) -> Chart:
    """`places` has a row for each name, of which two columns are drawn at one scale. `pictures`,
    by row, move to the nearest free cell of a grid, so that none hides another."""
    flat = np.pad(places[:, :2], ((0, 0), (0, 2 - min(2, places.shape[1]))))
    flat = (flat - flat.min(axis=0)) / (np.ptp(flat, axis=0).max() or 1)
    tallness = float(np.clip(flat[:, 1].max(), 0.45, 1))
    flat[:, 1] += (tallness - flat[:, 1].max()) / 2
    if pictures:
        return Chart(partial(_pictured, flat, dict(pictures), tallness), WIDTH, WIDTH * tallness)
    labels = wrapped(names, 24, 1) if len(names) <= MOST_NAMED else []
    return Chart(partial(_dotted, flat, labels), WIDTH, WIDTH * tallness)


def _dotted(places: np.ndarray, labels: list[str], figure: Any) -> None:
    axes = figure.add_subplot(frame_on=False, xticks=[], yticks=[], aspect="equal")
    axes.scatter(*places.T, s=12, color=PALETTE[0], linewidths=0)
    axes.margins(0.1)
    for label, place in zip(labels, places, strict=False):
        axes.annotate(label, place, (3, 3), textcoords="offset points", size=6.5)


def _pictured(places: np.ndarray, pictures: dict[int, Path], tallness: float, figure: Any) -> None:
    from PIL import Image, ImageOps
    from scipy.optimize import linear_sum_assignment

    from analysis.report.charts.photo_artist import PhotoArtist

    across = math.ceil(math.sqrt(CELLS_PER_PHOTO * len(pictures) / tallness))
    across = max(across, FEWEST_CELLS_ACROSS)
    down, side = round((across - 1) * tallness) + 1, SHEET_PIXELS // across
    wanted = np.column_stack([places[:, 0], tallness - places[:, 1]]) * (across - 1)
    cells = np.indices((across, down)).reshape(2, -1).T
    moves = ((wanted[list(pictures), None] - cells) ** 2).sum(axis=2)
    sheet = Image.new("RGB", (across * side, down * side), "white")
    for path, cell in zip(pictures.values(), cells[linear_sum_assignment(moves)[1]], strict=True):
        with Image.open(path) as photo:
            small = ImageOps.pad(photo.convert("RGB"), (side - 4, side - 4), color="white")
        sheet.paste(small, (int(cell[0]) * side + 2, int(cell[1]) * side + 2))
    axes = figure.add_subplot(xlim=(0, across), ylim=(0, down), aspect=1)
    axes.set_axis_off()
    axes.add_artist(PhotoArtist(sheet, [(0, 0), (across, down)]))
