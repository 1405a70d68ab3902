from contextlib import ExitStack

import pytest

from vitto.testing import Driver


@pytest.fixture
def start():
    """Makes drivers, from `Driver`'s arguments, and closes them after the test."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Driver(**options))


@pytest.fixture
def vitto(start):
    return start()


@pytest.fixture
def judged(start, model):
    """Makes drivers whose judge is the scripted model."""
    return lambda **options: start(**model.settings | options)
