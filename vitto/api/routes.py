"""The routes. Changes go through `/vitto-api`, and dashboards read `/ai-api`."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request, Response
from fastapi.security import HTTPBearer

from vitto.api.access import Role, require
from vitto.api.bodies import JsonRoute
from vitto.api.paths import register_id_convertor
from vitto.errors import InvalidError
from vitto.formats import json_text
from vitto.operations import Operations
from vitto.schemas import replies, requests
from vitto.schemas.wire import MAX_ID_LENGTH


async def _operations(request: Request) -> Operations:
    return request.app.state.operations  # type: ignore[no-any-return]


def _router(role: Role) -> APIRouter:
    class GuardedRoute(JsonRoute):
        def admit(self, request: Request) -> None:
            require(role, request)

    # The dependency checks nothing. It lets `/docs` ask for a token.
    return APIRouter(route_class=GuardedRoute, dependencies=[Depends(HTTPBearer(auto_error=False))])


register_id_convertor()

Vitto = Annotated[Operations, Depends(_operations)]
AgentId = Annotated[str, Path(alias="agentId", min_length=1, max_length=MAX_ID_LENGTH)]

for_agents, for_admins, for_readers, for_probes = (
    _router("agent"),
    _router("admin"),
    _router("read"),
    APIRouter(),
)

_EVENTS_BODY = {"requestBody": {"required": True, "content": {"application/json": {"schema": {}}}}}


@for_agents.post("/vitto-api/events/{topic}", status_code=202, openapi_extra=_EVENTS_BODY)
async def publish_events(
    vitto: Vitto, topic: str, request: Request, response: Response, wait: bool = False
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


@for_admins.post("/vitto-api/training/teach")
async def teach(vitto: Vitto, request: requests.TeachRequest) -> replies.Taught:
    """Adds an example or knowledge, which is served at once. No cap refuses it."""
    return await vitto.teach(request)


@for_admins.put("/vitto-api/training/agents/{agentId:id}")
async def configure_agent(vitto: Vitto, agent_id: AgentId, changes: requests.AgentChanges) -> replies.AgentView:
    return await vitto.configure(agent_id, changes)


@for_readers.get("/vitto-api/training/self-learning/stats")
async def self_learning_stats(vitto: Vitto) -> replies.SelfLearningStats:
    return await vitto.self_learning_stats()


@for_readers.get("/ai-api/platform/agents")
async def list_agents(vitto: Vitto, query: Annotated[requests.PageQuery, Query()]) -> replies.Page[replies.AgentView]:
    return await vitto.agents(query)


@for_readers.get("/ai-api/platform/agents/{agentId:id}/tasks/{taskId:id}")
async def get_fate(
    vitto: Vitto, agent_id: AgentId, task_id: Annotated[str, Path(alias="taskId")], scope: str | None = None
) -> replies.Fate:
    """What became of a task, and why."""
    return await vitto.fate(agent_id, task_id, scope)


@for_readers.get("/ai-api/platform/agents/{agentId:id}")
async def get_agent(vitto: Vitto, agent_id: AgentId, scope: str | None = None) -> replies.AgentView:
    return await vitto.agent(agent_id, scope)


@for_readers.get("/ai-api/platform/training/examples")
async def list_examples(vitto: Vitto, query: Annotated[requests.ItemQuery, Query()]) -> replies.Page[replies.ItemView]:
    return await vitto.examples(query)


@for_readers.get("/ai-api/platform/stats")
async def stats(vitto: Vitto) -> replies.Stats:
    return await vitto.stats()


@for_probes.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@for_probes.get("/readyz")
async def ready(vitto: Vitto) -> dict[str, str]:
    """200 while this worker can read the ledger to its end."""
    await vitto.ready()
    return {"status": "ok"}
