"""Excluding a participant, undoing that, and erasing their answers."""

from django.db import transaction

from labelling.errors import Refusal
from labelling.leases import Status, come_back, give_up_place, in_hand
from labelling.models import Participant, Study
from labelling.signals import answers_erased


def exclude(participant: Participant, reason: str) -> None:
    """Frees their place and photos. Their answers stay, and they can still finish."""
    if not reason.strip():
        raise Refusal("An exclusion needs a reason. Say why.")
    with in_hand(participant):
        if participant.status == Status.ERASED:
            raise Refusal(f"The answers of {participant} are erased, so they count nowhere.")
        participant.exclusion_reason = reason.strip()
        give_up_place(participant, Status.EXCLUDED)


def restore(participant: Participant) -> None:
    """They count again, or are surplus if their place or a photo has gone to someone else."""
    with in_hand(participant) as spec:
        if participant.status != Status.EXCLUDED:
            raise Refusal(f"{participant} is not excluded, so there is nothing to undo.")
        participant.exclusion_reason = ""
        if participant.passed_screening is False:
            participant.passed_screening = True
        # Someone unfinished takes up a place only if they do come back.
        give_up_place(participant, Status.ABANDONED)
        if participant.finished_at:
            come_back(participant, spec)


def erase(participant: Participant) -> None:
    """For good. Their code, times and recruiter id stay, so that they can still be paid."""
    with in_hand(participant):
        participant.answers, participant.flags, participant.exclusion_reason = {}, {}, ""
        give_up_place(participant, Status.ERASED)
        participant.trials.all().delete()
        announce_erasure(participant.run.study, [participant.pk])


def announce_erasure(study: Study, participants: list[int]) -> None:
    transaction.on_commit(
        lambda: answers_erased.send(Participant, study=study, participants=participants)
    )
