"""Recognising who sent a participant. Free of Django."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from labelling.design import StudySpec
from labelling.design.spec import RecruiterSpec
from labelling.lib import limits


@dataclass(frozen=True)
class Preset:
    name: str = ""
    id_parameter: str = ""
    parameters: tuple[str, ...] = ()
    # What the recruiter fills in, where it does not add its parameters by itself.
    link_query: str = ""
    # Whether one code stands for the whole study, rather than one for each person.
    study_code: bool = False
    url: str = ""
    id_shape: str = r".+"
    # The parameter that names one submission of one person.
    submission: str = ""


PRESETS = {
    "anonymous": Preset(),
    "prolific": Preset(
        "Prolific",
        "PROLIFIC_PID",
        ("STUDY_ID", "SESSION_ID"),
        link_query="{parameter}={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
        study_code=True,
        url="https://app.prolific.com/submissions/complete?cc={code}",
        id_shape=r"[0-9a-f]{24}",
        submission="SESSION_ID",
    ),
    "mturk": Preset(
        "MTurk", "workerId", ("assignmentId", "hitId", "turkSubmitTo"), submission="assignmentId"
    ),
    "mturk_link": Preset("MTurk", "workerId"),
    "connect": Preset(
        "Connect", "participantId", ("assignmentId", "projectId"), submission="assignmentId"
    ),
    "sona": Preset(
        "SONA", "survey_code", link_query="{parameter}=%SURVEY_CODE%", id_shape=r"[1-9]\d{1,6}"
    ),
    "panel": Preset(),
}
ANONYMOUS = RecruiterSpec(key="anonymous")
MTURK_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
# A placeholder that the recruiter left unfilled, or what no id contains.
NOT_AN_ID = re.compile(r"^(\$?\{.*\}|%.*%|\[.*\]|<.*>|null|undefined)$|[\x00-\x1f\ufffd]")


@dataclass(frozen=True)
class Arrival:
    recruiter: RecruiterSpec = field(default_factory=lambda: ANONYMOUS)
    external_id: str = ""
    parameters: dict[str, str] = field(default_factory=dict)

    @property
    def platform(self) -> str:
        """Where an id is unique: on MTurk, say, whichever of our links was used."""
        return PRESETS[self.recruiter.preset].name or self.recruiter.key

    @property
    def is_preview(self) -> bool:
        return self.parameters.get("assignmentId") == MTURK_PREVIEW

    @property
    def lacks_id(self) -> bool:
        """Whether the link is without the id that its recruiter gives everybody."""
        optional = self.is_preview or self.recruiter.preset in ("anonymous", "mturk_link")
        return bool(id_parameter(self.recruiter)) and not self.external_id and not optional

    @property
    def submission(self) -> str:
        return self.parameters.get(PRESETS[self.recruiter.preset].submission, "")

    def is_same_submission(self, earlier: Mapping[str, str]) -> bool:
        """`earlier` is the parameters of another visit with this id."""
        before = earlier.get(PRESETS[self.recruiter.preset].submission, "")
        return bool(before) and before.casefold() == self.submission.casefold()


def submission_in(parameters: Mapping[str, str]) -> str:
    """The id of the submission among a visit's parameters, whichever recruiter sent them."""
    given = (parameters.get(preset.submission) for preset in PRESETS.values())
    return next(filter(None, given), "")


def recruiters_of(spec: StudySpec) -> list[RecruiterSpec]:
    """The plain link is always among them."""
    listed = any(recruiter.key == ANONYMOUS.key for recruiter in spec.recruiters)
    return spec.recruiters if listed else [ANONYMOUS, *spec.recruiters]


def recruiter_named(spec: StudySpec, key: str) -> RecruiterSpec:
    return next((item for item in recruiters_of(spec) if item.key == key), ANONYMOUS)


def id_parameter(recruiter: RecruiterSpec) -> str:
    return recruiter.id_parameter or PRESETS[recruiter.preset].id_parameter


def recognise(spec: StudySpec, query: Mapping[str, str]) -> Arrival:
    """By `source`, or else by the parameters. Unknown ones, such as WeChat adds, are ignored."""
    candidates = sorted(recruiters_of(spec), key=lambda item: item.preset != "mturk")
    named = [item for item in candidates if item.key == query.get("source", "").casefold()]
    sending = [item for item in candidates if _has_sent(item, query)]
    recruiter = next(iter(named + sending), recruiter_named(spec, ANONYMOUS.key))

    def value(name: str) -> str:
        text = query.get(name, "").strip()
        return "" if NOT_AN_ID.search(text) or len(text) > limits.RECRUITER_ID_LENGTH else text

    wanted = [*PRESETS[recruiter.preset].parameters, *recruiter.parameters]
    external_id = value(id_parameter(recruiter)) if id_parameter(recruiter) else ""
    return Arrival(recruiter, external_id, {name: value(name) for name in wanted if value(name)})


def _has_sent(recruiter: RecruiterSpec, query: Mapping[str, str]) -> bool:
    if recruiter.preset == "mturk":
        # Connect sends an assignmentId too, and a preview may lack the workerId.
        assignment = query.get("assignmentId")
        return assignment == MTURK_PREVIEW or (bool(assignment) and "workerId" in query)
    return bool(id_parameter(recruiter)) and id_parameter(recruiter) in query
