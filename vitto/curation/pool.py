"""The bounded pool: a sample of recent traffic, whose cost doesn't grow with the traffic."""

from enum import Enum, auto

from vitto.curation.agent import Agent
from vitto.curation.corpus import Lane
from vitto.curation.windows import DAY, HOUR


class Entry(Enum):
    FREE = auto()
    DISPLACING = auto()
    REFUSED = auto()


def entry(agent: Agent, lane: Lane, merit: float, now: int, promised: int = 0) -> Entry:
    """Whether a newcomer gets in, counting `promised` others as if they were in already.

    A candidate with a place at the gate needs none in the pool. In a full pool, a newcomer that is
    better than the weakest candidate displaces it, up to the pool's size in an hour. One that is just
    as good does so at a pace that renews the pool in a day.
    """
    corpus, size = agent.corpus, agent.policy.pool_size
    over = corpus.pool_size + promised - size
    if over < 0 or over < agent.places(lane):
        return Entry.FREE
    turnover = agent.windows.turnover_this_hour + promised
    if turnover >= size or not corpus.pool:
        return Entry.REFUSED
    weak_lane, (weak_demerit, _, _) = corpus.weakest()
    if corpus.waiting[lane.scope] + 1 < corpus.waiting[weak_lane.scope]:
        return Entry.DISPLACING  # no tenant can crowd out another
    mine, theirs = (lane.verdict, merit), (weak_lane.verdict, -weak_demerit)
    if mine > theirs or (agent.places(lane) and not agent.places(weak_lane)):
        return Entry.DISPLACING
    due = size * (now % HOUR) / DAY
    return Entry.DISPLACING if mine == theirs and turnover < due else Entry.REFUSED
