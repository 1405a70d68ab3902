"""An agent's live items, with the counts and orders that the rules ask for."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable
from copy import copy
from enum import IntEnum
from typing import NamedTuple

from msgspec.structs import asdict, replace

from vitto.curation import caps
from vitto.curation.gate import Verdict, verdict
from vitto.schemas import facts
from vitto.schemas.items import BANNED, CLUSTER, LIVE, Item, Kind, Refusal, Trial
from vitto.schemas.policy import Policy

REPRESENTATIVES = 5

Rank = tuple[float, int, str]
"""Sorts candidates from best to worst: by merit, then by age. It ends with the item's id."""


class Stage(IntEnum):
    POOLED = 0
    DEFERRED = 1  # in the pool, behind a twin on trial
    ON_TRIAL = 2
    OFFERED = 3  # this and the next are on trial too, though a cap holds them back
    CHALLENGING = 4


class Lane(NamedTuple):
    """Candidates that the caps and the gate treat alike."""

    scope: str | None
    topic: str | None
    verdict: Verdict  # until the judge has spoken, the best that they can get
    stage: Stage
    trusted: bool  # verified, where that frees them from the cap on self-learned examples


def merit(verified: bool, score: float | None, policy: Policy) -> float:
    """Orders the pool. A success with no score stands with the least accepted one."""
    if score is not None:
        return score
    return policy.accept_score if verified else 0


class Corpus:
    """Changes in place. The curator works on a `copy`, so readers see only what the ledger accepted."""

    def __init__(self, policy: Policy, judged: bool, items: Iterable[Item] = (), wanted: Iterable[str] = ()) -> None:
        self.policy = policy
        self.judged = judged  # whether a model is set
        self.items: dict[str, Item] = {}
        self.banned: dict[str, Item] = {}  # they are not live
        self.wanted = set(wanted)  # the tasks whose text is being fetched again
        self.pool: dict[Lane, list[Rank]] = {}
        self.pool_size = 0
        self.on_trial: set[str] = set()
        self.deferred: set[str] = set()
        self.unscreened: dict[str, None] = {}  # the statements that wait for admission, oldest first
        self.corrections: dict[str, None] = {}  # those that wait for their task's prompt to be read
        self.awaited: dict[str, str] = {}  # the correction of each task that has yet to come
        self.representatives: dict[str, tuple[str, ...]] = {}  # some examples of each cluster
        self.followed: dict[str, set[str]] = {}  # the active items that each plugin has asked to see again
        self.contested: set[str] = set()  # the active items that have, or had, a conflict
        self.in_series: dict[str, str] = {}  # the active item of each series
        self.misjudged = 0  # how many the judge has failed on
        self.waiting = Counter[str | None]()  # this and the next four count by scope
        self.review = Counter[str | None]()
        self.active = Counter[str | None]()  # examples alone
        self.self_learned = Counter[str | None]()  # those that count towards their cap
        self.promised = Counter[str | None]()  # on trial, and so holding room under the caps
        self.unvouched = Counter[str | None]()
        self.past_the_cap = Counter[Stage]()
        self.statements = Counter[tuple[Kind, str | None]]()  # the active ones, by kind and scope
        self.promised_on_topic = Counter[tuple[str | None, str | None]]()
        self.on_topic = Counter[tuple[str | None, str]]()
        self.self_learned_on_topic = Counter[tuple[str | None, str]]()
        self._by_text: dict[str, str] = {}
        self._bans: dict[str, frozenset[str]] = {}  # by digest
        self._weakest: tuple[Lane, Rank] | None = None
        for item in items:
            self._file(item)

    def copy(self) -> Corpus:
        twin = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | set):
                setattr(twin, name, value.copy())
        twin.pool = {lane: ranks.copy() for lane, ranks in self.pool.items()}
        twin.followed = {plugin: ids.copy() for plugin, ids in self.followed.items()}
        return twin

    def evolve(self, fact: facts.ItemFact) -> tuple[Item | None, Item]:
        """Applies a fact, and returns the item before and after."""
        if isinstance(fact, facts.ItemAdded):
            before, after = self.items.get(fact.item.id), fact.item
        else:
            before = self.items[fact.id]
            after = _changed(before, fact)
        if before is not None:
            self._leave(before)
        elif lifted := self.banned.pop(after.id, None):
            self._bans[lifted.digest] -= {lifted.id}
        self._file(after)
        return before, after

    def with_text(self, digest: str) -> Item | None:
        """The live item with exactly this text. A digest covers the scope too."""
        item_id = self._by_text.get(digest)
        return None if item_id is None else self.items[item_id]

    def ban_on(self, digest: str) -> Refusal | None:
        """Why this very text must not be learned again, if it must not."""
        return min(self.banned[item_id].ban for item_id in ids) if (ids := self._bans.get(digest)) else None

    def serves_unvouched(self, item_id: str) -> bool:
        item = self.items.get(item_id)
        return item is not None and item.status == "active" and item.unvouched

    def rivals(self, item: Item) -> list[Item]:
        """The items that an active one is in conflict with now, newest first."""
        others = [self.items[other] for other in item.conflicts if other in self.contested]
        return sorted(others, key=lambda other: -other.serial) if item.id in self.contested else []

    def lane(self, item: Item) -> Lane:
        stage = stage_of(item.trial) if item.trial else Stage.DEFERRED if item.behind else Stage.POOLED
        return self.lane_for(item.scope, item.topic or item.cluster, item.verified, item.grade, stage)

    def lane_for(
        self, scope: str | None, topic: str | None, verified: bool, score: float | None, stage: Stage = Stage.POOLED
    ) -> Lane:
        policy, topic = self.policy, topic.casefold() if topic else None
        trusted = verified and policy.trust_verified_outcomes
        return Lane(scope, topic, verdict(verified or self.judged, score, policy), stage, trusted)

    def lanes(self) -> Counter[Lane]:
        """How many candidates are in each lane, those on trial too."""
        pooled = Counter({lane: len(ranks) for lane, ranks in self.pool.items()})
        return pooled + Counter(self.lane(self.items[item_id]) for item_id in self.on_trial)

    def rank(self, item: Item) -> Rank:
        return -merit(item.verified, item.grade, self.policy), item.serial, item.id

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
        return caps.room(self.on_topic[scope, topic], *self._topic_cap(scope, topic))

    def over_share(self, scope: str | None, more: int = 0) -> bool:
        """Whether the cap is passed, or would be if `more` of the scope's examples counted towards it."""
        policy, part = self.policy, self.self_learned[scope] + more
        return caps.exceeded(part, self.active[scope], policy.max_self_learned_share, policy.starter_allowance)

    def over_topic(self, scope: str | None, topic: str, more: int = 0) -> bool:
        return caps.exceeded(self.on_topic[scope, topic] + more, *self._topic_cap(scope, topic))

    def _topic_cap(self, scope: str | None, topic: str) -> tuple[int, float, int]:
        """One prompt alone makes no cluster."""
        allowance = max(self.policy.starter_allowance, topic.startswith(CLUSTER))
        return self.active[scope], self.policy.max_topic_share, allowance

    def _file(self, item: Item) -> None:
        if item.status in LIVE:
            self._enter(item)
        elif item.banned:
            self.banned[item.id] = item
            self._bans[item.digest] = self._bans.get(item.digest, frozenset()) | {item.id}

    def _enter(self, item: Item) -> None:
        self.items[item.id] = item
        self._by_text[item.digest] = item.id
        if item.status == "active":
            for plugin in item.follow_ups:
                self.followed.setdefault(plugin, set()).add(item.id)
            if item.conflicts:
                self.contested.add(item.id)
            if item.series:
                self.in_series[item.series] = item.id
        elif item.trial:
            self.on_trial.add(item.id)
        elif item.status == "candidate":
            if item.kind != "example":
                self.unscreened[item.id] = None
                return
            if item.source == "correction":
                if item.awaits_task:
                    self.awaited[item.origin or ""] = item.id
                else:
                    self.corrections[item.id] = None
                return
            insort(self.pool.setdefault(self.lane(item), []), self.rank(item))
            if item.behind:
                self.deferred.add(item.id)
        self._count(item, 1)

    def _leave(self, item: Item) -> None:
        del self.items[item.id], self._by_text[item.digest]
        if item.status == "active":
            for plugin in item.follow_ups:
                self.followed[plugin].remove(item.id)
                if not self.followed[plugin]:
                    del self.followed[plugin]
            self.contested.discard(item.id)
            if item.series and self.in_series.get(item.series) == item.id:
                del self.in_series[item.series]
        elif item.trial:
            self.on_trial.remove(item.id)
        elif item.status == "candidate":
            if item.kind != "example":
                del self.unscreened[item.id]
                return
            if item.source == "correction":
                self.awaited.pop(item.origin or "", None)
                self.corrections.pop(item.id, None)
                return
            lane = self.lane(item)
            ranks = self.pool[lane]
            del ranks[bisect_left(ranks, self.rank(item))]
            if not ranks:
                del self.pool[lane]
            self.deferred.discard(item.id)
        self._count(item, -1)

    def _count(self, item: Item, step: int) -> None:
        if item.reason == "judge-failed" or (item.trial and item.trial.strikes > 1):
            self.misjudged += step
        if item.cluster and (item.trial or item.status != "candidate"):
            self._represent(item.cluster, item.id, step)
        if item.status == "candidate":
            self._weakest = None
            _add(self.waiting, item.scope, step)
            if not item.trial:
                self.pool_size += step
            elif (lane := self.lane(item)).stage is not Stage.ON_TRIAL:
                _add(self.past_the_cap, lane.stage, step)
            elif lane.verdict is Verdict.ACCEPT:
                _add(self.promised, lane.scope, 0 if lane.trusted else step)
                _add(self.promised_on_topic, (lane.scope, lane.topic), step)
        elif item.status == "review":
            _add(self.review, item.scope, step)
        elif item.kind != "example":
            _add(self.statements, (item.kind, item.scope), step)
        else:
            own = step if item.unvouched else 0
            _add(self.active, item.scope, step)
            _add(self.unvouched, item.scope, own)
            _add(self.self_learned, item.scope, 0 if item.verified and self.policy.trust_verified_outcomes else own)
            if topic := item.capped_topic:
                _add(self.on_topic, (item.scope, topic), step)
                _add(self.self_learned_on_topic, (item.scope, topic), own)

    def _represent(self, cluster: str, item_id: str, step: int) -> None:
        known = self.representatives.pop(cluster, ())
        if kept := (*known, item_id)[:REPRESENTATIVES] if step > 0 else tuple(i for i in known if i != item_id):
            self.representatives[cluster] = kept


def stage_of(trial: Trial) -> Stage:
    return Stage.OFFERED if trial.offered else Stage.CHALLENGING if trial.replaces else Stage.ON_TRIAL


def _changed(item: Item, fact: facts.ItemChange) -> Item:
    match fact:
        case facts.ItemMoved(_, status, reason, vector):
            moved = replace(item, status=status, reason=reason, vector=vector or item.vector, trial=None, behind=None)
            is_ruled_on = item.reason == "harmful" or (item.ruling and item.ruling.decision == "reject")
            if status != "rejected" or (reason in BANNED and is_ruled_on):
                return moved
            ruling = item.ruling and replace(item.ruling, before=None)
            return replace(moved, text=None, vector=None, questions=None, ruling=ruling)
        case facts.ItemRuled(_, ruling):
            return replace(item, ruling=ruling)
        case facts.ItemRescored(_, verified, score):
            return replace(item, verified=verified, score=score)
        case facts.TrialScheduled(_, trial, vector):
            return replace(item, trial=trial, vector=vector or item.vector)
        case facts.ItemDeferred(_, behind):
            return replace(item, behind=behind)
        case facts.ItemJudged(_, judgement):
            return replace(item, judgement=judgement)
        case facts.ItemAmended():
            return replace(item, **{name: value for name, value in asdict(fact).items() if value is not None})


def _add[K](counter: Counter[K], key: K, step: int) -> None:
    if count := counter[key] + step:
        counter[key] = count
    else:
        counter.pop(key, None)
