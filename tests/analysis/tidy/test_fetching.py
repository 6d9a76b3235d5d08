from analysis.tidy.fetching import fetch_columns, none_if_empty
from labelling.models import Collection


def test_columns_come_in_the_order_asked_for_and_text_comes_verbatim(db):
    texts = ['"[1]"', "", "饺子 😀\n\\", "null"]
    collection = Collection.objects.create(slug="food", size=32)
    for name, text in zip("cadb", texts, strict=True):
        collection.classes.create(name=name, recipe=text)
    fields = {"name": "name", "recipe": none_if_empty("recipe"), "id": "pk"}

    by_name = fetch_columns(collection.classes.all(), fields, order=["name"])
    by_id = fetch_columns(collection.classes.all(), fields, order=["id"])

    assert by_name["recipe"] == [None, "null", '"[1]"', "饺子 😀\n\\"]
    assert by_id["name"] == list("cadb")
    nothing = fetch_columns(collection.classes.filter(name="z"), fields, order=["name"])
    assert nothing == {"name": [], "recipe": [], "id": []}
