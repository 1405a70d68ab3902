"""Validates, scrubs and re-keys the input topics by agent."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterable, Sequence
from itertools import batched
from typing import Any

from msgspec import Raw

from vitto.formats import events
from vitto.operations.limits import Limits
from vitto.schemas.inbox import Arrivals
from vitto.schemas.keys import Keyring
from vitto.schemas.records import bounded, pack
from vitto.streams.kafka import KafkaLog
from vitto.streams.overrides import Batch

_RECORDS_BETWEEN_PAUSES = 250  # a few milliseconds, after which a waiting request gets the loop


async def intake(batches: AsyncIterable[Batch], log: KafkaLog, keys: Keyring, limits: Limits) -> None:
    """Each event is packed as soon as it is read, and so is freed while it is still in the processor's cache."""
    async for batch in batches:
        shares = defaultdict[int, list[Raw]](list)
        topic, partition, admit = batch.topic, batch.partition, limits.admit_event
        for records in batched(batch.records, _RECORDS_BETWEEN_PAUSES, strict=False):
            await log.precedence.give_way(sum(len(record.value or b"") for record in records))
            for record in records:
                time = stamp if (stamp := record.timestamp or 0) > 0 else log.now()
                arrival = events.read(keys, topic, partition, record.offset, time, record.value, admit)
                shares[log.partition(arrival.agent_id)].append(Raw(pack(arrival)))
        await asyncio.gather(*(log.to_inbox(target, _records(batch, share)) for target, share in shares.items()))


def _records(batch: Batch, share: list[Raw]) -> list[bytes]:
    def write(packed: Sequence[Any]) -> bytes:
        return pack(Arrivals(batch.topic, batch.partition, list(packed)))

    return bounded(share, write)
