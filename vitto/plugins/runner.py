"""Runs one plugin, so that its faults and delays stay its own, and pauses it if it keeps failing."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from vitto.errors import ModelError, PluginError, TimedOutError, UnavailableError, VittoError
from vitto.formats.quotes import for_the_log
from vitto.plugins.answers import Call, Fault, answer
from vitto.plugins.api import Plugin
from vitto.plugins.host import Host, Purpose, purpose
from vitto.plugins.isolation import OwnLoop, from_afar

HOOKS = frozenset(name for name in vars(Plugin) if name.startswith("on_"))

MOST_STRIKES, STRIKES_FOR_A_TIMEOUT = 20, 7
"""A hook pauses its plugin after 20 errors in a row, or 3 time-outs."""

FIRST_PAUSE, LONGEST_PAUSE = 60_000, 900_000
_INIT_DEADLINES = 6

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, plugin: Plugin, now: Callable[[], int], deadline: float) -> None:
        self.plugin, self.id = plugin, plugin.id
        self.hooks = {hook for hook in HOOKS if getattr(type(plugin), hook) is not getattr(Plugin, hook)}
        if "on_task_completed" in self.hooks:
            self.hooks.add("on_task_reconsidered")
        self.paused_until = 0
        self.last_error: str | None = None
        self.failed_at = 0
        self._now, self._deadline = now, deadline
        self._strikes, self._pause = Counter[str](), FIRST_PAUSE
        self._loop: OwnLoop | None = None
        self._is_ready = "on_init" not in self.hooks
        self._starting: asyncio.Task[None] | None = None

    @property
    def is_paused(self) -> bool:
        return self._now() < self.paused_until

    async def start(self, host: Host) -> None:
        if self.plugin.isolated:
            self._loop, host = OwnLoop(f"plugin-{self.id}"), from_afar(host)
        self.plugin.vitto = host
        if not self._is_ready:
            await self._initialise()

    async def stop(self) -> None:
        if self._starting is not None:
            self._starting.cancel()
        if self._is_ready and "on_destroy" in self.hooks:
            for answered in await self._run([Call("on_destroy", ())], "stream", self._deadline):
                self._report(answered)
        if self._loop is not None:
            self._loop.close()

    def resume(self) -> None:
        self.paused_until = 0

    async def consult(self, calls: Sequence[Call], why: Purpose, seconds: float | None = None) -> list[Any]:
        """One answer for each call, within the deadline for them all, whatever the plugin does."""
        if not await self._make_ready() or self.is_paused:
            cause = "it kept failing" if self._is_ready else self.last_error  # that may quote another's event
            return [Fault(f"the plugin is paused, because {cause}")] * len(calls)
        seconds = seconds or self._deadline
        answers = await self._run(calls, why, seconds)
        late = [_too_late(calls[len(answers)], seconds)] * (len(calls) - len(answers)) if calls[len(answers) :] else []
        self._count(calls, answers, late)
        return answers + late

    async def call(self, call: Call, seconds: float) -> Any:
        """Runs a tool or an endpoint. Its failure is its caller's, and pauses nothing."""
        if not await self._make_ready():
            raise PluginError(f"The plugin {self.id} has not started, because {self.last_error}")
        for answered in await self._run([call], "people", seconds):
            if not isinstance(answered, Fault):
                return answered
            if isinstance(answered.raised, VittoError):
                raise answered.raised
            self._report(answered)
            raise PluginError(f"In the plugin {self.id}, {answered.error}")
        raise TimedOutError(f"In the plugin {self.id}, {_too_late(call, seconds).error}.")

    async def _make_ready(self) -> bool:
        """Only the caller that starts `on_init` again waits for it, and no longer than for any hook."""
        if not (self._is_ready or self.is_paused) and (self._starting is None or self._starting.done()):
            self._starting = asyncio.create_task(self._initialise())
            await asyncio.wait([self._starting], timeout=self._deadline)
        return self._is_ready

    async def _initialise(self) -> None:
        call, seconds = Call("on_init", ()), _INIT_DEADLINES * self._deadline
        (answered,) = await self._run([call], "stream", seconds) or [_too_late(call, seconds)]
        self._is_ready = not isinstance(answered, Fault)
        if not self._is_ready:
            self._report(answered)
            self._rest()

    async def _run(self, calls: Sequence[Call], why: Purpose, seconds: float) -> list[Any]:
        """The answers that came in time."""
        answers: list[Any] = []
        is_over = False

        async def work() -> None:
            purpose.set(why)
            for call in calls:
                if is_over:
                    return  # a hook blocked, or caught its cancellation
                answers.append(await answer(self.plugin, call))

        running = asyncio.create_task(work()) if self._loop is None else self._loop.start(work())
        try:
            await asyncio.wait([running], timeout=seconds)
        finally:
            is_over, in_time = True, answers.copy()
            running.cancel()
        return in_time

    def _count(self, calls: Sequence[Call], answers: list[Any], late: list[Fault]) -> None:
        strikes, fault = self._strikes, None
        for call, answered in zip(calls, answers, strict=False):
            if type(answered) is not Fault:
                if strikes and not late:
                    del strikes[call.hook]
            elif not isinstance(answered.raised, ModelError | UnavailableError):
                strikes[call.hook], fault = strikes[call.hook] + 1, answered
        if late:
            strikes[calls[len(answers)].hook] += STRIKES_FOR_A_TIMEOUT
            fault = late[0]
        if fault is not None:
            self._report(fault)
            if max(strikes.values(), default=0) >= MOST_STRIKES and not self.is_paused:
                self._rest()
        elif not strikes:
            self._pause = FIRST_PAUSE

    def _rest(self) -> None:
        logger.error("The plugin %s is paused for %d s.", self.id, self._pause // 1000)
        self.paused_until, self._pause = self._now() + self._pause, min(2 * self._pause, LONGEST_PAUSE)

    def _report(self, answered: Any) -> None:
        if isinstance(answered, Fault):
            self.last_error, self.failed_at = answered.error, self._now()
            logger.warning("In the plugin %s, %s", self.id, for_the_log(answered.error, answered.arguments))


def _too_late(call: Call, seconds: float) -> Fault:
    return Fault(f"{call.hook} did not answer within {seconds:g} s")
