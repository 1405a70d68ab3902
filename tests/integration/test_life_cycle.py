"""Starting, stopping and being killed."""

import shutil
import socket

import psutil
import pytest

from tests.harness import Server, eventually, produce, run_vitto
from tests.integration.events import PROMPTS, failed_task, outcome, task
from vitto.streams.ports import free_port_pair


@pytest.fixture(scope="module")
def stoppable(tmp_path_factory):
    """A server that each test may stop."""
    with Server(tmp_path_factory.mktemp("own")) as running:
        yield running


@pytest.fixture
def own(stoppable):
    return stoppable if stoppable.process.poll() is None else stoppable.launch().wait_ready()


def learn(server, agent):
    server.configure(agent, name="Ada", policy={"perDay": 40})
    server.post("/vitto-api/training/teach", {"agentId": agent, "prompt": PROMPTS[7], "output": "Simmer them."})
    produce(server.kafka, "task.completed", [b"{oops"])
    borderline, unchecked = task(agent, 2, outcome={"score": 6}), task(agent, 3, outcome=None)
    server.publish("task.completed", task(agent), task(agent), failed_task(agent, 1, time=1), borderline, unchecked)
    assert server.served(agent) == {None, "t0"}


def answers(server, agent):
    return {
        "stats": server.settle(),
        "agents": [view | {"rate": None} for view in server.all_of("/ai-api/platform/agents")],  # the hour may turn
        "examples": server.examples(),
        "fates": [server.fate(agent, f"t{number}") for number in range(4)],
        "contexts": [server.context(agent, prompt) for prompt in PROMPTS],
    }


def below(server):
    processes = psutil.Process(server.process.pid).children(recursive=True)
    assert "java" in [process.name() for process in processes]
    return processes


def have_ended(processes):
    try:
        return all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in processes)
    except psutil.NoSuchProcess:
        return False


def test_sigterm_ends_everything_with_0_and_the_data_lasts(own, agent):
    learn(own, agent)
    before, processes = answers(own, agent), below(own)
    code, ended, log = own.stop(), have_ended(processes), own.log.read_text()
    own.launch().wait_ready()
    assert (code, ended) == (0, True)
    assert "Traceback" not in log
    assert "Starting..." not in log  # Faust's chatter
    assert answers(own, agent) == before


def test_kill_9_ends_the_broker_too_and_loses_nothing_that_was_acknowledged(own, agent):
    learn(own, agent)
    fates, processes = answers(own, agent)["fates"], below(own)
    own.post("/vitto-api/events/task.completed", task(agent, 4))
    own.kill()
    eventually(lambda: have_ended(processes))
    own.launch().wait_ready()
    assert answers(own, agent)["fates"] == fates
    assert own.served(agent) == {None, "t0", "t4"}
    assert own.get(f"/ai-api/platform/agents/{agent}")["tasks"] == 5


def test_a_deleted_state_folder_is_rebuilt_with_the_same_answers(own, agent):
    learn(own, agent)
    before = answers(own, agent)
    own.stop()
    shutil.rmtree(own.data / "state")
    own.launch().wait_ready()
    assert answers(own, agent) == before

    own.publish("task.completed", task(agent, 0), task(agent, 0, taskId="twin", output="Another answer."))
    own.publish("outcome.reported", outcome(agent, 1))
    assert own.served(agent) == {None, "t0", "t1"}
    assert own.fate(agent, "twin")["reason"] == "duplicate"


def test_serve_fails_and_says_why_when_its_kafka_dies(own):
    (java,) = (process for process in below(own) if process.name() == "java")
    known = len(own.log.read_text())
    java.kill()
    assert own.process.wait(90) == 1
    log = own.log.read_text()[known:]
    assert "vitto: The built-in Kafka has stopped" in log
    assert log.count("Unable connect") < 10


def test_sigterm_while_kafka_is_away_leaves_no_traceback(own, tmp_path):
    with Server(tmp_path / "second", own.kafka) as second:
        own.kill()
        eventually(lambda: "Unable connect" in second.log.read_text())
        assert second.stop() == 0
    assert "Traceback" not in second.log.read_text()


def refusal(port=0, **settings):
    """The last words of a `serve` that can't start."""
    code, _, complaints = run_vitto("serve", "--port", port, **{"VITTO_KAFKA_PORT": free_port_pair()} | settings)
    assert code == 1
    assert "Traceback" not in complaints
    return complaints.splitlines()[-1]


def test_a_second_serve_on_the_same_folder_is_refused(server):
    message = refusal(VITTO_DATA_DIR=server.data)
    assert f"already running on the folder {server.data}" in message
    assert server.http.get("/readyz").is_success


def test_a_taken_port_is_named_with_the_option_that_moves_it(server, tmp_path):
    message = refusal(server.port, VITTO_DATA_DIR=tmp_path)
    assert f"port {server.port}" in message
    assert "--port" in message


def test_a_kafka_that_does_not_answer_is_named_with_its_setting(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        message = refusal(VITTO_DATA_DIR=tmp_path, VITTO_KAFKA=address)
    assert address in message
    assert "VITTO_KAFKA" in message
