import json
from itertools import permutations

import pytest

from tests.events import AGENT, OUTCOMES, TASKS, fate, numbers, outcome, question, served, task, tasks
from vitto.errors import NotFoundError


@pytest.mark.parametrize("order", ["before", "days later"])
@pytest.mark.parametrize(
    ("reported", "status", "reason"),
    [
        ({}, "active", None),
        ({"score": 6}, "review", None),
        ({"score": 2}, "rejected", "low-score"),
        ({"success": False, "score": 10}, None, "failed"),
    ],
)
def test_an_outcome_counts_before_its_task_or_days_later(vitto, order, reported, status, reason):
    events = [(OUTCOMES, outcome(**reported)), (TASKS, task(score=None))]
    for topic, event in events if order == "before" else reversed(events):
        vitto.publish(topic, event)
        vitto.advance(days=3)
    assert fate(vitto) == (status or ("skipped" if order == "before" else "rejected"), reason)


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("last", [True, False])
def test_the_latest_outcome_by_time_holds_in_any_order_of_arrival(vitto, order, last):
    events = [
        (TASKS, task(score=None, success=not last, time="2029-12-01T00:00:00Z")),
        (OUTCOMES, outcome(success=not last, time="2029-12-02T00:00:00Z")),
        (OUTCOMES, outcome(success=last, time="2029-12-03T00:00:00Z")),
    ]
    for index in order:
        vitto.publish(*events[index])
    assert numbers(vitto) == ([0] if last else [])
    assert vitto.agent(AGENT).success_rate == last


def test_a_tasks_own_outcome_beats_an_older_report(vitto):
    vitto.publish(OUTCOMES, outcome(success=False, time="2029-12-01T00:00:00Z"))
    vitto.publish(TASKS, task(success=True))
    assert fate(vitto) == ("active", None)


def test_a_bare_score_does_not_undo_a_reported_failure(vitto):
    vitto.publish(OUTCOMES, outcome(success=False))
    vitto.advance(minutes=1)
    vitto.publish(TASKS, task(score=10))
    assert fate(vitto) == ("skipped", "failed")


def test_an_outcome_alone_is_no_task(vitto):
    vitto.publish(OUTCOMES, outcome())
    assert vitto.agent(AGENT).tasks == 0
    with pytest.raises(NotFoundError):
        fate(vitto)


@pytest.mark.parametrize("elsewhere", [{"scope": "globex"}, {}, {"scope": "acme", "agentId": "writer"}])
def test_an_outcome_reaches_only_the_task_of_its_own_scope_and_agent(vitto, elsewhere):
    vitto.publish(TASKS, task(scope="acme"))
    vitto.publish(OUTCOMES, outcome(success=False, **elsewhere))
    assert fate(vitto, scope="acme") == ("active", None)


@pytest.mark.parametrize(
    ("late", "expected"),
    [
        ({"success": False}, ("retired", "failed")),
        ({"score": 2}, ("retired", "low-score")),
        ({"score": 6}, ("review", None)),
    ],
)
def test_a_worse_late_outcome_stops_an_example_being_served(vitto, late, expected):
    vitto.publish(TASKS, task())
    assert served(vitto, question(0))
    vitto.advance(days=5)
    vitto.publish(OUTCOMES, outcome(**late))
    assert fate(vitto) == expected
    assert served(vitto, question(0)) == []


def test_a_retired_example_makes_room_under_the_cap(start):
    vitto = start(policy={"starterAllowance": 1})
    vitto.publish(TASKS, *tasks(2))
    vitto.publish(OUTCOMES, outcome(0, success=False))
    assert numbers(vitto) == [1]


def test_a_better_score_takes_an_item_out_of_review_as_far_as_the_cap_allows(start):
    vitto = start(policy={"starterAllowance": 1})
    vitto.publish(TASKS, *tasks(2, score=6))
    vitto.publish(OUTCOMES, outcome(0, score=9), outcome(1, score=9))
    assert [fate(vitto, 0), fate(vitto, 1)] == [("active", None), ("candidate", "cap")]


@pytest.mark.parametrize("first", [{"success": False}, {"score": 2}, {"score": None}])
def test_a_task_that_was_passed_over_is_fetched_again_for_a_late_success(start, first):
    vitto = start(policy={"poolSize": 0})
    vitto.publish(TASKS, task(**first))
    assert vitto.log.content == []
    vitto.advance(days=5)
    vitto.publish(OUTCOMES, outcome())
    assert [(item.status, item.prompt, item.output) for item in vitto.examples()] == [
        ("active", question(0), "Answer 0.")
    ]


def test_a_task_that_is_fetched_again_meets_the_filters_again(vitto):
    vitto.publish(TASKS, task(success=False, output=" "))
    vitto.publish(OUTCOMES, outcome())
    assert fate(vitto) == ("skipped", "empty")


def test_a_text_that_kafka_no_longer_has_is_expired(vitto):
    vitto.publish(TASKS, task(0, success=False), task(1, score=None))
    vitto.expire_tasks()
    vitto.publish(OUTCOMES, outcome(0), outcome(1))
    assert [fate(vitto, 0), fate(vitto, 1)] == [("skipped", "text-expired"), ("active", None)]
    assert vitto.stats().pending_jobs == 0


@pytest.mark.parametrize("other", [task(0, output="Another answer."), task(1, prompt=question(0), output="Answer 0.")])
def test_a_text_that_is_fetched_again_must_match_its_identity_and_hash(vitto, other):
    vitto.publish(TASKS, task(success=False))
    vitto.log.topics[TASKS][0] = vitto.log.time, json.dumps(other).encode()
    vitto.publish(OUTCOMES, outcome())
    assert fate(vitto) == ("skipped", "text-expired")


def test_a_late_failure_is_the_fate_of_a_task_that_had_lost_its_place(start):
    vitto = start(policy={"poolSize": 1, "perHour": 0})
    vitto.publish(TASKS, task(0, score=7), task(1, score=9), task(2, score=7))
    vitto.publish(OUTCOMES, outcome(0, success=False), outcome(2, success=False))
    assert [fate(vitto, 0), fate(vitto, 2)] == [("rejected", "failed"), ("skipped", "failed")]


def test_a_late_success_is_not_answered_with_the_failure_that_it_replaced(start):
    vitto = start(policy={"poolSize": 0, "perHour": 0})
    vitto.publish(TASKS, task(success=False))
    vitto.publish(OUTCOMES, outcome())
    assert fate(vitto) == ("skipped", "pool-full")
