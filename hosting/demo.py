"""A study to try, and a finished one to look at."""

import secrets
from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse

from analysis.classifiers.training import train
from analysis.jobs.work import run_job
from analysis.models import Job
from dashboard.design.changes import blank_design
from hosting.tasks_to_try import SLUG, TASKS_TO_TRY
from labelling.assignment.candidates import candidates
from labelling.design import StudySpec, template, validate_study
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import close_study, create_study, open_study, resized
from labelling.design.storage import spec_of
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.lib.progress import Progress
from labelling.lib.scratch import scratch_folder
from labelling.models import Collection, Run, Study
from labelling.photos.classes import class_keys
from labelling.photos.importing import ImportOptions, import_images
from labelling.photos.sample import NAME_PREFIX, draw_pictures
from labelling.recruiting.links import arm_link
from labelling.taskkinds import blocks_of

FINISHED_SLUG, LOGIN = "demo-simulated", "demo"
PICTURES_PER_CLASS, DRAWN_TEST_SHARE = 180, 2 / 3
MOST_SIMULATED = 60
TRIALS_TO_TRY, MOST_VISITORS = 6, 100


def set_up_demo(images: str | None, progress: Progress) -> list[str]:
    """Does only what an earlier call has left undone. Returns the lines to print."""
    collection, lines = _collection(images, progress)
    if not collection.classifiers.exists():
        train(collection, ["evf", "histogram"], ["nb", "log"], progress=progress)
    study = _study(SLUG, collection)
    finished = _study(FINISHED_SLUG, collection)
    if finished.state == Study.State.OPEN:
        simulate(finished, MOST_SIMULATED, progress=progress)
        close_study(finished)
    lines += _open_tasks_to_try(collection)
    return [*lines, *_invitation(study, _report(finished, progress))]


def _collection(images: str | None, progress: Progress) -> tuple[Collection, list[str]]:
    collection = Collection.objects.filter(slug=SLUG).first()
    if images:
        if collection and collection.photos.filter(name__contains=NAME_PREFIX).exists():
            raise Refusal(
                f"The demo in {settings.BLINDTASTE_HOME} has generated pictures, which must not "
                "mix with yours. Set BLINDTASTE_HOME to a new folder."
            )
        imported = import_images(SLUG, images, progress=progress)
        return imported.collection, [*imported.summary(), ""]
    if collection is None:
        with scratch_folder() as folder:
            draw_pictures(folder, PICTURES_PER_CLASS, progress=progress)
            options = ImportOptions(test_share=DRAWN_TEST_SHARE)
            collection = import_images(SLUG, folder, options, progress).collection
    return collection, []


def _study(slug: str, collection: Collection) -> Study:
    study = Study.objects.filter(slug=slug).first()
    study = study or create_study(slug, collection, _design(collection))
    if study.state == Study.State.DRAFT:
        open_study(study)
    return study


def _open_tasks_to_try(collection: Collection) -> Iterator[str]:
    """A short study for each template. Yields a line for any that the photos cannot fill."""
    for name, slug in TASKS_TO_TRY.items():
        if Study.objects.filter(slug=slug).exists():
            continue
        try:
            with transaction.atomic():
                spec = fitted_template(name, collection)
                for block in blocks_of(spec):
                    block.trials = min(block.trials_each(spec), TRIALS_TO_TRY)
                spec = resized(spec, min(spec.arms[0].quota, MOST_VISITORS))
                open_study(create_study(slug, collection, spec))
        except Refusal as refusal:
            yield f"The template {name} is left out. {refusal}\n"


def _design(collection: Collection) -> StudySpec:
    """The food study if the folders are its classes, with as many places as the photos fill."""
    spec = template("food-origin")
    if set(class_keys(collection, spec).values()) != set(spec.class_keys):
        spec = validate_study(blank_design(collection, "en"))
    fewest = min(map(len, candidates(collection, spec, blocks_of(spec)[0]).values()))
    quota = fewest // spec.photos_per_class // len(spec.arms)
    spec = resized(spec, min(100, max(1, quota)))
    return spec.model_copy(update={"show_score": True})


def _report(study: Study, progress: Progress) -> Job:
    job = Job.objects.filter(study=study, kind=Job.Kind.REPORT, state=Job.State.DONE).first()
    if job is None:
        progress("Writing the report", 0, 1)
        options = {"mode": Run.Mode.SIMULATED}
        job = Job.objects.create(kind=Job.Kind.REPORT, study=study, options=options)
        run_job(job.pk)
        job.refresh_from_db()
        progress("Writing the report", 1, 1)
    if job.state != Job.State.DONE:
        raise Refusal(f"The demo's report failed: {job.message}")
    return job


def _invitation(study: Study, report: Job) -> Iterator[str]:
    password = secrets.token_hex(8)
    user = User.objects.get_or_create(
        username=LOGIN, defaults={"is_staff": True, "is_superuser": True}
    )[0]
    user.set_password(password)
    user.save()
    yield "Take part:"
    for arm in spec_of(study).arm_keys:
        yield f"  {arm:<9} {arm_link(study, arm)}"
    yield f"\nTry the other tasks: {settings.BLINDTASTE_URL}/"
    yield f"\nDashboard: {settings.BLINDTASTE_URL}{reverse('admin:index')}"
    yield f"  username: {LOGIN}"
    yield f"  password: {password}"
    address = reverse("admin:job_file", args=[report.pk, "report.html"])
    yield f"\nReport of a simulated study: {settings.BLINDTASTE_URL}{address}"
    yield "\nServing. Stop with Ctrl+C."
