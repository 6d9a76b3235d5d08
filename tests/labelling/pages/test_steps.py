import io
import re

import pytest
from django.db import OperationalError, connection
from django.test import Client
from django.test.client import BOUNDARY, encode_multipart
from django.test.utils import CaptureQueriesContext
from PIL import Image

from labelling.design.storage import spec_of
from labelling.fieldwork import answering
from labelling.models import Participant, Trial
from labelling.pages.preview import preview_pages
from tests.bot import Bot
from tests.builders import begin, expire, make_collection, make_study, take_part

pytestmark = pytest.mark.django_db
YES_NO = [{"key": "yes", "label": "Yes"}, {"key": "no", "label": "No"}]


def question(key, kind, **more):
    return {"key": key, "type": kind, "text": f"About {key}"} | more


def asking(*questions, **changes):
    return make_study(questions=list(questions), analysis={}, **changes)


@pytest.fixture
def bot(study):
    return Bot("/s/food/us/").submit()


def test_the_whole_way_stores_what_was_answered(bot):
    bot.submit(
        label="kochbar", confidence="4", factors=["instinct", "colour"], comment=" 有\r\n汉字 "
    )
    bot.finish(age="3", gender="declined", nationality="NA", comment="=1+1")

    person, trial = Participant.objects.get(), Trial.objects.get(position=1)
    assert (trial.label, trial.confidence, trial.comment) == ("kochbar", 4, "有\n汉字")
    assert trial.factors == ["colour", "instinct"]
    assert len(person.answers) == 16
    assert [person.answers[key] for key in ("age", "gender", "nationality", "comment")] == [
        *(3, None, "NA", "=1+1")
    ]
    assert (person.status, bot.code, bot.get().code) == ("complete", person.code, person.code)


def test_no_code_reaches_the_browser_before_the_end(study):
    bot, pages = Bot("/s/food/us/?PROLIFIC_PID=abc"), []
    while not bot.code:
        pages.append(bot.html)
        bot.submit()

    assert len(pages) == 11
    assert not any(study.code in page or Participant.objects.get().code in page for page in pages)


def test_a_form_sent_again_keeps_the_first_answer_and_answers_no_other_photo(bot):
    form = bot.filled(label="kochbar")

    bot.post(form).post(form | {"label": "allrecipes"})

    assert list(Trial.objects.exclude(label="").values_list("position", "label")) == [
        (1, "kochbar")
    ]
    assert bot.heading == "Photo 2 of 9"


def test_an_answer_from_a_stale_tab_is_told_and_a_double_tap_is_not(bot):
    def told(form):
        return "out of date" in bot.post(form, f"/p/{Participant.objects.get().token}/").text

    photo = bot.filled(label="kochbar", factors=["shape"], comment="rice")
    assert [told(photo), told(photo), told(photo | {"comment": "noodles"})] == [False, False, True]
    assert "out of date" not in bot.submit().text
    last = bot.to_questionnaire().filled(age="2")
    assert told(photo | {"label": "allrecipes"}) and told(photo | {"trial": "gone"})
    assert [told(last), told(last), told(last | {"age": "3"})] == [False, False, True]


def test_declining_a_country_follows_the_studys_own_countries(bot):
    options = bot.to_questionnaire().page.select("[name=nationality] option")

    assert [option["value"] for option in options[:6]] == ["", "CN", "DE", "US", "declined", "AF"]


def test_a_numbers_range_is_shown_beforehand():
    asking(question("days", "number", minimum=1, maximum=7), question("cooks", "number"))
    bot = Bot("/s/food/us/").to_questionnaire()

    assert "from 1 to 7" in bot.text and "0 or more" in bot.text
    assert "1000000000" not in bot.text + bot.submit(cooks="-1").text


def test_the_questionnaire_cannot_be_reached_early_or_changed_later(bot):
    assert bot.post({"step": "questionnaire"}).heading == "Photo 1 of 9"
    form, action = bot.to_questionnaire().filled(age="2"), bot.page.form["action"]

    bot.post(form, action).post(form | {"age": "5"}, action)

    assert Participant.objects.get().answers["age"] == 2


@pytest.mark.parametrize("mistake", [{"confidence": None}, {"confidence": "6"}, {"label": "pizza"}])
def test_a_mistake_comes_back_with_what_was_typed(bot, mistake):
    bot.submit(factors=["shape"], comment="</textarea><b>rice", **mistake)

    assert bot.heading == "Photo 1 of 9"
    assert bot.page.select_one("[role=alert]")
    assert bot.page.select_one("[value=shape]").has_attr("checked")
    assert bot.page.textarea.text == "</textarea><b>rice"
    assert not Trial.objects.exclude(answered_at=None)


def test_nothing_is_preselected(bot):
    assert not bot.page.select("[checked], [selected]")
    assert not bot.to_questionnaire().page.select("[checked], [selected]")


def test_each_persons_order_is_drawn_once_and_kept():
    make_study(quota=6)
    orders = set()
    for _ in range(6):
        bot = Bot("/s/food/us/").submit()
        person = Participant.objects.latest("pk")
        for _ in range(3):
            shown = [field["value"] for field in bot.page.select("[name=label], [name=factors]")]
            assert shown == person.class_order + person.factor_order
            bot.submit()
        orders.add(tuple(shown))
    assert len(orders) > 1


def test_people_on_the_same_step_each_get_their_own_page(study):
    """Pages are rendered once and filled in. One that is sent back is rendered by itself."""
    for arm in ("us", "us", "germany"):
        bot = Bot(f"/s/food/{arm}/").submit()
        filled_in, sent = bot.html, bot.filled(label=None, confidence=None, action="language")

        assert bot.post(sent).html == filled_in


def test_nothing_sent_with_a_photo_tells_its_class(bot):
    urls, kinds = [], set()
    while bot.stimulus:
        urls.append(bot.stimulus)
        ahead = bot.page.select_one("link[rel=prefetch]")
        assert bot.submit().stimulus == (ahead and ahead["href"])

    for url in urls:
        response = Client().get(url)
        assert re.fullmatch(r"/photo/[0-9a-f]{32}\.jpg", url)
        headers = {k: v for k, v in response.items() if k != "Content-Length"}
        kinds.add((str(headers), Image.open(io.BytesIO(response.content)).size))
    assert (len(set(urls)), len(kinds)) == (9, 1)


@pytest.mark.parametrize("arm", ["china", "us", "germany"])
def test_a_photo_page_is_light_and_names_no_other_host(study, arm):
    bot = Bot(f"/s/food/{arm}/").submit()

    assert len(bot.response.content) < 30_000
    assert "//" not in bot.html


def test_the_language_can_be_switched_on_the_way(bot):
    bot.get(bot.page.select_one("nav a[lang=de]")["href"])
    assert Participant.objects.get().language == "en"

    assert bot.submit().heading == "Foto 2 von 9"
    assert Participant.objects.get().consent_language == "en"


def test_someone_back_after_their_place_has_gone_still_gets_a_code():
    study = make_study(quota=1)
    bot = Bot("/s/food/us/").submit().submit()
    late = Participant.objects.get()
    expire(late)
    take_part(study)

    assert bot.get().heading == "Photo 2 of 9"
    assert bot.finish().code == late.code
    assert Participant.objects.get(pk=late.pk).status == "surplus"


def test_time_comes_from_the_browser_where_it_measured_and_else_from_the_server(bot):
    bot.submit(response_ms="4321")
    bot.submit(shown_at=int(bot.filled()["shown_at"]) - 60_000)
    bot.submit(response_ms="-5", shown_at="9" * 400)

    first, second, third = Trial.objects.order_by("position")[:3]
    assert (first.response_ms, first.timed_in_browser) == (4321, True)
    assert (second.response_ms // 30_000, second.timed_in_browser) == (2, False)
    assert (third.response_ms, third.label != "") == (None, True)


def test_a_photo_that_failed_gets_no_label_and_another_takes_its_turn():
    make_study(collection=make_collection(test=30))
    bot = Bot("/s/food/us/").submit()
    failed = Trial.objects.get(position=1)

    bot.submit(photo_failed="1", comment="kept")
    assert (bot.page.textarea.text, Trial.objects.exclude(label="").count()) == ("kept", 0)
    bot.submit(action="report")

    assert bot.heading == "Photo 1 of 9" and failed.key not in bot.stimulus
    assert Trial.objects.get(position=1).true_class == failed.true_class
    for _ in range(3):
        bot.submit(action="report")
    assert "Several photos" in bot.text
    bot.finish()
    assert Trial.objects.get(pk=failed.pk).label == ""
    assert "3 of their photos" in Participant.objects.get().flags["photo_failed"]


def test_confidence_per_class_and_further_photo_questions():
    make_study(
        confidence="per_class", photo_questions=[question("tasty", "choice", choices=YES_NO)]
    )
    bot = Bot("/s/food/us/").submit()
    assert not bot.page.select("[name=confidence]")

    bot.submit(label="kochbar", confidence_kochbar="5", confidence_allrecipes="2", tasty="no")

    trial = Trial.objects.get(position=1)
    assert trial.confidence == 5
    assert trial.answers == {
        "confidence_xiachufang": 1,
        "confidence_allrecipes": 2,
        "confidence_kochbar": 5,
        "tasty": "no",
    }


def test_numbers_and_multiple_choice():
    asking(question("cooks", "number", maximum=7), question("owns", "multiple", choices=YES_NO))
    bot = Bot("/s/food/us/").finish(cooks="8")
    assert "from 0 to 7" in bot.text

    bot.submit(cooks="0", owns=["no", "yes"])

    assert Participant.objects.get().answers == {"cooks": 0, "owns": ["yes", "no"]}


def test_screening_comes_first_and_frees_the_place_of_those_who_fail():
    asking(question("cook", "choice", choices=YES_NO, role="screening", accept=["yes"]), quota=1)

    out = Bot("/s/food/us/").submit().submit(cook="no")

    assert (out.heading, out.code) == ("This study ends here for you", None)
    assert Bot("/s/food/us/").submit().submit(cook="yes").finish().code
    assert sorted(Participant.objects.values_list("status", flat=True)) == ["complete", "excluded"]


@pytest.mark.parametrize(("rule", "status"), [([], "complete"), (["attention"], "excluded")])
def test_flags_give_reasons_and_only_a_rule_excludes(rule, status):
    check = question("check", "choice", choices=YES_NO, role="attention", accept=["yes"])
    asking(check, question("lives", "country", role="residence"), quality={"exclude": rule})

    bot = Bot("/s/food/us/").to_questionnaire(label="kochbar", response_ms="500")
    bot.submit(check="no", lives="FR", pasted="1")

    person = Participant.objects.get()
    assert set(person.flags) == {"speed", "identical", "pasted", "attention", "residence"}
    assert (person.status, bot.code) == (status, person.code)


def test_a_careful_person_raises_no_flag(bot):
    for label in ("kochbar", "allrecipes", "xiachufang") * 3:
        bot.submit(label=label, response_ms="8000")
    bot.submit(travel="3")

    assert Participant.objects.get().flags == {}


def test_withdrawing_asks_first_then_erases_and_keeps_the_code(bot):
    code = bot.finish().code
    link = bot.page.footer.a["href"]

    assert bot.get(link).submit(action="keep").code == code
    assert Trial.objects.count() == 9
    bot.get(link).submit(action="erase")

    assert (bot.code, Trial.objects.count(), Participant.objects.get().answers) == (code, 0, {})
    assert "have been erased" in bot.text


def test_the_score_is_shown_only_as_an_option():
    make_study("shown", show_score=True), make_study("hidden")

    assert "You got 3 of 9." in Bot("/s/shown/us/").to_questionnaire(label="kochbar").submit().text
    assert "You got" not in Bot("/s/hidden/us/").finish().text


def test_when_the_database_fails_the_same_answer_can_be_sent_again(bot, monkeypatch):
    def fail(*args):
        raise OperationalError("disk full")

    with monkeypatch.context() as patch:
        patch.setattr(answering, "record_answer", fail)
        assert bot.submit(comment="rice").response.status_code == 503

    assert bot.submit().heading == "Photo 2 of 9"
    assert Trial.objects.get(position=1).comment == "rice"


def test_a_step_takes_few_queries(bot):
    def queries(request):
        with CaptureQueriesContext(connection) as captured:
            request()
        return sum("SAVEPOINT" not in query["sql"] for query in captured)

    assert queries(lambda: Client().get(bot.url)) <= 2
    assert queries(lambda: Client().get(bot.stimulus)) == 1
    assert queries(lambda: Client().post(bot.url, bot.filled())) <= 4


def test_the_preview_shows_every_page_and_stores_nothing(study):
    pages = dict(preview_pages(study, "de"))

    assert spec_of(study).questions[0].text.get("de") in pages["Questionnaire"]
    assert len(pages) == 10 and not Participant.objects.exists()


def test_half_a_character_in_a_comment_costs_no_answer(study, client):
    person = begin(study)
    sent = {"trial": person.trials.waiting()[0].key, "comment": "rice+2AA- +AAA-bowl"}

    def post(**further):
        # Only in UTF-7 can a form hold half a character.
        kind = f"multipart/form-data; boundary={BOUNDARY}; charset=utf-7"
        body = encode_multipart(BOUNDARY, sent | further)
        return client.generic("POST", f"/p/{person.token}/", body, kind).status_code

    assert (post(), post(label=spec_of(study).class_keys[0], confidence=3)) == (200, 302)
    assert person.trials.get(position=1).comment == "rice bowl"
