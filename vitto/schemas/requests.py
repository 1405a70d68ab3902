"""What callers ask of Vitto."""

from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from vitto.schemas.items import Kind, Source, Status
from vitto.schemas.wire import Id, Label, Strict

Prose = Annotated[str, StringConstraints(max_length=100_000)]


class ContextRequest(Strict):
    agent_id: Id
    prompt: str
    task_id: Id | None = None
    scope: Label | None = None
    k: Annotated[int, Field(ge=0, le=100)] | None = None
    max_tokens: Annotated[int, Field(ge=0)] | None = None


class TeachRequest(Strict):
    """An example, as `prompt` and `output`, or knowledge, as `instruction`."""

    agent_id: Id
    prompt: str | None = None
    output: str | None = None
    instruction: str | None = None
    type: Literal["example", "knowledge"] | None = None
    topic: Label | None = None
    scope: Label | None = None


class AgentChanges(Strict):
    """Only the fields that are given change. `policy` merges key by key; null resets."""

    name: Label | None = None
    description: Prose | None = None
    specializations: Annotated[list[Label], Field(max_length=200)] | None = None
    self_learning_enabled: bool | None = None
    model: Label | None = None
    system_prompt: Prose | None = None
    policy: dict[str, Any] | None = None


class PageQuery(Strict):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    cursor: str | None = None
    scope: Label | None = None


class ItemQuery(PageQuery):
    agent_id: Id | None = None
    status: Status | None = None
    kind: Kind | None = None
    source: Source | None = None
    q: str | None = None
