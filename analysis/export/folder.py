"""Writing an export: all of its files from one moment, or none."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from analysis import tidy
from analysis.classifiers.late_photos import label_late_photos
from analysis.export.answers import Answers, Table
from analysis.export.corrections import correction_tables
from analysis.export.public import PublicAnswers, check_opinions
from labelling.assignment.runs import find_run
from labelling.design import StudySpec, dump_study, shareable
from labelling.design.storage import spec_of
from labelling.lib import table_writer
from labelling.lib.errors import Refusal, suggest
from labelling.lib.folders import staged
from labelling.lib.progress import Progress, silent
from labelling.lib.snapshot import snapshot
from labelling.lib.table_writer import Batch
from labelling.models import Participant, Run, Study

FORMAT = 1
CODEBOOK = ["table", "column", "type", "description", "values"]
MARKS = {
    Run.Mode.SIMULATED: "SIMULATED DATA: a program made these answers up. No person gave them.",
    Run.Mode.TEST: "TEST DATA: these answers came through the test link, and count nowhere.",
}


@dataclass(frozen=True)
class Exported:
    study: str
    mode: str
    rows: dict[str, int]
    complete: int
    notes: list[str]

    @property
    def participants(self) -> int:
        return self.rows["participants"]

    @property
    def responses(self) -> int:
        return self.rows["responses"]

    @property
    def marks(self) -> list[str]:
        return [mark for mode, mark in MARKS.items() if mode == self.mode]

    def summary(self) -> list[str]:
        counts = (
            f"Exported {self.participants:,} participants, {self.responses:,} responses and "
            f"{self.rows['predictions']:,} predictions of '{self.study}'."
        )
        counted = f"Only the complete participants count in results: {self.complete:,} of them."
        some_do_not_count = self.complete < self.participants
        if "model_responses" in self.rows:
            counts += f" Models gave {self.rows['model_responses']:,} responses."
        return [counts, *([counted] if some_do_not_count else []), *self.marks, *self.notes]


def check_options(
    spec: StudySpec,
    file_format: str = "csv",
    mode: str | None = None,
    full: bool = False,
    public: bool = False,
    recruiter_ids: bool = False,
    opinions: Sequence[str] = (),
) -> None:
    if file_format not in table_writer.WRITERS:
        advice = suggest(file_format, table_writer.WRITERS)
        raise Refusal(f"There is no format '{file_format}'. {advice}")
    if mode and mode not in Run.Mode.values:
        raise Refusal(f"There is no mode '{mode}'. {suggest(mode, Run.Mode.values)}")
    if public and recruiter_ids:
        raise Refusal(
            "A public export never holds recruiter ids, as they name people. "
            "Ask for one or the other."
        )
    if opinions and not public:
        raise Refusal("Only a public export treats opinions apart. Make it public, or name none.")
    check_opinions(spec, opinions)


def export_study(
    study: Study,
    out: Path | str,
    file_format: str = "csv",
    *,
    mode: str | None = None,
    full: bool = False,
    public: bool = False,
    recruiter_ids: bool = False,
    opinions: Sequence[str] = (),
    progress: Progress = silent,
) -> Exported:
    """Write the run that `mode` names, replacing an older export in `out`."""
    spec = spec_of(study)
    check_options(spec, file_format, mode, full, public, recruiter_ids, opinions)
    run = find_run(study, mode)
    expected = [f"{name}.{file_format}" for name in ("participants", "responses", "predictions")]
    expected += ["codebook.csv", "study.toml", "export.json"]
    if full:
        judged = tidy.judged_photos(run).values_list("pk", flat=True)
        label_late_photos(study.collection, judged, progress)
        # This needs pandas and the vision code, which take long to load.
        from analysis.export.full import store_quick_features

        store_quick_features(run, progress)
    with staged(out, "export", expected) as folder, snapshot():
        if file_format == "xlsx":
            table_writer.check_rows(Path("responses.xlsx"), tidy.responses_of(run).count())
        answers = (
            PublicAnswers(run, spec, progress, opinions)
            if public
            else Answers(run, spec, progress, recruiter_ids)
        )
        rows, codebook = {}, []
        for table in map(answers.release, _tables(answers, folder, full)):
            rows[table.name] = _write(folder / f"{table.name}.{file_format}", table)
            codebook += [
                (table.name, column.name, column.kind, column.description, column.values)
                for column in table.columns
            ]
        table_writer.write_csv(folder / "codebook.csv", CODEBOOK, codebook)
        (folder / "study.toml").write_text(_study_file(answers), encoding="utf-8")
        complete = tidy.participants_of(run).filter(status=Participant.Status.COMPLETE).count()
        facts = _facts(answers) | {"public": public, "full": full} | answers.facts()
        (folder / "export.json").write_text(json.dumps(facts, indent=2) + "\n", encoding="utf-8")
    notes = ["It holds recruiter ids, which name people. Do not share it."] if recruiter_ids else []
    return Exported(study.slug, run.mode, rows, complete, notes + answers.notes())


def _tables(answers: Answers, folder: Path, full: bool) -> Iterator[Table]:
    """Each table in turn. For a full export, it also writes the files that go with them."""
    run, spec = answers.run, answers.spec
    yield answers.participants()
    yield answers.responses()
    yield from correction_tables(run)
    classifiers = tidy.classifiers_of(run.study)
    names = tidy.class_names(run.study.collection, spec)
    judged = tidy.judged_photos(run)
    images = dict(judged.values_list("pk", "name")) if classifiers else {}
    predictions = (
        tidy.prediction_batch(item.name, tidy.study_labels(item, run.study), images)
        for item in classifiers
    )
    yield Table("predictions", tidy.PREDICTION_COLUMNS, predictions)
    yield from answers.model_tables()
    if full:
        # Only these need pandas and the vision code, which take long to load.
        from analysis.export.full import further_tables, write_features, write_photos

        photos = list(judged)
        yield from further_tables(run, photos, classifiers, names)
        write_photos(folder, photos, answers.progress)
        write_features(folder, photos)


def _study_file(answers: Answers) -> str:
    spec = shareable(answers.spec)
    if reference := spec.analysis.reference_classifier:
        renamed = {"reference_classifier": answers.name_of(reference)}
        spec = spec.model_copy(update={"analysis": spec.analysis.model_copy(update=renamed)})
    return dump_study(spec)


def _facts(answers: Answers) -> dict[str, object]:
    run = answers.run
    outdated = [
        answers.name_of(item.name) for item in tidy.classifiers_of(run.study) if item.outdated
    ]
    return {
        "format": FORMAT,
        "version": version("blindtaste"),
        "study": run.study.slug,
        "mode": run.mode,
        "seed": run.seed,
        "frame": run.study.collection.frame,
        "size": run.study.collection.size,
        "withdrawn": tidy.erased_of(run).count(),
        "consents": dict(run.study.consents.order_by("pk").values_list("version", "wording")),
        **({"outdated_classifiers": outdated} if outdated else {}),
    }


def _write(path: Path, table: Table) -> int:
    sizes = []

    def counted() -> Iterator[Batch]:
        for batch in table.batches:
            sizes.append(len(batch[0]))
            yield batch

    table_writer.write_columns(path, table.columns, counted())
    return sum(sizes)
