"""Commands that nobody waits for, gathered so that many share one write and one commit."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence

from vitto.errors import UnavailableError
from vitto.schemas.commands import Command

LINGER_SECONDS = 0.1
MOST_WAITING = 50_000

logger = logging.getLogger(__name__)


class Outbox:
    def __init__(self, send: Callable[[Sequence[Command]], Awaitable[None]]) -> None:
        self._send = send
        self._waiting: list[Command] = []
        self._filled, self._sending = asyncio.Event(), asyncio.Lock()

    def post(self, command: Command) -> None:
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(command)
            self._filled.set()

    async def flush(self) -> None:
        """What fails stays for the next time, so each command must bear being sent twice."""
        async with self._sending:
            if commands := self._waiting.copy():
                try:
                    await self._send(commands)
                    del self._waiting[: len(commands)]
                except UnavailableError as error:
                    logger.warning("%d records of what was served will be sent again: %s", len(commands), error)

    async def deliver(self) -> None:
        while True:
            await self._filled.wait()
            await asyncio.sleep(LINGER_SECONDS)
            await self.flush()
            if not self._waiting:
                self._filled.clear()
