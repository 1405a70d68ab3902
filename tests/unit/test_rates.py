from collections import Counter
from datetime import UTC, datetime

from tests.events import AGENT, NO_CAPS, TASKS, fate, numbers, question, task, tasks, teach


def test_ten_go_to_the_gate_in_an_hour_and_fifty_in_a_day(start):
    vitto = start(policy=NO_CAPS)
    vitto.publish(TASKS, *tasks(65))
    learned = []
    for _ in range(25):
        learned.append(vitto.agent(AGENT).corpus.active)
        vitto.advance(hours=1)
    assert learned == [10, 20, 30, 40, *[50] * 20, 60]


def test_the_hour_and_the_day_are_those_of_utc(start):
    vitto = start(policy={"perHour": 1, "perDay": 1}, start=datetime(2030, 1, 1, 23, 59, 59, tzinfo=UTC))
    vitto.publish(TASKS, *tasks(3))
    vitto.advance(milliseconds=999)
    assert fate(vitto, 1) == ("candidate", "rate")
    vitto.advance(milliseconds=1)
    assert numbers(vitto) == [0, 1]


def test_places_are_counted_by_our_clock_and_not_the_events(vitto):
    vitto.publish(TASKS, *(task(hour, time=f"2029-06-01T{hour:02}:00:00Z", score=6) for hour in range(15)))
    assert vitto.agent(AGENT).corpus.review == 10


def test_unused_places_are_not_saved_up(start):
    vitto = start(policy=NO_CAPS)
    vitto.publish(TASKS, *tasks(30))
    vitto.advance(hours=9)
    agent = vitto.agent(AGENT)
    assert (agent.corpus.active, agent.rate.hour, agent.rate.day) == (20, 10, 20)


def test_a_clock_that_steps_back_reopens_no_hour(start):
    vitto = start(policy={"perHour": 1})
    vitto.publish(TASKS, task(0))
    vitto.advance(minutes=-5)
    vitto.publish(TASKS, task(1))
    vitto.advance(minutes=10)
    assert numbers(vitto) == [0]


def test_a_free_place_goes_to_the_best_that_waits(start):
    vitto = start(policy={"perHour": 1})
    vitto.publish(TASKS, task(0, score=7))
    vitto.publish(TASKS, task(1, score=6), task(2, score=8), task(3, score=10))
    vitto.advance(hours=1)
    assert numbers(vitto) == [0, 3]


def test_each_agent_has_its_own_places(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, *tasks(3), *tasks(3, agentId="writer"))
    assert Counter(item.agent_id for item in vitto.examples(status="active")) == {AGENT: 2, "writer": 2}


def test_scopes_share_an_agents_places_whatever_their_scores(vitto):
    vitto.publish(TASKS, *tasks(20, scope="loud", score=10), *tasks(6, 20, scope="quiet", score=7))
    assert Counter(item.scope for item in vitto.examples(status="active")) == {"loud": 5, "quiet": 5}


def test_scopes_keep_their_turns_from_hour_to_hour(start):
    vitto = start(policy={"perHour": 1})
    vitto.publish(TASKS, *(event for scope in "abc" for event in tasks(3, scope=scope)))
    vitto.advance(hours=1)
    vitto.advance(days=1)
    assert Counter(item.scope for item in vitto.examples(status="active")) == {"a": 1, "b": 1, "c": 1}


def test_a_duplicate_takes_no_place(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, task(0), task(1, prompt=question(0)), task(2, prompt=question(0).lower()), task(3))
    assert numbers(vitto) == [0, 3]
    assert vitto.agent(AGENT).rate.hour == 2


def test_teaching_takes_no_place(start):
    vitto = start(policy={"perHour": 1})
    teach(vitto, 3, 10)
    vitto.publish(TASKS, task())
    assert fate(vitto) == ("active", None)
