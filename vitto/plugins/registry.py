"""A worker's plugins, and the ways in which they are asked: in turn, all at once, or without waiting."""

import asyncio
from collections.abc import Callable, Container, Sequence
from copy import copy
from typing import Any

from vitto.errors import NotFoundError
from vitto.plugins.answers import Accept, Call, Fault
from vitto.plugins.api import Plugin
from vitto.plugins.host import Host, Purpose
from vitto.plugins.runner import Runner
from vitto.plugins.tools import Route, routes_of

DEADLINE = 5.0
"""The seconds that a hook has, or a plugin for one batch of events."""

_MOST_UNAWAITED = 1000


class Registry:
    def __init__(self, plugins: Sequence[Plugin], now: Callable[[], int], deadline: float = DEADLINE) -> None:
        self.runners = {plugin.id: Runner(plugin, now, deadline) for plugin in plugins}
        self.routes = [route for plugin in plugins for route in routes_of(plugin)]
        self.tools = {route.name: route for route in self.routes if route.is_tool}
        self.unawaited: set[asyncio.Task[Any]] = set()
        self._purpose: Purpose = "background"

    def only(self, plugin_ids: Container[str], purpose: Purpose) -> Registry:
        """Some of the same running plugins, whose polls have another purpose."""
        some = copy(self)
        some.runners = {plugin_id: runner for plugin_id, runner in self.runners.items() if plugin_id in plugin_ids}
        some._purpose = purpose
        return some

    async def start(self, host: Host) -> None:
        await asyncio.gather(*(runner.start(host) for runner in self.runners.values()))

    async def stop(self) -> None:
        for task in self.unawaited:
            task.cancel()
        await asyncio.gather(*(runner.stop() for runner in self.runners.values()))

    def runner(self, plugin_id: str) -> Runner:
        if plugin_id not in self.runners:
            raise NotFoundError(f"There is no plugin {plugin_id!r}. The plugins are {', '.join(self.runners)}.")
        return self.runners[plugin_id]

    def tool(self, name: str) -> Route:
        if name not in self.tools:
            raise NotFoundError(f"There is no tool {name!r}. The tools are {', '.join(sorted(self.tools))}.")
        return self.tools[name]

    def having(self, *hooks: str) -> list[Runner]:
        return [runner for runner in self.runners.values() if not runner.hooks.isdisjoint(hooks)]

    async def chain[T](self, hook: str, value: T, accept: Accept, arguments: Callable[[T], tuple[Any, ...]]) -> T:
        """Each plugin gets what the one before made of `value`. One that fails changes nothing."""
        for runner in self.having(hook):
            (answered,) = await runner.consult([Call(hook, arguments(value), accept)], "background")
            if answered is not None and not isinstance(answered, Fault):
                value = answered
        return value

    async def poll(self, call: Call) -> dict[str, Any]:
        """Asks all that have the hook at once, and gives each one's answer by its id."""
        runners = self.having(call.hook)
        answers = await asyncio.gather(*(runner.consult([call], self._purpose) for runner in runners))
        return {runner.id: answered for runner, (answered,) in zip(runners, answers, strict=True)}

    def fire(self, call: Call) -> None:
        if len(self.unawaited) < _MOST_UNAWAITED:
            self.unawaited.add(task := asyncio.create_task(self.poll(call)))
            task.add_done_callback(self.unawaited.discard)


async def deliver(runner: Runner, calls: Sequence[Call]) -> dict[int, Any]:
    """A plugin's answers to the events that are for it, by their place in the batch."""
    its = {n: call for n, call in enumerate(calls) if call.hook in runner.hooks and call.only in (None, runner.id)}
    if any(call.only for call in its.values()):
        runner.resume()
    return dict(zip(its, await runner.consult(list(its.values()), "stream"), strict=True)) if its else {}
