"""How often people, and the reference classifier, name the true class."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from analysis.models import Classifier
from analysis.tidy import study_labels
from labelling.design import StudySpec
from labelling.design.storage import spec_of
from labelling.models import Study, Trial


@dataclass(frozen=True)
class Share:
    part: int = 0
    whole: int = 0

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


Answers = Counter[tuple[str, str, str | None]]
"""By true class, the person's label, and the classifier's."""
Confusion = list[tuple[str, list[Share]]]
"""For each true class its name, and the share of each label."""


def answers_by_arm(
    study: Study, trials: QuerySet[Trial], classifier: Classifier | None
) -> dict[str, Answers]:
    """Of the trials with a right answer, time-outs included."""
    predicted = study_labels(classifier, study) if classifier else {}
    blocks = [block.key for block in spec_of(study).all_blocks if block.has_right_answers]
    scored = trials.filter(block__in=blocks).exclude(true_class="")
    answers: dict[str, Answers] = defaultdict(Counter)
    rows = scored.values_list("participant__arm", "photo", "true_class", "label")
    counts = Counter((arm, truth, label, predicted.get(photo)) for arm, photo, truth, label in rows)
    for (arm, truth, label, machine), n in counts.items():
        answers[arm][truth, label, machine] = n
    return answers


def scores(spec: StudySpec, answers: Answers) -> tuple[Confusion, Share, Share, Share]:
    """The confusions, and the accuracy of people, of the classifier, and of people on the photos
    that the classifier has labelled."""
    cells: Counter[tuple[str, str]] = Counter()
    machine: Counter[bool] = Counter()
    beside: Counter[bool] = Counter()
    for (truth, label, predicted), n in answers.items():
        cells[truth, label] += n
        if predicted is not None:
            machine[predicted == truth] += n
            beside[label == truth] += n
    people = Share(sum(cells[key, key] for key in spec.class_keys), cells.total())
    return (
        confusion(spec, cells),
        people,
        Share(machine[True], machine.total()),
        Share(beside[True], beside.total()),
    )


def confusion(spec: StudySpec, cells: Counter[tuple[str, str]]) -> Confusion:
    """`cells` counts by true class and label."""
    totals: Counter[str] = Counter()
    for (truth, _), n in cells.items():
        totals[truth] += n
    labels = spec.class_keys
    return [
        (item.title, [Share(cells[item.key, label], totals[item.key]) for label in labels])
        for item in spec.classes
    ]
