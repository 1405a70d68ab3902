"""Vitto's topics, on a Kafka that the user had before."""

import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.harness import Server, admin, create_topic, eventually, produce, read_topic, run_vitto
from tests.integration.events import PROMPTS, outcome, task
from vitto.streams.broker import built_in_broker
from vitto.streams.ports import free_port_pair

WEEK = "604800000"
FOR_EVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
EAGER_SWEEP = (sys.executable, str(Path(__file__).with_name("eager_sweep.py")))


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    with built_in_broker(tmp_path_factory.mktemp("kafka"), free_port_pair()) as kafka:
        create_topic(kafka, "task.completed", 3, {"retention.ms": WEEK})
        produce(kafka, "task.completed", [task("early", number) for number in range(3)])
        with Server(tmp_path_factory.mktemp("worker"), kafka, command=EAGER_SWEEP) as running:
            yield running


def own_settings(kafka, topic):
    """Those that hold whatever the broker's defaults are."""
    client = admin(kafka)
    (described,) = client.describe_configs([ConfigResource("topic", topic)]).values()
    return {name: entry.value for name, entry in described.result(30).items() if entry.source == 1}


@contextmanager
def altered(kafka, topic, name, value):
    def alter(value):
        client, entry = admin(kafka), ConfigEntry(name, value, incremental_operation=AlterConfigOpType.SET)
        (done,) = client.incremental_alter_configs(
            [ConfigResource("topic", topic, incremental_configs=[entry])]
        ).values()
        done.result(30)
        eventually(lambda: own_settings(kafka, topic)[name] == value)

    before = own_settings(kafka, topic)[name]
    alter(value)
    try:
        yield
    finally:
        alter(before)


def test_events_from_before_the_first_start_are_learned(worker):
    worker.settle()
    assert worker.served("early") == {"t0", "t1", "t2"}


@pytest.mark.parametrize("topic", ["vitto.ledger", "vitto.inbox", "vitto.installation", "outcome.reported"])
def test_what_replay_needs_never_expires(worker, topic):
    assert own_settings(worker.kafka, topic).items() >= FOR_EVER.items()


def test_content_is_compacted(worker):
    assert own_settings(worker.kafka, "vitto.content")["cleanup.policy"] == "compact"


def test_a_users_topic_that_expires_gets_a_warning_and_is_left_as_it_is(worker):
    (warning,) = (line for line in worker.log.read_text().splitlines() if "retention.ms" in line)
    assert f"task.completed has retention.ms={WEEK}" in warning
    assert own_settings(worker.kafka, "task.completed") == {"retention.ms": WEEK}


@pytest.mark.parametrize(
    ("topic", "name", "value"),
    [("vitto.ledger", "retention.ms", WEEK), ("vitto.content", "cleanup.policy", "delete")],
)
def test_a_topic_of_ours_that_would_lose_data_is_refused_with_the_remedy(worker, tmp_path, topic, name, value):
    with altered(worker.kafka, topic, name, value):
        code, _, complaint = run_vitto("serve", "--port", 0, VITTO_KAFKA=worker.kafka, VITTO_DATA_DIR=tmp_path)
    assert code == 1
    assert f"{topic} has {name}={value}" in complaint
    assert f"--alter --topic {topic}" in complaint


def test_the_sweep_tombstones_unused_content_and_trims_the_inbox(worker, agent):
    def compacted_content():
        latest = {record.key(): record.value() for record in read_topic(worker.kafka, "vitto.content")}
        return b"".join(filter(None, latest.values()))

    worker.publish("task.completed", task(agent, 0, output="Kept."), task(agent, 1, output="Unused.", outcome=None))
    assert b"Unused." in compacted_content()
    worker.publish("outcome.reported", outcome(agent, 1, success=False))

    eventually(lambda: b"Unused." not in compacted_content())
    eventually(lambda: not list(read_topic(worker.kafka, "vitto.inbox")))
    assert b"Kept." in compacted_content()
    assert [example["output"] for example in worker.context(agent, PROMPTS[0])["examples"]] == ["Kept."]
    assert worker.settle()["lag"] == 0
