"""The Python client, on a real server, and on one that is slow, down or away for a while."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.harness import environment
from tests.integration.events import PROMPTS
from vitto.client import AsyncVitto, Vitto
from vitto.errors import InvalidError
from vitto.streams.ports import free_port_pair

CALL = {"type": "function_call", "call_id": "c1", "name": "find_order", "arguments": '{"number": 7}'}
RESULT = {"type": "function_call_output", "call_id": "c1", "output": "It has left."}


def python(*program, **settings):
    return subprocess.run([sys.executable, *program], env=environment(**settings), capture_output=True, text=True)


@contextmanager
def stand_in(port, statuses):
    """Answers with each status in turn, and then with 202. Yields the events that it took."""
    taken = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body, status = self.rfile.read(int(self.headers["content-length"])), next(statuses, 202)
            taken.extend(map(json.loads, body.splitlines()) if status == 202 else ())
            self.send_response(status)
            self.send_header("content-type", "application/problem+json")
            self.end_headers()
            self.wfile.write(b'{"rejected": []}')

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01]).start()
        try:
            yield taken
        finally:
            http.shutdown()


def test_it_imports_nothing_heavy():
    modules = python("-c", "import sys, vitto.client; print(*sys.modules)").stdout.split()
    assert "vitto.client" in modules
    assert not {"faust", "litellm", "onnxruntime", "numpy", "pydantic"} & set(modules)


def test_what_one_task_reports_the_next_is_served(server, agent):
    server.configure(agent, policy={"holdoutShare": 0})
    with Vitto(agent, server.url, timeout=30) as vitto:
        first = vitto.start(PROMPTS[0], scope="acme")
        assert (first.messages, first.context.error) == ([{"role": "user", "content": PROMPTS[0]}], None)
        first.report("SELECT 1;", success=True)
        assert vitto.flush(30)
        server.settle()
        second = vitto.start("Which products sold best last month?", scope="acme")
        assert [message["content"] for message in second.messages[1:]] == ["SELECT 1;", second.prompt]
        assert vitto.start(PROMPTS[0]).context.examples == []
        second.report("SELECT 2;")
        vitto.report_outcome(second.id, False, scope="acme")
        vitto.report_decision("Which database?", "Postgres", scope="acme")
    server.settle()
    assert server.fate(agent, second.id, scope="acme")["reason"] == "failed"
    assert server.examples(agentId=agent, status="active", kind="example")[0]["usage"]["failures"] == 1
    assert len(server.examples(agentId=agent, kind="memory")) == 1
    assert vitto.lost == 0


def test_a_run_in_the_responses_format_comes_back_in_it_without_its_context(server, agent):
    server.configure(agent, policy={"holdoutShare": 0})
    server.teach(agentId=agent, prompt="Where are my orders shipped from?", output="From Leeds.")

    async def work():
        async with AsyncVitto(agent, server.url, timeout=30) as vitto:
            task = await vitto.start("Where is my order 7?")
            assert len(task.context.examples) == 1
            answer = {"role": "assistant", "content": [{"type": "output_text", "text": "On its way."}]}
            task.report(messages=[*task.input, {"type": "reasoning"}, CALL, RESULT, answer], success=True)
            assert await vitto.flush(30)
            server.settle()
            return await vitto.start("Where is my order 7?", k=1)

    assert asyncio.run(work()).input[1:-1] == [CALL, RESULT, {"role": "assistant", "content": "On its way."}]


def test_a_refused_report_is_logged_and_holds_up_no_other(server, agent, caplog):
    with Vitto(agent, server.url, timeout=30) as vitto:
        vitto.start(PROMPTS[0], task_id="bad").report("No.", score=11)
        vitto.start(PROMPTS[1], task_id="good").report("Lone \ud83d surrogate.", score=9)
    server.settle()
    assert (vitto.lost, server.served(agent)) == (1, {"good"})
    assert "outcome.score" in caplog.text


PROGRAM = """
import threading
from multiprocessing import get_context
from vitto.client import Vitto

vitto = Vitto("{agent}", timeout=30)

def work(after=lambda: None):
    after()
    task = vitto.start("Say hello.", task_id="t")
    task.report("Hello.", success=task.context.error is None)

if __name__ == "__main__":
    {start}
"""


@pytest.mark.parametrize(
    "start",
    [
        "work()",
        "threading.Thread(target=work, args=[threading.main_thread().join]).start()",
        "get_context('fork').Process(target=work).start()",
        "get_context('forkserver').Process(target=work).start()",
    ],
)
def test_reports_are_flushed_at_exit(server, agent, start, tmp_path):
    (program := tmp_path / "agent.py").write_text(PROGRAM.format(agent=agent, start=start))
    ended = python(program, VITTO_URL=server.url.replace("127.0.0.1", "localhost"))
    server.settle()
    assert (ended.returncode, server.served(agent)) == (0, {"t"}), ended.stderr


def test_a_server_that_hangs_is_waited_for_once_and_then_left_alone():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        vitto = Vitto("a", f"127.0.0.1:{silent.getsockname()[1]}", timeout=0.2)
        tasks = [vitto.start("Hello") for _ in range(5)]
        assert {(task.context.error, len(task.messages)) for task in tasks} == {("no answer in time", 1)}
        silent.settimeout(5)
        silent.accept()[0].close()
        silent.settimeout(0)
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_reports_outlast_an_outage_as_far_as_the_queue_reaches(caplog):
    port = free_port_pair()
    with Vitto("a", f"127.0.0.1:{port}", max_queued=3) as vitto:
        for number in range(5):
            vitto.start("Hello", task_id=f"t{number}").report("Hi")
        assert (vitto.flush(0.1), vitto.lost) == (False, 2)
        with stand_in(port, iter([503, 401, 413])) as taken:
            assert vitto.flush(60)
    assert [event["taskId"] for event in taken] == ["t0", "t1", "t2"]
    assert caplog.text.count("queue is full") == 1


def test_a_misspelled_topic_is_the_callers_error():
    with Vitto("a") as vitto, pytest.raises(InvalidError, match="no topic"):
        vitto.publish("task.complete")


def test_a_closed_client_raises_nothing(server, agent):
    with Vitto(agent, server.url) as vitto:
        pass
    task = vitto.start("Hello")
    task.report("Hi")
    assert (vitto.lost, task.context.error) == (1, "the client is closed")
