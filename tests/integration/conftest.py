"""One server for all the tests that can share it. Each of them keeps to an agent of its own."""

import uuid

import pytest

from tests import services
from tests.harness import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with services.kafka() as kafka, Server(tmp_path_factory.mktemp("shared"), kafka) as running:
        yield running


@pytest.fixture
def agent():
    return f"agent-{uuid.uuid4().hex[:8]}"
