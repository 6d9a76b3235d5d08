"""Who may do what. The admin and the API both ask here.

What a user may not see is not found (404), so that its name stays unknown. What they see but
may not do is forbidden (403). A superuser owns everything.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Exists, Q, QuerySet
from django.shortcuts import get_object_or_404

from analysis.models import Job
from dashboard.models import CollectionUploader, Membership, Role
from labelling.lib.errors import Refusal
from labelling.models import Collection, Study

# They change which photos a study deals, or which classifier its people are compared with.
JOBS_THAT_CHANGE_STUDIES = (
    Job.Kind.IMPORT,
    Job.Kind.VERSIONS,
    Job.Kind.TRAIN,
    Job.Kind.PREDICTIONS,
)


class Right(Enum):
    """Each with the roles that have it."""

    ENTER = (Role.OWNER, Role.ANALYST, Role.CODER)
    # Answers, results, exports and reports.
    READ = (Role.OWNER, Role.ANALYST)
    CODE = (Role.OWNER, Role.CODER)
    # Every change, and recruiters' ids, codes and URLs.
    MANAGE = (Role.OWNER,)


def role_in(user: Any, study: Study) -> str | None:
    if user.is_superuser:
        return Role.OWNER
    roles = Membership.objects.filter(study=study, user=user.pk).values_list("role", flat=True)
    return roles.first()


def may(user: Any, study: Study, right: Right) -> bool:
    return role_in(user, study) in right.value


def studies_for(user: Any, right: Right = Right.READ) -> QuerySet[Study]:
    if user.is_superuser:
        return Study.objects.all()
    mine = Membership.objects.filter(user=user.pk, role__in=right.value)
    return Study.objects.filter(pk__in=mine.values("study"))


def study_for(user: Any, slug: str, right: Right = Right.READ) -> Study:
    study = get_object_or_404(
        studies_for(user, Right.ENTER).select_related("collection"), slug=slug
    )
    if not may(user, study, right):
        raise PermissionDenied(f"This needs the role of {' or '.join(right.value)} in the study.")
    return study


def collections_for(user: Any, right: Right = Right.READ) -> QuerySet[Collection]:
    """Those that the user uploaded, and those of the studies in which they have the right."""
    if user.is_superuser:
        return Collection.objects.all()
    return Collection.objects.filter(
        Q(slug__in=CollectionUploader.objects.filter(user=user.pk).values("slug"))
        | Q(pk__in=studies_for(user, right).values("collection"))
    )


def may_change(user: Any, collection: Collection) -> bool:
    """Also needed to start a study on it: else an analyst could make themselves an owner."""
    return collections_for(user, Right.MANAGE).filter(pk=collection.pk).exists()


def check_may_change_studies(user: Any, collection: Collection) -> None:
    """A change to the photos needs an owner of every study that uses them.

    Someone else's draft does not hold up the owner of a study that has been opened, who may
    have to withdraw a photo at once.
    """
    studies = Study.objects.filter(collection=collection)
    opened = studies.exclude(state=Study.State.DRAFT)
    deciding = opened if opened.exists() else studies
    not_owned = deciding.exclude(pk__in=studies_for(user, Right.MANAGE))
    if not may_change(user, collection) or not_owned.exists():
        raise PermissionDenied(
            "This would change a study on these photos that you do not own. Ask one of its "
            "owners or an administrator, or upload the photos as a collection of your own."
        )


def check_may_start(user: Any, kind: str, subject: Study | Collection | str) -> None:
    """For a job, beyond the right that its page takes."""
    if kind in JOBS_THAT_CHANGE_STUDIES:
        collection = Collection.objects.filter(slug=str(subject)).first()
        if collection:
            check_may_change_studies(user, collection)


def collection_for(user: Any, slug: str, right: Right = Right.READ) -> Collection:
    collection = get_object_or_404(collections_for(user), slug=slug)
    if right is Right.MANAGE and not may_change(user, collection):
        raise PermissionDenied("This needs the collection's uploader, or an owner of its studies.")
    return collection


@transaction.atomic
def claim_collection(user: Any, slug: str) -> None:
    """Before an import: take a new name for the user, or check that they may add to it."""
    if collection := Collection.objects.filter(slug=slug).first():
        allowed = may_change(user, collection)
    else:
        uploader, _ = CollectionUploader.objects.get_or_create(slug=slug, defaults={"user": user})
        allowed = uploader.user_id == user.pk or user.is_superuser
    if not allowed:
        raise Refusal(f"Someone else has a collection named '{slug}'. Choose another name.")


@contextmanager
def claiming(user: Any, slug: str) -> Iterator[None]:
    """Gives a new name back if no import comes of it. No transaction, as an upload takes long."""
    claim_collection(user, slug)
    try:
        yield
    finally:
        release_name(slug)


def release_name(slug: str) -> None:
    """Frees an unused name. Else whoever took it would own any later collection of that name."""
    has_collection = Exists(Collection.objects.filter(slug=slug))
    has_job = Exists(Job.objects.filter(collection_slug=slug))
    CollectionUploader.objects.filter(~has_collection, ~has_job, slug=slug).delete()


def jobs_for(user: Any) -> QuerySet[Job]:
    """A job goes with its study or collection: who leaves a study loses their own exports too."""
    if user.is_superuser:
        return Job.objects.all()
    with_ids = Job.objects.filter(Q(options__recruiter_ids=True) | Q(kind=Job.Kind.BATCH))
    return Job.objects.filter(
        Q(study__in=studies_for(user, Right.MANAGE))
        | Q(study__in=studies_for(user)) & ~Q(pk__in=with_ids.values("pk"))
        | Q(study=None, collection_slug__in=collections_for(user).values("slug"))
        | Q(
            study=None,
            collection_slug__in=CollectionUploader.objects.filter(user=user.pk).values("slug"),
        )
    )


def right_to_start(kind: str, recruiter_ids: bool = False) -> Right:
    Kind = Job.Kind
    reads_only = kind in (Kind.EXPORT, Kind.REPORT, Kind.CONSENSUS, Kind.SEARCH, Kind.PLAN)
    return Right.READ if reads_only and not recruiter_ids else Right.MANAGE


def check_may_run(user: Any, job: Job) -> None:
    if not may_run(user, job):
        raise PermissionDenied("Only someone who could start this job can retry or delete it.")
    # Deleting a finished job changes no study. Stopping or repeating one does.
    if job.state != Job.State.DONE:
        check_may_start(user, job.kind, job.collection_slug)


def may_run(user: Any, job: Job) -> bool:
    """Whether the user may retry or discard the job."""
    right = right_to_start(job.kind, job.names_people)
    if job.study:
        return may(user, job.study, right)
    return (
        user.is_superuser
        or collections_for(user, right).filter(slug=job.collection_slug).exists()
        or CollectionUploader.objects.filter(user=user.pk, slug=job.collection_slug).exists()
    )


@transaction.atomic
def set_role(study: Study, user: Any, role: str | None) -> None:
    """None takes the user off the study."""
    owners = Membership.objects.select_for_update().filter(study=study, role=Role.OWNER)
    accounts = [owner.user for owner in owners]
    others = [account for account in accounts if account != user and can_log_in(account)]
    if role != Role.OWNER and user in accounts and not others:
        raise Refusal(f"{user} is the only owner who can log in. Make someone else an owner first.")
    if role is None:
        Membership.objects.filter(study=study, user=user).delete()
    else:
        Membership.objects.update_or_create(study=study, user=user, defaults={"role": role})


def can_log_in(user: Any) -> bool:
    return bool(user.is_active and user.has_usable_password())


def is_only_administrator(user: Any) -> bool:
    """Call it in the transaction that changes the account: two could step down at once."""
    administrators = User.objects.select_for_update().filter(is_superuser=True).order_by("pk")
    return [account.pk for account in administrators if can_log_in(account)] == [user.pk]
