"""An agent's live items, with the counts and orders that the rules ask for."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable
from copy import copy
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from vitto.curation import caps
from vitto.curation.gate import Verdict, verdict
from vitto.schemas.facts import ItemAdded, ItemFact, ItemMoved
from vitto.schemas.items import LIVE, SELF_LEARNED, Item
from vitto.schemas.policy import Policy

K = TypeVar("K")

Rank = tuple[float, int, str]
"""Sorts candidates from best to worst: by merit, then by age. It ends with the item's id."""


class Lane(NamedTuple):
    """Candidates that the caps and the gate treat alike."""

    scope: str | None
    topic: str | None
    verdict: Verdict


def lane_for(scope: str | None, topic: str | None, verdict: Verdict) -> Lane:
    return Lane(scope, topic and topic.casefold(), verdict)


def merit(verified: bool, score: float | None, policy: Policy) -> float:
    """Orders the pool. A success with no score stands with the least accepted one."""
    if score is not None:
        return score
    return policy.accept_score if verified else 0


class Corpus:
    """Changes in place. The curator works on a `copy`, so readers see only what the ledger accepted."""

    def __init__(self, policy: Policy, items: Iterable[Item] = (), wanted: Iterable[str] = ()) -> None:
        self.policy = policy
        self.items: dict[str, Item] = {}
        self.wanted = set(wanted)  # the tasks whose text is being fetched again
        self.pool: dict[Lane, list[Rank]] = {}
        self.pool_size = 0
        self.waiting = Counter[str | None]()  # this and the next three count by scope
        self.review = Counter[str | None]()
        self.active = Counter[str | None]()
        self.self_learned = Counter[str | None]()
        self.on_topic = Counter[tuple[str | None, str]]()
        self.self_learned_on_topic = Counter[tuple[str | None, str]]()
        self._by_text: dict[str, str] = {}
        self._weakest: tuple[Lane, Rank] | None = None
        for item in items:
            self._enter(item)

    def copy(self) -> "Corpus":
        twin = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set):
                setattr(twin, name, value.copy())
        twin.pool = {lane: ranks.copy() for lane, ranks in self.pool.items()}
        return twin

    def evolve(self, fact: ItemFact) -> tuple[Item | None, Item]:
        """Applies a fact, and returns the item before and after."""
        before: Item | None
        if isinstance(fact, ItemAdded):
            before, after = self.items.get(fact.item.id), fact.item
        elif isinstance(fact, ItemMoved):
            before = self.items[fact.id]
            after = replace(before, status=fact.status, reason=fact.reason, vector=fact.vector or before.vector)
            if fact.status == "rejected":
                after = replace(after, text=None, vector=None)
        else:
            before = self.items[fact.id]
            after = replace(before, verified=fact.verified, score=fact.score)
        if before is not None:
            self._leave(before)
        if after.status in LIVE:
            self._enter(after)
        return before, after

    def with_text(self, digest: str) -> Item | None:
        """The live item with exactly this text. A digest covers the scope too."""
        item_id = self._by_text.get(digest)
        return None if item_id is None else self.items[item_id]

    def lane(self, item: Item) -> Lane:
        return lane_for(item.scope, item.topic, verdict(item.verified, item.score, self.policy))

    def rank(self, item: Item) -> Rank:
        return -merit(item.verified, item.score, self.policy), item.serial, item.id

    def weakest(self) -> tuple[Lane, Rank]:
        """The candidate to give up first: of the scope with most, the oldest among the worst."""
        if self._weakest is None:
            lane = max(
                self.pool,
                key=lambda lane: (self.waiting[lane.scope], -lane.verdict, len(self.pool[lane])),
            )
            ranks = self.pool[lane]
            self._weakest = lane, ranks[bisect_left(ranks, ranks[-1][:1])]
        return self._weakest

    def share_room(self, scope: str | None) -> int:
        """How many more self-learned examples the scope may serve."""
        policy = self.policy
        return caps.room(
            self.self_learned[scope],
            self.active[scope],
            policy.max_self_learned_share,
            policy.starter_allowance,
        )

    def topic_room(self, scope: str | None, topic: str | None) -> int:
        if topic is None:
            return caps.UNLIMITED
        policy = self.policy
        return caps.room(
            self.on_topic[scope, topic], self.active[scope], policy.max_topic_share, policy.starter_allowance
        )

    def _enter(self, item: Item) -> None:
        self.items[item.id] = item
        self._by_text[item.digest] = item.id
        if item.status == "candidate":
            insort(self.pool.setdefault(self.lane(item), []), self.rank(item))
        self._count(item, 1)

    def _leave(self, item: Item) -> None:
        del self.items[item.id], self._by_text[item.digest]
        if item.status == "candidate":
            lane = self.lane(item)
            ranks = self.pool[lane]
            del ranks[bisect_left(ranks, self.rank(item))]
            if not ranks:
                del self.pool[lane]
        self._count(item, -1)

    def _count(self, item: Item, step: int) -> None:
        if item.status == "candidate":
            self.pool_size += step
            self._weakest = None
            _add(self.waiting, item.scope, step)
        elif item.status == "review":
            _add(self.review, item.scope, step)
        else:
            own = step if item.source == SELF_LEARNED else 0
            _add(self.active, item.scope, step)
            _add(self.self_learned, item.scope, own)
            if item.topic:
                _add(self.on_topic, (item.scope, item.topic.casefold()), step)
                _add(self.self_learned_on_topic, (item.scope, item.topic.casefold()), own)


def _add(counter: Counter[K], key: K, step: int) -> None:
    if count := counter[key] + step:
        counter[key] = count
    else:
        counter.pop(key, None)
