"""What dashboards read."""

import re
from urllib.parse import quote

import pytest

from tests.integration.events import PROMPTS, failed_task, task

AGENTS, EXAMPLES = "/ai-api/platform/agents", "/ai-api/platform/training/examples"
LEARNING = "/vitto-api/training/self-learning/stats"


def test_each_task_has_a_fate_and_the_totals_agree(server, agent):
    server.settle()
    before = server.get(LEARNING)
    scored = [task(agent, number, outcome={"score": score}) for number, score in enumerate([7, 6.9, 4.9])]
    server.publish("task.completed", *scored, failed_task(agent, 3), task(agent, 4, outcome=None), task(agent, 5))

    fates = [server.fate(agent, f"t{number}") for number in range(5)]
    assert [(fate["status"], fate["reason"]) for fate in fates] == [
        ("active", None),
        ("review", None),
        ("rejected", "low-score"),
        ("skipped", "failed"),
        ("candidate", "no-verdict"),
    ]
    assert all(fate["detail"] for fate in fates)
    view, after = server.get(f"{AGENTS}/{agent}"), server.get(LEARNING)
    assert (view["tasks"], view["successRate"], view["corpus"]["active"], view["corpus"]["selfLearned"]) == (
        6,
        0.5,
        2,
        2,
    )
    assert [after[name] - before[name] for name in ("totalLearned", "reviewQueueSize")] == [2, 1]
    assert after.keys() >= {"todayCount", "rejectedToday", "topAgentLearner"}
    assert server.stats().keys() >= {"events", "pendingJobs", "spentTodayUsd", "dailyBudgetUsd", "lag"}


def test_an_item_has_every_field_with_null_for_what_is_absent(server, agent):
    server.publish("task.completed", task(agent, topic="sales"))
    (item,) = server.examples(agentId=agent)
    expected = {"id": server.fate(agent, "t0")["itemId"], "agentId": agent, "taskId": "t0", "topic": "sales"}
    expected |= {"kind": "example", "status": "active", "source": "vitto-self-learning", "validated": False}
    expected |= {"prompt": PROMPTS[0], "output": "This is answer 0."}
    expected |= dict.fromkeys(["content", "score", "scope", "decisionId", "reason"])
    assert {name: item[name] for name in expected} == expected
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", item["createdAt"])


def test_examples_are_filtered(server, agent):
    server.publish("task.completed", task(agent, 0, scope="acme"), task(agent, 1, scope="globex", outcome={"score": 6}))
    for filters, found in [
        ({"status": "review"}, ["t1"]),
        ({"scope": "acme"}, ["t0"]),
        ({"q": "PASSWORD"}, ["t1"]),
        ({"source": "taught"}, []),
        ({"kind": "memory"}, []),
    ]:
        assert [item["taskId"] for item in server.examples(agentId=agent, **filters)] == found


def test_paging_gives_each_example_once_even_while_more_are_added(server, agent):
    server.publish("task.completed", *(task(agent, number) for number in range(5)))
    first = server.get(EXAMPLES, agentId=agent, limit=2)
    assert (len(first["items"]), first["total"]) == (2, 5)
    server.publish("task.completed", task(agent, 5))
    rest = server.examples(agentId=agent, limit=2, cursor=first["nextCursor"])
    assert sorted(item["taskId"] for item in first["items"] + rest) == [f"t{number}" for number in range(5)]


def test_paging_gives_each_agent_once(server, agent):
    server.publish("task.completed", *(failed_task(f"{agent}-{number}") for number in range(5)))
    ids = [view["agentId"] for view in server.all_of(AGENTS, limit=3)]
    assert len(ids) == len(set(ids)) == server.get(AGENTS)["total"]
    assert sum(name.startswith(agent) for name in ids) == 5


@pytest.mark.parametrize("name", ["team/a/b", "支援 ü🙂", "50%25 ?#&+", "a/tasks/b", "/edges/", "two\nlines"])
def test_any_id_can_be_asked_for(server, agent, name):
    agent += name
    server.publish("task.completed", task(agent, taskId=name, scope=name))
    assert server.fate(agent, name, scope=name)["status"] == "active"
    assert server.configure(quote(agent, ""), name="Odd")["agentId"] == agent
    assert server.get(f"{AGENTS}/{quote(agent, '')}")["tasks"] == 1


def test_a_slash_in_an_id_need_not_be_escaped(server, agent):
    server.publish("task.completed", task(f"team/{agent}", taskId="run/7"))
    assert server.get(f"{AGENTS}/team/{agent}")["tasks"] == 1
    assert server.get(f"{AGENTS}/team/{agent}/tasks/run/7")["status"] == "active"


def test_the_probes_answer_and_openapi_describes_the_routes(server):
    assert [server.http.get(path).status_code for path in ("/healthz", "/readyz", "/docs")] == [200] * 3
    assert server.get("/openapi.json")["paths"].keys() >= {
        "/vitto-api/events/{topic}",
        "/vitto-api/training/context",
        "/vitto-api/training/teach",
        "/vitto-api/training/agents/{agentId}",
        LEARNING,
        AGENTS,
        AGENTS + "/{agentId}",
        AGENTS + "/{agentId}/tasks/{taskId}",
        EXAMPLES,
        "/ai-api/platform/stats",
    }
