import pytest

from tests.events import AGENT, DECISIONS, OUTCOMES, TASKS, decision, outcome, task, tasks, teach
from tests.model_server import Failure


def counts(vitto):
    stats = vitto.self_learning_stats()
    return stats.total_learned, stats.today_count, stats.review_queue_size, stats.rejected_today


def test_a_new_vitto_counts_nothing(vitto):
    assert counts(vitto) == (0, 0, 0, 0)
    assert vitto.self_learning_stats().top_agent_learner is None
    assert vitto.stats().events.model_dump() == {"received": 0, "repeated": 0, "invalid": 0}


def test_each_record_is_received_repeated_or_invalid(vitto):
    vitto.publish(TASKS, task(0), task(0), task(1, success=False), b"{", b"{")
    vitto.publish(OUTCOMES, outcome(0), {"success": True})
    assert vitto.stats().events.model_dump() == {"received": 3, "repeated": 1, "invalid": 3}


def test_candidates_that_wait_are_no_pending_jobs(vitto):
    vitto.publish(TASKS, *tasks(12), task(12, score=None))
    stats = vitto.stats()
    assert (stats.corpus.candidates, stats.pending_jobs, stats.lag) == (3, 0, 0)
    assert (stats.spent_today_usd, stats.daily_budget_usd) == (0, 5)


def test_work_that_can_run_now_is_pending(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, *tasks(5))
    vitto.log.time += 3_600_000
    assert vitto.stats().pending_jobs == 2


@pytest.mark.parametrize(("topic", "event"), [(TASKS, task()), (DECISIONS, decision())], ids=["a trial", "a chore"])
def test_what_was_put_off_is_pending_once_its_time_has_come_though_nothing_else_has_changed(
    judged, model, topic, event
):
    model.script = lambda _: Failure(500)
    vitto = judged()
    vitto.publish(topic, event)
    assert vitto.stats().pending_jobs == 0
    vitto.log.time += 20 * 60_000
    assert vitto.stats().pending_jobs == 1


def test_what_holds_learning_back_is_told_anew_when_the_hour_turns(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, *tasks(3))
    assert (vitto.stats().pending_jobs, "(rate): 1" in vitto.stats().learning.notices[-1]) == (0, True)
    vitto.log.time += 3_600_000
    assert (vitto.stats().pending_jobs, "(rate)" in vitto.stats().learning.notices[-1]) == (1, False)


def test_todays_counts_start_again_at_midnight(vitto):
    vitto.publish(TASKS, *tasks(2), task(2, score=6), task(3, score=2), task(4, success=False))
    teach(vitto, 1, 10)
    vitto.advance(hours=23, minutes=59)
    assert counts(vitto) == (2, 2, 1, 1)
    vitto.advance(minutes=1)
    assert counts(vitto) == (2, 0, 1, 0)
    vitto.publish(TASKS, task(5))
    assert counts(vitto) == (3, 1, 1, 0)
    vitto.delete(AGENT)
    assert counts(vitto) == (0, 0, 0, 0)


def test_total_learned_counts_each_item_that_was_ever_active_once(vitto):
    vitto.publish(TASKS, *tasks(2))
    vitto.publish(OUTCOMES, outcome(0, success=False), outcome(1, success=False))
    vitto.advance(days=1)
    vitto.publish(OUTCOMES, outcome(0))
    assert (vitto.self_learning_stats().total_learned, vitto.stats().corpus.self_learned) == (2, 1)


def test_the_top_learner_is_the_agent_that_learned_most_by_itself(vitto):
    teach(vitto, 3, 10)
    vitto.publish(TASKS, task(agentId=AGENT), *tasks(2, agentId="writer"))
    assert vitto.self_learning_stats().top_agent_learner == "writer"
