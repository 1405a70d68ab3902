"""What holds everywhere: text stays text, and each page has its states, its colours and its keys."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser.chromium import loaded
from tests.browser.screen import PAGES, button, card, dialog, publish, tile
from tests.events import DECISIONS, TASKS, decision
from tests.harness import produce

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>[a](javascript:alert(3))'


def test_markup_in_events_stays_text(page, server):
    agent = f"a/b?c#d%20{MARKUP}"
    fields = {"prompt": MARKUP, "topic": MARKUP, "scope": MARKUP}
    publish(server, agent, 9, **fields)
    publish(server, agent, 6, start=1, **fields | {"prompt": "Style it.", "output": f"worth 6\n```\n{MARKUP}\n```"})
    server.publish(DECISIONS, decision(agentId=agent, question=MARKUP, scope=MARKUP))
    produce(server.kafka, TASKS, [MARKUP.encode()])
    (item,) = server.examples(agentId=agent, status="active", kind="example")

    its, text = f"?agentId={quote(agent, '')}", quote(MARKUP, "")
    paths = ["/", "/agents?q=img", f"/agents/{quote(agent, '')}", f"/items/{item['id']}", "/dead-letters"]
    paths += [f"/review{its}", f"/corpus{its}", f"/memories{its}", f"/playground{its}&prompt={text}&scope={text}"]
    for path in paths:
        page.goto(path)
        expect(page.locator("main :is(.card, .tiles)", has_text=MARKUP).first).to_be_attached()
        loaded(page)
        expect(page.locator("main :is(img, script, a[href^=javascript], [role=alert])")).to_have_count(0)


def test_the_policy_stops_markup_that_did_get_in(browser, server):
    with browser.new_page() as page:
        policy = page.goto(server.url).headers["content-security-policy"]
        assert page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }")
    assert "unsafe" not in policy
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))


@pytest.mark.parametrize("path", [*PAGES, "/agents/any", "/items/any"])
def test_a_page_shows_that_it_loads_then_its_error_and_recovers(page, agent, path):
    held = []
    page.route(lambda url: "/ai-api/" in url and not url.endswith("/caller"), lambda route: held.append(route))
    page.goto(f"{path}?agentId={agent}&prompt=Hi")
    expect(page.get_by_role("status", name="Loading").first).to_be_visible()

    problem = {"status": 503, "json": {"detail": "Kafka doesn't answer."}}
    page.route(lambda url: "/ai-api/" in url, lambda route: route.fulfill(**problem))
    for route in held:
        route.fulfill(**problem)
    failed = page.get_by_role("alert").filter(has_text="Kafka doesn't answer.")
    expect(failed.first).to_be_visible()

    page.unroute_all()
    button(failed.first, "Try again").click()
    expect(failed).to_have_count(0)


def test_the_overview_follows_events_as_they_come(page, server, agent):
    page.goto("/")
    expect(page.locator(".connection")).to_contain_text("Live")
    publish(server, agent, 9, prompt="What is the boiling point of water?")
    expect(card(page, "Live feed").get_by_role("listitem").first).to_contain_text("boiling point")
    stats = server.settle()
    expect(tile(page, "Items served")).to_have_text(str(stats["corpus"]["active"]))
    expect(tile(page, "Spent today")).not_to_have_text("$0.00 / $5.00")
    expect(tile(page, "Lag")).to_have_text("0")
    expect(card(page, "Learning over time").locator(".bar").first).to_be_visible()


def test_the_agents_are_found_and_ordered(page, server, agent):
    publish(server, f"{agent}-busy", 9)
    page.goto(f"/agents?q={agent}")
    names = page.locator("tbody a")
    expect(names).to_have_text([f"{agent}-busy", agent])
    page.get_by_role("button", name="Agent").click()
    expect(names).to_have_text([agent, f"{agent}-busy"])


def test_it_follows_the_systems_colours(page):
    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return sum(map(int, colour.removeprefix("rgb(").rstrip(")").split(","))) / 3

    page.goto("/")
    light = brightness()
    page.emulate_media(color_scheme="dark")
    assert brightness() < 50 < 200 < light


def test_no_page_is_wider_than_a_phone(page, server, agent):
    publish(server, agent, 9, 6, output=f"worth 6 {'x' * 300}")
    page.set_viewport_size({"width": 360, "height": 740})
    for path in [*PAGES, f"/agents/{agent}", f"/agents/{agent}?tab=settings"]:
        page.goto(path)
        loaded(page)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
    button(page, "Menu").click()
    page.get_by_role("link", name="Patterns").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Patterns")


def test_the_keyboard_leads_everywhere(page, agent):
    page.goto("/")
    loaded(page)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the page")).to_be_focused()
    for key, path in zip("oarctmpyd", PAGES, strict=True):
        page.keyboard.type(f"g{key}")
        expect(page).to_have_url(path)
    expect(page.get_by_role("main")).to_be_focused()

    page.keyboard.press("?")
    expect(dialog(page)).to_contain_text("Edit, then approve")
    page.keyboard.press("Escape")
    page.keyboard.press("Control+k")
    page.keyboard.type(agent)
    expect(page.get_by_role("option", name=agent, exact=True)).to_be_visible()
    page.keyboard.press("Enter")
    expect(page).to_have_title(f"{agent} · Vitto")
    page.go_back()
    expect(page).to_have_title("Dead letters · Vitto")
