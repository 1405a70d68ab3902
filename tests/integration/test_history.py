"""Replay, erasure and the archive on the real broker, from the command line."""

import asyncio
import csv
import gzip
import json

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.harness import Server, admin, eventually, produce, read_topic, run_vitto
from tests.integration.events import PROMPTS, decision, skill, task
from vitto.streams import topics
from vitto.streams.broker import built_in_broker, free_port_pair
from vitto.streams.cluster import Cluster

MARKER = b"zqxmarker"
OURS = ("vitto.inbox", "vitto.content", "vitto.dead-letters", "vitto.ledger")


def vitto(server, *arguments, code=0):
    ended, printed, complaints = run_vitto(*arguments, VITTO_URL=server.url)
    assert ended == code, complaints
    return printed + complaints


def hasten(server):
    """Ten minutes become a second."""
    entries = [
        ConfigEntry(name, "1000", incremental_operation=AlterConfigOpType.SET)
        for name in ("segment.ms", "max.compaction.lag.ms")
    ]
    client = admin(server.kafka)
    for changed in client.incremental_alter_configs(
        [ConfigResource("topic", t, incremental_configs=entries) for t in OURS[:3]]
    ).values():
        changed.result(30)


def files_with_the_marker(server):
    """Kafka deletes and renames files meanwhile. The input topics are the user's."""
    try:
        files = [
            file
            for file in server.data.rglob("*")
            if file.is_file() and not file.parent.name.startswith("task.completed")
        ]
        return [file for file in files if file.suffix not in (".index", ".timeindex") and MARKER in file.read_bytes()]
    except FileNotFoundError:
        return ["one that has just gone"]


def test_a_replay_is_previewed_applied_explained_and_rolled_back(server, agent):
    server.configure(agent, policy={"perHour": 1})
    produce(server.kafka, "task.completed", [task(agent, number, outcome={"score": 7 + number}) for number in range(4)])
    preview = server.post("/vitto-api/training/replay", {"agentIds": [agent], "policy": {"acceptScore": 9}})
    server.settle()
    assert (preview["status"], preview["estimatedCostUsd"], len(server.examples(agentId=agent, status="active"))) == (
        "done",
        0,
        1,
    )

    applied = json.loads(vitto(server, "replay", "--agent", agent, "--policy", "acceptScore=9", "--apply", "--json"))
    assert (server.served(agent), applied["review"]) == ({"t2", "t3"}, 2)
    assert "went to review" in vitto(server, "explain", agent, "t0")
    assert "Rolled back" in vitto(server, "replay", "--rollback", applied["replayId"])
    assert len(server.served(agent)) == 1

    started = server.http.post("/vitto-api/training/replay?wait=false", json={"agentIds": [agent]})
    assert started.status_code == 202
    eventually(lambda: server.http.get(started.headers["location"]).status_code == 200)
    assert "agree with the ledger" in vitto(server, "verify")


def test_a_tenants_items_are_exported_only_when_it_is_named(server, agent, tmp_path):
    server.publish("task.completed", task(agent, 0))
    server.publish("task.completed", task(agent, 1, scope="acme"), task(agent, 2, scope="globex"))
    assert "tenant's: 1" in vitto(server, "export", tmp_path / "a.jsonl", "--agent", agent, "--scope", "acme")
    lines = map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())
    assert {line["messages"][0]["content"] for line in lines} == set(PROMPTS[:2])
    vitto(server, "export", tmp_path / "a.csv", "--agent", agent)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert {row["scope"] for row in csv.DictReader(file)} == {"", "acme", "globex"}
    assert server.http.delete(f"/vitto-api/training/agents/{agent}").json() == {"erased": 3}
    assert server.http.get(f"/ai-api/platform/agents/{agent}").status_code == 404


@pytest.fixture
def first(tmp_path):
    with Server(tmp_path / "first", VITTO_INPUT_RETENTION_DAYS=30) as running:
        yield running


def test_erased_text_leaves_every_topic_and_file_and_the_rest_moves_to_another_kafka(first, tmp_path):
    hasten(first)
    marked = [task(name, 1, output=MARKER.decode(), subject="ann") for name in ("a", "b", "c")]
    produce(first.kafka, "task.completed", [*marked, task("a", 0), task("a", 2), marked[0] | {"prompt": None}])
    first.publish("decision.created", decision("a"))
    first.publish("skill.extracted", skill("a"))
    first.settle()
    assert {file.parent.name.rpartition("-")[0] for file in files_with_the_marker(first)} >= set(OURS[:3])

    assert "Items erased: 3" in vitto(first, "erase", "--subject", "ann")
    vitto(first, "export", archive := tmp_path / "all.gz")
    assert MARKER not in gzip.decompress(archive.read_bytes())
    eventually(lambda: not files_with_the_marker(first), 120, 1)
    assert not any(MARKER in (record.value() or b"") for topic in OURS for record in read_topic(first.kafka, topic))
    assert first.post("/vitto-api/verify", {})["ok"]
    client = admin(first.kafka)
    (described,) = client.describe_configs([ConfigResource("topic", "task.completed")]).values()
    assert described.result(30)["retention.ms"].value == str(30 * 86_400_000)

    before = first.examples(), first.get("/ai-api/platform/agents"), first.context("a", PROMPTS[0])
    refused = run_vitto("restore", archive, VITTO_KAFKA=first.kafka, VITTO_DATA_DIR=tmp_path / "other")
    assert (refused[0], "is not empty" in refused[2]) == (1, True)
    first.stop()

    with built_in_broker(tmp_path / "cluster", free_port_pair()) as cluster:
        asyncio.run(topics.prepare(Cluster(cluster)))  # as a first start does
        assert run_vitto("restore", archive, VITTO_KAFKA=cluster, VITTO_DATA_DIR=tmp_path / "other")[0] == 0
        with Server(tmp_path / "second", kafka=cluster) as second:
            assert (second.examples(), second.context("a", PROMPTS[0])) == before[::2]
            assert second.get("/ai-api/platform/agents")["total"] == before[1]["total"]
            second.publish("task.completed", *marked, task("a", 0), task("a", 3, subject="ann"))
            assert second.post("/vitto-api/training/replay", {"apply": True})["added"] == 0
            assert (second.served("a"), second.post("/vitto-api/verify", {})["ok"]) == ({"t0", "t2", "t3"}, True)
