import pytest

from tests.events import AGENT, TASKS, counting, tasks
from tests.model_server import replying
from vitto.errors import BudgetError, NoModelError


@pytest.fixture(autouse=True)
def _script(model):
    model.script = replying()


def extract(vitto, **options):
    return vitto.tool("extract_patterns", **options)


def reached(vitto, agent_id, **options):
    return len(vitto.context(agent_id, "Count the books.", **options).patterns)


def test_a_cluster_of_successes_becomes_a_pattern_that_cites_them_and_reaches_kindred_agents(judged, model):
    vitto = judged()
    for agent_id, specialization in [(AGENT, "SQL"), ("analyst", "sql"), ("writer", "prose")]:
        vitto.configure(agent_id, specializations=[specialization])
    vitto.publish(TASKS, *counting(3), *counting(1, 3, success=False), *tasks(2, 10))
    (pattern,) = extract(vitto).patterns
    assert (pattern.status, pattern.source) == ("active", "pattern-extraction")
    assert sorted(pattern.task_ids) == ["t0", "t1", "t2"]
    assert [reached(vitto, agent_id) for agent_id in (AGENT, "analyst", "writer")] == [1, 1, 0]
    assert "parcels" not in model.asked("pattern")[0].text


def test_a_second_run_adds_no_twin_and_pays_for_nothing(judged, model):
    vitto = judged()
    vitto.publish(TASKS, *counting(3))
    extract(vitto)
    vitto.publish(TASKS, *counting(2, 3))
    assert (extract(vitto).patterns, len(model.asked("pattern"))) == ([], 1)
    assert [len(pattern.task_ids) for pattern in vitto.examples(kind="pattern")] == [5]


def test_another_cluster_with_the_same_pattern_is_cited_by_the_first(judged):
    vitto = judged()
    vitto.publish(TASKS, *counting(2))
    extract(vitto)
    vitto.publish(TASKS, *counting(2, 2))
    assert extract(vitto, taskCount=2).patterns == []
    assert [len(pattern.task_ids) for pattern in vitto.examples(kind="pattern")] == [4]


def test_a_pattern_that_a_person_rejected_does_not_return(judged):
    vitto = judged()
    vitto.publish(TASKS, *counting(3))
    vitto.review(extract(vitto).patterns[0].id, "reject")
    assert (extract(vitto).patterns, reached(vitto, AGENT)) == ([], 0)


def test_no_cluster_and_no_pattern_crosses_scopes(judged, model):
    vitto = judged(policy={"perHour": 3})
    vitto.publish(TASKS, *counting(2, scope="acme"), *counting(1, 2, scope="globex"))
    vitto.publish(TASKS, *counting(3, 3))  # they wait with no scope, and may hold a tenant's data
    (pattern,) = extract(vitto, agentId=AGENT).patterns
    assert (pattern.scope, sorted(pattern.task_ids), len(model.asked("pattern"))) == ("acme", ["t0", "t1"], 1)
    assert [reached(vitto, AGENT, scope=scope) for scope in ("acme", "globex", None)] == [1, 0, 0]


def test_it_runs_daily_by_itself_unless_self_learning_is_off(judged, model):
    vitto = judged()
    vitto.publish(TASKS, *counting(3), *counting(3, agentId="off"))
    vitto.configure("off", selfLearningEnabled=False)
    vitto.advance(hours=23)
    assert vitto.examples(kind="pattern") == []
    vitto.advance(hours=1)
    vitto.advance(days=1)
    assert ([item.agent_id for item in vitto.examples(kind="pattern")], len(model.asked("pattern"))) == ([AGENT], 1)


def test_a_malformed_reply_adds_nothing_and_the_next_run_tries_again(judged, model):
    model.script = replying(pattern={"pattern": " "})
    vitto = judged()
    vitto.publish(TASKS, *counting(3))
    assert dict(extract(vitto)) == {"patterns": [], "failed": 1}
    model.script = replying()
    assert len(extract(vitto).patterns) == 1


def test_with_no_model_or_no_budget_it_says_so(vitto, judged):
    for driver, error in [(vitto, NoModelError), (judged(daily_budget_usd=0), BudgetError)]:
        with pytest.raises(error):
            extract(driver)


def test_a_twin_of_a_kindred_agents_pattern_is_paid_for_once(judged, model):
    vitto = judged()
    for agent_id in (AGENT, "analyst"):
        vitto.configure(agent_id, specializations=["sql"])
        vitto.publish(TASKS, *counting(3, agentId=agent_id))
    assert [len(extract(vitto).patterns) for _ in range(3)] == [1, 0, 0]
    assert (len(model.asked("pattern")), reached(vitto, AGENT), reached(vitto, "analyst")) == (2, 1, 1)
