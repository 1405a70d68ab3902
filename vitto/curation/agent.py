"""One agent's state, and how each fact changes it."""

from dataclasses import dataclass

from msgspec.structs import astuple, replace

from vitto.curation.budget import Budget, background_ceiling
from vitto.curation.caps import UNLIMITED
from vitto.curation.corpus import Corpus, Lane, Stage
from vitto.curation.gate import Verdict
from vitto.curation.watch import Watch
from vitto.curation.windows import DAY, HOUR, Windows
from vitto.schemas import facts
from vitto.schemas.items import ADMITTED, CAPS, Item, Status, TaskRecord, Wait
from vitto.schemas.policy import Defaults, Overrides, Policy
from vitto.schemas.records import Value
from vitto.schemas.replay import Switched
from vitto.schemas.spans import SpanCounts

UNKNOWN_TASK = TaskRecord()
MOST_ON_TRIAL = 128
OFFERS_A_DAY = 5


class Profile(Value, frozen=True):
    notes: dict[str, str] = {}
    policy: Overrides = {}
    self_learning: bool = True
    deleted: bool = False
    switched: Switched = Switched()
    switches: int = 0
    replay_basis: str = ""
    scoped: bool = False
    items_added: int = 0
    revision: int = 0  # grows with whatever could change the result of a duplicate check
    trained_at: int | None = None
    first_day: int = 0  # of the first item
    weighed: facts.PoolWeighed = facts.PoolWeighed(0, True)
    weighed_hour: int = 0
    round_day: int = 0  # of the last daily round
    round_serial: int = 0
    daily_chores: dict[str, int] = {}
    chores_wait_until: dict[str, int] = {}  # by plugin
    spans: SpanCounts = SpanCounts()  # this and the next are kept for no agent
    blank_span_at: int = 0


@dataclass(slots=True)
class Agent:
    id: str
    defaults: Defaults
    profile: Profile
    corpus: Corpus
    windows: Windows
    watch: Watch
    budget: Budget  # shared by all agents
    now: int

    @property
    def policy(self) -> Policy:
        return self.corpus.policy

    @property
    def learning(self) -> bool:
        return self.defaults.self_learning and self.profile.self_learning

    @property
    def suspects(self) -> tuple[str, ...]:
        """The examples that the guard is testing."""
        tested = self.watch.suspects if self.watch.phase == "testing" else ()
        return tuple(sorted(filter(self.corpus.serves_unvouched, tested)))

    def is_suspect(self, item_id: str) -> bool:
        return (
            self.watch.phase == "testing" and item_id in self.watch.suspects and self.corpus.serves_unvouched(item_id)
        )

    def needs_review(self, lane: Lane) -> bool:
        """An unscoped example is served to every tenant, so an agent that has tenants asks a person."""
        unscoped = lane.scope is None and self.profile.scoped
        return lane.verdict is Verdict.REVIEW or lane.stage is Stage.OFFERED or unscoped

    def capped(self, lane: Lane) -> Wait | None:
        if not (lane.trusted or self.corpus.share_room(lane.scope)):
            return "cap"
        return None if self.corpus.topic_room(lane.scope, lane.topic) else "topic-cap"

    def needs_judge(self, item: Item) -> bool:
        return self.corpus.judged and item.judgement is None

    def destination(self, lane: Lane) -> Status:
        return "review" if self.needs_review(lane) else "active"

    def barred(self, lane: Lane) -> Wait | None:
        """Why the candidates of a lane have nowhere to go, even with a place at the gate."""
        phase = self.watch.phase
        if not self.learning or phase == "halted" or (phase == "testing" and lane.stage is not Stage.OFFERED):
            return "paused"
        if lane.verdict < Verdict.REVIEW:
            return "no-verdict"
        if self.needs_review(lane):
            return None if lane.stage >= Stage.ON_TRIAL or self.review_room > 0 else "review-full"
        return None if lane.stage is Stage.CHALLENGING else self.capped(lane)

    def holds_back(self, lane: Lane) -> bool:
        """Whether nothing but a cap keeps the candidates of a lane from the gate."""
        return lane.stage is Stage.POOLED and self.barred(lane) in CAPS

    def may_offer(self, lane: Lane) -> bool:
        """Like `holds_back`, but the guard's test holds candidates back too, and stops no offer to a person."""
        is_held = self.watch.phase == "testing" or self.capped(lane)
        if lane.stage is not Stage.POOLED or self.needs_review(lane) or not is_held:
            return False
        return not self.barred(lane._replace(stage=Stage.OFFERED))

    def may_replace(self, lane: Lane, example: Item) -> bool:
        """Whether both caps would hold with a candidate of this lane in an example's stead."""
        corpus, its = self.corpus, self.corpus.lane(example)
        if its.scope != lane.scope or not corpus.serves_unvouched(example.id):
            return False
        if its.trusted and not lane.trusted and corpus.over_share(lane.scope, 1):
            return False
        return lane.topic is None or lane.topic == its.topic or not corpus.over_topic(lane.scope, lane.topic, 1)

    @property
    def review_room(self) -> int:
        return self.policy.review_queue_size - self.corpus.review.total()

    @property
    def openings(self) -> int:
        """How many candidates the rates and the judge can take now."""
        return min(self.windows.free_places(self.policy), self.seats)

    @property
    def offers_left(self) -> int:
        """How many more of the candidates that a cap holds back may go to a person today."""
        left = min(OFFERS_A_DAY - self.windows.offered_today, self.review_room)
        return max(left - self.corpus.past_the_cap[Stage.OFFERED], 0)

    def places(self, lane: Lane) -> int:
        """How many candidates of a lane can go to the gate now. Those on trial keep their room under the caps."""
        corpus, free = self.corpus, self.windows.free_places(self.policy)
        if not free or lane.stage is not Stage.POOLED or self.barred(lane):
            return 0
        if self.needs_review(lane):
            return min(free, self.review_room)
        on_topic = corpus.topic_room(lane.scope, lane.topic) - corpus.promised_on_topic[lane.scope, lane.topic]
        return max(min(free, free if lane.trusted else self.unpromised_room(lane.scope), on_topic), 0)

    def unpromised_room(self, scope: str | None) -> int:
        return self.corpus.share_room(scope) - self.corpus.promised[scope]

    @property
    def seats(self) -> int:
        """How many more may be on trial: never over an hour's places, so that an outage ends in no flood."""
        if not self.corpus.judged:
            return UNLIMITED
        return max(min(MOST_ON_TRIAL, self.policy.per_hour + self.windows.lent) - len(self.corpus.on_trial), 0)

    def wait(self, lane: Lane) -> Wait | None:
        """What the candidates of a lane wait for. The longer-lasting cause comes first."""
        if bar := self.barred(lane):
            return bar
        if lane.stage < Stage.ON_TRIAL and not self.windows.free_places(self.policy):
            return "rate"
        if self.places(lane) and self.seats:
            return None
        return "budget" if self.out_of_budget else "no-verdict"

    @property
    def out_of_budget(self) -> bool:
        return self.budget.is_spent(background_ceiling(self.defaults.daily_budget), self.now)

    def evolve_item(self, fact: facts.ItemFact) -> tuple[Item | None, Item]:
        before, after = self.corpus.evolve(fact)
        if isinstance(fact, facts.ItemAdded):
            profile = self.profile
            first_day = profile.first_day or self.now // DAY
            self.profile = replace(profile, items_added=profile.items_added + 1, first_day=first_day)
        if after.kind != "example":
            return before, after
        # A candidate is compared with each twin on trial, so the end of a trial outdates no comparison.
        compared = after.trial or after.status in ADMITTED or (before is not None and before.status in ADMITTED)
        if after.banned or (compared and not (before and before.trial)):
            self.profile = replace(self.profile, revision=self.profile.revision + 1)
        if after.status == "rejected" and after.reason != "erased":
            self._count_rejection()
        elif after.status == "active" and after.unvouched and not (before and before.status == "active"):
            self.watch = self.watch.after_admission(after.id, self.now)
        return before, after

    def evolve_task(self, before: TaskRecord, fact: facts.TaskFact) -> TaskRecord:
        number = before.number or self.watch.tasks + 1
        match fact:
            case facts.TaskReceived():
                if fact.reason == "low-score":
                    self._count_rejection()
                after = TaskRecord(fact.origin, fact.outcome, fact.reason, number, before.served)
            case facts.DecisionSettled():
                return replace(before, outcome=fact.outcome)
            case facts.OutcomeRecorded():
                after = replace(before, number=number, outcome=fact.outcome)
            case facts.ContextServed():
                after = replace(before, number=number, served=fact.serving)
            case facts.TextRequested():
                self.corpus.wanted.add(fact.key)
                return replace(before, reason=None)
            case facts.TaskSettled():
                self.corpus.wanted.discard(fact.key)
                after = replace(before, number=number, reason=fact.reason, attempt=fact.attempt or before.attempt)
        self.watch = self.watch.after_task(before, after)
        return after

    def evolve(self, fact: facts.Fact) -> None:
        """Applies a fact that is about neither an item nor a task."""
        windows, profile = self.windows, self.profile
        match fact:
            case facts.PlaceTaken(scope):
                self.windows = windows.after_place(scope)
            case facts.PlacesLent(places):
                self.windows = replace(windows, lent=places)
            case facts.AgentTrained():
                self.profile = replace(profile, trained_at=self.now)
            case facts.RoundHeld(serial):
                self.profile = replace(profile, round_day=self.now // DAY, round_serial=serial)
            case facts.DailyChoresSet(plugins):
                self.profile = replace(profile, daily_chores=plugins)
            case facts.ChoresPostponed(plugin, until):
                self.profile = replace(profile, chores_wait_until=profile.chores_wait_until | {plugin: until})
            case facts.PoolTurned():
                self.windows = replace(windows, turnover_this_hour=windows.turnover_this_hour + 1)
            case facts.ItemOffered():
                self.windows = replace(windows, offered_today=windows.offered_today + 1)
            case facts.PoolWeighed():
                self.profile = replace(profile, weighed=fact, weighed_hour=self.now // HOUR)
            case facts.GuardMoved():
                self.watch = self.watch.after_move(fact, self.now)
            case facts.AgentSwitched(switched, basis):
                self.profile = replace(profile, switched=switched, switches=profile.switches + 1, replay_basis=basis)
            case facts.AgentDeleted():
                self.profile = Profile(deleted=True, items_added=profile.items_added, revision=profile.revision + 1)
                self.corpus = Corpus(self.defaults.policy, self.corpus.judged)
                self.watch = Watch(tasks=self.watch.tasks, round=self.watch.round + 1)
            case facts.SpansCounted(counts):
                spans = SpanCounts(*map(sum, zip(astuple(profile.spans), astuple(counts), strict=True)))
                self.profile = replace(
                    profile, spans=spans, blank_span_at=self.now if counts.without_content else profile.blank_span_at
                )
            case facts.ScopeSeen():
                self.profile = replace(profile, scoped=True)
            case facts.AgentConfigured(notes, policy, self_learning):
                self.profile = replace(
                    profile,
                    notes=notes,
                    policy=policy,
                    self_learning=self_learning,
                    revision=profile.revision + 1,
                    weighed=facts.PoolWeighed(0, False),
                )
                resolved = self.defaults.policy.overridden(policy)
                items = [*self.corpus.banned.values(), *self.corpus.items.values()]
                self.corpus = Corpus(resolved, self.corpus.judged, items, self.corpus.wanted)

    def _count_rejection(self) -> None:
        self.windows = replace(self.windows, rejected_today=self.windows.rejected_today + 1)
