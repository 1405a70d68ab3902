"""Commands that nobody waits for, gathered so that many share one write and one commit."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from vitto.errors import UnavailableError
from vitto.schemas.commands import Command

LINGER_SECONDS, AGAIN_SECONDS, FLUSH_SECONDS = 0.1, 1, 2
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
        """It gives up soon, so that neither a request nor a stop waits for Kafka on its account."""
        with suppress(TimeoutError):
            async with asyncio.timeout(FLUSH_SECONDS):
                await self._send_waiting()

    async def _send_waiting(self) -> None:
        """What fails stays for the next time, so each command must bear being sent twice."""
        async with self._sending:
            if commands := self._waiting.copy():
                try:
                    await self._send(commands)
                    del self._waiting[: len(commands)]
                except UnavailableError as error:
                    logger.warning("%d records of what was served will be sent again: %s", len(commands), error)
                    await asyncio.sleep(AGAIN_SECONDS)

    async def deliver(self) -> None:
        while True:
            await self._filled.wait()
            await asyncio.sleep(LINGER_SECONDS)
            await self._send_waiting()
            if not self._waiting:
                self._filled.clear()
