"""The look of all figures, and saving one."""

import logging
import threading
import warnings
from pathlib import Path
from typing import Any

from analysis.report import fonts
from analysis.report.charts import INK, MUTED, PALETTE, Chart

DPI = 200
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": "#b9bec6",
    "axes.labelcolor": MUTED,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    # A fixed height spares matplotlib measuring every label again for each title.
    "axes.titley": 1.0,
    "grid.color": "#e6e8eb",
    "grid.linewidth": 0.6,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.frameon": False,
    "legend.handlelength": 1.0,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.4,
    "pdf.compression": 3,
    # TrueType. Publishers reject the default, Type 3.
    "pdf.fonttype": 42,
}
# matplotlib's settings belong to the process, and several threads may be writing reports.
_drawing = threading.Lock()


def prepare() -> None:
    """Load matplotlib and the usual font, ahead of the first figure."""
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    import matplotlib.backends.backend_agg
    import matplotlib.figure  # noqa: F401

    import analysis.report.figure_files  # noqa: F401

    fonts.needed_for("a")


def save(chart: Chart, stem: Path, mark: str = "") -> None:
    """Write the chart as PNG and PDF. `mark` is stamped on it, so that it travels with the file."""
    prepare()
    from matplotlib import rc_context, rcParamsDefault
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from analysis.report.figure_files import write_pdf, write_png

    # A chart is plain data, so its repr holds all its words.
    families, missing = fonts.needed_for(repr(chart))
    if missing:
        mark = f"{mark} No font here has U+{min(missing):04X}. Install one, and report again."
    style = {**rcParamsDefault, **STYLE, "backend": "agg", "font.family": families}
    with _drawing, rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        margin = 0.18 if mark else 0
        figure = Figure((chart.width, chart.height + margin), DPI, layout="constrained")
        FigureCanvasAgg(figure)
        chart.draw(figure)
        engine: Any = figure.get_layout_engine()
        below = margin / (chart.height + margin)
        engine.set(rect=(0, below, 1, 1 - below))
        # Laid out once here, where each format would otherwise do it again.
        engine.execute(figure)
        figure.set_layout_engine(None)
        if mark:
            figure.text(0.995, below / 4, mark, ha="right", size=7.5, color="#a3431b")
        write_png(figure, Path(f"{stem}.png"))
        write_pdf(figure, Path(f"{stem}.pdf"))
