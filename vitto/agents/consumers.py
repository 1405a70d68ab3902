"""Each plugin is a Faust agent, on a channel from the curator."""

import asyncio
from collections.abc import AsyncIterable, Sequence
from functools import partial
from typing import Any

from vitto.plugins.answers import Call
from vitto.plugins.registry import Registry, deliver
from vitto.plugins.runner import Runner
from vitto.streams.app import Streams

_Question = tuple[Sequence[Call], asyncio.Future[dict[int, Any]]]


class PluginConsumers:
    def __init__(self, streams: Streams, plugins: Registry) -> None:
        self._plugins = plugins
        self._channels = {
            plugin_id: streams.channel_agent(f"plugin.{plugin_id}", partial(_consume, runner))
            for plugin_id, runner in plugins.runners.items()
        }

    async def ask(self, calls: Sequence[Call]) -> dict[str, dict[int, Any]]:
        """They all work at once, so the slowest sets the delay."""
        runners = self._plugins.having(*{call.hook for call in calls})
        replies = {runner.id: asyncio.Future[dict[int, Any]]() for runner in runners}
        for plugin_id, reply in replies.items():
            await self._channels[plugin_id]((calls, reply))
        return {plugin_id: await reply for plugin_id, reply in replies.items()}


async def _consume(runner: Runner, questions: AsyncIterable[_Question]) -> None:
    async for calls, reply in questions:
        answers = await deliver(runner, calls)
        if not reply.cancelled():
            reply.set_result(answers)
