"""MCP over HTTP. It keeps no session, so any worker answers any request."""

from typing import Any

from fastapi import Request
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from vitto.adapters.mcp import mcp_server
from vitto.api.access import roles_of
from vitto.errors import InvalidError
from vitto.operations import Operations
from vitto.schemas.replies import ToolView


class McpEndpoint:
    """`sessions.run()` must be entered for as long as it serves."""

    def __init__(self, operations: Operations) -> None:
        self._operations = operations
        self.sessions = StreamableHTTPSessionManager(mcp_server(self._list, self._call), stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        roles_of(Request(scope))  # it also refuses a web page, and a name that is pointed at loopback
        await self.sessions.handle_request(scope, receive, send)

    async def _list(self, request: Request) -> list[ToolView]:
        return self._operations.tools(roles_of(request))

    async def _call(self, request: Request, name: str, arguments: dict[str, Any]) -> Any:
        route = self._operations.tool(name)
        if route.role not in roles_of(request):
            raise InvalidError(f"{name} needs the {route.role} token.")
        return await self._operations.call_as_json(route, arguments)
