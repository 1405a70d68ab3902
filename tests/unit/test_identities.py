import pytest

from tests.events import AGENT, DECISIONS, OUTCOMES, SKILLS, TASKS, decision, fate, outcome, skill, task


@pytest.mark.parametrize(
    ("topic", "first", "second", "distinct"),
    [
        (TASKS, task(), task(output="Changed.", time=1_900_000_000), False),
        (TASKS, task(), task(status="completed", scope=""), False),
        (TASKS, task(taskId=7), task(taskId="7"), False),
        (TASKS, task(status="failed"), task(status="failed", output="Changed."), False),
        (TASKS, task(), task(status="failed"), True),
        (TASKS, task(), task(scope="acme"), True),
        (TASKS, task(), task(agentId="writer"), True),
        (TASKS, task(agentId="a/b", taskId="c"), task(agentId="a", taskId="b/c"), True),
        (OUTCOMES, outcome(), outcome(), False),
        (OUTCOMES, outcome(time=1_893_456_000), outcome(time="2030-01-01T00:00:00Z"), False),
        (OUTCOMES, outcome(), outcome(score=8), True),
        (OUTCOMES, outcome(), outcome(correction="Better."), True),
        (OUTCOMES, outcome(time=1_893_456_000), outcome(time=1_893_456_001), True),
        (DECISIONS, decision(), decision(chosen="Postgres"), False),
        (SKILLS, skill(), skill(), False),
        (SKILLS, skill(), skill(content="Merge, and never rebase."), True),
    ],
)
def test_an_identity_counts_once_for_ever(vitto, topic, first, second, distinct):
    vitto.publish(topic, first)
    vitto.advance(days=400)
    vitto.publish(topic, second)
    events = vitto.stats().events
    assert (events.received, events.repeated) == ((2, 0) if distinct else (1, 1))


def test_the_first_payload_holds(vitto):
    vitto.publish(TASKS, task(0, output="First."), task(0, output="Second."), task(1, success=False))
    vitto.publish(TASKS, task(0, success=False), task(1, success=True))
    assert [item.output for item in vitto.examples(status="active")] == ["First."]
    assert fate(vitto, 1) == ("skipped", "failed")


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("statuses", [("failed", "timeout", "completed"), ("completed", "failed")])
def test_the_completed_attempt_decides_a_tasks_fate(vitto, statuses, together):
    attempts = [task(status=status, success=status == "completed") for status in statuses]
    for batch in [attempts] if together else [[attempt] for attempt in attempts]:
        vitto.publish(TASKS, *batch)
    assert fate(vitto) == ("active", None)
    assert (vitto.agent(AGENT).tasks, vitto.stats().events.received) == (1, len(statuses))


def test_a_repeated_success_does_not_undo_a_later_failure(vitto):
    vitto.publish(TASKS, task(score=None))
    for success in (True, False, True):
        vitto.publish(OUTCOMES, outcome(success=success))
        vitto.advance(hours=1)
    assert fate(vitto) == ("retired", "failed")
