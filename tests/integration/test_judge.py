"""The judge and its budget on real workers, through the real LiteLLM."""

import threading
import time
from collections import Counter
from contextlib import ExitStack
from random import Random

import pytest

from tests.chaos.prompts import phrase
from tests.harness import LIFTED, Server, eventually, produce, run_vitto
from tests.model_server import Reply, grades
from vitto.streams.broker import built_in_broker
from vitto.streams.ports import free_port_pair

AGENTS, AT_ONCE = [f"agent-{number}" for number in range(10)], 8


@pytest.fixture
def kafka(tmp_path):
    with built_in_broker(tmp_path / "kafka", free_port_pair()) as servers:
        yield servers


@pytest.fixture(autouse=True)
def one_utc_day():
    if (left := -time.time() % 86_400) < 120:
        time.sleep(left + 1)


def backlog(count):
    random = Random(1)
    return [
        {"taskId": f"t{n}", "agentId": AGENTS[n % len(AGENTS)], "prompt": phrase(random), "output": f"Answer {n}."}
        for n in range(count)
    ]


class Gate:
    """A script that holds every call while it is shut, so that a kill is sure to come in mid-call."""

    def __init__(self):
        self.held, self._open = [], threading.Event()
        self._open.set()

    def __call__(self, call):
        if not self._open.is_set():
            self.held.append(call)
            self._open.wait(120)
        time.sleep(0.05)
        return Reply(grades(9), tokens=call.body["max_tokens"])

    def kill_in_mid_call(self, worker, calls):
        self.held.clear()
        self._open.clear()
        try:
            eventually(lambda: len(self.held) >= calls)
            worker.kill()
        finally:
            self._open.set()


def test_two_workers_killed_in_mid_call_stay_under_the_budget(kafka, model, tmp_path):
    gate = model.script = Gate()
    settings = model.environment | {"VITTO_DAILY_BUDGET_USD": 2, "VITTO_MODEL_TIMEOUT": 20}
    with ExitStack() as stack:
        workers = [stack.enter_context(Server(tmp_path / name, kafka, **settings)) for name in ("one", "two")]
        for agent in AGENTS:
            workers[0].configure(agent, policy=LIFTED)
        produce(kafka, "task.completed", backlog(500))
        eventually(lambda: len(model.calls) > 20)
        gate.kill_in_mid_call(workers[0], calls=AT_ONCE + 1)  # more than one worker makes
        gate.kill_in_mid_call(workers[1], calls=1)
        for worker in workers:
            worker.launch()
        first, second = (worker.wait_ready().settle(150, pause=0.5) for worker in workers)
        waiting = Counter(item["reason"] for item in workers[1].examples(status="candidate"))

    assert 1 < model.bill <= first["spentTodayUsd"] == second["spentTodayUsd"] <= 0.8 * 2
    assert waiting.keys() == {"budget"}
    assert first["corpus"]["active"] + waiting["budget"] == 500


def test_a_restart_in_the_middle_of_a_backlog_pays_again_only_for_calls_in_flight(kafka, model, tmp_path):
    gate = model.script = Gate()
    with Server(tmp_path / "one", kafka, **model.environment) as worker:
        produce(kafka, "task.completed", backlog(100))
        eventually(lambda: len(model.calls) > 20)
        gate.kill_in_mid_call(worker, calls=AT_ONCE)
        in_flight = {call.text for call in gate.held}
        stats = worker.launch().wait_ready().settle()
        _, shown, _ = run_vitto("stats", "--url", worker.url)

    assert (stats["corpus"]["active"], stats["callsToday"]["made"]) == (100, 100 + AT_ONCE)
    assert {text for text, times in Counter(call.text for call in model.calls).items() if times > 1} == in_flight
    assert f"{100 + AT_ONCE} calls, 0 failed" in shown
    assert "The judge is judge, under a budget of $5 a day." in worker.log.read_text()


def test_the_start_says_which_setting_turns_the_judge_on(server):
    assert "To turn the judge on, set VITTO_MODELS" in server.log.read_text()


def test_the_start_is_refused_for_a_model_with_no_price(model, tmp_path):
    settings = model.environment | {"VITTO_MODEL_PRICE": "", "VITTO_DATA_DIR": tmp_path}
    code, _, complaint = run_vitto("serve", "--port", 0, **settings)
    assert (code, "Set VITTO_MODEL_PRICE" in complaint, "Traceback" in complaint) == (1, True, False)
