"""The tables `model_responses` and `models`, which a study has once a model was asked."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from analysis.models import ModelResponse, Rater
from analysis.tidy.bases import Bases
from analysis.tidy.columns import SHOWING, response_columns
from labelling.design import StudySpec
from labelling.design.variables import LIST_MARK, Public, Variable, count, kept
from labelling.lib.batches import batches
from labelling.lib.table_writer import Row
from labelling.models import Photo, Study
from labelling.taskkinds import blocks_of
from labelling.taskkinds.comparing import IMAGE_COLUMNS

MODEL = kept("model", "The model's name.")
LEADING = [
    MODEL,
    kept("language", "The language in which it was asked."),
    count("repeat", "Which time it was asked about this item, from 1."),
    kept("raw", "Its reply, word for word."),
]
MISSING = kept(
    "missing",
    "Why the answer is empty, if it is.",
    "refused = the model declined; invalid = the page would not accept its reply",
)
PROMPT = kept("prompt", "The text that it got with the photos.")
OF_PEOPLE_ONLY = (
    *("participant", "position", "response_ms", "timed_in_browser", "mode"),
    *(column.name for column in SHOWING),
)
MODEL_COLUMNS = [
    MODEL,
    kept(
        "kind",
        "How it was asked.",
        "zero-shot = by the likeness of photos and texts; local = a vision-language model on "
        "this machine; endpoint = a server with OpenAI's chat interface",
    ),
    # A folder or an address can name a person or a private network.
    Variable("source", "text", "Its hub name, its folder or its server's address."),
    kept("revision", "The hub's commit, or the versions that the server named."),
    kept("settings", "What it was run with, as JSON."),
]


def model_rows(study: Study) -> list[Row]:
    return [
        (r.name, r.kind, r.source, r.revision or None, json.dumps(r.settings, ensure_ascii=False))
        for r in study.raters.order_by("pk")
    ]


class ModelResponses:
    """The columns and rows of one study's table."""

    def __init__(self, spec: StudySpec, with_probabilities: bool, collection_id: int = 0) -> None:
        """Without a collection, it has only its columns."""
        self.bases = Bases(collection_id)
        self.has_blocks = bool(spec.blocks)
        self.shared = [c for c in response_columns(spec) if c.name not in OF_PEOPLE_ONLY]
        self.scored = dict(_probability_columns(spec)) if with_probabilities else {}
        own = [*LEADING, MISSING, PROMPT, *self.scored.values()]
        taken = {column.name for column in own}
        shared = [
            replace(c, name=f"answer_{c.name}") if c.name in taken else c for c in self.shared
        ]
        self.columns = [*LEADING, *shared, MISSING, *self.scored.values(), PROMPT]
        self.factors_asked = {
            block.key: [c.name for c in block.columns(spec) if c.name.startswith("factor_")]
            for block in blocks_of(spec)
        }

    @classmethod
    def of(cls, study: Study, spec: StudySpec) -> "ModelResponses":
        scored = study.raters.exclude(kind=Rater.Kind.ENDPOINT).exists()
        return cls(spec, scored, study.collection_id)

    def rows(self, responses: QuerySet[ModelResponse]) -> dict[int, Row]:
        """By the response's id. `responses` is a part of `model_responses_of`."""
        return self._rows(list(responses.values(*_FIELDS)))

    def batches(self, responses: QuerySet[ModelResponse], size: int) -> Iterator[list[Row]]:
        """From one query: one for each batch would sort all the later responses again."""
        for batch in batches(responses.values(*_FIELDS).iterator(size), size):
            yield list(self._rows(batch).values())

    def _rows(self, found: list[dict[str, Any]]) -> dict[int, Row]:
        ids = {photo for response in found for photo in response["shown"]}
        photos = Photo.objects.only("name", "condition", "base").in_bulk(ids)
        return {r["pk"]: self._row(r, [photos[pk] for pk in r["shown"]]) for r in found}

    def _row(self, response: dict[str, Any], shown: list[Photo]) -> Row:
        answer, truth = response["answer"], response["truth"]
        cells = answer.get("answers", {}) | answer
        cells |= dict(zip(IMAGE_COLUMNS, (photo.name for photo in shown), strict=False))
        cells |= {
            "true_class": truth,
            "correct": int(answer["label"] == truth) if truth and "label" in answer else None,
            "answered_at": response["answered_at"].isoformat(timespec="seconds"),
        }
        if self.has_blocks:  # Without any, a question may have one of these keys.
            cells |= {
                "block": response["block"],
                "trial_type": "main",
                "condition": shown[0].condition,
                "base": self.bases.of(shown[0].name, shown[0].base),
            }
        if len(shown) > 1 and answer:
            cells["chosen"] = shown[cells["chosen"] - 1].name
        if "factors" in answer:
            ticked = [f"factor_{key}" for key in answer["factors"]]
            cells |= {name: int(name in ticked) for name in self.factors_asked[response["block"]]}
        probabilities = response["probabilities"]
        row = [
            *(response[name] for name in ("rater__name", "language", "repeat", "raw")),
            *(cells.get(column.name) for column in self.shared),
            response["missing"],
            *(probabilities.get(field, {}).get(option) for field, option in self.scored),
            response["prompt"],
        ]
        joined = (LIST_MARK.join(cell) if isinstance(cell, list) else cell for cell in row)
        return [None if cell == "" else cell for cell in joined]


_FIELDS = (
    *("pk", "rater__name", "language", "repeat", "block", "shown", "truth", "answered_at"),
    *("prompt", "raw", "missing", "answer", "probabilities"),
)


def _probability_columns(spec: StudySpec) -> Iterator[tuple[tuple[str, str], Variable]]:
    """Each with its field and option: `p_<class>`, and `p_<field>_<option>` for other fields."""
    for block in blocks_of(spec):
        for field in block.fields(spec):
            if field.question.type not in ("choice", "scale", "multiple"):
                continue
            for option, _ in field.options:
                name = f"p_{option}" if field.name == "label" else f"p_{field.name}_{option}"
                meaning = f"The probability that the model gave to '{option}' for {field.name}."
                yield (field.name, option), Variable(name, "number", meaning, "0 to 1", Public.KEEP)
