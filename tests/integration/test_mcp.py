"""The MCP server, through the official client."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters

from tests.harness import VITTO, environment
from tests.integration.events import PROMPTS, decision, task

TOOLS = {
    "teach_agent",
    "train_agent",
    "evaluate_agent",
    "extract_patterns",
    "get_context",
    "report_task",
    "recall_decisions",
}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_every_tool_works(server, agent, transport, mode):
    stdio = StdioServerParameters(command=VITTO[0], args=[*VITTO[1:], "mcp"], env=environment(VITTO_URL=server.url))
    server.publish("decision.created", decision(agent, scope=agent))

    async def use():
        async with Client(stdio if transport == "stdio" else f"{server.url}/mcp", mode=mode) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools if tool.description and "$ref" not in str(tool.input_schema)} == TOOLS
            assert (await call("teach_agent", agentId=agent, instruction="Be brief."))["type"] == "knowledge"
            assert (await call("report_task", **task(agent)))["accepted"] == 1
            await asyncio.to_thread(server.settle)
            context = await call("get_context", agentId=agent, prompt=PROMPTS[0])
            assert (len(context["examples"]), len(context["knowledge"])) == (1, 1)
            recalled = await call("recall_decisions", query="Which database?", scope=agent, k=100)
            assert agent in {memory["agentId"] for memory in recalled["memories"]}
            assert (await call("train_agent", agentId=agent))["validatedCount"] == 1
            assert "VITTO_MODELS" in await call("evaluate_agent", agentId=agent, prompt="Hi")
            assert "VITTO_MODELS" in await call("extract_patterns")
            assert "agentId" in await call("get_context", prompt="Hi")
            assert "no tool" in await call("nothing")

    asyncio.run(use())
