"""The manual's client code, and the example that needs nothing more installed, on a real server."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import Server, environment, run_vitto
from tests.model_server import ModelServer, replying
from vitto.streams.ports import free_port_pair

ROOT = Path(__file__).parents[2]
QUERY = "SELECT count(*) FROM tickets;"


@pytest.fixture(scope="module")
def model():
    with ModelServer(replying(completion=QUERY)) as scripted:
        yield scripted


@pytest.fixture(scope="module")
def worker(server, model, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("docs"), server.kafka, VITTO_TOPIC_PREFIX="docs.", **model.environment) as own:
        yield own


@pytest.fixture
def settings(worker, model):
    return {"VITTO_URL": worker.url, "OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_API_KEY": "none"}


@pytest.mark.parametrize("page", ["README.md", "docs/client.md"])
def test_the_snippets_run(worker, settings, page, monkeypatch):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)), names)
    with names["vitto"] as vitto:
        assert vitto.flush(30)
        worker.settle()
        assert worker.fate("sql", names["task"].id)["reason"] in (None, "duplicate", "echo")
        if "answer" in names:
            evaluation = worker.post("/vitto-api/training/evaluate", {"agentId": "sql", "prompt": "Count the orders."})
            assert (evaluation["output"], evaluation["quality"]) == (QUERY, 9)
            assert worker.get("/vitto-api/training/requested-tasks", agentId="sql")["items"] == []


def test_the_openai_example_is_learned_from(worker, settings):
    command = [sys.executable, ROOT / "examples" / "openai_agent.py", "List the customers in Norway."]
    printed = subprocess.run(command, env=environment(**settings), capture_output=True, text=True, check=True).stdout
    worker.settle()
    assert re.search(r"Task (\w+)", printed)[1] in worker.served("sql")


def test_the_doctor_tries_each_part(worker, model):
    code, out, _ = run_vitto("doctor", **worker.env | {"VITTO_URL": worker.url})
    assert code == 0, out
    for told in ("lets Vitto in", "All are there", "$2 a million tokens in, and $10 out", "a score of 9"):
        assert told in out


def test_the_doctor_says_how_to_mend_each_part(tmp_path):
    nobody = f"127.0.0.1:{free_port_pair()}"
    places = {"VITTO_KAFKA": nobody, "VITTO_QDRANT_URL": f"http://{nobody}", "VITTO_REDIS_URL": f"redis://{nobody}"}
    unpriced = {"VITTO_MODELS": "unheard-of", "VITTO_MODEL_BASE_URL": f"http://{nobody}"}
    code, out, complaints = run_vitto("doctor", VITTO_URL=nobody, VITTO_DATA_DIR=tmp_path, **places, **unpriced)
    assert (code, complaints) == (1, "")
    failed = [line for line in out.splitlines() if line.startswith("failed")]
    assert [name in line for name, line in zip([*places, "VITTO_MODEL_PRICE"], failed, strict=True)] == [True] * 4
    assert "vitto serve" in out.splitlines()[-1]
