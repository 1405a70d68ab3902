"""What an agent has learned, and what is remembered of each task."""

from typing import Literal

from vitto.schemas.records import Value

Kind = Literal["example", "knowledge", "pattern", "memory"]
Status = Literal["candidate", "review", "active", "rejected", "retired"]
Source = Literal["vitto-self-learning", "taught", "imported", "correction", "decision", "skill", "pattern-extraction"]
Refusal = Literal[
    "failed",
    "not-completed",
    "zero-duration",
    "training-eval",
    "disabled",
    "empty",
    "too-long",
    "duplicate",
    "low-score",
    "pool-full",
    "text-expired",
    "plugin-error",
    "judge-failed",
]
Wait = Literal["rate", "cap", "topic-cap", "budget", "no-verdict", "paused"]

SELF_LEARNED: Source = "vitto-self-learning"
LIVE = frozenset({"candidate", "review", "active"})
ADMITTED = frozenset({"review", "active"})
"""Past the gate. These are indexed, and new candidates are compared with them."""

RUBRIC = 1
"""The version of the words in `formats.rubric`. A judgement is used again only under the same one."""


class Outcome(Value, frozen=True, array_like=True):
    """What something other than the agent found of a task's result."""

    time: int
    success: bool | None = None
    score: float | None = None


class Judgement(Value, frozen=True):
    """The judge's verdict on a text. `reason` names a note in the content topic."""

    score: float
    reason: str
    model: str
    rubric: int
    cost: int


class Trial(Value, frozen=True):
    """A candidate has its place at the gate, and waits for the judge."""

    due: int
    tries: int = 0
    strikes: int = 0


class Item(Value, frozen=True):
    """An item without its text, which `text` and `vector` name in the content topic."""

    id: str
    serial: int  # the order of arrival within its agent
    created_at: int
    digest: str
    text: str | None
    vector: str | None = None
    kind: Kind = "example"
    status: Status = "candidate"
    source: Source = SELF_LEARNED
    scope: str | None = None
    topic: str | None = None
    task_id: str | None = None
    verified: bool = False
    score: float | None = None  # as reported
    reason: Refusal | None = None
    judgement: Judgement | None = None
    trial: Trial | None = None
    behind: str | None = None  # the twin on trial whose verdict decides if this one is a duplicate

    @property
    def grade(self) -> float | None:
        return grade(self.score, self.judgement)


def grade(reported: float | None, judgement: Judgement | None) -> float | None:
    """The score that counts. The judge can lower a reported score, and never raise it."""
    if judgement is None:
        return reported
    return judgement.score if reported is None else min(reported, judgement.score)


class Origin(Value, frozen=True, array_like=True):
    """Where a task's completed attempt lies in its topic, and the hash of its text."""

    partition: int
    offset: int
    digest: str
    subject: str | None = None


class TaskRecord(Value, frozen=True, array_like=True):
    """All that is kept of a task. Its outcome may be here before anything else is."""

    origin: Origin | None = None
    outcome: Outcome | None = None
    reason: Refusal | None = None  # why it is no candidate; None if it is one, or is being fetched again

    @property
    def arrived(self) -> bool:
        return self.origin is not None or self.reason is not None
