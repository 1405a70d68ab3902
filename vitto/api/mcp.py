"""MCP over HTTP. It keeps no session, so any worker answers any request."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from fastapi import Request
from starlette.types import Receive, Scope, Send

from vitto.api.access import roles_of
from vitto.errors import InvalidError, NotFoundError
from vitto.operations import Operations
from vitto.schemas.replies import ToolView

if TYPE_CHECKING:
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager


class McpEndpoint:
    """Answers while `serving`. The SDK takes a third of a worker's imports, so the first request loads it."""

    def __init__(self, operations: Operations) -> None:
        self._operations, self._asked = operations, asyncio.Event()

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        self._sessions: asyncio.Future[StreamableHTTPSessionManager] = asyncio.Future()
        running = asyncio.create_task(self._run())
        try:
            yield
        finally:
            running.cancel()
            await asyncio.wait([running])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        roles_of(Request(scope))  # it also refuses a web page, and a name that is pointed at loopback
        self._asked.set()
        await (await asyncio.shield(self._sessions)).handle_request(scope, receive, send)

    async def _run(self) -> None:
        """The SDK must be entered and left by one task."""
        await self._asked.wait()
        try:
            sessions = await asyncio.to_thread(self._load)
        except Exception as error:
            self._sessions.set_exception(error)
            return
        async with sessions.run():
            self._sessions.set_result(sessions)
            await asyncio.Future()

    def _load(self) -> StreamableHTTPSessionManager:
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from vitto.adapters.mcp import mcp_server

        return StreamableHTTPSessionManager(mcp_server(self._list, self._call, self._schema), stateless=True)

    def _schema(self, name: str) -> dict[str, Any] | None:
        try:
            return self._operations.tool(name).view.input_schema
        except NotFoundError:
            return None

    async def _list(self, request: Request) -> list[ToolView]:
        return self._operations.tools(roles_of(request))

    async def _call(self, request: Request, name: str, arguments: dict[str, Any]) -> Any:
        route = self._operations.tool(name)
        if route.role not in roles_of(request):
            raise InvalidError(f"{name} needs the {route.role} token.")
        return await self._operations.call_as_json(route, arguments)
