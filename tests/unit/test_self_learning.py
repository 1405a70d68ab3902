import pytest

from tests.events import AGENT, TASKS, fate, numbers, question, served, task, tasks


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"status": "failed"}, "not-completed"),
        ({"status": "cancelled", "output": None}, "not-completed"),
        ({"cost": {"durationMs": 0}}, "zero-duration"),
        ({"type": "training-eval"}, "training-eval"),
        ({"success": False}, "failed"),
        ({"output": ""}, "empty"),
        ({"prompt": " \n"}, "empty"),
    ],
)
def test_a_filtered_task_is_skipped_and_leaves_no_item(vitto, fields, reason):
    vitto.publish(TASKS, task(**fields))
    assert fate(vitto) == ("skipped", reason)
    assert vitto.examples() == []
    assert vitto.agent(AGENT).rate.day == 0


def test_an_absent_duration_and_other_ordinary_fields_pass_the_filters(vitto):
    ordinary = [{}, {"cost": {}}, {"cost": {"durationMs": 0.5}}, {"status": "COMPLETED"}, {"type": "code-review"}]
    vitto.publish(TASKS, *(task(number, **fields) for number, fields in enumerate(ordinary)))
    assert numbers(vitto) == [0, 1, 2, 3, 4]


def test_the_global_toggle_beats_an_agents_own(start):
    vitto = start(self_learning=False)
    vitto.configure(AGENT, selfLearningEnabled=True)
    vitto.publish(TASKS, task())
    assert fate(vitto) == ("skipped", "disabled")


def test_an_agents_toggle_stops_that_agent_alone(vitto):
    vitto.configure(AGENT, selfLearningEnabled=False)
    vitto.publish(TASKS, task(0), task(1, agentId="writer"))
    assert fate(vitto) == ("skipped", "disabled")
    assert numbers(vitto) == [1]


def test_switching_off_pauses_the_candidates_and_keeps_serving(start):
    vitto = start(policy={"perHour": 1})
    vitto.publish(TASKS, *tasks(2))
    vitto.configure(AGENT, selfLearningEnabled=False)
    vitto.advance(hours=1)
    assert fate(vitto, 1) == ("candidate", "paused")
    assert question(0) in served(vitto, question(0))

    vitto.configure(AGENT, selfLearningEnabled=True)
    assert numbers(vitto) == [0, 1]
