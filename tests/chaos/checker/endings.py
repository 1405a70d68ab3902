"""At rest, every task must have ended as its outcome and its agent's limits demand."""

from collections import Counter
from typing import NamedTuple

from tests.chaos.checker import limits
from tests.chaos.checker.ledger import ADMITTED, LIVE, Agent
from tests.chaos.checker.sent import family, verdict

_ALLOWED = {"accept": LIVE, "review": ("candidate", "review"), "wait": ("candidate",), "refuse": ()}


class Ending(NamedTuple):
    agent: Agent
    key: str
    status: str
    reason: str | None  # a candidate's is what it waits for

    @property
    def item(self):
        return self.agent.items.get(self.key)


def endings(sent, fold, records, now):
    """The ending of each task that the ledger received."""
    scoped, found = {agent for agent, scope, _ in sent.tasks() if scope}, {}
    for agent in fold.agents.values():
        for key, origin in agent.origins.items():
            status, reason = agent.ending(key)
            if status == "candidate" and key not in agent.wanted:
                reason = limits.wait(agent, agent.items[key], sent.policy(agent.id), agent.id in scoped, now)
            if origin in records and records[origin].completes_task:
                found[records[origin].task] = Ending(agent, key, status, reason)
    return found


def tasks(sent, ended, content):
    payloads = sent.tasks()
    crowds = Counter(agent for agent, _, _ in payloads)
    had_items = Counter(family(payloads[task]) for task, ending in ended.items() if ending.item)
    for task, ending in ended.items():
        payload, policy, item = payloads[task], sent.policy(task[0]), ending.item
        outcome = payload.get("outcome") or {}
        success, score = outcome.get("success"), outcome.get("score")
        judged = verdict(success, score, policy)
        if ending.status == "candidate" and ending.reason is None:
            yield "undone", f"{task} waits, and nothing holds it back"
        elif ending.status in LIVE:
            text = content.get(item["text"])
            if ending.status not in _ALLOWED[judged] or (item["verified"], item["score"]) != (bool(success), score):
                yield "wrong", f"{task} is {ending.status}, scored {item['score']}; its outcome is {success, score}"
            if text and (text["prompt"], text["output"]) != (payload["prompt"], payload["output"]):
                yield "wrong", f"{task} has a text that is not its first payload's"
        elif judged != "refuse":
            excuses = {
                "duplicate": had_items[family(payload)] > bool(item),
                "pool-full": crowds[task[0]] > policy["poolSize"],
            }
            if not excuses.get(ending.reason):
                yield "lost", f"{task} is {ending.status} as {ending.reason}; its outcome is {success, score}"


def items(sent, fold, content):
    for agent in fold.agents.values():
        waiting, size = len(agent.having("candidate")), sent.policy(agent.id)["poolSize"]
        if waiting > size:
            yield "limit", f"{agent.id}: {waiting} candidates in a pool of {size}"
        for item in agent.having(*LIVE):
            for part in ("text", "vector") if item["status"] in ADMITTED else ("text",):
                if not content.get(item[part]):
                    yield "lost", f"{agent.id}: the {part} of item {item['id']} is not in vitto.content"
