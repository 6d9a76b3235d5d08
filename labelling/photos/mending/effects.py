"""What a planned change would touch, in sentences to show before it is made."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Q

from labelling.assignment.runs import writers_turn
from labelling.design.spec import plain_name
from labelling.design.storage import spec_of
from labelling.lib.errors import some_of
from labelling.models import Run, Study, Trial
from labelling.photos.mending.applying import write
from labelling.photos.mending.plans import Plan
from labelling.photos.mending.shortfalls import Stock, stocks_of
from labelling.photos.narrowing import narrowed_to
from labelling.signals import mend_previewed


def effects_of(plan: Plan) -> list[str]:
    """Refuses what `apply` would refuse."""
    if not plan:
        return []
    lines = list(_on_classes(plan))
    studies = list(plan.collection.studies.order_by("pk"))
    before = {study.pk: stocks_of(study) for study in studies}
    after = _stocks_after(plan) if studies else {}
    for study in studies:
        found = [*_on_answers(plan, study), *_on_stocks(study, before[study.pk], after[study.pk])]
        lines += [f"Study '{study}' ({study.state}): {line}" for line in found or ["no effect."]]
    for _, sentences in mend_previewed.send(Plan, plan=plan):
        lines += sentences or []
    return lines


def _on_classes(plan: Plan) -> Iterator[str]:
    known = {"", *plan.collection.classes.values_list("name", flat=True), *plan.renamed.values()}
    if new := {change.new for change in plan.changes if change.field == "class"} - known:
        yield f"New classes: {some_of(sorted(new), 10)}."


def _stocks_after(plan: Plan) -> dict[int, list[Stock]]:
    """Tries the change and takes it back, so that the rules of dealing do the counting."""
    with writers_turn():
        write(plan)
        stocks = {study.pk: stocks_of(study) for study in plan.collection.studies.all()}
        transaction.set_rollback(True)
    return stocks


def _on_answers(plan: Plan, study: Study) -> Iterator[str]:
    key_of = spec_of(study).class_spellings()
    if any(plain_name(old) in key_of for old in plan.renamed):
        yield "it keeps its photos, and its own name for the class."
    key_of |= {
        plain_name(new): key_of.get(plain_name(old), "") for old, new in plan.renamed.items()
    }
    keys = {name: key_of.get(plain_name(name), "") for name in _class_names(plan)}
    reclassed = {c.photo for c in plan.changes if c.field == "class" and keys[c.old] != keys[c.new]}
    answers = Trial.objects.filter(
        narrowed_to(reclassed, "photo"),
        participant__run__study=study,
        participant__run__mode=Run.Mode.REAL,
    ).exclude(answered_at=None)
    scored = ~Q(true_class="") | Q(item__corrections__isnull=False)
    if corrected := reclassed & set(answers.filter(scored).values_list("photo", flat=True)):
        yield (
            f"the true class is corrected in {len(corrected):,} of the photos that people have "
            "answered. Their answers stay, and its exports and reports will say so."
        )
    if reclassed.intersection(answers.values_list("photo", flat=True)) - corrected:
        yield "answers to photos that had no class stay without a true class."


def _class_names(plan: Plan) -> set[str]:
    return {name for c in plan.changes if c.field == "class" for name in (c.old, c.new)}


def _on_stocks(study: Study, before: list[Stock], after: list[Stock]) -> Iterator[str]:
    for old, new in zip(before, after, strict=True):
        if old.has == new.has:
            continue
        line = f"{new.what} go from {old.has:,} to {new.has:,}."
        if new.has < new.needs:
            result = "it may not open"
            if study.state == Study.State.OPEN:
                result = "others can be judged more often than planned"
            line += (
                f" Its quotas need {new.needs:,}, so {result} until you add photos or lower them."
            )
        yield line
