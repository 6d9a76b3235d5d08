"""Timed photos. How exact the exposures are is measured in benchmarks/exposure, not here."""

import csv

import pytest
from django.test import Client

from analysis.export import export_study
from dashboard.fieldwork.accuracy import answers_by_arm
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import create_study
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.models import Participant, Trial
from tests.bot import Bot
from tests.builders import make_collection, make_spec
from tests.labelling.pages.test_background import (
    LINK,
    QUICK,
    exchange,
    finish,
    in_a_browser,
    keys,
    study_of,
)
from tests.labelling.pages.test_in_a_browser import begun, snap

pytestmark = pytest.mark.django_db
TIMED = QUICK | {"trials": 3, "exposure_ms": 100, "mask": True}
MEASURED = {"shown_ms": 100, "refresh_hz": 60, "shown_width": 300, "shown_height": 200}
# Notes each phase of each trial, and whether its photo could then be seen.
WATCH = """window.phases = [];
new MutationObserver(() => {
    const stage = document.querySelector(".timed"), photo = document.getElementById("stimulus");
    if (!photo) return;
    const now = [stage.dataset.phase, photo.checkVisibility({opacityProperty: true})].join();
    if (now != phases.at(-1)) phases.push(now);
}).observe(document, {subtree: true, attributeFilter: ["data-phase"]});"""


def exported(study, folder, table="responses"):
    export_study(study, folder)
    return list(csv.DictReader((folder / f"{table}.csv").read_text("utf-8-sig").splitlines()))


def test_a_mask_needs_an_exposure():
    with pytest.raises(Refusal, match="Give exposure_ms too"):
        make_spec(blocks=[QUICK | {"mask": True}])


def test_people_are_told_before_they_consent():
    study_of(TIMED)

    assert "needs JavaScript. Pictures will flash" in Bot(LINK).text


def test_a_timed_photo_has_no_address_and_is_not_sent_again_once_seen():
    study_of(TIMED)
    bot = Bot(LINK).submit()
    first = keys()[0]

    for _ in range(2):
        assert "data:image/jpeg" in exchange(bot)["pages"][0]
    exchange(bot, seen=first)

    pages = [bot.get().html, bot.submit(action="retry").html, exchange(bot)["pages"][0]]
    assert not any("data:image" in html or "/photo/" in html for html in pages)
    assert [Client().get(f"/photo/{key}.jpg").status_code for key in keys()] == [404] * 3


def test_a_practice_photo_is_shown_again_only_with_its_feedback():
    study_of(TIMED, practice=1)
    bot = Bot(LINK).submit()
    address = f"/photo/{keys()[0]}.jpg"
    assert Client().get(address).status_code == 404

    bot.submit(label=None, timed_out="1")  # Without a deadline, this is a missing answer.
    bot.submit()

    assert bot.page.select_one(".frame img")["src"] == address
    assert Client().get(address).status_code == 200


def test_the_export_has_the_measurements_and_a_time_out_is_a_wrong_row_with_no_label(tmp_path):
    study = study_of(TIMED, deadline_ms=2000)
    bot = Bot(LINK).submit()

    bot.submit(**MEASURED, response_ms=700)
    late = bot.filled(**MEASURED, timed_out=1, timing_flag="hidden")
    assert not bot.post(late).post(late).page.select("#stale")
    bot.submit(shown_ms="soon").submit()

    columns = ("shown_ms", "refresh_hz", "shown_width", "shown_height", "timed_out", "timing_flag")
    rows = exported(study, tmp_path)
    assert [[row[name] for name in columns] for row in rows] == [
        ["100", "60", "300", "200", "0", ""],
        ["100", "60", "300", "200", "1", "hidden"],
        ["", "", "", "", "0", "interrupted"],
    ]
    assert [rows[1][name] for name in ("label", "correct", "response_ms")] == ["", "0", ""]
    by_arm = answers_by_arm(study, Trial.objects.all(), None)
    assert by_arm["us"].total() == 3
    assert Participant.objects.get().flags["timing"] == (
        "2 of 3 timed photos were not shown as planned; ran out of time on 1 of 3 photos"
    )


def test_feedback_tells_a_time_out_from_a_wrong_answer():
    study_of(TIMED, deadline_ms=2000, practice=1)

    assert Bot(LINK).submit().submit(label=None, timed_out="1").heading == "Too slow"


def test_glance_fits_a_collection_and_simulated_people_sometimes_run_out_of_time(tmp_path):
    collection = make_collection(test=15)
    study = create_study(
        "glance", collection, fitted_template("glance", collection, quota=8, judgements=8)
    )

    simulate(study)

    rows = exported(study, tmp_path)
    assert {row["shown_ms"] for row in rows} == {"200"}
    assert {(row["timed_out"], bool(row["label"])) for row in rows} == {("0", True), ("1", False)}


@in_a_browser
def test_each_photo_is_shown_once_and_a_reload_neither_repeats_one_nor_uses_one_up(
    phone, live_server
):
    study_of(TIMED)
    page, errors = phone(), []
    page.on("pageerror", errors.append)
    page.add_init_script(WATCH)
    showing = ["fixation,false", "photo,true", "mask,false", "answer,false"]
    begun(page, f"{live_server}{LINK}")

    page.wait_for_selector("[name=label]:enabled")
    snap(page, "timed")
    assert page.evaluate("phases") == showing
    assert (page.get_attribute("#stimulus", "src"), page.locator("#zoom").count()) == (None, 0)
    page.reload()
    page.get_by_text("shown only once").wait_for()
    page.tap("[value=kochbar]")
    page.get_by_role("heading", name="Photo 2 of 3").wait_for()
    page.tap("[value=kochbar]")
    assert page.evaluate("phases")[:5] == ["answer,false", *showing]
    page.get_by_role("heading", name="Photo 3 of 3").wait_for()
    page.wait_for_selector("[name=label]:enabled")
    page.evaluate(
        """Object.defineProperty(document, "hidden", {value: true});
        document.dispatchEvent(new Event("visibilitychange"))"""
    )
    page.tap("[value=kochbar]")
    finish(page)

    first, second, third = (trial.showing for trial in Trial.objects.order_by("position"))
    assert (first["timing_flag"], third["timing_flag"], errors) == ("interrupted", "hidden", [])
    assert second["shown_ms"] > 50
    assert second["shown_width"] == second["shown_height"] > 300


@in_a_browser
@pytest.mark.parametrize("exposure_ms", [None, 300])
def test_a_deadline_ends_a_trial_and_a_stalled_browser_is_flagged(phone, live_server, exposure_ms):
    timing = {"exposure_ms": exposure_ms, "deadline_ms": 200}
    study_of({"key": "b", "task": "pair", "trials": 1} | timing)
    page = phone()
    page.add_init_script(
        """new MutationObserver(([change]) => {
            const until = performance.now() + (change.target.dataset.phase == "photo") * 1000;
            while (performance.now() < until);
        }).observe(document, {subtree: true, attributeFilter: ["data-phase"]});"""
    )
    begun(page, f"{live_server}{LINK}")

    finish(page)

    trial = Trial.objects.get()
    assert (trial.timed_out, trial.answers) == (True, {})
    assert trial.showing.get("timing_flag") == (exposure_ms and "dropped_frames")
