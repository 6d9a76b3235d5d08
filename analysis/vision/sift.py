"""A bag of visual words over SIFT descriptors (Lowe, 2004)."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image

WORDS = 500
CODEBOOK_DESCRIPTORS = 100 * WORDS


def sift_descriptors(picture: Image.Image) -> np.ndarray:
    """One row of 128 bytes per keypoint; a flat picture has none."""
    _, descriptors = cv2.SIFT.create().detectAndCompute(np.asarray(picture.convert("L")), None)
    return np.empty((0, 128), np.uint8) if descriptors is None else descriptors.astype(np.uint8)


def fit_codebook(descriptors: Sequence[np.ndarray], seed: int) -> np.ndarray:
    """Up to 500 k-means centres of the training photos' descriptors.

    The centres are rounded to bytes, which makes every distance to them exact in float32:
    all machines then choose the same words.
    """
    from sklearn.cluster import KMeans

    pooled = np.concatenate(descriptors)
    drawn = np.random.default_rng(seed).permutation(len(pooled))[:CODEBOOK_DESCRIPTORS]
    distinct = np.unique(pooled[drawn].view("V128")).view(np.uint8).reshape(-1, 128)
    if len(distinct) <= WORDS:
        return distinct
    clusters = KMeans(WORDS, init="random", n_init=1, max_iter=10, random_state=seed % 2**32)
    return clusters.fit(distinct.astype(np.float32)).cluster_centers_.round().astype(np.uint8)


def visual_words(descriptors: np.ndarray, codebook: np.ndarray) -> np.ndarray:
    """The share of a picture's descriptors that lie nearest to each of the 500 words."""
    if not len(descriptors) or not len(codebook):
        return np.zeros(WORDS, np.float32)
    centres = codebook.astype(np.float32)
    distances = (centres**2).sum(axis=1) - 2 * descriptors.astype(np.float32) @ centres.T
    counts = np.bincount(distances.argmin(axis=1), minlength=WORDS)
    return (counts / len(descriptors)).astype(np.float32)
