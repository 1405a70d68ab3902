"""The corpus and the memories, and an item's story."""

from playwright.sync_api import expect

from tests.browser.screen import button, card, dialog, publish, statuses, toast
from tests.events import DECISIONS, decision, question


def rows(page):
    return page.locator("tbody tr")


def test_a_search_goes_by_meaning_and_the_filters_survive_a_reload(page, server, agent):
    publish(server, agent, 9, 9, 6)
    server.teach(agentId=agent, instruction="Let the dough rest overnight.")
    page.goto(f"/corpus?agentId={agent}")
    expect(rows(page)).to_have_count(3)
    page.keyboard.type("/lava and eruptions")
    expect(page.get_by_role("columnheader", name="Match")).to_be_visible()
    expect(rows(page).first).to_contain_text("Explain volcanoes.")

    page.get_by_label("Search by meaning").fill("baking bread")
    page.get_by_label("Source").select_option("Taught")
    page.wait_for_url("**q=baking*")
    page.reload()
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("Let the dough rest")
    page.get_by_label("Status").select_option("Retired")
    expect(page.get_by_text("Nothing matches")).to_be_visible()


def test_memories_come_in_pages(page, server, agent):
    server.publish(DECISIONS, *(decision(agentId=agent, decisionId=n, question=question(n)) for n in range(60)))
    page.goto(f"/memories?agentId={agent}")
    button(page, "Next page").click()
    expect(rows(page)).to_have_count(10)
    page.reload()
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("51–60 of 60")
    button(page, "Previous page").click()
    expect(rows(page)).to_have_count(50)


def test_an_item_tells_its_story_and_can_be_retired_brought_back_and_erased(page, server, agent):
    publish(server, agent, 9)
    page.goto(f"/corpus?agentId={agent}")
    rows(page).get_by_text("Self-learned").click()
    page.reload()
    expect(card(dialog(page), "History")).to_contain_text("judge gave it 9.")

    button(page, "Retire").click()
    button(dialog(page), "Retire").click()
    expect(card(page, "History")).to_contain_text("admin rejected it.")
    assert statuses(server, agent) == ["retired"]
    button(page, "Undo").click()
    expect(button(page, "Retire")).to_be_visible()

    page.get_by_role("link", name="Open as a page").click()
    button(page, "Erase").click()
    page.keyboard.press("Escape")
    assert statuses(server, agent) == ["active"]
    button(page, "Erase").click()
    button(dialog(page), "Erase").click()
    expect(toast(page)).to_contain_text("Erased 1 item.")
    assert server.fate(agent, "t0")["reason"] == "erased"
    page.go_back()
    expect(page.get_by_role("alert")).to_contain_text("There is no item")


def test_a_subject_is_erased(page, server, agent):
    publish(server, agent, 9, 9, subject=f"customer-of-{agent}")
    page.goto(f"/corpus?agentId={agent}")
    button(page, "Erase a subject").click()
    page.keyboard.type(f"customer-of-{agent}\n")
    expect(toast(page)).to_contain_text("Erased 2 items.")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
