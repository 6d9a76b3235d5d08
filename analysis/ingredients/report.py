"""The sections of the ingredients report."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import numpy as np
import pandas as pd

from analysis.ingredients.experiment import OURS, Result, as_matrix
from analysis.report import charts
from analysis.report.blocks import Block, Figure, Gallery, Notice, Picture, Section, Table
from analysis.report.wording import decimal, listed, some, spoken, with_spans

GALLERY_PHOTOS = 12
METHODS_IN_WORDS = (
    "lda-200 and lda-500 are the topic method of the paper: LDA over the ingredient lists, "
    "regression from a photo to its topics, then a topic and an ingredient threshold. "
    "summed-topics departs from it by adding up what the topics say. multilabel is a linear layer "
    "with an output for each ingredient, and commonest ignores the photo. blend is our method, "
    "and the one that `ingredients predict` uses. Every setting and threshold was chosen on the "
    "training photos."
)


@dataclass(frozen=True)
class Findings:
    results: Sequence[Result]
    lists: Sequence[Sequence[str]]
    photo_names: Sequence[str]
    titles: Sequence[str]
    read_photo: Callable[[int], bytes]
    notes: Sequence[str]


def sections(findings: Findings) -> Iterator[Section]:
    yield Section("How well the methods do", _scores(findings))
    yield Section("Predicted beside true ingredients", list(_examples(findings)))
    if len(findings.results) > 1:
        yield Section("The unseen dishes", _groups(findings.results[1]))
    yield Section("The ingredients", _ingredients(findings))


def _scores(findings: Findings) -> list[Block]:
    table = pd.concat([result.table for result in findings.results], ignore_index=True)
    shown = pd.DataFrame(
        {
            "Split": table["split"].map(spoken),
            "Method": table["method"],
            "Precision": table["precision"],
            "Recall": table["recall"],
            "F1 (95% interval)": with_spans(table, "f1", lambda value: decimal(value, 3)),
        }
    )
    points = {
        spoken(result.split.name): charts.Points(
            *result.table[["f1", "ci_low", "ci_high"]].T.values
        )
        for result in findings.results
    }
    note = (
        "Micro-averaged: every ingredient of every test photo counts once, even one too rare to "
        "learn. The intervals resample photos, or whole dishes where those are held out."
    )
    return [
        *map(Notice, findings.notes),
        METHODS_IN_WORDS,
        Table("ingredients", "Precision, recall and F1", table, shown, note, grouped=True),
        Figure(
            "f1",
            "F1 of each method",
            " ".join(map(_verdict, findings.results)),
            charts.dots(list(findings.results[0].table["method"]), points, "F1"),
        ),
    ]


def _verdict(result: Result) -> str:
    f1 = result.table.set_index("method")["f1"]
    return (
        f"{spoken(result.split.name)} ({some(len(result.split.test), 'test photo')}): our method "
        f"scores {decimal(f1[OURS])}, the paper's {decimal(f1.filter(like='lda').max())} and the "
        f"guess {decimal(f1['commonest'])}."
    )


def _examples(findings: Findings) -> Iterator[Block]:
    rows = []
    for result in findings.results:
        split, names = result.split, result.predictor.names
        predicted = [list(compress(names, row)) for row in result.predicted[OURS]]
        rows += [
            (split.name, findings.photo_names[row], "; ".join(ours), "; ".join(findings.lists[row]))
            for row, ours in zip(split.test, predicted, strict=True)
        ]
        pictures = []
        for place in np.random.default_rng(0).permutation(len(predicted))[:GALLERY_PHOTOS]:
            row = split.test[place]
            true = findings.lists[row]
            marked = [f"✓{name}" if name in true else name for name in predicted[place]]
            caption = (
                f"{findings.titles[row] or findings.photo_names[row]}\n"
                f"Predicted: {', '.join(marked) or 'nothing'}\nTrue: {', '.join(true)}"
            )
            pictures.append(Picture(findings.read_photo(row), caption))
        sentence = "Test photos drawn at random. A tick marks a prediction that is in the recipe."
        yield Gallery(f"gallery_{split.name}", spoken(split.name), sentence, pictures)
    table = pd.DataFrame(rows, columns=["split", "image", "predicted", "true"])
    yield Table("predictions", "Our method's ingredients for each test photo", table, rows=0)


def _groups(result: Result) -> list[Block]:
    split = result.split
    sides = {"test": split.test, "train": split.train}
    table = pd.DataFrame(
        [
            (str(dish), side, count)
            for side, rows in sides.items()
            for dish, count in Counter(split.groups[rows]).most_common()
        ],
        columns=["dish", "side", "recipes"],
    )
    held_out = table[table["side"] == "test"]
    largest = (f"{row.dish} ({row.recipes})" for row in held_out.itertuples())
    return [
        "Recipes are grouped by their dish, or by the dish that the title names where none is "
        f"given. Of {len(table):,} groups, {len(held_out):,} with "
        f"{some(len(split.test), 'recipe')} were held out whole: {listed(largest, 8)}.",
        Table(
            "groups",
            "The size of each group",
            table.sort_values("recipes", ascending=False, kind="stable"),
            rows=15,
        ),
    ]


def _ingredients(findings: Findings) -> list[Block]:
    result = findings.results[0]
    names, predicted = result.predictor.names, result.predicted[OURS]
    truth = as_matrix([findings.lists[row] for row in result.split.test], names)
    hits = pd.Series((predicted & truth).sum(axis=0))
    counts = Counter(chain.from_iterable(findings.lists))
    table = pd.DataFrame(
        {
            "ingredient": names,
            "recipes": [counts[name] for name in names],
            "precision": hits / predicted.sum(axis=0),
            "recall": hits / truth.sum(axis=0),
        }
    ).sort_values("recipes", ascending=False, kind="stable")
    return [
        f"The recipes name {some(len(counts), 'ingredient')}, "
        f"{decimal(counts.total() / len(findings.lists), 1)} each on average. {len(names):,} "
        "occur often enough in training to be learnt. vocabulary.csv says which ingredient each "
        "phrase was taken for. Correct its column name and train again with that file as the "
        "vocabulary: the corrections are remembered.",
        Table("by_ingredient", "Our method on each ingredient (random split)", table, rows=20),
    ]
