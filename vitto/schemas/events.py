"""The four events that services publish, as they are written on Kafka."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import Field, JsonValue, WithJsonSchema, model_validator

from vitto.schemas.chat import Message
from vitto.schemas.wire import MOST_TAGS, Id, Label, Wire

TASK_COMPLETED = "task.completed"
DECISION_CREATED = "decision.created"
SKILL_EXTRACTED = "skill.extracted"
OUTCOME_REPORTED = "outcome.reported"
TASK_REQUESTED = "task.requested"
LETTERS = "vitto.dead-letters"

COMPLETED = "completed"
EVALUATION_TYPE, EVALUATION_PREFIX = "training-eval", "vitto-eval-"
"""The id of each task that Vitto requests has the prefix, so its answer is known even without the type."""
MAX_EVENT_BYTES = 512 * 1024

Score = Annotated[float, Field(ge=1, le=10)]
Tags = Annotated[list[Label], Field(max_length=MOST_TAGS)]

_Time = Annotated[
    datetime | None,
    WithJsonSchema({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number"}, {"type": "null"}]}),
    Field(description="ISO 8601, or epoch seconds or milliseconds. By default, the record's timestamp."),
]
_Scope = Annotated[Label | None, Field(description="A tenant. What is learned in a scope is served only there.")]
_Subject = Annotated[Label | None, Field(description="The person whose data the event holds, for erasure.")]
_CHECKED = "What something other than the agent found: tests, a person, a known answer."


class Cost(Wire):
    duration_ms: Annotated[float, Field(ge=0)] | None = None


class TaskOutcome(Wire):
    success: Annotated[bool | None, Field(description=_CHECKED)] = None
    score: Score | None = None


class TaskCompleted(Wire):
    """An attempt at a task has ended."""

    task_id: Id
    agent_id: Id
    prompt: str | None = None
    output: str | None = None
    messages: Annotated[list[Message] | None, Field(description="The whole run, in OpenAI's chat format.")] = None
    time: _Time = None
    status: Annotated[Label | None, Field(description="Only `completed`, the default, is learned from.")] = None
    type: Label | None = None
    cost: Cost | None = None
    topic: Label | None = None
    scope: _Scope = None
    subject: _Subject = None
    outcome: TaskOutcome | None = None

    @property
    def final_status(self) -> str:
        return self.status.lower() if self.status else COMPLETED

    @model_validator(mode="after")
    def _has_its_texts(self) -> Self:
        # A task that broke off often has no output, and is worth counting all the same.
        missing = self.prompt is None or (self.output is None and self.final_status == COMPLETED)
        if missing and not self.messages:
            name = "prompt" if self.prompt is None else "output"
            raise ValueError(f"{name} is missing: a task needs prompt and output, or messages")
        return self


class DecisionCreated(Wire):
    """An agent has made a choice that is worth remembering."""

    decision_id: Id
    agent_id: Id
    question: str
    chosen: str
    time: _Time = None
    reasoning: str | None = None
    options: list[JsonValue] | None = None
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    tags: Tags | None = None
    scope: _Scope = None
    subject: _Subject = None


class SkillExtracted(Wire):
    """A procedure, for each agent whose specializations match its tags."""

    skill_id: Id
    name: str
    content: str
    time: _Time = None
    description: str | None = None
    tags: Tags | None = None
    agent_id: Label | None = None
    scope: _Scope = None


class OutcomeReported(Wire):
    """How a task or a decision turned out. It may come before that, or days after."""

    agent_id: Id
    success: Annotated[bool, Field(description=_CHECKED)]
    task_id: Id | None = None
    decision_id: Id | None = None
    time: _Time = None
    scope: _Scope = None
    score: Score | None = None
    correction: Annotated[str | None, Field(description="The right output, written by a person.")] = None

    @model_validator(mode="after")
    def _names_its_subject(self) -> Self:
        if self.task_id is None and self.decision_id is None:
            raise ValueError("taskId is missing: an outcome needs taskId or decisionId")
        return self


class TaskRequested(Wire):
    """What Vitto publishes to have an agent run an evaluation."""

    task_id: str
    agent_id: str
    type: str = EVALUATION_TYPE
    prompt: str
    scope: str | None = None
    max_iterations: int
    max_tokens: int


Event = TaskCompleted | DecisionCreated | SkillExtracted | OutcomeReported

EVENT_TYPES: dict[str, type[Event]] = {
    TASK_COMPLETED: TaskCompleted,
    DECISION_CREATED: DecisionCreated,
    SKILL_EXTRACTED: SkillExtracted,
    OUTCOME_REPORTED: OutcomeReported,
}
