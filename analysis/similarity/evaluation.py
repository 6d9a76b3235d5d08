"""Evaluate a collection's representations, or anyone's embeddings, into a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.features.representations import (
    Outcome,
    available_features,
    chosen_features,
    comparable,
    photo_bytes,
    short_name,
)
from analysis.report.elements import Notice, Section
from analysis.report.number_formats import some
from analysis.report.page import write_page
from analysis.similarity import judged, people, report
from analysis.similarity.comparison import measure
from analysis.similarity.dishes import Dishes
from analysis.similarity.embedding_files import read_embeddings, read_labels
from analysis.vision.hub import Unavailable
from analysis.vision.texts import embed_texts
from labelling.lib.errors import Refusal
from labelling.lib.folders import check_writable, staged
from labelling.lib.progress import Progress, silent
from labelling.lib.table_writer import write_frame
from labelling.models import Collection, Photo

NETWORKS = ("siglip", "dinov2", "vit", "resnet50", "mobilenetv3", "dnn")
EXPECTED = ["report.html", "retrieval.csv"]
REPRESENTATIONS = (*NETWORKS, "sift", "histogram", "lbp", "evf")
IN_STUDY_REPORTS = "To see them beside people's choices, make the report of a study of triplets."
RECIPE_ENCODER = "sentence-transformers/all-mpnet-base-v2"


def evaluate_similarity(
    collection: Collection,
    out: Path,
    representations: Sequence[str] | None = None,
    progress: Progress = silent,
    show_answers: bool = True,
) -> Outcome:
    """Both sides of the split take part. Copies and withdrawn photos do not.

    The representations are also held against the triplets of the collection's studies. Without
    `show_answers`, that is left to those studies' reports, for which the features are stored.
    """
    check_writable(out, "similarity", EXPECTED)
    notes: list[str] = []

    def features_of(photos: Sequence[Photo]) -> Iterator[tuple[str, np.ndarray]]:
        if representations:
            return chosen_features(photos, representations, progress)
        return available_features(photos, REPRESENTATIONS, notes, progress)

    tables = [block.agreement(features_of) for block in judged.judged_blocks(collection)]
    with_people = pd.concat(tables, ignore_index=True) if tables else None
    if with_people is not None and not show_answers:
        with_people = with_people[:0]
    originals = collection.photos.originals()
    photos = list(
        originals.exclude(photo_class=None).prefetch_related("photo_class").order_by("name")
    )
    if with_people is not None and len({photo.photo_class_id for photo in photos}) < 2:
        with staged(out, "similarity", EXPECTED[:1]) as folder:
            sections = _people_section(folder, with_people)
            write_page(folder, f"Similarity in {collection}", sections, progress=progress)
        notes += [IN_STUDY_REPORTS] * with_people.empty
        return Outcome(with_people[["study", *people.COLUMNS]], notes)
    if not photos:
        raise Refusal(
            f"No photo in '{collection}' has a dish. Import a folder per dish, or a table with a "
            "column dish. Without dishes, this needs a study of triplets that has answers. "
            "`similarity search` needs neither."
        )
    classes = [photo.photo_class for photo in photos if photo.photo_class]
    dishes = Dishes.from_labels(
        [item.name for item in classes],
        [item.family for item in classes],
        [item.recipe for item in classes],
    )
    notes.clear()  # What is missing is named again below.
    if dishless := originals.count() - len(photos):
        notes.append(f"Left out: {some(dishless, 'photo')} without a dish.")
    features = features_of(photos)
    vectors = ((short_name(source), comparable(source, rows, rows)) for source, rows in features)
    return _evaluate(
        f"Similarity in {collection}",
        vectors,
        dishes,
        [photo.name for photo in photos],
        lambda row: photo_bytes(photos[row]),
        notes,
        out,
        progress,
        with_people,
    )


def evaluate_embeddings(
    files: Sequence[Path], labels: Path, out: Path, progress: Progress = silent
) -> Outcome:
    dishes, photo_names = read_labels(labels)
    vectors = read_embeddings(files, len(photo_names), labels)
    return _evaluate("Similarity", vectors.items(), dishes, photo_names, None, [], out, progress)


def _evaluate(
    title: str,
    representations: Iterable[tuple[str, np.ndarray]],
    dishes: Dishes,
    photo_names: Sequence[str],
    read_photo: Callable[[int], bytes] | None,
    notes: list[str],
    out: Path,
    progress: Progress,
    with_people: pd.DataFrame | None = None,
) -> Outcome:
    with staged(out, "similarity", EXPECTED) as folder:
        results = [measure(name, rows, dishes, progress) for name, rows in representations]
        if not results:
            raise Refusal(" ".join(notes))
        notes += report.input_notes(dishes, results)
        recipes = _recipe_vectors(dishes, notes)
        findings = report.Findings(dishes, results, photo_names, read_photo, recipes, notes)
        write_frame(folder / "retrieval.csv", findings.table)
        lead = (
            f"{some(len(photo_names), 'photo')} of {len(dishes.names):,} dishes, as seen by "
            f"{some(len(results), 'representation')}."
        )
        sections = chain(report.sections(findings), _people_section(folder, with_people))
        write_page(folder, title, sections, lead, progress=progress)
    return Outcome(findings.table, notes)


def _people_section(folder: Path, with_people: pd.DataFrame | None) -> list[Section]:
    """Also writes its table beside the page."""
    if with_people is None:
        return []
    if with_people.empty:
        return [Section(people.TITLE, [Notice(IN_STUDY_REPORTS)])]
    write_frame(folder / "human_agreement.csv", with_people)
    return [judged.section(with_people)]


def _recipe_vectors(dishes: Dishes, notes: list[str]) -> dict[int, np.ndarray]:
    texts = {
        dish: f"{name.replace('_', ' ')}. {recipe}"
        for dish, (name, recipe) in enumerate(zip(dishes.names, dishes.recipes, strict=True))
        if recipe
    }
    if not texts:
        return {}
    try:
        vectors = embed_texts(RECIPE_ENCODER, list(texts.values()))
    except Unavailable as error:
        notes.append(f"Looks are not compared with recipes. {error}")
        return {}
    return dict(zip(texts, vectors, strict=True))
