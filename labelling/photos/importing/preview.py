"""What an import would store, to be shown before it does."""

import base64
import io
from collections import Counter, defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from labelling.design.spec import plain_name
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress, silent
from labelling.photos import pictures
from labelling.photos.importing import collect
from labelling.photos.importing.archives import read_file
from labelling.photos.importing.convert import read_headers
from labelling.photos.importing.corrections import from_files, stored_among
from labelling.photos.importing.options import DEFAULTS, ImportOptions
from labelling.photos.importing.sources import Source, check_picture

EXAMPLES_PER_CLASS = 4
THUMBNAIL_PIXELS = 96


@dataclass(frozen=True)
class ClassPreview:
    name: str
    """Empty for the photos without a class."""
    train: int
    test: int
    drawn: int
    """The photos whose side is not given."""
    examples: list[str]
    thumbnails: list[str]
    """Of the examples, framed as they would be stored, as data URLs."""


@dataclass(frozen=True)
class Preview:
    photos: int
    headline: list[str]
    classes: list[ClassPreview]
    notes: list[str]
    corrections: list[str]
    """What it says differently of photos that the collection has."""
    effects: list[str]
    """What those corrections would touch."""

    def summary(self) -> list[str]:
        counts = [
            f"  {item.name or '(no class)'}: {item.train} train, {item.test} test, "
            f"{item.drawn} to be drawn; such as {', '.join(item.examples)}"
            for item in self.classes
        ]
        lines = [*self.headline, *collect.first_lines(counts), *self.notes]
        if self.corrections:
            lines.append("With --update, it would also:")
        return [*lines, *(f"  {line}" for line in self.corrections), *self.effects]


def preview_import(
    slug: str, path: Path | str, options: ImportOptions = DEFAULTS, progress: Progress = silent
) -> Preview:
    """Takes what `import_images` takes, refuses what it refuses, and stores nothing."""
    path = Path(path)
    if table := collect.table_of_corrections(slug, path, options):
        found, rows = table
        headline = [f"Nothing is changed yet. The table lists {rows:,} photos of '{slug}'."]
        if not found.plan:
            headline.append("It agrees with the collection, so there is nothing to correct.")
        return Preview(0, headline, [], found.notes, found.lines, found.effects)
    with ExitStack() as stack:
        plan = collect.plan_import(slug, path, stack, options, progress)
        matched = stored_among(plan.contents.sources, plan.old, options.keep_copies, progress)
        found = from_files(plan.collection, matched, path, options)
        taken = {item.name for item in plan.old} | {item.name for item in matched.values()}
        fresh = [source for source in plan.contents.sources if source.name not in taken]
        known = len(plan.contents.sources) - len(fresh)
        faults = list(zip(fresh, read_headers(_fault, fresh, "Checking", progress), strict=True))
        new = [source for source, fault in faults if not fault]
        skipped = plan.contents.skipped + [(item.name, fault) for item, fault in faults if fault]
        if not new and not known:
            raise collect.nothing_to_import(path, skipped)
        by_class = _class_previews(new, plan.collection.frame)

    headline = [f"Nothing is stored yet. This would add {len(new):,} photos to '{slug}'."]
    if known:
        headline.append(
            f"{known:,} more have names or files that the collection has, and are not added."
        )
    headline += collect.frame_lines(plan.collection, plan.strays)
    headline += collect.share_lines(plan, new, always=True)
    notes = plan.contents.notes + collect.new_class_lines(plan, new) + found.notes
    if new and not options.keep_copies:
        notes.append("Copies are looked for during the import, and may lower these counts.")
    if new and plan.old:
        notes.append("Photos that are added can be withdrawn later, but not removed.")
    notes += collect.skipped_lines(skipped)
    return Preview(len(new), headline, by_class, notes, found.lines, found.effects)


def _fault(source: Source) -> str:
    try:
        check_picture(source.file)
    except Refusal as refusal:
        return str(refusal)
    return ""


def _class_previews(sources: list[Source], frame: str) -> list[ClassPreview]:
    by_class = defaultdict(list)
    for source in sources:
        by_class[plain_name(source.class_name)].append(source)
    previews = []
    for place, (_, members) in enumerate(sorted(by_class.items())):
        sides = Counter(source.split for source in members)
        step = max(1, len(members) // EXAMPLES_PER_CLASS)
        examples = members[::step][:EXAMPLES_PER_CLASS]
        pictured = examples if place < collect.LINES_SHOWN else []
        previews.append(
            ClassPreview(
                members[0].class_name,
                train=sides["train"],
                test=sides["test"],
                drawn=sides[""],
                examples=[source.name for source in examples],
                thumbnails=[url for source in pictured if (url := _thumbnail(source, frame))],
            )
        )
    return previews


def _thumbnail(source: Source, frame: str) -> str:
    """Empty for a picture that breaks off after a sound start, which the import will name."""
    with suppress(Refusal), pictures.opened(io.BytesIO(read_file(source.file))) as picture:
        jpeg = io.BytesIO()
        pictures.framed(picture, frame, THUMBNAIL_PIXELS).save(jpeg, "JPEG")
        return f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    return ""
