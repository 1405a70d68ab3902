"""Serving, measuring and reviewing, on the real broker."""

import json

from tests.harness import eventually, produce, run_vitto
from tests.integration.events import PROMPTS, outcome, task


def test_what_was_served_is_on_record_by_the_time_that_its_task_comes(server, agent):
    server.configure(agent, policy={"holdoutShare": 0})
    server.publish("task.completed", task(agent))
    (example,) = server.context(agent, PROMPTS[0], taskId="again")["examples"]
    server.publish("task.completed", task(agent, taskId="again"))
    assert server.fate(agent, "again")["reason"] == "echo"

    server.context(agent, PROMPTS[0], taskId="later")
    eventually(lambda: server.examples(agentId=agent)[0]["usage"]["served"] == 2)
    produce(server.kafka, "outcome.reported", [outcome(agent, taskId="later", success=False)])
    server.settle()
    (item,) = server.examples(agentId=agent)
    assert (item["id"], item["usage"]) == (example["id"], {"served": 2, "successes": 1, "failures": 1, "repeats": 1})
    assert server.get(f"/ai-api/platform/agents/{agent}")["lift"]["served"] == {"outcomes": 2, "successRate": 0.5}


def test_a_correction_finds_its_task_in_kafka(server, agent):
    server.publish("task.completed", task(agent, outcome={"success": False}))
    server.publish("outcome.reported", outcome(agent, success=False, correction="The right answer."))
    (example,) = server.context(agent, PROMPTS[0])["examples"]
    assert (example["source"], example["prompt"], example["output"]) == ("correction", PROMPTS[0], "The right answer.")


def test_the_guard_withdraws_harm_and_a_person_reviews_and_resumes_from_the_command_line(server, agent):
    def work(first, count):
        contexts = {n: server.context(agent, PROMPTS[0], taskId=n) for n in range(first, first + count)}
        done = (task(agent, taskId=n, outcome={"success": not c["examples"], "score": 1}) for n, c in contexts.items())
        server.publish("task.completed", *done)
        return server.get(f"/ai-api/platform/agents/{agent}")["guard"]["status"]

    def vitto(*arguments):
        return run_vitto(*arguments, VITTO_URL=server.url, VITTO_REVIEWER="ann")

    server.configure(agent)
    assert work(0, 24) == "watching"
    server.publish("task.completed", task(agent), task(agent, 1))
    assert [work(100, 32), work(200, 70)] == ["testing", "halted"]
    assert "did harm" in " ".join(vitto("stats")[1].split())

    harmful, harmless = (item["id"] for item in server.all_of("/ai-api/platform/training/review", agentId=agent))
    code, printed, complaints = vitto(
        "review", "--reject", harmful, "--approve", harmless, "--undo", "nothing", "--json"
    )
    decided = [(item["status"], item["review"]["reviewer"]) for item in json.loads(printed)["items"]]
    assert (code, decided, complaints) == (1, [("active", "ann"), ("rejected", "ann")], "")
    assert vitto("resume", agent)[:2] == (0, f"{agent} is resumed.\n")
