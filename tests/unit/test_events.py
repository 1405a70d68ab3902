import json
from base64 import b64encode

import pytest

from tests.events import (
    DECISIONS,
    OUTCOMES,
    SKILLS,
    TASKS,
    call,
    conversation,
    decision,
    numbers,
    outcome,
    said,
    skill,
    task,
)
from vitto.formats import events
from vitto.schemas.keys import Keyring

KEYS = Keyring(b"key")
RECORD_TIME, NEW_YEAR = 1_900_000_000_000, 1_893_456_000_000
ENVELOPE = {"specversion": "1.0", "id": "1", "source": "/agents", "type": TASKS}
KEY = "sk-proj-" + "a1B2c3D4e5F6g7H8i9J0"


def read(event, topic=TASKS):
    raw = json.dumps(event).encode() if isinstance(event, dict | list) else event
    return events.read(KEYS, topic, 2, 7, RECORD_TIME, raw)


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("2030-01-01T00:00:00Z", NEW_YEAR),
        ("2030-01-01T02:00:00+02:00", NEW_YEAR),
        ("2030-01-01T00:00:00.250000000Z", NEW_YEAR + 250),
        ("2030-01-01 00:00:00", NEW_YEAR),
        ("2030-01-01", NEW_YEAR),
        ("20300101T000000Z", NEW_YEAR),
        (1_893_456_000, NEW_YEAR),
        (1_893_456_000.25, NEW_YEAR + 250),
        (NEW_YEAR + 1, NEW_YEAR + 1),
        (str(NEW_YEAR), NEW_YEAR),
        (0, 0),
        (None, RECORD_TIME),
    ],
)
def test_time_is_iso_8601_or_epoch_seconds_or_milliseconds(time, expected):
    assert read(task() | {"time": time}).time == expected


@pytest.mark.parametrize(
    "spelling",
    [
        {"task_id": "t0", "agent_id": "coder", **task(taskId=None, agentId=None)},
        task(colour="blue"),
        task() | {"scope": None, "topic": "", "status": None, "messages": None},
        ENVELOPE | {"data": task()},
        ENVELOPE | {"data": json.dumps(task())},
        ENVELOPE | {"data_base64": b64encode(json.dumps(task()).encode()).decode()},
        b"\xef\xbb\xbf" + json.dumps(task(), indent=2).encode(),
    ],
    ids=["snake_case", "unknown field", "nulls", "CloudEvent", "data as text", "data_base64", "byte order mark"],
)
def test_other_spellings_are_the_same_event(spelling):
    assert read(spelling) == read(task())


def test_snake_case_is_accepted_in_nested_fields_too():
    assert read(task(cost={"duration_ms": 0})).duration_ms == 0


@pytest.mark.parametrize("number", [0, 42, 2**53 + 1, 10**30])
def test_a_numeric_id_is_read_as_its_digits(number):
    assert read(task(taskId=number, agentId=number)) == read(task(taskId=str(number), agentId=str(number)))
    assert read(outcome(taskId=number), OUTCOMES).task_key == read(task(taskId=str(number))).key


@pytest.mark.parametrize(
    ("topic", "record", "cause"),
    [
        (TASKS, None, "no value"),
        (TASKS, b"{", "not valid JSON"),
        (TASKS, b'{"prompt": "\xff"}', "not UTF-8"),
        pytest.param(TASKS, b"[" * 100_000, "nested too deeply", id="deep"),
        (TASKS, [task()], "JSON object"),
        (TASKS, task(taskId=None), "taskId"),
        (TASKS, task(agentId=""), "agentId"),
        (TASKS, task(output=None), "output is missing"),
        (TASKS, task(score=85), "outcome.score"),
        (TASKS, task(score=float("nan")), "outcome.score"),
        (TASKS, task(time="yesterday"), "time"),
        (TASKS, task(cost={"durationMs": -1}), "cost.durationMs"),
        (TASKS, conversation({"content": "Hi"}), "messages.0.role"),
        (TASKS, ENVELOPE, "no data"),
        (TASKS, ENVELOPE | {"data_base64": "a"}, "base64"),
        (TASKS, ENVELOPE | {"data_base64": "é=ab=c\n"}, "base64"),
        (OUTCOMES, outcome(success=None), "success"),
        (OUTCOMES, outcome(taskId=None), "taskId or decisionId"),
        (DECISIONS, decision(confidence=90), "confidence"),
        (SKILLS, skill(content=None), "content"),
    ],
)
def test_a_bad_record_becomes_a_dead_letter_that_names_the_cause(topic, record, cause):
    letter = read(record, topic).letter
    assert (letter.topic, letter.partition, letter.offset, letter.plugin) == (topic, 2, 7, None)
    assert cause in letter.error


@pytest.mark.parametrize("depth", [150, 300, 900, 990, 5000])
@pytest.mark.parametrize(
    "message",
    [said("user", {"data": "NESTED"}), said("ai", None, function_call={"name": "f", "arguments": "NESTED"})],
    ids=["content", "arguments"],
)
def test_no_depth_of_nesting_stops_intake(depth, message):
    raw = json.dumps(conversation(message)).replace('"NESTED"', "[" * depth + "]" * depth)
    assert read(raw.encode()).offset == 7


def test_an_event_over_512_kb_becomes_a_shortened_dead_letter():
    room = 512 * 1024 - len(json.dumps(task(output="")))
    assert len(read(task(output="a" * room)).output) == room
    letter = read(task(output="a" * (room + 1))).letter
    assert "512 KB" in letter.error
    assert '"taskId": "t0"' in letter.record
    assert len(letter.record) < 10_000


@pytest.mark.parametrize(
    "record",
    [
        json.dumps(task(taskId=None, prompt=f"Use {KEY}")).encode(),
        json.dumps(task(score=KEY)).encode(),
        f"\xff not JSON {KEY}".encode("latin-1"),
        f"\0\0\0\0\1 {KEY}".encode(),
        f"coder\0{KEY}".encode(),
        json.dumps(task(prompt=KEY, output="a" * 600_000)).encode(),
        json.dumps(task(taskId=None, prompt=f"Use {KEY}")).encode("utf-16"),
        json.dumps(ENVELOPE | {"data_base64": b64encode(json.dumps({"prompt": KEY}).encode()).decode()}).encode(),
    ],
    ids=["invalid", "the wrong value", "not JSON", "binary", "after a zero byte", "too large", "UTF-16", "data_base64"],
)
def test_a_dead_letter_is_scrubbed(record):
    letter = read(record).letter
    assert "[SECRET]" in letter.record
    assert KEY not in letter.record + letter.error


def test_a_bad_record_does_not_stop_those_around_it(vitto):
    vitto.publish(TASKS, task(0), b"{", b"", task(1))
    assert numbers(vitto) == [0, 1]
    assert [letter.offset for letter in vitto.dead_letters] == [1, 2]


@pytest.mark.parametrize(
    ("topic", "event"),
    [
        (TASKS, task(prompt=f"Use {KEY}", subject="ann@example.com", time=NEW_YEAR + 1, topic=KEY)),
        (TASKS, conversation(said("user", [KEY]), said("ai", None, tool_calls=[call("c", "log_in", key=KEY)]))),
        (OUTCOMES, outcome(correction=KEY, time="2030-01-01T02:00:00+02:00")),
        (DECISIONS, decision(reasoning=KEY, options=[{"key": KEY}], tags=[KEY], subject="ann@example.com")),
        (SKILLS, skill(content=KEY, description=KEY)),
    ],
)
def test_an_event_sent_over_http_reaches_kafka_scrubbed_and_means_the_same(topic, event):
    clean = events.scrubbed(events.parse(topic, json.dumps(event).encode()), KEYS)
    assert KEY.encode() not in clean
    assert b"ann@" not in clean
    assert read(clean, topic) == read(event, topic)
