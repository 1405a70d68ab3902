"""What Vitto answers."""

from datetime import datetime
from typing import Any, Literal

from pydantic import ConfigDict

from vitto.schemas.costs import Outage
from vitto.schemas.facts import Phase
from vitto.schemas.items import Kind, Reason, Ruled, Source, Status
from vitto.schemas.policy import Policy
from vitto.schemas.requests import ReplayRequest
from vitto.schemas.wire import Wire

ChatMessage = dict[str, Any]


class Page[T](Wire):
    items: list[T]
    total: int
    next_cursor: str | None


class VerdictView(Wire):
    score: float
    reason: str | None
    model: str
    rubric_version: int
    cost_usd: float


class RulingView(Wire):
    decision: Ruled
    reviewer: str
    time: datetime
    can_undo: bool


class Usage(Wire):
    """The tasks that were served an item, and those of them that have an outcome. `repeats` had its very text."""

    served: int = 0
    successes: int = 0
    failures: int = 0
    repeats: int = 0


class ItemView(Wire):
    """A rejected item shows no text. A skill's `agent_id` is its author's, if it has one."""

    model_config = ConfigDict(frozen=True)

    id: str
    agent_id: str | None
    kind: Kind
    type: Literal["learning"] | None  # of a memory
    status: Status
    source: Source
    prompt: str | None
    output: str | None
    steps: list[ChatMessage]
    content: str | None
    score: float | None
    verdict: VerdictView | None
    validated: bool
    approved: bool
    review: RulingView | None
    suspect: bool  # the regression guard is testing it
    usage: Usage
    context_item_ids: list[str]  # what its task was served
    topic: str | None
    cluster: str | None
    scope: str | None
    task_id: str | None
    task_ids: list[str]  # those that a pattern cites
    decision_id: str | None
    success: bool | None  # of that decision, once it is reported
    skill_id: str | None
    tags: list[str]
    conflicts_with: list[str]
    reason: Reason | None
    created_at: datetime


class Conflict(Wire):
    newer: ItemView
    older: ItemView


class Fate(Wire):
    status: Status | Literal["skipped"]
    reason: Reason | None
    detail: str
    item_id: str | None


class Context(Wire):
    examples: list[ItemView] = []
    knowledge: list[ItemView] = []
    patterns: list[ItemView] = []
    memories: list[ItemView] = []
    messages: list[ChatMessage] = []
    tokens: int = 0
    holdout: bool = False


class Updated(Wire):
    updated: int


class Undecided(Wire):
    id: str
    error: str


class Reviewed(Wire):
    items: list[ItemView]
    refused: list[Undecided]


class LetterView(Wire):
    id: str
    topic: str
    partition: int
    offset: int
    plugin: str | None
    error: str
    record: str
    created_at: datetime


class Resending(Wire):
    """`failed` and `expired` letters stay: the plugin failed again, or Kafka no longer has the event."""

    delivered: int = 0
    failed: int = 0
    expired: int = 0


class PluginStatus(Wire):
    """`status` is as the answering worker sees it. Each worker pauses a plugin by itself."""

    id: str
    status: Literal["running", "paused"]
    paused_until: datetime | None
    last_error: str | None
    dead_letters: int


class ToolView(Wire):
    name: str
    description: str
    role: str
    input_schema: dict[str, Any]


class Rejection(Wire):
    index: int
    error: str


class Published(Wire):
    accepted: int
    rejected: list[Rejection]


class Blocker(Wire):
    reason: Reason
    detail: str


class CorpusCounts(Wire):
    active: int
    knowledge: int  # this and the next two are among the active
    patterns: int
    memories: int
    self_learned: int
    review: int
    candidates: int


class RateCounts(Wire):
    hour: int
    day: int


class Side(Wire):
    outcomes: int
    success_rate: float | None


class Lift(Wire):
    """What self-learned items add to the success rate. The 95% interval holds however often it is read."""

    estimate: float | None
    low: float | None
    high: float | None
    outcomes_needed: int | None  # about how many more, to tell a lift from none; null if none are being gathered
    served: Side
    holdout: Side
    detail: str


class Guard(Wire):
    status: Phase
    since: datetime | None
    suspects: int
    served: Side  # this and the next are of the test under way
    withheld: Side


class Agreement(Wire):
    """The judge's verdicts against another's. `undecided` are those that it left to a person."""

    compared: int
    agreement: float | None
    wrongly_accepted: int
    wrongly_discarded: int
    undecided: int


class JudgeAgreement(Wire):
    reviewers: Agreement
    outcomes: Agreement


class AgentView(Wire):
    agent_id: str
    status: Literal["learning", "disabled", "trained"]
    trained_at: datetime | None
    name: str | None = None
    description: str | None = None
    specializations: list[str] = []
    model: str | None = None
    system_prompt: str | None = None
    self_learning_enabled: bool
    policy: Policy
    corpus: CorpusCounts
    rate: RateCounts
    tasks: int
    success_rate: float | None
    lift: Lift
    guard: Guard
    blocked_by: list[Blocker]


class EventCounts(Wire):
    received: int
    repeated: int
    invalid: int


class Learning(Wire):
    """Whether Vitto learns at present, and all that holds it back, as sentences for people."""

    enabled: bool
    judge: str | None
    notices: list[str]


class ModelStatus(Wire):
    name: str
    status: Literal["ok", "failing"]
    cause: Outage | None
    failing_since: datetime | None
    retry_at: datetime | None


class CallCounts(Wire):
    made: int
    failed: int


class SpanTotals(Wire):
    """As they came, so an exporter's second try counts again. `without_content` are model calls."""

    received: int
    rejected: int
    without_content: int


class Stats(Wire):
    events: EventCounts
    spans: SpanTotals
    agents: int
    corpus: CorpusCounts
    pending_jobs: int
    spent_today_usd: float
    spent_by_hour_usd: list[float]  # today's 24 UTC hours
    daily_budget_usd: float
    calls_today: CallCounts
    models: list[ModelStatus]
    plugins: list[PluginStatus]
    lag: int
    learning: Learning


class SelfLearningStats(Wire):
    total_learned: int
    today_count: int
    review_queue_size: int
    rejected_today: int
    top_agent_learner: str | None
    learning: Learning


class Erased(Wire):
    erased: int  # how many items


class Mismatch(Wire):
    where: str
    count: int
    examples: list[str]
    detail: str


class Verified(Wire):
    """Of the worker that answers. After a repair, `differences` are those that it found."""

    ok: bool
    commits: int
    differences: list[Mismatch]
    repaired: bool


class Check(Wire):
    name: str
    result: Literal["passed", "failed", "waiting", "not reached"]


class Neighbour(Wire):
    item_id: str
    similarity: float
    prompt: str | None


class Happened(Wire):
    time: datetime
    detail: str


class ServedTo(Wire):
    task_id: str | None
    time: datetime
    success: bool | None


class Story(Wire):
    """Of a task or an item. `served_to` has the latest 50 tasks, and the item's `usage` counts them all."""

    agent_id: str | None
    task_id: str | None
    fate: Fate
    item: ItemView | None
    success: bool | None
    reported_score: float | None
    context_item_ids: list[str]
    holdout: bool | None
    checks: list[Check]
    neighbour: Neighbour | None
    verdicts: list[VerdictView]
    cost_usd: float
    history: list[Happened]
    served_to: list[ServedTo]


class ChangeView(Wire):
    change: Literal["added", "removed", "review"]
    agent_id: str | None
    item_id: str
    kind: Kind
    task_id: str | None
    scope: str | None
    reason: Reason | None


class Progress(Wire):
    records_read: int = 0
    records: int = 0
    agents_done: int = 0
    agents: int = 0


class Replay(Wire):
    """`changes` has the first 200. Once it is rolled back, the counts are those of the rollback."""

    replay_id: str
    status: Literal["queued", "running", "done", "failed", "rolling-back", "rolled-back"] = "queued"
    request: ReplayRequest
    created_at: datetime
    progress: Progress = Progress()
    added: int = 0
    removed: int = 0
    review: int = 0
    missing_verdicts: int = 0
    estimated_cost_usd: float = 0  # of the missing verdicts
    spent_usd: float = 0
    notices: list[str] = []
    changes: list[ChangeView] = []

    @property
    def is_open(self) -> bool:
        return self.status in ("queued", "running", "rolling-back")
