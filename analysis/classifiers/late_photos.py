"""Predictions for test photos that were imported after a classifier was trained.

A fitted model is not stored, but fitting is seeded: the same training photos give the same model
again. So it is fitted anew, checked against its stored predictions, and asked about the new photos.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from analysis.classifiers.predictions import (
    SCORES,
    Predictions,
    class_probabilities,
    new_classifier,
    read_predictions,
)
from analysis.models import Classifier
from analysis.vision.catalogue import (
    DEFAULT_BACKBONE,
    EARLY_LAYER,
    PAPER_SETS,
    WITH_TEXTURE,
    set_name,
)
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.models import Collection, Photo

if TYPE_CHECKING:
    from analysis.classifiers.training_photos import TrainingPhotos
    from analysis.vision.fitting import Fit

# A new fit counts as the same model if it repeats this share of the stored labels. Rounding on
# another machine may turn a near tie.
SAME_MODEL = 0.99
UPDATED_FIELDS = ["predictions", "probabilities", *SCORES]

logger = logging.getLogger(__name__)


def label_late_photos(
    collection: Collection, needed: Iterable[int], progress: Progress = silent
) -> None:
    """Extend each trained classifier that lacks one of the `needed` photos to all test photos.

    Stored predictions never change. A classifier that cannot be made again stays as it is.
    """
    test_photos = collection.photos.filter(split=Photo.Split.TEST).values_list("pk", flat=True)
    newest_needed = max(set(needed) & set(test_photos), default=0)
    behind = collection.classifiers.filter(imported=False, newest_photo_id__lt=newest_needed)
    by_training = defaultdict(list)
    for classifier in behind.filter(outdated=False).order_by("pk"):
        if newest_needed not in read_predictions(classifier).photo_ids:
            by_training[classifier.newest_photo_id].append(classifier)
    for newest_photo_id, classifiers in by_training.items():
        _extend_all(collection, newest_photo_id, classifiers, progress)


def waiting_photos(classifier: Classifier) -> set[int]:
    """The ids of the test photos that came after its training, and that it has yet to label.
    None wait for a classifier that cannot be fitted as before."""
    if classifier.imported or classifier.outdated:
        return set()
    late = classifier.collection.photos.filter(
        split=Photo.Split.TEST, withdrawn=False, pk__gt=classifier.newest_photo_id
    )
    waiting = set(late.values_list("pk", flat=True))
    return waiting - set(read_predictions(classifier).photo_ids.tolist()) if waiting else waiting


def _extend_all(
    collection: Collection, newest_photo_id: int, classifiers: list[Classifier], progress: Progress
) -> None:
    """For classifiers that learnt from the same photos."""
    # These load scikit-learn and OpenCV, which most exports do not need.
    from analysis.classifiers.training import fit_row, table_rows
    from analysis.classifiers.training_photos import training_photos
    from analysis.features.extraction import photo_features

    try:
        photos = training_photos(collection, newest_photo_id)
    except Refusal:  # too few of its training photos are left
        return
    classifiers = [item for item in classifiers if item.n_train == len(photos.train)]
    sets = {}
    for name in sorted({name for item in classifiers for name in _sets_behind(item.features)}):
        try:
            sets[name] = photo_features(photos.all, name, progress, keep_codebook=True)
        except Refusal as error:
            logger.warning("Classifiers on %s cannot label the newer photos. %s", name, error)
    rows = table_rows(sets)
    for done, classifier in enumerate(classifiers, start=1):
        if classifier.features in rows:
            values = rows[classifier.features]
            _extend(
                classifier, photos, fit_row(photos, classifier.features, values, classifier.model)
            )
        progress("Labelling photos imported since training", done, len(classifiers))


def _sets_behind(features: str) -> list[str]:
    """The stored feature sets from which a row of the training table is made."""
    if features == "all":
        return list(PAPER_SETS)
    if features == WITH_TEXTURE:
        return [set_name(DEFAULT_BACKBONE), EARLY_LAYER]
    return ["evf" if features.startswith("evf_") else features]


def _extend(classifier: Classifier, photos: "TrainingPhotos", fit: "Fit") -> None:
    import numpy as np

    old, probabilities = read_predictions(classifier), class_probabilities(classifier)
    if probabilities is None:
        return
    _, classes, matrix = probabilities
    photo_ids = np.array([photo.pk for photo in photos.test])
    _, in_old, in_fit = np.intersect1d(old.photo_ids, photo_ids, return_indices=True)
    repeated = (old.labels[in_old] == fit.labels[in_fit]).sum()
    if repeated < SAME_MODEL * len(in_old) or not np.array_equal(classes, fit.classes):
        logger.warning("%s cannot be fitted as before, so it lacks the newer photos.", classifier)
        return
    late = ~np.isin(photo_ids, old.photo_ids)
    predictions = Predictions(
        np.concatenate([old.photo_ids, photo_ids[late]]),
        np.concatenate([old.labels, fit.labels[late]]),
        np.concatenate([old.truth, photos.truth[late]]),
    )
    extended = new_classifier(predictions, (classes, np.vstack([matrix, fit.probabilities[late]])))
    # By its id, so that a classifier which `train` has replaced meanwhile is not brought back.
    changes = {name: getattr(extended, name) for name in UPDATED_FIELDS}
    Classifier.objects.filter(pk=classifier.pk).update(**changes)
