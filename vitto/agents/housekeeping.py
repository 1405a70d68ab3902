"""Saves the state, and sees to it that what is deleted leaves the disks."""

import asyncio
import logging
import time
from contextlib import suppress
from itertools import count

from vitto.agents.schedule import Owned
from vitto.errors import SetupError, UnavailableError
from vitto.projections import erasures
from vitto.projections.folder import Projections
from vitto.streams.kafka import KafkaLog
from vitto.streams.topics import INBOX

INDEX_SECONDS = 5
SAVE_SECONDS = 20
"""A save rewrites most pages of each index under load. What a kill loses is folded again at the next start."""

SWEEP_SECONDS = 30
LONGEST_BETWEEN_SEALS, LONGEST_BETWEEN_SCRUBS = 300, 1200

_TOMBSTONES_AT_ONCE = 50_000
_SCRUBBING_SHARE = 0.005  # of the time
_TICK = 1

logger = logging.getLogger(__name__)


async def keep_saved(projections: Projections) -> None:
    """Indexes ahead of the readers, who would otherwise do it, and saves what has been folded."""
    for seconds in count(INDEX_SECONDS, INDEX_SECONDS):
        await asyncio.sleep(INDEX_SECONDS)
        projections.state.store.db.check()
        with suppress(UnavailableError):
            for agent_id in list(projections.index.outdated):
                await projections.index.refresh(agent_id)
        if seconds % SAVE_SECONDS == 0 and projections.state.store.db.in_transaction:
            projections.save()


async def keep_linked(projections: Projections) -> None:
    while True:
        await asyncio.sleep(INDEX_SECONDS)
        await projections.index.qdrant.link()


async def keep_index_in_sight(projections: Projections) -> None:
    while True:
        await asyncio.sleep(INDEX_SECONDS)
        try:
            if not await projections.index.qdrant.is_there():
                raise SetupError("Qdrant no longer has this worker's collection. Start Vitto again to fill a new one.")
        except UnavailableError as error:
            logger.warning("%s", error)


async def keep_scrubbed(projections: Projections) -> None:
    """A small state is scrubbed at once, and a large one for many erasures together."""
    while True:
        await asyncio.sleep(_TICK)
        if projections.needs_scrubbing:
            began = time.monotonic()
            with suppress(UnavailableError):
                await projections.scrub()
            await asyncio.sleep(min((time.monotonic() - began) / _SCRUBBING_SHARE, LONGEST_BETWEEN_SCRUBS))


async def sweep(log: KafkaLog, projections: Projections, owned: Owned) -> None:
    """Removes the content that nothing names, and the inbox records that the ledger covers.

    Once anything has been erased, it also seals the topics: every few seconds at first, and ever less often.
    """
    state, swept, sealed = projections.state, time.monotonic(), 0.0
    while True:
        await asyncio.sleep(min(_TICK, SWEEP_SECONDS))
        now, age = time.monotonic(), (log.now() - state.erased_at) / 1000
        seals = state.erased_at and now - sealed >= min(max(age / 2, 2 * _TICK), LONGEST_BETWEEN_SEALS)
        if not seals and now - swept < SWEEP_SECONDS:
            continue
        try:
            for partition in owned():
                garbage = state.store.garbage(partition, state.head(partition).sequence, _TOMBSTONES_AT_ONCE)
                await log.erase_content(partition, garbage)
                if seals:
                    await log.seal(partition, erasures.last_letter(state.store, partition, log.now()))
            await log.trim(INBOX, {partition: state.head(partition).covered for partition in owned()})
            swept, sealed = now, now if seals else sealed
        except UnavailableError as error:
            logger.warning("The sweep will be tried again: %s", error)
