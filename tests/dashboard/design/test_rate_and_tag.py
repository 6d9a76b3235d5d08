import pytest

from labelling.design import validate_study
from labelling.design.lifecycle import create_study, open_study, resized, revise
from labelling.design.storage import spec_of
from labelling.fieldwork.answering import finish, record_answer
from labelling.lib.errors import Refusal
from labelling.models import Photo, Study
from tests.builders import begin, make_collection, make_study
from tests.dashboard.helpers import Researcher
from tests.labelling.taskkinds.test_rate_and_tag import RATE, TAG, TASTY, WARM

pytestmark = pytest.mark.django_db


def stored():
    return spec_of(Study.objects.get(slug="draft"))


def test_the_first_study_gets_a_block_of_ratings_with_a_slider(author):
    assert not author.open("add_item", "draft", "blocks", task="rate").press("Save").errors

    page = author.open("add_item", "draft", "blocks.rate.scales")
    ends = {"choice1-label_en": "Cold", "choice2-label_en": "Hot"}
    page = page.press("Save", ends, text_en="Warmth", type="slider", minimum="-5", maximum="5")

    assert not page.errors
    liking, warmth = stored().blocks[1].scales
    assert (liking.ends, warmth.key, warmth.ends) == ((1, 7), "warmth", (-5, 5))
    assert [choice.label.english for choice in warmth.choices] == ["Cold", "Hot"]
    before = stored()
    for key in ("liking", "warmth"):
        assert not author.open("edit_item", "draft", "blocks.rate.scales", key).press("Save").errors
    assert stored() == before
    assert "“Warmth” (a slider from -5 to 5)" in author.open("pack", "draft").text


def test_tags_are_pasted_as_lines_and_the_study_keeps_its_languages(author):
    Photo.objects.update(ingredients="2 eggs; salt")
    languages = stored().languages

    page = author.open("add_item", "draft", "blocks", task="tag")
    assert page.soup.select_one("[name=tags]").text.split() == ["egg", "salt"]
    assert not page.press("Save", tags="egg\r\nSoy sauce\r\n\r\n").errors

    assert stored().blocks[1].tag_keys == ["egg", "soy_sauce"]
    assert stored().languages == languages


def test_live_gives_means_and_shares_and_a_declined_rating_is_no_zero():
    rate = RATE | {"scales": [TASTY | {"personal": True}, WARM]}
    study = make_study(collection=make_collection(test=2), opened=False, blocks=[rate, TAG])
    open_study(study)
    for arm, tasty, warm, tags in [
        ("us", 2, 10, ["t1", "t2"]),
        ("us", 5, 20, ["t1"]),
        ("china", None, 60, ["none"]),
    ]:
        person = begin(study, arm)
        given = [{"tasty": tasty, "warm": warm}, {"tags": tags}]
        for trial, answers in zip(list(person.trials.waiting()), given, strict=True):
            record_answer(person, spec_of(study), trial.pk, {"answers": answers})
        finish(person, {})
    owner = Researcher("owner", study, "owner")

    live = owner.open("live", "food").text

    assert "Tasty – 3.50 – 3.50 Warm 60.00 15.00 – 30.00" in live
    assert "5.0 (1 rating)" in live
    assert "Rice 2 67%" in live
    assert "None of these 1 33%" in live
    assert "Rice, Egg" in owner.open("participant", "food", "real", 1).text


def test_each_new_block_of_ratings_has_a_column_of_its_own(author):
    for _ in range(2):
        assert not author.open("add_item", "draft", "blocks", task="rate").press("Save").errors

    assert [block.scales[0].key for block in stored().blocks[1:]] == ["liking", "liking_2"]


def test_too_few_photos_name_the_judgements_that_fit_while_those_can_change():
    block = RATE | {"trials": 3, "judgements": 1, "scales": [TASTY]}
    study = make_study(collection=make_collection(test=3), quota=1, blocks=[block])
    # Twelve people give 36 ratings, of nine photos.
    with pytest.raises(Refusal, match=r"judge each photo \(4 would do\)"):
        revise(study, resized(spec_of(study), quota=4))
    begin(study)

    with pytest.raises(Refusal, match="Lower the quota to 1 per arm, or import more photos"):
        revise(study, resized(spec_of(study), quota=4))


def test_classes_that_nobody_sees_need_no_names():
    classes = [{"key": key} for key in ("china", "us", "germany")]
    arms = [{"key": "everyone", "quota": 1}]
    block = RATE | {"trials": 3, "judgements": 1, "scales": [TASTY]}
    design = validate_study({"classes": classes, "arms": arms, "blocks": [block]})

    warnings = open_study(create_study("liking", make_collection(test=1), design))

    assert not [warning for warning in warnings if "short names" in warning]
