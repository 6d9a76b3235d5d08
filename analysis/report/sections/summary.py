"""The report's head, and what to know in reading its findings."""

from collections.abc import Iterator, Sequence

from analysis.report.elements import NOBODY, Element, Notice, Unavailable
from analysis.report.export_reader import FROM_ROWS, Export
from analysis.report.number_formats import listed, some
from analysis.stats.inference import FEWEST_PEOPLE
from analysis.taskkinds.base import TaskTwin
from labelling.lib.errors import some_of
from labelling.taskkinds.comparing import IMAGE_COLUMNS


def title(export: Export) -> str:
    return export.spec.texts.title.english or export.folder.about.get("study", "Results")


def lead(export: Export, twins: Sequence[TaskTwin]) -> str:
    answers = sum(len(twin.main) for twin in twins)
    shown = (twin.main[name] for twin in twins for name in IMAGE_COLUMNS if name in twin.main)
    photos = {image for column in shown for image in column.unique()} - {""}
    if not export.names_people:
        return f"{some(answers, 'answer')} on {some(len(photos), 'photo')}."
    return (
        f"{some(len(export.people), 'participant')} gave {some(answers, 'answer')} "
        f"on {some(len(photos), 'photo')}."
    )


def origin(export: Export) -> Iterator[Element]:
    if export.mode == "simulated":
        yield Notice("These answers are simulated. They say nothing about real people.")
    if export.mode == "test":
        yield Notice("These answers came through the test link. They are not the study's results.")


def caveats(export: Export) -> Iterator[Element]:
    if export.design_source == FROM_ROWS and not export.folder.is_one_table:
        yield Notice(
            "The export has no study.toml, so classes, arms and factors were read from its tables. "
            "Home classes and questions are unknown: add the file, or use --template."
        )
    if export.folder.about.get("public"):
        yield Notice(
            "This is a public export, in which rare answers to the questionnaire are pooled "
            "or hidden. Results that use them can differ from those of the original data."
        )
    yield from _corrections(export)
    yield from map(Notice, export.notes)
    if export.responses.empty:
        raise Unavailable(NOBODY)
    if (people := export.responses["participant"].nunique()) == 1:
        yield Notice("With one participant there can be no interval or test over participants.")
    elif people < FEWEST_PEOPLE:
        yield Notice(
            f"With {people} participants, this report only describes the answers. It draws "
            f"conclusions from {FEWEST_PEOPLE} or more."
        )
    if empty := [
        export.names.arm_name(arm) for arm in export.arms if arm not in export.answering_arms
    ]:
        yield Notice(f"Left out of the comparisons, as nobody has completed: {listed(empty)}.")


def _corrections(export: Export) -> Iterator[Element]:
    corrections = export.folder.table("corrections", ["image", "old_class", "new_class"])
    by_photo = corrections.groupby("image")
    changed = int((by_photo["old_class"].first() != by_photo["new_class"].last()).sum())
    if changed:
        yield Notice(
            f"The true class of {some(changed, 'photo')} was corrected after people had answered. "
            "All results use the corrected classes, which the export's table corrections lists."
        )
    if outdated := export.folder.about.get("outdated_classifiers"):
        yield Notice(
            f"The training photos of {some(len(outdated), 'classifier')} have been corrected since "
            f"training: {some_of(outdated)}. Train again for results that reflect this."
        )
