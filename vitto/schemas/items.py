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
    "echo",
    "low-score",
    "pool-full",
    "text-expired",
    "plugin-error",
    "judge-failed",
    "vetoed",
    "withdrawn",
    "superseded",
    "merged",
    "harmful",
    "review-full",
    "erased",
    "rolled-back",
]
Relation = Literal["same", "contradicts", "unrelated"]
Wait = Literal["rate", "cap", "topic-cap", "budget", "no-verdict", "paused", "review-full"]
Reason = Refusal | Wait
Ruled = Literal["approve", "edit", "reject", "undo"]

SELF_LEARNED: Source = "vitto-self-learning"
FROM_PEOPLE = frozenset({"taught", "imported", "correction"})
LIVE = frozenset({"candidate", "review", "active"})
ADMITTED = frozenset({"review", "active"})
"""Past the gate. These are indexed, and new candidates are compared with them."""

CAPS = frozenset({"cap", "topic-cap"})
OFFERED = CAPS | {"paused"}
"""The reasons of the day's five, in review."""

BANNED = frozenset({"withdrawn", "harmful"})
"""An item that ends so keeps its text, to know its repeats by. An erased one is banned too, by its hash alone."""

CLUSTER = "cluster:"
"""Opens the name of a cluster of prompts, which stands in for a topic."""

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
    offered: bool = False  # a cap holds it back, so it is on its way to a person
    replaces: str | None = None  # a cap holds it back, and this example is to make room


class Ruling(Value, frozen=True):
    """A person's latest decision on an item, and what it takes to undo it."""

    decision: Ruled
    reviewer: str
    time: int
    before: Item | None = None
    displaced: str | None = None  # the older version that an approval retired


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
    cluster: str | None = None  # of an example with no topic, once it has been examined
    task_id: str | None = None
    verified: bool = False
    score: float | None = None  # as reported
    reason: Reason | None = None
    judgement: Judgement | None = None
    trial: Trial | None = None
    behind: str | None = None  # the twin on trial whose verdict decides if this one is a duplicate
    validated: bool = False
    approved: bool = False  # by a person
    edited: bool = False  # by a person, so its task's outcome says nothing of it
    ruling: Ruling | None = None
    neighbour: tuple[str, float] | None = None  # the closest example when it was examined, with their cosine
    context: tuple[str, ...] = ()  # the items that its task was served, or that a pattern was drawn from
    awaits_task: bool = False  # a correction that came first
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
    origin: str | None = None  # the memory that this knowledge came from, or the task that this corrects
    cites: tuple[str, ...] = ()  # the tasks that a pattern was drawn from

    @property
    def grade(self) -> float | None:
        return grade(self.score, self.judgement)

    @property
    def unvouched(self) -> bool:
        """Whether it is a self-learned example that no person has approved. The caps bind these."""
        return self.source == SELF_LEARNED and not self.approved

    @property
    def banned(self) -> bool:
        """A repeat that a ban refuses has the same reason, but keeps nothing and bans nothing."""
        if self.reason == "erased":
            return self.digest != self.id
        return self.reason in BANNED and self.status not in LIVE and self.text is not None

    @property
    def ban(self) -> Refusal:
        """The fate of a banned item's repeats."""
        return self.reason if self.reason in ("harmful", "erased") else "withdrawn"

    @property
    def shown_text(self) -> str | None:
        return None if self.status == "rejected" else self.text

    @property
    def capped_topic(self) -> str | None:
        return self.topic.casefold() if self.topic else self.cluster or None

    @property
    def content(self) -> tuple[str | None, ...]:
        own = self.text, self.vector, self.questions
        return own + self.ruling.before.content if self.ruling and self.ruling.before else own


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
    time: int | None = None  # the event's own, if it has a subject: an erasure covers what is older


class Attempt(Value, frozen=True, array_like=True):
    """An attempt that broke off."""

    origin: Origin
    success: bool | None = None


class Serving(Value, frozen=True, array_like=True):
    """What a task got as context, and which sides of the experiments it fell on."""

    items: tuple[str, ...]
    holdout: bool
    share: float  # `holdoutShare` at the time
    round: int  # the guard's
    withheld: bool | None = None  # whether it was denied the guard's suspects; None if it was due none
    task_id: str | None = None


class TaskRecord(Value, frozen=True, array_like=True):
    """All that is kept of a task. Its outcome may be here before anything else is. A decision has only that."""

    origin: Origin | None = None
    outcome: Outcome | None = None
    reason: Refusal | None = None  # why it is no candidate; None if it is one, or is being fetched again
    number: int = 0  # its place among its agent's tasks, by the first that was heard of each
    served: Serving | None = None
    attempt: Attempt | None = None  # the latest before a completed one

    @property
    def result(self) -> bool | None:
        """Whether it succeeded, as far as is known."""
        if self.outcome is not None:
            return self.outcome.success
        return self.attempt.success if self.attempt and self.origin is None else None

    @property
    def known_origin(self) -> Origin | None:
        return self.origin or (self.attempt.origin if self.attempt else None)

    @property
    def arrived(self) -> bool:
        return self.origin is not None or self.reason is not None
