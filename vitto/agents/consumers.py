"""Each plugin is a Faust agent, on a channel from the curator."""

import asyncio
from collections.abc import AsyncIterable, Sequence
from functools import partial

from vitto.plugins.api import Plugin
from vitto.plugins.registry import Answer, Call, consult
from vitto.streams.app import Streams

_Question = tuple[Sequence[Call], asyncio.Future[list[Answer]]]


class PluginConsumers:
    def __init__(self, streams: Streams, plugins: Sequence[Plugin]) -> None:
        self._channels = {p.id: streams.channel_agent(f"plugin.{p.id}", partial(_consume, p)) for p in plugins}

    async def ask(self, calls: Sequence[Call]) -> dict[str, list[Answer]]:
        replies = {plugin_id: asyncio.Future[list[Answer]]() for plugin_id in self._channels}
        for plugin_id, send in self._channels.items():
            await send((calls, replies[plugin_id]))
        return {plugin_id: await reply for plugin_id, reply in replies.items()}


async def _consume(plugin: Plugin, questions: AsyncIterable[_Question]) -> None:
    async for calls, reply in questions:
        answers = await consult(plugin, calls)
        if not reply.cancelled():
            reply.set_result(answers)
