"""Restores the limits after a change of policy, or after an example has left."""

from vitto.curation import guard
from vitto.curation.agent import Agent
from vitto.curation.draft import Draft
from vitto.curation.gate import Verdict
from vitto.curation.tasks import evict
from vitto.schemas.facts import ItemMoved
from vitto.schemas.items import CAPS, FROM_PEOPLE, OFFERED, Item


def is_due(agent: Agent) -> bool:
    beyond = _over_a_cap(agent) or _beyond_the_queue(agent) or _pool_overflows(agent)
    return bool(beyond or _discarded(agent) or _stranded(agent) or guard.is_due(agent))


def restore_limits(draft: Draft) -> None:
    agent = draft.agent
    guard.keep_watch(draft)
    while group := _over_a_cap(agent):
        for item in _weakest_first(agent, *group):
            draft.record_item(ItemMoved(item.id, "candidate"))
            if _over_a_cap(agent) != group:
                break
    for item in _beyond_the_queue(agent):
        if _can_wait(item):
            draft.record_item(ItemMoved(item.id, "candidate"))
        else:
            draft.drop(item, "review-full")
    for item in _discarded(agent):
        draft.drop(item, "low-score")
    while stranded := _stranded(agent):
        for item_id in stranded:
            draft.record_item(ItemMoved(item_id, "candidate"))
    if _pool_overflows(agent):
        while agent.corpus.pool_size > agent.policy.pool_size:
            evict(draft)


def _over_a_cap(agent: Agent) -> tuple[str | None, str | None] | None:
    """A scope, and perhaps a topic in it, that serves more self-learned examples than it may."""
    corpus = agent.corpus
    for scope in corpus.self_learned:
        if corpus.over_share(scope):
            return scope, None
    for scope, topic in corpus.self_learned_on_topic:
        if corpus.on_topic[scope, topic] > corpus.policy.starter_allowance and corpus.over_topic(scope, topic):
            return scope, topic
    return None


def _weakest_first(agent: Agent, scope: str | None, topic: str | None) -> list[Item]:
    corpus = agent.corpus
    served = (
        item
        for item in corpus.items.values()
        if (item.status, item.unvouched, item.scope) == ("active", True, scope)
        and (item.capped_topic == topic if topic else not corpus.lane(item).trusted)
    )
    return sorted(served, key=corpus.rank, reverse=True)


def _beyond_the_queue(agent: Agent) -> list[Item]:
    """What makes room in a review queue that is too long: what can wait in the pool, and then the oldest."""
    if agent.review_room >= 0:
        return []
    corpus = agent.corpus
    queue = [i for i in corpus.items.values() if i.status == "review" and not (i.source in FROM_PEOPLE or i.approved)]
    weakest = sorted(filter(_can_wait, queue), key=corpus.rank, reverse=True)
    oldest = sorted((item for item in queue if not _can_wait(item)), key=lambda item: item.serial)
    return (weakest + oldest)[: -agent.review_room]


def _can_wait(item: Item) -> bool:
    return item.unvouched and (item.reason is None or item.reason in OFFERED)


def _discarded(agent: Agent) -> list[Item]:
    """Candidates whose score a stricter policy no longer lets wait."""
    corpus = agent.corpus
    lanes = [ranks for lane, ranks in corpus.pool.items() if lane.verdict is Verdict.DISCARD]
    on_trial = (corpus.items[item_id] for item_id in sorted(corpus.on_trial))
    pooled = [corpus.items[item_id] for ranks in lanes for _, _, item_id in ranks]
    return pooled + [item for item in on_trial if corpus.lane(item).verdict is Verdict.DISCARD]


def _stranded(agent: Agent) -> list[str]:
    """Candidates that wait for a trial that has ended, or that is not to be held: no model is set, or a cap is full."""
    corpus = agent.corpus
    released = {item_id for item_id in corpus.deferred if corpus.items[item_id].behind not in corpus.on_trial}
    idle = (i for i in corpus.on_trial if not corpus.judged or agent.barred(corpus.lane(corpus.items[i])) in CAPS)
    return sorted(released.union(idle))


def _pool_overflows(agent: Agent) -> bool:
    """Candidates on their way to the gate don't count, so the pool is trimmed once they are through."""
    return agent.corpus.pool_size > agent.policy.pool_size and not any(map(agent.places, agent.corpus.pool))
