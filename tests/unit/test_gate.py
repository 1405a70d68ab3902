import pytest

from tests.events import AGENT, TASKS, fate, question, served, task


@pytest.mark.parametrize(
    ("score", "success", "expected"),
    [
        (10, None, ("active", None)),
        (7, None, ("active", None)),
        (6.9, None, ("review", None)),
        (5, None, ("review", None)),
        (4.9, None, ("rejected", "low-score")),
        (1, None, ("rejected", "low-score")),
        (None, True, ("active", None)),
        (6, True, ("review", None)),
        (3, True, ("rejected", "low-score")),
        (10, False, ("skipped", "failed")),
        (None, False, ("skipped", "failed")),
        (None, None, ("candidate", "no-verdict")),
    ],
)
def test_the_outcome_decides_and_only_what_is_accepted_is_served(vitto, score, success, expected):
    vitto.publish(TASKS, task(score=score, success=success))
    assert fate(vitto) == expected
    assert served(vitto, question(0)) == ([question(0)] if expected[0] == "active" else [])


def test_the_policy_moves_both_thresholds(start):
    vitto = start(policy={"acceptScore": 9, "reviewScore": 8})
    vitto.publish(TASKS, task(0, score=9), task(1, score=8), task(2, score=7.9))
    assert [fate(vitto, number)[0] for number in range(3)] == ["active", "review", "rejected"]


def test_no_score_is_made_up_for_a_verified_success(vitto):
    vitto.publish(TASKS, task(score=None, success=True))
    assert [item.score for item in vitto.examples()] == [None]


def test_a_task_with_no_verdict_waits_for_days_and_takes_no_place(vitto):
    vitto.publish(TASKS, task(score=None))
    assert vitto.agent(AGENT).rate.day == 0
    vitto.advance(days=30)
    assert fate(vitto) == ("candidate", "no-verdict")


def test_a_learned_example_is_tagged_with_its_source_and_its_task(vitto):
    vitto.publish(TASKS, task(score=8.5, topic="geology", scope="acme"))
    (item,) = vitto.examples()
    assert (item.source, item.kind, item.task_id, item.score) == ("vitto-self-learning", "example", "t0", 8.5)
    assert (item.prompt, item.output, item.topic, item.scope) == (question(0), "Answer 0.", "geology", "acme")
    assert item.created_at == vitto.now


def test_once_an_agent_has_had_a_scoped_task_its_unscoped_ones_go_to_review(vitto):
    vitto.publish(TASKS, task(0))
    vitto.publish(TASKS, task(1, scope="acme", success=False))
    vitto.publish(TASKS, task(2))
    assert [fate(vitto, 0), fate(vitto, 2)] == [("active", None), ("review", None)]
