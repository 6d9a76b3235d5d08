"""What each kind of job does: what its command does. Results go into `attempt.out`.

A job's options and uploads are the function's keyword arguments. Each imports what it needs, so
that a worker loads no model for an export.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from analysis.models import Job
from labelling.lib.lookup import find_collection, find_study
from labelling.lib.progress import Progress
from labelling.lib.table_writer import write_csv
from labelling.models import Collection, Run


@dataclass(frozen=True)
class Attempt:
    """One try at a job, with the scratch folder that it works in."""

    job: Job
    folder: Path
    progress: Progress

    @property
    def out(self) -> Path:
        return self.folder / "out"

    @property
    def name(self) -> str:
        """For the file to download."""
        return f"{self.job.study or self.job.collection_slug}-{self.job.kind}"

    @property
    def collection(self) -> Collection:
        return find_collection(self.job.collection_slug)

    @property
    def run(self) -> Run:
        assert self.job.run, "a job that reads answers gets its run as it starts"
        return self.job.run


@dataclass(frozen=True)
class Outcome:
    lines: list[str]
    found: dict[str, Any] = field(default_factory=dict)


def import_photos(attempt: Attempt, file: Path, dry_run: bool = False, **options: Any) -> Outcome:
    from labelling.photos.importing import ImportOptions, import_images, preview_import

    slug, chosen = attempt.job.collection_slug, ImportOptions(**options, uploaded=True)
    if dry_run:
        preview = preview_import(slug, file, chosen, attempt.progress)
        return Outcome(preview.summary(), asdict(preview))
    return Outcome(import_images(slug, file, chosen, attempt.progress).summary())


def add_versions(
    attempt: Attempt, greyscale: bool = False, seed: int = 0, **levels: list[float]
) -> Outcome:
    from labelling.photos.distortions import distortions_at
    from labelling.photos.versions import make_versions

    chosen = distortions_at(levels, greyscale)
    return Outcome(make_versions(attempt.collection, chosen, seed, attempt.progress))


def train_classifiers(attempt: Attempt, **options: Any) -> Outcome:
    from analysis.classifiers.training import train
    from analysis.classifiers.training_summary import summary
    from analysis.classifiers.training_tables import write_training

    training = train(attempt.collection, progress=attempt.progress, **options)
    write_training(training, attempt.out)
    return Outcome([*summary(training), *training.notes])


def add_predictions(attempt: Attempt, file: Path, encoding: str | None = None) -> Outcome:
    from analysis.classifiers.prediction_import import import_predictions
    from analysis.classifiers.training_summary import import_summary

    return Outcome(list(import_summary(import_predictions(attempt.collection, file, encoding))))


def export(attempt: Attempt, mode: str | None = None, **options: Any) -> Outcome:
    from analysis.export import export_study

    run = attempt.run
    exported = export_study(
        run.study, attempt.out, mode=run.mode, progress=attempt.progress, **options
    )
    return Outcome(exported.summary())


def report(attempt: Attempt, mode: str | None = None) -> Outcome:
    """In two steps, so that the export is in the attempt's folder, which an erasure removes."""
    from analysis.export import export_study
    from analysis.report.build import write_report

    run, tables = attempt.run, attempt.folder / "export"
    exported = export_study(run.study, tables, mode=run.mode, full=True, progress=attempt.progress)
    write_report(tables, attempt.out, progress=attempt.progress)
    line = f"Reported on the complete participants: {exported.complete:,}"
    if exported.complete < exported.participants:
        line += f" of {exported.participants:,} in all"
    return Outcome([f"{line}.", *exported.marks])


def find_consensus(attempt: Attempt, mode: str | None = None, block: str | None = None) -> Outcome:
    from analysis.consensus import verdicts
    from analysis.consensus.finding import find_verdicts

    found = find_verdicts(attempt.run, block)
    attempt.out.mkdir()
    write_csv(attempt.out / verdicts.FILE, *verdicts.table(attempt.run, found))
    return Outcome(verdicts.summary(attempt.run, found))


def ask(attempt: Attempt, **given: Any) -> Outcome:
    from analysis.raters.asking import ask_model
    from analysis.raters.options import Options

    options, announced = Options(**given), list[str]()
    # Again, as the administrator may have struck the endpoint off since the job was queued.
    options.check_on_server(attempt.job.user)
    study = find_study(str(attempt.job.study))
    summary = ask_model(study, options, attempt.progress, announced.append)
    return Outcome([*announced, *summary])


def simulate_participants(
    attempt: Attempt, participants: int | None = None, seed: int | None = None
) -> Outcome:
    from labelling.fieldwork.simulation import simulate

    study = find_study(str(attempt.job.study))
    return Outcome(simulate(study, participants, seed or 0, attempt.progress).summary())


def plan(attempt: Attempt, **options: Any) -> Outcome:
    from analysis.report.plan import plan_quotas
    from labelling.design.storage import spec_of

    study = find_study(str(attempt.job.study))
    table, notes = plan_quotas(spec_of(study), study, **options)
    rows = [(label, cells) for label, *cells in table.itertuples()]
    return Outcome([], {"columns": list(table.columns), "rows": rows, "notes": notes})


def check_payments(attempt: Attempt, file: Path) -> Outcome:
    from labelling.recruiting import batch_files, claims

    job, batch = attempt.job, batch_files.read_batch(file)
    by = job.user.get_username() if job.user else ""
    verdicts = claims.check_batch(find_study(str(job.study)), batch, by)
    attempt.out.mkdir()
    rows = [verdict.row() for verdict in verdicts]
    write_csv(attempt.out / f"{attempt.name}.csv", claims.BATCH_COLUMNS, rows)
    lines = [claims.summary(verdicts)]
    if batch.mturk_header:
        upload = attempt.out / f"{job.study}-mturk-upload.csv"
        batch_files.write_mturk_file(upload, batch, [verdict.for_mturk() for verdict in verdicts])
        lines.append(f"{upload.name} has Approve and Reject filled in. Read it before you upload.")
    return Outcome(lines, {"pay": Counter(verdict.pay for verdict in verdicts)})


def learn_ingredients(attempt: Attempt, **options: Any) -> Outcome:
    from analysis.ingredients.training import train_ingredients

    trained = train_ingredients(
        attempt.collection, attempt.out, progress=attempt.progress, **options
    )
    return Outcome([trained.as_text(), *trained.notes])


def compare_representations(attempt: Attempt, **options: Any) -> Outcome:
    from analysis.similarity.evaluation import evaluate_similarity

    # Everyone who may see the collection sees this job, and not all of them may see its studies.
    compared = evaluate_similarity(
        attempt.collection, attempt.out, progress=attempt.progress, show_answers=False, **options
    )
    return Outcome([compared.as_text(), *compared.notes])


def search(attempt: Attempt, file: Path, **options: Any) -> Outcome:
    from analysis.similarity.search import look_up

    found = look_up(attempt.collection, file.read_bytes(), progress=attempt.progress, **options)
    return Outcome([f"Found {len(found['neighbours'])} similar photos.", *found["notes"]], found)


KINDS: dict[str, Callable[..., Outcome]] = {
    Job.Kind.IMPORT: import_photos,
    Job.Kind.VERSIONS: add_versions,
    Job.Kind.TRAIN: train_classifiers,
    Job.Kind.PREDICTIONS: add_predictions,
    Job.Kind.EXPORT: export,
    Job.Kind.REPORT: report,
    Job.Kind.CONSENSUS: find_consensus,
    Job.Kind.INGREDIENTS: learn_ingredients,
    Job.Kind.SIMILARITY: compare_representations,
    Job.Kind.SEARCH: search,
    Job.Kind.ASK: ask,
    Job.Kind.SIMULATE: simulate_participants,
    Job.Kind.PLAN: plan,
    Job.Kind.BATCH: check_payments,
}
