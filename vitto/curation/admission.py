"""A chosen candidate goes through the gate. Every limit is checked here, at the moment it counts."""

from vitto.curation.draft import Draft
from vitto.schemas.commands import Examined
from vitto.schemas.facts import ItemAmended, ItemDeferred, ItemMoved, PlaceTaken, TrialScheduled
from vitto.schemas.items import ADMITTED, Item, Trial


def admit(draft: Draft, examined: Examined) -> None:
    """A candidate that must still wait stays in the pool, and is examined again in its turn."""
    agent = draft.agent
    if examined.revision != agent.profile.revision:
        return  # an item admitted since then has not been compared
    for finding in examined.findings:
        items = agent.corpus.items
        item = items.get(finding.item_id)
        if item is None or item.status != "candidate" or item.trial:
            continue
        lane = agent.corpus.lane(item)
        if finding.vector is None:
            draft.drop(item, "text-expired")
        elif any(twin in items and items[twin].status in ADMITTED for twin in finding.twins):
            draft.drop(item, "duplicate")
        elif finding.objection == "vetoed":
            draft.drop(item, "vetoed")
        elif twin := next((twin for twin in finding.twins if twin in agent.corpus.on_trial), None):
            draft.record_item(ItemDeferred(item.id, twin))  # if the twin fails, this one may be the good one
        elif agent.wait(lane) is None:
            vector = draft.store(f"{item.id}/vector", finding.vector)
            draft.record(PlaceTaken(item.scope))
            if finding.follow_ups:
                draft.record_item(ItemAmended(item.id, follow_ups=finding.follow_ups))
            if finding.objection:
                draft.record_item(ItemMoved(item.id, "review", finding.objection, vector))
            elif agent.needs_judge(item):
                draft.record_item(TrialScheduled(item.id, Trial(draft.now), vector))
            else:
                draft.record_item(ItemMoved(item.id, agent.destination(lane), None, vector))


def release(draft: Draft, item: Item) -> None:
    """A better score takes an example out of review. It has had its place and its duplicate check."""
    agent = draft.agent
    if item.reason != "plugin-error":  # no score speaks for an admission hook
        held = agent.barred(agent.corpus.lane(item)) or agent.needs_judge(item)
        draft.record_item(ItemMoved(item.id, "candidate" if held else "active"))
