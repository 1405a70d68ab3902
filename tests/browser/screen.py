"""Finds things on a page as a person does: by their role and their name."""

from tests.events import TASKS, task

PAGES = ["/", "/agents", "/review", "/corpus", "/patterns", "/memories", "/playground", "/replay", "/dead-letters"]


def button(where, name):
    return where.get_by_role("button", name=name, exact=True)


def card(page, name):
    return page.get_by_role("region", name=name, exact=True)


def tile(page, name):
    return page.locator(".tile", has=page.get_by_text(name, exact=True)).locator(".tile-value")


def dialog(page):
    """The one on top."""
    return page.get_by_role("dialog").last


def toast(page):
    return page.get_by_role("status", name="Last action")


def publish(server, agent, *scores, start=0, **fields):
    """A task for each score, which the scripted judge then gives it."""
    tasks = [
        task(number, agentId=agent, score=None, success=True, output=f"Answer {number}, worth {score}.") | fields
        for number, score in enumerate(scores, start)
    ]
    server.publish(TASKS, *tasks)
    server.settle()


def statuses(server, agent):
    """Of the agent's tasks that have an item, in their order."""
    items = [item for item in server.examples(agentId=agent) if item["taskId"]]
    return [item["status"] for item in sorted(items, key=lambda item: int(item["taskId"][1:]))]
