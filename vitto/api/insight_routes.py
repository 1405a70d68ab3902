"""The routes that dashboards add up, rank and search with. None of them changes anything."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from vitto.api.access import roles_of
from vitto.api.guards import Vitto, router
from vitto.operations.insights import Insights
from vitto.projections.activity import KEPT
from vitto.schemas import insights, requests
from vitto.schemas.replies import ItemView, Page


async def _insights(vitto: Vitto) -> Insights:
    return Insights.beside(vitto)


Asked = Annotated[Insights, Depends(_insights)]
OfAgent = Annotated[str | None, Query(alias="agentId")]

for_readers, for_any_token = router("read"), router(None)


@for_any_token.get("/ai-api/platform/caller")
async def get_caller(request: Request) -> insights.Caller:
    """What the caller's token may do."""
    roles, app = roles_of(request), request.app
    return insights.Caller(roles=sorted(roles), needs_token=bool(app.state.tokens), version=app.version)


@for_readers.get("/ai-api/platform/rules")
async def get_rules(vitto: Asked) -> insights.Rules:
    return vitto.rules()


@for_readers.get("/ai-api/platform/agent-ids")
async def list_agent_ids(vitto: Asked, query: Annotated[requests.PageQuery, Query()]) -> Page[str]:
    """The ids alone, which is far less work than the agents."""
    return await vitto.agent_ids(query)


@for_readers.get("/ai-api/platform/hindrances")
async def list_hindrances(vitto: Vitto, query: Annotated[requests.PageQuery, Query()]) -> Page[insights.Hindrance]:
    """All that holds learning back."""
    return await vitto.queries.hindrances(query)


@for_readers.get("/ai-api/platform/funnel")
async def get_funnel(vitto: Asked, agent_id: OfAgent = None) -> insights.Funnel:
    return await vitto.funnel(agent_id)


@for_readers.get("/ai-api/platform/activity")
async def get_activity(
    vitto: Asked,
    agent_id: OfAgent = None,
    step: insights.Step = "day",
    count: Annotated[int, Query(ge=1, le=KEPT)] = 30,
) -> insights.Activity:
    """The latest UTC hours or days, oldest first."""
    return await vitto.activity(agent_id, step, count)


@for_readers.get("/ai-api/platform/happenings")
async def list_happenings(vitto: Asked, query: Annotated[requests.AgentQuery, Query()]) -> Page[insights.Happening]:
    """What the event stream has told, newest first."""
    return await vitto.happenings(query)


@for_readers.get("/ai-api/platform/training/composition")
async def get_composition(
    vitto: Asked, agent_id: Annotated[str, Query(alias="agentId")], scope: str | None = None
) -> insights.Composition:
    return await vitto.composition(agent_id, scope)


@for_readers.get("/ai-api/platform/training/helpfulness")
async def rank_items(vitto: Asked, query: Annotated[requests.HelpQuery, Query()]) -> Page[insights.Helpfulness]:
    """An agent's items whose tasks succeed most often, or least. It takes five outcomes to be ranked."""
    return await vitto.helpfulness(query)


@for_readers.get("/ai-api/platform/training/quarantine")
async def list_quarantine(vitto: Vitto, query: Annotated[requests.AgentQuery, Query()]) -> Page[ItemView]:
    """The part of the review queue that the regression guard suspects, or has found harmful."""
    return await vitto.queries.quarantine(query)


@for_readers.get("/ai-api/platform/training/search")
async def search_items(vitto: Asked, query: Annotated[requests.SearchQuery, Query()]) -> Page[insights.Match]:
    """By meaning and by words, best first."""
    return await vitto.search(query)


@for_readers.get("/ai-api/platform/training/examples/{itemId}/neighbours")
async def list_neighbours(
    vitto: Asked, item_id: Annotated[str, Path(alias="itemId")], query: Annotated[requests.PageQuery, Query()]
) -> Page[insights.Match]:
    """The active items that are most like this one."""
    return await vitto.neighbours(item_id, query)


@for_readers.post("/ai-api/platform/training/preview")
async def preview_context(vitto: Asked, request: requests.PreviewRequest) -> insights.Preview:
    """The context that an agent would get, and why. It is not recorded as served."""
    return await vitto.preview(request)
