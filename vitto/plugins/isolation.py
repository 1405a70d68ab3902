"""A thread with an event loop, so that a plugin that blocks holds up only itself."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any

from vitto.plugins.host import Host


class OwnLoop:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run, name=name, daemon=True).start()  # one that hangs can't keep the process

    def start[T](self, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
        return _on(self._loop, work)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop):  # cancels what is left at the end
            self._loop.run_forever()


def from_afar(host: Host) -> Host:
    """The host for another thread. Its methods run on the loop that is running now, which owns all state."""
    parts: list[Any] = [_Remote(part, asyncio.get_running_loop()) for part in host]
    return Host(*parts)


class _Remote:
    def __init__(self, target: object, loop: asyncio.AbstractEventLoop) -> None:
        self._target, self._loop = target, loop

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._target, name)

        async def call(*arguments: Any, **options: Any) -> Any:
            return await _on(self._loop, method(*arguments, **options))

        return call


def _on[T](loop: asyncio.AbstractEventLoop, work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
    return asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
