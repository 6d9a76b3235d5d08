import pytest

from labelling.design.storage import spec_of
from labelling.fieldwork.simulation import simulate
from labelling.models import Study, Trial
from tests.dashboard.helpers import Researcher
from tests.labelling.taskkinds.test_comparing import TASKS, study_of

pytestmark = pytest.mark.django_db


def test_items_are_pasted_and_within_is_chosen_in_the_builder():
    owner = Researcher("ann", study_of({"task": "pair"}, opened=False), "owner")

    def save(**fields):
        return owner.open("edit_item", "food", "blocks", "b0").press("Save", **fields)

    assert "Name 2 different photos" in save(items="us/0.jpg").errors
    save(items="image;image_2\r\nus/0.jpg; us/1.jpg\r\nchina/0.jpg\tus/0.jpg\t\r\n")
    save(trials="2")
    items = spec_of(Study.objects.get()).blocks[0].items
    assert items == [["us/0.jpg", "us/1.jpg"], ["china/0.jpg", "us/0.jpg"]]

    save(items="", within="class")
    block = spec_of(Study.objects.get()).blocks[0]
    assert (block.items, block.within) == ([], "class")


def test_live_the_pack_and_a_participant_show_the_choices():
    study = study_of(*({"task": task, "trials": 8, "judgements": 6} for task in TASKS), quota=2)
    owner = Researcher("ann", study, "owner")
    simulate(study)

    live = owner.open("live", "food", mode="simulated").text

    first = Trial.objects.filter(block="b0", answers__chosen=1).count()
    assert f"Chosen {first / 48:.0%}" in live
    assert (live.count("ranking has a stability"), live.count("map has a stability")) == (1, 2)
    assert live.count("stability of about") == 3
    assert "would settle it" not in live
    assert "Chosen most often" in live
    assert "Bradley-Terry" in owner.open("pack", "food").html
