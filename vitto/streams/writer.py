"""Appends to Kafka with an idempotent producer, which is replaced once a write of its has failed.

A batch that fails leaves a gap in its producer's sequence, and the broker then refuses all that follow it.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from vitto.streams.cluster import Cluster
from vitto.streams.overrides import close_producer
from vitto.streams.topics import MAX_BATCH_BYTES

Pair = tuple[bytes | None, bytes | None]

_CLOSE_SECONDS = 1  # what is unsent by then has been confirmed to nobody


class Writer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._current: AIOKafkaProducer | None = None
        self._users, self._starting = Counter[AIOKafkaProducer](), asyncio.Lock()

    async def write(self, topic: str, partition: int, pairs: Sequence[Pair], time: int) -> list[int]:
        """Appends records in order, and returns their offsets once all in-sync replicas have them.

        After a `KafkaError`, any of them may have been written, or may still be.
        """
        offsets: list[int] = []
        while len(offsets) < len(pairs):
            async with self._producer() as producer:
                batch = producer.create_batch()
                for key, value in pairs[len(offsets) :]:
                    if batch.append(key=key, value=value, timestamp=time) is None:
                        break
                written = await (await producer.send_batch(batch, self._cluster.name(topic), partition=partition))
            offsets += range(written.offset, written.offset + batch.record_count())
        return offsets

    async def partitions(self, topic: str) -> int:
        async with self._producer() as producer:
            return len(await producer.partitions_for(self._cluster.name(topic)))

    async def aclose(self) -> None:
        await asyncio.gather(*(close_producer(producer, _CLOSE_SECONDS) for producer in self._users))

    @asynccontextmanager
    async def _producer(self) -> AsyncIterator[AIOKafkaProducer]:
        """One that has been replaced is closed by its last user, so no write is left waiting on it."""
        async with self._starting:
            producer = self._current = self._current or await self._start()
        self._users[producer] += 1
        try:
            yield producer
        except KafkaError:
            self._current = None if self._current is producer else self._current
            raise
        finally:
            self._users[producer] -= 1
            if producer is not self._current and not self._users[producer]:
                del self._users[producer]
                await close_producer(producer, 0)

    async def _start(self) -> AIOKafkaProducer:
        producer = self._cluster.producer(enable_idempotence=True, max_batch_size=MAX_BATCH_BYTES)
        try:
            await producer.start()
        except BaseException:
            await close_producer(producer, 0)
            raise
        return producer
