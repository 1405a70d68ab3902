"""An MCP server for any list of tools. `/mcp` and `vitto mcp` both run it."""

import json
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server.lowlevel import Server

from vitto.errors import VittoError
from vitto.schemas.replies import ToolView

ListTools = Callable[[Any], Awaitable[list[ToolView]]]
CallTool = Callable[[Any, str, dict[str, Any]], Awaitable[Any]]
"""Each first takes the HTTP request, if there is one."""

_INSTRUCTIONS = "Call get_context before you work on a task, and report_task when it is done."


def mcp_server(
    list_tools: ListTools, call_tool: CallTool, schema_of: Callable[[str], dict[str, Any] | None] | None = None
) -> Server[Any]:
    """Without `schema_of`, a call over HTTP lists all tools to check its headers against its own."""

    async def on_list_tools(context: Any, _: object) -> types.ListToolsResult:
        views = await list_tools(context.request)
        tools = [types.Tool(name=v.name, description=v.description, input_schema=v.input_schema) for v in views]
        return types.ListToolsResult(tools=tools)

    async def on_call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            reply = await call_tool(context.request, call.name, call.arguments or {})
        except VittoError as error:  # as a result, so that the model can read it and do better
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        return types.CallToolResult(
            content=[types.TextContent(text=json.dumps(reply, ensure_ascii=False))],
            structured_content=reply if isinstance(reply, dict) else {"result": reply},
        )

    return Server(
        "vitto",
        version=version("vitto"),
        instructions=_INSTRUCTIONS,
        get_tool_input_schema=schema_of,
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
    )
