"""A collection's classifiers and their predictions. NumPy is loaded only when they are read."""

import io
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from django.db.models import F

from analysis.models import Classifier
from labelling.models import Collection, Photo
from labelling.models.photos import PhotoQuerySet

if TYPE_CHECKING:
    import numpy as np

FORMAT = 1
SCORES = ("n_test", "accuracy", "ci_low", "ci_high")
NO_ANSWER = 0
"""In place of a class id, where an imported model gave none. Such a photo is not scored."""


class Predictions(NamedTuple):
    """Side by side: photo ids, the class ids given, and those that `scored_class` gave."""

    photo_ids: "np.ndarray"
    labels: "np.ndarray"
    truth: "np.ndarray"


def ranked_classifiers(collection: Collection, reference: str = "") -> list[Classifier]:
    """The reference first: the one named, or else the best in cross-validation.

    Test accuracy plays no part. Scores on an older set of photos cannot be compared, so those
    classifiers come next, and imported ones, which have no such score, last.
    """
    ranked = collection.classifiers.order_by(
        "imported",
        "outdated",
        "-newest_photo_id",
        F("cv_accuracy").desc(nulls_last=True),
        "cv_loss",
        "pk",
    )
    return sorted(ranked, key=lambda classifier: classifier.name != reference)


def scored_class(photo: Photo) -> int:
    """The id of the class that a prediction is scored against, or 0 if it does not count."""
    counts = photo.split == Photo.Split.TEST and not photo.withdrawn and not photo.copy_of_id
    return (photo.photo_class_id or 0) if counts else 0


def new_classifier(
    predictions: Predictions,
    probabilities: "tuple[np.ndarray, np.ndarray] | None" = None,
    **fields: Any,
) -> Classifier:
    """An unsaved classifier with its scores. `probabilities` holds class ids and a matrix."""
    of_collection = Photo.objects.filter(collection__photos__in=predictions.photo_ids[:1].tolist())
    scores = _scores(predictions, _originals(of_collection))
    classifier = Classifier(predictions=_pack(*predictions), **scores, **fields)
    if probabilities:
        classifier.probabilities = _pack(predictions.photo_ids, *probabilities)
    return classifier


def _scores(predictions: Predictions, originals: "np.ndarray") -> dict[str, Any]:
    import numpy as np

    from analysis.vision.scores import score

    scored = predictions.truth > 0
    ids = predictions.photo_ids[scored]
    pictures = len(ids)
    if (of_versions := _look_up(originals, ids)).any():
        pictures = len(np.unique(np.where(of_versions, of_versions, ids)))
    return score(predictions.truth[scored], predictions.labels[scored], pictures)._asdict()


def _originals(photos: PhotoQuerySet) -> "np.ndarray":
    return _by_id(photos.made_versions().values_list("pk", "version_of"))


def _by_id(rows: Iterable[tuple[int, int]]) -> "np.ndarray":
    """Each row's value at the index of its photo's id, and 0 elsewhere and at the end."""
    import numpy as np

    ids, values = np.fromiter(chain.from_iterable(rows), int).reshape(-1, 2).T
    table = np.zeros(ids.max(initial=0) + 2, int)
    table[ids] = values
    return table


def _look_up(by_id: "np.ndarray", photo_ids: "np.ndarray") -> "np.ndarray":
    return by_id.take(photo_ids, mode="clip")


def read_predictions(classifier: Classifier) -> Predictions:
    photo_ids, labels, truth = _unpack(classifier.predictions)
    return Predictions(photo_ids, _after_mergers(classifier, labels), truth)


def _after_mergers(classifier: Classifier, class_ids: "np.ndarray") -> "np.ndarray":
    """The stored labels stay as they were given, so that a merger can be undone."""
    for old, new in classifier.merged_classes.items():
        class_ids[class_ids == int(old)] = new
    return class_ids


def rescore(collection: Collection, classifiers: Iterable[Classifier]) -> None:
    """Against today's classes of the photos that count. The caller saves them."""
    counting = collection.photos.dealable().exclude(photo_class=None)
    classes = _by_id(counting.values_list("pk", "photo_class"))
    originals = _originals(collection.photos.all())
    for classifier in classifiers:
        photo_ids, labels, _ = _unpack(classifier.predictions)
        truth, unanswered = _look_up(classes, photo_ids), labels == NO_ANSWER
        classifier.n_unanswered = int((unanswered & (truth > 0)).sum())
        truth[unanswered] = 0
        classifier.predictions = _pack(photo_ids, labels, truth)
        today = Predictions(photo_ids, _after_mergers(classifier, labels), truth)
        for name, value in _scores(today, originals).items():
            setattr(classifier, name, value)


def predicted_classes(classifier: Classifier) -> dict[int, int]:
    """The id of the predicted PhotoClass, by photo id, for the photos that got an answer."""
    photo_ids, labels, _ = read_predictions(classifier)
    answered = labels != NO_ANSWER
    return dict(zip(photo_ids[answered].tolist(), labels[answered].tolist(), strict=True))


def class_probabilities(
    classifier: Classifier,
) -> "tuple[np.ndarray, np.ndarray, np.ndarray] | None":
    """Photo ids, class ids, and a matrix with a row per photo and a column per class.

    An imported model's has NaN where its file gave no probability.
    """
    if not classifier.probabilities:
        return None
    photo_ids, class_ids, matrix = _unpack(classifier.probabilities)
    if not classifier.merged_classes:
        return photo_ids, class_ids, matrix
    import numpy as np

    today = np.unique(_after_mergers(classifier, class_ids))
    sums = [matrix[:, class_ids == pk].sum(axis=1) for pk in today]
    return photo_ids, today, np.column_stack(sums)


def _pack(*arrays: "np.ndarray") -> bytes:
    import numpy as np

    content = io.BytesIO()
    # Ids in the fewest bytes that hold them, as every correction reads all classifiers.
    narrow = [
        array.astype(np.min_scalar_type(array.max(initial=0))) if array.dtype.kind == "i" else array
        for array in arrays
    ]
    np.savez(content, *narrow, format=FORMAT)
    return content.getvalue()


def _unpack(content: bytes | memoryview) -> "list[np.ndarray]":
    import numpy as np

    with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
        stored = [arrays[f"arr_{number}"] for number in range(3)]
    return [array.astype(int) if array.dtype.kind == "u" else array for array in stored]
