"""A decision is one memory, and knowledge while it deserves to be. A skill is served in its latest version alone."""

from collections import defaultdict

from tests.chaos.checker.ledger import ADMITTED
from tests.chaos.checker.sent import SKILLS


def decisions(sent, fold, content):
    found, rejected = defaultdict(list), sent.rejected()
    for agent in fold.agents.values():
        for item in (item for item in agent.items.values() if item["decision_id"]):
            found[agent.id, item["scope"], item["decision_id"]].append(item)
    payloads = sent.decisions()
    for key, decision in payloads.items():
        is_confident = decision["confidence"] >= sent.policy(key[0])["decisionConfidence"]
        due = ["knowledge"] * (is_confident and decision.get("outcome", {}).get("success", False)) + ["memory"]
        if sent.is_erased(decision) or any(i["id"] in rejected and i["reason"] == "withdrawn" for i in found[key]):
            due = []
        admitted = [item for item in found[key] if item["status"] in ADMITTED]
        if (kinds := sorted(item["kind"] for item in admitted)) != due:
            yield "lost" if len(kinds) < len(due) else "wrong", f"the decision {key} is {kinds}, not {due}"
        if any(decision["question"] not in _text(item, content) for item in admitted):
            yield "wrong", f"the decision {key} has a text that is not its own"
    for key in found.keys() - payloads.keys():
        yield "phantom", f"nobody sent the decision {key}"


def skills(sent, fold, content):
    versions = sorted((r.value for r in sent.events().values() if r.topic == SKILLS), key=lambda skill: skill["time"])
    latest, served = {skill["skillId"]: skill for skill in versions}, defaultdict(list)
    for agent in fold.agents.values():
        for item in (item for item in agent.having("active") if item["skill_id"]):
            served[item["skill_id"]].append(_text(item, content))
    for name in latest.keys() | served.keys():
        if name not in latest:
            yield "phantom", f"nobody sent the skill {name}"
        elif len(served[name]) != 1:
            yield "doubled" if served[name] else "lost", f"the skill {name} is served {len(served[name])} times"
        elif latest[name]["content"] not in served[name][0]:
            yield "lost", f"the skill {name} is served, but not in its latest version"


def _text(item, content):
    return (content.get(item["text"]) or {}).get("prompt", "")
