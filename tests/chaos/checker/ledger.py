"""A fold of the raw ledger that shares no code with Vitto's."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tests.chaos.checker.sent import TASKS

HOUR = 3_600_000
DAY = 24 * HOUR
SELF_LEARNED = "vitto-self-learning"
ADMITTED = ("review", "active")
LIVE = ("candidate", *ADMITTED)

_ITEM_DEFAULTS = (
    {"kind": "example", "status": "candidate", "source": SELF_LEARNED}
    | dict.fromkeys(("verified", "approved", "skipped_the_gate"), False)
    | dict.fromkeys(("scope", "topic", "task_id", "score", "reason", "vector", "cluster", "author", "origin"))
    | dict.fromkeys(("decision_id", "skill_id", "judgement", "trial", "behind", "placed_at"))
)
_ITEM_CHANGES = (
    "ItemMoved",
    "ItemRescored",
    "ItemAmended",
    "TrialScheduled",
    "ItemDeferred",
    "ItemJudged",
    "ItemRuled",
)
_WITHOUT_EFFECT = (
    *("OutcomeRecorded", "DecisionSettled", "ContextServed", "PoolTurned", "PoolWeighed", "ScopeSeen"),
    *("AgentConfigured", "DocumentFiled", "DocumentRemoved", "Announced", "VerdictRecorded"),
    *("RoundHeld", "DailyChoresSet", "ChoresPostponed", "SpansCounted"),
)


@dataclass
class Agent:
    id: str
    items: dict[str, dict] = field(default_factory=dict)
    origins: dict[str, tuple] = field(default_factory=dict)  # each task's position in the input, by its key
    reasons: dict[str, str | None] = field(default_factory=dict)  # why a task is no candidate
    wanted: set[str] = field(default_factory=set)
    phase: str = "watching"  # the guard's
    deleted: bool = False
    switches: Counter = field(default_factory=Counter)  # by replay
    offers: Counter = field(default_factory=Counter)  # by day
    places: Counter = field(default_factory=Counter)  # this and the next count by `windows`
    admissions: Counter = field(default_factory=Counter)

    def having(self, *statuses):
        return [item for item in self.items.values() if item["status"] in statuses]

    def examples(self, *statuses):
        return [item for item in self.having(*statuses) if item["kind"] == "example"]

    def ending(self, key):
        """A task's status, and its reason unless it is a candidate."""
        item = self.items.get(key)
        if key in self.wanted:
            return "candidate", None
        if item and item["status"] in LIVE:
            return item["status"], item["reason"]
        reason = self.reasons.get(key) or (item and item["reason"])
        return item["status"] if item else "rejected" if reason == "low-score" else "skipped", reason


def is_unvouched(item):
    return item["source"] == SELF_LEARNED and not item["approved"]


def grade(item):
    """The lower of the reported score and the judge's."""
    scores = item["score"], item["judgement"] and item["judgement"]["score"]
    return min((score for score in scores if score is not None), default=None)


def windows(time):
    """The UTC hour and day of a time, each named by the key of the policy that limits it."""
    return ("perHour", time // HOUR), ("perDay", time // DAY)


class Fold:
    """With `fenced` off it accepts every commit, as workers without the parent check do."""

    def __init__(self, fenced=True):
        self.agents = {}
        self.receipts = []  # the input position and the commit's time, for each event that took effect
        self.refusals = Counter()  # of unreadable records, by identity
        self.rulings = Counter()  # by reviewer, item and decision
        self.spending = []  # the budget's facts
        self.tally = Counter()
        self.findings = []
        self._fenced, self._is_switching = fenced, False

    def commits(self, records):
        """Folds one partition. After each accepted commit, yields its time and each agent that it changed."""
        head, staged = None, defaultdict(list)
        for record in records:
            stale, closing = record["parent"] != head, record["type"] == "Commit"
            self.tally["stale"] += stale and closing
            if stale and self._fenced:
                continue
            if not closing:
                staged[record["commit"]].append(record["facts"])
                continue
            head, parts = record["id"], staged.pop(record["id"], [])
            if len(parts) != record["parts"]:
                self.findings.append(("lost", f"commit {head} has {len(parts)} of its {record['parts']} parts"))
            self.tally.update(accepted=1, repeated=record["repeated"])
            changed = {}
            for facts in [*parts, record["facts"]]:
                for name, share in facts.items():
                    changed[name] = self.agents.setdefault(name, Agent(name))
                    self._is_switching = any(fact["type"] == "AgentSwitched" for fact in share)
                    for fact in share:
                        self._apply(changed[name], fact, record["time"])
            for agent in changed.values():
                yield record["time"], agent

    def _apply(self, agent, fact, time):
        match fact["type"]:
            case "EventReceived":
                self.receipts.append(((fact["topic"], fact["partition"], fact["offset"]), time))
            case "RecordRefused":
                self.refusals[fact["identity"]] += 1
            case "TaskReceived":
                agent.origins[fact["key"]] = position = (TASKS, *fact["origin"][:2])
                agent.reasons[fact["key"]] = fact.get("reason")
                self.receipts.append((position, time))
            case "TaskSettled":
                agent.reasons[fact["key"]] = fact.get("reason")
                agent.wanted.discard(fact["key"])
            case "TextRequested":
                agent.wanted.add(fact["key"])
                self.tally["fetched"] += 1
            case "PlaceTaken":
                agent.places.update(windows(time))
            case "ItemOffered":
                agent.offers[time // DAY] += 1
            case "GuardMoved":
                agent.phase = fact["phase"]
            case "AgentSwitched":
                agent.switches[fact["switched"].get("replay_id")] += 1
            case "AgentDeleted":
                agent.items, agent.wanted, agent.deleted = {}, set(), True
            case "Granted" | "GrantSettled" | "GrantRefused":
                self.spending.append(fact)
            case "ItemAdded":
                self._add(agent, _ITEM_DEFAULTS | fact["item"], time)
            case change if change in _ITEM_CHANGES:
                item = agent.items.get(fact["id"])
                if item and item["status"] in LIVE:
                    self._change(agent, item, fact, time)
                else:
                    self.findings.append(("wrong", f"{agent.id}: {change} for {fact['id']}, which is not live"))
            case unknown if unknown not in _WITHOUT_EFFECT:
                raise ValueError(f"The checker doesn't know the fact {unknown}. Add it to {__name__}.")

    def _add(self, agent, item, time):
        before = agent.items.get(item["id"])
        is_rewritten = self._is_switching or item["reason"] == "erased" or item["source"] == "correction"
        if before and before["status"] in LIVE and before["source"] == item["source"] and not is_rewritten:
            self.findings.append(("doubled", f"{agent.id}: item {item['id']} was added while it was live"))
        agent.items[item["id"]] = item
        self.tally["erased"] += item["reason"] == "erased" and bool(before)
        if item["status"] in ADMITTED:
            self._admit(agent, item, time)

    def _change(self, agent, item, fact, time):
        match fact["type"]:
            case "ItemRescored":
                item.update(verified=fact["verified"], score=fact["score"])
            case "ItemAmended":
                item.update({name: fact[name] for name in ("cluster", "approved") if name in fact})
            case "TrialScheduled":
                item.update(placed_at=item["placed_at"] or time, trial=fact["trial"])
                item["vector"] = fact.get("vector", item["vector"])
            case "ItemDeferred":
                item["behind"] = fact["behind"]
            case "ItemJudged":
                item["judgement"] = fact["judgement"]
                self.tally["judged"] += 1
            case "ItemRuled":
                self.rulings[fact["ruling"]["reviewer"], item["id"], fact["ruling"]["decision"]] += 1
                item["skipped_the_gate"] = item["status"] == "candidate"
            case "ItemMoved":
                if fact["status"] == item["status"] and not (item["trial"] or item["behind"]):
                    self.findings.append(("doubled", f"{agent.id}: item {item['id']} became {item['status']} twice"))
                elif fact["status"] in ADMITTED and item["status"] == "candidate":
                    self._admit(agent, item, item["placed_at"] or time)
                item.update(status=fact["status"], reason=fact.get("reason"), trial=None, behind=None, placed_at=None)
                item["vector"] = fact.get("vector", item["vector"])
                self.tally["retired"] += fact["status"] == "retired" and item["reason"] in ("failed", "low-score")

    def _admit(self, agent, item, time):
        """It counts in the hour of its place. The rates bind neither a replay nor a person."""
        if is_unvouched(item) and not self._is_switching:
            agent.admissions.update(windows(time))
            self.tally["admitted"] += 1
