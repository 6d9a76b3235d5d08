import re
from collections import Counter

import pytest
from django.core.management import call_command

from labelling.design import dump_study, shareable, texts_in
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import close_study, create_study, open_study, revise
from labelling.design.opening_checks import review
from labelling.design.storage import spec_of, store_spec
from labelling.lib.errors import Refusal
from labelling.models import Trial
from tests.bot import Bot
from tests.builders import begin, make_collection, make_spec, make_study
from tests.labelling.assignment.test_experiments import with_versions

pytestmark = pytest.mark.django_db


def screening(accept, **more):
    question = {"key": "lives", "type": "country", "text": "Where?", "role": "screening"}
    return {"questions": [question | {"accept": accept} | more], "analysis": {}}


@pytest.mark.parametrize(
    ("accept", "advice"),
    [
        ("Germany", "Write DE"),
        ("UK", "Write GB"),
        ("DEU", "Write DE"),
        ("DE, AT", "each code apart"),
    ],
)
def test_a_country_that_nobody_can_give_keeps_the_study_from_opening(accept, advice):
    with pytest.raises(Refusal, match=f"questions.lives.accept: .*{advice}"):
        make_study(**screening([accept]))


def test_a_countrys_code_passes_in_any_letter_case():
    make_study(**screening(["de", "AT"]))

    assert Bot("/s/food/us/").submit().submit(lives="DE").stimulus


def test_a_passing_answer_that_is_not_on_offer_keeps_the_study_from_opening():
    choices = [{"label": "Child", "max_age": 17}, {"label": "Young"}, {"label": "Old"}]

    with pytest.raises(Refusal, match="minimum age"):
        make_study(**screening([1], type="scale", choices=choices))


def test_a_check_that_nobody_could_pass_can_be_mended_and_a_sound_one_is_frozen():
    study = make_study(**screening(["DE"]))
    store_spec(study, make_spec(**screening(["Germany"])))
    begin(study)

    revise(study, make_spec(**screening(["DE"])))

    with pytest.raises(Refusal, match="cannot change"):
        revise(study, make_spec(**screening(["AT"])))


def arms(**germany):
    usual = [arm.model_dump() for arm in make_spec().arms]
    return [*usual[:2], usual[2] | germany]


def test_an_arms_country_must_exist():
    with pytest.raises(Refusal, match=r"arms\.germany\.country: .*Write GB"):
        make_study(arms=arms(country="UK"))


def test_an_arm_is_never_shown_by_its_key_for_want_of_a_translation():
    study = make_study(arms=arms(name={"en": "Germany"}))
    assert "Deutschland" in Bot("/s/food/?lang=de").text

    with pytest.raises(Refusal, match=r"German \(de\), which lacks arms\.germany\.name"):
        revise(study, make_spec(arms=arms(name={"en": "Germany"}, country=None)))


def test_a_factor_without_a_name_is_pointed_out():
    study = make_study(factors=[{"key": "hue"}], analysis={}, opened=False)

    assert any("short names hue" in warning for warning in open_study(study))


def test_unequal_quotas_that_leave_photos_short_are_pointed_out():
    study = make_study(quota=2, judgements=3)
    assert not any("get fewer" in warning for warning in review(study).warnings)
    design = spec_of(study).model_copy(deep=True)
    design.arms[0].quota = 1

    revise(study, design)

    assert any("get fewer" in warning for warning in review(study).warnings)


def test_a_study_file_without_codes_leaves_the_live_ones(tmp_path):
    prolific = {"key": "prolific", "codes": {"finished": "MINE", "screened_out": "OUT"}}
    study = make_study(recruiters=[prolific])
    (tmp_path / "study.toml").write_text(dump_study(shareable(spec_of(study))))

    call_command("update_study", "food", "--file", tmp_path / "study.toml", "--yes")

    study.refresh_from_db()
    assert spec_of(study).recruiters[0].codes == prolific["codes"]


def test_no_page_denies_answers_that_are_stored():
    make_study(quota=1)
    Bot("/s/food/us/?PROLIFIC_PID=a").submit().submit()

    declined = Bot("/s/food/us/?PROLIFIC_PID=a").submit(action="decline")
    full = Bot("/s/food/us/")

    assert full.heading == "This study is full"
    for page in (declined, full):
        assert "Nothing about you was stored" not in page.text
        assert "those answers are still stored" in page.text


def glance(collection, **sizes):
    return create_study("quick", collection, fitted_template("glance", collection, **sizes))


def test_a_fitted_quota_gives_every_photo_of_every_class_its_judgements():
    study = glance(make_collection(test=30, classes=["cat", "dog"]), judgements=5)

    warnings = open_study(study)
    for _ in range(8):  # 60 photos by 5 judgements are 7.5 people's 40 trials.
        begin(study, "everyone")

    judged = Counter(Trial.objects.values_list("photo", flat=True))
    assert (len(judged), min(judged.values()), max(judged.values())) == (60, 5, 6)
    assert any("extra judgement" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("cats", "expected"),
    [
        (40, "40 of the 80 test photos, .* Raise them to 2 per arm if every photo is"),
        (30, "40 of the 70 test photos, .* 2 per arm if every photo of the smallest class"),
        (20, "40 of the 60 test photos, .* the smallest sets the limit"),
    ],
)
def test_test_photos_that_nobody_would_see_are_pointed_out(cats, expected):
    collection = make_collection(test=40, classes=["cat", "dog"])
    collection.photos.filter(name__in=[f"cat/{n}.jpg" for n in range(cats, 40)]).delete()

    warnings = review(glance(collection, quota=1)).warnings

    assert re.search(expected, " ".join(warnings))


def test_versions_that_the_quota_does_not_cover_are_pointed_out():
    collection = with_versions(10, 2)
    spec = fitted_template("glance", collection, quota=4, judgements=2)
    spec.blocks[0].trials = 6
    study = create_study("quick", collection, spec)

    warnings = " ".join(review(study).warnings)

    assert re.search("enough for 12 of the 60 test photos, .* Raise them if every", warnings)


def tagging(*names):
    tags = [{"key": f"tag{n}", "name": {"en": name}} for n, name in enumerate(names)]
    block = {"key": "what", "task": "tag", "trials": 2, "tags": tags}
    everyone = {"key": "everyone", "language": "en"}
    return {"blocks": [block], "languages": ["en"], "arms": [everyone], "analysis": {}}


def same_classes():
    first, second, third = (item.model_dump() for item in make_spec().classes)
    return {
        "classes": [first, second, third | {"name": third["name"] | {"de": first["name"]["de"]}}]
    }


def same_choices():
    choices = [{"key": "yes", "label": "Yes"}, {"key": "oui", "label": "yes"}]
    question = {"key": "cooks", "type": "choice", "text": "Do you cook?", "choices": choices}
    return {"questions": [question], "analysis": {}}


@pytest.mark.parametrize(
    ("design", "place", "named"),
    [
        (tagging("Sauce", "sauce"), "blocks.what.tags.tag1.name", "“sauce” in English"),
        (tagging("Egg", "none of  these"), "blocks.what.tags.tag1.name", "“none of  these”"),
        (same_classes(), "classes.kochbar.name", "in German"),
        (same_choices(), "questions.cooks.choices.oui.label", "“yes” in English"),
    ],
)
def test_options_that_read_the_same_keep_a_draft_from_opening(design, place, named):
    study = make_study(opened=False, **design)

    with pytest.raises(Refusal, match=f"same answer twice: .*{named}"):
        open_study(study)
    assert review(study).faults[-1].place == place
    assert place in dict(texts_in(spec_of(study)))


def test_an_open_study_takes_no_equal_options_but_can_go_on_with_those_it_has():
    study = make_study(**tagging("Sauce", "Egg"))
    with pytest.raises(Refusal, match="same answer twice"):
        revise(study, make_spec(**tagging("Sauce", "sauce")))
    store_spec(study, make_spec(**tagging("Sauce", "sauce")))

    revise(study, make_spec(lease_minutes=50, **tagging("Sauce", "sauce")))
    close_study(study)

    assert any("same answer twice" in warning for warning in open_study(study))


@pytest.mark.parametrize(
    ("bases", "conditions", "judgements"), [(30, 2, 5), (27, 3, 3), (24, 4, 4)]
)
def test_a_quota_fitted_to_versions_leaves_none_out(bases, conditions, judgements):
    collection = with_versions(bases, conditions)
    collection.photos.filter(photo_class__name="us").delete()
    study = glance(collection, judgements=judgements)

    assert not any("enough for" in warning for warning in open_study(study))
    for _ in range(spec_of(study).arms[0].quota):
        begin(study, "everyone")
    assert Trial.objects.values("photo").distinct().count() == 2 * bases * conditions


def test_a_folder_that_keeps_photos_from_being_labelled_is_pointed_out():
    collection = make_collection(test=4, classes=["all", "cat", "march"])
    collection.photos.filter(photo_class__name="all").update(photo_class=None)
    spec = fitted_template("label", collection, classes=["cat", "dog"])

    warnings = review(create_study("pets", collection, spec)).warnings

    assert any("Nobody labels the photos of march," in warning for warning in warnings)
