"""A chosen candidate goes through the gate. Every limit is checked here, at the moment it counts."""

from vitto.curation.draft import Draft
from vitto.schemas.facts import ItemMoved, PlaceTaken
from vitto.schemas.inbox import Examined
from vitto.schemas.items import ADMITTED


def admit(draft: Draft, examined: Examined) -> None:
    """A candidate that must still wait stays in the pool, and is examined again in its turn."""
    agent = draft.agent
    if examined.revision != agent.profile.revision:
        return  # an item admitted since then has not been compared
    for finding in examined.findings:
        items = agent.corpus.items
        item = items.get(finding.item_id)
        if item is None or item.status != "candidate":
            continue
        lane = agent.corpus.lane(item)
        if finding.vector is None:
            draft.drop(item, "text-expired")
        elif any(twin in items and items[twin].status in ADMITTED for twin in finding.twins):
            draft.drop(item, "duplicate")
        elif agent.wait(lane) is None:
            vector = draft.store(f"{item.id}/vector", finding.vector)
            draft.record(PlaceTaken(item.scope))
            draft.record_item(ItemMoved(item.id, "review" if agent.needs_review(lane) else "active", None, vector))
