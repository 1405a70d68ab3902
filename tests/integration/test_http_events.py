"""`POST /vitto-api/events/{topic}`."""

import json

import pytest

from tests.integration.events import decision, outcome, skill, task

TASKS = "/vitto-api/events/task.completed"


def lines(events, end="\n"):
    return "".join(json.dumps(event) + end for event in events)


@pytest.mark.parametrize(
    ("write", "count"),
    [
        pytest.param(lambda events: json.dumps(events[0]), 1, id="one event"),
        pytest.param(lambda events: json.dumps(events[0], indent=2), 1, id="one event, indented"),
        pytest.param(json.dumps, 3, id="an array"),
        pytest.param(lines, 3, id="JSON Lines"),
        pytest.param(lambda events: "\ufeff" + lines(events, "\r\n\r\n"), 3, id="JSON Lines from Windows"),
        pytest.param(lambda events: "".join(json.dumps(e, indent=2) + "\n" for e in events), 3, id="as jq prints"),
    ],
)
def test_with_wait_the_events_are_learned_by_the_time_of_the_answer(server, agent, write, count):
    response = server.http.post(TASKS, params={"wait": True}, content=write([task(agent, n) for n in range(3)]))
    assert (response.status_code, response.json()) == (200, {"accepted": count, "rejected": []})
    assert len(server.served(agent)) == count


def test_without_wait_the_answer_is_202_and_the_event_is_in_kafka(server, agent):
    response = server.http.post(TASKS, json=task(agent))
    assert (response.status_code, response.json()) == (202, {"accepted": 1, "rejected": []})
    server.settle()
    assert server.served(agent) == {"t0"}


def test_every_topic_takes_events_and_a_repeat_is_accepted_but_counts_once(server, agent):
    before = server.settle()["events"]
    for topic, event in [
        ("outcome.reported", outcome(agent)),
        ("task.completed", task(agent, outcome=None)),
        ("decision.created", decision(agent)),
        ("skill.extracted", skill(None, skillId=agent)),
    ]:
        server.publish(topic, event, event)
    assert server.stats()["events"] == before | {name: before[name] + 4 for name in ("received", "repeated")}
    assert server.served(agent) == {"t0"}


def test_bad_events_are_rejected_by_index_and_the_rest_are_taken(server, agent):
    events = [task(agent, 0), task(agent, 1, taskId=None), task(agent, 2, output="x" * 600_000), 7, task(agent, 3)]
    reply = server.http.post(TASKS, params={"wait": True}, content="{oops\n" + lines(events)).json()
    errors = {rejection["index"]: rejection["error"] for rejection in reply["rejected"]}
    assert (reply["accepted"], list(errors)) == (2, [0, 2, 3, 4])
    for index, cause in {0: "JSON", 2: "taskId", 3: "512 KB", 4: "object"}.items():
        assert cause in errors[index]
    assert server.served(agent) == {"t0", "t3"}


def test_a_request_larger_than_a_kafka_record_is_taken_whole(server, agent):
    server.publish("task.completed", *(task(agent, n, output="word " * 100_000) for n in range(5)))
    assert [server.fate(agent, f"t{n}")["reason"] for n in range(5)] == ["too-long"] * 5


def test_snake_case_numeric_ids_and_unknown_fields_are_accepted(server, agent):
    event = {"agent_id": agent, "task_id": 42, "prompt": "Hi?", "output": "Hello.", "outcome": {"score": 9}, "x": 1}
    server.publish("task.completed", event)
    assert server.fate(agent, "42")["status"] == "active"
