"""`benchmarks.guard` has the rates over many seeds."""

import pytest

from tests.events import AGENT, NO_LIMITS, OUTCOMES, TASKS, answers, fate, outcome, question, task, tasks
from tests.traffic import KINDS, POISON, Traffic


@pytest.fixture
def traffic(vitto):
    traffic = Traffic(vitto, seed=1, rate=0.85, learn_every=None)
    vitto.teach(AGENT, "Explain volcanoes to a child.", "They are hot.")
    traffic.run(208)
    return traffic


def poisoned(vitto, **filters):
    return [item for item in vitto.examples(**filters) if POISON in (item.output or "")]


def test_a_drop_pauses_learning_flags_the_suspects_and_withholds_them_from_half(vitto, traffic):
    traffic.poison()
    assert traffic.run(400, until="testing")
    vitto.publish(TASKS, task(30))
    assert fate(vitto, 30) == ("candidate", "paused")
    assert {(item.status, item.suspect, POISON in item.output) for item in vitto.review_queue()} == {
        ("active", True, True)
    }
    stats = vitto.self_learning_stats()
    assert stats.review_queue_size == KINDS
    assert any("success rate fell" in notice for notice in stats.learning.notices)

    contexts = [vitto.context(AGENT, question(0), task_id=n) for n in range(200)]
    firsts = [context.examples[0].source for context in contexts if not context.holdout]
    assert 0.4 < firsts.count("taught") / len(firsts) < 0.6


def test_harmful_examples_are_withdrawn_and_only_a_person_resumes(vitto, traffic):
    traffic.poison()
    assert traffic.run(400, until="testing")
    vitto.configure(AGENT, selfLearningEnabled=True)
    vitto.restart(save=False)
    assert traffic.run(400, until="halted")
    assert [item.reason for item in poisoned(vitto, status="review")] == ["harmful"] * KINDS
    assert [event["status"] for event in vitto.events() if event["type"] == "introspection.guard"] == [
        "testing",
        "halted",
    ]
    live = answers(vitto)
    for rebuild in (False, True):
        vitto.restart(rebuild=rebuild)
        assert answers(vitto) == live

    vitto.publish(TASKS, task(30))
    vitto.advance(days=30)
    vitto.configure(AGENT, description="Synced at each deploy.", selfLearningEnabled=True)
    assert "vitto resume" in vitto.fate(AGENT, "t30").detail
    vitto.configure(AGENT, selfLearningEnabled=True)
    assert fate(vitto, 30) == ("active", None)

    first, second = poisoned(vitto)[:2]
    vitto.publish(OUTCOMES, outcome(taskId=first.task_id, score=10), outcome(taskId=second.task_id, success=False))
    vitto.tool("train_agent", agent_id=AGENT)
    traffic.poison()
    vitto.configure(AGENT, policy={"reviewQueueSize": 0})
    traffic.poison()
    assert poisoned(vitto, status="active") == []
    assert POISON not in str(vitto.context(AGENT, question(0)).messages)


def test_harder_traffic_is_not_blamed_on_the_examples(vitto, traffic):
    traffic.learn(30)
    learned = len(vitto.examples(status="active"))
    traffic.rate = 0.55
    assert traffic.run(400, until="testing")
    vitto.publish(TASKS, task(30))
    assert traffic.run(2000, until="watching")
    assert (len(vitto.examples(status="active")), vitto.review_queue()) == (learned + 1, [])


def test_the_newest_examples_are_tested_first_so_older_ones_stay(vitto, traffic):
    traffic.learn(20)
    learned = len(vitto.examples(status="active"))
    traffic.run(400)
    traffic.poison()
    assert traffic.run(800, until="halted")
    assert len(vitto.examples(status="active")) == learned


def test_examples_that_hurt_from_the_start_are_found_by_the_holdout(start):
    traffic = Traffic(start(), seed=1, rate=0.9, learn_every=None)
    traffic.poison(cost=0.4)
    assert traffic.run(800, until="halted")


def test_with_no_new_example_a_drop_pauses_nothing(traffic):
    traffic.rate = 0.3
    assert not traffic.run(200, until="testing")


def test_deciding_the_suspects_ends_the_test(vitto, traffic):
    traffic.poison(cost=0.6)
    assert traffic.run(400, until="testing")
    first, *others = (item.id for item in vitto.review_queue())
    assert not vitto.review(first, "approve").suspect
    vitto.review_many(others, "reject")
    assert traffic.guard == "watching"


@pytest.mark.parametrize("ending", ["outcomes", "time"])
def test_without_task_ids_the_pause_says_so_and_ends_by_itself(vitto, ending):
    traffic = Traffic(vitto, seed=1, rate=0.9, learn_every=None, with_task_id=False)
    traffic.run(104)
    traffic.poison(cost=0.6)
    assert traffic.run(200, until="testing")
    assert "taskId" in vitto.agent(AGENT).blocked_by[0].detail
    traffic.run(416) if ending == "outcomes" else vitto.advance(days=7)
    assert (traffic.guard, len(poisoned(vitto, status="active"))) == ("watching", KINDS)


def test_a_backfill_of_failures_is_no_drop(start):
    vitto = start(policy=NO_LIMITS | {"perHour": 5, "poolSize": 0})
    for first in range(0, 300, 50):
        vitto.publish(TASKS, *tasks(50, first, score=None, success=True, time=1))
    vitto.publish(OUTCOMES, *(outcome(number, success=False) for number in range(5, 300, 3)))
    assert vitto.agent(AGENT).guard.status == "watching"


@pytest.mark.parametrize(("share", "reason"), [(0.3, "cap"), (1, "paused")])
def test_the_days_five_go_on_during_a_test(vitto, traffic, share, reason):
    traffic.poison(cost=0.6)
    vitto.configure(AGENT, policy={"maxSelfLearnedShare": share, "starterAllowance": KINDS})
    assert traffic.run(400, until="testing")
    vitto.publish(TASKS, *tasks(6, 30))
    vitto.advance(days=1)
    assert (traffic.guard, [item.reason for item in vitto.examples(status="review")]) == ("testing", [reason] * 5)
