"""Events from an outside Kafka client."""

import json

import pytest
from confluent_kafka import TopicPartition

from tests.harness import admin, eventually, produce, producer, read_topic
from tests.integration.events import PROMPTS, decision, failed_task, outcome, skill, task


def send(server, event, topic="task.completed", **record):
    client = producer(server.kafka)
    client.produce(topic, json.dumps(event), **record)
    assert client.flush(60) == 0


def test_all_four_topics_are_read(server, agent):
    before = server.settle()["events"]
    produce(server.kafka, "task.completed", [task(agent, outcome=None)])
    produce(server.kafka, "decision.created", [decision(agent)])
    produce(server.kafka, "skill.extracted", [skill(agent), skill(None, skillId=agent)])
    produce(server.kafka, "outcome.reported", [outcome(agent)])
    assert server.settle()["events"] == before | {"received": before["received"] + 5}
    assert server.served(agent) == {"t0"}


def test_any_key_will_do(server, agent):
    keys = [None, b"", b"\xff\x00\xfe", b"another-agent", b'"quoted"', b"k" * 10_000]
    for number, key in enumerate(keys):
        send(server, task(agent, number), key=key)
    server.settle()
    assert server.served(agent) == {f"t{number}" for number in range(len(keys))}


def test_a_repeat_counts_once_from_any_partition_and_the_first_payload_holds(server, agent):
    send(server, task(agent, output="The first."), partition=0)
    before = server.settle()["events"]
    for partition in range(4):
        send(server, task(agent, output="A later one."), partition=partition)
    assert server.settle()["events"] == before | {"repeated": before["repeated"] + 4}
    assert [item["output"] for item in server.examples(agentId=agent)] == ["The first."]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_every_codec_is_read(server, agent, codec):
    output = "A batch is compressed only if that makes it smaller. " * 40
    produce(server.kafka, "task.completed", [task(agent, output=output)], **{"compression.type": codec})
    server.settle()
    assert [item["output"].strip() for item in server.examples(agentId=agent, status="active")] == [output.strip()]


def test_cloud_events_are_read_in_both_modes(server, agent):
    attributes = {"specversion": "1.0", "id": "1", "source": "/agents", "type": "task.completed"}
    send(server, attributes | {"data": task(agent, 0)}, headers={"content-type": "application/cloudevents+json"})
    binary = {f"ce_{name}": value for name, value in attributes.items()} | {"content-type": "application/json"}
    send(server, task(agent, 1), headers=binary)
    server.settle()
    assert server.served(agent) == {"t0", "t1"}


def test_only_committed_transactions_count_and_the_lag_still_ends(server, agent):
    client = producer(server.kafka, **{"transactional.id": agent})
    client.init_transactions(60)
    for number, end in enumerate(
        [client.abort_transaction, client.commit_transaction] * 2 + [client.abort_transaction]
    ):
        client.begin_transaction()
        client.produce("task.completed", json.dumps(task(agent, number)), partition=0)
        assert client.flush(60) == 0
        end(60)
    eventually(lambda: server.served(agent) >= {"t1", "t3"})
    assert server.settle()["lag"] == 0
    assert server.get(f"/ai-api/platform/agents/{agent}")["tasks"] == 2


def test_a_late_outcome_fetches_the_text_again(server, agent):
    produce(server.kafka, "task.completed", [failed_task(agent, time=1)], **{"compression.type": "zstd"})
    server.settle()
    assert server.fate(agent, "t0")["reason"] == "failed"

    produce(server.kafka, "outcome.reported", [outcome(agent)])
    server.settle()
    assert [item["prompt"] for item in server.examples(agentId=agent, status="active")] == [PROMPTS[0]]


def test_a_late_outcome_for_a_text_that_kafka_has_dropped_gives_text_expired(server, agent):
    send(server, failed_task(agent, time=1), partition=3)
    server.settle()
    client = admin(server.kafka)
    for deleted in client.delete_records([TopicPartition("task.completed", 3, -1)]).values():
        deleted.result(30)
    assert not any(agent.encode() in (r.value() or b"") for r in read_topic(server.kafka, "task.completed"))

    server.publish("outcome.reported", outcome(agent))
    fate = server.fate(agent, "t0")
    assert (fate["status"], fate["reason"]) == ("skipped", "text-expired")
