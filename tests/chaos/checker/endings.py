"""At rest, every task must have ended as its outcome and its agent's limits demand."""

from collections import Counter, defaultdict
from typing import NamedTuple

from tests.chaos.checker import limits
from tests.chaos.checker.ledger import ADMITTED, LIVE, SELF_LEARNED, Agent, grade
from tests.chaos.checker.sent import family, verdict, worth

_ALLOWED = {"accept": LIVE, "review": ("candidate", "review"), "wait": ("candidate",), "refuse": ()}


class Ending(NamedTuple):
    agent: Agent
    key: str
    status: str
    reason: str | None  # a candidate's is what it waits for

    @property
    def item(self):
        return self.agent.items.get(self.key)


def endings(sent, fold, records, has_judge, now):
    """The ending of each task that the ledger received."""
    scoped, found = {agent for agent, scope, _ in sent.tasks() if scope}, {}
    for agent in fold.agents.values():
        for key, origin in agent.origins.items():
            status, reason = agent.ending(key)
            if status == "candidate" and key not in agent.wanted:
                policy = sent.policy(agent.id, replayed=True)
                reason = limits.wait(agent, agent.items[key], policy, agent.id in scoped, has_judge, now)
            if origin in records and records[origin].completes_task:
                found[records[origin].task] = Ending(agent, key, status, reason)
    return found


def kin(fold, records):
    """The items that each family of twins has had: its tasks' own, and their corrections."""
    found = defaultdict(list)
    for agent in fold.agents.values():
        for item in agent.items.values():
            if record := records.get(agent.origins.get(item["origin"] or item["id"])):
                found[family(record.value)].append(item)
    return found


def tasks(sent, ended, families, content, has_judge):
    payloads, rejected = sent.tasks(), sent.rejected()
    crowds = Counter(agent for agent, _, _ in payloads)
    for task, ending in ended.items():
        payload, policy = payloads[task], sent.policy(task[0])
        outcome = payload.get("outcome") or {}
        success, score = outcome.get("success"), outcome.get("score")
        if sent.is_erased(payload):
            if ending.status in LIVE:
                yield "leak", f"{task} was erased, and is {ending.status}"
        elif ending.status == "candidate" and ending.reason is None:
            yield "undone", f"{task} waits, and nothing holds it back"
        elif ending.status in LIVE:
            faults = _contradictions(ending.item, payload, success, score, policy, content, has_judge)
            yield from (("wrong", f"{task} is {ending.status}, {fault}") for fault in faults)
        elif verdict(success, score, policy) != "refuse":
            others = [item for item in families[family(payload)] if item is not ending.item]
            excuses = {
                "duplicate": others,
                "echo": others,
                "superseded": any(item["approved"] or item["source"] == "correction" for item in others),
                "withdrawn": any(item["id"] in rejected for item in families[family(payload)]),
                "pool-full": crowds[task[0]] > policy["poolSize"],
                "low-score": has_judge and worth(payload["output"]) < policy["reviewScore"],
            }
            if not excuses.get(ending.reason):
                yield "lost", f"{task} is {ending.status} as {ending.reason}; its outcome is {success, score}"


def _contradictions(item, payload, success, score, policy, content, has_judge):
    text, judgement = content.get(item["text"]), item["judgement"]
    judged = verdict(success if success is not None else has_judge or None, grade(item), policy)
    allowed = LIVE if item["approved"] and judged != "refuse" else _ALLOWED[judged]
    if item["status"] not in allowed or (item["verified"], item["score"]) != (bool(success), score):
        yield f"scored {item['score']}; its outcome is {success, score}"
    if text and (text["prompt"], text["output"]) != (payload["prompt"], payload["output"]):
        yield "with a text that is not its first payload's"
    if judgement and judgement["score"] != worth(payload["output"]):
        yield f"with a verdict of {judgement['score']}, which the judge never gave"
    if has_judge and not judgement and item["status"] == "active" and not item["approved"]:
        yield "and was never judged"


def items(sent, fold, content, now):
    """While the judge is behind, a candidate that the rates have a place for needs none in the pool."""
    for agent in fold.agents.values():
        pooled = (item for item in agent.having("candidate") if item["source"] == SELF_LEARNED)
        trials, policy = [bool(item["trial"]) for item in pooled], sent.policy(agent.id)
        waiting, size = trials.count(False), policy["poolSize"]
        if waiting > size + any(trials) * limits.free_places(agent, policy, now):
            yield "limit", f"{agent.id}: {waiting} candidates in a pool of {size}"
        for item in agent.having(*LIVE):
            for part in ("text", "vector") if item["status"] in ADMITTED else ("text",):
                if not content.get(item[part]):
                    yield "lost", f"{agent.id}: the {part} of item {item['id']} is not in vitto.content"
