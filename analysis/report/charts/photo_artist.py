"""A photo in a figure. Import this only while drawing, as it loads matplotlib."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from PIL import Image, ImageOps


class PhotoArtist(Artist):
    """Fits a photo into a box, given as (left, bottom) and (right, top) on the axes.

    `imshow` scales an image as floating-point numbers, which took a third of a gallery's time.
    Pillow scales it here, once for both formats.
    """

    def __init__(self, photo: Image.Image, corners: list[tuple[int, int]]) -> None:
        super().__init__()
        self.photo, self.corners = photo, corners
        self.scaled: Image.Image | None = None
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        lower_left, upper_right = self.get_transform().transform(self.corners)
        width, height = (upper_right - lower_left) * renderer.get_image_magnification()
        size = max(1, round(width)), max(1, round(height))
        if self.scaled is None or self.scaled.size != size:
            self.scaled = ImageOps.pad(self.photo, size, color="white").convert("RGBA")
        context = renderer.new_gc()
        # Renderers take the bottom row first.
        renderer.draw_image(context, *lower_left, np.array(self.scaled)[::-1])
        context.restore()
