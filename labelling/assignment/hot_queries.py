"""The queries that run most often, or under the write lock: prepared once, or written out.

Building them anew each time would take two thirds of the server's time.
"""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import FilteredRelation, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from labelling.lib.prepared_queries import prepared
from labelling.models import Item, Participant, RecentStart, Run, Slot, Study, Trial

PARTICIPANT_FIELDS = [field.attname for field in Participant._meta.concrete_fields]
WAITING_TRIALS = """
    SELECT id, key, position, seen FROM labelling_trial
    WHERE participant_id = %s AND answered_at IS NULL AND position >= %s
    ORDER BY position LIMIT %s
"""
TRIAL_PHOTO = """
    SELECT photo.file, study.id, study.revision, trial.block,
        trial.trial_type = 'practice' AND trial.answered_at IS NOT NULL
    FROM labelling_trial trial
    JOIN labelling_photo photo ON photo.id = trial.{column}
    JOIN labelling_participant p ON p.id = trial.participant_id
    JOIN labelling_run run ON run.id = p.run_id
    JOIN labelling_study study ON study.id = run.study_id
    WHERE trial.key = %s AND NOT photo.withdrawn
"""
PHOTO_COLUMNS = {1: "photo_id", 2: "photo_2_id", 3: "photo_3_id"}
BEST_SLOTS = """
    SELECT slot.id, item.id, item.truth, item.photo_id, item.photo_2_id, item.photo_3_id
    FROM (
        SELECT id, item_id, spare, times_shown, tie_break FROM labelling_slot
        WHERE run_id = %s AND block = %s AND stratum = %s AND arm = %s AND spare > 0
        ORDER BY spare DESC, times_shown, tie_break LIMIT %s
    ) slot
    JOIN labelling_item item ON item.id = slot.item_id
    ORDER BY slot.spare DESC, slot.times_shown, slot.tie_break
"""
ROWS_PER_INSERT = 500

StratumKey = tuple[int, str, str]
"""A run's id, a block's key and a stratum's name."""


class NextTrial(NamedTuple):
    id: int
    key: str
    position: int
    seen: bool
    following_key: str | None


class TrialPhoto(NamedTuple):
    file: str
    study_id: int
    revision: str
    block: str
    is_feedback: bool
    """Its practice trial is answered, so it may be shown again with the right answer."""


def participant_and_next_trial(token: str) -> tuple[Participant, NextTrial | None]:
    """The participant comes with their run and study. The trial is their first unanswered one."""
    if not (rows := _participant_row(token)):
        raise Participant.DoesNotExist
    values = rows[0][: len(PARTICIPANT_FIELDS)]
    mode, study_id, revision, code, *trial = rows[0][len(PARTICIPANT_FIELDS) :]
    person = Participant.from_db(DEFAULT_DB_ALIAS, PARTICIPANT_FIELDS, values)
    person.run = Run.from_db(
        DEFAULT_DB_ALIAS, ["id", "study_id", "mode"], [person.run_id, study_id, mode]
    )
    person.run.study = Study.from_db(
        DEFAULT_DB_ALIAS, ["id", "revision", "code"], [study_id, revision, code]
    )
    return person, NextTrial(*trial) if trial[0] else None


@prepared
def _participant_row(token: str) -> QuerySet[Any, Any]:
    waiting = Q(trials__answered_at=None, trials__position__isnull=False)
    following = Trial.objects.waiting().filter(participant=OuterRef("pk")).values("key")[1:2]
    people = Participant.objects.annotate(next=FilteredRelation("trials", condition=waiting))
    rows = people.filter(token=token).values_list(
        *PARTICIPANT_FIELDS,
        *("run__mode", "run__study", "run__study__revision", "run__study__code"),
        *("next__id", "next__key", "next__position", "next__seen", Subquery(following)),
    )
    return rows.order_by("next__position")[:1]


def waiting_trials(participant_id: int, first: int, most: int) -> list[NextTrial]:
    """Their unanswered trials in order, from the position `first` on."""
    rows = _rows(WAITING_TRIALS, [participant_id, first, most + 1])
    following = [*(row[1] for row in rows[1:]), None]
    return [NextTrial._make((*row, key)) for row, key in zip(rows[:most], following, strict=False)]


def trial_photo(trial_key: str, place: int = 1) -> TrialPhoto:
    """The trial's first, second or third photo."""
    for row in _rows(TRIAL_PHOTO.format(column=PHOTO_COLUMNS[place]), [trial_key]):
        return TrialPhoto(*row)
    raise Trial.DoesNotExist


def best_slots(stratum: StratumKey, pool: str, count: int) -> list[tuple[Any, ...]]:
    """Free slots, each with its item, truth and photos: those whose items lack the most
    judgements, then the least shown."""
    return _rows(BEST_SLOTS, [*stratum, pool, count])


def update_in_progress(participant_id: int, **values: Any) -> bool:
    """Only while their lease runs."""
    now = connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(timezone.now())
    leased = f"status = '{Participant.Status.IN_PROGRESS}' AND expires_at > %s"
    return _update(Participant, participant_id, values, leased, now)


def update_waiting(trial_id: int, **values: Any) -> bool:
    return _update(Trial, trial_id, values, "answered_at IS NULL AND position IS NOT NULL")


def hold_slots(slot_ids: Sequence[int]) -> None:
    if slot_ids:
        _execute(f"UPDATE labelling_slot SET spare = 0 WHERE id IN {_places(slot_ids)}", slot_ids)


def add_to_times_shown(item_ids: Sequence[int], times: int) -> None:
    change = "UPDATE labelling_slot SET times_shown = times_shown + %s"
    _execute(f"{change} WHERE item_id IN {_places(item_ids)}", [times, *item_ids])


def delete_starts_before(moment: datetime) -> None:
    adapted = connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)
    _execute(f"DELETE FROM {RecentStart._meta.db_table} WHERE at < %s", [adapted])


def insert_instances(*instances: models.Model) -> None:
    """Like `bulk_create`, for new instances of one model."""
    connection, model = connections[DEFAULT_DB_ALIAS], type(instances[0])
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    rows = [
        tuple(field.get_db_prep_save(field.pre_save(each, True), connection) for field in fields)
        for each in instances
    ]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    ids = sorted(_insert(model, columns, rows, "RETURNING id"))
    for instance, (pk,) in zip(instances, ids, strict=True):
        instance.pk, instance._state.adding, instance._state.db = pk, False, DEFAULT_DB_ALIAS


def insert_items(stratum: StratumKey, items: Sequence[tuple[tuple[int, ...], str]]) -> list[int]:
    """Each item is its photos' ids and its truth. Returns their ids, in the same order."""
    columns = "run_id, block, stratum, withdrawn, truth, photo_id, photo_2_id, photo_3_id"
    rows = [(*stratum, False, truth, *(*photos, None, None)[:3]) for photos, truth in items]
    return sorted(pk for (pk,) in _insert(Item, columns, rows, "RETURNING id"))


def insert_slots(stratum: StratumKey, slots: Sequence[tuple[int, int, str, int, int]]) -> None:
    """Each slot is its item, number, arm, spare and tie break."""
    columns = "run_id, block, stratum, times_shown, item_id, number, arm, spare, tie_break"
    _insert(Slot, columns, [(*stratum, 0, *slot) for slot in slots])


def _insert(
    model: type[models.Model], columns: str, rows: Sequence[tuple[Any, ...]], returning: str = ""
) -> list[Any]:
    returned: list[Any] = []
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        for start in range(0, len(rows), ROWS_PER_INSERT):
            batch = rows[start : start + ROWS_PER_INSERT]
            values = ", ".join([_places(batch[0])] * len(batch))
            sql = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES {values} {returning}"
            cursor.execute(sql, list(chain(*batch)))
            returned += cursor.fetchall() if returning else []
    return returned


def _places(values: Sequence[Any]) -> str:
    return f"({', '.join(['%s'] * len(values))})"


def _rows(sql: str, parameters: Sequence[Any]) -> list[Any]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def _execute(sql: str, parameters: Sequence[Any]) -> int:
    """Returns how many rows it changed."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.rowcount


def _update(
    model: type[models.Model], pk: int, values: dict[str, Any], only_if: str, *parameters: Any
) -> bool:
    connection = connections[DEFAULT_DB_ALIAS]
    fields: list[Any] = [model._meta.get_field(name) for name in values]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    adapted = [field.get_db_prep_save(values[field.name], connection) for field in fields]
    sql = f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s AND {only_if}"
    return _execute(sql, [*adapted, pk, *parameters]) == 1
