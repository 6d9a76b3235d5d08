"""Making a planned change: photos and classes at once, and then what rests on them."""

from collections import defaultdict
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from django.db import connection

from labelling.assignment.following import follow
from labelling.assignment.runs import writers_turn
from labelling.assignment.slots import restock
from labelling.design.renaming import following_photo_classes
from labelling.design.storage import spec_of, store_spec
from labelling.lib.errors import Refusal
from labelling.models import Collection, Fingerprint, Mend, Photo, Run, Study
from labelling.photos.classes import classes_with_photos
from labelling.photos.mending.plans import Plan, check_not_mended
from labelling.photos.mending.shortfalls import check_whole_sets, stocks_of
from labelling.signals import mend_starting, photos_mended


def apply(plan: Plan, around: AbstractContextManager[Any] | None = None) -> Mend | None:
    """`around` wraps the transaction that makes the change, to check rights and to log it.

    Call this outside a transaction, so that participants need not wait for the items to follow.
    """
    mend = None
    if plan:
        mend = Mend(
            collection=plan.collection,
            summary=plan.summary(),
            origin=plan.origin,
            renamed=plan.renamed,
            photos=plan.changes,
            undoes=plan.undoes,
        )
        mend_starting.send(Plan, plan=plan)
        with writers_turn(), around or nullcontext():
            write(plan)
            ids = dict(plan.collection.classes.values_list("name", "pk"))
            mend.merged = {str(ids[old]): ids[new] for old, new in plan.merged.items()}
            mend.removed_classes = _remove_empty_classes(plan)
            mend.save()
    finish_mends(plan.collection)
    return mend


def finish_mends(collection: Collection) -> None:
    """Also finishes what an interrupted change has left undone."""
    for mend in collection.mends.filter(followed=False).order_by("pk"):
        for run in Run.objects.filter(study__collection=collection).select_related("study"):
            follow(run, mend)
        restock(collection)
        photos_mended.send(Mend, mend=mend)
        Mend.objects.filter(pk=mend.pk).update(followed=True)


def write(plan: Plan) -> None:
    """The photos, the classes and the studies' names for them. Needs a transaction."""
    collection = plan.collection
    studies = list(collection.studies.select_for_update(no_key=True).order_by("pk"))
    Collection.objects.select_for_update(no_key=True).get(pk=collection.pk)
    check_not_mended(collection, plan.last_mend)
    if collection.photos.count() != plan.size:
        raise Refusal(f"An import has changed '{collection}' meanwhile. Try again.")
    # Nothing may hold up a withdrawal, which can be urgent.
    harmless = all(change.field == "withdrawn" for change in plan.changes)
    stocks = {s: stocks_of(s) for s in studies if s.state == Study.State.OPEN and not harmless}
    for old, new in plan.renamed.items():
        collection.classes.filter(name=old).update(name=new)
    for study in studies if plan.renamed else []:
        if (spec := following_photo_classes(spec_of(study), plan.renamed)) != spec_of(study):
            store_spec(study, spec)
    class_ids = _class_ids(plan)
    by_field = defaultdict(list)
    for pk, name, old, new in plan.changes:
        if name == "class":
            by_field["photo_class"].append((class_ids.get(new), pk))
        else:
            by_field[name].append((new, pk))
        if name == "copy_of" and old:
            # Release 0.1.0 recorded the likeness in `copy_of` alone.
            Fingerprint.objects.filter(photo=pk, same_as=None).update(same_as=old)
    for name, rows in by_field.items():
        _update_photos(name, rows)
    for study, before in stocks.items():
        check_whole_sets(study, before)


def _update_photos(name: str, rows: list[tuple[Any, int]]) -> None:
    """Django's `bulk_update` would hold the write lock for many seconds in a large change."""
    field: Any = Photo._meta.get_field(name)
    if name == "columns":
        rows = [(field.get_db_prep_save(value, connection), pk) for value, pk in rows]
    with connection.cursor() as cursor:
        cursor.executemany(
            f'UPDATE {Photo._meta.db_table} SET "{field.column}" = %s WHERE id = %s', rows
        )


def _class_ids(plan: Plan) -> dict[str, int]:
    """By name. A class that comes back gets its old id, by which classifiers know it."""
    ids = dict(plan.collection.classes.values_list("name", "pk"))
    removed = plan.undoes.removed_classes if plan.undoes else {}
    for name in dict.fromkeys(change.new for change in plan.changes if change.field == "class"):
        if name and name not in ids:
            ids[name] = plan.collection.classes.create(name=name, **removed.get(name, {})).pk
    return ids


def _remove_empty_classes(plan: Plan) -> dict[str, dict[str, Any]]:
    """Those that were merged, and those that were emptied, unless a classifier may name them."""
    names = set(plan.merged)
    if not plan.collection.classifiers.exists():
        names |= {change.old for change in plan.changes if change.field == "class"}
    in_use = classes_with_photos(plan.collection)
    empty = plan.collection.classes.filter(name__in=names).exclude(pk__in=in_use)
    removed = {
        item.name: {"id": item.pk, "family": item.family, "recipe": item.recipe} for item in empty
    }
    empty.delete()
    return removed
