from labelling.models.participants import (
    Participant,
    RecentStart,
    Recruitment,
    Return,
    Run,
    Slot,
    Trial,
)
from labelling.models.photos import Collection, Fingerprint, Photo, PhotoClass
from labelling.models.studies import Consent, Study, StudyText

__all__ = [
    "Collection",
    "Consent",
    "Fingerprint",
    "Participant",
    "Photo",
    "PhotoClass",
    "RecentStart",
    "Recruitment",
    "Return",
    "Run",
    "Slot",
    "Study",
    "StudyText",
    "Trial",
]
