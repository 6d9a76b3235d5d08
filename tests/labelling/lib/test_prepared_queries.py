"""A prepared query gives what the ORM gives, whichever arguments it ran with before."""

from datetime import timedelta

import pytest
from django.utils import timezone

from labelling.assignment.hot_queries import insert_instances
from labelling.lib.prepared_queries import COUNT, prepared
from labelling.models import Participant, RecentStart, Trial
from tests.builders import answer, begin


def fields(instances):
    return [{k: v for k, v in vars(each).items() if k != "_state"} for each in instances]


@pytest.mark.parametrize("deferred", [(), ("comment", "position")])
def test_instances_equal_the_orms(study, deferred):
    def query(participant, first):
        trials = Trial.objects.filter(position__gte=first, participant=participant)
        return trials.defer(*deferred).order_by("position")

    people, run = [begin(study), begin(study)], prepared(query)
    answer(people[0], 4, factors=["colour"], comment="100% %s")

    for arguments, count in [((people[0].pk, 1), 9), ((people[1].pk, 7), 3), ((0, 1), 0)]:
        assert len(run(*arguments)) == count
        assert fields(run(*arguments)) == fields(query(*arguments))


def test_a_time_and_a_text_are_read_anew_on_each_call(study):
    lapsed = prepared(
        lambda arm, now: Participant.objects.filter(arm=arm).lapsed(now).values_list(COUNT)
    )
    end = begin(study, "us").expires_at

    assert lapsed("us", end - timedelta(microseconds=1)) == [(0,)]
    assert lapsed("us", end) == [(1,)]
    assert lapsed("us' OR '1' = '1", end) == [(0,)]


def test_inserted_instances_are_the_stored_ones(db):
    starts = [RecentStart(bucket=bucket, at=timezone.now()) for bucket in (9, 3, 5)]

    insert_instances(*starts)

    assert fields(starts) == fields(RecentStart.objects.order_by("pk"))
