"""One browser, and one judged server for the tests that can share it. Each of them keeps to an agent of its own."""

import sys
import uuid
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import chromium
from tests.events import NO_LIMITS
from tests.harness import Server
from tests.model_server import ModelServer, replying

expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    command, root = (sys.executable, "-m", "tests.integration.with_plugins"), Path(__file__).parents[2]
    with (
        ModelServer(replying()) as model,
        Server(tmp_path_factory.mktemp("browser"), command=command, PYTHONPATH=root, **model.environment) as running,
    ):
        yield running


@pytest.fixture
def agent(server):
    server.configure(agent_id := f"agent-{uuid.uuid4().hex[:8]}", policy=NO_LIMITS)
    return agent_id


@pytest.fixture
def page(browser, server):
    """It fails its test on any script error, any breach of the content security policy, and any request elsewhere."""
    faults = []
    with browser.new_context(base_url=server.url, viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.on("console", lambda said: _is_fault(said) and faults.append(said.text))
        yield page
    assert faults == []


def _is_fault(message):
    """The browser also logs each refused request, which some tests ask for."""
    return message.type == "error" and not message.text.startswith("Failed to load resource")
