import json
import re
from collections import Counter, defaultdict
from operator import itemgetter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.export import answers, export_study
from analysis.export.pooling import banded, pooled, suppressed
from analysis.tidy.columns import FLAGS
from labelling.fieldwork.exclusion import exclude
from labelling.lib.errors import Refusal
from labelling.models import Participant
from labelling.recruiting.recruiters import Arrival
from tests.builders import make_study, take_part
from tests.exports import rows_of

counts_of = st.integers(1, 9)


def sizes(counts, coarse):
    people = Counter()
    for value, count in counts.items():
        people[coarse[value]] += count
    return [count for value, count in people.items() if value is not None]


def test_rare_categories_are_pooled_or_left_empty():
    assert pooled({"US": 5, "NZ": 4, "IS": 1}) == {"US": "US", "NZ": "pooled", "IS": "pooled"}
    assert pooled({"US": 5, "NZ": 3, "IS": 1}) == {"US": "US", "NZ": None, "IS": None}
    assert pooled({"other": 9, "female": 1}) == {"other": "other", "female": None}


def test_rare_numbers_take_the_median_of_their_band():
    assert banded({18: 1, 19: 6, 20: 5, 31: 2, 35: 2, 40: 1, 93: 1}) == {
        **{18: 19, 19: 19, 20: 20},
        **{31: 35, 35: 35, 40: 35, 93: 35},
    }
    assert banded({18: 2, 93: 2}) == {18: None, 93: None}


@given(st.dictionaries(st.sampled_from(["a", "b", "c", "d", "other"]), counts_of))
def test_no_category_is_left_with_fewer_than_five(counts):
    coarse = pooled(counts)

    assert all(size >= 5 for size in sizes(counts, coarse))
    assert all(coarse[value] == value for value, count in counts.items() if count >= 5)


@given(st.dictionaries(st.integers(-5, 99), counts_of))
def test_no_number_is_left_with_fewer_than_five_and_their_order_holds(counts):
    coarse = banded(counts)

    assert all(size >= 5 for size in sizes(counts, coarse))
    if sum(counts.values()) >= 5:
        assert [coarse[value] for value in sorted(counts)] == sorted(coarse.values())


@given(st.dictionaries(st.tuples(*[st.sampled_from(["a", "b", None])] * 4), counts_of, min_size=1))
def test_each_row_that_shows_anything_is_true_and_like_four_others(counts):
    rows = list(Counter(counts).elements())
    groups, *columns = zip(*rows, strict=True)

    shown = list(zip(groups, *suppressed(groups, columns, Random(0)), strict=True))

    for row, after in zip(rows, shown, strict=True):
        assert all(cell in (None, old) for old, cell in zip(row, after, strict=True))
        assert shown.count(after) >= 5 or (groups.count(row[0]) < 5 and not any(after[1:]))
    if min(counts.values()) >= 5:
        assert shown == rows


@pytest.fixture
def crowd(db):
    study = make_study(quota=15)
    for number in range(15):
        said = {"nationality": "DE" if number == 3 else "US", "age": 6 if number == 4 else 2}
        said |= {"comment": "I am Quentin", "interest_food": 1 if number == 5 else 4}
        arrival = Arrival(external_id=f"Quentin{number}")
        last = take_part(study, "us", arrival=arrival, answers=said, comment="Quentin's dish")
    exclude(last, "Quentin wrote to us")
    Participant.objects.filter(number=1).update(flags={"residence": "Quentin lives in Nauru"})
    for _ in range(5):
        take_part(study, "germany", answers={"nationality": "DE"})
    return study


def test_it_holds_no_time_no_free_text_and_no_old_id(crowd, tmp_path):
    export_study(crowd, tmp_path / "out", public=True, full=True)

    everything = "".join(path.read_text() for path in (tmp_path / "out").glob("*.*"))
    assert not re.search(r"Quentin|Nauru|\bp\d{5}|\d\d:\d\d|\d{4}-\d\d-\d\d|,9000,", everything)
    assert "flag" not in ",".join(rows_of(tmp_path / "out", "participants")[0])


def test_the_one_rare_answer_is_not_the_one_empty_cell(crowd, tmp_path):
    Participant.objects.update(answers={"nationality": "US"})
    Participant.objects.filter(number=3).update(answers={"nationality": "IS"})

    message = " ".join(export_study(crowd, tmp_path, public=True).summary())

    people = rows_of(tmp_path, "participants")
    assert Counter((row["arm"], row["status"], row["nationality"]) for row in people) == {
        ("us", "complete", "US"): 9,
        ("us", "complete", ""): 5,
        ("germany", "complete", "US"): 5,
    }
    assert "cells were emptied: nationality 5." in message


def test_scales_stay_exact_only_if_named_as_opinions(crowd, tmp_path):
    def interest(**options):
        export_study(crowd, tmp_path, public=True, **options)
        return Counter(row["interest_food"] for row in rows_of(tmp_path, "participants"))

    assert "1" not in interest()
    assert interest(opinions=["interest_food"]) == {"4": 13, "1": 1, "": 5}
    for key, cause in [("travel", "is personal"), ("interest_fod", "interest_food")]:
        with pytest.raises(Refusal, match=cause):
            interest(opinions=[key])


def test_all_that_others_may_know_of_someone_fits_five_rows_and_the_same_each_time(crowd, tmp_path):
    people = list(Participant.objects.all())
    unknowable = {"participant", "class_order", "factor_order"}
    choices = {"age": [2, 5], "gender": ["male", "other"], "nationality": ["US", "IS"]}
    choices |= {"travel": [1, 4], "portal_use": [2, 3]}

    def export():
        export_study(crowd, tmp_path, public=True)
        return sorted(
            rows_of(tmp_path, "participants"), key=itemgetter("factor_order", "class_order")
        )

    def known(row):
        return tuple(cell for name, cell in row.items() if name not in unknowable)

    @settings(max_examples=8)
    @given(st.integers(), st.sampled_from([0.05, 0.2, 0.5]))
    def check(seed, rarity):
        chance = Random(seed)
        for person in people:
            person.answers = {key: two[chance.random() < rarity] for key, two in choices.items()}
            person.language = "de" if chance.random() < rarity else "en"
            person.source = "mturk" if chance.random() < rarity else "prolific"
            person.flags = {flag: "why" for flag in FLAGS if chance.random() < rarity}
        Participant.objects.bulk_update(people, ["answers", "language", "source", "flags"])

        rows = export()

        alike = Counter(known(row) for row in rows if row["status"] == "complete")
        assert alike.total() == 19 and min(alike.values()) >= 5
        assert list(map(known, rows)) == list(map(known, export()))

    check()


def test_people_keep_their_answers_in_an_order_that_is_new_each_time(crowd, tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "PEOPLE_PER_BATCH", 7)
    monkeypatch.setattr(answers, "CELLS_PER_BATCH", 1000)

    def people(**options):
        export_study(crowd, tmp_path, **options)
        responses, everyone = rows_of(tmp_path, "responses"), rows_of(tmp_path, "participants")
        seen = defaultdict(list)
        for row in responses:
            seen[row["participant"]].append((row["position"], row["image"], row["label"]))
        assert list(seen) == [row["participant"] for row in everyone] == sorted(seen)
        complete = [row for row in everyone if row["status"] == "complete"]
        return [(row["arm"], row["factor_order"], seen[row["participant"]]) for row in complete]

    private, public, again = people(), people(public=True), people(public=True)

    assert sorted(private) == sorted(public)
    assert private != public != again


@pytest.mark.parametrize(("excluded", "shown"), [(1, 0), (4, 0), (5, 5)])
def test_nobody_is_recognisable_by_a_rare_status(crowd, tmp_path, excluded, shown):
    for person in Participant.objects.filter(number__lt=excluded):
        exclude(person, "a bot")

    message = " ".join(export_study(crowd, tmp_path, public=True).summary())

    people = rows_of(tmp_path, "participants")
    assert Counter(row["status"] for row in people) == Counter(
        complete=20 - excluded, excluded=shown
    )
    assert len(rows_of(tmp_path, "responses")) == 9 * len(people)
    assert json.loads((tmp_path / "export.json").read_text())["left_out"] == excluded - shown
    assert (f"left out: {excluded}." in message) == (not shown)
