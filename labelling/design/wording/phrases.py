"""The pages' own phrases: their keys, their placeholders, and the wordings that we ship.

Templates and code mark a phrase as a gettext message, and phrases.toml gives it a key.
"""

import gettext
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from django.conf import settings

from labelling.design.languages import cldr_locale, fallbacks

PLACEHOLDER = re.compile(r"\{(?P<name>\w+)(?P<forms>(\|\s*\w+\s*=[^|{}]*)*)\}")
"""`{total}`, or the word that goes with that number: `{total|one=photo|other=photos}`."""
OUTSIDE_A_STUDY = "outside_a_study"


@dataclass(frozen=True)
class Phrase:
    key: str
    message: str
    """As gettext knows it."""
    group: str

    @property
    def english(self) -> str:
        return with_braces(self.message)


def with_braces(message: str) -> str:
    """`%(total)s` as researchers write it: `{total}`."""
    return re.sub(r"%\((\w+)\)[sd]", r"{\1}", message)


@cache
def all_phrases() -> dict[str, Phrase]:
    groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {
        key: Phrase(key, message, group)
        for group, messages in groups.items()
        for key, message in messages.items()
    }


@cache
def study_phrases() -> dict[str, Phrase]:
    """Those that a study can word for itself."""
    return {key: each for key, each in all_phrases().items() if each.group != OUTSIDE_A_STUDY}


@cache
def _catalogue_files() -> dict[str, Path]:
    files = sorted(Path(settings.LOCALE_PATHS[0]).glob("*/LC_MESSAGES/django.mo"))
    return {path.parents[1].name.casefold().replace("_", "-"): path for path in files}


def shipped_languages() -> list[str]:
    return ["en", *_catalogue_files()]


@lru_cache(maxsize=256)
def catalogue(language: str) -> dict[str, str]:
    """Our wording for each message that we have in the language, or in one it falls back to."""
    for tag in fallbacks(language):
        if tag == "en":
            return {phrase.message: phrase.english for phrase in all_phrases().values()}
        if path := _catalogue_files().get(tag):
            with path.open("rb") as file:
                # gettext can look up a message, but has no public way to list them.
                wordings = gettext.GNUTranslations(file)._catalog  # type: ignore[attr-defined]
            return {message: with_braces(text) for message, text in wordings.items() if message}
    return {}


def filled_in(wording: str, values: Mapping[str, object], language: str, around: str) -> str:
    """The wording with its placeholders replaced. Each value is set into `around`."""

    def replaced(placeholder: re.Match[str]) -> str:
        value = str(values[placeholder["name"]])
        if not (forms := _forms(placeholder)):
            return around.format(value)
        locale = cldr_locale(language)
        form = locale.plural_form(int(value)) if locale and value.isdecimal() else "other"
        return forms.get(form, forms["other"])

    return PLACEHOLDER.sub(replaced, wording)


def _forms(placeholder: re.Match[str]) -> dict[str, str]:
    pairs = (form.partition("=") for form in placeholder["forms"].split("|")[1:])
    return {name.strip(): word.strip() for name, _, word in pairs}


def placeholder_faults(phrase: Phrase, wording: str, language: str) -> Iterator[str]:
    wanted = [found["name"] for found in PLACEHOLDER.finditer(phrase.english)]
    given = list(PLACEHOLDER.finditer(wording))
    for name in wanted:
        if not any(found[0] == f"{{{name}}}" for found in given):
            yield f"This lacks {{{name}}}. Keep it untranslated, as in: {phrase.english}"
    if re.search(r"[{}]", PLACEHOLDER.sub("", wording)):
        yield f"A curly bracket here is not part of a placeholder. Compare: {phrase.english}"
    for found in given:
        if found["name"] not in wanted:
            yield f"There is no {{{found['name']}}} to fill in here. Compare: {phrase.english}"
        if forms := set(_forms(found)):
            locale = cldr_locale(language)
            possible = {"other", *(locale.plural_form.tags if locale else ())}
            if "other" not in forms or forms - possible:
                names = ", ".join(sorted(possible))
                yield f"This language's plural forms are: {names}. Give other, and none but these."
