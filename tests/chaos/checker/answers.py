"""Each worker's answers must equal what the input and the checker's own fold give, and so each other's."""

from collections import Counter
from typing import NamedTuple

from tests.chaos.checker.delivery import compare_counts
from tests.chaos.checker.ledger import LIVE, SELF_LEARNED, windows
from tests.chaos.checker.sent import TASKS

_STATEMENTS = {"knowledge": "knowledge", "patterns": "pattern", "memories": "memory"}


class Answers(NamedTuple):
    """One worker's replies over HTTP."""

    events: dict
    agents: list[dict]
    items: list[dict]
    fates: dict[tuple, dict | None]  # of a sample of the tasks; None for a 404


def compare(worker, answers, evidence, fold, ended):
    yield from compare_counts(worker, answers.events, evidence.sent)
    yield from _agents(worker, answers.agents, evidence, fold)
    yield from _items(worker, answers.items, evidence.content, fold)
    yield from _fates(worker, answers.fates, evidence.sent, ended)


def _agents(worker, views, evidence, fold):
    attempted = {record.task for record in evidence.sent.events().values() if record.topic == TASKS}
    tasks, expected = Counter(agent for agent, _, _ in attempted), {}  # the load may end before one is completed
    for agent in fold.agents.values():
        if not agent.id:
            continue  # unreadable records are filed under no agent
        active, (hour, day) = agent.having("active"), windows(evidence.now)
        expected[agent.id] = {
            "tasks": tasks[agent.id],
            "rate": {"hour": agent.places[hour], "day": agent.places[day]},
            "corpus": {
                "active": len(active),
                **{name: sum(item.get("kind") == kind for item in active) for name, kind in _STATEMENTS.items()},
                "selfLearned": sum(item["source"] == SELF_LEARNED for item in active),
                "review": len(agent.having("review")),
                "candidates": len(agent.having("candidate")),
            },
        }
    yield from _differences(f"{worker}, agent", views, "agentId", expected)


def _items(worker, views, content, fold):
    expected = {}
    for agent in fold.agents.values():
        for item in agent.items.values():
            view = {name: item[name] for name in ("status", "source", "scope", "topic", "score")}
            if item["status"] in LIVE:
                text = content.get(item["text"]) or {}
                view |= {"prompt": text.get("prompt"), "output": text.get("output")}
            if item["status"] != "candidate":
                view["reason"] = item["reason"]
            expected[item["id"]] = view | {"agentId": agent.id, "taskId": item["task_id"]}
    yield from _differences(f"{worker}, item", views, "id", expected)


def _fates(worker, fates, sent, ended):
    acknowledged = sent.tasks()
    for task, fate in fates.items():
        if task not in acknowledged:
            if fate:
                yield "phantom", f"{worker} has a fate for the aborted task {task}"
        elif fate is None:
            yield "lost", f"{worker} has no fate for {task}"
        else:
            given, ending = (fate["status"], fate["reason"], fate["itemId"]), ended.get(task)
            due = ending and (ending.status, ending.reason, ending.item and ending.key)
            if given != due:
                yield "disagreement", f"{worker}, fate of {task}: {given}, not {due}"


def _differences(what, views, id_field, expected):
    listed = Counter(view[id_field] for view in views)
    for name in sorted(listed.keys() | expected.keys()):
        if listed[name] != (name in expected):
            yield "disagreement", f"{what} {name}: listed {listed[name]} times, not {int(name in expected)}"
    for view in views:
        due = expected.get(view[id_field], {})
        if wrong := [f"{name} is {view[name]}, not {value}" for name, value in due.items() if view[name] != value]:
            yield "disagreement", f"{what} {view[id_field]}: {'; '.join(wrong)}"
