"""A classify block's sentences for Methods, and the departures from the original study."""

from collections.abc import Iterator
from contextlib import suppress

import pandas as pd

from analysis.report.classified import HIGHEST_CONFIDENCE
from analysis.report.elements import Element, Table, Unavailable
from analysis.report.export_reader import FROM_ROWS
from analysis.report.number_formats import count, listed, size_range, some
from analysis.report.results import Results
from analysis.report.sections.shared import classifier_subset
from labelling.design import StudySpec, template

ORIGINAL = "“Visual Cultural Biases in Food Classification”"
ORIGINAL_DESIGN, ORIGINAL_CLASSIFIER = "food-origin", "all-log"


def inference(results: Results) -> Iterator[str]:
    """Sentence by sentence, so that what holds for several blocks is said once."""
    unit = "participant" if results.export.names_people else "answer"
    yield f"The {unit} was the unit of inference."
    yield "Accuracy is the mean of the participants' means, with a t interval."
    if results.classified.answers["confidence"].notna().any():
        yield "Confidence was averaged in the same way as accuracy."
    with suppress(Unavailable):
        if results.families:
            yield (
                "Regressions have errors clustered by participant, with Bell and McCaffrey's "
                "correction and degrees of freedom."
            )
    if results.shares_photos:
        yield "As people shared photos, the variance between photos was added to theirs."
    yield (
        "Tests are two-sided at the 5% level, and corrected by Holm's method within each table or "
        "model; intervals are not corrected."
    )


def procedure(results: Results, answers: pd.DataFrame) -> Iterator[str]:
    classes = listed(map(results.class_name, results.classes), 20)
    each = size_range(answers["participant"], "photo")
    yield (
        f"{f'Each judged {each}, choosing' if results.export.names_people else 'They chose'} among "
        f"{some(len(results.classes), 'class', 'classes')}: {classes}."
    )
    yield f"Each photo was judged by {size_range(answers['image'], 'participant')}."
    if answers["confidence"].notna().any():
        what = "each class" if _rated_per_class(results) else "their choice"
        yield f"They rated their confidence in {what} from 1 to {HIGHEST_CONFIDENCE}."
    if results.classified.factors:
        names = listed(map(results.factor_name, results.classified.factors), 20)
        yield f"They could tick what had influenced them: {names}."
    if results.export.folder.is_one_table and results.classified.reference:
        yield f"Their answers were compared with those of {listed(results.machine_labels, 12)}."
    elif reference := results.classified.reference:
        subset = classifier_subset(results)
        scope = f", on {subset}" if subset else ""
        kind = results.classified.reference_kind
        called = results.classified.name_of(reference)
        name = called if called == reference else f"{called} ({reference} in the files)"
        yield f"Their answers were compared with the {kind} {name}{scope}."


def _rated_per_class(results: Results) -> bool:
    return any(f"confidence_{key}" in results.classified.answers for key in results.classes)


def departures(results: Results) -> Iterator[Element]:
    """Only for a study of the original's classes: any other is no replication of it."""
    export, original = results.export, template(ORIGINAL_DESIGN)
    if set(results.classes) != set(original.class_keys):
        return
    frame = {"square": "cut to one square", "keep": "uncropped"}.get(
        export.folder.about.get("frame", "")
    )
    ours = _outline(results.spec) if export.design_source != FROM_ROWS else {}
    rows = [
        (name, ours[name], theirs) for name, theirs in _outline(original).items() if name in ours
    ]
    rating = "per class" if _rated_per_class(results) else "one rating"
    if results.classified.answers["confidence"].isna().all():
        rating = "no rating"
    rows += [
        ("Participants", count(len(export.people)), count(sum(a.quota for a in original.arms))),
        ("Judgements of a photo", "several" if results.shares_photos else "one", "one"),
        ("Photos", frame or "frame not recorded", "uncropped"),
        ("Reference classifier", results.classified.reference or "none", ORIGINAL_CLASSIFIER),
        ("Confidence", rating, "per class"),
        ("Unit of inference", "the participant", "the answer, in regressions"),
        ("Multiple comparisons", "Holm's correction", "no correction"),
    ]
    table = pd.DataFrame(rows, columns=["aspect", "this_study", "original"])
    note = (
        "That the original asked for confidence per class is inferred from its results; its text "
        "describes one rating. The naive p-values in this report are what its methods give."
    )
    caption = f"Where this study departs from the one that it repeats, {ORIGINAL}"
    yield Table("departures", caption, table[table["this_study"] != table["original"]], note=note)


def _outline(spec: StudySpec) -> dict[str, str]:
    parts = {
        "Classes": spec.class_keys,
        "Arms": spec.arm_keys,
        "Factors": spec.factor_keys,
        "Questions": [question.key for question in spec.questions],
        "Further questions per photo": [question.key for question in spec.photo_questions],
        "Screening and attention checks": [
            question.key
            for question in spec.questions
            if question.role in ("screening", "attention")
        ],
    }
    return {name: listed(keys, 8) or "none" for name, keys in parts.items()} | {
        "Photos per class": str(spec.photos_per_class)
    }
