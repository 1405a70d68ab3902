import pytest

from tests.events import AGENT, TASKS, question, task
from vitto.errors import NotFoundError


@pytest.mark.parametrize(
    ("policy", "fields", "words"),
    [
        ({}, {"score": 8.5}, "8.5"),
        ({}, {"score": None, "success": True}, "verified success"),
        ({}, {"score": 6}, "waits for a person"),
        ({}, {"score": None}, "Report an outcome"),
        ({"reviewScore": 4}, {"score": 3}, "below 4"),
        ({"perHour": 0}, {}, "perHour"),
        ({"perDay": 0}, {}, "perDay"),
        ({"starterAllowance": 0, "maxSelfLearnedShare": 0}, {}, "maxSelfLearnedShare"),
        ({"starterAllowance": 0, "maxSelfLearnedShare": 1}, {"topic": "sql"}, "maxTopicShare"),
        ({"contextTokens": 10}, {}, "10 tokens"),
    ],
)
def test_a_fate_says_why_in_a_sentence(start, policy, fields, words):
    vitto = start(policy=policy)
    vitto.publish(TASKS, task(**fields))
    detail = vitto.fate(AGENT, "t0").detail
    assert words in detail
    assert detail.endswith(".")


def test_a_fate_names_its_item_if_there_is_one(vitto):
    vitto.publish(TASKS, task(0), task(1, prompt=question(0)), task(2, success=False))
    ids = {item.task_id: item.id for item in vitto.examples()}
    assert [vitto.fate(AGENT, f"t{number}").item_id for number in range(3)] == [ids["t0"], ids["t1"], None]


def test_a_fate_stays_true_when_the_policy_is_loosened(vitto):
    vitto.publish(TASKS, task(score=6))
    vitto.configure(AGENT, policy={"acceptScore": 5.5})
    assert "below 5.5" not in vitto.fate(AGENT, "t0").detail


def test_a_task_is_known_only_under_its_own_agent_and_scope(vitto):
    vitto.publish(TASKS, task(scope="acme"))
    for where in [(AGENT, "t0"), (AGENT, "t0", "globex"), (AGENT, "t1", "acme"), ("writer", "t0", "acme")]:
        with pytest.raises(NotFoundError, match=where[1]):
            vitto.fate(*where)
