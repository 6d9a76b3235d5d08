import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given
from hypothesis import strategies as st

from dashboard.design.places import Places
from dashboard.design.sections import SECTIONS
from labelling.design import dump_study, parse_study, template_names
from labelling.design.fitting import fitted_template
from labelling.design.keys import fresh_key
from labelling.design.lifecycle import create_study
from labelling.design.spec import FactorSpec
from labelling.design.storage import spec_of
from labelling.models import Study
from tests.builders import make_collection, make_spec, make_study, take_part
from tests.dashboard.helpers import Researcher, url
from tests.labelling.taskkinds.test_labelling import unlabelled


def stored(slug="draft"):
    return spec_of(Study.objects.get(slug=slug))


def test_saving_a_form_unchanged_changes_nothing(db):
    template = make_spec().model_dump()
    check = {"key": "check", "type": "scale", "text": "Pick 2", "choices": ["1", "2"]}
    years = {"key": "years", "type": "number", "text": "Years?", "minimum": 0, "maximum": 9}
    sona = {"key": "sona", "preset": "sona", "urls": {"finished": "https://sona.example/?c=XXXX"}}
    study = make_study(
        opened=False,
        questions=[*template["questions"], years, check | {"role": "attention", "accept": [2]}],
        treatments=[{"key": "fed", "name": "Fed"}],
        photo_questions=[check | {"key": "tasty"}],
        recruiters=[sona | {"codes": {"full": "FULL"}, "parameters": ["a", "b"]}],
        analysis=template["analysis"] | {"cuts": {"gender": ["female", "male"], "years": 0}},
    )
    before, owner = dump_study(spec_of(study)), Researcher("owner", study, "owner")
    forms = [("settings",), ("analysis",), ("edit_item", "recruiters", "sona")]
    forms += [("edit_item", "questions", key) for key in ("age", "gender", "years", "check")]
    forms += [("edit_item", "questions", key) for key in ("interest_food", "nationality")]
    forms += [("edit_item", "classes", "kochbar"), ("edit_item", "arms", "china")]
    forms += [("edit_item", "factors", "type"), ("edit_item", "photo_questions", "tasty")]
    forms += [("edit_item", "models", "correct_by_background"), ("edit_item", "treatments", "fed")]

    assert {form[1] for form in forms[2:]} == set(SECTIONS)
    for name, *args in forms:
        assert "Saved" in owner.open(name, "food", *args).press("Save").text, args
        assert dump_study(stored("food")) == before, args


@pytest.mark.parametrize("name", template_names())
def test_every_form_of_a_template_can_be_saved_unchanged(db, name):
    collection = unlabelled() if name == "label" else make_collection(test=3)
    study = create_study("new", collection, fitted_template(name, collection))
    before, owner = spec_of(study), Researcher("owner", study, "owner")
    places = [place.rsplit(".", 1) for place in Places(study).entries]

    assert ["arms", spec_of(study).arms[0].key] in places
    for route, *args in [("settings",), ("analysis",), *(("edit_item", *p) for p in places)]:
        page = owner.open(route, "new", *args).press("Save")
        assert not page.errors, args
        assert stored("new") == before, args


def test_a_name_that_participants_see_cannot_be_emptied(author):
    empty = {"name_en": "", "name_de": "", "name_zh-hans": ""}

    page = author.open("edit_item", "draft", "classes", "kochbar").press("Save", empty)

    assert "Participants would see nothing here" in page.errors


def test_a_blank_study_has_a_class_for_each_folder(db):
    make_collection("pets", classes=("Tabby cats", "狗"))
    admin = Researcher("admin", is_superuser=True)

    page = admin.open("new_study").press("Make the study", slug="pets", quota=4, language="de")

    spec = stored("pets")
    assert [(c.key, c.name.get("de")) for c in spec.classes] == [
        ("tabby_cats", "Tabby cats"),
        ("class", "狗"),
    ]
    assert [(arm.language, arm.quota) for arm in spec.arms] == [("de", 4)]
    assert "Ready to open" in page.text


def test_a_copy_leaves_the_recruiters_codes_behind(db):
    study = make_study(
        recruiters=[{"key": "p", "preset": "prolific", "codes": {"finished": "PAY"}}]
    )
    owner = Researcher("owner", study, "owner")

    owner.open("new_study").press("Make the study", slug="again", start="copy", original="food")

    assert stored("again").questions == spec_of(study).questions
    assert stored("again").recruiters[0].codes == {}
    assert owner.user.memberships.get(study__slug="again").role == "owner"


def test_a_taken_name_is_refused_and_gives_no_role(author, study):
    page = author.open("new_study").press("Make the study", slug="food")

    assert "There is a study 'food' already" in page.errors
    assert not study.memberships.exists()


def test_a_new_question_gets_its_keys_from_its_words(author):
    author.open("add_item", "draft", "questions").press(
        "Save",
        {"choice1-label_en": "Yes, daily", "choice3-label_en": "Declined"},
        text_en="Do you cook?",
        type="choice",
    )

    question = stored().questions[-1]
    assert (question.key, question.values) == ("do_you_cook", ["yes_daily", "declined_2"])


def test_a_scale_keeps_its_unnamed_middle_points(author):
    author.open("add_item", "draft", "photo_questions").press(
        "Save", {"choice1-label_en": "Awful", "choice4-label_en": "Lovely"}, text_en="Tasty?"
    )

    labels = [choice.label.english for choice in stored().photo_questions[0].choices]
    assert labels == ["Awful", "", "", "Lovely"]


def test_hidden_choices_do_not_block_another_kind_of_answer(author):
    asked = author.open("edit_item", "draft", "questions", "age").press("Save", type="number")
    assert "questions.age.choices.6" in asked.text

    asked.press("Delete these and save")

    assert (stored().questions[0].type, stored().questions[0].choices) == ("number", [])


def test_a_mistake_is_named_and_what_was_typed_stays(author):
    page = author.open("edit_item", "draft", "arms", "us").press("Save", quota=0, name_en="States")

    assert "United States (quota)" in page.errors
    assert page.soup.select_one("[name=name_en]").text.strip() == "States"
    assert "Saved" in page.press("Save", quota=1).text


def test_two_people_editing_one_part_are_told(author):
    first, second = (author.open("edit_item", "draft", "arms", "us") for _ in range(2))
    first.press("Save", quota=7)

    warned = second.press("Save", quota=9)

    assert "Someone else changed this" in warned.errors
    assert stored().arm("us").quota == 7
    warned.press("Save")
    assert stored().arm("us").quota == 9


def test_two_people_editing_different_parts_both_count(author):
    arm, settings = (
        author.open("edit_item", "draft", "arms", "us"),
        author.open("settings", "draft"),
    )

    arm.press("Save", quota=7)
    settings.press("Save", minimum_age=21)

    assert (stored().arm("us").quota, stored().minimum_age) == (7, 21)


def test_removing_a_question_takes_it_out_of_the_analysis(author):
    page = author.open("edit_item", "draft", "questions", "gender").press("Remove it")

    assert "also from the group comparisons, the model correct_by_background" in page.text
    assert "gender" not in dump_study(stored())


def test_items_can_be_moved(author):
    author.open("design", "draft").press("Move type up")

    assert stored().factor_keys[:3] == ["type", "ingredients", "colour"]


def test_real_answers_freeze_the_scales(study, owner):
    take_part(study)

    page = owner.open("edit_item", "food", "questions", "age").press("Save", {"choice1-remove": 1})

    assert "Real participants have started" in page.errors
    assert len(stored("food").questions[0].choices) == 6


def test_the_study_file_goes_out_and_comes_back(author):
    text = author.client.get(url("study_file", "draft")).text.replace("quota = 2", "quota = 5")

    author.open("upload_study_file", "draft").press(
        "Replace the design", file=SimpleUploadedFile("study.toml", text.encode())
    ).press("Replace these and save")

    assert stored() == parse_study(text.encode())
    assert stored().arm("us").quota == 5


def test_a_broken_study_file_is_refused(author):
    page = author.open("upload_study_file", "draft").press(
        "Replace the design", file=SimpleUploadedFile("mine.toml", b"quota = ")
    )

    assert "mine.toml is not valid TOML" in page.errors


def test_only_owners_get_the_recruiters_codes_in_the_file(db):
    study = make_study(
        recruiters=[{"key": "p", "preset": "prolific", "codes": {"finished": "PAY"}}]
    )
    files = {
        role: Researcher(role, study, role).client.get(url("study_file", "food")).text
        for role in ("owner", "analyst")
    }

    assert "PAY" in files["owner"]
    assert "PAY" not in files["analyst"]


@given(st.text(), st.lists(st.sampled_from(["a", "a_2", "item", "item_2"])))
def test_any_wording_gives_a_valid_unused_key(wording, taken):
    key = fresh_key(wording, taken, "item")

    assert FactorSpec(key=key).key == key
    assert key not in taken


class TestTexts:
    def test_a_missing_translation_is_marked(self, author):
        page = author.open("texts", "draft").press("Save the texts", {"consent.contact:en": "Lab"})

        missing = [field["name"] for field in page.soup.select("textarea.missing")]
        assert missing == ["consent.contact:de", "consent.contact:zh-hans"]

    @pytest.mark.parametrize("text", ["</textarea><b>=1+1", "- one\n- two", "50% & \\more_ 🍜"])
    def test_text_stays_text(self, author, text):
        page = author.open("texts", "draft").press("Save the texts", {"texts.footer:en": text})

        assert "Texts changed: 0" in page.press("Save the texts").text
        assert stored().texts.footer.get("en") == text

    def test_two_translators_can_work_at_once(self, author):
        german, chinese = author.open("texts", "draft"), author.open("texts", "draft")

        german.press("Save the texts", {"texts.title:de": "Titel"})
        chinese.press("Save the texts", {"texts.title:zh-hans": "标题"})

        title = stored().texts.title
        assert (title.get("de"), title.get("zh-hans")) == ("Titel", "标题")

    def test_two_wordings_of_one_text_are_shown_side_by_side(self, author):
        first, second = author.open("texts", "draft"), author.open("texts", "draft")
        first.press("Save the texts", {"texts.title:de": "Eins"})

        warned = second.press("Save the texts", {"texts.title:de": "Zwei", "texts.task:de": "Was?"})

        assert "Now: Eins" in warned.errors
        assert stored().texts.title.get("de") == "Eins"
        warned.press("Save the texts")
        assert (stored().texts.title.get("de"), stored().texts.task.get("de")) == ("Zwei", "Was?")


def test_what_passes_a_screening_can_be_given_by_its_label(author):
    author.open("add_item", "draft", "questions").press(
        "Save",
        {"choice1-label_en": "Yes, I have", "choice2-label_en": "No"},
        text_en="Have you cooked?",
        type="choice",
        role="screening",
        accept="yes, i have",
    )

    assert stored().questions[-1].accept == ["yes_i_have"]
