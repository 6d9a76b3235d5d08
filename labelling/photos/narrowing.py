"""Reading only the rows that a change to a few photos concerns."""

from collections.abc import Collection

from django.db.models import Q

MOST_NAMED = 2000
"""A query takes only so many values, and beyond these it is about as quick to read every row."""


def are_few(ids: Collection[object]) -> bool:
    return len(ids) <= MOST_NAMED


def narrowed_to(ids: Collection[object], *fields: str) -> Q:
    """For the rows that have one of these ids in one of these fields.

    Unless the ids `are_few`, it lets every row through, so callers still pick what they need.
    """
    if not are_few(ids):
        return Q()
    return Q(*((f"{field}__in", list(ids)) for field in fields), _connector=Q.OR)
