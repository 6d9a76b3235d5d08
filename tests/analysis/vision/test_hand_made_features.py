import colorsys
import math
import statistics
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy.cluster.vq import vq
from skimage import data
from skimage.feature import local_binary_pattern

from analysis.vision.catalogue import EVF_NAMES
from analysis.vision.colours import border_features, colour_histogram
from analysis.vision.evf import explicit_features
from analysis.vision.lbp import lbp_histogram
from analysis.vision.sift import fit_codebook, sift_descriptors, visual_words

small_pixels = arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3)))


def variance(values):
    return statistics.variance(values) if len(values) > 1 else 0


def slow_naturalness(colours):
    groups = {(25, 70, 0.76, 0.52): [], (95, 135, 0.81, 0.53): [], (185, 260, 0.43, 0.22): []}
    for colour in colours:
        hue, light, saturation = (round(float(x), 9) for x in colorsys.rgb_to_hls(*colour))
        for (first, last, *_), members in groups.items():
            if 0.2 <= light <= 0.8 and saturation > 0.1 and first <= round(360 * hue, 5) <= last:
                members.append(saturation)
    scores = [
        math.exp(-((statistics.mean(members) - mu) ** 2) / (2 * sigma**2))
        for (_, _, mu, sigma), members in groups.items()
        for _ in members
    ]
    return statistics.mean(scores) if scores else 0


def slow_evf(pixels):
    """The definitions, pixel by pixel."""
    height, width, _ = pixels.shape
    colours = [[Fraction(int(level), 255) for level in pixel] for pixel in pixels.reshape(-1, 3)]
    grey = pixels.sum(axis=2) / 765
    ratios = []
    for y, x in np.ndindex(height, width):
        if local := grey[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].mean():
            inside = 1 <= y <= height - 3 and 1 <= x <= width - 3
            around = inside and grey[y - 1, x] + grey[y + 1, x] + grey[y, x - 1] + grey[y, x + 1]
            ratios.append(abs(4 * grey[y, x] - around) / local if inside else 0.0)
    u = [r - g for r, g, _ in colours]
    v = [(r + g) / 2 - b for r, g, b in colours]
    chroma = [max(colour) - min(colour) for colour in colours]
    shares = [n / grey.size for n in Counter(round(85 * sum(c)) for c in colours).values()]
    return [
        statistics.mean(0.299 * r + 0.587 * g + 0.114 * b for r, g, b in colours),
        sum(ratios) / grey.size,
        variance(grey.ravel().tolist()),
        math.sqrt(variance(u) + variance(v))
        + 0.3 * math.hypot(statistics.mean(u), statistics.mean(v)),
        -sum(share * math.log2(share) for share in shares),
        sum(statistics.pvariance(channel) for channel in zip(*colours, strict=True)),
        math.sqrt(variance(ratios)),
        statistics.mean(chroma),
        math.sqrt(variance(chroma)),
        slow_naturalness(colours),
    ]


def scikit_lbp(picture):
    codes = local_binary_pattern(np.asarray(picture.convert("L")), 24, 8, "uniform")
    return np.bincount(codes.astype(int).ravel(), minlength=26) / codes.size


@given(small_pixels)
def test_evf_follows_the_definitions(pixels):
    expected = np.array(slow_evf(pixels), float)
    assert explicit_features(Image.fromarray(pixels)) == pytest.approx(expected, abs=1e-5)


def test_evf_follows_the_definitions_on_a_photo():
    pixels = data.astronaut()[::10, ::8]
    expected = np.array(slow_evf(pixels), float)
    assert explicit_features(Image.fromarray(pixels)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_flat_grey_has_only_brightness(level):
    features = explicit_features(Image.new("RGB", (40, 30), (level,) * 3))
    expected = dict.fromkeys(EVF_NAMES, 0) | {"brightness": level / 255}
    assert dict(zip(EVF_NAMES, features, strict=True)) == pytest.approx(expected, abs=1e-6)


@given(small_pixels)
def test_the_histogram_equals_numpys(pixels):
    counts = np.histogramdd(pixels.reshape(-1, 3), bins=8, range=[(0, 256)] * 3)[0].ravel()
    assert colour_histogram(Image.fromarray(pixels)) == pytest.approx(counts / counts.sum())


@given(small_pixels)
def test_lbp_equals_scikit_images_on_pictures_smaller_than_its_circle(pixels):
    picture = Image.fromarray(pixels)
    assert lbp_histogram(picture) == pytest.approx(scikit_lbp(picture), abs=0.02)


def test_lbp_equals_scikit_images_on_a_photo_of_several_bands():
    picture = Image.fromarray(data.astronaut()[:300])
    assert lbp_histogram(picture) == pytest.approx(scikit_lbp(picture), abs=1e-3)


def test_the_border_features_do_not_see_the_centre():
    picture = Image.fromarray(data.astronaut()[:100, :100])
    covered = picture.copy()
    covered.paste("red", (8, 8, 92, 92))
    assert (border_features(covered) == border_features(picture)).all()
    covered.paste("red", (0, 0, 92, 92))
    assert (border_features(covered) != border_features(picture)).any()


def test_visual_words_equal_scipys_vector_quantisation():
    descriptors = sift_descriptors(Image.fromarray(data.astronaut()))
    codebook = fit_codebook([descriptors], seed=0)
    nearest = vq(descriptors.astype(float), codebook.astype(float))[0]

    assert codebook.shape == (500, 128)
    assert visual_words(descriptors, codebook) == pytest.approx(
        np.bincount(nearest, minlength=500) / len(nearest)
    )


def test_visual_words_survive_a_quarter_turn_but_not_another_photo():
    photo, other = Image.fromarray(data.astronaut()), Image.fromarray(data.camera())
    found = [sift_descriptors(picture) for picture in (photo, photo.rotate(90), other)]
    codebook = fit_codebook(found[::2], seed=0)
    likeness = np.corrcoef([visual_words(descriptors, codebook) for descriptors in found])[0]
    assert likeness[1] > 0.8 > 0.3 > likeness[2]


def test_pictures_without_keypoints_have_500_empty_words():
    descriptors = sift_descriptors(Image.new("RGB", (1, 50)))
    assert visual_words(descriptors, fit_codebook([descriptors], seed=0)).tolist() == [0] * 500
