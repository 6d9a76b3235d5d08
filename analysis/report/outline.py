"""The report's sections in their order: those of every study, around those of its blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from analysis.report.elements import (
    Element,
    Figure,
    Gallery,
    NotAsked,
    Notice,
    Section,
    Table,
    Unavailable,
)
from analysis.report.export_reader import Export
from analysis.report.names import block_title, in_file_names
from analysis.report.sections import (
    flagged,
    free_text,
    methods,
    participants,
    response_times,
    summary,
)
from analysis.report.sections.conditions import Conditions
from analysis.report.sections.models import Models
from analysis.report.sections.treatments import Treatments
from analysis.taskkinds.base import Part, TaskTwin
from labelling.lib.progress import Progress, silent


def sections_of(
    export: Export, twins: Sequence[TaskTwin], progress: Progress = silent
) -> Iterator[Section]:
    outline = _outline(export, twins)
    for done, (title, parts) in enumerate(outline):
        progress("Analysing", done, len(outline))
        # Parts that lack the same thing say so once.
        elements = dict.fromkeys(element for part in parts for element in _elements(export, part))
        if elements:
            yield Section(title, list(elements))
    progress("Analysing", len(outline), len(outline))


def _outline(export: Export, twins: Sequence[TaskTwin]) -> list[tuple[str, list[Part]]]:
    blocks = [(twin, Conditions(twin), Models(twin)) for twin in twins]
    treatments = Treatments(export, twins)
    findings = [_of_block(block[0], partial(_findings, *block), headed=True) for block in blocks]
    findings.append(treatments.findings)
    people = participants.flow, participants.quality, participants.background
    outline: list[tuple[str, list[Part]]] = [
        (
            "In brief",
            [partial(summary.origin, export), *findings, partial(summary.caveats, export)],
        ),
    ]
    for twin, conditions, models in blocks:
        heading = f"{block_title(twin.block.key)}: " if len(twins) > 1 else ""
        sections = {"Conditions": conditions.parts()} | twin.outline()
        sections["Models that took the study"] = models.parts()
        sections["Checks"] = [partial(flagged.checks, twin)]
        sections["Timed photos"] = [partial(flagged.timing, twin)]
        for title, parts in sections.items():
            outline.append((heading + title, [_of_block(twin, part) for part in parts]))
    outline.insert(1, ("Treatments", [treatments.section]))
    who: tuple[str, list[Part]] = "Who took part", [partial(part, export) for part in people]
    outline.insert(1 if export.lists_every_section else len(outline), who)
    times = [_of_block(twin, partial(response_times.table, twin), headed=True) for twin in twins]
    method: list[Part] = [partial(methods.paragraphs, export, twins)]
    method += [_of_block(twin, twin.appendix) for twin in twins]
    return [
        *outline,
        ("Response times", times),
        ("Free text", [partial(_free_text, export, twins), partial(free_text.scheme, export)]),
        ("Methods", [*method, partial(methods.provenance, export)]),
    ]


def _findings(twin: TaskTwin, conditions: Conditions, models: Models) -> Iterator[Element]:
    """With several blocks, each has one paragraph."""
    parts = twin.findings, conditions.findings, models.findings, partial(flagged.findings, twin)
    found = [element for part in parts for element in _elements(twin.export, part)]
    sentences = [element for element in found if isinstance(element, str)]
    if len(twin.spec.all_blocks) > 1 and sentences:
        found = [" ".join(sentences), *(own for own in found if not isinstance(own, str))]
    yield from found


def _free_text(export: Export, twins: Sequence[TaskTwin]) -> Iterator[Element]:
    parts = [_of_block(twin, partial(free_text.on_photos, twin), headed=True) for twin in twins]
    comments = [element for part in parts for element in part()]
    yield from comments
    yield from free_text.at_the_end(export, bool(comments))


def _elements(export: Export, part: Part) -> Iterator[Element]:
    try:
        yield from part()
    except Unavailable as reason:
        if export.lists_every_section or not isinstance(reason, NotAsked):
            yield Notice(str(reason))


def _of_block(twin: TaskTwin, part: Part, headed: bool = False) -> Part:
    """With several blocks, a part's tables and figures say which they belong to. So does its
    text, if `headed`: that is for sections which the blocks share."""
    if len(twin.spec.all_blocks) == 1:
        return part
    return lambda: (
        _marked(element, twin.block.key, headed) for element in _elements(twin.export, part)
    )


def _marked(element: Element, key: str, headed: bool) -> Element:
    heading = f"{block_title(key)}: "
    if isinstance(element, Table):
        return replace(element, block=key, caption=heading + element.caption)
    if isinstance(element, Figure | Gallery):
        name = f"{in_file_names(key)}-{element.name}"
        return replace(element, name=name, caption=heading + element.caption)
    if not headed:
        return element
    return Notice(heading + element.text) if isinstance(element, Notice) else heading + element
