"""Colour features: the histogram of a whole picture, and the look of its border alone."""

import cv2
import numpy as np
from PIL import Image

BORDER_SHARE = 0.08


def colour_histogram(picture: Image.Image) -> np.ndarray:
    """The share of pixels in each of 8 x 8 x 8 RGB bins; blue runs fastest."""
    return _histogram(np.asarray(picture), bins=8)


def border_features(picture: Image.Image) -> np.ndarray:
    """Colour and grain of the picture's four edges, which seldom show its subject."""
    pixels = np.asarray(picture)
    rows = max(1, round(picture.height * BORDER_SHARE))
    columns = max(1, round(picture.width * BORDER_SHARE))
    edges = [pixels[:rows], pixels[-rows:], pixels[:, :columns], pixels[:, -columns:]]
    parts = [_histogram(np.concatenate([edge.reshape(-1, 1, 3) for edge in edges]), bins=4)]
    for edge in edges:
        grain = cv2.Laplacian(cv2.cvtColor(edge, cv2.COLOR_RGB2GRAY), cv2.CV_32F)
        parts += [*cv2.meanStdDev(edge), np.abs(grain).mean(keepdims=True)]
    return np.concatenate([part.ravel() for part in parts], dtype=np.float32)


def _histogram(pixels: np.ndarray, bins: int) -> np.ndarray:
    counts = cv2.calcHist([pixels], [0, 1, 2], None, [bins] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()
