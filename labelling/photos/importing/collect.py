"""One import from start to finish: all of it is kept, or none."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from django.db.models import Count, Max, Q

from labelling.assignment.rehearsals import has_old_conditions, restart, tests_of_drafts
from labelling.assignment.slots import restock
from labelling.design.spec import plain_name
from labelling.lib import limits
from labelling.lib.errors import Refusal, some_of
from labelling.lib.lookup import check_slug, find_collection
from labelling.lib.progress import Progress, silent
from labelling.lib.remarks import collecting_remarks
from labelling.models import Collection, Mend, Photo
from labelling.photos.copies import restore_copies
from labelling.photos.importing import corrections
from labelling.photos.importing.convert import Converted, common_size, convert_all
from labelling.photos.importing.options import DEFAULTS, ImportOptions
from labelling.photos.importing.photo_files import new_photo_files
from labelling.photos.importing.register import (
    ClassNotes,
    read_class_notes,
    register,
    store_class_notes,
)
from labelling.photos.importing.sources import Contents, Skipped, Source, read_source
from labelling.photos.mending.plans import last_mend
from labelling.photos.names import is_table_name

DEFAULT_TEST_SHARE = 0.3
LINES_SHOWN = 50


@dataclass
class Imported:
    collection: Collection
    added: int
    known: int
    copies: list[tuple[str, str]]
    moved: list[str]
    skipped: list[Skipped]
    strays: list[str]
    """Small photos for whose sake all the others were shrunk."""
    remarks: list[str]
    """What else the researcher should know of these photos, as lines to show."""

    def summary(self) -> list[str]:
        collection = self.collection
        known = f"; {self.known} were there already" if self.known else ""
        lines = [f"Added {self.added} photos to '{collection}'{known}."]
        lines += frame_lines(collection, self.strays)
        sides = (
            collection.photos.counted()
            .values_list("photo_class__name")
            .annotate(n=Count("pk"), test=Count("pk", filter=Q(split=Photo.Split.TEST)))
            .order_by("photo_class__name")
        )
        lines += first_lines(
            [f"  {name or '(no class)'}: {n - test} train, {test} test" for name, n, test in sides]
        )
        if self.copies:
            lines.append(f"{len(self.copies)} are copies, which are never dealt or scored:")
            lines += first_lines([f"  {name} is a copy of {other}" for name, other in self.copies])
        if self.moved:
            lines.append(
                f"To stay with their look-alikes or their group, {len(self.moved)} photos are not "
                f"on the side that the table gives: {some_of(self.moved)}."
            )
        lines += self.remarks
        return lines + skipped_lines(self.skipped)


@dataclass(frozen=True)
class Plan:
    """An import that has been read and checked, and of which nothing is stored yet."""

    collection: Collection
    old: list[Photo]
    contents: Contents
    class_notes: ClassNotes
    strays: list[str]
    test_share: float
    share_origin: str
    """Empty unless the share is taken over from the collection."""


def frame_lines(collection: Collection, strays: list[str]) -> list[str]:
    size = collection.size
    shape = f"square, {size} x {size} px"
    if collection.frame == Collection.Frame.KEEP:
        shape = f"shapes kept, the longer side {size} px"
    lines = [f"Frame: {shape}{', stored losslessly' if collection.lossless else ''}."]
    if strays:
        lines.append(
            f"Warning: the frame is this small because of {some_of(strays)}. For sharper "
            "photos, remove those, or give a size, and import into a new collection."
        )
    return lines


def share_lines(plan: Plan, new: Iterable[Source], always: bool = False) -> list[str]:
    """The share for which sides are drawn. Unless `always`, only one that was taken over."""
    if all(source.split for source in new) or not (always or plan.share_origin):
        return []
    drawn = f"Where the side is not given, it is drawn for {plan.test_share:.0%} test photos"
    return [f"{drawn}, {plan.share_origin}." if plan.share_origin else f"{drawn}."]


def new_class_lines(plan: Plan, new: Iterable[Source]) -> list[str]:
    """A later batch's folder may be misspelt, or have a name that was corrected since."""
    stored = {photo.photo_class for photo in plan.old}
    known = {plain_name(item.name): item.name for item in stored if item}
    names = sorted({source.class_name for source in new if source.class_name})
    lines = []
    if respelt := [
        f"{name} joins {known[plain_name(name)]}"
        for name in names
        if known.get(plain_name(name), name) != name
    ]:
        lines.append(f"Classes keep the collection's spelling: {some_of(respelt, 10)}.")
    if known and (unknown := [name for name in names if plain_name(name) not in known]):
        lines.append(
            f"New classes: {some_of(unknown, 10)}. If one is only another name for a class that "
            "the collection has, give it that name, before or after the import."
        )
    return lines


def skipped_lines(skipped: list[Skipped]) -> list[str]:
    return first_lines([f"Skipped {name}: {reason}." for name, reason in skipped])


def nothing_to_import(path: Path | str, skipped: list[Skipped]) -> Refusal:
    reasons = some_of((f"{name} ({reason})" for name, reason in skipped), 3)
    return Refusal(f"Nothing in {path} can be imported: {reasons}.")


def first_lines(lines: list[str]) -> list[str]:
    rest = len(lines) - LINES_SHOWN
    return lines[:LINES_SHOWN] + ([f"  and {rest} more"] if rest > 0 else [])


def import_images(
    slug: str, path: Path | str, options: ImportOptions = DEFAULTS, progress: Progress = silent
) -> Imported:
    """Add what is new in a folder, zip or table. The first import makes the collection.

    What it says differently of stored photos is offered, and with `options.update` corrected.
    """
    path, update, keep_copies = Path(path), options.update, options.keep_copies
    if table := table_of_corrections(slug, path, options):
        found, rows = table
        collection = find_collection(slug)
        if options.classes:
            store_class_notes(collection, Path(options.classes), options.encoding)
        lines = found.make() if update else found.offered()
        return Imported(collection, 0, rows, [], [], [], [], lines)
    mend = Mend.objects.filter(collection__slug=slug).aggregate(last=Max("pk"))["last"]
    with ExitStack() as stack:
        plan = plan_import(slug, path, stack, options, progress)
        collection, old, notes, strays = plan.collection, plan.old, plan.class_notes, plan.strays
        sources, skipped = plan.contents.sources, list(plan.contents.skipped)
        matched = corrections.stored_among(sources, old, keep_copies, progress)
        found = corrections.from_files(collection, matched, path, options)
        stored = {source.name for source in matched.values()}
        fresh = [source for source in sources if source.name not in stored]
        files = stack.enter_context(new_photo_files())
        results = convert_all(fresh, collection, old, files.save, progress, keep_copies)
        new = [result for result in results if isinstance(result, Converted)]
        skipped += [result for result in results if isinstance(result, tuple)]
        known = results.count(None) + len(matched)
        if not new and not known:
            raise nothing_to_import(path, skipped)
        files.flush()
        corrected = found.make() if update else found.offered()
        if update and found.plan:
            mend, old = last_mend(collection), _stored(collection)
        done = register(collection, old, new, plan.test_share, notes, options, progress, mend)
    if keep_copies:
        names = {source.name for source in sources}
        if restored := [photo for photo in old if photo.copy_of_id and photo.name in names]:
            restore_copies(restored)
            done.remarks.append(f"These copies count from now on: {some_of(restored)}.")
    done.remarks.extend(restart(filter(has_old_conditions, tests_of_drafts(collection))))
    restock(collection)
    copies = [(photo.name, photo.copy_of.name) for photo in done.photos if photo.copy_of]
    skipped += done.skipped
    added = [converted.source for converted in new]
    remarks = plan.contents.notes + share_lines(plan, added) + new_class_lines(plan, added)
    return Imported(
        collection,
        len(done.photos),
        known,
        copies,
        done.moved,
        skipped,
        strays,
        remarks + done.remarks + corrected,
    )


def table_of_corrections(
    slug: str, path: Path, options: ImportOptions
) -> tuple[corrections.Corrections, int] | None:
    """None unless `path` is a table that lists stored photos alone."""
    if not (path.is_file() and is_table_name(path.name)):
        return None
    if collection := Collection.objects.filter(slug=slug).first():
        return corrections.from_table(collection, path, options)
    if options.uploaded:
        raise Refusal("A table alone makes no collection. Upload it in a zip with its photos.")
    return None


def _stored(collection: Collection) -> list[Photo]:
    return list(collection.photos.select_related("photo_class").order_by("pk"))


def plan_import(
    slug: str, path: Path, stack: ExitStack, options: ImportOptions, progress: Progress
) -> Plan:
    collection, classes, encoding = _collection(slug, options), options.classes, options.encoding
    old = _stored(collection) if collection.pk else []
    class_names = {photo.photo_class.name for photo in old if photo.photo_class}
    contents = read_source(path, stack, class_names, encoding, adding=bool(old))
    class_names |= {source.class_name for source in contents.sources if source.class_name}
    class_notes: ClassNotes = {}
    if classes:
        with collecting_remarks() as remarks:
            class_notes = read_class_notes(
                Path(classes), set(map(plain_name, class_names)), encoding
            )
        contents.notes.extend(remarks)
    strays: list[str] = []
    if not collection.size:
        collection.size, strays = common_size(contents.sources, collection.frame, progress)
    return Plan(collection, old, contents, class_notes, strays, *_test_share(collection, options))


def _test_share(collection: Collection, options: ImportOptions) -> tuple[float, str]:
    """The share to draw for and, where a later import does not give it, where it comes from."""
    if options.test_share is not None:
        return options.test_share, ""
    if collection.test_share is not None:
        return collection.test_share, "as in the first import" if collection.pk else ""
    sides = list(collection.photos.counted().values_list("split", flat=True))
    if not sides:
        return DEFAULT_TEST_SHARE, ""
    return round(sides.count(Photo.Split.TEST) / len(sides), 2), "as the collection has now"


def _collection(slug: str, options: ImportOptions) -> Collection:
    """The stored one, or an unsaved one whose size may still be 0."""
    check_slug(slug)
    share, frame, size = options.test_share, options.frame, options.size
    if share is not None and not 0 <= share <= 1:
        raise Refusal(f"The test share is {share}. Give a share from 0 to 1, such as 0.3.")
    if frame not in (None, *Collection.Frame.values):
        raise Refusal(f"There is no frame '{frame}'. Use square or keep.")
    if size is not None and not limits.SMALLEST_FRAME <= size <= limits.FRAME_PIXELS:
        raise Refusal(
            f"The size is {size}. Give {limits.SMALLEST_FRAME} to {limits.FRAME_PIXELS} pixels."
        )
    collection = Collection.objects.filter(slug=slug).first()
    if collection is None:
        return Collection(
            slug=slug,
            frame=frame or Collection.Frame.SQUARE,
            size=size or 0,
            lossless=options.lossless,
            test_share=DEFAULT_TEST_SHARE if share is None else share,
        )
    if options.lossless and not collection.lossless:
        raise Refusal(
            f"The first import stored '{slug}' as JPEG. For lossless photos, name a new collection."
        )
    if frame not in (None, collection.frame) or size not in (None, collection.size):
        raise Refusal(
            f"The first import fixed the frame of '{slug}': {collection.frame}, "
            f"{collection.size} px. Leave out the frame and the size, or name a new collection."
        )
    return collection
