"""The review queue, the conflicts and the quarantine."""

import pytest
from playwright.sync_api import expect

from tests.browser.screen import button, card, dialog, publish, statuses, toast
from tests.events import TASKS, task
from tests.harness import eventually


def rows(page):
    return page.get_by_role("list", name="To decide").get_by_role("listitem")


def in_hand(page):
    return page.get_by_label("In hand").locator(".pane").first


@pytest.fixture
def queue(page, server, agent):
    """Four items in review, in the order of their numbers, with the first in hand."""
    for number in range(4):
        publish(server, agent, 6, start=number)
    page.goto(f"/review?agentId={agent}")
    expect(rows(page)).to_have_count(4)


def test_it_shows_the_texts_the_verdict_the_rubric_and_the_nearest_item(page, server, agent):
    server.teach(agentId=agent, prompt="Count the open orders.", output="SELECT 1;")
    code = "```sql\nSELECT count(*) FROM orders; -- worth 6\n```"
    publish(server, agent, 6, prompt="How many orders came last week?", output=code)
    page.goto(f"/review?agentId={agent}")

    prompt, output = (card(page, name).first for name in ("Prompt", "Output"))
    expect(output.locator("pre")).to_have_text("SELECT count(*) FROM orders; -- worth 6")
    expect(output.locator(".keyword")).to_have_text(["SELECT", "FROM"])
    expect(card(page, "Verdict")).to_contain_text("It deserves 6.")
    expect(card(page, "Rubric").get_by_role("term")).to_have_count(4)
    expect(card(page, "Nearest item that is served")).to_contain_text("Count the open orders.")
    left, right = prompt.bounding_box(), output.bounding_box()
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]


def test_keys_move_decide_and_undo_in_reverse_order(page, server, agent, queue):
    page.keyboard.type("jjk")
    expect(in_hand(page)).to_contain_text("sourdough")
    page.reload()
    expect(in_hand(page)).to_contain_text("sourdough")

    page.keyboard.type("ar")  # faster than the server answers
    expect(in_hand(page)).to_contain_text("chess")
    expect(toast(page)).to_contain_text("Rejected 1 item.")
    assert statuses(server, agent) == ["review", "active", "rejected", "review"]

    page.keyboard.press("u")
    expect(in_hand(page)).to_contain_text("mortgages")
    page.keyboard.press("u")
    expect(in_hand(page)).to_contain_text("sourdough")
    expect(rows(page)).to_have_count(4)
    assert statuses(server, agent) == ["review"] * 4


def test_an_undo_right_behind_its_decision_waits_for_it(page, server, agent, queue):
    page.keyboard.type("au")
    expect(toast(page)).to_contain_text("Brought back 1 item.")
    expect(rows(page)).to_have_count(4)
    assert statuses(server, agent) == ["review"] * 4


def test_an_edit_is_served_under_the_reviewers_name_and_typing_decides_nothing(page, server, agent, queue):
    page.get_by_label("Your name").fill("reviewer-1")
    page.get_by_role("heading", level=1).click()
    page.keyboard.press("e")
    page.keyboard.type("discard a draft")
    page.keyboard.press("Escape")
    page.keyboard.press("e")
    expect(page.get_by_label("Edited text")).to_have_value("Answer 0, worth 6.")

    page.get_by_label("Edited text").fill("long " * 20_000)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("would never fit")
    page.get_by_label("Edited text").fill("Magma rises.")
    page.keyboard.press("Control+Enter")
    expect(rows(page)).to_have_count(3)
    (item,) = server.examples(agentId=agent, status="active")
    assert (item["output"], item["review"]["reviewer"]) == ("Magma rises.", "reviewer-1")


def test_a_selection_is_decided_together_and_undone_together(page, server, agent, queue):
    page.keyboard.type("xjjxa")
    expect(toast(page)).to_contain_text("Approved 2 items.")
    assert statuses(server, agent) == ["active", "review", "active", "review"]
    button(toast(page), "Undo").click()
    expect(rows(page)).to_have_count(4)

    page.keyboard.type("Xr")
    expect(dialog(page)).to_contain_text("Reject 4 items?")
    page.keyboard.press("Enter")  # the focus is on Cancel
    assert statuses(server, agent) == ["review"] * 4
    page.keyboard.press("r")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(toast(page)).to_contain_text("Rejected 4 items.")
    expect(page.get_by_text("Nothing waits for review")).to_be_visible()
    page.keyboard.press("u")
    expect(rows(page)).to_have_count(4)


def test_the_focus_stays_in_the_list_and_on_the_button_as_items_go(page, server, agent, queue):
    rows(page).first.get_by_role("button").focus()
    page.keyboard.press("a")
    page.keyboard.press("ArrowDown")
    expect(in_hand(page)).to_contain_text("mortgages")
    button(page, "Approve").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    eventually(lambda: statuses(server, agent) == ["active", "review", "active", "active"])


def test_a_conflict_is_shown_side_by_side_and_either_side_can_go(page, server, agent):
    for currency in ("dollars", "euros"):
        server.teach(agentId=agent, instruction=f"Show amounts in {currency}, with two decimals.")
    page.goto(f"/review?tab=conflicts&agentId={agent}")
    expect(card(page, "Newer")).to_contain_text("euros")
    expect(card(page, "Older")).to_contain_text("dollars")

    for key, kept in [("o", ["euros,"]), ("r", ["dollars,"]), ("a", ["euros,", "dollars,"])]:
        page.keyboard.press(key)
        expect(toast(page)).to_contain_text("Approved" if key == "a" else "Rejected")
        expect(page.get_by_text("No conflicts")).to_be_visible()
        assert [item["content"].split()[3] for item in server.examples(agentId=agent, status="active")] == kept
        page.keyboard.press("u")
        expect(rows(page)).to_have_count(1)


def test_the_guards_suspects_are_in_quarantine_and_the_overview_leads_there(page, server, agent):
    def report(start, success):
        unlearned = {"agentId": agent, "score": None, "success": success, "cost": {"durationMs": 0}}
        server.publish(TASKS, *(task(number, **unlearned) for number in range(start, start + 200)))

    report(1000, True)
    publish(server, agent, 9, 6)
    report(2000, False)
    page.goto("/")
    notice = card(page, "What holds learning back").locator(".notice", has_text=f"{agent}: Learning is paused")
    notice.get_by_role("link", name="See the quarantine").click()
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("Suspect")

    page.keyboard.press("r")
    expect(toast(page)).to_contain_text("Rejected 1 item.")
    assert statuses(server, agent) == ["retired", "review"]
