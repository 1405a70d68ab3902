"""What the free places at the gate are spent on. Which candidates get them is for `coverage` to say."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from heapq import merge
from itertools import islice

from vitto.curation.agent import OFFERS_A_DAY, Agent
from vitto.curation.corpus import Lane, Stage
from vitto.curation.windows import DAY, HOUR
from vitto.schemas.items import Item

_A_REAL_CHOICE = 5 * OFFERS_A_DAY
_NEWS = 8  # within an hour, the pool is weighed again once one in this many candidates is new


def choose(agent: Agent, most: int) -> list[Item]:
    """Candidates that have somewhere to go, the highest scores first, taken from each scope in turn."""
    if not (most := min(most, agent.openings)):
        return []
    return _in_turn(agent, agent.places, lambda lanes: _best_first(agent, lanes), most)


def offers(agent: Agent) -> list[Item]:
    """Candidates that a cap holds back, as many as are due to go to a person.

    On an agent's first day that waits until there are some to choose from.
    """
    if not (agent.openings and (most := min(agent.offers_left, agent.openings))):
        return []
    pool = agent.corpus.pool
    held = sum(len(ranks) for lane, ranks in pool.items() if agent.may_offer(lane)) + OFFERS_A_DAY - agent.offers_left
    if agent.now // DAY == agent.profile.first_day and held < _A_REAL_CHOICE:
        return []
    return _in_turn(agent, agent.may_offer, lambda lanes: by_rank(agent, lanes), most)


def contested_scopes(agent: Agent) -> list[str | None]:
    """Those where it is time to ask if a candidate that a cap holds back is clearly better than an example."""
    corpus, profile = agent.corpus, agent.profile
    if not agent.openings or corpus.past_the_cap[Stage.CHALLENGING]:
        return []
    news, is_later = profile.items_added - profile.weighed.serial, agent.now // HOUR > profile.weighed_hour
    if news * _NEWS < corpus.pool_size and not (is_later and (news or not profile.weighed.whole)):
        return []
    return _turns(
        agent, {lane.scope for lane in corpus.pool if corpus.unvouched[lane.scope] and agent.holds_back(lane)}
    )


def is_a_choice(agent: Agent) -> bool:
    """Whether more candidates could go to the gate than there is room for."""
    sizes = {lane: len(ranks) for lane, ranks in agent.corpus.pool.items() if agent.places(lane)}
    counted = Counter[str | None]()
    for lane, size in sizes.items():
        counted[lane.scope] += 0 if lane.trusted or agent.needs_review(lane) else size
    return (
        sum(sizes.values()) > agent.windows.free_places(agent.policy)
        or any(size > agent.places(lane) for lane, size in sizes.items())
        or any(count > max(agent.unpromised_room(scope), 0) for scope, count in counted.items())
    )


def by_rank(agent: Agent, lanes: list[Lane]) -> Iterator[Item]:
    corpus = agent.corpus
    return (corpus.items[item_id] for _, _, item_id in merge(*(corpus.pool[lane] for lane in lanes)))


def _in_turn(
    agent: Agent, is_open: Callable[[Lane], object], order: Callable[[list[Lane]], Iterator[Item]], most: int
) -> list[Item]:
    lanes: dict[str | None, list[Lane]] = {}
    for lane in filter(is_open, agent.corpus.pool):
        lanes.setdefault(lane.scope, []).append(lane)
    turns = deque(order(lanes[scope]) for scope in _turns(agent, set(lanes)))
    chosen: list[Item] = []
    while turns and len(chosen) < most:
        turn = turns.popleft()
        if (item := next(turn, None)) is not None:
            chosen.append(item)
            turns.append(turn)
    return chosen


def _turns(agent: Agent, scopes: set[str | None]) -> list[str | None]:
    last = agent.windows.last_scope or ""
    return sorted(scopes, key=lambda scope: ((scope or "") <= last, scope or ""))


def _best_first(agent: Agent, lanes: list[Lane]) -> Iterator[Item]:
    """One scope's candidates, as far as its caps have room for them."""
    corpus = agent.corpus
    room = agent.unpromised_room(lanes[0].scope)
    for _, _, item_id in merge(*(islice(corpus.pool[lane], agent.places(lane)) for lane in lanes)):
        item = corpus.items[item_id]
        if not ((lane := corpus.lane(item)).trusted or agent.needs_review(lane)):
            if room <= 0:
                continue
            room -= 1
        yield item
