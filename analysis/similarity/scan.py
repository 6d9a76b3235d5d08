"""One pass over all pairs of photos, tile by tile, in single precision.

Cosine is symmetric, so each tile serves its rows and its columns, which halves the products.
Whatever rounding could have decided is marked, for `exact` to settle.
"""

from threading import Lock

import cv2
import numpy as np

from analysis.similarity.space import BEST_PHOTOS, Panel, Space, mean_of_best, spans

KS = (1, 5, 10)
DEPTH = max(KS)
MOST_RIVALS = 32  # with more near-ties than this, scoring the whole row again is cheaper


def cells(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like np.nonzero, which is ten times slower on two dimensions."""
    return np.divmod(np.flatnonzero(mask), mask.shape[1])


class Leaders:
    """Each row's highest scores so far. One beyond DEPTH is kept, to see how close it came."""

    def __init__(self, rows: int) -> None:
        self.scores = np.full((rows, DEPTH + 1), -np.inf, np.float32)
        self.ids = np.full((rows, DEPTH + 1), -1, np.int32)
        self._lock = Lock()

    def offer(self, rows: slice, scores: np.ndarray, first_id: int) -> None:
        kept = DEPTH + 1
        better = scores > self.scores[rows, -1:]
        if np.count_nonzero(better) > 2 * kept * len(scores):
            better &= scores >= np.partition(scores, -kept, axis=1)[:, -kept, None]
        row, column = cells(better)
        if not len(row):
            return
        touched, firsts, counts = np.unique(row, return_index=True, return_counts=True)
        line = np.repeat(np.arange(len(touched)), counts)
        place = kept + np.arange(len(row)) - firsts[line]
        pool = np.full((len(touched), kept + counts.max()), -np.inf, np.float32)
        ids = np.full(pool.shape, -1, np.int32)
        pool[line, place], ids[line, place] = scores[row, column], first_id + column
        touched += rows.start
        with self._lock:
            pool[:, :kept], ids[:, :kept] = self.scores[touched], self.ids[touched]
            order = np.argsort(-pool, axis=1)[:, :kept]
            self.scores[touched] = np.take_along_axis(pool, order, axis=1)
            self.ids[touched] = np.take_along_axis(ids, order, axis=1)

    def too_close(self, depths: tuple[int, ...], tolerance: float) -> np.ndarray:
        """The rows in which rounding may have decided who is among the first k."""
        last_in, first_out = self.scores[:, np.subtract(depths, 1)], self.scores[:, depths]
        return np.count_nonzero(first_out > last_in - tolerance, axis=1) > 0


class Scan:
    """Call `within` for every panel, and only then `between` for every pair. Thread-safe."""

    def __init__(self, space: Space, tile_side: int) -> None:
        self.space = space
        self.tile_cells = tile_side**2
        # Rounding error grows with the root of the number of terms added. This is some ten
        # standard deviations of the error between two scores, where they are largest.
        self.tolerance = float(np.finfo(np.float32).eps * (space.dimensions**0.5 / 2 + 8))
        self.photos = Leaders(space.count)
        self.dishes_by_best = Leaders(space.count)
        self.dishes_by_top_five = Leaders(space.count)
        # The first hit is a photo's nearest of its own dish. Others score clearly above it
        # (`ahead`), clearly below, or too near to tell (`rivals`, which include the hit itself).
        self.first_hit = np.empty(space.count, np.float32)
        self.ahead = np.zeros(space.count, np.int64)
        self.rival_counts = np.zeros(space.count, np.int64)
        self.rivals = [np.empty((2, 0), np.int64)]
        self._lock = Lock()

    def within(self, panel: Panel) -> None:
        own_dish = self.space.dish
        for rows in self._row_spans(panel, panel):
            tile = self.space.quick[rows] @ self.space.quick[panel.photos].T
            np.fill_diagonal(tile[:, rows.start - panel.photos.start :], -np.inf)
            same = own_dish[rows, None] == own_dish[panel.photos]
            first_hit = tile.max(axis=1, where=same, initial=-np.inf)
            self.first_hit[rows] = np.where(first_hit > -np.inf, first_hit, np.inf)
            best = self._take_photos(rows, panel, tile)
            best[:, np.arange(len(tile)), own_dish[rows] - panel.dishes.start] = -np.inf
            self._take_dishes(rows, panel, best)

    def between(self, first: Panel, second: Panel) -> None:
        """`first` is the earlier panel, so if it takes several tiles it is a single dish."""
        parts = []
        for rows in self._row_spans(first, second):
            tile = self.space.quick[rows] @ self.space.quick[second.photos].T
            mirrored = cv2.transpose(tile)
            self._take_dishes(rows, second, self._take_photos(rows, second, tile))
            part = first if rows == first.photos else Panel(rows, first.dishes, [len(tile)])
            parts.append(self._take_photos(second.photos, part, mirrored))
            if len(parts) > 1:
                parts = [np.sort(np.concatenate(parts), axis=0)[-BEST_PHOTOS:]]
        self._take_dishes(second.photos, first, parts[0])

    def doubtful_rows(self) -> np.ndarray:
        return np.flatnonzero(
            self.photos.too_close(KS, self.tolerance)
            | self.dishes_by_best.too_close(KS, self.tolerance)
            | self.dishes_by_top_five.too_close((DEPTH,), self.tolerance)
            | (self.rival_counts > MOST_RIVALS)
        )

    def _row_spans(self, rows: Panel, columns: Panel) -> list[slice]:
        step = max(self.tile_cells // sum(columns.sizes), round(self.tile_cells**0.5 / 4), 1)
        return list(spans(rows.photos.start, rows.photos.stop, step))

    def _take_photos(self, rows: slice, panel: Panel, tile: np.ndarray) -> np.ndarray:
        self.photos.offer(rows, tile, panel.photos.start)
        self._count_ahead(rows, panel, tile)
        return panel.best_scores(tile)

    def _take_dishes(self, rows: slice, panel: Panel, best: np.ndarray) -> None:
        self.dishes_by_best.offer(rows, best.max(axis=0), panel.dishes.start)
        self.dishes_by_top_five.offer(rows, mean_of_best(best), panel.dishes.start)

    def _count_ahead(self, rows: slice, panel: Panel, tile: np.ndarray) -> None:
        first_hit = self.first_hit[rows]
        row, column = cells(tile >= (first_hit - self.tolerance)[:, None])
        clear = tile[row, column] > first_hit[row] + self.tolerance
        ahead = np.bincount(row[clear], minlength=len(tile))
        row, column = row[~clear], column[~clear]
        with self._lock:
            self.ahead[rows] += ahead
            self.rival_counts[rows] += np.bincount(row, minlength=len(tile))
            pairs = np.stack([rows.start + row, panel.photos.start + column])
            self.rivals.append(pairs[:, self.rival_counts[pairs[0]] <= MOST_RIVALS])
