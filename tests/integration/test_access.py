"""Who may call what."""

import pytest

from tests.harness import Server, run_vitto
from tests.integration.events import task

TOKENS = {"admin": "token-of-admins", "agent": "token-of-agents", "read": "token-of-readers"}
ROUTES = [
    ("agent", "POST", "/vitto-api/events/task.completed?wait=true", task("guarded")),
    ("agent", "POST", "/vitto-api/training/context", {"agentId": "guarded", "prompt": "Hi"}),
    ("admin", "POST", "/vitto-api/training/teach", {"agentId": "guarded", "prompt": "Hi", "output": "Hello."}),
    ("admin", "PUT", "/vitto-api/training/agents/guarded", {"name": "Guarded"}),
    ("read", "GET", "/vitto-api/training/self-learning/stats", None),
    ("read", "GET", "/ai-api/platform/agents", None),
    ("read", "GET", "/ai-api/platform/agents/guarded", None),
    ("read", "GET", "/ai-api/platform/agents/guarded/tasks/t0", None),
    ("read", "GET", "/ai-api/platform/training/examples", None),
    ("read", "GET", "/ai-api/platform/stats", None),
    ("agent", "POST", "/vitto-api/tools/recall_decisions", {"query": "Hi"}),
    ("admin", "POST", "/vitto-api/tools/train_agent", {"agentId": "guarded"}),
    ("admin", "POST", "/ai-api/platform/training/validate-batch", {"ids": [], "validated": True}),
    ("admin", "POST", "/vitto-api/dead-letters/resend", {"plugin": "self-learning"}),
    ("read", "GET", "/ai-api/platform/dead-letters", None),
    ("read", "GET", "/ai-api/platform/memories", None),
    ("read", "GET", "/ai-api/platform/training/evaluations", None),
]
STATS = "/ai-api/platform/stats"


@pytest.fixture(scope="module")
def guarded(server, tmp_path_factory):
    """Its tokens end in a line break, as those that come from a file do."""
    settings = {f"VITTO_{role.upper()}_TOKEN": f"{token}\n" for role, token in TOKENS.items()}
    server.publish("task.completed", task("guarded"))
    with Server(tmp_path_factory.mktemp("guarded"), server.kafka, **settings) as worker:
        yield worker


@pytest.mark.parametrize(("role", "method", "path", "body"), ROUTES)
def test_a_route_takes_its_own_token_and_the_admins(guarded, role, method, path, body):
    def status(token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return guarded.http.request(method, path, json=body, headers=headers).status_code

    assert (status(None), status("wrong")) == (401, 401)
    assert {name: status(token) for name, token in TOKENS.items()} == {
        name: 200 if name in (role, "admin") else 403 for name in TOKENS
    }


@pytest.mark.parametrize("header", [b"Bearer", b"Basic token-of-admins", b"token-of-admins", "Bearer é".encode()])
def test_a_malformed_token_gets_a_401_problem(guarded, header):
    response = guarded.http.get(STATS, headers={"Authorization": header})
    assert (response.json()["status"], response.headers["www-authenticate"]) == (401, "Bearer")


def test_the_token_is_checked_before_the_body_is_read(guarded):
    assert guarded.http.post("/vitto-api/training/teach", content="{oops").status_code == 401


def test_the_probes_need_no_token(guarded):
    assert [guarded.http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_the_command_line_sends_its_token_and_names_the_setting_when_it_has_none(guarded):
    assert run_vitto("stats", VITTO_URL=guarded.url, VITTO_TOKEN=TOKENS["read"] + "\n")[0] == 0
    code, _, complaint = run_vitto("stats", VITTO_URL=guarded.url)
    assert code == 1
    assert "VITTO_TOKEN" in complaint


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:3003"}, 200),
        ({"Host": "[::1]:3003"}, 200),
        ({"Host": "localhost:3003", "Origin": "http://localhost:3003"}, 200),
        ({"Host": "vitto.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
    ],
)
def test_with_no_token_set_web_pages_are_refused(server, headers, status):
    assert server.http.get(STATS, headers=headers).status_code == status
    assert (
        server.http.post("/vitto-api/events/task.completed?wait=true", json=[], headers=headers).status_code == status
    )


def test_mcp_offers_and_runs_only_the_tools_of_the_callers_role(guarded, server):
    def rpc(worker, headers, method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return worker.http.post(
            "/mcp", json=request, headers={"Accept": "application/json, text/event-stream"} | headers
        )

    as_agent = {"Authorization": f"Bearer {TOKENS['agent']}"}
    listed = rpc(guarded, as_agent, "tools/list").text
    assert ("get_context" in listed, "teach_agent" in listed) == (True, False)
    assert "needs the admin token" in rpc(guarded, as_agent, "tools/call", name="train_agent", arguments={}).text
    assert rpc(guarded, {}, "tools/list").status_code == 401
    assert rpc(server, {"Origin": "http://pages.example"}, "tools/list").status_code == 403
