"""The researcher's words for the keys of a study file."""

from labelling.design import StudySpec
from labelling.design.coherence import model_terms

FLAGS = {
    "speed": "Too fast",
    "identical": "Identical answers",
    "pasted": "Pasted text",
    "residence": "Lives elsewhere",
    "attention": "Failed an attention check",
    "checks": "Failed a check photo",
    "timing": "Timed photos went wrong",
    "photo_failed": "A photo did not load",
    "repeat": "Same browser as another participant",
}
OUTCOMES = {
    "finished": "Finished",
    "no_consent": "No consent",
    "full": "Study full",
    "screened_out": "Screened out",
    "already_took_part": "Took part before",
}
PRESETS = {
    "prolific": "Prolific",
    "connect": "CloudResearch Connect",
    "sona": "SONA",
    "panel": "Another panel, such as Wenjuanxing",
    "mturk": "MTurk, in its frame",
    "mturk_link": "MTurk, as a survey link",
    "anonymous": "Anonymous link",
}
QUESTION_TYPES = {
    "scale": "A point on a scale",
    "choice": "One of several choices",
    "multiple": "Any of several choices",
    "country": "A country",
    "number": "A number",
    "slider": "A slider",
    "text": "Free text",
}
CONFIDENCE = {"single": "Once, in the chosen class", "per_class": "For every class", "none": "No"}
TEXTS = {
    "texts.title": ("Title", "At the top of every page."),
    "texts.task": ("Question on each photo", "Such as: Which animal is this?"),
    "texts.factors": ("Question on the factors", "Such as: What influenced your choice?"),
    "texts.debriefing": ("Debriefing", "On the last page."),
    "texts.footer": ("Footer", "On every page, such as an imprint."),
    "consent.purpose": ("Purpose", "What the study is for, and what people will do."),
    "consent.duration": ("Duration", "How long it takes."),
    "consent.payment": ("Payment", "What people get, if anything."),
    "consent.data": ("Data kept", ""),
    "consent.sharing": ("Sharing", "Who will see the answers."),
    "consent.withdrawal": ("Withdrawal", "How to stop, and to have answers erased."),
    "consent.contact": ("Contact", "Who runs the study, and whom to ask."),
}
GOALS = {
    "label": ("What does each photo show?", "People label photos, and you get their consensus."),
    "rate": ("How do people rate each photo?", "Norms on your scales, such as liking."),
    "tag": ("What is in each photo?", "People tick any number of tags."),
    "pair": ("Which photos do people prefer?", "Choices between two give a ranking."),
    "odd-one-out": ("Which photos look alike?", "Choices among three give a map of likeness."),
    "glance": ("What do people see at a glance?", "Each photo is shown for a moment only."),
    "food-origin": (
        "Can people tell where a food photo is from?",
        "The published study in China, the US and Germany. It needs photos of its three portals.",
    ),
}
"""By template: the question that it answers, and how."""


def term_names(spec: StudySpec) -> dict[str, str]:
    """For each term that a regression can have."""
    names = {
        "home": "The photo is of the arm's home class",
        "machine_correct": "The classifier is right",
        "confidence": "Confidence",
        **{factor.key: factor.title for factor in spec.factors},
    }
    for question in spec.questions + spec.photo_questions:
        names[question.key] = wording = question.text.english or question.key
        for choice in question.choices:
            names[f"{question.key}_{choice.key}"] = f"{wording} {choice.label.english}"
    return {term: names.get(term, term) for term in model_terms(spec)}
