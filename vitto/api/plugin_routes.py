"""The plugins' tools and endpoints as routes."""

import re
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse

from vitto.api.access import roles_of
from vitto.api.guards import Vitto, router
from vitto.errors import InvalidError
from vitto.plugins.tools import TOOLS_PATH, Route
from vitto.schemas.replies import Page, ToolView

_PARAMETER = re.compile(r"\{(\w+)\}")

_listing, _unknown = router(None), router(None)


@_listing.get(TOOLS_PATH)
async def list_tools(vitto: Vitto, request: Request) -> Page[ToolView]:
    """Those that the caller's token may use."""
    views = vitto.tools(roles_of(request))
    return Page[ToolView](items=views, total=len(views), next_cursor=None)


@_unknown.post(TOOLS_PATH + "/{name}", include_in_schema=False)
async def name_the_tools(vitto: Vitto, name: str) -> None:
    vitto.tool(name)


def routers(routes: list[Route]) -> list[APIRouter]:
    named = [(route, f"{TOOLS_PATH}/{route.name}") for route in routes if route.is_tool]
    declared = [(route, route.path) for route in routes if route.path]
    return [_listing, *(_router(route, path) for route, path in named + declared), _unknown]


def _router(route: Route, path: str) -> APIRouter:
    async def answer(vitto: Vitto, request: Request) -> JSONResponse:
        if route.method == "GET":
            arguments = dict(request.query_params)
        elif not isinstance(arguments := await request.json() if (await request.body()).strip() else {}, dict):
            raise InvalidError("body: it must be a JSON object")
        return JSONResponse(await vitto.call_as_json(route, arguments | request.path_params))

    guarded = router(route.role)
    guarded.add_api_route(
        _PARAMETER.sub(r"{\1:id}", path),
        answer,
        methods=[route.method],
        name=route.name,
        description=route.description,
        response_model=route.reply_type,
        openapi_extra=_described(route, _PARAMETER.findall(path)),
    )
    return guarded


def _described(route: Route, in_path: list[str]) -> dict[str, Any]:
    """For OpenAPI, which can't tell the request's model from the function above."""
    schema = route.view.input_schema
    fields, required = schema.get("properties", {}), schema.get("required", [])
    parameters = [
        {"name": name, "in": "path" if name in in_path else "query", "required": name in required, "schema": field}
        for name, field in fields.items()
        if name in in_path or route.method == "GET"
    ]
    if route.method == "GET" or fields.keys() <= {*in_path}:
        return {"parameters": parameters}
    return {"parameters": parameters, "requestBody": {"content": {"application/json": {"schema": schema}}}}
