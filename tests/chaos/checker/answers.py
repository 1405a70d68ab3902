"""Each worker's answers must equal what the input and the checker's own fold give, and so each other's."""

from collections import Counter
from typing import NamedTuple

from tests.chaos.checker.delivery import compare_counts
from tests.chaos.checker.ledger import LIVE, SELF_LEARNED, grade, is_unvouched, windows
from tests.chaos.checker.sent import TASKS

_STATEMENTS = {"knowledge": "knowledge", "patterns": "pattern", "memories": "memory"}


class Answers(NamedTuple):
    """One worker's replies over HTTP."""

    stats: dict
    agents: list[dict]
    items: list[dict]
    fates: dict[tuple, dict | None]  # of a sample of the tasks; None for a 404
    marks: set[str]  # those in any of its answers
    differences: list[dict]  # between its state and its own fresh fold


def compare(worker, answers, evidence, fold, ended):
    yield from compare_counts(worker, answers.stats["events"], evidence.sent)
    yield from _agents(worker, answers.agents, evidence, fold)
    yield from _items(worker, answers.items, evidence.content, fold)
    yield from _fates(worker, answers.fates, evidence.sent, ended)
    for difference in answers.differences:
        yield "disagreement", f"{worker} differs from its own fresh fold: {difference}"


def _agents(worker, views, evidence, fold):
    attempted = {record.task for record in evidence.sent.events().values() if record.topic == TASKS}
    tasks, expected = Counter(agent for agent, _, _ in attempted), {}  # the load may end before one is completed
    for agent in fold.agents.values():
        if not agent.id or agent.id in evidence.sent.deleted:
            continue  # skills and unreadable records are filed under no agent
        active, (hour, day) = agent.having("active"), windows(evidence.now)
        expected[agent.id] = {
            "tasks": tasks[agent.id],
            "rate": {"hour": agent.places[hour], "day": agent.places[day]},
            "corpus": {
                "active": len(active),
                **{name: sum(item["kind"] == kind for item in active) for name, kind in _STATEMENTS.items()},
                "selfLearned": sum(map(is_unvouched, active)),
                "review": len(agent.having("review")),
                "candidates": sum(item["source"] == SELF_LEARNED for item in agent.having("candidate")),
            },
        }
    yield from _differences(f"{worker}, agent", views, "agentId", expected)
    shown = {view["agentId"]: view for view in views}
    for agent, changes in evidence.sent.configured.items():
        view, policy = shown.get(agent, {}), evidence.sent.policy(agent, replayed=True)
        if view.get("description") != changes["description"] or not policy.items() <= view["policy"].items():
            yield "lost", f"{worker} doesn't show {agent} as it was configured and replayed"


def _items(worker, views, content, fold):
    expected = {}
    for agent in fold.agents.values():
        for item in agent.items.values():
            if item["reason"] == "erased":
                continue
            view = {name: item[name] for name in ("kind", "status", "source", "scope", "topic", "approved")}
            if item["status"] in LIVE:
                text = content.get(item["text"]) or {}
                names = {"prompt": "prompt", "output": "output"} if item["kind"] == "example" else {"content": "prompt"}
                view |= {name: text.get(part) for name, part in names.items()}
            if item["status"] != "candidate":
                view["reason"] = item["reason"]
            about = {"agentId": item["author"] or agent.id, "taskId": item["task_id"], "score": grade(item)}
            expected[item["id"]] = view | about
    yield from _differences(f"{worker}, item", views, "id", expected)


def _fates(worker, fates, sent, ended):
    acknowledged = sent.tasks()
    for task, fate in fates.items():
        if task not in acknowledged:
            if fate:
                yield "phantom", f"{worker} has a fate for the aborted task {task}"
        elif sent.is_erased(acknowledged[task]):
            if (fate and fate["reason"]) != (None if task[0] in sent.deleted else "erased"):
                yield "leak", f"{worker}, fate of the erased {task}: {fate}"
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
