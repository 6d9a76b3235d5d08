from collections import Counter
from itertools import chain
from random import Random

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.management import call_command
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from labelling.design import dump_study, parse_study
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import create_study, open_study, resized, revise
from labelling.design.opening_checks import review
from labelling.design.spec import block_class
from labelling.design.storage import spec_of
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.models import Study, Trial
from labelling.taskkinds.base import Candidate
from tests.bot import Bot
from tests.builders import begin, make_collection, make_spec, make_study
from tests.labelling.pages.test_in_a_browser import forward, snap
from tests.labelling.taskkinds.test_rate_and_tag import responses

pytestmark = pytest.mark.django_db
TASKS = ["pair", "odd_one_out", "most_like"]


def block_of(task, **keys):
    return block_class(task)(key="b", task=task, **keys)


def photos_of(count, scenes=1):
    return [Candidate(n + 1, False, "", {"scene": str(n % scenes)}) for n in range(count)]


def sample(block, photos, wanted, in_use=(), seed=0):
    return [item.photos for item in block.new_items(photos, wanted, in_use, Random(seed))]


def connected_groups(items, count):
    edges = [(item[0] - 1, other - 1) for item in items for other in item[1:]]
    graph = coo_array(([1] * len(edges), tuple(zip(*edges, strict=True))), (count, count))
    return connected_components(graph, directed=False)[0]


def study_of(*blocks, test=2, quota=1, **keys):
    blocks = [{"key": f"b{n}", "trials": 1} | block for n, block in enumerate(blocks)]
    collection = make_collection(test=test)
    return make_study(
        collection=collection, quota=quota, blocks=blocks, questions=[], analysis={}, **keys
    )


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(TASKS), st.integers(3, 12), st.integers(1, 3), st.integers(1, 9))
def test_a_sample_is_distinct_even_and_connected_within_its_scenes(task, size, scenes, rounds):
    block, photos = block_of(task, within="scene"), photos_of(size * scenes, scenes)
    wanted = rounds * len(photos)

    first = sample(block, photos, wanted // 2 + 1, seed=rounds)
    items = first + sample(block, photos, wanted - len(first), set(first), seed=rounds)

    distinct = {(item[0] * (task == "most_like"), frozenset(item)) for item in items}
    assert len(distinct) == len(items) == min(wanted, block.most_items(photos))
    assert all(len({photo % scenes for photo in item}) == 1 for item in items)
    assert connected_groups(items, len(photos)) == scenes
    appearances = Counter(chain(*items)).values()
    assert max(appearances) - min(appearances) <= 3


@pytest.mark.parametrize(("task", "all_items"), [*zip(TASKS, [21, 35, 105], strict=True)])
def test_every_item_is_found_when_all_are_wanted(task, all_items):
    assert len(set(sample(block_of(task), photos_of(7), 1000))) == all_items


def test_the_fewest_pairs_connect_ten_thousand_photos_and_the_seed_decides_which():
    items = sample(block_of("pair"), photos_of(10_000), 9999)

    assert connected_groups(items, 10_000) == 1
    assert items == sample(block_of("pair"), photos_of(10_000), 9999)
    assert items != sample(block_of("pair"), photos_of(10_000), 9999, seed=1)


def test_every_photo_is_the_reference_about_as_often():
    times = Counter(item[0] for item in sample(block_of("most_like"), photos_of(40), 800))

    assert len(times) == 40
    assert 17 <= min(times.values()) <= max(times.values()) <= 23


def test_the_export_names_the_photos_as_shown_and_the_chosen_one(tmp_path):
    study = study_of(*({"task": task} for task in TASKS))
    bot = Bot("/s/food/us/").submit()
    assert bot.heading == "1/1"  # Not "Photo 1 of 1", as the page has two.
    assert "Please check your answer" in bot.submit(chosen="3").text

    bot.submit(chosen="2").submit(chosen="1")
    assert "Please check your answer" in bot.submit(chosen="1").text
    assert bot.submit(chosen="3").submit().code

    pair, odd, like = responses(study, tmp_path / "export", public=True)
    shown = Trial.objects.get(position=3)
    assert (pair["chosen"], pair["image_3"], odd["chosen"]) == (pair["image_2"], "", odd["image"])
    assert (like["image"], like["chosen"]) == (shown.photo.name, shown.photo_3.name)


@pytest.mark.parametrize("name", ["pair", "odd-one-out"])
@pytest.mark.parametrize("quota", [None, 5])
def test_the_template_opens_on_a_handful_of_photos(name, quota):
    collection = make_collection(test=2)
    study = create_study(name, collection, fitted_template(name, collection, quota))

    open_study(study)

    assert simulate(study, 5).made == 5
    first_places = Counter(trial.photo_id < trial.photo_2_id for trial in Trial.objects.all())
    assert min(first_places[True], first_places[False]) > 20


def test_a_running_study_takes_more_people_than_it_has_pairs_for():
    study = study_of({"task": "pair", "trials": 5})
    with pytest.raises(Refusal, match="too few pairs"):
        open_study(create_study("draft", study.collection, resized(spec_of(study), quota=4)))

    revise(study, resized(spec_of(study), quota=4))
    assert [begin(study).trials.count() for _ in range(4)] == [5] * 4
    revise(study, resized(spec_of(study), quota=5))
    assert begin(study).trials.count() == 5


def test_own_items_are_dealt_and_travel_in_the_study_file(tmp_path):
    make_collection(test=2)
    table = tmp_path / "pairs.csv"
    table.write_text("Image;Image 2\nus/0;china/1.jpg\nchina/1;US/0.jpg\nus/1.jpg;us/0.jpg\n")

    call_command("new_study", "own", collection="food", template="pair", items=table, quota=2)
    study = Study.objects.get()
    simulate(study)

    pairs = Counter(frozenset([t.photo.name, t.photo_2.name]) for t in Trial.objects.all())
    assert pairs == {frozenset(["us/0.jpg", other]): 2 for other in ("china/1.jpg", "us/1.jpg")}
    assert parse_study(dump_study(spec_of(study)).encode()) == spec_of(study)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("us/0.jpg,us/9.jpg", "line 2: The collection has no photo 'us/9.jpg'"),
        ("us/0.jpg,1.jpg", "'1.jpg' could be"),
        ("us/0.jpg,us/0", "compared with itself"),
        ("", "no rows"),
    ],
)
def test_a_slip_in_a_table_of_items_is_named(tmp_path, rows, message):
    (tmp_path / "pairs.csv").write_text(f"image,image_2\n{rows}\n")

    with pytest.raises(Refusal, match=message):
        fitted_template("pair", make_collection(test=2), items=tmp_path / "pairs.csv")


def test_slips_in_listed_items_and_within_are_named():
    with pytest.raises(Refusal, match="item 1 again"):
        make_spec(blocks=[{"key": "b", "task": "pair", "items": [["a", "b"], ["b", "a"]]}])
    blocks = {"task": "pair", "items": [["us/0", "nobody"]]}, {"task": "pair", "within": "scene"}

    errors = "".join(review(study_of(*blocks, opened=False)).errors)

    assert "no photo 'nobody'" in errors
    assert "No photo has a 'scene'" in errors


def test_opening_says_what_the_frame_cuts_off_and_what_stays_unconnected():
    study = study_of({"task": "pair"}, opened=False)
    study.collection.photos.filter(name="us/0.jpg").update(original_width=64)

    warnings = "".join(open_study(study))

    assert "1 of the 6 photos" in warnings
    assert "50% of us/0.jpg" in warnings
    assert "--frame keep" in warnings
    assert "It takes 5 pairs to connect all 6 photos" in warnings


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("width", "height"), [(320, 568), (1280, 720)])
def test_all_photos_are_on_screen_alike_and_a_tap_or_a_key_chooses(
    browser, live_server, width, height
):
    study_of(*({"task": task} for task in TASKS))
    page = browser.new_page(viewport={"width": width, "height": height}, has_touch=True)
    page.goto(f"{live_server}/s/food/us/")
    page.check("[name=consent]")
    forward(page)

    for task in TASKS:
        photos = page.locator("img.stimulus")
        boxes = [each.bounding_box() for each in photos.all()]
        assert len({(box["width"], box["height"]) for box in boxes}) == 1
        for box in [*boxes, page.get_by_role("button", name="Next").bounding_box()]:
            assert box["x"] + box["width"] <= width
            assert box["y"] + box["height"] <= height
        snap(page, f"{task}-{width}")
        if task == "most_like":
            page.locator("[name=chosen]").last.press("ArrowLeft")
            assert Axe().run(page).violations_count == 0
            forward(page)
        else:
            with page.expect_navigation():
                photos.last.tap()
    page.close()

    assert [trial.answers["chosen"] for trial in Trial.objects.order_by("position")] == [2, 3, 2]
