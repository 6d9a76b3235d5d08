"""The task `classify`: which of the study's classes does this photo show?"""

from collections.abc import Hashable, Iterator, Sequence
from random import Random
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import pydantic
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from labelling.design import StudySpec, Text
from labelling.design.fields import Field, built_in, in_order, named_options
from labelling.design.keys import keyed
from labelling.design.question_types import Choice
from labelling.design.spec import AnyCase, ClassSpec, Confidence, Mistake, Photos, QuestionSpec
from labelling.design.text import folder_name_in
from labelling.design.variables import YES_NO, Variable, count, kept, named, of_photo_question
from labelling.taskkinds.base import ONE_STRATUM, Candidate, Contents, SimulatedPerson, TaskKind

if TYPE_CHECKING:
    from labelling.models import Trial

UNSURE = "unsure"
"""The label of someone who chose "Can't tell"."""
SURE_ENOUGH = 0.8
"""A consensus of a lower probability is in doubt: it is for the researcher to look at."""
STAND_IN_CLASSES = ("first_class", "second_class")
"""For a draft whose researcher has not named any classes yet. It cannot open until they do."""
CONFIDENCE_VALUES = "1 (lowest) to 5 (highest)"
# A simulated person's chance of knowing a photo's class rather than guessing it: its mean where
# the class is known and where it is to be found, its spread between people, and what is added
# for the arm's home class.
KNOWING, KNOWING_UNLABELLED, KNOWING_SPREAD, HOME_BONUS = 0.2, 0.7, 0.12, 0.18
ADMITTING = 0.2
"""Their chance of choosing "Can't tell", where it is offered, rather than guessing."""


class LabelField(Field):
    """The classes, each with its description and its example photos."""

    alone = UNSURE

    def __init__(self, block: "Block", spec: StudySpec) -> None:
        language = str(get_language())
        question = (block.text or spec.texts.task).get(language) or _("What does this photo show?")
        options = [*named_options(spec.classes), *[(UNSURE, _("Can’t tell"))] * block.unsure]
        super().__init__(built_in(spec, "label", "choice", question, options).question, spec)
        self.kind = Classes()
        self.has_plain_options = not any(item.description or item.examples for item in spec.classes)
        self.classes = {item.key: item for item in spec.classes}

    def explained(self) -> Iterator[tuple[str, str, str, list[str]]]:
        """Each option's value, name, description and the addresses of its examples."""
        for key, name in self.options:
            item = self.classes.get(key) or ClassSpec(key=UNSURE)
            examples = [f"?example={shown_as}" for shown_as in item.examples_by_page_name]
            yield key, name, item.description.get(self.language), examples


class Classes(Choice):
    template = "classes"


class Block(TaskKind):
    confidence: Annotated[Confidence, AnyCase] | None = None
    comment: bool = True
    factors: bool = True
    unsure: bool = False
    max_judgements: int | None = pydantic.Field(default=None, ge=1, le=1000)

    @property
    def most_judgements(self) -> int:
        return self.max_judgements or 0

    has_right_answers: ClassVar[bool] = True

    def mistakes(self, spec: StudySpec) -> Iterator[Mistake]:
        if len(spec.classes) < 2:
            yield "classes", "People need at least two classes to choose between. Add them."
        if 0 < self.most_judgements < (least := self.judgements_each(spec)):
            fault = f"Every photo gets {least} judgements. Give that number or a higher one."
            yield f"blocks.{self.key}.max_judgements", fault
        if self.unsure and UNSURE in spec.class_keys:
            yield "classes", f"With unsure = true, '{UNSURE}' means Can't tell. Rename the class."

    def fit_to(self, spec: StudySpec, contents: Contents) -> None:
        if spec.classes:
            return
        for key, name in keyed(contents.classes, "class").items():
            wording = folder_name_in(spec.languages, name)
            spec.classes.append(ClassSpec(key=key, name=wording, aliases=[name]))
        spec.classes += [ClassSpec(key=key) for key in STAND_IN_CLASSES[len(spec.classes) :]]

    def own_questions(self, spec: StudySpec) -> list[QuestionSpec]:
        return spec.photo_questions

    def confidence_asked(self, spec: StudySpec) -> str:
        return self.confidence or spec.confidence

    def usual_photos(self, some_unlabelled: bool) -> Photos:
        return "unlabelled" if some_unlabelled else "test"

    def strata(self, spec: StudySpec) -> dict[str, int]:
        """Of test photos, everybody gets as many of each class, if the trials divide evenly."""
        if self.photos not in ("test", None) or not spec.classes:
            return super().strata(spec)
        if self.trials is None:
            return dict.fromkeys(spec.class_keys, spec.photos_per_class)
        each, left_over = divmod(self.trials, len(spec.classes))
        return super().strata(spec) if left_over else dict.fromkeys(spec.class_keys, each)

    def by_stratum(
        self, spec: StudySpec, photos: Sequence[Candidate]
    ) -> dict[str, list[Candidate]]:
        """A photo of a class that is not on offer has no right answer, so it is left out."""
        strata: dict[str, list[Candidate]] = {stratum: [] for stratum in self.strata(spec)}
        for photo in photos:
            if photo.truth or (self.photos != "test" and not photo.has_class):
                strata[ONE_STRATUM if ONE_STRATUM in strata else photo.truth].append(photo)
        return strata

    def fields(self, spec: StudySpec) -> list[Field]:
        language = str(get_language())
        fields = [LabelField(self, spec), *self._confidence_fields(spec)]
        if self.factors and spec.factors:
            why = spec.texts.factors.get(language) or _("What influenced your choice?")
            fields.append(built_in(spec, "factors", "multiple", why, named_options(spec.factors)))
        fields += [Field(question, spec) for question in spec.photo_questions]
        if self.comment:
            fields.append(built_in(spec, "comment", "text", _("Did anything else matter?")))
        return fields

    def _confidence_fields(self, spec: StudySpec) -> list[Field]:
        def five_points(key: str, wording: str, low: str, high: str) -> Field:
            points = [("", label) for label in (low, "", "", "", high)]
            return built_in(spec, key, "scale", wording, points)

        if self.confidence_asked(spec) == "single":
            ends = _("Just guessing"), _("Very sure")
            return [five_points("confidence", _("How sure are you?"), *ends)]
        if self.confidence_asked(spec) == "per_class":
            wording = _("How sure are you that the answer is %(name)s?")
            ends = _("Surely not"), _("Surely yes")
            return [
                five_points(f"confidence_{key}", wording % {"name": name}, *ends)
                for key, name in named_options(spec.classes)
            ]
        return []

    def fields_in_order(
        self, fields: list[Field], class_order: Sequence[str], factor_order: Sequence[str]
    ) -> list[Field]:
        rest = {field.name: field for field in fields}
        label = in_order(rest.pop("label"), tuple(class_order))
        ratings = [rest.pop(name) for key in class_order if (name := f"confidence_{key}") in rest]
        if "factors" in rest:
            rest["factors"] = in_order(rest["factors"], tuple(factor_order))
        return [label, *ratings, *rest.values()]

    def needed_texts(self, spec: StudySpec) -> Iterator[tuple[str, Text]]:
        # A class without any name is shown by its key, which is often a word already.
        yield from ((f"classes.{item.key}.name", item.name) for item in spec.classes if item.name)
        for item in spec.classes:
            if item.description:
                yield f"classes.{item.key}.description", item.description
        if self.factors:
            yield from (
                (f"factors.{item.key}.name", item.name) for item in spec.factors if item.name
            )

    def answer(self, values: dict[str, Any]) -> dict[str, Any]:
        rest = dict(values)
        label = rest.pop("label")
        return {
            "label": label,
            "confidence": rest.pop("confidence", None) or rest.get(f"confidence_{label}"),
            "factors": rest.pop("factors", []),
            "comment": rest.pop("comment", ""),
            "answers": rest,
        }

    def response(self, trial: "Trial") -> Hashable:
        return trial.label

    def is_correct(self, trial: "Trial") -> bool | None:
        return trial.label == trial.true_class if trial.true_class else None

    def columns(self, spec: StudySpec) -> list[Variable]:
        classes, confidence = named(spec.classes), self.confidence_asked(spec)
        labels = f"{classes}; {UNSURE} = Can't tell" if self.unsure else classes
        columns = [
            kept("true_class", "The photo's class, if it is known.", classes),
            kept("label", "The class that the participant chose.", labels),
            count("correct", "Whether the label is the true class.", YES_NO),
        ]
        if confidence != "none":
            columns.append(count("confidence", "Their confidence in the label.", CONFIDENCE_VALUES))
        for factor in spec.factors if self.factors else []:
            ticked = f"Whether they ticked '{factor.title}'."
            columns.append(count(f"factor_{factor.key}", ticked, YES_NO))
        if self.comment:
            columns.append(Variable("comment", "text", "Their own words on the photo."))
        for item in spec.classes if confidence == "per_class" else []:
            sure = f"Their confidence in '{item.title}'."
            columns.append(count(f"confidence_{item.key}", sure, CONFIDENCE_VALUES))
        return columns + [of_photo_question(question) for question in spec.photo_questions]

    def simulated(self, spec: StudySpec, trial: "Trial", person: SimulatedPerson) -> dict[str, Any]:
        # A photo without a class gets a made-up one, the same for every simulated person.
        truth = trial.true_class or Random(trial.photo_id).choice(spec.class_keys)
        chance = KNOWING if self.photos == "test" else KNOWING_UNLABELLED
        chance += KNOWING_SPREAD * person.ability + HOME_BONUS * (truth == person.arm.home_class)
        knows = person.random.random() < chance
        label = truth if knows else person.random.choice(spec.class_keys)
        if self.unsure and not knows and person.random.random() < ADMITTING:
            label = UNSURE
        sure = str(min(5, max(1, round(person.random.gauss(2.8 + knows, 1)))))
        return {"label": label, "confidence": sure, f"confidence_{label}": sure}
