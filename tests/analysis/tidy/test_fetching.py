from analysis.tidy.fetching import by_key, fetch_columns, none_if_empty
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


def test_half_a_character_in_one_answer_costs_no_other_answer():
    stored = [r'{"note": "a\ud800b", "weight": 0.1}', r'{"note": "\ud83d\ude00 \\ud800"}']

    notes, weights = by_key(stored, ["note", "weight"])

    assert notes == ["a\N{REPLACEMENT CHARACTER}b", r"😀 \ud800"]
    assert weights == [0.1, None]
