"""A random forest that is its own cross-validation.

Each tree draws its bootstrap sample from outside one fold and votes on that fold, which is
an out-of-bag score that keeps groups together. All trees vote on the test rows. A tree is
grown once, in full; cutting it back gives the forest of any larger `min_samples_split`.
scikit-learn's own forest, grown for each setting, would add a fifth to training the five sets.
"""

import threading
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.tree._criterion import Gini
from sklearn.tree._splitter import BestSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder, Tree

from analysis.vision.cores import in_parallel
from analysis.vision.problem import Candidate, Problem

TREES = 200
MAX_DRAWS = 20_000
QUICK_TREES = 100
QUICK_DRAWS = 600

NO_DEPTH_LIMIT = np.iinfo(np.int32).max

_this_thread = threading.local()


def forest_path(problem: Problem) -> Iterator[Candidate]:
    n_rows, n_columns = problem.train.shape
    draws = min(n_rows, QUICK_DRAWS if problem.quick else MAX_DRAWS)
    smallest = 2 if n_columns > 3 else max(2, draws // 100)
    sizes = np.unique(np.geomspace(smallest, max(smallest, draws // 3), 6).round().astype(int))
    held_out = np.zeros((len(sizes), n_rows, problem.n_classes), np.float32)
    test = np.zeros((len(sizes), len(problem.test), problem.n_classes), np.float32)
    # With one column to choose from, trees hardly differ, and a quarter as many will do.
    wanted = (QUICK_TREES if problem.quick else TREES) // (1 if n_columns > 3 else 4)
    trees = range(max(wanted, problem.n_folds))
    grow = partial(_votes, problem, np.asfortranarray(problem.train), sizes, draws)
    for inside, fold_votes, test_votes in in_parallel(grow, trees):
        held_out[:, inside] += fold_votes
        test += test_votes
    for votes in (held_out, test):
        votes /= votes.sum(axis=2, keepdims=True)
    for index in reversed(range(len(sizes))):
        yield Candidate(f"min_samples_split={sizes[index]}", held_out[index], test[index].copy())


def _votes(
    problem: Problem, by_column: np.ndarray, sizes: np.ndarray, draws: int, number: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One tree's fold, and its votes (size, row, class) on that fold and on the test rows."""
    random = np.random.default_rng([problem.seed, number])
    inside = problem.folds == number % problem.n_folds
    pool = np.flatnonzero(~inside if problem.n_folds > 1 else inside)
    drawn = random.choice(pool, draws)
    weights = np.bincount(drawn, minlength=len(inside))
    nodes = _grown(by_column, problem, weights, int(sizes[0]), int(random.integers(2**32)))
    shares = nodes.value[:, 0].astype(np.float32)
    cuts = _cut_back(nodes.children_left, nodes.children_right, nodes.n_node_samples, sizes)
    fold_leaves, test_leaves = nodes.apply(by_column)[inside], nodes.apply(problem.test)
    return inside, shares[cuts[:, fold_leaves]], shares[cuts[:, test_leaves]]


def _grown(
    by_column: np.ndarray, problem: Problem, weights: np.ndarray, smallest_split: int, seed: int
) -> Tree:
    """The tree of a `DecisionTreeClassifier` with `max_features="sqrt"`, from that class's own
    parts. Its checks of the input take several times as long as growing a small tree."""
    if not hasattr(_this_thread, "random"):
        # Making one takes as long as a small tree, too, and seeding it no time.
        _this_thread.random = np.random.RandomState()
    _this_thread.random.seed(seed)
    columns, classes = by_column.shape[1], np.array([problem.n_classes], np.intp)
    tried = max(1, int(np.sqrt(columns)))
    leaf = {"min_samples_leaf": 1, "min_weight_leaf": 0.0}
    splitter = BestSplitter(
        Gini(1, classes), tried, **leaf, random_state=_this_thread.random, monotonic_cst=None
    )
    builder = DepthFirstTreeBuilder(
        splitter, smallest_split, **leaf, max_depth=NO_DEPTH_LIMIT, min_impurity_decrease=0.0
    )
    tree = Tree(columns, classes, 1)
    builder.build(tree, by_column, problem.codes[:, None].astype(float), weights.astype(float))
    return tree


def _cut_back(
    left: np.ndarray, right: np.ndarray, samples: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """For each size and node, its leaf if no node of fewer samples had been split."""
    splits = np.flatnonzero(left >= 0)
    parents = np.zeros(len(samples), int)
    parents[left[splits]] = parents[right[splits]] = splits
    # Nodes are numbered depth first, so the last node that survives the cut at or before a
    # given one is that node itself or its nearest surviving ancestor.
    survives = samples[parents] >= sizes[:, None]
    return np.maximum.accumulate(survives * np.arange(len(samples)), axis=1)
