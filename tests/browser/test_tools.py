"""The playground, replay and the dead letters."""

import json

from playwright.sync_api import expect

from tests.browser.screen import button, card, dialog, publish, statuses, tile, toast
from tests.events import TASKS, task
from tests.harness import eventually, produce


def test_the_playground_shows_the_context_and_its_grounds(page, server, agent):
    publish(server, agent, 9)
    publish(server, agent, 6, start=1, prompt="Which volcanoes in Italy are active?")
    page.goto("/playground")
    page.get_by_label("Agent", exact=True).select_option(agent)
    page.get_by_label("Prompt").fill("Why do volcanoes erupt?")
    page.keyboard.press("Control+Enter")
    expect(card(page, "Examples")).to_contain_text("number 1 among the examples")

    page.reload()
    expect(card(page, "Examples")).to_contain_text("Explain volcanoes.")
    expect(card(page, "Left out")).to_contain_text("It waits in review.")
    page.get_by_role("link", name="Messages").click()
    messages = server.context(agent, "Why do volcanoes erupt?")["messages"]
    expect(page.locator(".messages .text")).to_have_text([message["content"] for message in messages])


def test_a_replay_is_previewed_applied_and_rolled_back(page, server, agent):
    publish(server, agent, 9, 7)
    server.configure(agent, policy={"perHour": 0})
    publish(server, agent, 9, start=2)
    page.goto(f"/replay?agentId={agent}")
    page.get_by_label("Accept score").fill("8")
    button(page, "Preview the difference").click()
    expect(tile(page, "To review")).to_have_text("1")
    page.reload()
    expect(tile(page, "Added")).to_have_text("1")
    expect(tile(page, "Would cost")).not_to_have_text("$0.00")
    expect(page.get_by_label("Accept score")).to_have_value("8")
    assert statuses(server, agent) == ["active", "active", "candidate"]

    button(page, "Apply").click()
    button(dialog(page), "Apply").click()
    expect(card(page, "Difference")).to_contain_text("Applied")
    assert statuses(server, agent) == ["active", "review", "active"]

    button(page, "Roll back").click()
    button(dialog(page), "Roll back").click()
    expect(card(page, "Difference")).to_contain_text("Rolled back")
    assert statuses(server, agent)[:2] == ["active", "active"]


def test_a_plugins_letter_shows_its_cause_and_goes_once_the_plugin_is_mended(page, server, agent):
    publish(server, agent, 9, type="raises")
    page.goto("/dead-letters?plugin=fragile")
    page.locator("summary", has_text="no good").click()
    button(page, "Send again").click()
    expect(toast(page)).to_contain_text("1 failed again.")

    (server.folder / "mended").touch()
    button(page, "Send all again").click()
    expect(toast(page)).to_contain_text("1 delivered.")
    expect(page.get_by_text("No dead letters")).to_be_visible()


def test_an_unreadable_record_is_mended_and_sent(page, server, agent):
    produce(server.kafka, TASKS, [task(agentId=None)])
    page.goto("/dead-letters")
    page.locator("summary", has_text="agentId: Field required").click()
    button(page, "Mend and send").click()
    button(dialog(page), "Send").click()
    expect(dialog(page).get_by_role("alert")).to_contain_text("agentId: Field required")

    record = json.loads(dialog(page).get_by_label("Event").input_value())
    dialog(page).get_by_label("Event").fill(json.dumps(record | {"agentId": agent}, indent=2))
    button(dialog(page), "Send").click()
    expect(toast(page)).to_contain_text("Sent.")
    eventually(lambda: server.served(agent) == {"t0"})
    expect(page.locator("summary", has_text="agentId: Field required")).to_have_count(0)


def test_a_letter_is_dismissed(page, server):
    produce(server.kafka, TASKS, [task(taskId=None)])
    page.goto("/dead-letters")
    (letter := page.locator("summary", has_text="taskId: Field required")).click()
    button(page, "Dismiss").click()
    button(dialog(page), "Dismiss").click()
    expect(letter).to_have_count(0)
    assert server.post("/vitto-api/verify", {})["ok"]
