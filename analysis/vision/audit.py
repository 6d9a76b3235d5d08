"""How well the class can be told from what is not the subject of the photo."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from analysis.vision.fitting import fit
from analysis.vision.scores import score

LOOKALIKE_COSINE = 0.95
BLOCK_ROWS = 1024
DESCRIPTIONS = {
    "original_size": "the original's width and height",
    "shape": "the original's shape",
    "file_size": "the original's size in bytes",
    "jpeg_quality": "the original's JPEG quality",
    "file_facts": "all of these together, with the file format",
    "border": "the border of the framed photo alone",
}


def cue_columns(
    sizes: np.ndarray, file_bytes: np.ndarray, quality: np.ndarray, formats: np.ndarray
) -> dict[str, np.ndarray]:
    """The facts about each original as feature sets; `sizes` holds width and height."""
    cues = {
        "original_size": sizes,
        "shape": sizes[:, :1] / sizes[:, 1:],
        "file_size": file_bytes[:, None],
        "jpeg_quality": quality[:, None],
    }
    bytes_per_pixel = file_bytes / sizes.prod(axis=1)
    kinds = formats[:, None] == np.unique(formats)
    return cues | {"file_facts": np.column_stack([*cues.values(), bytes_per_pixel, kinds])}


def audit_cue(
    train: np.ndarray, labels: np.ndarray, folds: np.ndarray, test: np.ndarray, truth: np.ndarray
) -> dict[str, Any]:
    """A forest's accuracy from one cue, beside that of always naming the commonest class."""
    result = score(truth, fit("rf", train, labels, folds, test).labels)
    chance = float(np.unique(truth, return_counts=True)[1].max() / len(truth))
    return result._asdict() | {"chance": chance, "shortcut": (result.ci_low or 0) > chance}


def lookalikes(embeddings: np.ndarray, classes: np.ndarray) -> Iterator[tuple[int, int]]:
    """Pairs of rows in different classes that a backbone can hardly tell apart.

    A row is paired only with its closest match in the classes after its own.
    """
    order = np.argsort(classes, kind="stable")
    rows = embeddings[order]
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    starts = np.unique(classes[order], return_index=True)[1].tolist()
    for start, end in pairwise(starts):
        for first in range(start, end, BLOCK_ROWS):
            cosines = rows[first : min(first + BLOCK_ROWS, end)] @ rows[end:].T
            for row in np.flatnonzero(cosines.max(axis=1) >= LOOKALIKE_COSINE):
                yield int(order[first + row]), int(order[end + cosines[row].argmax()])
