"""The stock of items and slots that a run deals from."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from itertools import repeat
from random import Random

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from labelling.assignment.allotment import ANY_ARM, SIDE_STRATUM, Stratum
from labelling.assignment.conditions import dealt_strata, layout_of, photos_by_stratum
from labelling.assignment.groups import Places
from labelling.assignment.hot_queries import insert_items, insert_slots
from labelling.assignment.runs import short_turn
from labelling.assignment.side_trials import side_items, stock_side_items
from labelling.design import StudySpec
from labelling.design.storage import spec_of
from labelling.models import Collection, Item, Run
from labelling.models.runs import PHOTO_PLACES
from labelling.photos.narrowing import narrowed_to
from labelling.taskkinds import TaskKind, blocks_of
from labelling.taskkinds.base import Candidate, NewItem

SLOTS_PER_TURN = 15_000

ByStratum = dict[str, list[Candidate]]
Planned = list[tuple[NewItem, dict[str, int]]]
"""Items to add, each with its number of slots in each pool."""


def stock(run: Run) -> None:
    """Add the items and slots that the open places lack.

    Called outside a transaction, it works in short turns, so that nobody waits for a large stock.
    """
    spec, random = spec_of(run.study), Random(run.seed)
    if (layout := layout_of(run, spec)) != run.layout:
        run.layout = layout
        run.save(update_fields=["layout"])
    for block in blocks_of(spec):
        photos, seed = cache(partial(_photos_to_stock, run, spec, block)), random.getrandbits(64)
        for stratum in dealt_strata(spec, layout, block):
            # All lists of one set draw alike, so that they stock the versions of the same bases.
            draws = Random(f"{seed} {stratum.name.rsplit('|', 1)[0]}")
            _stock_stratum(run, spec, stratum, photos, draws)
        if block.practice or block.checks:
            items = side_items(run, spec, block, random)
            with short_turn(run.study_id) as study:
                if study.revision == run.study.revision:
                    stock_side_items(run, block, items)


def _photos_to_stock(run: Run, spec: StudySpec, block: TaskKind) -> ByStratum:
    """Where a photo makes only one item, those that are in stock need not be read."""
    own = items_to_find_by_photo(run, block).filter(photo=OuterRef("pk"))
    # Looked up for each photo. With NOT IN, PostgreSQL compares every photo with every item once
    # the items no longer fit in its working memory, which is at about 250,000.
    its_item = Subquery(own.exclude(stratum=SIDE_STRATUM).values("pk")[:1])
    among = Q(IsNull(its_item, True)) if block.photos_per_item == 1 else None
    return photos_by_stratum(run, spec, run.layout, block, among=among)


def _stock_stratum(
    run: Run, spec: StudySpec, stratum: Stratum, photos_of: Callable[[], ByStratum], random: Random
) -> None:
    with short_turn(run.study_id):
        in_stock, dealt = items_of(run, stratum).count(), run.participants.exists()
        places = stratum.open_places(spec, places_taken(run))
        stocked = usable_slots(run, stratum, places)
    # An item that is added after dealing has begun must get all of its judgements.
    # What the places need beyond such items, dealing finds as extra judgements.
    needed = list(stratum.allot(places, stocked, only_whole=dealt))
    # With one judgement every photo is stocked, so that a drop-out's can wait until last.
    # With several, spare photos would each be judged once while fresh ones last.
    shares = repeat({ANY_ARM: 1}) if stratum.judgements == 1 else needed
    takes_every_photo = stratum.judgements == 1 and stratum.block.photos_per_item == 1
    if not (needed or takes_every_photo):
        return
    photos = photos_of()[stratum.name]
    in_use = items_in_use(run, stratum, narrowed_to([photo.id for photo in photos], "photo"))
    items = stratum.block.new_items(photos, len(needed), in_use, random)
    _add_in_turns(run, stratum, list(zip(items, shares, strict=False)), in_stock, random)


def _add_in_turns(
    run: Run, stratum: Stratum, planned: Planned, expected: int, random: Random
) -> None:
    """Gives up if the design or the stock changes meanwhile: whoever changed it stocks it too."""
    size = max(1, SLOTS_PER_TURN // stratum.judgements)
    for start in range(0, len(planned), size):
        with short_turn(run.study_id) as study:
            if study.revision != run.study.revision or items_of(run, stratum).count() != expected:
                return
            gone = set(study.collection.photos.filter(withdrawn=True).values_list("pk", flat=True))
            piece = [
                each for each in planned[start : start + size] if gone.isdisjoint(each[0].photos)
            ]
            expected += len(add_items(run, stratum, piece, random))


def add_items(run: Run, stratum: Stratum, items: Planned, random: Random) -> list[int]:
    """Returns their ids. Needs the study's lock."""
    place = run.pk, stratum.block.key, stratum.name
    ids = insert_items(place, [item for item, _ in items])
    add_slots(run, stratum, zip(ids, (share for _, share in items), strict=True), random)
    return ids


def add_slots(
    run: Run, stratum: Stratum, shares: Iterable[tuple[int, dict[str, int]]], random: Random
) -> None:
    """For each item, by id, its number of slots in each pool."""
    slots = []
    for item_id, share in shares:
        pools = [(pool, spare) for pool, n in share.items() for spare in range(1, n + 1)]
        for number, (pool, spare) in enumerate(pools, start=1):
            slots.append((item_id, number, pool, spare, random.getrandbits(31)))
    insert_slots((run.pk, stratum.block.key, stratum.name), slots)


def restock(collection: Collection) -> None:
    """After a collection's photos have changed, for every run that has begun to deal."""
    for run in Run.objects.filter(study__collection=collection).select_related("study"):
        if run.mode != Run.Mode.REAL or run.study.opened_at:
            stock(run)
        else:
            # A draft's were drawn for a model to answer, and from the photos as they were.
            run.items.all().delete()


def items_of(run: Run, stratum: Stratum) -> QuerySet[Item]:
    return run.items.filter(block=stratum.block.key, stratum=stratum.name)


def items_to_find_by_photo(run: Run, block: TaskKind) -> QuerySet[Item]:
    """The run is compared as a computed value, or SQLite would read all of the block's items."""
    return Item.objects.alias(of_run=F("run") + 0).filter(of_run=run.pk, block=block.key)


def items_in_use(run: Run, stratum: Stratum, *only: Q) -> set[tuple[int, ...]]:
    """Each as the ids of its photos."""
    rows = items_of(run, stratum).filter(*only).values_list(*PHOTO_PLACES)
    return {row[: stratum.block.photos_per_item] for row in rows}


def places_taken(run: Run) -> Places:
    counts = run.participants.holding().values_list("arm", "group").annotate(n=Count("pk"))
    return {(arm, group): n for arm, group, n in counts}


def usable_slots(run: Run, stratum: Stratum, places: Mapping[str, int]) -> dict[str, int]:
    """By pool, a stratum's free slots, of which an item can use one for each open place."""
    free = run.slots.filter(block=stratum.block.key, stratum=stratum.name, spare__gt=0)
    return {pool: free.filter(arm=pool, spare__lte=n).count() for pool, n in places.items()}
