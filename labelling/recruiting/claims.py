"""Checking the claims in a recruiter's batch file, and entering them in the ledger."""

import hmac
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from labelling.fieldwork.retention import recruiter_ids_expired
from labelling.models import LedgerEntry, Recruitment, Return, Study
from labelling.recruiting.accounts import FEE_PAYMENTS, NOTHING, Account, Kind
from labelling.recruiting.batch_files import SETTLED, BatchFile, Submission
from labelling.recruiting.ledger import Ledger
from labelling.recruiting.recruiters import submission_in
from labelling.recruiting.way_back import outcome_code

BATCH_COLUMNS = (
    *("line", "recruiter_id", "code", "pay", "note"),
    *("participant", "owed", "currency", "paid_at"),
)
PAID = ("approved", "paid", "screened_out")
"""The recruiter's statuses under which the money has gone out."""
NOT_ISSUED = "This code was not issued to you by our study."


@dataclass(frozen=True)
class Verdict:
    """It quotes no answer, so a checked batch can stay when answers are erased."""

    submission: Submission
    pay: str
    note: str
    account: Account | None = None
    feedback: str = ""
    """What to tell the worker, if the submission is to be rejected."""

    @property
    def owed(self) -> Decimal | None:
        return self.account.owed(self.pay) if self.account else NOTHING

    @property
    def is_paid(self) -> bool:
        return bool(self.account and self.account.recorded(*FEE_PAYMENTS))

    def row(self) -> tuple[Any, ...]:
        """In BATCH_COLUMNS."""
        given, account = self.submission, self.account
        currency = account.fees.currency if account else ""
        paid_at = account.last_time(*FEE_PAYMENTS) if account else None
        judged = (given.line, given.recruiter_id, given.given_code, self.pay, self.note)
        return (*judged, str(account or ""), self.owed, currency, paid_at)

    def for_mturk(self) -> tuple[str, str]:
        """Approve and Reject. Both stay empty where MTurk has decided, or the researcher must."""
        if self.submission.status in SETTLED:
            return "", ""
        return "x" if self.pay == "yes" and not self.is_paid else "", self.feedback


def check_batch(study: Study, batch: BatchFile, by: str = "") -> list[Verdict]:
    check = BatchCheck(study, batch, by)
    check.ledger.save()
    return check.verdicts


def summary(verdicts: list[Verdict]) -> str:
    counts = Counter(verdict.pay for verdict in verdicts).most_common()
    sentence = f"Pay: {', '.join(f'{pay} {n}' for pay, n in counts) or 'the file has no rows'}."
    if paid := sum(verdict.is_paid for verdict in verdicts if verdict.pay != "no"):
        sentence += f" Paid already, and not to be paid again: {paid}."
    if verdicts and not any(verdict.account or verdict.pay != "no" for verdict in verdicts):
        sentence += " No row matches anyone here. Is it this study's file? Check before you reject."
    return sentence


class BatchCheck:
    """The verdicts on one file. Its `ledger` has the new entries, still to be saved."""

    def __init__(self, study: Study, batch: BatchFile, by: str) -> None:
        self.study, self.batch, self.ledger = study, batch, Ledger(study, by)
        self.ids_expired = recruiter_ids_expired(study)
        self.own_submissions = _own_submissions(study)
        self.by_id: dict[str, list[Account]] = defaultdict(list)
        self.by_code: dict[str, Account] = {}
        self.by_claimant: dict[str, Account] = {}
        for account in self.ledger.accounts:
            if account.recruiter_id:
                self.by_id[account.recruiter_id.casefold()].append(account)
            if account.code:
                self.by_code[account.code] = account
            for claim in account.recorded(Kind.CLAIMED):
                self.by_claimant.setdefault(claim.claimant, account)
        self.claimed_in_line: dict[int, int] = {}
        # From what the file says, so that saving it in another format makes no other file of it.
        self.file_digest = self._digest(
            repr(sorted((row.recruiter_id.casefold(), row.code) for row in batch.submissions))
        )
        self.verdicts = [self._check(row) for row in batch.submissions]

    def _digest(self, text: str) -> str:
        key = self.study.test_key.encode()
        return text and hmac.new(key, text.casefold().encode(), "sha256").hexdigest()[:32]

    def _whose(self, row: Submission) -> Account | None:
        """The code's owner, unless that is someone else than the row's id says."""
        with_id = self.by_id.get(row.recruiter_id.casefold(), [])
        owner = self.by_code.get(row.code)
        if owner and (not row.recruiter_id or owner in with_id):
            return owner
        for account in with_id:
            if account.outcome:
                return account
        if owner:
            return None if owner.recruiter_id else owner
        return with_id[0] if with_id else None

    def _check(self, row: Submission) -> Verdict:
        account = self._whose(row)
        if account is None and row.code in self.by_code:
            return Verdict(row, "no", "this code was issued to someone else", None, NOT_ISSUED)
        if account is None and self.ids_expired and row.recruiter_id:
            return Verdict(row, "check", "the recruiter ids have been deleted, so it is not known")
        if account is None:
            note = "nobody took part with this id, or was given this code as their own"
            return Verdict(row, "no", note, None, NOT_ISSUED)

        if row.status in ("returned", "rejected"):
            return self._unpaid_by_recruiter(row, account)
        verdict = self._objection(row, account)
        if verdict is None and account.outcome:
            self._record_claim(row, account)
        if row.status in PAID:
            self._record_payment(row, account)
        if verdict and row.status in PAID:
            return replace(verdict, note=f"{verdict.note}; the recruiter has paid it")
        return verdict or self._earned(row, account)

    def _earned(self, row: Submission, account: Account) -> Verdict:
        pay, note = account.verdict()
        if pay != "no" and self.batch.has_codes and not self._has_right_code(row, account):
            note += "; the code is missing or wrong, but the id is known"
        if row.status == "timed_out":
            note += "; timed out at the recruiter"
        if paid_at := account.last_time(*FEE_PAYMENTS):
            return Verdict(row, pay, f"{note}; paid, as recorded on {paid_at:%Y-%m-%d}", account)
        feedback = "Our study has no valid, finished participation for this submission."
        return Verdict(row, pay, note, account, feedback if pay == "no" else "")

    def _has_right_code(self, row: Submission, account: Account) -> bool:
        shown = outcome_code(account.recruiter, account.outcome, self.study.code, account.code)
        return bool(row.code) and row.code in (shown.upper(), account.code)

    def _is_another_submission(self, row: Submission, account: Account) -> bool:
        """Such as one in a second arm, where they were told that they had taken part."""
        own = self.own_submissions.get(account.pk)
        return bool(own and row.name) and own != row.name.casefold()

    def _objection(self, row: Submission, account: Account) -> Verdict | None:
        """None if the row is this person's one claim, whether new or seen before."""
        if not account.outcome:
            return None
        again = "This participation has been claimed already."
        if line := self.claimed_in_line.get(account.pk):
            return Verdict(row, "no", f"claimed already in line {line}", account, again)
        for claim in account.recorded(Kind.CLAIMED):
            if self._is_same_claim(row, claim):
                return None
            note = f"claimed already in a batch checked on {claim.at:%Y-%m-%d}"
            if not claim.batch_row:
                note += ", whose ids have been deleted: this may be the same submission"
                return Verdict(row, "check", note, account)
            # Without submission ids, this may be the first claim in an overlapping file.
            return Verdict(row, "no", note, account, again if claim.submission and row.name else "")
        if self._is_another_submission(row, account) and not self._has_right_code(row, account):
            return Verdict(row, "check", "took part under another submission", account)
        paid_at = account.last_time(*FEE_PAYMENTS)
        if paid_at and row.status not in PAID:
            return Verdict(row, "no", f"paid already, as recorded on {paid_at:%Y-%m-%d}", account)
        return None

    def _is_same_claim(self, row: Submission, claim: LedgerEntry) -> bool:
        if row.name and claim.submission:
            return claim.submission == self._digest(row.name)
        return claim.batch_row == self._row_digest(row)

    def _row_digest(self, row: Submission) -> str:
        return self._digest(f"{self.file_digest} {row.recruiter_id} {row.code}")

    def _origin(self, row: Submission) -> dict[str, Any]:
        return {"from_batch": True, "submission": self._digest(row.name)}

    def _record_claim(self, row: Submission, account: Account) -> None:
        self.claimed_in_line[account.pk] = row.line
        if account.recorded(Kind.CLAIMED):
            return
        claimant = self._digest(row.recruiter_id)
        first = self.by_claimant.setdefault(claimant, account) if claimant else account
        self.ledger.record(
            account,
            Kind.CLAIMED,
            claimant=claimant,
            batch_row=self._row_digest(row),
            doubt="" if first is account else f"took part twice: the same id claimed {first}",
            **self._origin(row),
        )

    def _record_payment(self, row: Submission, account: Account) -> None:
        """Once for each submission. A payment marked by hand is taken to be this one."""
        origin = self._origin(row)
        for payment in account.recorded(*FEE_PAYMENTS):
            if not row.name or payment.submission in ("", origin["submission"]):
                return
        # On these two, an approval always pays the whole fee.
        whole = row.status == "approved" and account.recruiter.preset.startswith(
            ("prolific", "mturk")
        )
        if row.status == "screened_out" or (account.outcome == "screened_out" and not whole):
            kind, amount = Kind.SCREEN_OUT_PAID, account.fees.screened_out
        else:
            kind, amount = Kind.FEE_PAID, account.fees.finished
        if account.decision in (Kind.REJECTED, Kind.RETURNED):
            self.ledger.record(account, Kind.APPROVED, **origin)
        self.ledger.record_payment(account, kind, amount, **origin)

    def _unpaid_by_recruiter(self, row: Submission, account: Account) -> Verdict:
        """Such a row claims nothing, so a later submission can still be the person's claim."""
        claims = account.recorded(Kind.CLAIMED)
        other_claim = any(c.submission not in ("", self._digest(row.name)) for c in claims)
        elsewhere = self._is_another_submission(row, account) or (row.name and other_claim)
        if elsewhere or account.pk in self.claimed_in_line:
            return Verdict(row, "no", f"{row.status}; took part under another submission", account)
        if account.outcome and not account.recorded(row.status, *FEE_PAYMENTS):
            self.ledger.record(account, row.status, **self._origin(row))
        pay, note = account.verdict()
        if row.status not in note:
            note += f"; {row.status} at the recruiter"
        return Verdict(row, pay, note, account)


def _own_submissions(study: Study) -> dict[int, str]:
    """By participant, the recruiter's id for the submission under which they came last."""
    first = Recruitment.objects.filter(run__study=study).values_list("participant", "parameters")
    returns = Return.objects.filter(participant__run__study=study).order_by("pk")
    return {
        person: name.casefold()
        for person, parameters in [*first, *returns.values_list("participant", "parameters")]
        if (name := submission_in(parameters))
    }
