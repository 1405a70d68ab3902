"""What Vitto answers."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import ConfigDict

from vitto.schemas.costs import Outage
from vitto.schemas.items import Kind, Refusal, Source, Status, Wait
from vitto.schemas.policy import Policy
from vitto.schemas.wire import Wire

T = TypeVar("T")
ChatMessage = dict[str, Any]


class Page(Wire, Generic[T]):
    items: list[T]
    total: int
    next_cursor: str | None


class VerdictView(Wire):
    score: float
    reason: str | None
    model: str
    rubric_version: int
    cost_usd: float


class ItemView(Wire):
    """A rejected item keeps no text. A skill's `agent_id` is its author's, if it has one."""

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
    topic: str | None
    scope: str | None
    task_id: str | None
    task_ids: list[str]  # those that a pattern cites
    decision_id: str | None
    success: bool | None  # of that decision, once it is reported
    skill_id: str | None
    tags: list[str]
    conflicts_with: list[str]
    reason: Refusal | Wait | None
    created_at: datetime


class Conflict(Wire):
    newer: ItemView
    older: ItemView


class Fate(Wire):
    status: Status | Literal["skipped"]
    reason: Refusal | Wait | None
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
    reason: Refusal | Wait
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
    lift: float | None = None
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


class Stats(Wire):
    events: EventCounts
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
