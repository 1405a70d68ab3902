"""What Vitto answers."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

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
    """A rejected item keeps no text."""

    id: str
    agent_id: str
    kind: Kind
    status: Status
    source: Source
    prompt: str | None
    output: str | None
    steps: list[ChatMessage]
    content: str | None
    score: float | None
    verdict: VerdictView | None
    validated: bool = False
    topic: str | None
    scope: str | None
    task_id: str | None
    decision_id: str | None = None
    reason: Refusal | Wait | None
    created_at: datetime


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


class Taught(Wire):
    target_agent: str
    type: Kind
    summary: str
    corpus_size: int
    item_id: str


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
    knowledge: int  # of those that are active
    self_learned: int
    review: int
    candidates: int


class RateCounts(Wire):
    hour: int
    day: int


class AgentView(Wire):
    agent_id: str
    status: Literal["learning", "disabled"]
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
    lag: int
    learning: Learning


class SelfLearningStats(Wire):
    total_learned: int
    today_count: int
    review_queue_size: int
    rejected_today: int
    top_agent_learner: str | None
    learning: Learning
