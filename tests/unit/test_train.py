import pytest

from tests.events import AGENT, NO_CAPS, TASKS, fate, numbers, question, task, tasks, teach
from tests.model_server import Failure, replying
from vitto.errors import BudgetError, NoModelError, NotFoundError


def train(vitto):
    trained = vitto.tool("train_agent", agentId=AGENT)
    return trained.success, trained.validated_count, trained.total_count, trained.avg_quality


def test_it_chooses_from_the_pool_now_within_the_caps_with_no_model(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, *tasks(14), task(14, score=None))
    assert train(vitto) == (True, 10, 10, 9)
    agent = vitto.agent(AGENT)
    assert (numbers(vitto), agent.status, agent.rate.hour) == (list(range(10)), "trained", 2)
    assert [fate(vitto, 13), fate(vitto, 14)] == [("candidate", "cap"), ("candidate", "no-verdict")]


def test_the_rates_bind_again_afterwards(start):
    vitto = start(policy=NO_CAPS | {"perHour": 1})
    vitto.publish(TASKS, task(0), task(1), task(2, score=None))
    train(vitto)
    vitto.publish(TASKS, task(3))
    assert (numbers(vitto), fate(vitto, 3)) == ([0, 1], ("candidate", "rate"))


def test_the_judge_sorts_what_was_never_judged(start, model):
    vitto = start()
    vitto.publish(TASKS, *(task(n, output=f"worth {score}") for n, score in enumerate([9, 6, 2])))
    for number, score in [(3, 8), (4, 6), (5, 1)]:
        vitto.teach(AGENT, question(number), f"worth {score}")
    vitto.restart(**model.settings)
    assert train(vitto) == (True, 2, 6, 5.33)
    assert [(item.status, item.validated, item.reason) for item in reversed(vitto.examples())] == [
        ("active", True, None),
        ("review", False, None),
        ("retired", False, "low-score"),
        ("active", True, None),
        ("active", False, None),
        ("review", False, "low-score"),
    ]
    assert (train(vitto), len(model.calls)) == ((True, 0, 2, 6), 6)


def test_a_verdict_on_record_costs_no_second_call(judged, model):
    vitto = judged(policy={"perHour": 1})
    vitto.publish(TASKS, *tasks(3))
    assert (train(vitto), len(model.calls)) == ((True, 3, 3, 9), 3)


def test_a_malformed_reply_loses_nothing_and_the_next_run_tries_again(judged, model):
    model.script = replying(grades="Splendid!")
    vitto = judged()
    teach(vitto, 2)
    assert train(vitto) == (False, 0, 2, None)
    assert ([item.status for item in vitto.examples()], vitto.agent(AGENT).status) == (["active"] * 2, "learning")
    model.script = replying()
    assert train(vitto) == (True, 2, 2, 9)


def test_it_says_at_once_that_the_budget_is_spent_or_the_model_is_down(judged, model):
    poor, cut_off = judged(daily_budget_usd=0), judged()
    model.script = replying(grades=Failure(500))
    for vitto, error in [(poor, BudgetError), (cut_off, NoModelError)]:
        teach(vitto, 1)
        with pytest.raises(error):
            train(vitto)
        assert vitto.events()[-1]["type"] == "conscience.training.failed"


def test_it_reports_progress(vitto):
    teach(vitto, 40)
    train(vitto)
    told = [event for event in vitto.events() if event["type"] != "conscience.training.taught"]
    assert [(event["type"].rpartition(".")[2], event.get("done")) for event in told] == [
        ("started", None),
        ("progress", 32),
        ("progress", 40),
        ("completed", None),
    ]


def test_an_unknown_agent_is_not_made(vitto):
    with pytest.raises(NotFoundError):
        train(vitto)
    assert vitto.stats().agents == 0


def test_candidates_that_the_judge_has_not_scored_are_no_success(judged, model):
    model.script = replying(grades="Splendid!")
    vitto, poor = judged(), judged(daily_budget_usd=0)
    for driver in (vitto, poor):
        driver.publish(TASKS, *tasks(3))
    trained = vitto.tool("train_agent", agentId=AGENT)
    assert (trained.success, trained.unjudged_count, vitto.agent(AGENT).status) == (False, 3, "learning")
    with pytest.raises(BudgetError):
        train(poor)
