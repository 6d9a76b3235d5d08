"""The links to hand out."""

import io
from dataclasses import dataclass
from urllib.parse import urlsplit
from xml.sax.saxutils import escape

from django.conf import settings
from django.urls import reverse

from labelling.design import StudySpec
from labelling.design.spec import RecruiterSpec
from labelling.design.storage import spec_of
from labelling.models import Study
from labelling.recruiting.recruiters import PRESETS, id_parameter, recognise, recruiters_of
from labelling.recruiting.way_back import outcome_code

MTURK_NAMESPACE = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/"
    "ExternalQuestion.xsd"
)


@dataclass(frozen=True)
class Link:
    arm: str
    recruiter: str
    url: str
    personal: bool
    """The recruiter adds each person's id, so this link is not for a poster or a QR code."""
    preset: str


def arm_link(study: Study, arm: str) -> str:
    # Among the participants' routes alone, or a command would load the dashboard and the API.
    return settings.BLINDTASTE_URL + reverse("consent", "labelling.urls", [study.slug, arm])


def test_link(study: Study, arm: str) -> str:
    """Works before opening, uses up nothing, and its answers count nowhere."""
    return f"{arm_link(study, arm)}?test={study.test_key}"


def study_links(study: Study) -> list[Link]:
    spec = spec_of(study)
    return [
        Link(
            arm.key,
            recruiter.key,
            arm_link(study, arm.key) + _query(spec, recruiter),
            recruiter.preset != "anonymous",
            recruiter.preset,
        )
        for arm in spec.arms
        for recruiter in recruiters_of(spec)
    ]


def _query(spec: StudySpec, recruiter: RecruiterSpec) -> str:
    """`source` is added only where the recruiter's own parameters would not tell it apart."""
    preset = PRESETS[recruiter.preset]
    sure = [] if recruiter.preset in ("mturk_link", "anonymous") else [id_parameter(recruiter)]
    sent = dict.fromkeys([*sure, *preset.parameters], "1")
    parts = [] if recognise(spec, sent).recruiter == recruiter else [f"source={recruiter.key}"]
    if preset.link_query:
        parts.append(preset.link_query.replace("{parameter}", id_parameter(recruiter)))
    return "?" + "&".join(parts) if parts else ""


def study_codes(study: Study) -> dict[str, str]:
    """By recruiter, the completion code to enter on its site, where one serves everybody."""
    codes = {
        recruiter.key: outcome_code(recruiter, "finished", study.code, "")
        for recruiter in spec_of(study).recruiters
    }
    return {key: code for key, code in codes.items() if code}


def screen_out_codes(study: Study) -> dict[str, str]:
    """By recruiter, the code through which Prolific pays those whom the study screens out."""
    spec = spec_of(study)
    return {
        recruiter.key: outcome_code(recruiter, "screened_out", study.code, "")
        for recruiter in spec.recruiters
        if spec.screening and recruiter.preset == "prolific"
    }


def link_warnings(study: Study) -> list[str]:
    warnings = []
    if urlsplit(settings.BLINDTASTE_URL).hostname in ("127.0.0.1", "localhost", "::1"):
        warnings.append(
            "These links work on this computer only, which is enough to try the study. For other "
            "people to take part, blindtaste must run on a server: see Deploying in the manual. "
            "If it does already, whoever runs it must set BLINDTASTE_URL to its address."
        )
    if study.state != Study.State.OPEN:
        warnings.append(f"'{study}' is not open, so only the test links let anyone in.")
    return warnings


def qr_png(url: str) -> bytes:
    """A PNG, which is what WeChat recognises on a long press."""
    import segno

    file = io.BytesIO()
    segno.make_qr(url, error="m").save(file, kind="png", scale=12)
    return file.getvalue()


def mturk_question(url: str) -> str:
    return (
        f'<ExternalQuestion xmlns="{MTURK_NAMESPACE}">\n'
        f"  <ExternalURL>{escape(url)}</ExternalURL>\n"
        "  <FrameHeight>900</FrameHeight>\n"
        "</ExternalQuestion>\n"
    )
