"""The overview says at its top why the judge has stopped, and what to do."""

import pytest
from playwright.sync_api import expect

from tests.browser.screen import card
from tests.events import TASKS, task
from tests.harness import Server
from tests.model_server import Failure


@pytest.fixture
def server(request, tmp_path, model):
    model.script = lambda call: Failure(401)
    with Server(tmp_path, VITTO_DAILY_BUDGET_USD=request.param, **model.environment) as running:
        yield running


@pytest.mark.parametrize(
    ("server", "said"),
    [
        (5, ["A model's provider is down", "refuses the key", "Check its key"]),
        (0.0001, ["Today's budget is spent", "VITTO_DAILY_BUDGET_USD", "Raise it"]),
    ],
    indirect=["server"],
)
def test_the_gravest_cause_comes_first(page, server, said):
    page.goto("/")
    server.post(f"/vitto-api/events/{TASKS}", task())
    for words in said:
        expect(card(page, "What holds learning back").locator(".notice").first).to_contain_text(words)
