"""An agent with a tool, on the OpenAI Agents SDK. The whole run is reported, so its tool calls are learned too.

pip install openai-agents
python agents_sdk_agent.py "Where is order 1042?"
"""

import asyncio
import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, RunConfig, Runner, function_tool
from openai import AsyncOpenAI

from vitto.client import AsyncVitto


@function_tool
def find_order(number: int) -> str:
    """Looks up where an order is."""
    return f"Order {number} left the warehouse on Monday."


model = OpenAIChatCompletionsModel(os.environ.get("MODEL", "gpt-4o-mini"), AsyncOpenAI())
agent = Agent(name="support", instructions="Help customers with their orders.", tools=[find_order], model=model)


async def main(prompt: str) -> None:
    async with AsyncVitto("support") as vitto:
        task = await vitto.start(prompt)
        result = await Runner.run(agent, task.input, run_config=RunConfig(tracing_disabled=True))
        task.report(messages=result.to_input_list())
    print(f"{result.final_output}\n\nTask {task.id} had {len(task.context.examples)} examples.")


asyncio.run(main(sys.argv[1]))
