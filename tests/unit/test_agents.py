import pytest

from tests.events import AGENT, DECISIONS, OUTCOMES, SKILLS, TASKS, decision, outcome, skill, task
from vitto.errors import InvalidError, NotFoundError


def test_an_agent_exists_from_its_first_event(vitto):
    with pytest.raises(NotFoundError, match=AGENT):
        vitto.agent(AGENT)
    vitto.publish(DECISIONS, decision())
    vitto.publish(SKILLS, skill())
    vitto.publish(TASKS, b"broken")
    agent = vitto.agent(AGENT)
    assert (agent.status, agent.tasks, agent.success_rate, agent.blocked_by) == ("learning", 0, None, [])
    assert vitto.stats().agents == 1


def test_changes_merge_and_null_clears(vitto):
    vitto.configure(AGENT, name="Coder", description="Writes code.", specializations=["sql"], selfLearningEnabled=False)
    agent = vitto.configure(AGENT, description=None, system_prompt="Be brief.")
    assert (agent.name, agent.description, agent.system_prompt) == ("Coder", None, "Be brief.")
    assert (agent.specializations, agent.self_learning_enabled) == (["sql"], False)


def test_an_agents_policy_overrides_the_defaults_key_by_key(start):
    vitto = start(policy={"perHour": 3, "perDay": 30})

    def rates(agent=AGENT, **changes):
        policy = vitto.configure(agent, **changes).policy
        return policy.per_hour, policy.per_day

    assert rates(policy={"perHour": 5}) == (5, 30)
    assert rates(policy={"per_day": 7}) == rates(name="Coder") == (5, 7)
    assert rates("writer") == (3, 30)
    assert rates(policy={"perHour": None}) == (3, 7)
    assert rates(policy=None) == (3, 30)


@pytest.mark.parametrize("policy", [{"perWeek": 1}, {"perWeek": None}, {"perHour": -1}, {"maxTopicShare": 20}])
def test_a_wrong_policy_is_named_and_changes_nothing(vitto, policy):
    before = vitto.configure(AGENT, name="Coder")
    with pytest.raises(InvalidError, match=next(iter(policy))):
        vitto.configure(AGENT, name="Changed", policy=policy)
    assert vitto.agent(AGENT) == before


def test_the_success_rate_comes_from_outcomes_only(vitto):
    vitto.publish(TASKS, task(0, score=10), task(1, status="failed", score=None))
    assert vitto.agent(AGENT).success_rate is None
    vitto.publish(TASKS, task(2, success=True), task(3, success=True), task(4, success=False))
    vitto.publish(OUTCOMES, outcome(0))
    agent = vitto.agent(AGENT)
    assert (agent.tasks, agent.success_rate) == (5, 0.75)
