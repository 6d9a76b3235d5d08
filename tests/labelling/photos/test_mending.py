from collections import Counter
from random import Random

import pytest

from labelling.design.lifecycle import close_study, open_study
from labelling.design.storage import spec_of
from labelling.lib.errors import Refusal
from labelling.models import Correction, Item, Photo, Slot, Trial
from labelling.photos.classes import class_keys
from labelling.photos.mending import apply, plan_changes
from tests.builders import (
    answer,
    begin,
    give_classes,
    make_collection,
    make_study,
    take_part,
    undo,
    withdraw_photos,
)

pytestmark = pytest.mark.django_db
ARMS = ("china", "us", "germany")


def classes_of(collection):
    return dict(collection.photos.values_list("name", "photo_class__name"))


def judgements():
    return Counter(Trial.objects.main().values_list("photo__name", flat=True))


def test_photos_get_classes_while_their_study_keeps_its_items_and_empty_truth():
    collection = make_collection(test=2, train=1)
    collection.photos.update(photo_class=None)
    collection.classes.all().delete()
    block = {"key": "label", "task": "classify", "trials": 3, "photos": "unlabelled"}
    study = make_study(collection=collection, quota=1, blocks=[block])
    take_part(study, label="kochbar")
    sides = dict(collection.photos.values_list("pk", "split"))

    names = {photo.pk: photo.name.split("/")[0] for photo in collection.photos.all()}
    mend = give_classes(collection, names, "consensus of study food")
    close_study(study)
    open_study(study)
    take_part(study, "china", label="kochbar")
    take_part(study, "germany", label="kochbar")

    assert classes_of(collection)["us/0.jpg"] == "us"
    assert dict(collection.photos.values_list("pk", "split")) == sides
    assert list(judgements().values()) == [1] * 9
    assert {*Trial.objects.values_list("true_class", flat=True)} == {""}
    assert mend.origin == "consensus of study food"
    undo(mend)
    assert set(classes_of(collection).values()) == {None}
    assert not collection.classes.exists()
    with pytest.raises(Refusal, match="undone already"):
        undo(mend)


def test_a_moved_photo_is_corrected_in_answers_and_replaced_for_those_who_wait():
    study = make_study(collection=make_collection(test=20))
    done, waiting = take_part(study), begin(study)
    judged = done.trials.filter(true_class="allrecipes").first()
    coming = waiting.trials.filter(true_class="allrecipes").first()

    mend = give_classes(study.collection, {judged.photo_id: "China", coming.photo_id: "china"})
    answer(waiting)
    others = [take_part(study, arm) for arm in ("china", "china", "germany", "germany")]

    judged.refresh_from_db()
    assert (judged.label, judged.true_class) == ("allrecipes", "xiachufang")
    assert list(Correction.objects.values_list("item", "old_truth", "new_truth")) == [
        (judged.item_id, "allrecipes", "xiachufang")
    ]
    for person in (waiting, *others):
        assert sorted(Counter(t.true_class for t in person.trials.main()).values()) == [3, 3, 3]
    assert set(judgements().values()) == {1}
    undo(mend)
    judged.refresh_from_db()
    assert judged.true_class == "allrecipes"


@pytest.mark.parametrize("each", [1, 3])
def test_a_restored_photo_gets_only_the_judgements_that_it_lacks(each):
    study = make_study(judgements=each)
    first = take_part(study)
    unseen = Item.objects.filter(trials=None).first().photo
    withdraw_photos([first.trials.first().photo, unseen])

    undo(study.collection.mends.get())
    for arm in ("us", "china", "china", "germany", "germany"):
        take_part(study, arm)

    assert set(judgements().values()) == {each}
    assert len(judgements()) == Photo.objects.count()
    assert not Trial.objects.filter(extra=True)


def test_a_renamed_class_stays_with_its_study(study):
    take_part(study)
    keys, spec = class_keys(study.collection, spec_of(study)), spec_of(study)

    mend = apply(plan_changes(study.collection, classes={"us": "America"}))

    study.refresh_from_db()
    assert classes_of(study.collection)["us/0.jpg"] == "America"
    assert class_keys(study.collection, spec_of(study)) == keys
    assert spec_of(study).class_keys == spec.class_keys
    assert not Correction.objects.exists()
    undo(mend)
    study.refresh_from_db()
    assert classes_of(study.collection)["us/0.jpg"] == "us"
    assert class_keys(study.collection, spec_of(study)) == keys


@pytest.mark.parametrize(("name", "reason"), [("China", "apart"), ("kochbar", "another class")])
def test_an_opened_studys_classes_cannot_be_mixed(study, name, reason):
    with pytest.raises(Refusal, match=reason):
        plan_changes(study.collection, classes={"us": name})


def test_a_merger_is_undone_with_the_classs_own_facts():
    collection = make_collection(test=2)
    collection.classes.filter(name="us").update(family="west")
    before, facts = classes_of(collection), list(collection.classes.order_by("pk").values())

    mend = apply(plan_changes(collection, classes={"us": "germany"}))
    assert Counter(classes_of(collection).values()) == {"china": 2, "germany": 4}
    assert collection.classes.count() == 2
    later = give_classes(collection, {Photo.objects.get(name="us/0.jpg").pk: "china"})
    with pytest.raises(Refusal, match=r"us/0.jpg changed again"):
        undo(mend)
    undo(later)
    undo(mend)

    assert classes_of(collection) == before
    assert list(collection.classes.order_by("pk").values()) == facts


def test_a_plan_is_refused_once_the_collection_has_changed():
    collection = make_collection(test=1)
    plan = plan_changes(collection, classes={"us": "america"})
    withdraw_photos(collection.photos.all()[:1])

    with pytest.raises(Refusal, match="meanwhile"):
        apply(plan)


@pytest.mark.parametrize("seed", range(4))
def test_any_run_of_changes_leaves_whole_sets_and_no_unmarked_surplus(seed):
    random, each = Random(seed), [1, 2, 3, 6][seed]
    study = make_study(collection=make_collection(test=28 // each + 3), quota=3, judgements=each)
    people, ids = [], list(Photo.objects.values_list("pk", flat=True))
    for arm in random.sample(ARMS * 3, 9):
        people.append(answer(begin(study, arm), random.randrange(9)))
        values = random.choice([{"class": random.choice(ARMS)}, {"withdrawn": True}])
        mend = apply(plan_changes(study.collection, dict.fromkeys(random.sample(ids, 2), values)))
        if mend and random.random() < 0.5:
            undo(mend)

    keys = class_keys(study.collection, spec_of(study))
    assert not Trial.objects.waiting().filter(photo__withdrawn=True)
    for person in people:
        assert person.trials.main().count() == 9
    for trial in Trial.objects.main().select_related("photo", "item"):
        assert trial.true_class == keys[trial.photo.photo_class_id]
        assert trial.slot_id or trial.extra or trial.item.withdrawn
    for item in Item.objects.filter(withdrawn=False):
        assert item.stratum == item.truth and item.slots.count() in (0, each)
        assert not item.slots.exclude(stratum=item.stratum)
    assert Slot.objects.filter(spare=0).count() == Trial.objects.exclude(slot=None).count()
