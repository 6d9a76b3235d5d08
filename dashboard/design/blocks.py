"""A study's blocks in the builder: adding one, its form, and the lists inside it."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from functools import cache
from typing import Any

from django import forms
from django.template.defaultfilters import pluralize

from dashboard.design.changes import Design
from dashboard.design.forms import PartForm, in_stored_order
from dashboard.design.key_names import term_names
from dashboard.design.sections import SECTIONS, Section
from dashboard.lib.forms import Lines, Wordings, radios, ticks
from dashboard.taskkinds.base import task_class, tasks_of, unused_parts
from labelling.assignment.candidates import column_values
from labelling.design import StudySpec, template, template_names
from labelling.design.fitting import contents_of
from labelling.design.keys import fresh_key
from labelling.design.spec import BlockSpec, plain_name
from labelling.models import Collection
from labelling.taskkinds import blocks_of

MOST_TICKS = 30
NOT_OFFERED = {"image", "base", "title", "split"}
"""The columns by which only a study file chooses photos."""
PHOTOS = {
    "all": "All photos",
    "test": "The test photos, which have a class and which no classifier has learned from",
    "unlabelled": "The photos without a class",
}


def add_block(design: Design, task: str, collection: Collection) -> Design:
    """The new block starts with the lists, such as scales, of its task's template."""
    design["blocks"] = blocks = _spelled_out(design)
    key = fresh_key(task, (block["key"] for block in blocks), "block")
    blocks.append({"key": key, "task": task, **deepcopy(_usual_lists(task))})
    spec = StudySpec.model_validate(design)
    blocks_of(spec)[-1].fit_to(spec, contents_of(collection))
    design.update(spec.model_dump(mode="json"))
    return design["blocks"][-1]


def shorten(design: Design) -> None:
    """Goes back to a file without blocks, if that says the same."""
    if design["blocks"] == _spelled_out(design | {"blocks": []}):
        design["blocks"] = []


def _spelled_out(design: Design) -> list[Design]:
    """The top-level keys and texts stay where they are, and the block goes on using them."""
    spec = StudySpec.model_validate(design)
    return [block.model_dump(mode="json") for block in spec.all_blocks]


@cache
def _usual_lists(task: str) -> Design:
    shipped = (block for name in template_names() for block in template(name).blocks)
    example = next((block for block in shipped if block.task == task), None)
    if example is None:
        return {}
    own_keys = type(example).model_fields.keys() - BlockSpec.model_fields.keys()
    own = example.model_dump(mode="json", include=own_keys)
    return {key: value for key, value in own.items() if isinstance(value, list)}


class BlockForm(PartForm):
    key = forms.CharField(label="Short name in tables", help_text="Small letters, digits and _.")
    trials = forms.IntegerField(label="Trials for each person", required=False)
    judgements = forms.IntegerField(required=False)
    photos = radios("Photos to use", PHOTOS.items(), required=False)
    treatments = ticks("Only for these treatments", help_text="None ticked: for everybody.")
    even_conditions = forms.BooleanField(
        label="Give each person the photos' conditions evenly", required=False
    )
    examples = Lines(
        label="Example photos",
        required=False,
        help_text="Shown with the instructions. One to a line, named as under Photos.",
    )
    practice = forms.IntegerField(
        label="Practice trials", required=False, help_text="They come first, and do not count."
    )
    pass_mark = forms.IntegerField(
        label="Right answers needed in the practice", required=False, help_text="0: nobody fails."
    )
    checks = forms.IntegerField(
        label="Checks", required=False, help_text="Trials with a known answer, mixed in."
    )
    repeats = forms.IntegerField(
        label="Repeats",
        required=False,
        help_text="Trials shown a second time, to see whether people agree with themselves.",
    )
    break_every = forms.IntegerField(
        label="Trials between breaks", required=False, help_text="Empty: no breaks."
    )
    exposure_ms = forms.IntegerField(
        label="Milliseconds for which a photo is shown",
        required=False,
        help_text="Such as 200. Empty: it stays until people answer.",
    )
    mask = forms.BooleanField(label="Cover a timed photo with noise afterwards", required=False)
    deadline_ms = forms.IntegerField(
        label="Milliseconds to answer in",
        required=False,
        help_text="Such as 3000. A trial that runs out has no answer. Empty: no limit.",
    )
    folded = (
        *("examples", "practice", "pass_mark", "checks", "repeats", "break_every"),
        *("exposure_ms", "mask", "deadline_ms"),
    )
    folded_title = "Examples, practice, repeats, breaks and timing"

    def prepare(self) -> None:
        block = next(b for b in blocks_of(self.edited_spec) if b.key == self.part["key"])
        task = task_class(block.task)(block, self.edited_spec)
        self.about = f"{task.title(block.task)}. {task.about}"
        self.fields["text"] = Wordings(
            self.spec.languages, label="Question", help_text="Empty: the task's usual question."
        )
        self.fields["instructions"] = Wordings(
            self.spec.languages, label="Instructions", help_text="A page before the first trial."
        )
        own = task.form_fields(self.study.collection)
        self.fields |= own
        self.order_fields(["text", "instructions", *own, "trials", "judgements", "photos"])
        usual_trials = block.model_copy(update={"trials": None}).trials_each(self.edited_spec)
        self.fields["trials"].help_text = (
            f"Empty: {usual_trials}. More trials take longer, so check the duration that the "
            "consent promises, under Texts."
        )
        self.fields["judgements"].label = f"People for each {block.item_noun}"
        self.fields["judgements"].help_text = f"Empty: {self.spec.judgements}, as in the settings."
        if block.photos is None:
            self.offer("photos", PHOTOS.items(), "As usual for this task")
        self.offer("treatments", [(each.key, each.title) for each in self.spec.treatments])
        unasked = NOT_OFFERED - set(map(plain_name, block.where))
        columns = column_values(self.study.collection, without=unasked)
        self._add_where_fields(columns, block.where)
        if not self.spec.treatments:
            del self.fields["treatments"]
        if "condition" not in columns:
            del self.fields["even_conditions"]
        if not block.has_right_answers:
            del self.fields["checks"], self.fields["pass_mark"]
        self.fields["key"] = self.fields.pop("key")

    def _add_where_fields(self, found: dict[str, set[str]], where: dict[str, list[str]]) -> None:
        chosen = {plain_name(column): values for column, values in where.items()}
        self.where_columns: dict[str, str] = {}
        for column in sorted(found.keys() | chosen.keys()):
            stored = chosen.get(column, [])
            spellings = {plain_name(value): value for value in [*found.get(column, ()), *stored]}
            values = sorted(filter(None, spellings.values()))
            if not stored and len(values) < 2:
                continue
            name, label = f"where_{len(self.where_columns)}", f"Only photos whose {column} is"
            if len(values) <= MOST_TICKS:
                self.fields[name] = ticks(label, zip(values, values, strict=True))
            else:
                hint = f"One to a line, such as {values[0]}. Empty: any."
                self.fields[name] = Lines(label=label, required=False, help_text=hint)
            self.initial[name] = stored
            self.where_columns[name] = next((c for c in where if plain_name(c) == column), column)

    def shown(self) -> object:
        """With the columns, as their fields go by number."""
        return [super().shown(), self.where_columns]

    def apply(self, part: Design) -> None:
        before, part["where"] = part["where"], {}
        for name, column in self.where_columns.items():
            if values := self.cleaned_data.pop(name):
                part["where"][column] = in_stored_order(values, before.get(column, []))
        super().apply(part)


def sections_of(spec: StudySpec) -> dict[str, Section]:
    """The lists that this study uses, by place: `arms`, or `blocks.liking.scales`."""
    unused = unused_parts(spec)
    sections = SECTIONS | {"models": _regressions_section(spec)}
    used = {place: section for place, section in sections.items() if place not in unused}
    return {"blocks": _blocks_section(spec), **dict(_lists_inside_blocks(spec)), **used}


def _regressions_section(spec: StudySpec) -> Section:
    def describe(model: Any) -> tuple[str, str]:
        names = term_names(spec)
        terms = " · ".join(names.get(term, term) for term in model.terms)
        return model.outcome.capitalize(), f"Explained by: {terms}"

    return replace(SECTIONS["models"], describe=describe)


def _blocks_section(spec: StudySpec) -> Section:
    treatments = {each.key: each.title for each in spec.treatments}

    def describe(block: Any) -> tuple[str, str]:
        people = block.judgements_each(spec)
        facts = [
            block.text.english,
            f"{block.trials_each(spec):,} {block.item_noun}s for each person",
            f"{people} {'person' if people == 1 else 'people'} for each {block.item_noun}",
            block.practice and f"{block.practice:,} for practice",
            block.checks and f"{block.checks:,} check{pluralize(block.checks)}",
            block.repeats and f"{block.repeats:,} shown again",
            block.break_every and f"a break after every {block.break_every:,}",
            block.exposure_ms and f"shown for {block.exposure_ms:,} ms",
            block.deadline_ms and f"{block.deadline_ms:,} ms to answer",
            block.treatments and f"only for {', '.join(treatments[t] for t in block.treatments)}",
            *(f"{column}: {', '.join(values)}" for column, values in block.where.items()),
        ]
        return task_class(block.task).title(block.task), " · ".join(filter(None, facts))

    return Section(
        "Blocks", "block", "What people do, one task after another.", BlockForm, describe
    )


def _lists_inside_blocks(spec: StudySpec) -> Iterator[tuple[str, Section]]:
    for key, task in tasks_of(spec).items():
        for name, section in task.lists.items():
            yield f"blocks.{key}.{name}", section
