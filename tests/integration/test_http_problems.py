"""Every error is a problem document that names its cause."""

import json

import pytest

from tests.integration.events import task

TASKS, CONTEXT, TEACH = "/vitto-api/events/task.completed", "/vitto-api/training/context", "/vitto-api/training/teach"
AGENT, EXAMPLES = "/vitto-api/training/agents/nobody", "/ai-api/platform/training/examples"


def detail(response, status):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    problem = response.json()
    assert (problem["status"], problem.keys()) == (status, {"type", "title", "status", "detail"})
    return problem["detail"]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("GET", "/nowhere", None, 404, "Not Found"),
        ("GET", "/ai-api/platform/agents/nobody", None, 404, "nobody"),
        ("GET", "/ai-api/platform/agents/nobody/tasks/nothing", None, 404, "nothing"),
        ("POST", "/vitto-api/events/vitto.ledger", {}, 404, "task.completed"),
        ("GET", CONTEXT, None, 405, "Not Allowed"),
        ("POST", TASKS, b" \n", 422, "empty"),
        ("POST", TASKS + "?wait=soon", {}, 422, "wait"),
        ("POST", CONTEXT, b"", 422, "body"),
        ("POST", CONTEXT, b"{oops", 422, "JSON"),
        ("POST", CONTEXT, b'{"prompt": "caf\xe9"}', 422, "UTF-8"),
        ("POST", CONTEXT, {"prompt": "Hi"}, 422, "agentId"),
        ("POST", CONTEXT, {"agentId": "nobody", "prompt": "Hi", "k": -1}, 422, "k:"),
        ("POST", CONTEXT, {"agentId": "nobody", "prompt": "Hi", "scoep": "acme"}, 422, "scoep"),
        ("POST", TEACH, {"agentId": "nobody", "prompt": "Hi", "output": " "}, 422, "blank"),
        ("POST", TEACH, {"agentId": "nobody", "prompt": "Hi", "output": "word " * 9000}, 422, "contextTokens"),
        ("PUT", AGENT, {"policy": {"perWeek": 1}}, 422, "perWeek"),
        ("PUT", AGENT, {"policy": {"maxTopicShare": 2}}, 422, "maxTopicShare"),
        ("GET", EXAMPLES + "?limit=1001", None, 422, "limit"),
        ("GET", EXAMPLES + "?status=asleep", None, 422, "status"),
        ("GET", EXAMPLES + "?cursor=nonsense", None, 422, "cursor"),
        ("GET", "/ai-api/platform/agents?cursor=é", None, 422, "cursor"),
    ],
)
def test_a_wrong_request_is_told_what_is_wrong(server, method, path, body, status, cause):
    content = json.dumps(body) if isinstance(body, dict) else body
    assert cause in detail(server.http.request(method, path, content=content), status)


@pytest.mark.parametrize("path", [TASKS, TEACH])
@pytest.mark.parametrize("send", [b"".join, iter], ids=["with a length", "in chunks"])
def test_a_body_past_the_limit_gets_413(server, path, send):
    assert "32 MB" in detail(server.http.post(path, content=send([b" " * (1 << 20)] * 33)), 413)


def test_a_scoped_task_is_not_found_without_its_scope(server, agent):
    server.publish("task.completed", task(agent, scope="acme"))
    assert "scope" in detail(server.http.get(f"/ai-api/platform/agents/{agent}/tasks/t0"), 404)
