"""Lets a request that an agent waits for go ahead of the streams, with which it shares the loop."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf

LONGEST_WAIT = 0.02
"""A stream works for a few milliseconds between two waits, so requests that never let up can't starve it."""

_LATELY, _TRIFLE_BYTES = 1, 20_000
_TURNS_TO_ARRIVE = 4  # from the socket to its route


class Precedence:
    def __init__(self) -> None:
        self._holders, self._free = 0, asyncio.Event()
        self._waiting, self._last_taken = asyncio.Lock(), -inf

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

    async def give_way(self, coming_bytes: float = inf) -> None:
        """Call it before each step of a stream, with the size of the input that the step is about.

        A request takes many turns of the loop, and would otherwise wait for a stream in each.
        """
        if coming_bytes < _TRIFLE_BYTES:
            return
        async with self._waiting:  # one at a time, or another stream's step would fill the turns
            for _ in range(_TURNS_TO_ARRIVE):
                await asyncio.sleep(0)
            if self._holders:
                with suppress(TimeoutError):
                    async with asyncio.timeout(LONGEST_WAIT):
                        await self._free.wait()
