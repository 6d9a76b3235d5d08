"""What is still wrong with a study: errors keep it from opening, warnings do not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from labelling.assignment.runs import find_run
from labelling.design import StudySpec, Text, texts_in
from labelling.design.findings import Finding, at_own_places
from labelling.design.languages import described, takes_latin_names
from labelling.design.passing_answers import country_fault, passing_faults
from labelling.design.photo_checks import photo_findings
from labelling.design.spec import Named, QuestionSpec
from labelling.design.storage import outdated_translations, spec_of
from labelling.design.text import parts_in
from labelling.design.wording.checks import (
    countries_without_names,
    missing_consent,
    missing_phrases,
    same_in_two_languages,
)
from labelling.design.wording.countries import country_name
from labelling.design.wording.duplicates import equal_options
from labelling.lib.errors import some_of
from labelling.models import Run, Study
from labelling.photos.classes import class_keys, classes_with_photos, rehearsal_classes
from labelling.recruiting.way_back import missing_setup, screen_out_reminders
from labelling.taskkinds import blocks_of
from labelling.taskkinds.classify import STAND_IN_CLASSES


@dataclass
class Review:
    faults: list[Finding]
    advice: list[Finding]

    @property
    def errors(self) -> list[str]:
        return [finding.message for finding in self.faults]

    @property
    def warnings(self) -> list[str]:
        return [finding.message for finding in self.advice]


def review(study: Study) -> Review:
    spec, run = spec_of(study), find_run(study, Run.Mode.REAL)
    faults, advice = photo_findings(run, spec)
    found = Review([*faults, *_faults_of_design(spec)], [*advice, *_advice(study, spec)])
    # A study that has been open with them can no longer remove one, and may open again.
    (found.advice if study.opened_at else found.faults).extend(equal_options(spec))
    return found


def faults_of(run: Run, spec: StudySpec) -> list[Finding]:
    """Those of a `review`, for any design and without the time that its advice takes."""
    faults, _ = photo_findings(run, spec)
    return [*faults, *_faults_of_design(spec), *equal_options(spec)]


def _faults_of_design(spec: StudySpec) -> Iterator[Finding]:
    yield from missing_consent(spec)
    yield from _missing_texts(spec)
    yield from missing_phrases(spec)
    yield from countries_without_names(spec, mostly=True)
    yield from _impossible_answers(spec)
    yield from at_own_places(missing_setup(spec))
    yield from _stand_ins(spec)


def _advice(study: Study, spec: StudySpec) -> Iterator[Finding]:
    yield from _made_up_classes(study)
    yield from _never_labelled(study, spec)
    yield from _alike_treatments(spec)
    yield from _gaps(spec)
    yield from _nameless(spec)
    yield from at_own_places(screen_out_reminders(spec))
    yield from countries_without_names(spec, mostly=False)
    yield from _outdated(study, spec)
    yield from same_in_two_languages(spec)


def _made_up_classes(study: Study) -> Iterator[Finding]:
    if classes := rehearsal_classes(study.collection):
        yield Finding(
            "",
            f"Some photos have made-up classes from a rehearsal: {some_of(classes)}. Undo their "
            "adoption before real people take part, on the page Labels of the study that gave "
            "them, or with consensus --undo.",
        )


def _never_labelled(study: Study, spec: StudySpec) -> Iterator[Finding]:
    """A folder of photos to label may have been taken for a class."""
    if not any(block.task == "classify" and block.photos == "unlabelled" for block in spec.blocks):
        return
    collection = study.collection
    known = [*class_keys(collection, spec), *(item.pk for item in rehearsal_classes(collection))]
    if others := classes_with_photos(collection).exclude(pk__in=known):
        yield Finding(
            "",
            f"Nobody labels the photos of {some_of(others)}, as they have a class, though not one "
            "of the study's. If it is none, empty their class in the collection's table of photos.",
        )


def _missing_texts(spec: StudySpec) -> Iterator[Finding]:
    """Texts without which a page makes no sense, in a language that is on offer."""
    needed = dict(_needed_texts(spec))
    for language in spec.languages:
        places = [place for place, text in needed.items() if not text.get(language)]
        if not takes_latin_names(language):
            places += _shown_by_key(spec)
        if places:
            yield Finding(
                places[0],
                f"Participants could not answer in {described(language)}, "
                f"which lacks {some_of(places)}. Add these texts, or drop the language.",
                lacking=frozenset(f"{place}:{language}" for place in places),
            )


def _needed_texts(spec: StudySpec) -> Iterator[tuple[str, Text]]:
    for arm in _arms_shown_by_name(spec):
        if arm.name:
            yield f"arms.{arm.key}.name", arm.name
    questions: set[int] = {id(question) for question in spec.questions}
    for block in blocks_of(spec):
        yield from block.needed_texts(spec)
        questions |= {id(question) for question in block.own_questions(spec)}
        for name in ("text", "instructions"):
            if text := getattr(block, name):
                yield f"blocks.{block.key}.{name}", text
    for place, part in parts_in(spec):
        if isinstance(part, QuestionSpec) and id(part) in questions:
            yield from _question_texts(part, place)


def _shown_by_key(spec: StudySpec) -> Iterator[str]:
    """The places of the names that no language has, of what participants choose from."""
    shown: dict[str, Sequence[Named]] = {"arms": _arms_shown_by_name(spec)}
    for block in blocks_of(spec):
        shown[f"blocks.{block.key}.tags"] = getattr(block, "tags", [])
        if block.task == "classify":
            shown["classes"] = spec.classes
        if getattr(block, "factors", False):
            shown["factors"] = spec.factors
    for section, items in shown.items():
        yield from (f"{section}.{item.key}.name" for item in items if not item.name)


def _question_texts(question: QuestionSpec, place: str) -> Iterator[tuple[str, Text]]:
    for inner, text in texts_in(question, f"{place}."):
        # A scale's middle points may go unnamed, but then in every language.
        if text or question.type != "scale" or text is question.text:
            yield inner, text


def _arms_shown_by_name(spec: StudySpec) -> list[Named]:
    """The study's own link lists the arms. One with a country can go by that country's name."""
    if len(spec.arms) == 1:
        return []
    return [
        arm
        for arm in spec.arms
        if not (arm.country and all(country_name(arm.country, tag) for tag in spec.languages))
    ]


def _outdated(study: Study, spec: StudySpec) -> Iterator[Finding]:
    outdated = outdated_translations(study)
    for language in spec.languages:
        if places := [place for place, originals in outdated.items() if language in originals]:
            yield Finding(
                places[0],
                f"{some_of(places)}: reworded after the translation into {described(language)}. "
                "Bring that up to date, or say that it is still right.",
            )


def _impossible_answers(spec: StudySpec) -> Iterator[Finding]:
    for question in spec.questions:
        place = f"questions.{question.key}.accept"
        for fault in passing_faults(question, spec):
            yield Finding(place, f"{place}: {fault}")
    for arm in spec.arms:
        place = f"arms.{arm.key}.country"
        if arm.country and (fault := country_fault(arm.country)):
            yield Finding(place, f"{place}: {fault}")


def _classifies(spec: StudySpec) -> bool:
    """Otherwise nobody sees the classes and factors."""
    return any(block.task == "classify" for block in blocks_of(spec))


def _stand_ins(spec: StudySpec) -> Iterator[Finding]:
    keys = [item.key for item in spec.classes if item.key in STAND_IN_CLASSES and not item.name]
    if keys and _classifies(spec):
        yield Finding(
            f"classes.{keys[0]}",
            f"People would have to choose between stand-ins for your classes: {some_of(keys)}. "
            "Give each a name, under Design or in the study file, and add any further classes. "
            "Or make a new study with your own, such as --classes cat,dog.",
        )


def _nameless(spec: StudySpec) -> Iterator[Finding]:
    classes = [item for item in spec.classes if item.key not in STAND_IN_CLASSES]
    shown: dict[str, Sequence[Named]] = {
        "classes": classes if _classifies(spec) else [],
        "factors": spec.factors if _classifies(spec) else [],
        "arms": _arms_shown_by_name(spec),
    }
    keys = {
        f"{section}.{item.key}.name": item.key
        for section, items in shown.items()
        for item in items
        if not item.name
    }
    if keys:
        yield Finding(
            next(iter(keys)),
            f"Participants see the short names {some_of(keys.values())}. Give each a name.",
        )


def _alike_treatments(spec: StudySpec) -> Iterator[Finding]:
    if len(spec.treatments) > 1 and not any(block.treatments for block in spec.blocks):
        yield Finding(
            f"blocks.{spec.blocks[0].key}.treatments" if spec.blocks else "treatments",
            "Every block is for everybody, so the treatments do not differ. Give each treatment "
            "a block of its own, or remove them.",
        )


def _gaps(spec: StudySpec) -> Iterator[Finding]:
    if unfilled := [part for part, text in spec.consent if not text]:
        yield Finding(
            f"consent.{unfilled[0]}",
            f"The consent says nothing about: {', '.join(unfilled)}. Participants see no such "
            "section, but an ethics board will ask. Add these parts to the consent's texts.",
        )
    if not spec.texts.title:
        yield Finding(
            "texts.title", 'There is no title, so participants see only "Study". Add that text.'
        )
    if not spec.texts.debriefing:
        yield Finding(
            "texts.debriefing",
            "There is no debriefing. Add that text, to tell participants what it was about.",
        )
    optional = [*texts_in(spec.texts, "texts."), *texts_in(spec.consent, "consent.")]
    for language in spec.languages:
        if places := [place for place, text in optional if text and not text.get(language)]:
            yield Finding(
                places[0],
                f"{some_of(places, 12)}: not translated into {described(language)}, "
                "and so left out there.",
            )
