"""Records that are no events."""

import json

import pytest

from tests.harness import producer, read_topic
from tests.integration.events import task

ADDRESS = "ada.lovelace@example.org"


def encoded(**fields):
    return json.dumps(task("nobody", **fields)).encode()


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        pytest.param(f"write to {ADDRESS}".encode(), "JSON", id="not JSON"),
        pytest.param(None, "no value", id="null"),
        pytest.param(f'{{"prompt": "café {ADDRESS}"}}'.encode("latin-1"), "UTF-8", id="not UTF-8"),
        pytest.param(json.dumps([ADDRESS]).encode(), "object", id="no object"),
        pytest.param(json.dumps({"taskId": "t", "prompt": ADDRESS, "output": "."}).encode(), "agentId", id="no agent"),
        pytest.param(encoded(outcome={"score": ADDRESS}), "outcome.score", id="wrong type"),
        pytest.param(encoded(output=f"{ADDRESS} " * 24_000), "512 KB", id="too large"),
    ],
)
def test_a_bad_record_becomes_a_scrubbed_dead_letter_and_its_partition_goes_on(server, agent, value, cause):
    before = server.settle()["events"]
    client, offsets = producer(server.kafka), []
    client.produce("task.completed", value, partition=1, on_delivery=lambda _, record: offsets.append(record.offset()))
    client.produce("task.completed", json.dumps(task(agent)), partition=1)
    assert client.flush(60) == 0

    assert server.settle()["events"] == before | {"received": before["received"] + 1, "invalid": before["invalid"] + 1}
    assert server.served(agent) == {"t0"}
    letters = [json.loads(record.value()) for record in read_topic(server.kafka, "vitto.dead-letters")]
    (letter,) = (
        it for it in letters if (it["topic"], it["partition"], it["offset"]) == ("task.completed", 1, *offsets)
    )
    assert cause in letter["error"]
    assert letter["plugin"] is None
    assert ADDRESS not in json.dumps(letter)
    assert ("[email]" in letter["record"].lower()) == (value is not None)
    assert len(letter["record"]) < 100_000
