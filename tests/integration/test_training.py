"""The built-in plugins on a real worker, whose model is scripted."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness import Server, eventually, produce, read_topic, run_vitto
from tests.integration.events import PROMPTS, decision, skill, task
from tests.model_server import ModelServer, replying

TRAINING, PLATFORM = "/vitto-api/training", "/ai-api/platform"


@pytest.fixture(scope="module")
def provider():
    with ModelServer() as running:
        yield running


@pytest.fixture(scope="module")
def judged(provider, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("judged"), **provider.environment) as running:
        yield running


@pytest.fixture(autouse=True)
def _script(provider):
    provider.script = replying()


def test_an_instruction_is_sorted_and_finds_its_agent(judged, provider):
    judged.configure("angular-agent", specializations=["Angular"])
    judged.configure("ops", description="Runs deployments.", specializations=["Kubernetes"])
    taught = judged.teach(instruction="/teach angular-agent always use OnPush")
    assert (taught["targetAgent"], taught["type"]) == ("angular-agent", "knowledge")

    provider.script = replying(sorting={"type": "example", "prompt": "List the pods", "output": "kubectl get pods"})
    code, out, _ = run_vitto("teach", "When asked to list the pods, answer kubectl get pods", "--url", judged.url)
    assert (code, out) == (0, "ops has an example for: List the pods\n")
    refused = judged.http.post(f"{TRAINING}/teach", json={"instruction": "Run Angular on Kubernetes."})
    assert (refused.status_code, "ops" in refused.text, "angular-agent" in refused.text) == (422, True, True)


def test_a_near_twin_is_served_first_and_is_a_conflict_until_a_person_retires_one(server, agent):
    def teach(day):
        return server.teach(agentId=agent, instruction=f"Invoices are due on {day} May")["itemId"]

    with ThreadPoolExecutor() as pool:
        ids = set(pool.map(teach, (3, 9)))
    (conflict,) = server.get(f"{PLATFORM}/training/conflicts", agentId=agent)["items"]
    pair = [conflict["newer"]["id"], conflict["older"]["id"]]
    assert (set(pair), [item["id"] for item in server.context(agent, "When to pay?")["knowledge"]]) == (ids, pair)
    assert server.post(f"{TRAINING}/review/{pair[1]}", {"decision": "reject"})["status"] == "retired"
    assert server.get(f"{PLATFORM}/training/conflicts", agentId=agent)["total"] == 0


def test_train_chooses_judges_validates_and_marks_the_agent(judged, agent):
    judged.configure(agent, policy={"perHour": 1})
    judged.publish("task.completed", *(task(agent, number) for number in range(3)))
    bad = judged.teach(agentId=agent, prompt=PROMPTS[4], output="This is worth 2.")["itemId"]
    candidates = f"{PLATFORM}/training/validation-candidates/{agent}"
    assert judged.get(candidates)["total"] == 2

    trained = judged.http.post(f"{TRAINING}/train/{agent}").raise_for_status().json()
    assert trained == {"success": True, "validatedCount": 3, "totalCount": 4, "unjudgedCount": 0, "avgQuality": 7.25}
    assert (judged.served(agent), judged.get(f"{PLATFORM}/agents/{agent}")["status"]) == ({"t0", "t1", "t2"}, "trained")
    assert [item["id"] for item in judged.examples(agentId=agent, status="review")] == [bad]

    ids = [item["id"] for item in judged.examples(agentId=agent, status="active")]
    batch = f"{PLATFORM}/training/validate-batch"
    assert judged.http.post(batch, json={"ids": [*ids, "nothing"], "validated": False}).status_code == 404
    assert judged.get(candidates)["total"] == 0
    assert judged.post(batch, {"ids": ids, "validated": False}) == {"updated": 3}
    assert {item["id"] for item in judged.all_of(candidates, limit=2)} == set(ids)
    assert run_vitto("train", agent, "--url", judged.url)[1].startswith("Validated 3 of 3 examples.")


@pytest.mark.parametrize(
    ("path", "successor"),
    [("agents/a/train", "train/{agentId}"), ("agents/test", "evaluate"), ("patterns/extract", "patterns/extract")],
)
def test_an_old_route_names_its_successor(server, path, successor):
    response = server.http.post(f"{PLATFORM}/{path}")
    assert (response.status_code, f"{TRAINING}/{successor}" in response.json()["detail"]) == (410, True)


def test_an_evaluation_goes_to_the_agent_over_kafka_and_is_not_learned_from(judged, agent):
    def requested():
        requests = (json.loads(record.value()) for record in read_topic(judged.kafka, "task.requested"))
        return next((request for request in requests if request["agentId"] == agent), None)

    judged.configure(agent)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(judged.post, f"{TRAINING}/evaluate", {"agentId": agent, "prompt": "Type a point."})
        request = eventually(requested)
        assert (request["type"], request["maxIterations"], request["maxTokens"]) == ("training-eval", 5, 25_000)
        answer = {"output": "```ts\ninterface Point { x: number\n```", "outcome": {"success": True}}
        produce(judged.kafka, "task.completed", [request | answer])
        result = waiting.result()
    assert (result["quality"], result["compilable"], result["output"]) == (9, False, answer["output"])
    assert judged.get(f"{PLATFORM}/training/evaluations", agentId=agent)["items"] == [result]
    assert (judged.fate(agent, request["taskId"])["reason"], judged.examples(agentId=agent)) == ("training-eval", [])
    silent = judged.http.post(f"{TRAINING}/evaluate", json={"agentId": agent, "prompt": "Hi", "timeout": 0.2})
    assert silent.status_code == 504


def test_an_agent_with_a_model_is_run_by_vitto(judged, provider, agent):
    provider.script = replying(completion="SELECT 1;")
    judged.configure(agent, model="own")
    code, out, _ = run_vitto("evaluate", agent, "Select one.", "--url", judged.url)
    assert (code, "SELECT 1;" in out, "9 of 10" in out, "parses" in out) == (0, True, True, True)


def test_patterns_cite_their_tasks_reach_kindred_agents_and_come_once(judged, agent):
    for name in (agent, f"{agent}-peer"):
        judged.configure(name, specializations=[agent])
    prompts = [f"Write SQL that counts the {things} in the database." for things in ("orders", "users", "invoices")]
    judged.publish("task.completed", *(task(agent, n, prompt=prompt) for n, prompt in enumerate(prompts)))
    (pattern,) = judged.post(f"{TRAINING}/patterns/extract", {"agentId": agent})["patterns"]
    assert sorted(pattern["taskIds"]) == ["t0", "t1", "t2"]
    assert run_vitto("patterns", agent, "--url", judged.url)[:2] == (0, "New patterns: 0.\n")
    assert [item["id"] for item in judged.context(f"{agent}-peer", "Count them.")["patterns"]] == [pattern["id"]]
    assert judged.get(f"{PLATFORM}/patterns", agentId=agent)["total"] == 1


def test_the_indexer_and_recall_bring_a_memory_to_a_question_in_other_words(judged, provider, agent):
    asked = "Can I work on the train without wifi?"
    provider.script = replying(questions={"questions": [asked]})
    judged.publish("decision.created", decision(agent, scope=agent))
    assert [item["agentId"] for item in judged.context(agent, asked, scope=agent)["memories"]] == [agent]
    assert judged.settle()["spentTodayUsd"] == pytest.approx(provider.bill)


def test_skills_and_decisions_need_no_model(server, agent):
    server.configure(agent, specializations=[agent.upper()])
    shared = {"scope": agent, "tags": [agent]}
    produce(server.kafka, "outcome.reported", [{"agentId": "dba", "decisionId": "d", "success": True, "scope": agent}])
    produce(server.kafka, "decision.created", [decision("dba", confidence=0.95, **shared)])
    produce(server.kafka, "decision.created", [decision("vitto-super-agent", **shared)])
    produce(server.kafka, "skill.extracted", [skill("one", time=1, **shared), skill("two", content="Seek.", **shared)])
    server.settle()
    known = {item["content"] for item in server.context(agent, "Read rows.", scope=agent)["knowledge"]}
    assert known == {"Paging\nSeek.", "Which database?\nChosen: Postgres"}
    assert server.context(agent, "Read rows.")["knowledge"] == []
    (memory,) = server.get(f"{PLATFORM}/memories", q="our SQL server", scope=agent)["items"]
    assert (memory["type"], memory["decisionId"], memory["success"]) == ("learning", "d", True)


def test_a_request_that_needs_a_model_says_that_there_is_none_or_no_budget(server, provider, tmp_path, agent):
    with Server(tmp_path, VITTO_DAILY_BUDGET_USD=0, **provider.environment) as poor:
        for worker, status in [(server, 503), (poor, 429)]:
            assert worker.teach(agentId=agent, instruction="Be brief.")["type"] == "knowledge"
            for path, body in [("evaluate", {"prompt": "Hi"}), ("patterns/extract", {})]:
                assert worker.http.post(f"{TRAINING}/{path}", json=body | {"agentId": agent}).status_code == status
    assert server.post(f"{TRAINING}/train/{agent}", {})["success"]
