"""Ids in paths. An id may hold any character, so a route is chosen before its ids are unescaped."""

from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import Path
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.types import ASGIApp, Receive, Scope, Send

from vitto.schemas.wire import MAX_ID_LENGTH

AgentId = Annotated[str, Path(alias="agentId", min_length=1, max_length=MAX_ID_LENGTH)]


class _IdConvertor(PathConvertor):
    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return quote(value, safe="")


def register_id_convertor() -> None:
    """Lets a route say `{name:id}`, in an app that has `route_escaped`."""
    register_url_convertor("id", _IdConvertor())


def route_escaped(app: ASGIApp) -> ASGIApp:
    """Keeps `a%2Ftasks%2Fb` one id, where the server's own unescaping would make it three steps of the path."""

    async def escaped(scope: Scope, receive: Receive, send: Send) -> None:
        if raw := scope.get("raw_path"):
            scope["path"] = "/".join(quote(unquote(step), safe="") for step in raw.split(b"/"))
        await app(scope, receive, send)

    return escaped
