"""What all of the dashboard's forms share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms

from labelling.design.keys import fresh_key
from labelling.design.languages import own_name
from labelling.lib import limits
from labelling.lib.errors import Refusal


class Form(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    def given(self) -> dict[str, Any]:
        """As the arguments of `jobs.queue`. What was left empty stays at its default."""
        filled = {name: value for name, value in self.cleaned_data.items() if value}
        files = [name for name in filled if isinstance(self.fields[name], forms.FileField)]
        uploads = {name: filled.pop(name) for name in files}
        return filled | {"uploads": uploads}

    def refuse_if_invalid(self) -> None:
        """For a form that has no page of its own to show its errors on."""
        if not self.is_valid():
            raise Refusal(" ".join(str(errors[0]) for errors in self.errors.values()))

    def offer(self, name: str, choices: Iterable[tuple[Any, str]], empty: str = "") -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [*([("", empty)] if empty else []), *choices]


@contextmanager
def refusals_in(form: forms.BaseForm) -> Iterator[None]:
    """Shows a refusal above the form, which keeps what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, str(refusal))


def ticks(label: str, choices: Iterable[tuple[str, str]] = (), **options: Any) -> forms.Field:
    options.setdefault("required", False)
    return forms.MultipleChoiceField(
        label=label, choices=list(choices), widget=forms.CheckboxSelectMultiple, **options
    )


def radios(label: str, choices: Iterable[tuple[str, str]], **options: Any) -> forms.Field:
    return forms.ChoiceField(
        label=label, choices=list(choices), widget=forms.RadioSelect, **options
    )


def upload(label: str, accept: str, **options: Any) -> forms.Field:
    return forms.FileField(label=label, widget=forms.FileInput({"accept": accept}), **options)


class Lines(forms.CharField):
    """A list of texts, one to a line."""

    widget = forms.Textarea({"rows": 2})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(str, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).splitlines() if line.strip()]


class NamedLines(Lines):
    """A list of tables with a key and a name, as names in one language, one to a line."""

    widget = forms.Textarea({"rows": 8})

    def __init__(self, language: str, fallback_key: str, **options: Any) -> None:
        super().__init__(**options)
        self.language, self.fallback_key = language, fallback_key

    def line(self, table: dict[str, Any]) -> str:
        return " ".join((table["name"].get(self.language) or table["key"]).split())

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(self.line, value)) if isinstance(value, list) else value

    def tables(self, lines: list[str], stored: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """A line that is as it was keeps its key and its translations."""
        if lines == [self.line(table) for table in stored]:
            return stored
        by_line = {self.line(table): table for table in stored}
        keys = {table["key"] for table in stored}
        for line in lines:
            if line not in by_line:
                keys.add(key := fresh_key(line, keys, self.fallback_key))
                by_line[line] = {"key": key, "name": {self.language: line}}
        return [by_line[line] for line in dict.fromkeys(lines)]


class WordingsWidget(forms.MultiWidget):
    def __init__(self, languages: list[str]) -> None:
        self.languages = languages
        boxes: dict[str, Any] = {}
        for code in languages:
            name = own_name(code)
            attributes = {
                "rows": 1,
                "lang": code,
                "dir": "auto",
                "placeholder": name,
                "aria-label": name,
            }
            boxes[code] = forms.Textarea(attributes)
        super().__init__(boxes)

    def decompress(self, value: dict[str, str] | None) -> list[str]:
        return [(value or {}).get(code, "") for code in self.languages]


class Wordings(forms.MultiValueField):
    """One text, in each of the study's languages side by side."""

    def __init__(self, languages: list[str], **options: Any) -> None:
        self.languages = languages
        super().__init__(
            [
                forms.CharField(required=False, max_length=limits.STUDY_TEXT_LENGTH)
                for _ in languages
            ],
            widget=WordingsWidget(languages),
            required=False,
            **options,
        )

    def compress(self, data_list: list[str]) -> dict[str, str]:
        return dict(zip(self.languages, data_list or [""] * len(self.languages), strict=True))
