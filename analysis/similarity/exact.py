"""Rankings in double precision, with ties decided by the order of the input.

A score and the number of its photo or dish are packed into one integer key. Keys never tie,
so the largest keys of a row are the ranking, however they are found.
"""

import numpy as np

from analysis.similarity.scan import DEPTH, Scan
from analysis.similarity.space import ROWS_AT_ONCE, Space, mean_of_best, spans

SCORE_STEP = 2.0**-36  # closer cosines are a tie: far above rounding error, far below meaning
ID_BITS = 25
LAST_ID = 2**ID_BITS - 1
ABSENT = -2.0  # below every cosine


def to_keys(scores: np.ndarray, ids: np.ndarray) -> np.ndarray:
    return (np.rint(scores / SCORE_STEP).astype(np.int64) << ID_BITS) + (LAST_ID - ids)


def leading(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ids and scores of each row's first DEPTH places. Empty places are -1 and -inf.

    `keys` is shuffled in place.
    """
    width = min(DEPTH, keys.shape[1])
    keys.partition(-width, axis=1)
    first = np.sort(keys[:, -width:], axis=1)[:, ::-1]
    ids, scores = np.full((len(keys), DEPTH), -1), np.full((len(keys), DEPTH), ABSENT)
    ids[:, :width], scores[:, :width] = LAST_ID - (first & LAST_ID), (first >> ID_BITS) * SCORE_STEP
    return np.where(scores > ABSENT, ids, -1), np.where(scores > ABSENT, scores, -np.inf)


def leading_dishes(space: Space, rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The first other dishes for each row, given its score for every dish."""
    scores[np.arange(len(rows)), space.dish[rows]] = ABSENT
    return leading(to_keys(scores, space.dish_ids))[0]


def all_scores(space: Space, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' cosines with every photo, and their keys."""
    queries = space.precise(rows)
    scores = np.empty((len(rows), space.count))
    keys = np.empty(scores.shape, np.int64)
    for columns in spans(0, space.count, ROWS_AT_ONCE // 4):
        block = queries @ space.precise(columns).T
        block[rows[:, None] == np.arange(columns.start, columns.stop)] = ABSENT
        scores[:, columns], keys[:, columns] = block, to_keys(block, space.photo_ids[columns])
    return scores, keys


def rank_rows(space: Space, rows: np.ndarray) -> dict[str, np.ndarray]:
    """What a Scan finds, for a few rows and beyond doubt. Keyed like the fields of Neighbours."""
    scores, keys = all_scores(space, rows)
    own = np.arange(len(rows)), space.dish[rows]
    dish_keys = np.maximum.reduceat(keys, space.starts[:-1], axis=1)
    ranks = 1 + np.count_nonzero(keys > dish_keys[own][:, None], axis=1)
    dish_keys[own] = to_keys(np.array([ABSENT]), np.array([0]))
    best_photos, best_scores = leading(dish_keys)
    top_five = mean_of_best(space.panel(0, len(space.sizes)).best_scores(scores))
    return {
        "photos": leading(keys)[0],
        "first_hit_rank": np.where(space.sizes[space.dish[rows]] > 1, ranks, 0),
        "by_best": np.where(best_photos >= 0, space.dish_of_photo[best_photos], -1),
        "best_scores": best_scores,
        "by_top_five": leading_dishes(space, rows, top_five),
    }


def first_hit_ranks(scan: Scan) -> np.ndarray:
    """The rank of each row's first hit, once its rivals are put in order; 0 without a hit."""
    space = scan.space
    pairs = np.concatenate(scan.rivals, axis=1)
    rows, columns = pairs[:, scan.rival_counts[pairs[0]] > 1]
    scores = np.empty(len(rows))
    for part in spans(0, len(rows), ROWS_AT_ONCE):
        scores[part] = np.vecdot(space.precise(rows[part]), space.precise(columns[part]))
    keys = to_keys(scores, space.photo_ids[columns])
    same = space.dish[rows] == space.dish[columns]
    hit_keys = np.full(space.count, np.iinfo(np.int64).min)
    np.maximum.at(hit_keys, rows[same], keys[same])
    ranks = 1 + scan.ahead + np.bincount(rows[keys > hit_keys[rows]], minlength=space.count)
    return np.where(space.sizes[space.dish] > 1, ranks, 0)
