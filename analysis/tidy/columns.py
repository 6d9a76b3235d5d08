"""The columns of the tidy tables. Each task adds its own to `responses`."""

from typing import get_args

from labelling.design import StudySpec
from labelling.design.spec import Flag
from labelling.design.variables import (
    LIST_MARK,
    YES_NO,
    Public,
    Variable,
    count,
    kept,
    named,
    of_question,
)
from labelling.taskkinds import blocks_of

FLAGS: tuple[str, ...] = get_args(Flag)
# The columns of the first release keep their places, so later flags end the table.
FIRST_FLAGS, LATER_FLAGS = FLAGS[:6], FLAGS[6:]

PARTICIPANT = kept("participant", "The participant's id in these tables.")
POSITION = count("position", "The photo's place among those that the participant saw, from 1.")
IMAGE = kept("image", "The photo's path as imported.")
CLASSIFIER = kept("classifier", "The classifier's name. The study's reference comes first.")
MODE = kept(
    "mode",
    "Where the answers come from.",
    "real = people; test = the test link; simulated = made up by a program",
)
RECRUITER_ID = Variable("recruiter_id", "text", "The recruiter's id for this person.")
PREDICTION_COLUMNS = [
    CLASSIFIER,
    IMAGE,
    kept("label", "The class that the classifier gave the photo."),
]
LEADING = ("true_class", "label", "correct", "confidence")
TIMES = [
    # Recruiters time people too, so durations could match a row with a recruiter's record.
    Variable("response_ms", "integer", "Milliseconds from seeing the photo to answering."),
    Variable("answered_at", "time", "When the answer was stored."),
    Variable(
        "timed_in_browser",
        "integer",
        "Whether the browser measured response_ms. If not, it includes loading the page.",
        YES_NO,
    ),
]
SHOWING = [
    # Not public: as a whole number of frames, it tells the screen's refresh rate.
    Variable("shown_ms", "integer", "Milliseconds for which a timed photo was on screen."),
    count("timed_out", "Whether the deadline passed. The row then has no answer.", YES_NO),
    kept(
        "timing_flag",
        "Why a timed photo may not have been seen as planned. Empty if it was.",
        "hidden = the tab was hidden; dropped_frames = the browser missed a frame; "
        "interrupted = the page was loaded again, or sent no measurement",
    ),
    # These describe a person's device, so they stay out of a public export.
    Variable("refresh_hz", "integer", "The screen's frames a second."),
    Variable("shown_width", "integer", "The (first) photo's width on screen, in CSS pixels."),
    Variable("shown_height", "integer", "The (first) photo's height on screen, in CSS pixels."),
]
OWN_BASE = "An original that has versions names itself."
TRIAL_TYPES = (
    "main = the only type that counts in results; practice = with feedback, before the block; "
    "check = with a known answer; repeat = a main trial's item, shown again"
)
STATUSES = (
    "complete = finished, and the only status that counts; in_progress = still answering; "
    "abandoned = stopped; excluded = screened out or excluded; "
    "surplus = finished after their place had gone to someone else"
)


def participant_columns(spec: StudySpec, recruiter_ids: bool = False) -> list[Variable]:
    languages = "; ".join(spec.languages)
    return [
        PARTICIPANT,
        kept("arm", "The arm that they joined.", named(spec.arms)),
        Variable("language", "text", "The language of their pages.", languages, Public.POOL),
        Variable("source", "text", "The recruiter who sent them.", public=Public.POOL),
        kept("status", "How their part ended.", STATUSES),
        Variable("started_at", "time", "When they consented."),
        Variable("finished_at", "time", "When they finished."),
        *map(of_question, spec.questions),
        kept("class_order", f"The order in which they saw the classes, joined by {LIST_MARK}."),
        kept("factor_order", f"The order in which they saw the factors, joined by {LIST_MARK}."),
        Variable("consent_version", "text", "The wording that they consented to."),
        Variable("consent_language", "text", "The language in which they consented."),
        *map(_flag_column, FIRST_FLAGS),
        Variable("exclusion_reason", "text", "Why they were excluded."),
        MODE,
        *_group_columns(spec),
        *([RECRUITER_ID] if recruiter_ids else []),
        *map(_flag_column, LATER_FLAGS),
    ]


def _flag_column(flag: str) -> Variable:
    meaning = f"The reason for the quality flag '{flag}'. Empty if they were not flagged."
    return Variable(f"flag_{flag}", "text", meaning)


def _group_columns(spec: StudySpec) -> list[Variable]:
    treatment = kept("treatment", "The treatment that they drew.", named(spec.treatments))
    order = kept("block_order", f"The blocks that they got, in order, joined by {LIST_MARK}.")
    return [*([treatment] if spec.treatments else []), *([order] if len(spec.blocks) > 1 else [])]


def response_columns(spec: StudySpec) -> list[Variable]:
    """The columns of the first release keep their places: what came later follows the times."""
    own: dict[str, Variable] = {}
    for block in blocks_of(spec):
        for column in block.columns(spec):
            own.setdefault(column.name, column)
    first = [*LEADING, *(f"factor_{key}" for key in spec.factor_keys), "comment"]
    return [
        PARTICIPANT,
        POSITION,
        IMAGE,
        *(own[name] for name in first if name in own),
        *TIMES,
        *(_block_columns(spec) if spec.blocks else []),
        *(column for name, column in own.items() if name not in first),
        MODE,
    ]


def _block_columns(spec: StudySpec) -> list[Variable]:
    tasks = "; ".join(f"{block.key} = {block.task}" for block in spec.blocks)
    return [
        kept("block", "The block of the study, with its task.", tasks),
        kept("trial_type", "What the trial was for.", TRIAL_TYPES),
        kept("condition", "The condition of the (first) photo, if it has one."),
        kept("base", f"The picture that the (first) photo is a version of. {OWN_BASE}"),
        *(SHOWING if any(block.is_timed for block in spec.blocks) else []),
    ]
