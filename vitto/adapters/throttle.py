"""Keeps to the providers' rate limits and cooldowns: among all workers with Redis, and in each alone without it."""

import asyncio
import logging
import random
import time
from collections.abc import Awaitable, Callable
from typing import Any

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import MovingWindowRateLimiter
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from vitto.errors import SetupError

LONGEST_COOLDOWN = 600_000

_REDIS_SECONDS, _REST_SECONDS = 0.5, 5
_LOOK_AGAIN_SECONDS = 1
_TOKENS_A_STEP = 100  # the window has an entry for each step

logger = logging.getLogger(__name__)


def connect(url: str) -> Redis:
    """It connects at its first call. One more try is for a connection that a restart has broken."""
    try:
        return Redis.from_url(url, socket_timeout=_REDIS_SECONDS, retry=Retry(NoBackoff(), 1))
    except ValueError as error:
        raise SetupError(f"VITTO_REDIS_URL is wrong: {error}") from None


class Throttle:
    """Times are epoch milliseconds. `name` keeps installations that share a Redis apart."""

    def __init__(
        self, now: Callable[[], int], rpm: int | None = None, tpm: int | None = None, url: str = "", name: str = ""
    ) -> None:
        self._now, self._name, self._cool_until = now, f"vitto:{name}", dict[str, int]()
        self._requests = RateLimitItemPerMinute(rpm, namespace="requests") if rpm else None
        self._tokens = RateLimitItemPerMinute(max(tpm // _TOKENS_A_STEP, 1), namespace="tokens") if tpm else None
        self._own, self._redis, self._away_until = MovingWindowRateLimiter(MemoryStorage()), None, 0.0
        if url:
            self._redis = connect(url)
            pool: Any = self._redis.connection_pool
            storage = RedisStorage(
                "async+redis://", implementation="redispy", key_prefix=self._name, connection_pool=pool
            )
            self._shared = MovingWindowRateLimiter(storage)

    def cools(self, model: str) -> bool:
        """As far as this worker has heard."""
        return self._now() < self._cool_until.get(model, 0)

    async def cool(self, model: str, milliseconds: int) -> None:
        wait = min(milliseconds, LONGEST_COOLDOWN)
        self._cool_until[model] = max(self._now() + wait, self._cool_until.get(model, 0))
        await self._ask(lambda redis: redis.set(f"{self._name}:cooldown:{model}", 1, px=wait))

    async def turn(self, model: str, tokens: int) -> bool:
        """Waits until the minute has room for a call, and counts it. False if the model cools down."""
        costs = [(self._tokens, -(-tokens // _TOKENS_A_STEP)), (self._requests, 1)]
        for limit, cost in ((limit, min(cost, limit.amount)) for limit, cost in costs if limit):
            while not (await self._is_cooling(model) or await self._take(limit, model, cost)):
                await asyncio.sleep(_LOOK_AGAIN_SECONDS * random.uniform(0.5, 1))
        return not await self._is_cooling(model)

    async def aclose(self) -> None:
        if self._redis:
            await self._redis.aclose()

    async def _is_cooling(self, model: str) -> bool:
        if not self.cools(model):
            left = await self._ask(lambda redis: redis.pttl(f"{self._name}:cooldown:{model}"))
            self._cool_until[model] = max(
                self._now() + left if left and left > 0 else 0, self._cool_until.get(model, 0)
            )
        return self.cools(model)

    async def _take(self, limit: RateLimitItemPerMinute, model: str, cost: int) -> bool:
        """This worker's own count is always kept, so that it is right when Redis goes."""
        if not await self._own.test(limit, model, cost=cost):
            return False
        is_refused = await self._ask(lambda _: self._shared.hit(limit, model, cost=cost)) is False
        return not is_refused and await self._own.hit(limit, model, cost=cost)

    async def _ask[T](self, call: Callable[[Redis], Awaitable[T]]) -> T | None:
        """None without Redis, and while it is away."""
        if self._redis is None or time.monotonic() < self._away_until:
            return None
        try:
            async with asyncio.timeout(2 * _REDIS_SECONDS):
                answer = await call(self._redis)
        except (RedisError, OSError) as error:
            if not self._away_until:
                logger.warning("Redis is away, so each worker keeps the providers' limits alone: %r", error)
            self._away_until = time.monotonic() + _REST_SECONDS
            return None
        if self._away_until:
            logger.info("Redis is back.")
        self._away_until = 0
        return answer
