import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.events import AGENT, NO_LIMITS, TASKS, fate, question, served, task, tasks
from tests.model_server import Failure, Reply, grades
from vitto.curation.budget import Budget
from vitto.curation.windows import DAY, HOUR
from vitto.schemas.commands import Reserve, Settle
from vitto.schemas.facts import Granted


def test_learning_pauses_at_80_percent_all_else_goes_on_and_the_next_day_resumes_it(judged, model):
    vitto = judged(policy=NO_LIMITS, daily_budget_usd="0.05")
    vitto.publish(TASKS, *tasks(40))
    stats, learned = vitto.stats(), len(vitto.examples(status="active"))
    assert 0.025 < model.bill == pytest.approx(stats.spent_today_usd)
    assert (model.bill <= 0.04, stats.pending_jobs, len(model.calls)) == (True, 0, learned)
    assert fate(vitto, 39) == ("candidate", "budget")
    assert [blocker.reason for blocker in vitto.agent(AGENT).blocked_by] == ["budget"]
    assert "paused until midnight UTC" in stats.learning.notices[0]

    vitto.teach(AGENT, question(50), "A lesson.")
    assert served(vitto, question(50), k=1) == [question(50)]
    vitto.advance(hours=23, minutes=59)
    vitto.restart(rebuild=True)
    assert len(model.calls) == learned

    vitto.advance(minutes=1)
    assert len(vitto.examples(status="active")) == 41
    assert vitto.stats().learning.notices == []


def test_a_budget_of_nothing_makes_no_call_and_a_raised_one_resumes(judged, model):
    vitto = judged(daily_budget_usd=0)
    vitto.publish(TASKS, task())
    assert (fate(vitto), model.calls) == (("candidate", "budget"), [])
    vitto.restart(daily_budget_usd=1)
    assert fate(vitto) == ("active", None)


def test_a_text_that_the_budget_can_never_afford_holds_up_no_other(judged):
    vitto = judged(daily_budget_usd="0.02")
    vitto.publish(TASKS, task(0, output="word " * 3000), task(1))
    assert [fate(vitto, 0), fate(vitto, 1)] == [("candidate", "budget"), ("active", None)]


def test_spending_is_counted_by_hour_and_by_day(judged, model):
    vitto = judged()
    vitto.publish(TASKS, task(0))
    vitto.advance(hours=3)
    vitto.publish(TASKS, task(1))
    first, second = (float(call.cost) for call in model.calls)
    assert vitto.stats().spent_by_hour_usd == pytest.approx([first, 0, 0, second] + [0] * 20)
    vitto.advance(days=1)
    assert vitto.stats().spent_today_usd == 0


@pytest.mark.parametrize("reply", [Failure(500), Failure(None), Reply("No.", tokens=400), Reply(None, "length")])
def test_failed_and_retried_calls_count(judged, model, reply):
    vitto, model.script = judged(policy=NO_LIMITS, daily_budget_usd="0.1"), lambda _: reply
    vitto.publish(TASKS, *tasks(20))
    for _ in range(40):
        vitto.advance(minutes=10)
    stats = vitto.stats()
    assert 0 < model.bill <= stats.spent_today_usd + 1e-9 <= 0.08
    assert stats.calls_today.made == len(model.calls)
    assert vitto.examples(status="active") == []


def test_a_model_that_fails_is_passed_over_until_it_has_rested(judged, model):
    vitto = judged(models="first,second")
    model.script = lambda call: Failure(429) if call.body["model"] == "first" else grades(9)
    vitto.publish(TASKS, *tasks(3))
    assert [call.body["model"] for call in model.calls] == ["first", "second", "second", "second"]
    assert [(m.status, m.cause) for m in vitto.stats().models] == [("failing", "rate-limited"), ("ok", None)]

    model.script = lambda _: grades(9)
    vitto.advance(seconds=1)
    vitto.publish(TASKS, task(3))
    assert (model.calls[-1].body["model"], vitto.stats().models[0].status) == ("first", "ok")


def test_an_outage_ends_in_no_flood(judged, model):
    vitto, model.script = judged(policy=NO_LIMITS | {"perHour": 3}), lambda _: Failure(503)
    vitto.publish(TASKS, *tasks(30))
    for _ in range(5):
        vitto.advance(hours=1)
    assert vitto.agent(AGENT).rate.day == 3


def step(budget, command, now):
    if fact := budget.decide(command, now):
        budget.evolve(fact, now)
    return fact


def test_one_call_at_a_time_tries_a_failing_model():
    budget = Budget({}, {})
    for name in "abc":
        step(budget, Reserve(name, "model", 1, 100, 60_000), 0)
    for name in "abc":
        step(budget, Settle(name, 0, 1, "timeout"), 0)
    assert budget.health("model").failures == 1
    granted = [
        bool(step(budget, Reserve(f"{n}", "model", 1, 100, 60_000), at)) for n, at in enumerate([999, 1000, 1001])
    ]
    assert granted == [False, True, False]


def test_a_grant_is_settled_once_and_on_its_own_day():
    budget = Budget({}, {})
    step(budget, Reserve("a", "model", 10, 100, 60_000), DAY - 1)
    assert step(budget, Settle("a", DAY - 1, 3), DAY + 1)
    assert step(budget, Settle("a", DAY - 1, 0), DAY + 2) is None
    assert (budget.day(0).spent, budget.day(DAY).spent) == (3, 0)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 9 * HOUR), st.none() | st.floats(0, 1)), max_size=60))
def test_no_order_of_grants_settlements_and_kills_passes_the_ceiling(script):
    budget, now, bills, running = Budget({}, {}), 0, {}, []
    for number, (amount, pause, share) in enumerate(script):
        now += pause
        if isinstance(step(budget, Reserve(str(number), "model", amount, 100, 60_000), now), Granted):
            cost = amount if share is None else int(amount * share)
            bills[now // DAY] = bills.get(now // DAY, 0) + cost
            running += [] if share is None else [Settle(str(number), now, cost)]
        if running and number % 3 == 0:
            step(budget, running.pop(0), now)
        assert all(bill <= budget.days[day].spent <= 100 for day, bill in bills.items())
