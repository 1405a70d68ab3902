import pytest

from tests.model_server import ModelServer


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
