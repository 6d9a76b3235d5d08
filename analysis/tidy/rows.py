"""The rows of the tidy tables, in the order of their columns. An empty cell is None.

Times and JSON are fetched as text: making objects of them would take longer than all the rest.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from analysis.predictions import predicted_classes, ranked_classifiers
from analysis.tidy.columns import FLAGS, LIST_MARK, further_response_columns
from labelling.classes import class_keys
from labelling.definition import spec_of
from labelling.models import Collection, Participant, Photo, Run, Study, Trial
from labelling.models.participants import ParticipantQuerySet, participant_id
from labelling.studyfile import StudySpec
from labelling.table_writer import Row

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
    return Photo.objects.filter(pk__in=responses_of(run).values("photo")).order_by("pk")


def participant_rows(
    spec: StudySpec, run: Run, people: ParticipantQuerySet, recruiter_ids: bool = False
) -> list[Row]:
    questions = [question.key for question in spec.questions]
    joined = lru_cache(maxsize=None)(lambda text: _cell(json.loads(text)))
    flagged = _cells_of(FLAGS)
    found = people.with_standing().values_list(  # type: ignore[misc]
        *("number", "arm", "language", "source", "standing"),
        *map(_text, ["started_at", "finished_at", "answers", "class_order", "factor_order"]),
        *("consent_version", "consent_language", _text("flags"), "exclusion_reason"),
        *(["recruitment__external_id"] if recruiter_ids else []),
    )
    return [
        (
            *(participant_id(number), arm, language, source or None, status),
            *(_time(started), finished and _time(finished)),
            *map(_cell, map(json.loads(answers).get, questions)),
            *(joined(classes), joined(factors), version or None, consent_language or None),
            *flagged(flags),
            *(reason or None, run.mode, *recruiter_id),
        )
        for (
            number, arm, language, source, status, started, finished, answers,
            classes, factors, version, consent_language, flags, reason, *recruiter_id,
        ) in found
    ]  # fmt: skip


def response_rows(spec: StudySpec, run: Run, trials: QuerySet[Trial]) -> list[Row]:
    factor_keys, mode = spec.factor_keys, run.mode
    name = lru_cache(maxsize=None)(participant_id)
    further = _cells_of([column.name for column in further_response_columns(spec)])

    @cache
    def ticks(text: str) -> list[int]:
        ticked = json.loads(text)
        return [int(key in ticked) for key in factor_keys]

    found = trials.values_list(
        *("participant__number", "position", "photo__name", "true_class", "label", "confidence"),
        *(_text("factors"), "comment", "response_ms", _text("answered_at")),
        *(_text("timed_in_browser"), _text("answers")),
    )
    return [
        (
            name(number), position, image, true_class, label or None,
            1 if label == true_class else 0, confidence, *ticks(factors), comment or None, ms,
            _time(at), 1 if in_browser in ("1", "true") else 0, *further(answers), mode,
        )
        for (
            number, position, image, true_class, label, confidence,
            factors, comment, ms, at, in_browser, answers,
        ) in found
    ]  # fmt: skip


def prediction_rows(
    classifiers: Sequence["Classifier"], images: dict[int, str], names: dict[int, str]
) -> Iterator[list[Row]]:
    """A batch per classifier. `images` and `names` name the photos and the classes, by id."""
    for classifier in classifiers:
        labels = predicted_classes(classifier)
        yield [
            (classifier.name, image, names[labels[photo]])
            for photo, image in images.items()
            if photo in labels
        ]


def classifiers_of(study: Study) -> list["Classifier"]:
    """The study's reference first."""
    return ranked_classifiers(study.collection, spec_of(study).analysis.reference_classifier or "")


def reference_labels(study: Study, photos: Iterable[int]) -> dict[int, str]:
    """By photo id, for those that the reference classifier has labelled."""
    classifiers = classifiers_of(study)
    if not classifiers:
        return {}
    labels, names = predicted_classes(classifiers[0]), class_names(study.collection, spec_of(study))
    return {photo: names[labels[photo]] for photo in photos if photo in labels}


def class_names(collection: Collection, spec: StudySpec) -> dict[int, str]:
    """By PhotoClass id: the study's key, or the folder's name for a class outside the study."""
    return dict(collection.classes.values_list("pk", "name")) | class_keys(collection, spec)


def _text(field: str) -> Cast:
    return Cast(field, TextField())


def _time(stored: str) -> str:
    """Both databases spell a time as `2026-03-02 09:07:21`, in UTC, and then its fraction."""
    return f"{stored[:10]}T{stored[11:19]}+00:00"


def _cell(answer: Any) -> Any:
    if isinstance(answer, list):
        return LIST_MARK.join(answer) or None
    return None if answer == "" else answer


def _cells_of(keys: Sequence[str]) -> Callable[[str], list[Any]]:
    """From a JSON object to its cells. Most rows hold the same few objects."""

    @lru_cache(maxsize=1000)
    def cells(text: str) -> list[Any]:
        return list(map(_cell, map(json.loads(text).get, keys)))

    return cells
