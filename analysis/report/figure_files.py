"""A figure that is laid out, as PNG and as PDF. Importing this loads matplotlib."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_pdf import PdfFile, RendererPdf
from PIL import Image

# Run-length coding loses nothing, takes a third of the usual time, and makes files that for
# photos are as small and for charts a fifth larger.
QUICK_PNG: dict[str, Any] = {"compress_type": zlib.Z_RLE}
POINTS_PER_INCH = 72


def write_png(figure: Any, path: Path) -> None:
    figure.canvas.draw()
    pixels = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    pixels.save(path, dpi=(figure.dpi, figure.dpi), **QUICK_PNG)


class _PdfFile(PdfFile):
    def _writePng(self, img: Any) -> Any:
        """matplotlib has no setting for how photos are compressed, which was half of a gallery's
        time. Should it drop this method, the photos are only slower again."""
        img.encoderinfo = QUICK_PNG
        return super()._writePng(img)  # type: ignore[misc]


def write_pdf(figure: Any, path: Path) -> None:
    """As `savefig` does, which takes no file class of ours. The figure is of no use afterwards."""
    photo_dpi, (width, height) = figure.dpi, figure.get_size_inches()
    figure.dpi = POINTS_PER_INCH
    file = _PdfFile(path, metadata={"CreationDate": None})
    try:
        file.newPage(width, height)
        renderer = RendererPdf(file, photo_dpi, height, width)
        figure.draw(renderer)
        renderer.finalize()
        file.finalize()
    finally:
        file.close()
