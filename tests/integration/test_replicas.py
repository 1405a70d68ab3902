"""Two real brokers, and topics that take no write unless both have it."""

import re
from contextlib import ExitStack, contextmanager, suppress

import psutil
from confluent_kafka import KafkaException

from tests.chaos.services import Broker
from tests.harness import Server, admin, create_topic, eventually, produce
from tests.integration.events import PROMPTS, task
from vitto.adapters.downloads import kafka_jars
from vitto.streams import broker
from vitto.streams.ports import free_port_pair


@contextmanager
def second_broker(first_folder, folder, servers):
    """It is killed at the end of the block."""
    (folder / broker.SCRATCH).mkdir(parents=True, exist_ok=True)
    listener = f"PLAINTEXT://127.0.0.1:{free_port_pair()}"
    own = f"process.roles=broker\nnode.id=2\nlisteners={listener}\nadvertised.listeners={listener}\n"
    (folder / broker.PROPERTIES).write_text((first_folder / broker.PROPERTIES).read_text() + own)  # the last line holds
    (cluster,) = re.findall("cluster.id=(.*)", (first_folder / broker.DATA / "meta.properties").read_text())
    formatting = "format", "--ignore-formatted", f"--cluster-id={cluster}", f"--config={broker.PROPERTIES}"
    with (folder / "lock").open("w") as lock:
        with broker._java(folder, kafka_jars(), lock.fileno(), "kafka.tools.StorageTool", *formatting) as tool:
            assert tool.wait(120) == 0
        with broker._java(folder, kafka_jars(), lock.fileno(), "kafka.Kafka", broker.PROPERTIES) as supervisor:
            client = admin(servers)
            eventually(lambda: len(client.list_topics(timeout=30).brokers) == 2, 120)
            yield
            psutil.Process(supervisor.pid).children()[0].kill()


def coordinator(client):
    """None while a new broker is still loading its groups."""
    with suppress(KafkaException):
        return client.describe_consumer_groups(["vitto"])["vitto"].result(60).coordinator


def test_too_few_replicas_confirm_nothing_and_lose_nothing(tmp_path, agent):
    with Broker(tmp_path / "one") as first:
        second = tmp_path / "one", tmp_path / "two", first.servers
        create_topic(first.servers, "task.completed")  # on the first alone, so that events keep coming
        worker = Server(tmp_path / "worker", first.servers, VITTO_KAFKA_REPLICAS=2, VITTO_KAFKA_MIN_INSYNC_REPLICAS=2)
        client = admin(first.servers)
        assert eventually(lambda: coordinator(client)).id == 1  # its topic has one replica, and is made now
        with ExitStack() as running:
            with second_broker(*second):
                running.enter_context(worker).publish("task.completed", task(agent, 0))
            eventually(lambda: len(client.list_topics(timeout=30).brokers) == 1)
            worker.post("/vitto-api/events/task.completed", task(agent, 1))
            produce(first.servers, "task.completed", [task(agent, 2)])
            lesson = {"agentId": agent, "prompt": PROMPTS[3], "output": "Ask us."}
            assert worker.http.post("/vitto-api/training/teach", json=lesson).status_code == 503
            with second_broker(*second):
                worker.teach(**lesson)
                worker.settle()
                learned = sorted(item["prompt"] for item in worker.examples(agentId=agent, status="active"))
        assert learned == sorted(PROMPTS[:4])
