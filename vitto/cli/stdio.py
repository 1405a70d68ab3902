"""MCP over standard input and output. It passes each request on to a running Vitto."""

import asyncio
from typing import Any

from mcp.server.stdio import stdio_server

from vitto.adapters.mcp import mcp_server
from vitto.cli.remote import Remote
from vitto.schemas.replies import ToolView


def serve(remote: Remote) -> None:
    async def list_tools(_: None) -> list[ToolView]:
        offered = await asyncio.to_thread(remote.call, "GET", "/vitto-api/tools")
        return [ToolView.model_validate(tool) for tool in offered["items"]]

    async def call_tool(_: None, name: str, arguments: dict[str, Any]) -> Any:
        return await asyncio.to_thread(remote.tool, name, arguments)

    async def run() -> None:
        server = mcp_server(list_tools, call_tool)
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    remote.call("GET", "/vitto-api/tools")  # a wrong URL or token shows at once, on standard error
    asyncio.run(run())
