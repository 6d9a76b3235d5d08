"""Time all retrieval measures beside faiss's exact top ten and beside sorting each row.

    python benchmarks/similarity.py                              # 30,000 vectors, all methods
    python benchmarks/similarity.py --photos 200000 --save DIR  # files for `similarity evaluate`

The vectors are generated: dishes of unequal size, in families, with enough noise that P@10 is
near the paper's. Where another method runs too, its figures must equal ours.
"""

import argparse
import resource
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.similarity.dishes import Dishes
from analysis.similarity.measures import retrieval, retrieval_by_dish
from analysis.similarity.neighbours import find_neighbours
from analysis.similarity.space import spans
from analysis.vision.cores import cores


def generate(photos, dimensions, dish_count, signal, seed):
    rng = np.random.default_rng(seed)
    family = rng.integers(0, 45, dish_count)
    centres = rng.normal(size=(dish_count, dimensions))
    centres += 0.4 * rng.normal(size=(45, dimensions))[family]
    weights = rng.lognormal(0, 0.5, dish_count)
    dish = rng.choice(dish_count, photos, p=weights / weights.sum())
    vectors = rng.standard_normal((photos, dimensions), dtype=np.float32)
    for rows in spans(0, photos, 4096):
        vectors[rows] += signal * centres[dish[rows]]
    return vectors, Dishes.from_labels([f"d{d}" for d in dish], [f"f{f}" for f in family[dish]])


def save(folder, vectors, dishes):
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "vectors.npy", vectors)
    labels = pd.DataFrame({"dish": dishes.names, "family": dishes.families})
    labels.iloc[dishes.of_photo].to_csv(folder / "labels.csv", index=False)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def over_dishes(values, dishes):
    return pd.Series(values).groupby(dishes.of_photo).mean().mean()


def blindtaste(vectors, dishes):
    table = retrieval(retrieval_by_dish(find_neighbours(vectors, dishes.of_photo), dishes))
    return table.set_index("k").loc[10].to_dict()


def faiss_top_ten(vectors, dishes):
    import faiss

    vectors = unit(vectors)
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    nearest = index.search(vectors, 11)[1][:, 1:]
    hits = dishes.of_photo[nearest] == dishes.of_photo[:, None]
    return {"precision": over_dishes(hits.mean(axis=1), dishes)}


def sort_each_row(vectors, dishes, threads=1):
    """P@10 and MRR from full rankings, a block at a time. NumPy sorts on one core."""
    vectors, dish = unit(vectors), dishes.of_photo

    def rank(own, distances):
        hits = dish[np.argsort(distances)[:, :-1]] == own[:, None]
        return np.column_stack([hits[:, :10].mean(axis=1), 1 / (hits.argmax(axis=1) + 1)])

    parts = []
    with ThreadPoolExecutor(threads) as pool:
        for rows in spans(0, len(dish), 1000):
            distances = -vectors[rows] @ vectors.T
            np.fill_diagonal(distances[:, rows], np.inf)
            parts += pool.map(rank, np.array_split(dish[rows], 8), np.array_split(distances, 8))
    precision, mrr = np.concatenate(parts).T
    return {"precision": over_dishes(precision, dishes), "mrr": over_dishes(mrr, dishes)}


def bare_product(vectors, dishes):
    for rows in spans(0, len(vectors), 1000):
        vectors[rows] @ vectors.T
    return {}


METHODS = {
    "blindtaste": blindtaste,
    "faiss": faiss_top_ten,
    "sorting": sort_each_row,
    "sorting-all-cores": partial(sort_each_row, threads=cores()),
    "product": bare_product,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--photos", type=int, default=30_000)
    parser.add_argument("--dimensions", type=int, default=768)
    parser.add_argument("--dishes", type=int, default=300)
    parser.add_argument("--signal", type=float, default=0.28, help="0 gives pure noise")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--save", type=Path, metavar="DIR", help="only write the input files")
    options = parser.parse_args()
    data = generate(
        options.photos, options.dimensions, options.dishes, options.signal, options.seed
    )
    if options.save:
        return save(options.save, *data)
    results = []
    for name in options.only:
        start, cpu_start = time.perf_counter(), time.process_time()
        results.append(METHODS[name](*data))
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu_start
        figures = "  ".join(f"{key} {value:.6f}" for key, value in results[-1].items())
        print(f"{name:18}{seconds:7.2f} s, CPU {cpu:6.2f} s  {figures}", flush=True)
        for key in results[0].keys() & results[-1].keys():
            # The others rank in single precision, and so swap a few near-ties.
            np.testing.assert_allclose(results[-1][key], results[0][key], atol=1e-4)
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")


if __name__ == "__main__":
    main()
