"""Handing slots to participants and taking them back. Callers hold the study's lock."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from math import ceil
from random import Random

from django.db.models import Count, Q

from labelling.assignment.allotment import ANY_ARM, Stratum
from labelling.assignment.conditions import dealt_strata, groups_of, photos_by_stratum
from labelling.assignment.hot_queries import add_to_times_shown, best_slots, hold_slots
from labelling.assignment.side_trials import photos_given_away, with_side_trials
from labelling.assignment.slots import add_items, items_in_use, items_of
from labelling.assignment.supply import can_be_filled
from labelling.assignment.trials import Dealt, new_trial
from labelling.design import StudySpec
from labelling.models import Participant, Run, Slot, Trial
from labelling.taskkinds import block_named, blocks_of


def deal(run: Run, spec: StudySpec, arm: str, group: int, random: Random) -> list[Trial] | None:
    """A new participant's trials, not yet saved. None if no photos are left to deal."""
    blocks = [block_named(spec, key) for key in groups_of(spec, run.layout).block_keys(group)]
    dealt: dict[str, list[Dealt]] = {block.key: [] for block in blocks}
    for stratum in strata_for(run, spec, group):
        found = free_slots(run, spec, stratum, arm, stratum.trials)
        if len(found) < stratum.trials:
            if run.mode != Run.Mode.REAL and not can_be_filled(run, spec):
                return None
            taken = [each.item_id for each in found]
            found += extras(run, spec, stratum, arm, stratum.trials - len(found), taken)
        dealt[stratum.block.key] += found
    if any(block.most_judgements and not dealt[block.key] for block in blocks):
        return None
    hold(list(chain(*dealt.values())))
    main = {}
    for block in blocks:
        random.shuffle(dealt[block.key])
        main[block.key] = [new_trial(block, each, random) for each in dealt[block.key]]
    trials: list[Trial] = []
    first = 1
    for block in blocks:
        others = [*trials, *chain(*main.values())]
        practice, rest = with_side_trials(run, block, main[block.key], others, random)
        for position, trial in [
            *enumerate(practice, first),
            *enumerate(rest, first + block.practice),
        ]:
            trial.position = position
            trials.append(trial)
        first += block.practice + block.trials_after_practice(spec)
    return trials or None


def strata_for(run: Run, spec: StudySpec, group: int) -> list[Stratum]:
    """Those from which a group's people get items."""
    every = (s for block in blocks_of(spec) for s in dealt_strata(spec, run.layout, block))
    return [stratum for stratum in every if group in stratum.groups]


def free_slots(
    run: Run, spec: StudySpec, stratum: Stratum, arm: str, count: int, seen: Collection[int] = ()
) -> list[Dealt]:
    """Slots on up to `count` items that lack the most judgements, the least shown first.

    Dealing the neediest first is what lets an exact fit work out: otherwise the last person
    could be left with two slots on one item (Gale and Ryser's construction).
    """
    # The slots that a photo in doubt gets later are for any arm, and come last.
    pools = {ANY_ARM: stratum.block.most_judgements} if stratum.block.most_judgements else {}
    pools = {stratum.pool(arm): slots_per_pool(spec, stratum)} | pools
    place = run.pk, stratum.block.key, stratum.name
    by_item: dict[int, Dealt] = {}
    for pool, per_item in pools.items():
        for slot, item, truth, *photos in best_slots(place, pool, (count + len(seen)) * per_item):
            if item not in seen:
                by_item.setdefault(item, Dealt(slot, item, truth, tuple(filter(None, photos))))
    return list(by_item.values())[:count]


def slots_per_pool(spec: StudySpec, stratum: Stratum) -> int:
    """The most that one item has in one pool."""
    return ceil(stratum.judgements / len(spec.arms))


def extras(
    run: Run, spec: StudySpec, stratum: Stratum, arm: str, count: int, seen: Collection[int]
) -> list[Dealt]:
    """Items for someone who would otherwise not get a whole set: those with the fewest extra
    judgements so far, and of those the least judged in this arm."""
    if stratum.block.most_judgements:
        return []  # A settled photo is not dealt again, so the last sets are shorter.
    counting = Q(
        trials__position__isnull=False,
        trials__trial_type=Trial.Type.MAIN,
        trials__participant__status__in=Participant.HOLDING,
    )
    items = items_of(run, stratum).filter(withdrawn=False).exclude(pk__in=seen)
    ranked = items.annotate(
        extra=Count("trials", filter=counting & Q(trials__extra=True)),
        in_arm=Count("trials", filter=counting & Q(trials__participant__arm=arm)),
    ).order_by("extra", "in_arm", "pk")
    found = [Dealt(None, item.pk, item.truth, item.photos) for item in ranked[:count]]
    if len(found) < count:
        found += _from_reserve(run, spec, stratum, count - len(found), seen)
    return found


def _from_reserve(
    run: Run, spec: StudySpec, stratum: Stratum, count: int, seen: Collection[int]
) -> list[Dealt]:
    """For someone who has had every item in use. These get no slots, as nobody else needs them."""
    random, block = Random(run.seed), stratum.block
    photos = photos_by_stratum(run, spec, run.layout, block)[stratum.name]
    told = photos_given_away(run, block, seen)
    photos = [photo for photo in photos if photo.id not in told]
    items = block.new_items(photos, count, items_in_use(run, stratum), random)[:count]
    ids = add_items(run, stratum, [(item, {}) for item in items], random)
    return [Dealt(None, pk, item.truth, item.photos) for pk, item in zip(ids, items, strict=True)]


def hold(dealt: Sequence[Dealt]) -> None:
    hold_slots([each.slot_id for each in dealt if each.slot_id])
    _count_as_shown([each.item_id for each in dealt], 1)


def _count_as_shown(item_ids: Iterable[int], change: int) -> None:
    by_times = defaultdict(list)
    for item, times in Counter(item_ids).items():
        by_times[times].append(item)
    for times, items in by_times.items():
        add_to_times_shown(items, change * times)


def release(participant_ids: Collection[int]) -> None:
    """Free these people's slots. Their trials stay, so that they can still finish."""
    trials = list(
        Trial.objects.main()
        .filter(participant__in=participant_ids)
        .select_related("slot")
        .order_by("position")
    )
    _count_as_shown(_never_reached(trials), -1)
    free(trials)


def _never_reached(trials: Sequence[Trial]) -> list[int]:
    """The items behind each person's current one."""
    waiting = defaultdict(list)
    for trial in trials:
        if not trial.answered_at:
            waiting[trial.participant_id].append(trial.item_id)
    return [item for items in waiting.values() for item in items[1:]]


def free(trials: Sequence[Trial]) -> None:
    """Put the trials' slots back, each numbered after the free slots of its item and pool."""
    slots = [trial.slot for trial in trials if trial.slot]
    free_already = Slot.objects.filter(item__in={slot.item_id for slot in slots}, spare__gt=0)
    spares = Counter(free_already.values_list("item", "arm"))
    by_spare = defaultdict(list)
    for slot in slots:
        spares[slot.item_id, slot.arm] += 1
        by_spare[spares[slot.item_id, slot.arm]].append(slot.pk)
    Trial.objects.filter(slot__in=slots).update(slot=None)
    for spare, ids in by_spare.items():
        Slot.objects.filter(pk__in=ids).update(spare=spare)
