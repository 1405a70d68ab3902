"""Reads single events from their topic again, long after intake passed them."""

import asyncio
from collections.abc import Sequence

from aiokafka import AIOKafkaConsumer, TopicPartition


class Rereader:
    def __init__(self, reader: AIOKafkaConsumer, asker: AIOKafkaConsumer) -> None:
        self._reader, self._asker = reader, asker
        self._busy = asyncio.Lock()

    async def read(self, tp: TopicPartition, offsets: Sequence[int]) -> dict[int, tuple[int, bytes | None]]:
        """Leaves out the records that retention or compaction has removed."""
        first, end = (
            (await self._asker.beginning_offsets([tp]))[tp],
            (await self._asker.end_offsets([tp]))[tp],
        )
        wanted, found = {offset for offset in offsets if first <= offset < end}, {}
        async with self._busy:
            self._reader.assign([tp])
            try:
                while wanted:
                    self._reader.seek(tp, min(wanted))
                    fetched = await self._reader.getmany(timeout_ms=1000)
                    found.update({r.offset: (r.timestamp, r.value) for r in fetched.get(tp, ()) if r.offset in wanted})
                    position = await self._reader.position(tp)
                    wanted = {offset for offset in wanted if offset >= position}
            finally:
                self._reader.pause(tp)
        return found
