"""The kinds of figure.

A chart is a recipe that a worker process draws, so it holds plain data and a module-level
function. Making one imports neither matplotlib nor pandas: each process
loads only what it needs.
"""

from analysis.report.charts.grids import heat_maps, photo_grid
from analysis.report.charts.maps import photo_map
from analysis.report.charts.parts import (
    INK,
    MUTED,
    PALETTE,
    WIDTH,
    Chart,
    Points,
    one_above_another,
    shades,
    side_by_side,
)
from analysis.report.charts.planes import histogram, lines, ranked
from analysis.report.charts.rows import bars, dot_panels, dots

__all__ = [
    "INK",
    "MUTED",
    "PALETTE",
    "WIDTH",
    "Chart",
    "Points",
    "bars",
    "dot_panels",
    "dots",
    "heat_maps",
    "histogram",
    "lines",
    "one_above_another",
    "photo_grid",
    "photo_map",
    "ranked",
    "shades",
    "side_by_side",
]
