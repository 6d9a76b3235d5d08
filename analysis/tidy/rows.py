"""What belongs in a run's tidy tables, and the rows of `participants` and `predictions`.

Cells are in the order of their columns. An empty cell is None.
"""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from analysis.classifiers.predictions import (
    class_probabilities,
    predicted_classes,
    ranked_classifiers,
)
from analysis.tidy.columns import FIRST_FLAGS, FLAGS, LATER_FLAGS
from analysis.tidy.fetching import as_cells, as_text, by_key, fetch_columns, json_values, times
from labelling.design import StudySpec
from labelling.design.storage import spec_of
from labelling.lib.table_writer import Batch, Row
from labelling.models import Collection, Participant, Photo, Run, Study, Trial
from labelling.models.participants import ParticipantQuerySet, participant_id
from labelling.models.runs import PHOTO_PLACES
from labelling.photos.classes import class_keys

if TYPE_CHECKING:
    from analysis.models import Classifier


def participants_of(run: Run) -> ParticipantQuerySet:
    return Participant.objects.filter(run=run.pk).reportable().order_by("number")


def number_of(participant: str) -> int:
    """The reverse of `participant_id`."""
    return int(participant[1:])


def erased_of(run: Run) -> ParticipantQuerySet:
    """They are in no table."""
    return Participant.objects.filter(run=run.pk, status=Participant.Status.ERASED)


def responses_of(run: Run) -> QuerySet[Trial]:
    """A photo that was reported as not loading has no position, and is no response."""
    return Trial.objects.filter(
        participant__run=run.pk, answered_at__isnull=False, position__isnull=False
    ).order_by("participant__number", "position")


def judged_photos(run: Run) -> QuerySet[Photo]:
    trials = responses_of(run)
    shown = [Q(pk__in=trials.values(place)) for place in PHOTO_PLACES]
    return Photo.objects.filter(reduce(or_, shown)).order_by("pk")


def participant_rows(
    spec: StudySpec, run: Run, people: ParticipantQuerySet, recruiter_ids: bool = False
) -> list[Row]:
    return list(zip(*participant_batch(spec, run, people, recruiter_ids), strict=True))


def participant_batch(
    spec: StudySpec, run: Run, people: ParticipantQuerySet, recruiter_ids: bool
) -> Batch:
    private = ["recruitment__external_id"] if recruiter_ids else []
    plain = [
        *("number", "arm", "language", "source", "current_status", "treatment"),
        *("consent_version", "consent_language", "exclusion_reason", *private),
    ]
    texts = [
        *("started_at", "finished_at", "answers", "flags"),
        *("class_order", "factor_order", "block_order"),
    ]
    wanted = {name: name for name in plain} | {name: as_text(name) for name in texts}
    field = fetch_columns(people.with_current_status(), wanted, order=["number"])
    flags = dict(zip(FLAGS, by_key(field["flags"], FLAGS), strict=True))
    return [
        list(map(participant_id, field["number"])),
        *(field[name] for name in ("arm", "language", "source", "current_status")),
        times(field["started_at"]),
        times(field["finished_at"]),
        *by_key(field["answers"], [question.key for question in spec.questions]),
        as_cells(json_values(field["class_order"])),
        as_cells(json_values(field["factor_order"])),
        field["consent_version"],
        field["consent_language"],
        *(flags[flag] for flag in FIRST_FLAGS),
        as_cells(field["exclusion_reason"]),
        [run.mode] * len(field["number"]),
        *([field["treatment"]] if spec.treatments else []),
        *([as_cells(json_values(field["block_order"]))] if len(spec.blocks) > 1 else []),
        *(field[name] for name in private),
        *(flags[flag] for flag in LATER_FLAGS),
    ]


def study_labels(classifier: "Classifier", study: Study) -> dict[int, str]:
    """By photo id, the classifier's label as the study's key.

    People choose among the study's classes alone, so a classifier that knows further ones does
    too, if it gave probabilities. Otherwise such a label keeps its folder's name.
    """
    spec, labels = spec_of(study), predicted_classes(classifier)
    names, inside = class_names(study.collection, spec), class_keys(study.collection, spec)
    if set(labels.values()) - set(inside) and (found := class_probabilities(classifier)):
        photo_ids, class_ids, matrix = found
        if columns := [n for n, pk in enumerate(class_ids.tolist()) if pk in inside]:
            whole = (matrix[:, columns] >= 0).all(axis=1)  # An imported model's may have NaN.
            likeliest = class_ids[columns][matrix[whole][:, columns].argmax(axis=1)]
            for photo, label in zip(photo_ids[whole].tolist(), likeliest.tolist(), strict=True):
                if photo in labels and labels[photo] not in inside:
                    labels[photo] = label
    return {photo: names[label] for photo, label in labels.items()}


def prediction_rows(classifier: str, labels: dict[int, str], images: dict[int, str]) -> list[Row]:
    return list(zip(*prediction_batch(classifier, labels, images), strict=True))


def prediction_batch(classifier: str, labels: dict[int, str], images: dict[int, str]) -> Batch:
    """`labels` is from `study_labels`. `images` names photos by id."""
    photos = [photo for photo in images if photo in labels]
    return [[classifier] * len(photos), [*map(images.get, photos)], [*map(labels.get, photos)]]


def classifiers_of(study: Study) -> list["Classifier"]:
    """The study's reference first."""
    return ranked_classifiers(study.collection, spec_of(study).analysis.reference_classifier or "")


def reference_labels(study: Study, photos: Iterable[int]) -> dict[int, str]:
    """By photo id, for those that the reference classifier has labelled."""
    classifiers = classifiers_of(study)
    labels = study_labels(classifiers[0], study) if classifiers else {}
    return {photo: labels[photo] for photo in photos if photo in labels}


def class_names(collection: Collection, spec: StudySpec) -> dict[int, str]:
    """By PhotoClass id: the study's key, or the folder's name for a class outside the study."""
    return dict(collection.classes.values_list("pk", "name")) | class_keys(collection, spec)
