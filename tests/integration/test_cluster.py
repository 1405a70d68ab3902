"""A worker that only reads, its metrics, and what it does when the ledger is not the one that it folded."""

import json
from contextlib import suppress

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import Server, admin, create_topic, eventually, produce, read_topic
from tests.integration.events import PROMPTS, task


@pytest.fixture(scope="module")
def reader(server, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("reader"), server.kafka, VITTO_READ_ONLY=1, VITTO_LOG_FORMAT="json") as worker:
        yield worker


def test_a_reader_shows_each_write_at_once_and_its_servings_count(server, reader, agent):
    server.configure(agent, policy={"holdoutShare": 0})
    for number, prompt in enumerate(PROMPTS[:3]):
        item_id = server.teach(agentId=agent, prompt=prompt, output="Done.")["itemId"]
        assert reader.context(agent, prompt, taskId=f"t{number}", k=1)["examples"][0]["id"] == item_id
    eventually(lambda: [item["usage"]["served"] for item in server.examples(agentId=agent)] == [1, 1, 1])
    assert server.settle()["events"] == reader.settle()["events"]


def test_a_reader_changes_nothing_and_takes_no_partition(server, reader, agent):
    lesson = {"agentId": agent, "instruction": "Be brief."}
    for path, body in [
        ("events/task.completed", task(agent)),
        ("training/teach", lesson),
        ("training/erase", {"subject": "a"}),
    ]:
        refusal = reader.http.post(f"/vitto-api/{path}", json=body).json()
        assert (refusal["status"], "VITTO_READ_ONLY" in refusal["detail"]) == (403, True)
    client = admin(server.kafka)
    assert len(client.describe_consumer_groups(["vitto"])["vitto"].result(30).members) == 1


def test_the_log_can_be_json(reader):
    eventually(lambda: "is ready" in reader.log.read_text())
    assert all(json.loads(line).keys() >= {"time", "level", "message"} for line in reader.log.read_text().splitlines())


def test_metrics_have_the_clusters_totals_and_name_no_id(server, reader, agent):
    server.publish("task.completed", task(agent))
    received, _ = server.settle()["events"]["received"], reader.fate(agent, "t0")
    text = reader.http.get("/metrics").text
    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert (samples["vitto_up",], samples["vitto_events_total", "received"]) == (1, received)
    assert samples["vitto_http_request_seconds_count", "/ai-api/platform/agents/{agentId}/tasks/{taskId}", "200"] == 1
    assert agent not in text


def made_anew(kafka, topic, partitions):
    client = admin(kafka)
    client.delete_topics([topic])[topic].result(30)
    eventually(lambda: topic not in client.list_topics(timeout=30).topics)
    create_topic(kafka, topic, partitions, {"retention.ms": "-1"})


def test_a_worker_serves_nothing_from_a_ledger_that_was_cut_short_or_has_grown_anew(server, agent, tmp_path):
    ledger = f"{agent}.vitto.ledger"
    with Server(tmp_path, server.kafka, VITTO_TOPIC_PREFIX=f"{agent}.") as worker:
        worker.teach(agentId=agent, prompt=PROMPTS[0], output="Done.")
    (commit,) = read_topic(server.kafka, ledger)
    with worker:
        made_anew(server.kafka, ledger, 8)
        with suppress(httpx.TransportError):
            assert worker.http.get("/ai-api/platform/agents").status_code == 503
        assert worker.process.wait(90) == 1
    assert "has lost records" in worker.log.read_text()

    rival = json.loads(commit.value()) | {"id": "another", "facts": {}}
    produce(server.kafka, ledger, [rival] * 2, partition=commit.partition())
    assert worker.launch().process.wait(90) == 1
    assert "no longer has the last commit" in worker.log.read_text()


def test_a_worker_stops_when_kafka_holds_another_installation(server, agent, tmp_path):
    installation = f"{agent}.vitto.installation"
    with Server(tmp_path, server.kafka, VITTO_TOPIC_PREFIX=f"{agent}.", VITTO_READ_ONLY=1) as worker:
        made_anew(server.kafka, installation, 1)
        produce(server.kafka, installation, [next(read_topic(server.kafka, "vitto.installation")).value()])
        assert worker.process.wait(90) == 1
    assert "another Vitto's ledger" in worker.log.read_text()
