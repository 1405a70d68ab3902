"""Which candidates get the free places at the gate."""

from collections import deque
from collections.abc import Iterator
from heapq import merge
from itertools import islice

from vitto.curation.agent import Agent
from vitto.curation.corpus import Lane
from vitto.schemas.items import Item


def choose(agent: Agent, most: int) -> list[Item]:
    """The best candidates that have somewhere to go, taken from each scope in turn."""
    most = min(most, agent.seats, agent.windows.free_places(agent.policy))
    if not most:
        return []
    lanes: dict[str, list[Lane]] = {}
    for lane in agent.corpus.pool:
        if agent.places(lane):
            lanes.setdefault(lane.scope or "", []).append(lane)
    last = agent.windows.last_scope or ""
    order = sorted(lanes, key=lambda scope: (scope <= last, scope))
    turns = deque(_best_first(agent, lanes[scope]) for scope in order)
    chosen: list[Item] = []
    while turns and len(chosen) < most:
        turn = turns.popleft()
        if (item := next(turn, None)) is not None:
            chosen.append(item)
            turns.append(turn)
    return chosen


def _best_first(agent: Agent, lanes: list[Lane]) -> Iterator[Item]:
    """One scope's candidates, as far as its caps have room for them."""
    corpus = agent.corpus
    room = agent.unpromised_room(lanes[0].scope)
    for _, _, item_id in merge(*(islice(corpus.pool[lane], agent.places(lane)) for lane in lanes)):
        item = corpus.items[item_id]
        if not agent.needs_review(corpus.lane(item)):
            if room <= 0:
                continue
            room -= 1
        yield item
