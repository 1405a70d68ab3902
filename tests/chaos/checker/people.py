"""What people asked for holds: their corrections, reviews, replays and erasures."""

import json

from tests.chaos.checker.ledger import ADMITTED, LIVE
from tests.chaos.checker.sent import family, marks


def corrections(sent, ended, families, content):
    """A rejection bans a prompt's twins, and so their corrections."""
    rejected = sent.rejected()
    for task, payload in sent.tasks().items():
        output, ending = (payload.get("outcome") or {}).get("correction"), ended.get(task)
        if not (output and ending) or sent.is_erased(payload):
            continue
        kin = families[family(payload)]
        items = [item for item in kin if item["origin"] == ending.key]
        if len(items) != 1:
            yield "doubled" if items else "lost", f"the correction of {task} has {len(items)} items"
        elif items[0]["status"] in ADMITTED:
            text = content.get(items[0]["text"]) or {}
            if (text.get("prompt"), text.get("output")) != (payload["prompt"], output):
                yield "wrong", f"the correction of {task} has a text that is not its own"
        elif items[0]["reason"] != "withdrawn" or rejected.isdisjoint(item["id"] for item in kin):
            yield "lost", f"the correction of {task} is {items[0]['status']} as {items[0]['reason']}"


def reviews(sent, fold):
    """An attempt that was never confirmed may have taken effect or not, but never twice."""
    for (reviewer, item_id, decision), times in fold.rulings.items():
        if reviewer not in sent.reviews or sent.reviews[reviewer].decision != decision:
            yield "phantom", f"{reviewer} never asked to {decision} {item_id}"
        elif times > 1:
            yield "doubled", f"{reviewer} ruled on {item_id} {times} times"
    for reviewer in sent.confirmed_reviews:
        agent, item_id, decision = sent.reviews[reviewer]
        item = fold.agents[agent].items[item_id]
        if not any(name == reviewer for name, _, _ in fold.rulings):
            yield "lost", f"{reviewer}'s decision to {decision} {item_id} was confirmed, and is not in the ledger"
        elif item["status"] in LIVE and (decision == "reject" or not item["approved"]):
            yield "lost", f"{reviewer}'s decision to {decision} {item_id} no longer holds: it is {item['status']}"


def replays(sent, fold):
    """A request that was sent again may have started a second replay."""
    for agent, replay in sent.replays.items():
        switches = fold.agents[agent].switches.total()
        if replay["status"] != "done":
            yield "lost", f"the replay of {agent} is {replay['status']}: {replay['notices']}"
        elif not 1 <= switches <= sent.replay_attempts[agent]:
            yield "doubled" if switches else "lost", f"{agent} was switched {switches} times"


def erasures(sent, fold, content, answers):
    yield from (("leak", leak) for leak in sent.leaks)
    places = {worker: its.marks for worker, its in answers.items()} | {"vitto.content": marks(json.dumps(content))}
    for place, found in places.items():
        for mark in sorted(found & sent.erased):
            yield "leak", f"{place} still has {mark}"
    for agent in sent.deleted ^ {agent.id for agent in fold.agents.values() if agent.deleted}:
        yield ("lost", f"{agent} was not deleted") if agent in sent.deleted else ("phantom", f"{agent} was deleted")
