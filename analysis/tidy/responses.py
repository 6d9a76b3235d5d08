"""The table `responses`. For speed, it is made a column at a time."""

from functools import cache

from django.db.models import Expression, IntegerField, QuerySet
from django.db.models.functions import Cast

from analysis.tidy.bases import Bases
from analysis.tidy.columns import SHOWING, response_columns
from analysis.tidy.fetching import (
    Fetched,
    as_text,
    by_key,
    fetch_columns,
    json_values,
    none_if_empty,
    times,
)
from labelling.design import StudySpec
from labelling.lib.table_writer import Batch, Cells, Row
from labelling.models import Run, Trial
from labelling.models.participants import participant_id
from labelling.taskkinds import blocks_of
from labelling.taskkinds.comparing import IMAGE_COLUMNS

# The columns of `responses` that come from one field of a trial.
TRIAL_FIELDS: dict[str, str | Expression] = {
    "image": "photo__name",
    "image_2": "photo_2__name",
    "image_3": "photo_3__name",
    "condition": none_if_empty("photo__condition"),
    "base": "photo__base",
    "timed_in_browser": Cast("timed_in_browser", IntegerField()),
    **{name: name for name in ("position", "block", "trial_type", "confidence", "response_ms")},
    **{name: none_if_empty(name) for name in ("true_class", "label", "comment")},
}


def response_rows(spec: StudySpec, run: Run, trials: QuerySet[Trial]) -> list[Row]:
    return list(zip(*Responses(spec, run).batch(trials), strict=True))


class Responses:
    """The columns and cells of one run's table."""

    def __init__(self, spec: StudySpec, run: Run) -> None:
        self.run = run
        self.bases = Bases(run.study.collection_id)
        self.columns = response_columns(spec)
        self.names = [column.name for column in self.columns]
        self.factors = {f"factor_{key}": key for key in spec.factor_keys}
        blocks = blocks_of(spec)
        self.scored_blocks = {block.key for block in blocks if block.has_right_answers}
        self.blocks_with_factors = {
            block.key
            for block in blocks
            if any(column.name in self.factors for column in block.columns(spec))
        }
        self.measured = [column.name for column in SHOWING if column in self.columns]
        # In a study without blocks, a question may have one of the blocks' columns as its key.
        asked = {question.key for question in spec.photo_questions}
        own = set(self.names) - asked
        self.stored = {name: field for name, field in TRIAL_FIELDS.items() if name in own}
        self.has_choices = "chosen" in own
        made = {"participant", "answered_at", "mode", "correct", "chosen", *self.factors} & own
        known = {*self.stored, *self.measured, *made}
        self.further = [name for name in self.names if name not in known]
        is_needed = {
            "answered_at": True,
            "factors": self.factors,
            "showing": self.measured,
            "answers": self.further or self.has_choices,
        }
        texts = {name: as_text(name) for name, needed in is_needed.items() if needed}
        self.fields = self.stored | texts | {"number": "participant__number", "block": "block"}

    def batch(self, trials: QuerySet[Trial]) -> Batch:
        """`trials` is a part of `responses_of`."""
        field = fetch_columns(trials, self.fields, order=["number", "position"])
        cells: dict[str, Cells] = {name: field[name] for name in self.stored}
        cells |= {
            "participant": list(map(cache(participant_id), field["number"])),
            "answered_at": times(field["answered_at"]),
            "mode": [self.run.mode] * len(field["number"]),
        }
        if "base" in self.stored:
            cells["base"] = list(map(self.bases.of, field["image"], field["base"]))
        if "correct" in self.names:
            cells["correct"] = self._correct(field)
        if self.has_choices:
            cells["chosen"] = self._chosen(field)
        if self.factors:
            cells |= self._ticks(field)
        if self.measured:
            cells |= zip(self.measured, by_key(field["showing"], self.measured), strict=True)
        if self.further:
            cells |= zip(self.further, by_key(field["answers"], self.further), strict=True)
        return [cells[name] for name in self.names]

    def _correct(self, field: Fetched) -> Cells:
        """A time-out has no label, and is wrong. Other tasks have no label, and are neither."""
        given = zip(field["block"], field["label"], field["true_class"], strict=True)
        return [
            (1 if label == truth else 0) if truth and block in self.scored_blocks else None
            for block, label, truth in given
        ]

    def _chosen(self, field: Fetched) -> Cells:
        """A trial stores the place of the chosen photo on its page, from 1."""
        shown = zip(*(field[name] for name in IMAGE_COLUMNS if name in field), strict=True)
        [places] = by_key(field["answers"], ["chosen"])
        return [place and photos[place - 1] for photos, place in zip(shown, places, strict=True)]

    def _ticks(self, field: Fetched) -> dict[str, Cells]:
        """A column for each factor, which is empty in a block that does not ask for them."""
        given = zip(field["block"], field["factors"], strict=True)
        texts = [text if block in self.blocks_with_factors else "null" for block, text in given]
        distinct = list(set(texts))
        ticked = dict(zip(distinct, json_values(distinct), strict=True))
        columns: dict[str, Cells] = {}
        for name, factor in self.factors.items():
            cell = {t: None if keys is None else int(factor in keys) for t, keys in ticked.items()}
            columns[name] = list(map(cell.get, texts))
        return columns
