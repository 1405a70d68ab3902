"""The routes that work on the history: replay, explain, erase, verify and the archive."""

from typing import Annotated

from fastapi import Path, Query, Response
from fastapi.responses import StreamingResponse

from vitto.api.guards import Vitto, router
from vitto.api.paths import AgentId, register_id_convertor
from vitto.schemas import replies, requests

register_id_convertor()

ReplayId = Annotated[str, Path(alias="replayId")]

for_admins, for_readers = router("admin"), router("read")

_REPLAYS = "/ai-api/platform/training/replays"


@for_admins.post("/vitto-api/training/replay", responses={202: {"model": replies.Replay}})
async def replay(
    vitto: Vitto, request: requests.ReplayRequest, response: Response, wait: bool = True
) -> replies.Replay:
    """A preview, unless `apply` is true. One that takes long answers 202, and `Location` is the place to poll."""
    return await _followed(vitto, await vitto.replays.start(request), response, wait)


@for_admins.post("/vitto-api/training/replay/{replayId}/rollback", responses={202: {"model": replies.Replay}})
async def roll_back(vitto: Vitto, replay_id: ReplayId, response: Response, wait: bool = True) -> replies.Replay:
    """For each agent whose last replay it is."""
    return await _followed(vitto, await vitto.replays.roll_back(replay_id), response, wait)


@for_readers.get(_REPLAYS)
async def list_replays(vitto: Vitto, query: Annotated[requests.PageQuery, Query()]) -> replies.Page[replies.Replay]:
    return await vitto.replays.page(query)


@for_readers.get(_REPLAYS + "/{replayId}")
async def get_replay(vitto: Vitto, replay_id: ReplayId, response: Response) -> replies.Replay:
    """202 until it has ended."""
    return await _followed(vitto, await vitto.replays.get(replay_id), response, False)


@for_readers.get("/ai-api/platform/agents/{agentId:id}/tasks/{taskId:id}/story")
async def explain_task(
    vitto: Vitto, agent_id: AgentId, task_id: Annotated[str, Path(alias="taskId")], scope: str | None = None
) -> replies.Story:
    return await vitto.queries.task_story(agent_id, task_id, scope)


@for_readers.get("/ai-api/platform/training/examples/{itemId}/story")
async def explain_item(vitto: Vitto, item_id: Annotated[str, Path(alias="itemId")]) -> replies.Story:
    return await vitto.queries.item_story(item_id)


@for_admins.post("/vitto-api/training/erase")
async def erase(vitto: Vitto, request: requests.EraseRequest) -> replies.Erased:
    """It can't be undone."""
    return await vitto.erasing.erase(request)


@for_admins.delete("/vitto-api/training/agents/{agentId:id}")
async def delete_agent(vitto: Vitto, agent_id: AgentId) -> replies.Erased:
    """Erases all that it has, and the skills that came from it."""
    return await vitto.erasing.delete_agent(agent_id)


@for_admins.post("/vitto-api/verify")
async def verify(vitto: Vitto, request: requests.VerifyRequest) -> replies.Verified:
    """Compares this worker's tables and index with a fresh fold of the ledger."""
    return await vitto.verifying.verify(request)


@for_admins.get("/vitto-api/archive", response_class=StreamingResponse)
async def archive(vitto: Vitto) -> StreamingResponse:
    """All that Vitto holds, for `vitto restore`."""
    await vitto.ready()
    return StreamingResponse(vitto.archiving.chunks(), media_type="application/gzip")


async def _followed(vitto: Vitto, replay: replies.Replay, response: Response, wait: bool) -> replies.Replay:
    if (replay := await vitto.replays.ended(replay) if wait else replay).is_open:
        response.status_code, response.headers["Location"] = 202, f"{_REPLAYS}/{replay.replay_id}"
    return replay
