"""Outside plugins on a real worker: the installed example, and some that misbehave."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import LIFTED, Server, eventually, produce, read_topic, run_vitto
from tests.integration.events import PROMPTS, decision, skill, task
from tests.model_server import ModelServer, replying

EXAMPLE = Path(__file__).parents[2] / "examples/banned-words"
COMMAND = (sys.executable, str(Path(__file__).with_name("with_plugins.py")))


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    packages, folder = tmp_path_factory.mktemp("packages"), tmp_path_factory.mktemp("plugged")
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", packages, EXAMPLE]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    with Server(folder, command=COMMAND, PYTHONPATH=packages, BANNED_WORDS="Orion") as running:
        yield running
    assert (folder / "destroyed").exists()


def status(worker):
    return next((p["status"], p["deadLetters"]) for p in worker.stats()["plugins"] if p["id"] == "fragile")


def test_the_example_is_found_by_its_entry_point_and_its_hook_tool_and_endpoint_work(worker, agent):
    assert len((EXAMPLE / "vitto_banned_words.py").read_text().splitlines()) < 40
    worker.publish("task.completed", task(agent, 0, output="Ask the Orion team."), task(agent, 1))
    assert (worker.fate(agent, "t0")["reason"], worker.served(agent)) == ("vetoed", {"t1"})
    assert worker.post("/vitto-api/tools/find_banned_words", {"text": "ORION"}) == {"found": ["orion"]}
    assert worker.get("/vitto-api/plugins/banned-words/words") == ["orion"]
    assert "/vitto-api/plugins/banned-words/words" in worker.get("/openapi.json")["paths"]
    code, out, _ = run_vitto("tool", "find_banned_words", "--text", "Orion", "--url", worker.url)
    assert (code, json.loads(out)) == (0, {"found": ["orion"]})
    assert "find_banned_words" in run_vitto("tool", "--url", worker.url)[1]
    assert "--text" in run_vitto("tool", "find_banned_words", "--help", "--url", worker.url)[1]


def test_a_plugin_sees_decisions_and_skills_and_surrounds_the_context(worker, agent):
    worker.publish("decision.created", decision(agent))
    worker.publish("skill.extracted", skill(agent))
    worker.publish("task.completed", task(agent, 1), task(agent, 2, topic="hidden"))
    assert [item["taskId"] for item in worker.context(agent, "PW?")["examples"]] == ["t1"]
    assert worker.context(agent, PROMPTS[2])["examples"] == []
    due = {"init", f"decision {agent}", f"skill {agent}", f"served {agent} 1", f"served {agent} 0"}
    eventually(lambda: due <= set(worker.post("/vitto-api/tools/witnessed", {})))


def test_an_item_whose_admission_hook_fails_waits_for_a_person(worker, agent):
    worker.publish("decision.created", decision(agent, chosen="A fragile one"))
    (item,) = worker.examples(agentId=agent, status="review")
    assert item["id"] in run_vitto("review", "--agent", agent, "--url", worker.url)[1]
    assert run_vitto("review", "--approve", item["id"], "--url", worker.url)[:2] == (0, "The item is active.\n")
    assert worker.http.post(f"/vitto-api/training/review/{item['id']}", json={"decision": "approve"}).status_code == 409


def test_a_plugin_that_keeps_failing_is_paused_and_is_sent_its_letters_again(worker, agent):
    worker.configure(agent, policy=LIFTED)
    worker.publish("task.completed", *(task(agent, 0, taskId=f"r{n}", type="raises") for n in range(20)))
    worker.publish("task.completed", task(agent, 1))
    assert status(worker) == ("paused", 21)
    assert {item["taskId"] for item in worker.examples(agentId=agent, status="review")} == {"r0", "t1"}
    letters = [json.loads(record.value()) for record in read_topic(worker.kafka, "vitto.dead-letters")]
    assert [letter["plugin"] for letter in letters] == ["fragile"] * 21

    code, out, _ = run_vitto("dead-letters", "--url", worker.url)
    assert (code, "ValueError: no good" in out, "Dead letters: 21." in out) == (0, True, True)
    (worker.folder / "mended").touch()
    code, out, _ = run_vitto("dead-letters", "--plugin", "fragile", "--resend", "--url", worker.url)
    assert (code, out.startswith("21 delivered"), status(worker)) == (0, True, ("running", 0))
    assert worker.fate(agent, "r0")["reason"] == "empty"


def test_a_plugin_that_blocks_stops_neither_requests_nor_the_other_plugins(worker, agent):
    produce(worker.kafka, "task.completed", [task(agent, type="blocks")])
    answered = 0
    while status(worker)[1] == 0:
        answered += 1
    assert answered > 10
    assert (
        "did not answer within 5 s" in worker.get("/ai-api/platform/dead-letters", agentId=agent)["items"][0]["error"]
    )
    eventually(lambda: worker.served(agent) == {"t0"})


def test_a_new_day_brings_patterns_and_consolidation_by_itself(tmp_path, agent):
    (tmp_path / "yesterday").touch()
    script = replying(relation={"reason": "", "relation": "contradicts"})
    with ModelServer(script) as model, Server(tmp_path, command=COMMAND, **model.environment) as worker:
        prompts = [f"Write SQL that counts the {things} in the database." for things in ("orders", "users", "invoices")]
        worker.publish("task.completed", *(task(agent, n, prompt=prompt) for n, prompt in enumerate(prompts)))
        for instruction in ("Always squash commits", "Never squash commits"):
            worker.teach(agentId=agent, instruction=instruction)
        assert worker.get("/ai-api/platform/training/conflicts")["total"] == 1
        (tmp_path / "yesterday").unlink()
        worker.settle()
        assert [item["content"] for item in worker.examples(status="retired")] == ["Always squash commits"]
        assert worker.get("/ai-api/platform/patterns")["total"] == 1
