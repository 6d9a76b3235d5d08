import json

import pytest

from analysis.export import export_study
from analysis.export.model_names import without_folders
from analysis.raters.stored import meaning_of
from labelling.design import read_study_file
from labelling.design.storage import spec_of
from labelling.taskkinds import blocks_of
from tests.builders import make_study, take_part
from tests.exports import add_predictions, rows_of


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("/home/account7/llava", "llava"),
        ("/home/account7/llava/", "llava"),
        ("/llava", "llava"),
        ("~/llava", "llava"),
        ("../account7", "account7"),
        (r"C:\Users\Account 7\llava 7b.gguf", "llava 7b.gguf"),
        ("C:/Users/Account 7/llava", "llava"),
        (r"\\server\account7\llava", "llava"),
        ("runs/account7/llava", "llava"),
        ("account7/best.pt", "best.pt"),
        ("tuned, from /home/account7/llava", "llava"),
    ],
)
def test_a_path_keeps_its_last_part(typed, shown):
    assert without_folders(typed) == shown


@pytest.mark.parametrize(
    "name",
    ["siglip", "gemma3:12b", "Qwen/Qwen2.5-VL-7B", "llava.gguf", "mine 80/10/10", "warm / cold"],
)
def test_any_other_name_stays(name):
    assert without_folders(name) == name


def test_no_file_of_a_public_export_has_the_folders_of_a_model(db, tmp_path):
    first, second, served = "/home/account7/a/best.pt", "/home/account7/b/best.pt", r"C:\account7\m"
    study = make_study(analysis={"reference_classifier": second})
    add_predictions(study.collection, tmp_path, **{first: "us", second: "china", "m": "us"})
    study.collection.classifiers.filter(name=first).update(outdated=True)
    photo, spec = take_part(study).trials.first().photo, spec_of(study)
    rater = study.raters.create(
        name=served,
        kind="endpoint",
        revision=f"{served} b1; {served} b2",
        settings={"model": served},
    )
    place = {"block": "main", "photo": photo, "shown": [photo.pk], "missing": "refused"}
    meaning = meaning_of(spec, blocks_of(spec)[0])
    rater.responses.create(language="en", repeat=1, meaning=meaning, **place)
    own, public = tmp_path / "own", tmp_path / "public"

    export_study(study, own)
    summary = export_study(study, public, public=True, full=True).summary()

    assert not [path.name for path in public.glob("*.*") if b"account7" in path.read_bytes()]
    labels = {(row["classifier"], row["label"]) for row in rows_of(public, "predictions")}
    assert labels == {("best.pt", "allrecipes"), ("best.pt (2)", "xiachufang"), ("m", "allrecipes")}
    assert read_study_file(public / "study.toml").analysis.reference_classifier == "best.pt (2)"
    assert json.loads((public / "export.json").read_text())["outdated_classifiers"] == ["best.pt"]
    [model], [response] = rows_of(public, "models"), rows_of(public, "model_responses")
    assert (model["model"], response["model"], model["revision"]) == (
        "m (2)",
        "m (2)",
        "m b1; m b2",
    )
    assert summary[-1].endswith("by its last part: m (2), best.pt, best.pt (2).")
    assert rows_of(own, "models")[0]["model"] == served
