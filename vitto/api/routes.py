"""The routes. Changes go through `/vitto-api`, and dashboards read `/ai-api`."""

import json
from collections.abc import AsyncIterator
from functools import cache
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Header, HTTPException, Path, Query, Request, Response
from sse_starlette import EventSourceResponse, ServerSentEvent

from vitto.api.guards import Vitto, router
from vitto.api.paths import AgentId, register_id_convertor
from vitto.errors import InvalidError, NotFoundError
from vitto.formats import json_text
from vitto.projections.journal import GAP, write_position
from vitto.schemas import catalogue, replies, requests
from vitto.schemas.events import EVENT_TYPES

register_id_convertor()

Items = replies.Page[replies.ItemView]

for_agents, for_admins, for_readers, for_anyone = router("agent"), router("admin"), router("read"), APIRouter()

_STALLED_LISTENER_SECONDS = 60
_EVENT = {"anyOf": [catalogue.json_schema(topic) for topic in EVENT_TYPES]}
_EVENTS = {
    "schema": {"anyOf": [_EVENT, {"type": "array", "items": _EVENT}]},
    "examples": {topic: {"value": catalogue.EXAMPLES[topic]} for topic in EVENT_TYPES},
}
_EVENTS_BODY = {"requestBody": {"required": True, "content": {"application/json": _EVENTS}}}
_Topic = Annotated[str, Path(json_schema_extra={"enum": [*EVENT_TYPES]})]


@for_agents.post(
    "/vitto-api/events/{topic}",
    status_code=202,
    responses={200: {"model": replies.Published}},
    openapi_extra=_EVENTS_BODY,
)
async def publish_events(
    vitto: Vitto, topic: _Topic, request: Request, response: Response, wait: bool = False
) -> replies.Published:
    """Takes one event, an array or JSON Lines. With `wait`, 200 means that their work is done."""
    body = await request.body()
    if not body.strip():
        raise InvalidError("The body is empty. Send one event, an array of events or JSON Lines.")
    published, receipts = await vitto.publish(topic, json_text.split(body))
    if wait and await vitto.settled(receipts):
        response.status_code = 200
    return published


@for_agents.post("/vitto-api/training/context")
async def get_context(vitto: Vitto, request: requests.ContextRequest) -> replies.Context:
    """The examples to put in front of a prompt."""
    return await vitto.context(request)


@for_admins.post("/vitto-api/training/review/{itemId}")
async def review(
    vitto: Vitto, item_id: Annotated[str, Path(alias="itemId")], request: requests.ReviewRequest
) -> replies.ItemView:
    """Works on candidates and active items too."""
    return await vitto.reviews.review(item_id, request)


@for_admins.post("/vitto-api/training/review")
async def review_many(vitto: Vitto, request: requests.BulkReviewRequest) -> replies.Reviewed:
    """One decision on many items. One that can't be decided holds up no other."""
    return await vitto.reviews.review_many(request)


@for_admins.post("/ai-api/platform/training/validate-batch")
async def validate_batch(vitto: Vitto, request: requests.ValidationRequest) -> replies.Updated:
    return await vitto.people.mark_validated(request)


@for_admins.post("/vitto-api/dead-letters/resend")
async def resend_dead_letters(vitto: Vitto, request: requests.ResendRequest) -> replies.Resending:
    """Sends a plugin the events that it failed on, and ends its pause."""
    return await vitto.letters.resend(request)


@for_admins.post("/vitto-api/dead-letters/dismiss")
async def dismiss_dead_letters(vitto: Vitto, request: requests.DismissRequest) -> replies.Updated:
    return await vitto.letters.dismiss(request)


@for_admins.put("/vitto-api/training/agents/{agentId:id}")
async def configure_agent(vitto: Vitto, agent_id: AgentId, changes: requests.AgentChanges) -> replies.AgentView:
    return await vitto.people.configure(agent_id, changes)


@for_readers.get("/vitto-api/training/self-learning/stats")
async def self_learning_stats(vitto: Vitto) -> replies.SelfLearningStats:
    return await vitto.queries.self_learning_stats()


@for_readers.get("/ai-api/platform/agents")
async def list_agents(vitto: Vitto, query: Annotated[requests.PageQuery, Query()]) -> replies.Page[replies.AgentView]:
    return await vitto.queries.agents(query)


@for_readers.get("/ai-api/platform/agents/{agentId:id}/tasks/{taskId:id}")
async def get_fate(
    vitto: Vitto, agent_id: AgentId, task_id: Annotated[str, Path(alias="taskId")], scope: str | None = None
) -> replies.Fate:
    """What became of a task, and why."""
    return await vitto.queries.fate(agent_id, task_id, scope)


@for_readers.get("/ai-api/platform/agents/{agentId:id}")
async def get_agent(vitto: Vitto, agent_id: AgentId, scope: str | None = None) -> replies.AgentView:
    return await vitto.queries.agent(agent_id, scope)


@for_readers.get("/ai-api/platform/training/examples")
async def list_examples(vitto: Vitto, query: Annotated[requests.ItemQuery, Query()]) -> Items:
    return await vitto.queries.examples(query)


@for_readers.get("/ai-api/platform/stats")
async def stats(vitto: Vitto) -> replies.Stats:
    return await vitto.queries.stats()


@for_readers.get("/ai-api/platform/patterns")
async def list_patterns(vitto: Vitto, query: Annotated[requests.KindQuery, Query()]) -> Items:
    return await vitto.queries.examples(requests.ItemQuery(**dict(query), kind="pattern"))


@for_readers.get("/ai-api/platform/memories")
async def list_memories(vitto: Vitto, query: Annotated[requests.KindQuery, Query()]) -> Items:
    """With `q`, the active ones by meaning, best first."""
    return await vitto.queries.memories(query)


@for_readers.get("/ai-api/platform/training/validation-candidates/{agentId:id}")
async def list_validation_candidates(
    vitto: Vitto, agent_id: AgentId, query: Annotated[requests.PageQuery, Query()]
) -> Items:
    """The examples that Train would judge."""
    return await vitto.queries.validation_candidates(agent_id, query)


@for_readers.get("/ai-api/platform/training/review")
async def list_review_queue(vitto: Vitto, query: Annotated[requests.AgentQuery, Query()]) -> Items:
    """The items in review, and the regression guard's suspects, oldest first."""
    return await vitto.queries.review_queue(query)


@for_readers.get("/ai-api/platform/training/judge-agreement")
async def judge_agreement(
    vitto: Vitto, agent_id: Annotated[str | None, Query(alias="agentId")] = None, scope: str | None = None
) -> replies.JudgeAgreement:
    """How often the judge agrees with reviewers, and with verified outcomes."""
    return await vitto.queries.judge_agreement(agent_id, scope)


@for_readers.get("/ai-api/platform/training/conflicts")
async def list_conflicts(
    vitto: Vitto, query: Annotated[requests.AgentQuery, Query()]
) -> replies.Page[replies.Conflict]:
    """Pairs of lessons that are much alike, and may disagree."""
    return await vitto.queries.conflicts(query)


@for_readers.get("/ai-api/platform/dead-letters")
async def list_dead_letters(
    vitto: Vitto, query: Annotated[requests.LetterQuery, Query()]
) -> replies.Page[replies.LetterView]:
    return await vitto.letters.page(query)


@for_readers.get("/vitto-api/training/events", response_class=EventSourceResponse)
async def stream_events(
    vitto: Vitto, channel: requests.Channel | None = None, last_event_id: Annotated[str | None, Header()] = None
) -> EventSourceResponse:
    """Server-sent events, from now on or from after `Last-Event-ID`, which any worker can resume."""
    start = await vitto.queries.position(last_event_id)

    async def events() -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent(comment="connected")
        async for position, name, data in vitto.queries.happenings(start):
            if name.startswith(channel or "") or name == GAP:
                yield ServerSentEvent(json.dumps(data), event=name, id=write_position(position))

    return EventSourceResponse(events(), send_timeout=_STALLED_LISTENER_SECONDS)


def _gone(path: str, successor: str) -> None:
    async def gone() -> None:
        raise HTTPException(410, f"This route is gone. Use POST /vitto-api/training/{successor}.")

    for_anyone.add_api_route(path, gone, methods=["POST"], status_code=410, include_in_schema=False)


_gone("/ai-api/platform/agents/{agentId:id}/train", "train/{agentId}")
_gone("/ai-api/platform/agents/test", "evaluate")
_gone("/ai-api/platform/patterns/extract", "patterns/extract")


@for_anyone.get("/schemas/{name}")
async def get_schema(name: Annotated[str, Path(examples=["task.completed.json", "asyncapi.json"])]) -> dict[str, Any]:
    """A topic's JSON Schema, or the AsyncAPI document."""
    if name not in (documents := _documents()):
        raise NotFoundError(f"The schemas are {', '.join(documents)}.")
    return documents[name]


@cache
def _documents() -> dict[str, dict[str, Any]]:
    return catalogue.documents(version("vitto"))


@for_anyone.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@for_anyone.get("/readyz")
async def ready(vitto: Vitto) -> dict[str, str]:
    """200 while this worker can read the ledger to its end, and reach its index."""
    await vitto.ready()
    return {"status": "ok"}
