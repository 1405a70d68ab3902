"""One agent's state, and how each fact changes it."""

from dataclasses import dataclass

from msgspec.structs import replace

from vitto.curation.corpus import Corpus, Lane
from vitto.curation.gate import Verdict
from vitto.curation.windows import Windows
from vitto.schemas import facts
from vitto.schemas.items import ADMITTED, Item, TaskRecord, Wait
from vitto.schemas.policy import Defaults, Overrides, Policy
from vitto.schemas.records import Value

UNKNOWN_TASK = TaskRecord()


class Profile(Value, frozen=True):
    notes: dict[str, str] = {}
    policy: Overrides = {}
    self_learning: bool = True
    scoped: bool = False
    items_added: int = 0
    revision: int = 0  # grows with whatever could change the result of a duplicate check


@dataclass(slots=True)
class Agent:
    id: str
    defaults: Defaults
    profile: Profile
    corpus: Corpus
    windows: Windows

    @property
    def policy(self) -> Policy:
        return self.corpus.policy

    @property
    def learning(self) -> bool:
        return self.defaults.self_learning and self.profile.self_learning

    def needs_review(self, lane: Lane) -> bool:
        """An unscoped example is served to every tenant, so an agent that has tenants asks a person."""
        return lane.verdict is Verdict.REVIEW or (lane.scope is None and self.profile.scoped)

    def capped(self, lane: Lane) -> Wait | None:
        if not self.corpus.share_room(lane.scope):
            return "cap"
        return None if self.corpus.topic_room(lane.scope, lane.topic) else "topic-cap"

    def wait(self, lane: Lane) -> Wait | None:
        """Why the candidates of a lane can't go to the gate now. The longer-lasting cause comes first."""
        if not self.learning:
            return "paused"
        if lane.verdict < Verdict.REVIEW:
            return "no-verdict"
        if not self.needs_review(lane) and (cap := self.capped(lane)):
            return cap
        return None if self.windows.free_places(self.policy) else "rate"

    def places(self, lane: Lane) -> int:
        """How many candidates of a lane can go to the gate now."""
        free = self.windows.free_places(self.policy)
        if not free or self.wait(lane):
            return 0
        if self.needs_review(lane):
            return free
        return min(free, self.corpus.share_room(lane.scope), self.corpus.topic_room(lane.scope, lane.topic))

    def evolve_item(self, fact: facts.ItemFact) -> tuple[Item | None, Item]:
        before, after = self.corpus.evolve(fact)
        if isinstance(fact, facts.ItemAdded):
            self.profile = replace(self.profile, items_added=self.profile.items_added + 1)
        if after.status in ADMITTED or (before is not None and before.status in ADMITTED):
            self.profile = replace(self.profile, revision=self.profile.revision + 1)
        if after.status == "rejected":
            self._count_rejection()
        return before, after

    def evolve_task(self, before: TaskRecord, fact: facts.TaskFact) -> TaskRecord:
        if isinstance(fact, facts.TaskReceived):
            if fact.reason == "low-score":
                self._count_rejection()
            return TaskRecord(fact.origin, fact.outcome, fact.reason)
        if isinstance(fact, facts.OutcomeRecorded):
            return replace(before, outcome=fact.outcome)
        if isinstance(fact, facts.TextRequested):
            self.corpus.wanted.add(fact.key)
            return replace(before, reason=None)
        self.corpus.wanted.discard(fact.key)
        return replace(before, reason=fact.reason)

    def evolve(self, fact: facts.Fact) -> None:
        """Applies a fact that is about neither an item nor a task."""
        windows, profile = self.windows, self.profile
        match fact:
            case facts.PlaceTaken(scope):
                self.windows = replace(
                    windows,
                    places_this_hour=windows.places_this_hour + 1,
                    places_today=windows.places_today + 1,
                    last_scope=scope,
                )
            case facts.PoolTurned():
                self.windows = replace(windows, turnover_this_hour=windows.turnover_this_hour + 1)
            case facts.ScopeSeen():
                self.profile = replace(profile, scoped=True)
            case facts.AgentConfigured(notes, policy, self_learning):
                self.profile = replace(
                    profile,
                    notes=notes,
                    policy=policy,
                    self_learning=self_learning,
                    revision=profile.revision + 1,
                )
                resolved = self.defaults.policy.overridden(policy)
                self.corpus = Corpus(resolved, self.corpus.items.values(), self.corpus.wanted)

    def _count_rejection(self) -> None:
        self.windows = replace(self.windows, rejected_today=self.windows.rejected_today + 1)
