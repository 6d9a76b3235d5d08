import pytest

from labelling.models import Photo

CHANGES = "/api/collections/food/changes/"


def test_changes_are_previewed_made_listed_and_undone(study, owner):
    def post(path, **body):
        return owner.post(path, body, content_type="application/json").json()

    def stored():
        return Photo.objects.values_list("photo_class__name", "withdrawn").get(name="us/0.jpg")

    body = {"classes": {"us": "america"}, "photos": [{"image": "us/0.jpg", "withdrawn": True}]}

    assert "keeps its photos" in post(CHANGES, dry_run=True, **body)["effects"][0]
    assert stored() == ("us", False)
    change = post(CHANGES, **body)["change"]
    assert stored() == ("america", True)
    assert [row["change"] for row in owner.get(CHANGES).json()["results"]] == [change]
    post(f"{CHANGES}undo/", change=change)
    assert stored() == ("us", False)
    assert "has no photo us/x.jpg" in post(CHANGES, photos=[{"image": "us/x.jpg"}])["detail"]


@pytest.mark.parametrize(
    ("path", "body", "meant"),
    [
        (CHANGES, {"photos": [{"image": "us/0.jpg", "withdrawn": True}], "dryrun": 1}, "dry_run"),
        (CHANGES, {"photos": [{"image": "us/0.jpg", "withdraw": True}]}, "withdrawn"),
        ("/api/collections/food/classifiers/delete/", {"classifier": "x", "dryrun": 1}, "dry_run"),
        ("/api/collections/food/versions/", {"blur": [2], "grayscale": True}, "greyscale"),
    ],
)
def test_a_misspelt_option_changes_nothing(study, owner, path, body, meant):
    reply = owner.post(path, body, content_type="application/json")

    assert reply.status_code == 400
    assert f"Did you mean '{meant}'" in reply.json()["detail"]
    assert not Photo.objects.filter(withdrawn=True)
