"""Lets a request that an agent waits for go ahead of the streams, with which it shares the loop."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf

LONGEST_WAIT = 0.01
"""A stream works for a few milliseconds between two waits, so requests that never let up can't starve it."""

_LATELY = 1


class Precedence:
    def __init__(self) -> None:
        self._holders, self._free = 0, asyncio.Event()
        self._last_taken = -inf

    @property
    def is_in_demand(self) -> bool:
        return time.monotonic() - self._last_taken < _LATELY

    @contextmanager
    def taken(self) -> Iterator[None]:
        self._holders, self._last_taken = self._holders + 1, time.monotonic()
        self._free.clear()
        try:
            yield
        finally:
            self._holders -= 1
            if not self._holders:
                self._free.set()

    async def give_way(self) -> None:
        """A request takes many turns of the loop, and would otherwise wait for a stream in each."""
        await asyncio.sleep(0)
        if self._holders:
            with suppress(TimeoutError):
                async with asyncio.timeout(LONGEST_WAIT):
                    await self._free.wait()
