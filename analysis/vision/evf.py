"""The ten explicit visual features of San Pedro and Siersdorfer (2009), after OpenIMAJ.

The work is done on the 8-bit levels, so that a pixel exactly on a hue, saturation or
lightness limit falls on the same side of it on every machine.
"""

import math

import cv2
import numpy as np
from PIL import Image

# Lowest hue, highest hue, and the mean and spread of the saturation that looks natural.
SKIN = (25, 70, 0.76, 0.52)
GRASS = (95, 135, 0.81, 0.53)
SKY = (185, 260, 0.43, 0.22)


def explicit_features(picture: Image.Image) -> np.ndarray:
    """The features of an RGB picture, in the order of `catalogue.EVF_NAMES`."""
    red, green, blue = (np.asarray(band).astype(np.int16) for band in picture.split())
    count = red.size
    total = red + green + blue
    highest = np.maximum(np.maximum(red, green), blue)
    lowest = np.minimum(np.minimum(red, green), blue)
    means, variances = zip(*(_moments(band, 255) for band in (red, green, blue)), strict=True)
    u_mean, u_variance = _moments(red - green, 255)
    v_mean, v_variance = _moments(total - 3 * blue, 510)
    saturation, saturation_variance = _moments(highest - lowest, 255)
    sharpness, sharpness_variation = _sharpness(total)
    return np.array(
        [
            np.dot(means, (0.299, 0.587, 0.114)),
            sharpness,
            _moments(total, 765)[1],
            math.sqrt(u_variance + v_variance) + 0.3 * math.hypot(u_mean, v_mean),
            _entropy((total + 1) // 3),
            sum(variances) * (count - 1) / count,
            sharpness_variation,
            saturation,
            math.sqrt(saturation_variance),
            _naturalness(red, green, blue, highest, lowest),
        ],
        dtype=np.float32,
    )


def _moments(
    values: np.ndarray, scale: int = 1, mask: np.ndarray | None = None
) -> tuple[float, float]:
    """The mean and the sample variance of `values / scale`."""
    count = values.size if mask is None else np.count_nonzero(mask)
    mean, spread = (float(moment[0, 0]) / scale for moment in cv2.meanStdDev(values, mask=mask))
    return mean, spread**2 * count / (count - 1) if count > 1 else 0.0


def _entropy(levels: np.ndarray) -> float:
    counts = np.bincount(levels.ravel())
    shares = counts[counts > 0] / levels.size
    return float(shares @ np.log2(1 / shares))


def _sharpness(grey: np.ndarray) -> tuple[float, float]:
    """The mean and the spread of the Laplacian, relative to the local mean."""
    window = cv2.boxFilter(grey, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    ratio = np.zeros(grey.shape, np.float32)
    # OpenIMAJ's convolution leaves out the first row and column and the last two.
    inner = np.s_[1:-2, 1:-2]
    laplacian = cv2.Laplacian(grey, cv2.CV_16S)[inner]
    ratio[inner] = np.abs(laplacian) * np.float32(9) / np.maximum(window[inner], 1)
    variance = _moments(ratio, mask=(window != 0).view(np.uint8))[1]
    return _moments(ratio)[0], math.sqrt(variance)


def _naturalness(
    red: np.ndarray, green: np.ndarray, blue: np.ndarray, highest: np.ndarray, lowest: np.ndarray
) -> float:
    chroma = highest - lowest
    widest_chroma = 255 - np.abs(highest + lowest - 255)
    # Lightness from 0.2 to 0.8, and saturation above 0.1.
    kept = (widest_chroma >= 102) & (10 * chroma > widest_chroma)
    saturation = chroma.astype(np.float32) / np.maximum(widest_chroma, 1)
    sextants = np.where(
        highest == red,
        green - blue,
        np.where(highest == green, blue - red + 2 * chroma, red - green + 4 * chroma),
    )
    # Hue times chroma, in steps of five degrees, which keeps it a 16-bit whole number.
    hue = 12 * sextants
    score, pixels = 0.0, 0
    for first, last, ideal, spread in (SKIN, GRASS, SKY):
        group = kept & (hue >= first // 5 * chroma) & (hue <= last // 5 * chroma)
        count = int(np.count_nonzero(group))
        mean = cv2.mean(saturation, group.view(np.uint8))[0]
        score += count * math.exp(-((mean - ideal) ** 2) / (2 * spread**2))
        pixels += count
    return score / pixels if pixels else 0.0
