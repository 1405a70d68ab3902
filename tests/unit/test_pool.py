import pytest

from tests.events import AGENT, NO_LIMITS, TASKS, fate, numbers, task, tasks


@pytest.fixture
def vitto(start):
    """No candidate leaves by the gate."""
    return start(policy={"poolSize": 4, "perHour": 0})


def waiting(vitto, **filters):
    return numbers(vitto, "candidate", **filters)


def test_the_pool_is_bounded_and_what_it_refuses_is_not_stored(vitto):
    vitto.publish(TASKS, *tasks(200))
    assert waiting(vitto) == [0, 1, 2, 3]
    assert fate(vitto, 199) == ("skipped", "pool-full")
    assert len(vitto.log.content) == 4


def test_a_better_newcomer_displaces_the_weakest(vitto):
    vitto.publish(TASKS, task(0), task(1, score=7), task(2, score=None), task(3))
    vitto.publish(TASKS, task(4, score=8))
    assert waiting(vitto) == [0, 1, 3, 4]
    assert fate(vitto, 2) == ("rejected", "pool-full")


def test_a_worse_newcomer_displaces_nothing(vitto):
    vitto.publish(TASKS, *tasks(4))
    vitto.advance(minutes=50)
    vitto.publish(TASKS, task(4, score=8))
    assert waiting(vitto) == [0, 1, 2, 3]


def test_ever_better_traffic_turns_the_pool_over_once_an_hour_at_most(vitto):
    vitto.publish(TASKS, *(task(number, score=7 + number / 100) for number in range(100)))
    assert len(vitto.log.content) == 8
    vitto.advance(hours=1)
    vitto.publish(TASKS, task(100, score=10))
    assert 100 in waiting(vitto)


def test_steady_traffic_renews_the_pool_within_a_day(vitto):
    vitto.publish(TASKS, *tasks(4))
    vitto.advance(minutes=30)
    for hour in range(1, 24):
        vitto.publish(TASKS, *tasks(10, hour * 10))
        vitto.advance(hours=1)
    assert len(waiting(vitto)) == 4
    assert min(waiting(vitto)) >= 10
    assert len(vitto.log.content) <= 4 + 24


def test_one_tenant_cannot_crowd_out_another(vitto):
    vitto.publish(TASKS, *tasks(20, scope="loud", score=10))
    vitto.publish(TASKS, *tasks(2, 20, scope="quiet", score=7))
    vitto.advance(hours=1)
    vitto.publish(TASKS, *tasks(20, 30, scope="loud", score=10))
    assert waiting(vitto, scope="quiet") == [20, 21]


def test_a_smaller_pool_keeps_the_best(vitto):
    vitto.publish(TASKS, task(0, score=7), task(1, score=10), task(2, score=8), task(3, score=9))
    vitto.configure(AGENT, policy={"poolSize": 2})
    assert waiting(vitto) == [1, 3]


def test_a_task_with_a_place_at_the_gate_needs_none_in_the_pool(start):
    vitto = start(policy={"poolSize": 0, "perHour": 2})
    vitto.publish(TASKS, *tasks(5))
    assert (numbers(vitto), waiting(vitto)) == ([0, 1], [])


def test_a_pool_full_of_tasks_with_no_verdict_does_not_stop_learning(start):
    vitto = start(policy={"poolSize": 4})
    vitto.publish(TASKS, *tasks(10, score=None))
    vitto.publish(TASKS, task(10))
    assert numbers(vitto) == [10]
    assert len(waiting(vitto)) == 4


@pytest.mark.parametrize(("per_hour", "kept"), [(3, 3 + 4), (200, 200 + 4), (10**6, 250)])
def test_a_stalled_judge_leaves_no_more_waiting_than_the_pool_and_the_rates_hold(judged, per_hour, kept):
    vitto = judged(policy=NO_LIMITS | {"poolSize": 4, "perHour": per_hour}, daily_budget_usd=0)
    for first in (0, 125):
        vitto.publish(TASKS, *tasks(125, first))
    assert len(waiting(vitto)) == kept
