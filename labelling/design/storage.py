"""A study's design in the database: its structure as JSON, its texts as translated rows."""

import hashlib
import json
from functools import lru_cache

from django.db import transaction
from modeltranslation.utils import build_localized_fieldname

from labelling.design import StudySpec, Text, texts_in
from labelling.design.languages import COLUMN_LANGUAGES
from labelling.design.wording.outdated import Originals, outdated_after
from labelling.design.wording.phrases import study_phrases
from labelling.lib.tokens import new_token
from labelling.models import Consent, Study, StudyText

COLUMNS = {tag: build_localized_fieldname("value", tag) for tag in COLUMN_LANGUAGES}
WORDING_COLUMNS = ("further", *COLUMNS.values())


def spec_of(study: Study) -> StudySpec:
    """The study's design. It is shared by all callers: change a `model_dump()`, never this."""
    return spec_at(study.pk, study.revision)


@lru_cache(maxsize=64)
def spec_at(study_id: int, revision: str) -> StudySpec:
    # One query, so that a change made meanwhile cannot pair old texts with a new structure.
    rows = Study.objects.filter(pk=study_id).values_list(
        "definition", "texts__key", *(f"texts__{column}" for column in WORDING_COLUMNS)
    )
    wordings = {key: _by_language(*values) for _, key, *values in rows if key}
    spec = StudySpec.model_validate(rows[0][0])
    spec.phrases = {key: Text() for key in study_phrases() if f"phrases.{key}" in wordings}
    for place, text in texts_in(spec):
        text.root = wordings.get(place, {})
    return spec


def _by_language(further: dict[str, str], *in_columns: str | None) -> dict[str, str]:
    """From the values of WORDING_COLUMNS."""
    own = {language: text for language, text in zip(COLUMNS, in_columns, strict=True) if text}
    return own | dict(sorted(further.items()))


def outdated_translations(study: Study) -> dict[str, Originals]:
    """By place."""
    rows = study.texts.order_by("pk").values_list("key", "outdated")
    return {place: originals for place, originals in rows if originals}


def mark_translation(
    study: Study, place: str, language: str, made_from: tuple[str, str] | None
) -> None:
    """Marks it as outdated, by the language and wording of its original. None: it is right."""
    for text in study.texts.filter(key=place):
        others = {tag: original for tag, original in text.outdated.items() if tag != language}
        text.outdated = others | ({language: made_from} if made_from else {})
        text.save(update_fields=["outdated"])


@transaction.atomic
def store_spec(study: Study, spec: StudySpec) -> None:
    """Without any check: `lifecycle.revise` decides whether a change is allowed."""
    study.definition = without_texts(spec).model_dump(mode="json")
    study.revision = new_token()
    study.save(update_fields=["definition", "revision"])
    stored = study.texts.values_list("key", *WORDING_COLUMNS)
    old = {place: _by_language(*values) for place, *values in stored}
    outdated = outdated_translations(study)
    study.texts.all().delete()
    StudyText.objects.bulk_create(
        StudyText(
            study=study,
            key=place,
            further={tag: wording for tag, wording in text.root.items() if tag not in COLUMNS},
            outdated=outdated_after(
                old.get(place, {}), text.root, spec.languages[0], outdated.get(place, {})
            ),
            **{COLUMNS[tag]: wording for tag, wording in text.root.items() if tag in COLUMNS},
        )
        for place, text in texts_in(spec)
        if text
    )
    Consent.objects.get_or_create(
        study=study, version=consent_version(spec), defaults={"wording": _consent(spec)}
    )


def without_texts(spec: StudySpec) -> StudySpec:
    bare = spec.model_copy(deep=True)
    bare.phrases = {}
    for _, text in texts_in(bare):
        text.root = {}
    return bare


def consent_version(spec: StudySpec) -> str:
    """Changes whenever anything that people consent to is reworded."""
    wording = json.dumps(_consent(spec), sort_keys=True).encode()
    return "v" + hashlib.sha256(wording).hexdigest()[:8]


def _consent(spec: StudySpec) -> dict[str, object]:
    own_phrases = {
        key: text.root
        for key, text in spec.phrases.items()
        if study_phrases()[key].group == "consent"
    }
    return spec.consent.model_dump() | {"minimum_age": spec.minimum_age} | own_phrases
