"""The types of question. A new type is a class here, a template, and a name in QuestionType."""

import re
from collections.abc import Sequence
from random import Random
from typing import Any

from django import forms
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from labelling.design import StudySpec
from labelling.design.spec import QuestionSpec
from labelling.design.wording.countries import countries_in
from labelling.design.wording.numbers import plain_number
from labelling.lib import limits

Options = Sequence[tuple[str, str]]
"""Each value that can be chosen, with its wording."""
# NUL, and half of a character. Databases refuse both.
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Kind:
    """Called with the participant's language active."""

    template: str
    """Its name in templates/labelling/fields/."""

    def options(self, question: QuestionSpec, spec: StudySpec) -> Options:
        return [
            (str(value), choice.label.get(str(get_language())))
            for value, choice in zip(question.values, question.choices, strict=True)
            if choice.max_age is None or choice.max_age >= spec.minimum_age
        ]

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        """Turns what was sent into what is stored, or says what is wrong with it."""
        raise NotImplementedError

    def example(self, question: QuestionSpec, options: Options, random: Random) -> Any:
        """What a simulated participant sends."""
        return random.choice(options)[0]


def _choose() -> dict[str, str]:
    return dict.fromkeys(("required", "invalid_choice"), _("Please choose an answer."))


class Choice(Kind):
    template = "radios"

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        return forms.ChoiceField(choices=options, error_messages=_choose())


class Scale(Kind):
    template = "scale"

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        return forms.TypedChoiceField(choices=options, coerce=int, error_messages=_choose())


class Multiple(Kind):
    template = "checkboxes"

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        order = [value for value, _label in options]

        class Ticked(forms.MultipleChoiceField):
            def clean(self, value: Any) -> list[str]:
                ticked = super().clean(value)
                return [key for key in order if key in ticked]

        return Ticked(choices=options, required=False, error_messages=_choose())

    def example(self, question: QuestionSpec, options: Options, random: Random) -> Any:
        return [value for value, _label in options if random.random() < 0.3]


class Country(Choice):
    template = "select"

    def options(self, question: QuestionSpec, spec: StudySpec) -> Options:
        """The arms' own countries come first, to spare most people a long scroll."""
        own = {arm.country for arm in spec.arms}
        return sorted(countries_in(str(get_language())), key=lambda option: option[0] not in own)


class Number(Kind):
    template = "number"

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        low, high = question.ends
        ends = {"low": low, "high": high}
        between = _("Please enter a whole number from %(low)s to %(high)s.") % ends
        at_least = _("Please enter a whole number, %(low)s or more.") % ends
        if question.decimals:
            between = _("Please enter a number from %(low)s to %(high)s.") % ends
        # Our own limit on a number is named only to someone who goes past it.
        wanted = at_least if question.maximum is None else between
        messages = dict.fromkeys(("required", "invalid", "min_value"), wanted)
        language = str(get_language())
        numbers: Any = forms.FloatField if question.decimals else forms.IntegerField

        class Typed(numbers):
            def to_python(self, value: Any) -> float | None:
                if value and not (value := plain_number(value, language)):
                    raise forms.ValidationError(wanted)
                return super().to_python(value)

        return Typed(
            min_value=low,
            max_value=high,
            help_text=wanted,
            error_messages=messages | {"max_value": between},
        )

    def example(self, question: QuestionSpec, options: Options, random: Random) -> Any:
        low, high = question.ends
        return str(random.randint(low, min(high, low + 100)))


class Slider(Number):
    template = "slider"

    def options(self, question: QuestionSpec, spec: StudySpec) -> Options:
        """Its two ends, with their names if they have any."""
        return super().options(question, spec) or [(str(end), "") for end in question.ends]

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        field = super().field(question, options)
        field.error_messages["required"] = _("Please choose an answer.")
        field.help_text = ""  # Its ends are written under it.
        return field


class FreeText(Kind):
    template = "text"

    def field(self, question: QuestionSpec, options: Options) -> forms.Field:
        class Lines(forms.CharField):
            def to_python(self, value: Any) -> str | None:
                # Browsers count a line break as one character, and send two.
                text = (value or "").replace("\r\n", "\n")
                return super().to_python(UNSTORABLE.sub("", text))

        too_long = _("Please keep this to %(limit_value)d characters.") % {
            "limit_value": limits.ANSWER_LENGTH
        }
        return Lines(
            max_length=limits.ANSWER_LENGTH, required=False, error_messages={"max_length": too_long}
        )

    def example(self, question: QuestionSpec, options: Options, random: Random) -> Any:
        return "A simulated comment." if random.random() < 0.04 else ""


KINDS: dict[str, Kind] = {
    "scale": Scale(),
    "choice": Choice(),
    "multiple": Multiple(),
    "country": Country(),
    "number": Number(),
    "slider": Slider(),
    "text": FreeText(),
}
