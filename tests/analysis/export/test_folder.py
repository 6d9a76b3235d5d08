import io
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from analysis.export import answers, export_study
from labelling.design import read_study_file
from labelling.fieldwork.answering import report_photo
from labelling.fieldwork.erasure import erase
from labelling.fieldwork.exclusion import exclude
from labelling.fieldwork.score import score_of
from labelling.lib import table_writer
from labelling.lib.errors import Refusal
from labelling.models import Participant, Trial
from labelling.recruiting.recruiters import Arrival
from tests.builders import answer, begin, expire, make_study, take_part
from tests.exports import add_predictions, rows_of

TABLES = ("participants", "responses", "predictions")
FORMATS = ["csv", "parquet", "xlsx"]
YES_NO = [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}]


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("[!.]*")}


@pytest.mark.parametrize("ending", FORMATS)
def test_the_tables_hold_what_was_answered(study, tmp_path, ending):
    said = {"age": 3, "gender": "female", "nationality": "NA", "comment": "007"}
    fields = {"factors": ["colour", "type"], "comment": "=1+1", "confidence": 5}
    person = take_part(study, "germany", answers=said, right=False, **fields)
    moment = datetime(2026, 3, 2, 9, 7, 21, 999_999, tzinfo=UTC)
    Trial.objects.update(answered_at=moment)
    Participant.objects.update(started_at=moment.replace(microsecond=0))

    export_study(study, tmp_path, ending)

    [row] = rows_of(tmp_path, "participants", ending)
    known = {"participant": "p00001", "arm": "germany", "language": "de", "status": "complete"}
    known |= {"age": "3", "gender": "female", "nationality": "NA", "comment": "007", "travel": ""}
    known |= {"started_at": "2026-03-02T09:07:21+00:00", "mode": "real"}
    assert row.items() >= (known | {"class_order": "|".join(person.class_order)}).items()
    responses, trial = rows_of(tmp_path, "responses", ending), person.trials.get(position=2)
    assert [row["position"] for row in responses] == list("123456789")
    known = {"image": trial.photo.name, "true_class": trial.true_class, "label": trial.label}
    known |= {"correct": "0", "confidence": "5", "comment": "=1+1", "response_ms": "9000"}
    known |= {"factor_colour": "1", "factor_type": "1", "factor_shape": "0"}
    assert responses[1].items() >= (known | {"answered_at": "2026-03-02T09:07:21+00:00"}).items()


def test_the_columns_begin_like_the_reference_studys(study, tmp_path, shared):
    export_study(study, tmp_path)

    for name in TABLES:
        theirs = (shared / "reference" / "study" / f"{name}.csv").read_bytes().splitlines()[0]
        assert (tmp_path / f"{name}.csv").read_bytes().startswith(theirs)


@pytest.mark.parametrize("ending", FORMATS)
def test_before_anyone_has_come_the_tables_are_headers_alone(study, tmp_path, ending):
    export_study(study, tmp_path / "out", ending)

    tables = {f"{name}.{ending}" for name in TABLES}
    assert files_in(tmp_path / "out") == tables | {"codebook.csv", "study.toml", "export.json"}
    assert [rows_of(tmp_path / "out", name, ending) for name in TABLES] == [[], [], []]


def test_everyone_is_listed_with_their_standing_except_the_erased(db, tmp_path):
    study = make_study(quota=5)
    take_part(study)
    exclude(take_part(study), "rushed")
    erase(take_part(study))
    answer(begin(study), 2)
    expire(answer(begin(study), 1))

    exported = export_study(study, tmp_path)

    assert {row["participant"]: row["status"] for row in rows_of(tmp_path, "participants")} == {
        "p00001": "complete",
        "p00002": "excluded",
        "p00004": "in_progress",
        "p00005": "abandoned",
    }
    assert exported.responses == len(rows_of(tmp_path, "responses")) == 9 + 9 + 2 + 1
    assert json.loads((tmp_path / "export.json").read_text())["withdrawn"] == 1


def test_a_photo_that_did_not_load_is_no_response(study, tmp_path):
    person = begin(study)
    failed = person.trials.get(position=1)
    report_photo(person, failed.key)
    answer(person)

    export_study(study, tmp_path)

    images = [row["image"] for row in rows_of(tmp_path, "responses")]
    assert len(images) == 9 and failed.photo.name not in images


def test_further_answers_about_a_photo_get_columns_that_the_codebook_explains(db, tmp_path):
    question = {"key": "seen", "type": "multiple", "text": "Seen it?", "choices": YES_NO}
    study = make_study(confidence="per_class", photo_questions=[question])
    take_part(study)
    Trial.objects.update(answers={"seen": ["yes", "no"], "confidence_kochbar": 4})

    export_study(study, tmp_path)

    first, codebook = rows_of(tmp_path, "responses")[0], rows_of(tmp_path, "codebook")
    assert (first["seen"], first["confidence_kochbar"]) == ("yes|no", "4")
    for name in ("participants", "responses"):
        explained = [row["column"] for row in codebook if row["table"] == name]
        assert explained == list(rows_of(tmp_path, name)[0])
    values = {row["column"]: row["values"] for row in codebook}
    assert values["seen"] == "yes = Yes; no = No (joined by |)"
    assert values["age"].startswith("1 = Under 18; 2 = 18–24")


def test_predictions_are_of_judged_photos_in_the_studys_keys_with_its_reference_first(db, tmp_path):
    study = make_study(analysis={"reference_classifier": "second"})
    add_predictions(study.collection, tmp_path, first="china", second="germany")
    person = answer(begin(study), 2)

    export_study(study, tmp_path)

    judged = [trial.photo.name for trial in person.trials.filter(position__lte=2).order_by("photo")]
    assert [tuple(row.values()) for row in rows_of(tmp_path, "predictions")] == [
        (classifier, image, label)
        for classifier, label in [("second", "kochbar"), ("first", "xiachufang")]
        for image in judged
    ]


def test_the_end_page_learns_the_machines_score(study, tmp_path):
    add_predictions(study.collection, tmp_path, always_china="china")

    assert score_of(take_part(study), study).machine_right == 3


def test_simulated_answers_are_marked_and_give_way_to_real_ones(study, tmp_path):
    call_command("simulate", "food", "--participants=2", "--seed=7", stdout=io.StringIO())

    call_command("export", "food", "--out", tmp_path, stdout=(printed := io.StringIO()))

    assert "SIMULATED" in printed.getvalue()
    assert {row["mode"] for name in TABLES[:2] for row in rows_of(tmp_path, name)} == {"simulated"}
    assert json.loads((tmp_path / "export.json").read_text())["seed"] == 7
    take_part(study)
    assert export_study(study, tmp_path).participants == 1
    assert export_study(study, tmp_path, mode="simulated").participants == 2


def test_recruiters_ids_come_only_when_asked_for_and_their_codes_never(db, tmp_path):
    sona = {
        "key": "lab",
        "preset": "sona",
        "urls": {"finished": "https://example.org/?SECRET=XXXX"},
    }
    study = make_study(recruiters=[sona])
    person = take_part(study, arrival=Arrival(external_id="WORKER7"))

    export_study(study, tmp_path / "plain")
    export_study(study, tmp_path / "named", recruiter_ids=True)

    everything = "".join(path.read_text() for path in (tmp_path / "plain").iterdir())
    for secret in ("WORKER7", "SECRET", person.token, person.code, study.code, study.test_key):
        assert secret not in everything
    assert rows_of(tmp_path / "named", "participants")[0]["recruiter_id"] == "WORKER7"
    assert read_study_file(tmp_path / "plain" / "study.toml").class_keys[0] == "xiachufang"


def test_a_public_export_with_recruiter_ids_is_refused(study, tmp_path):
    with pytest.raises(CommandError, match="never holds recruiter ids"):
        call_command("export", "food", "--out", tmp_path / "out", "--public", "--recruiter-ids")

    assert not (tmp_path / "out").exists()


def test_an_older_export_leaves_nothing_behind_and_the_users_own_files_stay(study, tmp_path):
    add_predictions(study.collection, tmp_path, any="us")
    take_part(study, comment="private")
    export_study(study, tmp_path / "fresh", public=True)
    export_study(study, tmp_path / "used", "xlsx", full=True)
    (tmp_path / "used" / "notes.csv").write_text("mine")

    export_study(study, tmp_path / "used", public=True)

    assert files_in(tmp_path / "used") == files_in(tmp_path / "fresh") | {"notes.csv"}


def test_a_file_named_like_a_full_exports_stays_where_there_was_none(study, tmp_path):
    (tmp_path / "photos.csv").write_text("my list of photos")

    export_study(study, tmp_path)
    export_study(study, tmp_path)

    assert (tmp_path / "photos.csv").read_text() == "my list of photos"


def test_too_many_rows_for_excel_are_refused_and_the_older_export_stays(
    study, tmp_path, monkeypatch
):
    take_part(study)
    export_study(study, tmp_path / "out")
    before = files_in(tmp_path / "out")
    monkeypatch.setattr(table_writer, "EXCEL_ROWS", 9)

    with pytest.raises(Refusal, match=r"responses\.xlsx would have more"):
        export_study(study, tmp_path / "out", "xlsx")

    assert files_in(tmp_path / "out") == before


def test_the_tables_are_of_one_moment_and_hold_up_nobody(transactional_db, tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "PEOPLE_PER_BATCH", 1)
    study = make_study(quota=3)
    add_predictions(study.collection, tmp_path, any="us")
    leaving, slow = take_part(study), answer(begin(study), 2)

    def go_on():
        erase(leaving)
        answer(slow)
        take_part(study)
        connection.close()

    def meanwhile(stage, done, total):
        if (stage, done) == ("Writing participants", 1):
            with ThreadPoolExecutor() as others:
                others.submit(go_on).result()

    export_study(study, tmp_path, progress=meanwhile)

    people, responses, predictions = (rows_of(tmp_path, name) for name in TABLES)
    assert [row["status"] for row in people] == ["complete", "in_progress"]
    assert [row["participant"] for row in responses] == ["p00001"] * 9 + ["p00002"] * 2
    assert {row["image"] for row in predictions} == {row["image"] for row in responses}
    assert export_study(study, tmp_path).responses == 18


@pytest.mark.parametrize("key", ["block", "trial_type", "chosen", "image_2", "base", "condition"])
def test_without_blocks_a_question_may_be_named_like_a_column_of_blocks(db, tmp_path, key):
    question = {"key": key, "type": "choice", "text": "Is it?", "choices": YES_NO}
    study = make_study(photo_questions=[question])
    take_part(study)
    Trial.objects.update(answers={key: "yes"})

    export_study(study, tmp_path)

    assert {(row[key], row["correct"]) for row in rows_of(tmp_path, "responses")} == {("yes", "1")}
