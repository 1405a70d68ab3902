"""Validates, scrubs and re-keys the input topics by agent."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterable, Sequence

from vitto.formats import events
from vitto.operations.limits import Limits
from vitto.schemas.inbox import Arrival, Arrivals
from vitto.schemas.keys import Keyring
from vitto.schemas.records import bounded, pack
from vitto.streams.kafka import KafkaLog
from vitto.streams.overrides import Batch

_RECORDS_BETWEEN_PAUSES = 250  # a few milliseconds, after which a waiting request gets the loop


async def intake(batches: AsyncIterable[Batch], log: KafkaLog, keys: Keyring, limits: Limits) -> None:
    async for batch in batches:
        await log.precedence.give_way()
        shares = defaultdict[int, list[Arrival]](list)
        for number, record in enumerate(batch.records, 1):
            time = record.timestamp if (record.timestamp or 0) > 0 else log.now()
            arrival = events.read(
                keys, batch.topic, batch.partition, record.offset, time, record.value, limits.admit_event
            )
            shares[log.partition(arrival.agent_id)].append(arrival)
            if number % _RECORDS_BETWEEN_PAUSES == 0:
                await log.precedence.give_way()
        await asyncio.gather(*(log.to_inbox(target, _records(batch, share)) for target, share in shares.items()))


def _records(batch: Batch, share: list[Arrival]) -> list[bytes]:
    def write(arrivals: Sequence[Arrival]) -> bytes:
        return pack(Arrivals(batch.topic, batch.partition, list(arrivals)))

    return bounded(share, write)
