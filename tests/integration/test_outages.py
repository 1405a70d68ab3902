"""One worker, while its Kafka, its disk or its Faust app fails."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.chaos.disk import FileLimit, full
from tests.chaos.services import Broker
from tests.harness import Server, eventually, produce
from tests.integration.events import PROMPTS, task

CRASHING = """
import pathlib
from vitto.cli.main import main
from vitto.streams.overrides import Consumer

async def commit(consumer, *_, **__):
    if pathlib.Path("crash").exists():
        raise RuntimeError("a bug in a task of Faust's")

Consumer.force_commit = commit
main()
"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as running:
        yield running


@pytest.fixture
def worker(broker, tmp_path):
    with Server(tmp_path, broker.servers) as running:
        yield running


def test_writes_that_kafka_refuses_for_a_while_lose_nothing_and_stop_nothing(broker, worker, agent):
    worker.publish("task.completed", task(agent, 0))
    for number, topic in enumerate(["vitto.inbox", "vitto.content", "vitto.ledger"], 1):
        known = len(worker.log.read_text())
        with broker.refusing(topic):
            produce(broker.servers, "task.completed", [task(agent, number)])
            eventually(lambda: "MessageSizeTooLarge" in worker.log.read_text()[known:])  # noqa: B023
        worker.settle()
    assert worker.served(agent) == {"t0", "t1", "t2", "t3"}
    assert worker.get(f"/ai-api/platform/agents/{agent}")["tasks"] == 4


def test_an_event_that_kafka_refuses_gets_a_503_and_can_be_sent_again(broker, worker, agent):
    worker.publish("task.completed", task(agent, 0))
    with broker.refusing("task.completed"):
        assert worker.http.post("/vitto-api/events/task.completed", json=task(agent, 1)).status_code == 503
    worker.publish("task.completed", task(agent, 1))
    assert worker.served(agent) == {"t0", "t1"}


@pytest.mark.parametrize("absence", ["killed", "frozen"])
def test_sigterm_is_quick_and_clean_while_writes_wait_for_kafka(broker, worker, agent, absence):
    worker.publish("task.completed", task(agent, 0))
    with ThreadPoolExecutor() as threads, ExitStack() as away:
        worker.context(agent, PROMPTS[0], taskId="t1")  # what it was served is written a little later
        if absence == "killed":
            broker.kill()
            away.callback(broker.start)
        else:
            away.enter_context(broker.frozen())
        waiting = threads.submit(worker.http.put, f"/vitto-api/training/agents/{agent}", json={"name": "Ada"})
        time.sleep(1)
        began = time.monotonic()
        assert worker.stop() == 0
        assert time.monotonic() - began < 15
    assert waiting.result().status_code == 503
    assert "Traceback" not in worker.log.read_text()


def test_a_request_that_meets_a_full_disk_stops_the_worker_and_its_state_stays_right(worker, agent):
    worker.publish("task.completed", task(agent, 0))
    with full(FileLimit(worker)):
        assert worker.http.post("/vitto-api/verify", json={}).status_code == 503
        assert worker.process.wait(30) == 1
    assert "is full, or failing" in worker.log.read_text()
    assert worker.launch().wait_ready().post("/vitto-api/verify", {})["differences"] == []
    assert worker.served(agent) == {"t0"}


def test_a_worker_whose_faust_app_has_crashed_exits_with_1(broker, tmp_path):
    with Server(tmp_path, broker.servers, (sys.executable, "-c", CRASHING)) as worker:
        (tmp_path / "crash").touch()
        assert worker.process.wait(30) == 1
    assert "a bug in a task of Faust's" in worker.log.read_text()
