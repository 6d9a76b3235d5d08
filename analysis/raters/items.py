"""Which items a model is asked about."""

from django.db.models import Q, QuerySet

from analysis.raters.stored import main_items
from labelling.assignment.conditions import dealt_strata
from labelling.assignment.slots import stock
from labelling.design import StudySpec
from labelling.models import Item, Participant, Run, Trial
from labelling.models.runs import PHOTO_PLACES
from labelling.taskkinds import blocks_of

Items = dict[str, set[tuple[int, ...]]]
"""By block, each as the ids of its photos."""


def items_to_ask(run: Run, spec: StudySpec) -> Items:
    """Those that people have answered or are about to. Until anyone has come, those that would
    fill the quotas. Never one with a withdrawn photo."""
    answered_or_waiting = Q(answered_at__isnull=False) | Q(
        participant__status=Participant.Status.IN_PROGRESS
    )
    dealt = Trial.objects.main().filter(answered_or_waiting, participant__run=run)
    if dealt.exists():
        chosen = [main_items(run).filter(pk__in=dealt.values("item"))]
    else:
        chosen = _first_to_be_dealt(run, spec)
    withdrawn = set(run.study.collection.photos.filter(withdrawn=True).values_list("pk", flat=True))
    items: Items = {block.key: set() for block in blocks_of(spec)}
    for part in chosen:
        for block, *photos in part.values_list("block", *PHOTO_PLACES):
            if withdrawn.isdisjoint(photos):
                items[block].add(tuple(filter(None, photos)))
    return items


def _first_to_be_dealt(run: Run, spec: StudySpec) -> list[QuerySet[Item]]:
    """A draft has no items yet, so they are drawn now, and opening it keeps them."""
    stock(run)
    parts = []
    for block in blocks_of(spec):
        for stratum in dealt_strata(spec, run.layout, block):
            items = run.items.filter(block=block.key, stratum=stratum.name, withdrawn=False)
            if stratum.judgements == 1:
                # Every photo is in stock then, though the quotas may need only a few of them.
                in_order_of_dealing = items.order_by("slots__times_shown", "slots__tie_break")
                items = in_order_of_dealing[: stratum.items_needed(spec)]
            parts.append(items)
    return parts
