"""Learn a collection's ingredients, report how well that works, and keep the model."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from analysis.features.representations import (
    Outcome,
    available_features,
    chosen_features,
    joined,
    photo_bytes,
)
from analysis.ingredients import report, store
from analysis.ingredients.experiment import RANDOM, UNSEEN, Recipes, Split, run_splits, score_table
from analysis.ingredients.prompts import TextVectors
from analysis.ingredients.vocabulary import Corrections, read_corrections, simplify
from analysis.models import IngredientModel
from analysis.report.number_formats import listed, some
from analysis.report.page import write_page
from analysis.vision.catalogue import DEFAULT_BACKBONE, HAND_MADE, set_name
from analysis.vision.fitting import deal_groups
from analysis.vision.hub import Unavailable
from analysis.vision.texts import reads_text
from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal, some_of
from labelling.lib.folders import staged
from labelling.lib.progress import Progress, silent
from labelling.lib.table_writer import write_frame
from labelling.models import Collection, Photo
from labelling.photos.ingredients.lines import dish_in_title

FEWEST_RECIPES = 10
FEWEST_TO_TRAIN = 5
ROUNDS = 3
WITHOUT_BACKBONE = ("histogram", "lbp")


def train_ingredients(
    collection: Collection,
    out: Path,
    backbone: str | None = None,
    vocabulary: Path | None = None,
    progress: Progress = silent,
) -> Outcome:
    """`vocabulary` is a corrected vocabulary.csv. Its corrections hold for later runs too."""
    earlier = store.stored_model(collection)
    corrections = remembered = earlier.corrections if earlier else {}
    if vocabulary:
        corrections = read_corrections(vocabulary, corrections)
    notes: list[str] = []
    photos = list(collection.photos.originals().prefetch_related("photo_class").order_by("name"))
    lists, phrases = simplify([photo.ingredients for photo in photos], corrections)
    notes += _correction_notes(corrections, set(phrases["phrase"]), remembered)
    photos, lists = _with_ingredients(collection, photos, lists, notes)
    splits = [_random_split(photos, collection.seed, notes)]
    splits += _unseen_splits(photos, collection.seed, notes)

    expected = ["report.html", "ingredients.csv", "vocabulary.csv"]
    # The user's edits to the file that they hand in live on, as the model's corrections.
    read = [vocabulary] if vocabulary else []
    with staged(out, "ingredients", expected, taken_over=read) as folder:
        features = _features(photos, backbone, notes, progress)
        texts = TextVectors(_earlier_arrays(earlier, collection, list(features)))
        recipes = Recipes(lists, joined(features), None, {})
        source, titles = next(iter(features)), [photo.title for photo in photos]
        try:
            if source not in HAND_MADE and reads_text(source):
                recipes = texts.added_to(recipes, titles, source, progress)
        except Unavailable as error:
            notes.append(f"Titles and names are not used, which costs some accuracy. {error}")
        results = run_splits(recipes, splits, collection.seed, progress)
        table = score_table(results)
        write_frame(folder / "ingredients.csv", table)
        write_frame(folder / "vocabulary.csv", phrases)
        findings = report.Findings(
            table,
            results,
            lists,
            [photo.name for photo in photos],
            titles,
            lambda row: photo_bytes(photos[row]),
            notes,
        )
        lead = f"{some(len(photos), 'recipe')}, seen through {listed(map(set_name, features))}."
        title = f"Ingredients in {collection}"
        write_page(folder, title, report.sections(findings), lead, progress=progress)
        arrays = results[0].predictor.to_arrays() | texts.to_arrays()
        arrays["trained_on"] = np.array([photos[row].pk for row in splits[0].train])
        store.save_model(collection, arrays, list(features), corrections)
    return Outcome(table, notes)


def _correction_notes(
    corrections: Corrections, phrases: set[str], remembered: Corrections
) -> Iterator[str]:
    used = [phrase for phrase in corrections if phrase in phrases]
    if earlier := [phrase for phrase in used if remembered.get(phrase) == corrections[phrase]]:
        yield (
            f"Corrections from an earlier run still apply to {some_of(earlier)}. "
            "vocabulary.csv marks them in its column corrected."
        )
    if new := sorted(corrections.keys() - phrases - remembered.keys()):
        yield (
            f"No recipe has the phrase {some_of(new)}, so correcting it changes nothing. "
            "Edit the column name, and leave the column phrase as it is."
        )


def _with_ingredients(
    collection: Collection, photos: list[Photo], lists: list[list[str]], notes: list[str]
) -> tuple[list[Photo], list[list[str]]]:
    kept = [row for row, names in enumerate(lists) if names]
    if len(kept) < FEWEST_RECIPES:
        raise Refusal(
            f"Learning ingredients needs at least {FEWEST_RECIPES} photos that list them, and "
            f"'{collection}' has {len(kept)}. Import a table with the columns image, title and "
            "ingredients, with semicolons between a recipe's lines."
        )
    if len(kept) < len(photos):
        notes.append(f"Left out: {some(len(photos) - len(kept), 'photo')} without ingredients.")
    return [photos[row] for row in kept], [lists[row] for row in kept]


def _random_split(photos: Sequence[Photo], seed: int, notes: list[str]) -> Split:
    groups = np.array([photo.group.casefold() or f"photo {photo.name}" for photo in photos])
    test = np.array([photo.split == Photo.Split.TEST for photo in photos])
    if not test.any() or (~test).sum() < FEWEST_TO_TRAIN:
        notes.append("The collection's own split leaves one side too small, so one was drawn.")
        rounds = deal_groups(groups, ROUNDS, seed)
        test = rounds == rounds.max()
    if (~test).sum() < FEWEST_TO_TRAIN:
        raise Refusal(
            "The photos cannot be split into training and test, as a group stays on one side. "
            "Import them with more groups, or without the column group."
        )
    return Split(RANDOM, np.flatnonzero(~test), np.flatnonzero(test), groups)


def _unseen_splits(photos: Sequence[Photo], seed: int, notes: list[str]) -> list[Split]:
    """Rounds that between them hold out every dish once, so that no lucky draw decides."""
    dishes = np.array(
        [
            plain_name(photo.photo_class.name) if photo.photo_class else dish_in_title(photo.title)
            for photo in photos
        ]
    )
    known = np.flatnonzero(dishes != "")
    rounds = deal_groups(dishes[known], ROUNDS, seed)
    splits = [
        Split(UNSEEN, known[rounds != number], known[rounds == number], dishes)
        for number in np.unique(rounds)
        if (rounds != number).sum() >= FEWEST_TO_TRAIN
    ]
    if not splits:
        notes.append(
            "There are no scores for unseen dishes. They need photos of at least two dishes: "
            "import a table with a column dish or title."
        )
        return []
    if unknown := len(photos) - len(known):
        notes.append(f"Left out of unseen dishes: {some(unknown, 'photo')} with no dish or title.")
    return splits


def _features(
    photos: Sequence[Photo], backbone: str | None, notes: list[str], progress: Progress
) -> dict[str, np.ndarray]:
    if backbone:
        return dict(chosen_features(photos, [backbone], progress))
    if found := dict(available_features(photos, [DEFAULT_BACKBONE], notes, progress)):
        return found
    notes.append("Colour and texture stand in for the backbone. They say little about ingredients.")
    return dict(chosen_features(photos, WITHOUT_BACKBONE, progress))


def _earlier_arrays(
    earlier: IngredientModel | None, collection: Collection, sources: list[str]
) -> dict[str, np.ndarray]:
    """The last model's arrays, if they come from the same backbone and can be read."""
    if not earlier or earlier.backbones != store.identities(collection, sources):
        return {}
    try:
        return store.read_arrays(earlier)
    except Refusal:
        return {}
