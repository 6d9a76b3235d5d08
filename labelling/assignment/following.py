"""Bringing a run's items in line with photos that have changed.

An item keeps its answers wherever it goes, so they still count towards its judgements.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet

from labelling.assignment.allotment import SIDE_STRATUM, Stratum
from labelling.assignment.conditions import dealt_strata, photos_by_stratum
from labelling.assignment.leases import locked_participant
from labelling.assignment.redealing import replace
from labelling.assignment.runs import short_turn
from labelling.assignment.slots import items_to_find_by_photo, places_taken
from labelling.design import StudySpec
from labelling.design.spec import plain_name
from labelling.design.storage import spec_of
from labelling.models import Correction, Item, Mend, Participant, Run, Slot, Trial
from labelling.models.runs import PHOTO_PLACES
from labelling.photos.classes import class_keys
from labelling.photos.narrowing import narrowed_to
from labelling.taskkinds import TaskKind, blocks_of
from labelling.taskkinds.base import Candidate

ITEMS_PER_TURN = 100


class Move(NamedTuple):
    """An item as it is stored, and what it should be."""

    item: Item
    stratum: str | None
    """None if it may not be dealt."""
    truth: str

    @property
    def changes_place(self) -> bool:
        return self.stratum != (None if self.item.withdrawn else self.item.stratum)


def _moves(run: Run, mend: Mend) -> list[Move]:
    """Those of the items that show its photos, and no longer agree with them."""
    spec, moves = spec_of(run.study), list[Move]()
    photo_ids, fields = {row[0] for row in mend.photos}, {row[1] for row in mend.photos}
    for block in blocks_of(spec):
        items = items_to_find_by_photo(run, block)
        if fields == {"class"} and _ignores_classes(spec, block):
            items = items.filter(stratum=SIDE_STRATUM)
        moves += _places(run, spec, block, _showing(items, photo_ids))
    return [move for move in moves if move.changes_place or move.truth != move.item.truth]


def _ignores_classes(spec: StudySpec, block: TaskKind) -> bool:
    """Whether its main items keep their strata and truths, whatever classes their photos get."""
    if "class" in map(plain_name, block.photo_columns()):
        return False
    return block.photos == "unlabelled" or block.photos_per_item > 1 or not spec.classes


def _showing(items: QuerySet[Item], photo_ids: Collection[int]) -> list[Any]:
    """Each with its first photo's `class_id`, and whether its truth has been `corrected`."""
    rows = items.filter(narrowed_to(photo_ids, *PHOTO_PLACES)).values_list("pk", *PHOTO_PLACES)
    touched = [pk for pk, *shown in rows if any(photo in photo_ids for photo in shown)]
    annotated = Item.objects.annotate(
        corrected=Exists(Correction.objects.filter(item=OuterRef("pk"))),
        class_id=F("photo__photo_class"),
    )
    return list(annotated.in_bulk(touched).values())


def _usable(
    run: Run, spec: StudySpec, block: TaskKind, photo_ids: Collection[int]
) -> dict[int, tuple[str, Candidate]]:
    """By id, at least those of these photos that the block may show, each after its stratum."""
    labelling = block.photos == "unlabelled"
    # A photo that is being labelled stays in its block, whatever class it has been given since.
    chooser = block.model_copy(update={"photos": "all"}) if labelling else block
    these = narrowed_to(photo_ids, "pk")
    found = photos_by_stratum(run, spec, run.layout, chooser, ignore_classes=labelling, among=these)
    return {photo.id: (name, photo) for name, photos in found.items() for photo in photos}


def _places(run: Run, spec: StudySpec, block: TaskKind, items: Sequence[Any]) -> Iterator[Move]:
    if not items:
        return
    collection, begun = run.study.collection, run.participants.exists()
    labelling, keys = block.photos == "unlabelled", class_keys(collection, spec)
    usable = _usable(run, spec, block, {photo for item in items for photo in item.photos})
    for item in items:
        true_class = keys.get(item.class_id, "")
        if item.stratum == SIDE_STRATUM:
            truth = true_class if block.has_right_answers else ""
            shown = collection.photos.counted().filter(pk__in=item.photos)
            serves = shown.count() == len(item.photos) and bool(truth) == block.has_right_answers
            yield Move(item, SIDE_STRATUM if serves else None, truth or item.truth)
            continue
        found = [usable[photo] for photo in item.photos if photo in usable]
        strata = {name for name, _ in found}
        fits = len(found) == len(item.photos) and block.most_items([photo for _, photo in found])
        # People's own labels often become the classes, and must not be scored against those.
        stays_unscored = begun and not item.truth and not item.corrected
        keeps_truth = labelling or stays_unscored or block.photos_per_item > 1
        truth = item.truth if keeps_truth else true_class
        yield Move(item, strata.pop() if fits and len(strata) == 1 else None, truth)


def follow(run: Run, mend: Mend) -> None:
    """Outside a transaction it works in short turns. Calling it again does no harm."""
    moves = _moves(run, mend)
    for start in range(0, len(moves), ITEMS_PER_TURN):
        with short_turn(run.study_id) as study:
            piece, spec = moves[start : start + ITEMS_PER_TURN], spec_of(study)
            now = run.items.in_bulk([move.item.pk for move in piece])
            piece = [move._replace(item=now[move.item.pk]) for move in piece if move.item.pk in now]
            _lock_those_waiting_for(list(now))
            _correct([move for move in piece if move.truth != move.item.truth], mend)
            _relocate(run, spec, [move for move in piece if move.changes_place])


def _lock_those_waiting_for(item_ids: Collection[int]) -> None:
    """An answer locks its participant and then its trial. The other order would deadlock."""
    waiting = Trial.objects.waiting().filter(item__in=item_ids).values("participant")
    list(Participant.objects.filter(pk__in=waiting).select_for_update().values_list("pk"))


def _correct(moves: Sequence[Move], mend: Mend) -> None:
    items = [move.item for move in moves]
    trials = Trial.objects.filter(item__in=items)
    answered = set(trials.exclude(answered_at=None).values_list("item", flat=True))
    corrected = set(Correction.objects.filter(item__in=items).values_list("item", flat=True))
    Correction.objects.bulk_create(
        Correction(item=item, mend=mend, old_truth=item.truth, new_truth=truth)
        for item, _, truth in moves
        if item.pk in answered or item.pk in corrected
    )
    for truth in {move.truth for move in moves}:
        ids = [move.item.pk for move in moves if move.truth == truth]
        Item.objects.filter(pk__in=ids).update(truth=truth)
        Trial.objects.filter(item__in=ids).update(true_class=truth)


def _relocate(run: Run, spec: StudySpec, moves: Sequence[Move]) -> None:
    """Each item leaves its stratum as if withdrawn, and may then enter another, or the same."""
    _withdraw(Item.objects.filter(pk__in=[m.item.pk for m in moves if not m.item.withdrawn]))
    entering = {move.item.pk: move for move in moves if move.stratum is not None}
    # One that nobody has met is stocked afresh, if the open places need it.
    Item.objects.filter(pk__in=entering, trials=None).delete()
    if items := list(Item.objects.filter(pk__in=entering)):
        for item in items:
            item.stratum, item.withdrawn = str(entering[item.pk].stratum), False
        for name in {item.stratum for item in items}:
            ids = [item.pk for item in items if item.stratum == name]
            Item.objects.filter(pk__in=ids).update(stratum=name, withdrawn=False)
        _give_slots(run, spec, items)


def _give_slots(run: Run, spec: StudySpec, items: Sequence[Item]) -> None:
    """Those who have judged an item hold a slot each. Only the judgements left are free."""
    strata = {
        (block.key, stratum.name): stratum
        for block in blocks_of(spec)
        for stratum in dealt_strata(spec, run.layout, block)
    }
    items = [item for item in items if (item.block, item.stratum) in strata]
    judged = Trial.objects.main().filter(
        item__in=items, participant__status__in=Participant.HOLDING
    )
    trials_of = defaultdict(list)
    for trial in judged.annotate(arm=F("participant__arm")).order_by("extra", "pk"):
        trials_of[trial.item_id].append(trial)
    taken, random, slots = places_taken(run), Random(), []
    holding: list[tuple[Trial, Slot]] = []
    for item in items:
        stratum, trials = strata[item.block, item.stratum], trials_of[item.pk]
        pools = _pools(stratum, [trial.arm for trial in trials], stratum.open_places(spec, taken))
        place = {"run": run, "block": item.block, "stratum": item.stratum, "item": item}
        own = [
            Slot(
                **place,
                number=number,
                arm=pool,
                spare=spare,
                times_shown=len(trials),
                tie_break=random.getrandbits(31),
            )
            for number, (pool, spare) in enumerate(pools, start=1)
        ]
        slots += own
        holding += zip(trials, own, strict=False)
    Slot.objects.bulk_create(slots)
    judged.update(extra=True)
    for holder, slot in holding:
        holder.slot, holder.extra = slot, False
    Trial.objects.bulk_update([holder for holder, _ in holding], ["slot", "extra"])


def _pools(stratum: Stratum, arms: Sequence[str], places: Counter[str]) -> list[tuple[str, int]]:
    """The pool and the `spare` of each of an item's slots, first those of people in these arms."""
    pools = [(stratum.pool(arm), 0) for arm in arms[: stratum.judgements]]
    in_pool, spare = Counter(pool for pool, _ in pools), Counter[str]()
    while len(pools) < stratum.judgements:
        pool = min(places, key=lambda pool: (in_pool[pool] + spare[pool], -places[pool]))
        spare[pool] += 1
        pools.append((pool, spare[pool]))
    return pools


def _withdraw(items: QuerySet[Item]) -> None:
    """Those who were about to be shown one get another. Needs the study's lock."""
    items.update(withdrawn=True)
    Slot.objects.filter(item__in=items).delete()
    for trial in Trial.objects.waiting().filter(item__in=items).select_related("participant__run"):
        with locked_participant(trial.participant) as spec:
            # Read again: their answer may have come in while we waited for their row.
            if unanswered := trial.participant.trials.waiting().filter(pk=trial.pk).first():
                replace(unanswered, spec)
