"""The funnel and the series over time, which the fold keeps."""

import random
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.events import AGENT, DECISIONS, NO_LIMITS, OUTCOMES, TASKS, decision, outcome, question, task, tasks
from vitto.errors import ConflictError, NotFoundError
from vitto.operations.insights import Insights
from vitto.projections.activity import KEPT


def funnel(vitto, agent_id=None):
    return vitto.run(Insights.beside(vitto.operations).funnel(agent_id))


def exits(vitto):
    return {(stage.name, each.reason): each.count for stage in funnel(vitto).stages for each in stage.exits}


def series(vitto, field, step="day", count=3, agent_id=None):
    periods = vitto.run(Insights.beside(vitto.operations).activity(agent_id, step, count)).periods
    return [getattr(period, field) for period in periods]


def test_each_task_leaves_the_funnel_at_the_stage_of_its_reason(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, task(0), task(1, score=6), task(2, score=2), task(3, success=False), task(4, score=None))
    vitto.publish(TASKS, task(0, taskId="again"), task(5), task(6, status="timeout"))
    vitto.publish(DECISIONS, decision())

    assert exits(vitto) == {
        ("filters", "failed"): 1,
        ("filters", "not-completed"): 1,
        ("pool", "rate"): 1,
        ("checks", "duplicate"): 1,
        ("verdict", "low-score"): 1,
        ("verdict", "no-verdict"): 1,
        ("review", None): 1,
    }
    found = funnel(vitto, AGENT)
    assert (found.events, [stage.entered for stage in found.stages], found.served) == (9, [8, 6, 5, 4, 2, 1], 1)


@pytest.mark.parametrize("seed", range(4))
def test_the_totals_agree_with_every_fate_whatever_happens_and_after_a_rebuild(start, seed):
    vitto, rng = start(policy={"perHour": 4, "poolSize": 5, "starterAllowance": 6}), random.Random(seed)
    for step in range(120):
        number, act, items = rng.randrange(30), rng.random(), vitto.examples()
        with suppress(ConflictError, NotFoundError):
            if act < 0.45:
                fields = {"score": rng.choice([None, 2, 6, 9]), "status": rng.choice([None] * 5 + ["timeout"])}
                vitto.publish(TASKS, task(number, prompt=question(number % 24), output="Done.", **fields))
            elif act < 0.65:
                vitto.publish(OUTCOMES, outcome(number, success=rng.random() < 0.6, time=vitto.now.isoformat()))
            elif act < 0.7:
                vitto.context(AGENT, question(number), task_id=f"t{number}")
            elif act < 0.75:
                vitto.teach(AGENT, question(number), "Done.")
            elif act < 0.88 and items:
                vitto.review(rng.choice(items).id, rng.choice(["approve", "reject", "undo"]))
            elif act < 0.9 and items:
                vitto.erase(item_id=rng.choice(items).id)
            elif step % 2:
                vitto.advance(hours=rng.choice([1, 20]))
            else:
                vitto.replay(policy={"acceptScore": rng.choice([6, 7, 10])}, apply=True)

    fates = Counter()
    for number in range(30):
        with suppress(NotFoundError):
            fate = vitto.fate(AGENT, f"t{number}")
            fates[fate.status if fate.status in ("active", "review", "candidate") else fate.reason] += 1
    found, agent, counted = funnel(vitto), vitto.agent(AGENT), Counter()
    for stage in found.stages:
        for each in stage.exits:
            counted[each.reason if not each.waits else "review" if stage.name == "review" else "candidate"] += (
                each.count
            )
    assert counted + Counter(active=found.served) == fates
    successes, failures = (sum(series(vitto, field, count=KEPT)) for field in ("successes", "failures"))
    assert successes / (successes + failures) == agent.success_rate
    assert sum(series(vitto, "tasks", count=KEPT)) == agent.tasks == found.tasks
    assert sum(series(vitto, "self_learned", count=KEPT)) == vitto.self_learning_stats().total_learned
    assert vitto.verify().differences == []
    vitto.restart(rebuild=True)
    assert funnel(vitto) == found


def test_a_late_outcome_takes_the_place_of_the_one_before(vitto):
    vitto.publish(TASKS, task(0, success=True), task(1, success=True))
    vitto.advance(days=2)
    vitto.publish(OUTCOMES, outcome(0, success=False))

    assert (series(vitto, "successes"), series(vitto, "failures")) == ([1, 0, 0], [0, 0, 1])
    assert (series(vitto, "tasks"), series(vitto, "self_learned")) == ([2, 0, 0], [2, 0, 0])
    assert exits(vitto) == {("filters", "failed"): 1}


def test_items_count_by_who_wrote_them_and_by_agent(vitto):
    vitto.teach(AGENT, instruction="Use tabs.")
    vitto.advance(hours=1)
    vitto.publish(DECISIONS, decision(agentId="other"))
    assert (series(vitto, "taught", "hour"), series(vitto, "statements", "hour")) == ([0, 1, 0], [0, 0, 1])
    assert series(vitto, "statements", "hour", agent_id=AGENT) == [0, 0, 0]


def test_a_deleted_agent_leaves_the_totals_and_comes_back_with_none(vitto):
    vitto.publish(TASKS, *tasks(3, success=True), task(3, agentId="other", success=True))
    vitto.delete(AGENT)
    assert (funnel(vitto).tasks, series(vitto, "successes")) == (1, [0, 0, 1])

    vitto.advance(minutes=1)
    vitto.publish(TASKS, task(4, success=True))
    vitto.publish(OUTCOMES, outcome(0, success=False))
    vitto.context(AGENT, question(1), task_id="t1")
    assert (funnel(vitto, AGENT).tasks, funnel(vitto, AGENT).served, exits(vitto)) == (1, 1, {})
    assert (series(vitto, "successes", agent_id=AGENT), series(vitto, "failures")) == ([0, 0, 1], [0, 0, 0])
    assert vitto.agent(AGENT).success_rate == 1
    assert vitto.verify().differences == []


def test_the_series_stay_bounded_whatever_times_the_events_state(start):
    vitto = start(policy=NO_LIMITS)
    times = [(vitto.now + timedelta(days=days)).isoformat() for days in range(-400, 400, 5)]
    vitto.publish(TASKS, *(task(number, success=False, time=time) for number, time in enumerate(times)))
    assert sum(series(vitto, "failures", count=KEPT)) == KEPT // 5

    vitto.advance(days=KEPT)
    vitto.publish(TASKS, task(1000))
    assert vitto.log.projections.state.store.db.execute("select count(*) from activity").fetchone() == (2,)
