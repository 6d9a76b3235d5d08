"""One way to get any feature set from pictures."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

from analysis.vision.backbones import load_backbone
from analysis.vision.colours import border_features, colour_histogram
from analysis.vision.embedding import Embed
from analysis.vision.evf import explicit_features
from analysis.vision.lbp import lbp_histogram
from analysis.vision.sift import sift_descriptors, visual_words

# Each core has pictures of its own to work on, so OpenCV's threads would only get in the way.
cv2.setNumThreads(1)


def extractor(source: str, codebook: bytes = b"", revision: str = "", precision: str = "") -> Embed:
    """A function from RGB pictures to float32 rows, for a source as `source_of` gives it."""
    centres = np.frombuffer(codebook, np.uint8).reshape(-1, 128)
    hand_made: dict[str, Callable[[Image.Image], np.ndarray]] = {
        "evf": explicit_features,
        "histogram": colour_histogram,
        "lbp": lbp_histogram,
        "sift": lambda picture: visual_words(sift_descriptors(picture), centres),
        "border": border_features,
    }
    if source in hand_made:
        return lambda pictures: np.stack([hand_made[source](picture) for picture in pictures])
    return load_backbone(source, revision, precision)
