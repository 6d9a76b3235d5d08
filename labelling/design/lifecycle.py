"""A study's life: made, revised, opened and closed."""

from django.db import IntegrityError, transaction
from django.db.models import Count
from django.utils import timezone

from labelling.assignment.candidates import with_photos_chosen
from labelling.assignment.leases import count_surplus, take_back_lapsed
from labelling.assignment.runs import find_run, locked
from labelling.assignment.slots import stock
from labelling.design import StudySpec, validate_study
from labelling.design.freeze import changes_of_meaning
from labelling.design.opening_checks import faults_of, review
from labelling.design.storage import spec_of, store_spec
from labelling.lib.errors import Refusal, some_of
from labelling.lib.lookup import check_slug
from labelling.models import Collection, Run, Study
from labelling.photos.classes import check_classes
from labelling.recruiting.recruiters import recruiters_of


def resized(spec: StudySpec, quota: int | None = None, judgements: int | None = None) -> StudySpec:
    data = spec.model_dump()
    data["judgements"] = judgements or spec.judgements
    for block in data["blocks"]:
        block["judgements"] = block["judgements"] and (judgements or block["judgements"])
    for arm in data["arms"]:
        arm["quota"] = quota or arm["quota"]
    return validate_study(data)


def create_study(slug: str, collection: Collection, spec: StudySpec) -> Study:
    check_slug(slug)
    spec = with_photos_chosen(spec, collection)
    check_classes(collection, spec)
    try:
        with transaction.atomic():
            study = Study.objects.create(slug=slug, collection=collection)
            study.runs.create(mode=Run.Mode.REAL)
            store_spec(study, spec)
    except IntegrityError as error:
        raise Refusal(f"There is a study '{slug}' already. Choose another name.") from error
    return study


def revise(study: Study, spec: StudySpec) -> None:
    """Change the design. Rehearsals are deleted when their answers would mean something else."""
    with locked(study.pk) as current:
        old, real = spec_of(current), find_run(current, Run.Mode.REAL)
        spec = with_photos_chosen(spec, current.collection, old)
        check_classes(current.collection, spec)
        changed = changes_of_meaning(old, spec)
        if real.participants.exists():
            if changed:
                raise Refusal(
                    f"Real participants have started, so this cannot change: {some_of(changed)}. "
                    "Wording, quotas, recruiters and the analysis still can. For more, make a "
                    "new study."
                )
            _check_quotas(real, spec)
            _check_recruiters(real, old, spec)
        elif changed or _quotas(old) != _quotas(spec):
            real.items.all().delete()
        if changed:
            current.runs.exclude(mode=Run.Mode.REAL).delete()
        store_spec(current, spec)
        if current.state == Study.State.OPEN:
            _refuse_new_faults(real, old, spec_of(current))
            stock(real)
            count_surplus(real)
        for rehearsal in current.runs.exclude(mode=Run.Mode.REAL):
            stock(rehearsal)
    study.refresh_from_db()


def open_study(study: Study) -> list[str]:
    """Let participants in, and return the warnings."""
    study.refresh_from_db()
    real = find_run(study, Run.Mode.REAL)
    found = review(study)
    _refuse_errors(study, found.errors)
    stock(real)
    with locked(study.pk) as current:
        if current.revision != study.revision:
            raise Refusal(f"'{study}' was changed while it was being opened. Open it again.")
        current.state, current.closed_at = Study.State.OPEN, None
        current.opened_at = current.opened_at or timezone.now()
        current.save(update_fields=["state", "opened_at", "closed_at"])
        count_surplus(find_run(current, Run.Mode.REAL))
    study.refresh_from_db()
    return found.warnings


def close_study(study: Study) -> None:
    """Nobody else can start. Those who have started can finish, and count unless their
    lease runs out first."""
    with locked(study.pk) as current:
        if current.state == Study.State.DRAFT:
            raise Refusal(f"'{study}' has never been opened, so there is nothing to close.")
        take_back_lapsed(find_run(current, Run.Mode.REAL))
        current.state, current.closed_at = Study.State.CLOSED, current.closed_at or timezone.now()
        current.save(update_fields=["state", "closed_at"])
    study.refresh_from_db()


def _refuse_new_faults(run: Run, old: StudySpec, new: StudySpec) -> None:
    """A fault that an open study had already does not stand in the way of another change."""
    if faults := faults_of(run, new):
        before = faults_of(run, old)
        _refuse_errors(run.study, [f.message for f in faults if not any(map(f.is_part_of, before))])


def _refuse_errors(study: Study, errors: list[str]) -> None:
    if errors:
        raise Refusal("\n  ".join([f"'{study}' cannot be open like this:", *errors]))


def _quotas(spec: StudySpec) -> dict[str, int]:
    return {arm.key: arm.quota for arm in spec.arms}


def _check_quotas(run: Run, spec: StudySpec) -> None:
    take_back_lapsed(run)
    for arm, taken in run.participants.holding().values_list("arm").annotate(Count("pk")):
        if taken > spec.arm(arm).quota:
            raise Refusal(
                f"{taken} people hold a place in {arm}. Keep its quota at {taken} or more."
            )


def _check_recruiters(run: Run, old: StudySpec, new: StudySpec) -> None:
    """People's codes and ways back depend on the recruiter that sent them."""
    presets = {recruiter.key: recruiter.preset for recruiter in recruiters_of(new)}
    for recruiter in recruiters_of(old):
        gone = presets.get(recruiter.key) != recruiter.preset
        if gone and run.participants.filter(source=recruiter.key).exists():
            raise Refusal(
                f"People have come through the recruiter '{recruiter.key}', and their pay depends "
                "on it. Keep its key and its preset, and add another recruiter if you need one."
            )
