import pytest

from tests.events import (
    AGENT,
    NO_CAPS,
    OUTCOMES,
    PREAMBLE,
    TASKS,
    answers,
    fate,
    numbers,
    outcome,
    question,
    served,
    task,
    tasks,
    teach,
)

pytestmark = pytest.mark.parametrize(
    "how", [{}, {"save": False}, {"rebuild": True}], ids=["restart", "kill", "rebuild"]
)


def test_every_answer_is_the_same_afterwards(start, how):
    vitto = start(policy={"perHour": 6})
    vitto.configure(AGENT, name="Coder", policy={"starterAllowance": 4})
    vitto.publish(TASKS, *tasks(6), task(6, score=6), task(7, score=None), task(8, score=2), task(0), b"broken")
    vitto.restart()
    teach(vitto, 2, 20)
    vitto.advance(hours=1)
    vitto.publish(TASKS, *tasks(3, 10, scope="acme"), task(13, prompt=question(1)), task(agentId="writer"))
    vitto.publish(OUTCOMES, outcome(0, success=False), outcome(8), outcome(30))
    vitto.configure(AGENT, name="Renamed")

    def everything():
        contexts = [vitto.context(AGENT, question(n), scope=scope) for n in range(13) for scope in (None, "acme")]
        return answers(vitto), contexts, len(vitto.log.ledger)

    before = everything()
    vitto.restart(**how)
    assert everything() == before


def test_what_blocks_an_agent_is_told_the_same_way_afterwards(start, how):
    vitto = start(policy={"starterAllowance": 0, "maxSelfLearnedShare": 1})
    vitto.publish(TASKS, task(0, topic="sql"), task(1, topic="css"), task(2, topic="sql"))
    vitto.publish(OUTCOMES, outcome(0, success=False))
    before = vitto.agent(AGENT).blocked_by
    vitto.restart(**how)
    assert vitto.agent(AGENT).blocked_by == before


@pytest.mark.parametrize("history", ["grew", "shrank"])
def test_what_counts_as_a_preamble_does_not_depend_on_the_history(start, how, history):
    vitto = start(policy=NO_CAPS)
    shared = PREAMBLE[:270]
    vitto.publish(TASKS, *(task(number, prompt=f"{shared}\n{question(number)}") for number in range(2)))
    served(vitto, question(0))
    if history == "grew":
        teach(vitto, 10, 20)
    else:
        vitto.publish(OUTCOMES, outcome(1, success=False))
    before = [served(vitto, prompt) for prompt in (shared, question(0))]
    vitto.restart(**how)
    assert [served(vitto, prompt) for prompt in (shared, question(0))] == before


def test_identities_places_twins_and_early_outcomes_are_remembered(start, how):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, task(0))
    vitto.publish(OUTCOMES, outcome(1, success=False))
    vitto.restart(**how)
    vitto.publish(TASKS, task(0), task(1), task(2, prompt=question(0)))
    vitto.publish(TASKS, task(3), task(4))
    assert numbers(vitto) == [0, 3]
    assert [fate(vitto, number)[1] for number in (1, 2, 4)] == ["failed", "duplicate", "rate"]
    assert vitto.stats().events.repeated == 1


def test_jobs_that_had_not_run_are_not_lost(vitto, how):
    vitto.publish(TASKS, task(0, success=False))
    vitto.run(vitto.log.append(TASKS, [b'{"taskId": "t1", "agentId": "coder", "prompt": "Why?", "output": "So."}']))
    reports = [b'{"taskId": "t%d", "agentId": "coder", "success": true}' % number for number in range(2)]
    vitto.run(vitto.log.append(OUTCOMES, reports))
    assert vitto.stats().pending_jobs == 2
    vitto.restart(**how)
    assert numbers(vitto) == [0, 1]
