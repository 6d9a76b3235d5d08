"""The paper's Table 2: every feature set by every model, tuned on the training photos."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from django.db import transaction

from analysis.classifiers.predictions import Predictions, new_classifier, ranked_classifiers
from analysis.classifiers.shortcuts import audit
from analysis.classifiers.training_photos import TrainingPhotos, training_photos
from analysis.features.extraction import compute_together, photo_features, stored_features
from analysis.models import Audit, Classifier
from analysis.vision.backbones import unload_backbones
from analysis.vision.catalogue import (
    DEFAULT_BACKBONE,
    EARLY_LAYER,
    EVF_NAMES,
    MODELS,
    PAPER_SETS,
    PARTS,
    WITH_TEXTURE,
    set_name,
)
from analysis.vision.fitting import Fit, each_fit, fit
from labelling.lib.errors import Refusal, some_of
from labelling.lib.progress import Progress, silent
from labelling.models import Collection
from labelling.photos.mending.plans import check_not_mended, last_mend


@dataclass(frozen=True)
class Training:
    classifiers: list[Classifier]
    reference: Classifier
    audit: Audit
    sought_lookalikes: bool
    notes: list[str]


def train(
    collection: Collection,
    features: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    backbone: str | None = None,
    progress: Progress = silent,
) -> Training:
    """Fit and store the classifiers, replacing those of the same names.

    Without `features`, these are the paper's five sets and a modern backbone.
    """
    names = _chosen(features, PAPER_SETS, "feature set")
    models = _chosen(models, MODELS, "model")
    if backbone:
        names.append(backbone)
    elif features is None:
        names += [DEFAULT_BACKBONE, EARLY_LAYER]
    mend, photos = last_mend(collection), training_photos(collection)
    notes: list[str] = []
    rows = table_rows(_feature_sets(photos, names, notes, progress))
    classifiers = _classifiers(photos, rows, models, progress)
    # Lookalikes are found with the default backbone, where its features are stored.
    name = set_name(DEFAULT_BACKBONE)
    embeddings = stored_features(photos.all, only=name).get(name)
    findings = audit(photos, embeddings, progress)
    # All at once, so that a running study never has half a table to choose its reference from.
    with transaction.atomic():
        Collection.objects.select_for_update().get(pk=collection.pk)
        check_not_mended(collection, mend)
        notes += _make_way(collection, [item.name for item in classifiers])
        for classifier in classifiers:
            classifier.save()
        Audit.objects.filter(collection=collection).delete()
        findings.save()
    ranked = ranked_classifiers(collection)
    notes += _cautions(photos, ranked)
    return Training(classifiers, ranked[0], findings, embeddings is not None, notes)


def _chosen(names: Sequence[str] | None, known: Sequence[str], kind: str) -> list[str]:
    asked = {name.strip().lower() for name in names or ()} - {""}
    if names is None or "all" in asked:
        asked = (asked - {"all"}) | set(known)
    if unknown := sorted(asked - set(known)):
        hint = " Other networks go under --backbone." if known is PAPER_SETS else ""
        raise Refusal(
            f"There is no {kind} {some_of(unknown)}. Choose from {','.join(known)}.{hint}"
        )
    if not asked:
        raise Refusal(f"Name at least one {kind}, from {','.join(known)}.")
    return [name for name in known if name in asked]


def _feature_sets(
    photos: TrainingPhotos, names: list[str], notes: list[str], progress: Progress
) -> dict[str, np.ndarray]:
    # The border is the audit's. The early layer is stored along with its network's embedding,
    # so it has a pass of its own only for photos whose embedding was stored without it.
    in_one_pass = [name for name in names if name != EARLY_LAYER] + ["border"]
    unavailable = compute_together(photos.all, in_one_pass, progress)
    if EARLY_LAYER in names:
        unavailable |= compute_together(photos.all, [EARLY_LAYER], progress)
    unload_backbones()  # fitting needs the memory
    sets = {}
    failures: dict[str, list[str]] = {}
    for name in names:
        if error := unavailable.get(name):
            left_out = [WITH_TEXTURE if name == EARLY_LAYER else set_name(name)]
            if name == "dnn" and set(PAPER_SETS) <= set(names):
                left_out.append("all")
            failures.setdefault(str(error), []).extend(left_out)
        else:
            sets[set_name(name)] = photo_features(photos.all, name, progress)
    if not sets:
        raise Refusal(" ".join(failures))
    notes += [f"Left out: {', '.join(left)}. {why}" for why, left in failures.items()]
    return sets


def table_rows(sets: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The features of each row of the table, in the paper's order."""
    rows = {name: sets[name] for name in PAPER_SETS if name in sets}
    if len(rows) == len(PAPER_SETS):
        joined = np.hstack(list(rows.values()))
        ends = np.cumsum([values.shape[1] for values in rows.values()])
        # The five sets become views of `all`, so that memory holds their values once.
        rows = dict(zip(PAPER_SETS, np.hsplit(joined, ends[:-1]), strict=True)) | {"all": joined}
    if "evf" in rows:
        rows = {f"evf_{name}": rows["evf"][:, [at]] for at, name in enumerate(EVF_NAMES)} | rows
    rows |= {name: values for name, values in sets.items() if name not in (*PAPER_SETS, *PARTS)}
    if EARLY_LAYER in sets and set_name(DEFAULT_BACKBONE) in sets:
        rows[WITH_TEXTURE] = np.hstack([sets[set_name(DEFAULT_BACKBONE)], sets[EARLY_LAYER]])
    return rows


def fit_row(photos: TrainingPhotos, features: str, values: np.ndarray, model: str) -> Fit:
    """One model on one row of the table. The same photos give the same fit."""
    known, test = photos.split(values)
    is_backbone = features not in (*PAPER_SETS, "all", WITH_TEXTURE) and values.shape[1] > 1
    seed = photos.collection.seed
    return fit(model, known, photos.labels, photos.folds, test, seed, one_unit=is_backbone)


def _classifiers(
    photos: TrainingPhotos, rows: dict[str, np.ndarray], models: list[str], progress: Progress
) -> list[Classifier]:
    def fitted(pair: tuple[str, str]) -> Fit:
        features, model = pair
        return fit_row(photos, features, rows[features], model)

    pairs = list(product(rows, models))
    # The longest first, so that the cores finish together.
    widest_first = sorted(pairs, key=lambda pair: -rows[pair[0]].shape[1])
    made = {}
    progress("Classifiers", 0, len(pairs))
    with each_fit(fitted, widest_first, len(photos.train)) as results:
        for (features, model), result in zip(widest_first, results, strict=True):
            dimensions = rows[features].shape[1]
            made[features, model] = _classifier(photos, features, model, dimensions, result)
            progress("Classifiers", len(made), len(pairs))
    return [made[pair] for pair in pairs]


def _classifier(
    photos: TrainingPhotos, features: str, model: str, dimensions: int, result: Fit
) -> Classifier:
    photo_ids = np.array([photo.pk for photo in photos.test], int)
    return new_classifier(
        Predictions(photo_ids, result.labels, photos.truth),
        (result.classes, result.probabilities),
        collection=photos.collection,
        name=f"{features}-{model}",
        features=features,
        model=model,
        setting=result.setting,
        dimensions=dimensions,
        n_train=len(photos.train),
        cv_accuracy=result.cv_accuracy,
        cv_loss=result.cv_loss,
        newest_photo_id=max(photo.pk for photo in photos.all),
    )


def _make_way(collection: Collection, names: list[str]) -> list[str]:
    """Free these names. An imported classifier cannot be made again, so it is renamed."""
    collection.classifiers.filter(name__in=names, imported=False).delete()
    notes = []
    for item in collection.classifiers.filter(name__in=names):
        taken = item.name
        while collection.classifiers.filter(name=item.name).exists():
            item.name += " (imported)"
        item.save(update_fields=["name"])
        notes.append(f"The imported classifier '{taken}' is now called '{item}'.")
    return notes


def _cautions(photos: TrainingPhotos, ranked: list[Classifier]) -> list[str]:
    cautions = []
    unseen = photos.collection.classes.filter(
        pk__in=np.setdiff1d(photos.truth[photos.scored], photos.labels).tolist()
    )
    if unseen:
        cautions.append(
            f"No training photo has the class {some_of(unseen.order_by('name'))}, so no "
            "classifier ever names it. Import more photos of it."
        )
    if not photos.scored.any():
        cautions.append(
            "There are no test photos, so there is no accuracy but the cross-validated one. "
            "Import photos with a --test-share above 0."
        )
    folds_of_groups = {
        (photo.group.casefold(), fold)
        for photo, fold in zip(photos.train, photos.folds, strict=True)
        if photo.group
    }
    if len(folds_of_groups) > len({group for group, _ in folds_of_groups}):
        cautions.append(
            "The training photos have too few groups to keep each in one fold, so "
            "cross-validation may reward recognising a group. Import more groups of each class."
        )
    if outdated := [item for item in ranked if item.outdated]:
        cautions.append(
            f"{some_of(outdated)} learnt from photos that have been corrected since. "
            "Train their features again."
        )
    newest = ranked[0].newest_photo_id
    if old := [item for item in ranked if not item.imported and item.newest_photo_id < newest]:
        cautions.append(
            f"{some_of(old)} were trained before the last import, so they are not chosen as the "
            "reference. Train their features again to bring them up to date."
        )
    return cautions
