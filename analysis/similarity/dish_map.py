"""A map on which dishes that look alike lie close together."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from analysis.report.charts.parts import Chart, marker

STEPS = 200
MOST_IN_LEGEND = 12


def lay_flat(cosines: np.ndarray) -> np.ndarray:
    """Points in the plane whose distances follow the dishes' (metric scaling, by SMACOF)."""
    from sklearn.manifold import smacof

    distances = np.sqrt(np.maximum(2 - 2 * cosines, 1e-12))
    np.fill_diagonal(distances, 0)
    return smacof(distances, n_init=1 + 100 // len(cosines), max_iter=STEPS, random_state=0)[0]


def dish_map(cosines: np.ndarray, names: Sequence[str], families: Sequence[str]) -> Chart:
    return Chart(partial(_draw, cosines, list(names), list(families)), height=5.6)


def _draw(cosines: np.ndarray, names: list[str], families: list[str], figure: Any) -> None:
    points = lay_flat(cosines)
    axes = figure.add_subplot(xticks=[], yticks=[], frame_on=False, aspect="equal")
    axes.margins(0.1, 0.06)
    groups = list(dict.fromkeys(families))
    size = 7 if len(names) <= 60 else 4
    handles = [
        axes.plot(
            *points[np.array(families) == family].T,
            linestyle="",
            **marker(number) | {"markersize": size},
        )[0]
        for number, family in enumerate(groups)
    ]
    if any(groups) and len(groups) <= MOST_IN_LEGEND:
        labels = [family[:30] or "no family" for family in groups]
        figure.legend(handles, labels, loc="outside right center")
    # A name is left out where it would cover another; a letter is about this wide on the map.
    letter = np.ptp(points, axis=0).max() * size / 560
    taken = np.empty((0, 3))
    for (x, y), name in zip(points, (name[:24] for name in names), strict=True):
        half = letter * len(name) / 2
        for side in (1, -1):
            line = y + side * 2.2 * letter
            near = (abs(taken[:, 0] - x) < taken[:, 2] + half) & (
                abs(taken[:, 1] - line) < 2 * letter
            )
            if not near.any():
                axes.text(x, line, name, size=size, ha="center", va="center", in_layout=False)
                taken = np.vstack([taken, [x, line, half]])
                break
