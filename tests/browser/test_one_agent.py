"""An agent's page, and what can be done from it."""

import re

from playwright.sync_api import expect

from tests.browser.screen import button, card, dialog, publish, tile, toast
from tests.events import TASKS, question, task


def view(server, agent):
    return server.get(f"/ai-api/platform/agents/{agent}")


def test_it_shows_the_caps_the_rates_the_funnel_and_what_holds_it_back(page, server, agent):
    server.configure(agent, policy={"maxSelfLearnedShare": None, "starterAllowance": 2, "perHour": 10})
    publish(server, agent, 9, 9, 9, topic="nature")
    publish(server, agent, 9, start=3, outcome={"success": False})
    page.goto(f"/agents/{agent}")

    expect(card(page, "What holds learning back")).to_contain_text("raise maxSelfLearnedShare")
    expect(card(page, "By source")).to_contain_text("2 / 2")
    expect(card(page, "By topic")).to_contain_text("nature")
    expect(tile(page, "Success rate")).to_have_text("75%")
    expect(tile(page, "Places this hour")).to_have_text(f"{view(server, agent)['rate']['hour']} / 10")
    funnel = card(page, "From events to examples")
    expect(funnel.locator(".funnel-count")).to_have_text(["4", "4", "3", "2", "2", "2", "2", "2"])
    funnel.get_by_text("Usable").click()
    expect(funnel.get_by_text("Its outcome is a failure.")).to_be_visible()

    card(page, "Success rate").get_by_role("group").focus()
    expect(page.locator(".tooltip")).to_contain_text("75.0%")
    page.get_by_label("Explain a task by its id").fill("t3")
    page.keyboard.press("Enter")
    expect(card(dialog(page), "Checks")).to_contain_text("Filters: failed")


def test_it_shows_the_lift_and_the_items_that_go_with_success_and_failure(page, server, agent):
    server.configure(agent, policy={"holdoutShare": 0.5})
    publish(server, agent, 9)
    server.teach(agentId=agent, prompt=question(1), output="A bad lesson.")
    tasks = []
    for number in range(100, 180):
        prompt = question(int(number % 8 == 0))
        examples = server.context(agent, prompt, taskId=f"t{number}", k=1)["examples"]
        success = any(example["taskId"] for example in examples)
        tasks.append(task(number, agentId=agent, score=None, success=success, cost={"durationMs": 0}))
    server.publish(TASKS, *tasks)
    page.goto(f"/agents/{agent}")

    expect(card(page, "Most helpful")).to_contain_text(question(0))
    expect(card(page, "Least helpful")).to_contain_text("A bad lesson.")
    lift = view(server, agent)["lift"]
    expect(card(page, "Lift")).to_contain_text(f"95% interval: +{100 * lift['low']:.1f} to +{100 * lift['high']:.1f}")
    expect(card(page, "Lift")).to_contain_text("It helps")


def test_a_scope_narrows_the_page_and_survives_a_reload(page, server, agent):
    publish(server, agent, 9, 9, scope="north")
    publish(server, agent, 9, start=2, scope="south")
    page.goto(f"/agents/{agent}")
    expect(tile(page, "Items served")).to_have_text("3")
    page.get_by_label("Scope", exact=True).select_option("south")
    page.reload()
    expect(tile(page, "Items served")).to_have_text("1")
    expect(card(page, "Caps")).to_contain_text("Of 1 example in south")


def test_the_switch_the_policy_and_the_profile_are_saved(page, server, agent):
    page.goto(f"/agents/{agent}?tab=settings")
    page.get_by_role("switch", name="Self-learning").click()
    expect(toast(page)).to_contain_text("Self-learning is off.")
    page.get_by_label("Duplicate threshold").clear()
    page.keyboard.type("0.805")
    button(page, "Put back 10").click()
    button(page, "Save the policy").click()
    expect(toast(page)).to_contain_text("The policy is saved.")
    page.get_by_label("Specializations").fill("geology, baking")
    page.keyboard.press("Enter")
    expect(toast(page)).to_contain_text("The profile is saved.")

    saved = view(server, agent)
    assert (saved["selfLearningEnabled"], saved["specializations"]) == (False, ["geology", "baking"])
    assert [saved["policy"][key] for key in ("duplicateThreshold", "perHour", "perDay")] == [0.805, 10, 10**6]


def test_teach_train_test_and_extract(page, server, agent):
    server.configure(agent, model="judge")
    for number, prompt in enumerate(["Count the open tickets.", "Count the tickets that were closed last week."]):
        publish(server, agent, 9, start=number, prompt=prompt)
    page.goto(f"/agents/{agent}")

    def run(name, verb, said, **fields):
        button(page, name).click()
        for label, text in fields.items():
            dialog(page).get_by_label(label, exact=True).fill(text)
        button(dialog(page), verb).click()
        expect(dialog(page).get_by_role("status")).to_contain_text(said)
        page.keyboard.press("Enter")
        expect(button(page, name)).to_be_focused()

    run("Teach", "Teach", "Answer in one line", Instruction="Answer in one line.")
    run("Train", "Train", "It is trained.")
    run("Test", "Run the test", "It deserves 9.", Prompt="Say when you are done.")
    run("Extract patterns", "Extract", "When you count rows")
    expect(tile(page, "Items served")).to_have_text("4")
    page.get_by_role("link", name="Tests").click()
    expect(card(page, "Prompt")).to_contain_text("Say when you are done.")
    page.goto(f"/patterns?agentId={agent}&q=counting+records")
    expect(page.get_by_role("table")).to_contain_text("When you count rows")


def test_deleting_takes_the_agents_id(page, server, agent):
    page.goto(f"/agents/{agent}?tab=settings")
    button(page, "Delete").click()
    page.keyboard.type("another\n")
    expect(dialog(page).get_by_role("alert")).to_contain_text(f"That is not {agent}")
    dialog(page).get_by_role("textbox").fill(agent)
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/agents$"))
    page.goto(f"/agents/{agent}")
    expect(page.get_by_role("alert")).to_contain_text("There is no agent")
