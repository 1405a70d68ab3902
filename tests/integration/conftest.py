"""One server for all the tests that can share it. Each of them keeps to an agent of its own."""

import uuid

import pytest

from tests.harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared")) as running:
        yield running


@pytest.fixture
def agent():
    return f"agent-{uuid.uuid4().hex[:8]}"
