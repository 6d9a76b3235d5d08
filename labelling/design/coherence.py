"""Mistakes that lie between the parts of a study file."""

from collections import Counter
from collections.abc import Iterable, Iterator

from labelling.design.spec import BlockSpec, Mistake, QuestionSpec, StudySpec, plain_name
from labelling.design.wording.phrases import placeholder_faults, study_phrases
from labelling.lib.errors import suggest

# A question's key is a column of the tidy tables and a field of a form.
TAKEN_KEYS = {
    *("participant", "arm", "language", "source", "status", "started_at", "finished_at"),
    *("class_order", "factor_order", "consent_version", "consent_language", "exclusion_reason"),
    *("position", "image", "true_class", "label", "correct", "confidence", "factors"),
    *("response_ms", "answered_at", "timed_in_browser", "pasted", "recruiter_id", "mode"),
    *("home", "machine_correct", "intercept", "lang", "trial", "step", "action", "shown_at"),
}
TAKEN_PREFIXES = ("factor_", "flag_", "confidence_")
# Only a study with [[blocks]] has these columns, so an older file may use them as keys.
TAKEN_WITH_BLOCKS = {
    "block",
    "trial_type",
    "image_2",
    "image_3",
    "chosen",
    "tags",
    "condition",
    "base",
}
TAKEN_WITH_TIMING = {
    *("shown_ms", "refresh_hz", "shown_width", "shown_height", "timing_flag", "timed_out")
}
DECLINED = "declined"


def mistakes(spec: StudySpec) -> Iterator[Mistake]:
    yield from _keys(spec)
    yield from _classes(spec)
    yield from _blocks(spec)
    for section in ("questions", "photo_questions"):
        for question in getattr(spec, section):
            place = f"{section}.{question.key}"
            yield from ((place, fault) for fault in question_mistakes(question))
    for question in spec.photo_questions:
        if question.key == "comment" or question.role:
            yield f"photo_questions.{question.key}", "Cannot be named comment, or have a role."
    yield from _recruiters(spec)
    yield from _analysis(spec)
    yield from _phrases(spec)


def _phrases(spec: StudySpec) -> Iterator[Mistake]:
    for key, text in spec.phrases.items():
        if not (phrase := study_phrases().get(key)):
            yield f"phrases.{key}", f"There is no such phrase. {suggest(key, study_phrases())}"
            continue
        for language, wording in text.root.items():
            for fault in placeholder_faults(phrase, wording, language):
                yield f"phrases.{key}.{language}", fault


def _twice(keys: Iterable[object]) -> list[object]:
    return [key for key, times in Counter(keys).items() if times > 1]


def used_twice(place: str, keys: Iterable[str]) -> list[Mistake]:
    return [(place, f"The key '{key}' is used twice. Rename one.") for key in _twice(keys)]


def _keys(spec: StudySpec) -> Iterator[Mistake]:
    for section in ("classes", "arms", "recruiters", "blocks", "treatments"):
        keys = [item.key for item in getattr(spec, section)]
        yield from used_twice(section, keys)
        if "all" in keys:
            yield section, "The key 'all' names the total in the report. Choose another."
    asked = [question.key for question in spec.questions + spec.photo_questions]
    yield from used_twice("factors and questions", spec.factor_keys + asked)
    for key in {"none", "home", "machine_correct", "confidence"} & set(spec.factor_keys):
        yield "factors", f"The key '{key}' has its own meaning in the report. Choose another."


def _classes(spec: StudySpec) -> Iterator[Mistake]:
    names = [name for c in spec.classes for name in {*map(plain_name, [c.key, *c.aliases])}]
    for name in _twice(names):
        yield "classes", f"'{name}' names two classes. Keep it for one."
    for arm in spec.arms:
        if arm.home_class and arm.home_class not in spec.class_keys:
            advice = suggest(arm.home_class, spec.class_keys)
            yield f"arms.{arm.key}.home_class", f"There is no class '{arm.home_class}'. {advice}"


def _blocks(spec: StudySpec) -> Iterator[Mistake]:
    people = sum(arm.quota for arm in spec.arms)
    for block in spec.all_blocks:
        judgements = block.judgements_each(spec)
        if judgements > people:
            place = f"blocks.{block.key}.judgements" if block.judgements else "judgements"
            fault = f"{judgements} people cannot judge a photo if the quotas add up to {people}."
            yield place, f"{fault} Lower the judgements or raise the quotas."
        yield from block.mistakes(spec)
        yield from ((f"blocks.{block.key}.{key}", fault) for key, fault in _structure(spec, block))
    for treatment in spec.treatments:
        if all(b.treatments and treatment.key not in b.treatments for b in spec.all_blocks):
            yield f"treatments.{treatment.key}", "No block is for it. Add it to one's treatments."
    for question in spec.questions if spec.blocks or spec.treatments else []:
        if question.key in ("treatment", "block_order"):
            yield f"questions.{question.key}", "The export has such a column. Choose another key."
    timed = any(block.is_timed for block in spec.blocks)
    taken = TAKEN_WITH_BLOCKS | (TAKEN_WITH_TIMING if timed else set())
    for block in spec.blocks:
        for key in taken & {question.key for question in block.own_questions(spec)}:
            yield f"blocks.{block.key}", f"The export has a column '{key}'. Choose another key."


def _structure(spec: StudySpec, block: BlockSpec) -> Iterator[Mistake]:
    treatments = [treatment.key for treatment in spec.treatments]
    for key in set(block.treatments) - set(treatments):
        yield "treatments", f"There is no [[treatments]] '{key}'. {suggest(key, treatments)}"
    for key in ("checks", "pass_mark"):
        if getattr(block, key) and not block.has_right_answers:
            yield key, f"The task {block.task} has no right answers. Use repeats, or remove this."
    if block.pass_mark > block.practice:
        yield "pass_mark", f"It counts right answers in the practice, so {block.practice} at most."
    if block.repeats and block.repeats > block.trials_each(spec):
        yield "repeats", f"Only a person's {block.trials_each(spec)} trials can be repeated."
    if block.mask and not block.exposure_ms:
        yield "mask", "A mask follows a timed showing. Give exposure_ms too, or remove the mask."
    if block.examples and not block.instructions:
        yield "examples", "They are shown with the block's instructions. Add those."


def question_mistakes(question: QuestionSpec) -> Iterator[str]:
    if question.key in TAKEN_KEYS or question.key.startswith(TAKEN_PREFIXES):
        yield "The export has a column of this name already. Choose another key."
    keys = [choice.key for choice in question.choices]
    if question.type == "slider":
        if len(keys) not in (0, 2):
            yield "A slider's choices are the names of its two ends. Give two, or none."
        if question.ends[0] >= question.ends[1]:
            yield "The minimum must be below the maximum. They are 0 and 100 unless given."
    elif question.type not in ("scale", "choice", "multiple"):
        if keys:
            yield f"A {question.type} question has no choices. Remove them."
    elif len(keys) < 2:
        yield "Give at least two choices."
    elif _twice(filter(None, keys)) or (question.type != "scale" and {None, DECLINED} & set(keys)):
        yield f'Give each choice its own key (not {DECLINED}): {{ key = "yes", label = "Yes" }}.'
    if question.decimals and (question.type != "number" or question.maximum is None):
        yield "Decimals are for a question of the type number, with a maximum."
    if question.maximum is not None and (question.minimum or 0) > question.maximum:
        yield "The minimum, which is 0 unless given, is above the maximum. Lower it."
    if question.role in ("screening", "attention"):
        if question.type not in ("scale", "choice", "country"):
            yield "Only a scale, choice or country question can be a check. Change its kind."
        elif not question.accept:
            yield "List the answers that pass (in a study file: accept)."
    elif question.accept:
        yield 'accept needs role = "screening" or role = "attention".'
    if question.role == "residence" and question.type != "country":
        yield 'A residence question needs type = "country".'
    for value in question.accept if question.choices else []:
        if value not in question.values:
            yield f"accept has {value!r}. {suggest(str(value), map(str, question.values))}"


def _recruiters(spec: StudySpec) -> Iterator[Mistake]:
    for recruiter in spec.recruiters:
        place = f"recruiters.{recruiter.key}"
        if recruiter.preset == "panel" and not recruiter.id_parameter:
            yield place, "Give the id_parameter in which the panel sends a person's id."
        for ways in (recruiter.codes, recruiter.urls):
            if list(ways.values()).count(ways.get("finished", "")) > 1:
                yield place, "Another outcome has the code or URL of finished. Give it its own."


def model_terms(spec: StudySpec) -> list[str]:
    """What a regression can use as a term."""
    terms = ["home", "machine_correct", "confidence", *spec.factor_keys]
    for question in spec.questions + spec.photo_questions:
        if question.is_numeric:
            terms.append(question.key)
        else:
            terms += [f"{question.key}_{value}" for value in question.values]
    return terms


def _analysis(spec: StudySpec) -> Iterator[Mistake]:
    terms = model_terms(spec)
    for name in _twice(model.name for model in spec.analysis.models):
        yield "analysis.models", f"The name '{name}' is used twice. Rename one."
    for model in spec.analysis.models:
        for term in model.terms:
            if term not in terms or term == model.outcome:
                advice = suggest(term, [other for other in terms if other != term])
                yield f"analysis.models.{model.name}", f"'{term}' cannot be a term. {advice}"
    questions = {question.key: question for question in spec.questions}
    for key, cut in spec.analysis.cuts.items():
        place, question = f"analysis.cuts.{key}", questions.get(key)
        if question is None:
            yield place, f"There is no question '{key}'. {suggest(key, questions)}"
        elif question.type == "choice":
            if isinstance(cut, int) or len(set(cut) & set(question.values)) != 2:
                yield place, "Give two of the question's choices, as [low, high]."
        elif question.type == "scale":
            if cut not in question.values[1:]:
                yield place, f"Give the high group's first number, 2 to {len(question.values)}."
        elif not question.is_numeric or not isinstance(cut, int):
            yield place, "Only a scale, a choice or a number can be cut, the last at a number."
