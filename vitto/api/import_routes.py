"""The routes behind `vitto import`, and behind the summary of `vitto publish`."""

from fastapi import Request

from vitto.api.guards import Vitto, router
from vitto.formats import json_text
from vitto.schemas.imports import Imported, ImportRequest, Standings

for_admins = router("admin")


@for_admins.post("/vitto-api/training/import")
async def import_items(vitto: Vitto, request: ImportRequest) -> Imported:
    """Examples and statements that people vouch for. They are served at once, and sending them again is safe."""
    return await vitto.importing.add(request)


@for_admins.post("/vitto-api/events/{topic}/standings")
async def event_standings(vitto: Vitto, topic: str, request: Request) -> Standings:
    """Takes events as the route that publishes them does, and tells if each has been received, and a task's fate."""
    return await vitto.standings.of(topic, json_text.split(await request.body()))
