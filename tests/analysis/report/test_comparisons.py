import io

import pandas as pd
import pytest
from django.core.management import call_command

from analysis.export import export_study
from analysis.features.extraction import photo_features
from analysis.report.elements import Figure, Gallery, Notice, Table
from analysis.report.exported_design import read_export
from analysis.report.outline import sections_of
from analysis.similarity.evaluation import evaluate_similarity
from analysis.taskkinds.base import twins_of
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.lib.progress import silent
from tests.builders import noise
from tests.labelling.taskkinds.test_comparing import study_of

TWO = "image,image_2,chosen"


class Report:
    """Its elements, without the time that drawing them takes."""

    def __init__(self, source, **options):
        export = read_export(source, **options)
        self.task = export.spec.blocks[0].task
        found = [e for section in sections_of(export, twins_of(export)) for e in section.elements]
        self.tables = {e.name: e.data for e in found if isinstance(e, Table)}
        self.figures = {e.name: e for e in found if isinstance(e, Figure | Gallery)}
        texts = (e.text if isinstance(e, Notice) else e for e in found)
        self.text = " ".join(text for text in texts if isinstance(text, str))


def report_of(folder, *lines, **options):
    (folder / "answers.csv").write_text("\n".join(lines))
    return Report(folder / "answers.csv", **options)


@pytest.mark.django_db
def test_a_study_of_pairs_ranks_photos_conditions_and_arms(tmp_path):
    study = study_of({"task": "pair", "trials": 10, "judgements": 12}, quota=5)
    for number in "01":
        study.collection.photos.filter(name__contains=number).update(condition=f"model {number}")
    simulate(study)
    export_study(study, tmp_path, full=True)

    report = Report(tmp_path)

    wins = pd.read_csv(tmp_path / "responses.csv")["chosen"].value_counts()
    table = report.tables["ranking"]
    assert table.set_index("image")["wins"].to_dict() == wins.to_dict()
    assert table["image"].iloc[0] in wins.index[:2]
    assert len(report.figures["ranked"].pictures) == 6
    assert set(report.tables["conditions"]["condition"]) == {"model 0", "model 1"}
    assert len(report.tables["arm_agreement"]) == 3
    assert len(report.tables["consistency"]) == 15
    planned = io.StringIO()
    call_command("plan", "food", stdout=planned)
    stability = report.text[report.text.index("stability of") :][:17]
    assert stability in " ".join(planned.getvalue().split())


@pytest.mark.django_db(transaction=True)
def test_representations_are_held_against_people_in_the_report_and_in_similarity(tmp_path):
    study = study_of({"task": "odd_one_out", "trials": 10, "judgements": 3}, quota=2)
    study.collection.photos.update(photo_class=None)
    simulate(study)

    outcome = evaluate_similarity(study.collection, tmp_path / "similarity", ["histogram"])
    export_study(study, tmp_path / "export", full=True)

    photos = list(study.collection.photos.all())
    roots = photo_features(photos, "histogram", silent) ** 0.5
    unit = {p.name: row / (row @ row) ** 0.5 for p, row in zip(photos, roots, strict=True)}
    rows = pd.read_csv(tmp_path / "export/responses.csv")[["image", "image_2", "image_3", "chosen"]]
    # The odd one has the lowest sum of cosines with the others.
    same = [
        chosen == min(shown, key=lambda odd: sum(unit[odd] @ unit[other] for other in shown))
        for *shown, chosen in rows.to_numpy()
    ]
    for table in (outcome.table, Report(tmp_path / "export").tables["human_agreement"]):
        assert table["agreement"].item() == pytest.approx(sum(same) / 60)
    assert "simulated, not people" in (tmp_path / "similarity/report.html").read_text()
    hidden = evaluate_similarity(study.collection, tmp_path / "job", ["histogram"], silent, False)
    assert hidden.table.empty
    assert not (tmp_path / "job/human_agreement.csv").exists()


def test_a_choice_may_be_a_place_and_rows_that_say_nothing_are_named(tmp_path):
    report = report_of(tmp_path, TWO, "a,b,1", "b,a,2", "a,b,2", "a,b,1", "a,b,", "a,a,1")

    assert report.tables["ranking"].set_index("image")["wins"].to_dict() == {"a": 3, "b": 1}
    for said in ("1 row without a choice", "1 row with the same photo twice", "photo's place"):
        assert said in report.text


def test_a_blocks_name_with_a_slash_stays_in_the_figures_file_name(tmp_path):
    report = report_of(tmp_path, f"block,{TWO}", "day 1/2,a,b,a", "day 2/2,a,b,b")

    assert set(report.figures) == {"day2012f2-ranking", "day2022f2-ranking"}


def test_a_choice_of_a_photo_that_was_not_shown_is_refused(tmp_path):
    with pytest.raises(Refusal, match="line 3: 'c' under chosen"):
        report_of(tmp_path, TWO, "a,b,a", "a,b,c")


@pytest.mark.parametrize(("chosen", "task"), [("abc", "odd_one_out"), ("bc", "most_like")])
def test_triplets_tell_their_task_and_take_pictures_from_a_folder(tmp_path, chosen, task):
    noise(1).save(tmp_path / "A.png")
    rows = [f"a,b,c,{each}" for each in chosen * 6]

    report = report_of(tmp_path, "image,image_2,image_3,chosen", *rows, photos=tmp_path)

    assert report.task == task
    assert list(report.tables["embedding"]["image"]) == ["a", "b", "c"]
    assert "1 of the 3 are drawn" in report.figures["map"].sentence
    assert "no picture, or several, for b and c" in report.text


def test_one_answer_and_unconnected_triplets_make_a_report(tmp_path):
    assert len(report_of(tmp_path, TWO, "a,b,a").tables["ranking"]) == 2
    three = "image,image_2,image_3,chosen"
    assert "at least 10 answers" in report_of(tmp_path, three, "a,b,c,a").text

    report = report_of(tmp_path, three, *["a,b,c,a", "x,y,z,y"] * 6)

    assert set(report.figures) == {"map-1", "map-2"}


def test_tone_mapping_has_a_scale_for_each_scene(shared):
    tones = Report(shared / "data/judgements/tone-mapping.csv")

    table = tones.tables["ranking"]
    assert (
        table.groupby("group")["image"].agg(lambda n: n.str.split("/").str[0].nunique()).eq(1).all()
    )
    assert (table["group"].max(), len(tones.tables["conditions"])) == (5, 7)
