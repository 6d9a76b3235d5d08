import csv

import pytest

from labelling.design import dump_study, parse_study, shareable, template, texts_in
from labelling.lib.errors import Refusal

SMALL = """
[[classes]]
key = "cat"
name = "A cat"

[[classes]]
key = "Dog"

[[arms]]
key = "everyone"
language = "DE"
quota = 5

[[questions]]
key = "pets"
type = "scale"
text = { de = "Haustiere?", zh_CN = "宠物？" }
choices = ["Keine", "Viele"]
"""


def test_a_small_file_is_enough_in_any_case_and_with_a_byte_order_mark():
    spec = parse_study(("\ufeff" + SMALL.replace("\n", "\r\n")).encode())

    assert (spec.class_keys, spec.languages) == (["cat", "dog"], ["de"])
    assert spec.classes[0].name.root == {"de": "A cat"}
    assert spec.questions[0].text.get("zh-hans") == "宠物？"


def test_the_template_survives_being_written_and_is_fully_translated():
    spec = template("food-origin")

    assert parse_study(dump_study(spec).encode()) == spec
    assert {tuple(text.root) for _, text in texts_in(spec)} == {(), ("en", "de", "zh-hans")}


def test_the_template_asks_what_the_reference_export_holds(shared):
    with (shared / "reference/study/participants.csv").open(encoding="utf-8-sig") as file:
        columns = next(csv.reader(file))

    assert [question.key for question in template("food-origin").questions] == columns[7:]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("quota", "qouta", r"at arms.everyone.qouta: There is no such key. Did you mean 'quota'"),
        ("quota = 5", "quota = 0", "arms.everyone.quota: .* 1, not 0"),
        ("quota = 5", 'home_class = "dgo"', "no class 'dgo'. Did you mean 'dog'"),
        ("quota = 5", "quota = 5\njudgements = 2", "judgements: .* belongs at the top"),
        ('"DE"', '"klingon"', "arms.everyone.language: 'klingon' is not a language"),
        ('"scale"', '"dial"', "questions.pets.type: This should be 'scale'"),
        ('"Dog"', '"拉面"', "folder's name as aliases"),
        ('"Dog"', '"cat"', "'cat' is used twice"),
        ('key = "pets"', 'key = "status"', "column of this name"),
        ('key = "pets"', "", "questions.1.key: This is missing"),
        ('"A cat"', "“A cat”", "line 4"),
        ('"Keine", "Viele"', '{ key = "a" }, { key = "a" }', "its own key"),
        ('type = "scale"', 'type = "scale"\nmaximum = -1', "above the maximum"),
        ("[[arms]]", "[[arm]]", "Did you mean 'arms'"),
        ("\n[[classes]]", "format = 3\n[[classes]]", "Upgrade blindtaste"),
        ('"A cat"', "[" * 5000, "too deeply"),
    ],
)
def test_a_slip_is_reported_with_its_place(old, new, message):
    with pytest.raises(Refusal, match=message):
        parse_study(SMALL.replace(old, new, 1).encode(), "study.toml")


def test_what_is_shared_holds_nothing_to_claim_pay_with():
    secret = (
        '[[recruiters]]\nkey = "s"\npreset = "sona"\nurls.finished = "https://s.example/SECRET"'
    )

    shared = dump_study(shareable(parse_study((SMALL + secret).encode())))

    assert "SECRET" not in shared and parse_study(shared.encode()).recruiters[0].preset == "sona"


def test_a_recruiter_named_after_a_preset_is_that_preset():
    listed = '[[recruiters]]\nkey = "Prolific"\n[[recruiters]]\nkey = "wechat"'

    recruiters = parse_study((SMALL + listed).encode()).recruiters

    assert [recruiter.preset for recruiter in recruiters] == ["prolific", "anonymous"]


def test_a_file_without_arms_has_one_for_everyone_in_its_first_language():
    spec = parse_study(b'languages = ["de"]\n[[classes]]\nkey = "a"\n[[classes]]\nkey = "b"')

    assert [(arm.key, arm.language) for arm in spec.arms] == [("everyone", "de")]


def test_a_block_with_repeats_and_no_classes_is_told_to_add_them():
    block = b'[[blocks]]\nkey = "a"\ntask = "classify"\ntrials = 10\nrepeats = 2'

    with pytest.raises(Refusal, match="classes: People need at least two classes"):
        parse_study(block)
