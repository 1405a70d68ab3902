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
    "vetoed",
    "withdrawn",
    "superseded",
    "merged",
]
Relation = Literal["same", "contradicts", "unrelated"]
Wait = Literal["rate", "cap", "topic-cap", "budget", "no-verdict", "paused"]

SELF_LEARNED: Source = "vitto-self-learning"
FROM_PEOPLE = frozenset({"taught", "imported", "correction"})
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
    """An item without its text, which `text`, `vector` and `questions` name in the content topic."""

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
    validated: bool = False
    approved: bool = False  # by a person
    edited: bool = False  # by a person, so its task's outcome says nothing of it
    conflicts: tuple[str, ...] = ()  # near twins that may say something else
    follow_ups: tuple[str, ...] = ()  # the plugins that have asked to see it again, once it is active
    setbacks: int = 0  # the calls that have failed in those follow-ups
    questions: str | None = None
    series: str | None = None  # of the items that share one, only the latest `version` is active
    version: int = 0
    tags: tuple[str, ...] = ()  # it also reaches the agents with one of these specializations
    author: str | None = None  # the agent that a skill came from
    skill_id: str | None = None
    decision_id: str | None = None
    subject: str | None = None
    promotable: bool = False  # a memory that a success makes knowledge
    origin: str | None = None  # the memory that this knowledge came from
    cites: tuple[str, ...] = ()  # the tasks that a pattern was drawn from

    @property
    def grade(self) -> float | None:
        return grade(self.score, self.judgement)

    @property
    def unvouched(self) -> bool:
        """Whether it is a self-learned example that no person has approved. The caps count these."""
        return self.source == SELF_LEARNED and not self.approved

    @property
    def content(self) -> tuple[str | None, ...]:
        return self.text, self.vector, self.questions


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
    """All that is kept of a task. Its outcome may be here before anything else is. A decision has only that."""

    origin: Origin | None = None
    outcome: Outcome | None = None
    reason: Refusal | None = None  # why it is no candidate; None if it is one, or is being fetched again

    @property
    def arrived(self) -> bool:
        return self.origin is not None or self.reason is not None
