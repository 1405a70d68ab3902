"""Tokens, the empty pages, and the first event. The tests share one server with no model, and go in order."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import loaded
from tests.browser.screen import PAGES, button, card, dialog, publish, statuses, tile
from tests.harness import Server

TOKENS = {"admin": "token-of-admins", "agent": "token-of-agents", "read": "token-of-readers"}
EMPTY = {
    "/": "Send your first event",
    "/agents": "Send your first event",
    "/review": "Nothing waits for review",
    "/review?tab=conflicts": "No conflicts",
    "/review?tab=quarantine": "Nothing is in quarantine",
    "/corpus": "Nothing is served yet",
    "/patterns": "No patterns yet",
    "/memories": "No memories yet",
    "/playground": "Try a prompt",
    "/replay": "No replays yet",
    "/dead-letters": "No dead letters",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {f"VITTO_{role.upper()}_TOKEN": token for role, token in TOKENS.items()}
    with Server(tmp_path_factory.mktemp("new"), **settings) as running:
        running.http.headers["Authorization"] = f"Bearer {TOKENS['admin']}"
        yield running


def enter(page, token):
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")


def sign_in(page, role, path="/"):
    page.goto(path)
    enter(page, TOKENS[role])
    expect(page.get_by_role("navigation", name="Sections")).to_be_visible()


def test_it_asks_for_a_token_keeps_it_out_of_every_url_and_forgets_it_on_request(page):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto("/corpus")
    enter(page, "wrong €")
    expect(page.get_by_role("alert")).to_contain_text("doesn't know that token")
    enter(page, TOKENS["agent"])
    expect(page.get_by_role("alert")).to_contain_text("That token is for agents")
    enter(page, TOKENS["read"])
    expect(page.get_by_role("heading", level=1)).to_have_text("Corpus")

    page.reload()
    expect(page.locator(".connection")).to_contain_text("Live")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_focused()
    assert [url for url in urls if "token" in url] == []


def test_every_page_says_that_it_is_empty(page):
    sign_in(page, "read")
    for path, said in EMPTY.items():
        page.goto(path)
        expect(page.get_by_text(said, exact=True)).to_be_visible()


def test_the_command_on_the_first_page_works_and_the_page_fills_in_by_itself(page):
    sign_in(page, "admin")
    command = card(page, "Send your first event").locator("pre").first.inner_text()
    settings = {"PATH": os.environ["PATH"], "VITTO_AGENT_TOKEN": TOKENS["agent"]}
    subprocess.run(command, shell=True, check=True, capture_output=True, env=settings)

    expect(tile(page, "Items served")).to_have_text("1")
    expect(card(page, "Live feed")).to_contain_text("Count the open tickets.")
    expect(card(page, "What holds learning back")).to_contain_text("VITTO_MODELS turns the judge on")


def test_a_read_token_sees_every_page_and_changes_nothing(page, server):
    publish(server, "sql", 6, outcome={"score": 6})
    refused, posted = [], set()
    page.on("response", lambda response: response.status == 403 and refused.append(response.url))
    page.on("request", lambda request: request.method != "GET" and posted.add(request.url.removeprefix(server.url)))
    sign_in(page, "read")
    for path in [*PAGES, "/agents/sql?tab=tests", "/playground?agentId=sql&prompt=Count+the+tickets"]:
        page.goto(path)
        loaded(page)
        expect(page.get_by_role("alert")).to_have_count(0)
    expect(card(page, "Examples")).to_contain_text("Count the open tickets.")

    page.goto("/agents/sql?tab=settings")
    for name in ("Teach", "Train", "Test", "Extract patterns", "Save the policy", "Save the profile", "Delete"):
        expect(button(page, name)).to_be_disabled()
    expect(page.get_by_role("switch", name="Self-learning")).to_be_disabled()

    page.goto("/review")
    expect(button(page, "Approve")).to_be_disabled()
    page.keyboard.type("areu")
    page.get_by_role("link", name="Story").first.click()
    expect(button(dialog(page), "Erase")).to_be_disabled()
    assert (refused, posted) == ([], {"/ai-api/platform/training/preview"})
    assert server.fate("sql", "t0")["status"] == "review"


def test_a_decision_that_fails_comes_back_and_the_page_outlives_a_restart(page, server):
    publish(server, "restarted", 6, outcome={"score": 6})
    sign_in(page, "admin", "/review?agentId=restarted")
    loaded(page)
    server.stop()
    expect(page.get_by_text("The connection to Vitto is lost")).to_be_visible()
    page.keyboard.press("a")
    expect(page.get_by_text("Vitto doesn't answer").last).to_be_visible()
    expect(page.get_by_role("list", name="To decide").get_by_role("listitem")).to_have_count(1)

    server.launch().wait_ready()
    expect(page.get_by_text("The connection to Vitto is lost")).to_be_hidden()
    page.keyboard.press("a")
    expect(page.get_by_text("Approved 1 item.")).to_be_visible()
    assert statuses(server, "restarted") == ["active"]
