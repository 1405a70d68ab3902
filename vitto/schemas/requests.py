"""What callers ask of Vitto."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from vitto.schemas.items import Kind, Source, Status
from vitto.schemas.wire import MOST_TAGS, Id, Label, Strict

Channel = Literal["conscience", "introspection"]
Decision = Literal["approve", "reject", "undo"]
Prose = Annotated[str, StringConstraints(max_length=100_000)]


class ContextRequest(Strict):
    agent_id: Id
    prompt: Annotated[str, Field(description="The task that the agent is about to work on.")]
    task_id: Annotated[Id | None, Field(description="The id that it will be reported under.")] = None
    scope: Label | None = None
    k: Annotated[int, Field(ge=0, le=100)] | None = None
    max_tokens: Annotated[int, Field(ge=0)] | None = None


class PreviewRequest(Strict):
    """A `ContextRequest` that no task stands behind."""

    agent_id: Id
    prompt: Annotated[Prose, Field(pattern=r"\S")]
    scope: Label | None = None
    k: Annotated[int, Field(ge=0, le=100)] | None = None
    max_tokens: Annotated[int, Field(ge=0)] | None = None


class ReviewRequest(Strict):
    """`output` replaces an example's output, or a statement's content, as it is approved."""

    decision: Decision
    output: str | None = None
    reviewer: Label | None = None


class BulkReviewRequest(Strict):
    ids: Annotated[list[Id], Field(max_length=1000)]
    decision: Decision
    reviewer: Label | None = None


class ValidationRequest(Strict):
    ids: Annotated[list[Id], Field(max_length=1000)]
    validated: bool


class ResendRequest(Strict):
    """Every open letter of the plugin, unless `ids` names some."""

    plugin: Id
    ids: Annotated[list[Id], Field(max_length=1000)] | None = None


class DismissRequest(Strict):
    ids: Annotated[list[Id], Field(max_length=1000)]


class AgentChanges(Strict):
    """Only the fields that are given change. `policy` merges key by key; null resets."""

    name: Label | None = None
    description: Prose | None = None
    specializations: Annotated[list[Label], Field(max_length=MOST_TAGS)] | None = None
    self_learning_enabled: bool | None = None
    model: Label | None = None
    system_prompt: Prose | None = None
    policy: dict[str, Any] | None = None


class EraseRequest(Strict):
    """One of a subject, a task and an item."""

    subject: Id | None = None
    agent_id: Id | None = None
    task_id: Id | None = None
    scope: Label | None = None
    item_id: Id | None = None

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if {name for name, value in self if value} not in (
            {"subject"},
            {"item_id"},
            {"agent_id", "task_id"},
            {"agent_id", "task_id", "scope"},
        ):
            raise ValueError("give subject alone, or itemId alone, or agentId and taskId with the task's scope")
        return self


class ReplayRequest(Strict):
    agent_ids: Annotated[list[Id] | None, Field(min_length=1, max_length=1000, description="By default, all.")] = None
    policy: Annotated[dict[str, Any] | None, Field(description="Merged into each agent's own.")] = None
    since: Annotated[datetime | None, Field(description="By the events' own time.")] = None
    judge: Annotated[Id | None, Field(description="A model to score with, instead of the judge.")] = None
    plugins: Annotated[list[Id] | None, Field(description="The installed plugins to run. Built-in ones always do.")] = (
        None
    )
    apply: bool = False


class VerifyRequest(Strict):
    repair: bool = False


class PageQuery(Strict):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: str | None = None
    scope: Label | None = None


class AgentQuery(PageQuery):
    agent_id: Id | None = None


class LetterQuery(AgentQuery):
    plugin: Id | None = None


class KindQuery(AgentQuery):
    """A query on the items of one kind."""

    status: Status | None = None
    source: Source | None = None
    q: str | None = None


class ItemQuery(KindQuery):
    kind: Kind | None = None


class SearchQuery(AgentQuery):
    q: Annotated[str, Field(pattern=r"\S")]
    kind: Kind | None = None
    status: Annotated[Literal["active", "review"] | None, Field(description="By default, both.")] = None
    source: Source | None = None


class HelpQuery(PageQuery):
    agent_id: Id
    end: Literal["most", "least"] = "most"
