"""The only way to a model: each attempt waits for a grant of its worst-case cost, and then settles it."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from vitto.adapters.models import Attempt, Models, Question, Request
from vitto.adapters.throttle import Throttle
from vitto.curation.windows import DAY
from vitto.formats.quotes import for_the_log
from vitto.operations import Log
from vitto.projections.state import State
from vitto.schemas.commands import Reserve, Settle
from vitto.schemas.costs import Grant
from vitto.schemas.keys import Keyring
from vitto.settings import Settings

logger = logging.getLogger(__name__)


def configured_models(settings: Settings) -> Models | None:
    """None if no model is named. A provider's key alone names none."""
    if not (names := settings.defaults.all_models):
        return None
    return Models(
        names,
        timeout=settings.model_timeout,
        base_url=settings.model_base_url,
        api_key=settings.model_api_key,
        price=settings.model_price,
    )


def configured_throttle(settings: Settings, keys: Keyring, now: Callable[[], int]) -> Throttle:
    return Throttle(now, settings.model_rpm, settings.model_tpm, settings.redis_url or "", keys.digest("throttle")[:12])


class Answer(NamedTuple):
    """The last attempt. It has an outage only if every model that was tried had one."""

    model: str
    attempt: Attempt
    was_well: bool  # whether the model's last call before this one had succeeded


class ModelCalls:
    def __init__(self, log: Log, state: State, models: Models, at_once: int, throttle: Throttle) -> None:
        self.models, self.throttle = models, throttle
        self._log, self._budget, self._turns = log, state.budget, asyncio.Semaphore(at_once)

    @asynccontextmanager
    async def ask(self, names: Sequence[str], question: Question, ceiling: int) -> AsyncIterator[Answer | None]:
        """Tries the models in turn. None: each of them rests, or would take the day past `ceiling`.

        A reply's grant is settled after the block, so that what was paid for can be recorded first.
        """
        answer = None
        for name in names:
            request, grant_id = self.models.request(name, question), secrets.token_hex(8)
            async with self._turns:
                if (grant := await self._reserve(grant_id, request, ceiling)) is None:
                    continue
                attempt = await self.models.call(request)
            answer = Answer(name, attempt, was_well=not grant.failures)
            _report(request, attempt)
            if attempt.retry_after:
                await self.throttle.cool(name, attempt.retry_after)
            settlement = Settle(grant_id, grant.time, attempt.cost, attempt.outage)
            if attempt.outage is None:
                yield answer
                await self._log.submit(settlement)
                return
            await self._log.submit(settlement)
        yield answer

    async def _reserve(self, grant_id: str, request: Request, ceiling: int) -> Grant | None:
        now, budget = self._log.now(), self._budget
        command = Reserve(grant_id, request.model, request.most, ceiling, round(self.models.timeout * 1000))
        if budget.decide(command, now) is None:
            return None  # the curator would refuse it too, and have nothing to record
        if not await self.throttle.turn(request.model, request.tokens):
            return None
        now = self._log.now()
        await self._log.submit(command)
        today = budget.day(self._log.now())
        if grant := today.open.get(grant_id):
            return grant
        for other_day in (now - DAY, now, now + DAY):  # midnight came between, by our clock or the curator's
            if grant := budget.day(other_day).open.get(grant_id):
                await self._log.submit(Settle(grant_id, grant.time, 0))
        return None


def _report(request: Request, attempt: Attempt) -> None:
    if attempt.detail:
        logger.warning("%s failed: %s", request.model, for_the_log(attempt.detail, request.options["messages"]))
    if attempt.cost > request.most:
        logger.error("%s billed more than its limit on tokens allows. The excess counts as spent.", request.model)
