import random

import pytest

from tests.events import (
    AGENT,
    DECISIONS,
    NO_LIMITS,
    OUTCOMES,
    TASKS,
    answers,
    counting,
    decision,
    outcome,
    question,
    task,
)
from tests.model_server import replying
from tests.traffic import Traffic
from vitto.curation.arms import Arms, estimate, radius
from vitto.projections import effects


def usage(vitto):
    counts = vitto.examples(status="active")[-1].usage
    return counts.served, counts.successes, counts.failures


def test_outcomes_credit_what_was_served_whether_they_come_early_or_late(start):
    vitto = start(policy={"holdoutShare": 0})
    vitto.teach(AGENT, question(0), "A lesson.")
    vitto.publish(OUTCOMES, outcome(1))
    for task_id in ["t1", "t2", "t2", "t3", "t4", None]:
        vitto.context(AGENT, question(0), task_id=task_id)
    assert usage(vitto) == (4, 1, 0)
    vitto.publish(TASKS, task(2, success=True, time=1), task(3, status="crashed", success=False))
    assert usage(vitto) == (4, 2, 1)
    vitto.publish(OUTCOMES, outcome(2, success=False))
    vitto.publish(TASKS, task(3, score=None))
    assert usage(vitto) == (4, 1, 1)
    assert vitto.agent(AGENT).lift.served.outcomes == 2


def test_the_holdout_is_a_share_of_the_task_ids_and_the_same_each_time(start):
    vitto = start()
    vitto.publish(TASKS, task())
    held = [[n for n in range(400) if vitto.context(AGENT, "", task_id=n).holdout] for _ in range(2)]
    assert held[0] == held[1]
    assert 25 <= len(held[0]) <= 55


def test_a_holdout_gets_all_but_what_was_self_learned(judged, model):
    model.script = replying()
    vitto = judged(policy=NO_LIMITS | {"holdoutShare": 1})
    vitto.publish(TASKS, *counting(8))
    vitto.review(vitto.examples()[0].id, "approve")
    vitto.tool("extract_patterns")
    vitto.teach(AGENT, "How many rows has the table of orders in our database?", "SELECT sum(x);")
    prompt = counting(1)[0]["prompt"]
    vitto.publish(DECISIONS, decision(question=prompt))

    usual, held = (vitto.context(AGENT, prompt, task_id=task_id) for task_id in (None, "t9"))
    assert (usual.holdout, len(usual.patterns), usual.examples[0].source) == (
        False,
        1,
        "vitto-self-learning",
    )
    assert (held.holdout, held.patterns, [e.source for e in held.examples], len(held.memories)) == (
        True,
        [],
        ["taught"],
        1,
    )


def test_an_agent_says_how_many_outcomes_it_needs_and_then_its_lift(start):
    vitto = start(policy={"holdoutShare": 0.5})
    traffic = Traffic(vitto, seed=1, rate=0.5, learn_every=None)
    traffic.learn(60)
    before = vitto.agent(AGENT).lift
    assert (before.estimate, 500 < before.outcomes_needed < 1500) == (None, True)

    traffic.help = 0.3
    traffic.run(400)
    lift = vitto.agent(AGENT).lift
    assert 0 < lift.low < 0.3 < lift.high
    assert (lift.served.outcomes + lift.holdout.outcomes, lift.outcomes_needed) == (400, 0)
    live = answers(vitto)
    for rebuild in (False, True):
        vitto.restart(rebuild=rebuild)
        assert answers(vitto) == live


def test_with_no_holdout_the_lift_says_that_nothing_is_measured(start):
    vitto = start(policy={"holdoutShare": 0})
    vitto.publish(TASKS, task())
    lift = vitto.agent(AGENT).lift
    assert (lift.estimate, lift.outcomes_needed, "holdoutShare is 0" in lift.detail) == (None, None, True)


@pytest.mark.parametrize(("without", "served"), [(0.5, 0.5), (0.95, 0.95), (0.6, 0.8)])
def test_the_interval_holds_however_often_one_looks(without, served):
    rng, ever_wrong = random.Random(1), 0
    for _ in range(100):
        arms, wrong = Arms(), False
        for outcomes in range(2000):
            holdout = rng.random() < 0.1
            arms = arms.counting(holdout, rng.random() < (without if holdout else served), 1)
            if outcomes % 10 == 0 and (found := estimate([arms])):
                wrong |= abs(found.lift - (served - without)) > radius(found.variance)
        ever_wrong += wrong
    assert ever_wrong <= 5


def test_a_change_of_the_holdout_share_does_not_pass_for_a_lift():
    easy, hard = Arms(900, 810, 100, 90), Arms(500, 250, 500, 250)
    assert effects.lift({0.1: easy, 0.5: hard}, 0.5).estimate == pytest.approx(0)


def test_the_judge_is_compared_with_reviewers_and_with_outcomes(judged):
    vitto = judged()
    worth = [9, 9, 9, 9, 6, 2, 2]
    vitto.publish(TASKS, *(task(n, score=None, output=f"It is worth {score}.") for n, score in enumerate(worth)))
    ids = [vitto.fate(AGENT, f"t{n}").item_id for n in range(5)]
    vitto.review_many([ids[0], ids[3], ids[4]], "approve")
    vitto.review(ids[1], "approve", "Better.")
    vitto.review(ids[3], "undo")
    vitto.publish(OUTCOMES, outcome(0), outcome(2, success=False), outcome(5), outcome(6, success=False))
    for _ in range(2):
        agreement = vitto.judge_agreement(AGENT)
        assert list(dict(agreement.reviewers).values()) == [2, 0.5, 1, 0, 1]
        assert list(dict(agreement.outcomes).values()) == [4, 0.5, 1, 1, 0]
        vitto.restart(rebuild=True)
    assert vitto.judge_agreement("other").outcomes.agreement is None
