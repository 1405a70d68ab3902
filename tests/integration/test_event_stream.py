import json
import socket
from contextlib import contextmanager

from tests.harness import Server
from tests.integration.events import task

PATH = "/vitto-api/training/events"


@contextmanager
def listening(worker, agents, after=None, **params):
    """The events about some agents, each as its id, its name and its data."""

    def events(lines):
        fields = {}
        for line in lines:
            name, _, value = line.partition(": ")
            fields[name] = value
            if not line and (data := json.loads(fields.pop("data", "{}"))).get("agentId") in agents:
                yield fields["id"], fields["event"], data

    with worker.http.stream("GET", PATH, params=params, headers={"Last-Event-ID": after} if after else {}) as response:
        assert response.headers["content-type"].startswith("text/event-stream")
        yield events(response.iter_lines())


def test_both_channels_tell_what_happens(server, agent):
    with listening(server, [agent]) as both, listening(server, [agent], channel="introspection") as one:
        taught = server.teach(agentId=agent, instruction="Be brief.")
        server.publish("task.completed", task(agent))
        server.post(f"/vitto-api/training/train/{agent}", {})
        heard = [next(both) for _ in range(5)]
        assert next(one) == heard[1]
    assert [name.removeprefix("conscience.training.") for _, name, _ in heard] == [
        "taught",
        "introspection.self-learning",
        "started",
        "progress",
        "completed",
    ]
    assert (heard[0][2]["itemId"], heard[1][2]["taskId"], heard[4][2]["validatedCount"]) == (taught["itemId"], "t0", 1)


def test_another_worker_resumes_it_with_nothing_missed_or_repeated(server, agent, tmp_path):
    agents = [f"{agent}-{number}" for number in range(12)]
    with listening(server, agents) as events:
        ids = [server.teach(agentId=name, instruction="Be brief.")["itemId"] for name in agents]
        heard = [next(events) for _ in range(5)]
    with Server(tmp_path, server.kafka) as other, listening(other, agents, after=heard[-1][0]) as events:
        heard += [next(events) for _ in range(7)]
        last = server.teach(agentId=agents[0], instruction="Be kind.")["itemId"]
        assert next(events)[2]["itemId"] == last
        assert (other.stop(), list(events)) == (0, [])
    assert sorted(data["itemId"] for _, _, data in heard) == sorted(ids)
    assert "Traceback" not in other.log.read_text()
    assert server.http.get(PATH, headers={"Last-Event-ID": "7"}).status_code == 422


def test_a_listener_that_never_reads_holds_nothing_up(tmp_path, agent):
    with Server(tmp_path) as server, socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        stalled.connect(("127.0.0.1", server.port))
        stalled.sendall(f"GET {PATH} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        # Long names make 6 MB of events, more than the socket's buffers take.
        agents = [f"{agent}-{number}".ljust(500, "x") for number in range(2)]
        made = {"question": "Which?", "chosen": "This.", "scope": "s" * 500}
        with listening(server, agents) as events:
            server.publish(
                "decision.created", *({"agentId": agents[n % 2], "decisionId": n} | made for n in range(5000))
            )
            assert len({next(events)[2]["itemId"] for _ in range(5000)}) == 5000
