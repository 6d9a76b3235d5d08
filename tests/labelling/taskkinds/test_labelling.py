import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.storage import default_storage
from django.test import Client

from labelling.design import validate_study
from labelling.design.fitting import fitted_template
from labelling.design.lifecycle import create_study, open_study
from labelling.fieldwork.simulation import simulate
from labelling.lib.errors import Refusal
from labelling.models import Item, Trial
from labelling.pages.preview import preview_pages
from tests.bot import Bot
from tests.builders import make_collection
from tests.labelling.pages.test_in_a_browser import forward, snap

pytestmark = pytest.mark.django_db
LINK = "/s/pets/everyone/"


def unlabelled(photos=6):
    collection = make_collection("pets", test=photos, classes=["all"])
    collection.photos.update(photo_class=None)
    collection.classes.all().delete()
    return collection


def label_study(collection=None, classes=("cat", "dog"), cat=None, quota=None, **block):
    """The template `label`, open, with keys of its block and of its first class replaced."""
    collection = collection or unlabelled()
    data = fitted_template("label", collection, quota, classes=classes).model_dump()
    data["blocks"][0] |= block
    data["classes"][0] |= cat or {}
    study = create_study("pets", collection, validate_study(data))
    open_study(study)
    return study


def test_the_template_asks_for_the_class_alone_and_gives_each_photo_three_labels():
    study = label_study(unlabelled(40))
    page = Bot(LINK).submit().page
    assert {(box["name"], box["value"]) for box in page.select("#answer input")} == {
        ("label", "cat"),
        ("label", "dog"),
    }
    simulate(study)
    photos = list(Trial.objects.exclude(label="").values_list("photo", flat=True))
    assert [photos.count(photo) for photo in set(photos)] == [3] * 40


def test_cant_tell_comes_last_and_is_stored():
    label_study(unsure=True)
    bot = Bot(LINK).submit()
    assert bot.page.select(".classes label")[-1].text == "Can’t tell"
    bot.submit(label="unsure")
    assert Trial.objects.get(position=1).label == "unsure"


def test_a_class_cannot_be_mistaken_for_cant_tell():
    with pytest.raises(Refusal, match="Rename the class"):
        label_study(classes=["sure", "unsure"], unsure=True)


def test_examples_are_shown_and_neither_they_nor_their_versions_are_judged():
    collection = unlabelled(9)
    photos = collection.photos.order_by("pk")
    collection.photos.filter(pk__in=[photos[0].pk, photos[1].pk]).update(base="tom")
    collection.photos.filter(pk=photos[2].pk).update(copy_of=photos[3])
    cat = {"description": "Has <b>whiskers</b>", "examples": [photos[0].name, photos[2].name]}
    study = label_study(collection, cat=cat, quota=3, trials=5)

    bot = Bot(LINK).submit()

    assert "Has <b>whiskers</b>" in bot.text
    assert photos[0].name not in bot.html
    address = bot.url + bot.page.select_one(".examples img")["src"]
    assert Client().get(address).content == default_storage.open(photos[0].file).read()
    assert Client().get(f"{bot.url}?example=dog.1").status_code == 404
    assert {item.photo for item in Item.objects.all()} == set(photos[4:])
    assert dict(preview_pages(study, "en"))["Photo"].count('src="data:image/jpeg') == 3


@pytest.mark.parametrize(
    ("name", "message"), [("cat/99.jpg", "no photo 'cat/99.jpg'"), ("dog/0.jpg", "another class")]
)
def test_a_wrong_example_keeps_the_study_shut(name, message):
    with pytest.raises(Refusal, match=message):
        label_study(make_collection(classes=["cat", "dog"]), cat={"examples": [name]})


@pytest.mark.django_db(transaction=True)
def test_many_classes_are_searched_on_a_small_phone_and_by_keyboard(browser, live_server):
    cat = {"description": "Any age, with whiskers", "examples": [f"all/{n}.jpg" for n in range(3)]}
    classes = ["Cat", *(f"Breed of dog {number}" for number in range(149))]
    label_study(classes=classes, cat=cat, trials=3, unsure=True)
    assert len(Bot(LINK).submit().html.encode()) < 30_000
    page = browser.new_page(viewport={"width": 320, "height": 700})
    page.goto(f"{live_server}{LINK}")
    page.check("[name=consent]")
    forward(page)

    page.get_by_label("Search").fill("whisk")

    assert page.locator("label:visible").count() == 2
    page.wait_for_function("() => document.querySelector('.examples img').naturalWidth")
    snap(page, "classes")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert Axe().run(page).violations_count == 0
    page.keyboard.press("Tab")
    with page.expect_response(lambda reply: "answer=" in (reply.request.post_data or "")):
        page.keyboard.press("Space")
    page.close()
    assert Trial.objects.exclude(label="").get().label == "cat"
