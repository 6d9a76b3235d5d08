import pytest

from analysis.export import answers, export_study
from analysis.models import Rater
from analysis.raters.stored import meaning_of
from labelling.design.storage import spec_of
from labelling.taskkinds import blocks_of
from tests.exports import rows_of

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("public", [False, True])
def test_an_export_has_the_models_tables_once_a_model_has_answered(
    study, tmp_path, monkeypatch, public
):
    monkeypatch.setattr(answers, "MODEL_RESPONSES_PER_BATCH", 1)
    assert "model_responses" not in export_study(study, tmp_path, public=public).rows
    spec, items = spec_of(study), study.runs.get().items.filter(truth="kochbar")
    rater = study.raters.create(name="m", kind=Rater.Kind.LOCAL, source="/home/me/m", revision="r")
    answer = {"label": "kochbar", "confidence": 4, "factors": ["type"], "answers": {}}
    replies = [
        {"raw": "=A", "answer": answer, "probabilities": {"label": {"kochbar": 0.75}}},
        {"raw": "I cannot.", "missing": "refused"},
    ]
    for item, reply in zip(items, replies, strict=False):
        place = {"block": "main", "photo": item.photo, "shown": [item.photo_id]}
        meaning = meaning_of(spec, blocks_of(spec)[0])
        rater.responses.create(language="de", repeat=1, meaning=meaning, **place, **reply)

    export_study(study, tmp_path, public=public)

    given, refused = rows_of(tmp_path, "model_responses")
    assert list(given)[:9] == [
        *("model", "language", "repeat", "raw", "image"),
        *("true_class", "label", "correct", "confidence"),
    ]
    assert list(given.values())[:9] == [
        *("m", "de", "1", "=A", items[0].photo.name),
        *("kochbar", "kochbar", "1", "4"),
    ]
    assert (given["factor_type"], given["p_kochbar"], given["missing"]) == ("1", "0.75", "")
    assert (refused["raw"], refused["missing"]) == ("I cannot.", "refused")
    assert refused["label"] == refused["correct"] == refused["factor_type"] == ""
    [model] = rows_of(tmp_path, "models")
    assert (model["revision"], model.get("source")) == ("r", None if public else "/home/me/m")
