"""Photos with their predicted and true ingredients side by side."""

import io
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from analysis.report.charts.parts import INK, MUTED, WIDTH, Chart, wrapped

RIGHT = "#00704f"
ROW_INCHES, LINE = 1.1, 0.135
COLUMNS = (1.2, 4.15)


class Exhibit(NamedTuple):
    jpeg: bytes
    title: str
    predicted: Sequence[str]
    true: Sequence[str]


def gallery(exhibits: Sequence[Exhibit]) -> Chart:
    return Chart(partial(_draw, list(exhibits)), WIDTH, ROW_INCHES * len(exhibits) + 0.3)


def _draw(exhibits: list[Exhibit], figure: Any) -> None:
    from PIL import Image, ImageOps

    limits = {"xlim": (0, WIDTH), "ylim": (ROW_INCHES * len(exhibits), -0.25)}
    axes = figure.add_subplot(frame_on=False, xticks=[], yticks=[], **limits)
    write = partial(axes.text, va="top", size=7.5, in_layout=False)
    for left, head in zip(COLUMNS, ("Predicted", "True"), strict=True):
        write(left, -0.22, head, size=10)
    for number, (jpeg, title, predicted, true) in enumerate(exhibits):
        top = number * ROW_INCHES
        photo = ImageOps.pad(Image.open(io.BytesIO(jpeg)), (200, 200), color="white")
        axes.imshow(photo, extent=(0, 1, top + 1, top), interpolation="none")
        write(COLUMNS[0], top, wrapped([title], 95, 1)[0], size=8.5, color=INK)
        both = [name for name in predicted if name in true]
        for left, names, mark in zip(COLUMNS, (predicted, true), ("Wrong", "Missed"), strict=True):
            line = top + 0.2
            others = [name for name in names if name not in both]
            for label, part, colour in (("Right", both, RIGHT), (mark, others, MUTED)):
                if part:
                    text = wrapped([f"{label}: {', '.join(part)}"], 54, 3)[0]
                    write(left, line, text, color=colour)
                    line += LINE * len(text.splitlines())
