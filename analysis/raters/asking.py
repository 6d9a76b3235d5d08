"""Asking a model what people were asked. The command, the dashboard and the API all come here."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random

from django.core.files import locks
from django.db.models import Count

from analysis.models import ModelResponse, Rater
from analysis.raters.base import Model
from analysis.raters.items import items_to_ask
from analysis.raters.options import USUAL_REQUEST_LIMIT, Options
from analysis.raters.pages import Page, Question, Reply, checked_answer, pages_of
from analysis.raters.stored import model_responses_of
from analysis.vision.hub import loading, model_folder
from labelling.assignment.runs import find_run, short_turn
from labelling.design.storage import spec_of
from labelling.design.wording.speaking import speaking
from labelling.lib import home
from labelling.lib.errors import Refusal, suggest
from labelling.lib.progress import Progress, silent
from labelling.models import Run, Study
from labelling.models.runs import PHOTO_PLACES
from labelling.taskkinds import blocks_of

ZERO_SHOT_TYPES = ("siglip", "siglip2")
MOST_VERSIONS = 20
APART = "Give this one another name, or forget the earlier answers."


@dataclass
class Plan:
    """What a model has yet to be asked."""

    run: Run
    options: Options
    language: str
    pages: list[Page]
    unanswered: list[Question]
    notes: list[str]

    @property
    def questions(self) -> list[Question]:
        """Those that this run asks."""
        usual = USUAL_REQUEST_LIMIT if self.options.endpoint else None
        return self.unanswered[: self.options.limit or usual]

    @property
    def size(self) -> int:
        return len(self.questions)

    @property
    def photos(self) -> int:
        """How many different ones it shows, with the examples."""
        questions = self.questions
        examples = [p.pk for page in {q.page for q in questions} for p in page.examples.values()]
        return len({photo for question in questions for photo in question.item}.union(examples))

    def lines(self) -> list[str]:
        name, count = f"'{self.options.rater_name}'", self.size
        if not count:
            return [f"{name} has answered every item in {self.language}.", *self.notes]
        if self.options.endpoint:
            line = (
                f"Sending {_some(count, 'request')} with {_some(self.photos, 'photo')} to "
                f"{self.options.source}, for {name} in {self.language}. Nothing of any participant "
                "is sent."
            )
        else:
            line = f"Asking {name} {_some(count, 'time')} in {self.language}, on this machine."
        left = len(self.unanswered) - count
        limited = f"The limit leaves {left:,} more for another run."
        return [line, *([limited] if left else []), *self.notes]


def plan_asking(study: Study, options: Options) -> Plan:
    """Loads no model, and sends nothing."""
    spec = spec_of(study)
    options.check(spec)
    run, language = find_run(study, options.mode), options.language_in(spec)
    pages = pages_of(study.collection, spec, blocks_of(spec), language)
    items = items_to_ask(run, spec)
    if not any(items.values()):
        raise Refusal(f"'{study}' has no items to deal. Its Check page, or open_study, says why.")
    given = ModelResponse.objects.filter(
        rater__study=study, rater__name=options.rater_name, language=language
    )
    unanswered, reworded = [], 0
    for page in pages:
        own = given.filter(block=page.block.key, meaning=page.meaning)
        rows = own.values_list("repeat", *PHOTO_PLACES)
        done = {(repeat, tuple(filter(None, photos))) for repeat, *photos in rows}
        reworded += own.exclude(wording=page.wording).count()
        unanswered += [
            Question(page, item, repeat)
            for repeat in range(1, options.repeats + 1)
            for item in items[page.block.key]
            if (repeat, item) not in done
        ]
    # So a run that stops early has asked a random sample, and not the first class.
    Random().shuffle(unanswered)
    unanswered.sort(key=lambda question: question.repeat)
    return Plan(run, options, language, pages, unanswered, list(_notes(run, options, reworded)))


def _notes(run: Run, options: Options, reworded: int) -> Iterator[str]:
    if run.mode != Run.Mode.REAL:
        yield f"These are the items of the {run.mode} run. Real people may be dealt others."
    elif run.study.state != Study.State.CLOSED:
        yield "Run this again later to catch up with the items that people get meanwhile."
    if reworded:
        yield (
            f"{_some(reworded, 'answer')} to an earlier wording will be kept. To ask afresh, "
            "forget the model's answers first, or give it another name."
        )
    earlier = run.study.raters.filter(name=options.rater_name).first()
    if earlier and options.endpoint and options.source not in earlier.source.split():
        yield f"Its earlier answers, from {earlier.source}, will be kept under the same name."


def ask_model(
    study: Study,
    options: Options,
    progress: Progress = silent,
    announce: Callable[[str], None] = lambda line: None,
) -> list[str]:
    """Asks what has no answer yet, and returns a summary. `announce` hears the plan first."""
    with _one_at_a_time(study, announce):
        plan = plan_asking(study, options)
        earlier = study.raters.filter(name=options.rater_name).first()
        with speaking(spec_of(study), plan.language):
            model = _model_for(options, earlier, progress) if plan.unanswered else None
            if model:
                _pass_over(plan, model)
            for line in plan.lines():
                announce(line)
            if model and plan.questions:
                _ask(plan, model, earlier)
    return _summary(plan)


@contextmanager
def _one_at_a_time(study: Study, announce: Callable[[str], None]) -> Iterator[None]:
    """Two runs side by side would pay for the same answers."""
    name = _lock_name(study)
    with home.locked(name, locks.LOCK_EX | locks.LOCK_NB) as free:
        if not free:
            announce("Waiting for another model to finish this study.")
    with home.locked(name):
        yield


def _lock_name(study: Study) -> str:
    return f"asking-{study.pk}.lock"


def _model_for(options: Options, earlier: Rater | None, progress: Progress) -> Model:
    """Each kind imports its own libraries."""
    source = options.source
    if options.endpoint:
        from analysis.raters.endpoint import Endpoint

        return Endpoint(options, progress)
    # A model goes on as it began, whatever its publisher has uploaded since.
    same = (
        earlier
        if earlier and earlier.kind == Rater.Kind.LOCAL and earlier.source == source
        else None
    )
    with loading(source):
        # Nothing is downloaded that could not be run.
        import torch  # noqa: F401
        import transformers  # noqa: F401

        folder = model_folder(source, same.revision if same else "", needed="tokenizer.json")
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    if config.get("model_type") in ZERO_SHOT_TYPES:
        from analysis.raters.zero_shot import ZeroShot

        return ZeroShot(source, progress)
    from analysis.raters.local import Local

    return Local(source, folder, same.settings["precision"] if same else "", progress)


def _pass_over(plan: Plan, model: Model) -> None:
    reasons = {page: reason for page in plan.pages if (reason := model.cannot_answer(page))}
    said = [f"It passes over the block '{p.block.key}': {why}." for p, why in reasons.items()]
    if len(reasons) == len(plan.pages):
        advice = "A vision-language model, such as smolvlm, can answer any block."
        raise Refusal(" ".join([f"'{plan.options.rater_name}' can answer nothing.", *said, advice]))
    plan.notes += said
    plan.unanswered = [question for question in plan.unanswered if question.page not in reasons]


def _ask(plan: Plan, model: Model, earlier: Rater | None) -> None:
    options, study = plan.options, plan.run.study
    model.load(plan.questions)
    rater = earlier or Rater(study=study, name=options.rater_name)
    if earlier:
        _check_same(earlier, model)
    else:
        rater.kind, rater.revision, rater.settings = model.kind, model.revision, model.settings
    stored = 0

    def keep(replies: Sequence[tuple[Question, Reply]]) -> None:
        nonlocal stored
        if not replies:
            return
        responses = [_response(rater, question, reply) for question, reply in replies]
        addresses = rater.source.split() if options.endpoint else []
        rater.source = " ".join(dict.fromkeys([*addresses, options.source]))
        versions = [*rater.revision.split("; "), *(reply.version for _, reply in replies)]
        rater.revision = "; ".join([*dict.fromkeys(filter(None, versions))][:MOST_VERSIONS])
        with short_turn(study.pk):
            rater.save()
            ModelResponse.objects.bulk_create(responses, ignore_conflicts=True)
        stored += len(responses)

    try:
        model.answer(plan.questions, keep)
    except Refusal as refusal:
        kept = f"{_some(stored, 'answer')} came, and will not be asked for again. " * bool(stored)
        raise Refusal(f"{refusal} {kept}Run this again to go on.") from None


def _check_same(earlier: Rater, model: Model) -> None:
    """One name must not stand for two models."""
    if earlier.kind != model.kind or model.revision not in ("", earlier.revision):
        raise Refusal(f"'{earlier}' was another model, or another version of it. {APART}")
    for setting, value in model.settings.items():
        if (was := earlier.settings.get(setting)) != value:
            was = "left to the server" if was is None else was
            raise Refusal(f"When '{earlier}' first answered, its {setting} was {was}. {APART}")


def _response(rater: Rater, question: Question, reply: Reply) -> ModelResponse:
    page = question.page
    answer = checked_answer(page, reply)
    missing = ModelResponse.Missing.REFUSED if reply.refused else ModelResponse.Missing.INVALID
    return ModelResponse(
        rater=rater,
        language=page.language,
        repeat=question.repeat,
        block=page.block.key,
        meaning=page.meaning,
        wording=page.wording,
        **dict(zip(("photo_id", "photo_2_id", "photo_3_id"), question.item, strict=False)),
        shown=question.shown,
        prompt=reply.prompt,
        raw=reply.raw,
        missing="" if answer else missing,
        answer=answer,
        probabilities={
            field: {option: round(share, 6) for option, share in shares.items()}
            for field, shares in reply.probabilities.items()
        },
    )


def _summary(plan: Plan) -> list[str]:
    name = plan.options.rater_name
    responses = model_responses_of(plan.run, spec_of(plan.run.study))
    own = responses.filter(rater__name=name, language=plan.language)
    rows = list(own.values_list("missing", "truth", "answer__label"))
    missing = Counter(reason for reason, _, _ in rows if reason)
    line = f"'{name}' has {_some(len(rows), 'response')} in {plan.language}"
    if missing:
        line += f", of which {' and '.join(f'{n:,} {why}' for why, n in sorted(missing.items()))}"
    lines = [f"{line}."]
    if right := [str(label) == truth for _, truth, label in rows if truth and label is not None]:
        share = sum(right) / len(right)
        lines.append(f"It chose the true class in {sum(right):,} of {len(right):,} ({share:.1%}).")
    return lines


def forget(study: Study, name: str) -> str:
    """Deletes a model's responses in all languages, for good."""
    raters = study.raters.annotate(answers=Count("responses"))
    rater = raters.filter(name=name).first()
    if rater is None:
        names = list(study.raters.values_list("name", flat=True))
        advice = suggest(name, names) if names else ""
        raise Refusal(f"No model '{name}' has answered '{study}'. {advice}".strip())
    with home.locked(_lock_name(study), locks.LOCK_EX | locks.LOCK_NB) as free:
        if not free:
            raise Refusal("A model is answering this study. Wait until it ends, or stop it.")
        rater.delete()
    return f"Deleted {_some(rater.answers, 'response')} of '{name}'."


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
