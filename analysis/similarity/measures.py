"""Retrieval measures and overlaps, after Gupta et al. (2026), arXiv:2610.37867.

Each is computed per photo, averaged within its dish, and then over dishes. A photo for which a
measure is undefined is left out of that measure alone, and it remains a neighbour to others.
"""

import numpy as np
import pandas as pd

from analysis.similarity.dishes import Dishes
from analysis.similarity.neighbours import Neighbours
from analysis.similarity.scan import KS


def share(part: np.ndarray | int, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, and NaN where `whole` is 0."""
    return part / np.where(whole > 0, whole, np.nan)


def by_dish(values: np.ndarray, dishes: Dishes) -> pd.Series:
    return pd.Series(values).groupby(dishes.of_photo).mean()


def in_family(neighbour_dishes: np.ndarray, dishes: Dishes) -> np.ndarray:
    """Whether each photo's neighbouring dishes are known to be of its family."""
    theirs = np.where(neighbour_dishes >= 0, dishes.family_codes[neighbour_dishes], -1)
    return (theirs >= 0) & (theirs == dishes.family_codes[dishes.of_photo, None])


def retrieval_by_dish(found: Neighbours, dishes: Dishes) -> pd.DataFrame:
    """A row per k and dish: precision, recall, mrr and family, NaN where undefined."""
    partners = dishes.sizes[dishes.of_photo] - 1
    has_family = dishes.family_codes[dishes.of_photo] >= 0
    hit = (found.photos >= 0) & (dishes.of_photo[found.photos] == dishes.of_photo[:, None])
    related = in_family(found.by_best, dishes)
    tables = []
    for k in KS:
        hits = hit[:, :k].sum(axis=1)
        measures = {
            "precision": share(hits, (partners > 0) * min(k, len(hits) - 1)),
            "recall": share(hits, partners),
            "mrr": share(np.ones(len(hits)), found.first_hit_rank),
            "family": share(related[:, :k].sum(axis=1), has_family * min(k, len(dishes.names) - 1)),
        }
        means = {name: by_dish(values, dishes) for name, values in measures.items()}
        tables.append(pd.DataFrame({"k": k, "dish": dishes.names, "photos": dishes.sizes, **means}))
    return pd.concat(tables, ignore_index=True)


def retrieval(per_dish: pd.DataFrame) -> pd.DataFrame:
    """The mean over dishes of `retrieval_by_dish`, for each k and any representation."""
    keys = [column for column in ("representation", "k") if column in per_dish]
    measures = ["precision", "recall", "mrr", "family"]
    return per_dish.groupby(keys, sort=False)[measures].mean().reset_index()


def agreement(first: np.ndarray, second: np.ndarray) -> dict[str, np.ndarray]:
    """For each row of two neighbour lists: the share that both hold, and their Jaccard index."""
    length = (first >= 0).sum(axis=1)
    common = ((first[:, :, None] == second[:, None, :]).any(axis=2) & (first >= 0)).sum(axis=1)
    return {"overlap": share(common, length), "jaccard": share(common, 2 * length - common)}


def mean_agreement(first: np.ndarray, second: np.ndarray, dishes: Dishes) -> dict[str, float]:
    return {
        name: by_dish(values, dishes).mean() for name, values in agreement(first, second).items()
    }
