"""Reads the whole ledger and its content into the fold."""

import asyncio
from collections import deque
from collections.abc import Callable

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import OffsetOutOfRangeError

from vitto.errors import SetupError, UnavailableError
from vitto.projections.folder import Projections
from vitto.schemas.ledger import CONTENT, LEDGER, Commit, Part, read_ledger
from vitto.streams.cluster import Cluster

_MOST_HELD = 32  # ledger records of one partition that wait for their content


class Follower:
    """`reader` is this follower's alone. `asker` never fetches, so its questions wait behind no long poll."""

    def __init__(
        self,
        cluster: Cluster,
        reader: AIOKafkaConsumer,
        asker: AIOKafkaConsumer,
        partitions: int,
        projections: Projections,
    ) -> None:
        self._reader, self._asker = reader, asker
        self._state, self._fold = projections.state, projections.fold
        self._ledger = [cluster.tp(LEDGER, partition) for partition in range(partitions)]
        self._content = [cluster.tp(CONTENT, partition) for partition in range(partitions)]
        self._held = [deque[tuple[int, Commit | Part]]() for _ in range(partitions)]
        self._advanced = asyncio.Event()
        self._asking, self.folding = asyncio.Lock(), asyncio.Lock()
        self._questions, self._ends = 0, dict[TopicPartition, int]()
        self._answered = 0

    async def follow(self) -> None:
        await self._seek()
        while True:
            try:
                fetched = await self._reader.getmany(timeout_ms=1000)
            except OffsetOutOfRangeError as error:
                raise SetupError(f"The ledger has lost records, or been replaced, while Vitto ran: {error}") from None
            async with self.folding:
                await self._take(fetched)
            advanced, self._advanced = self._advanced, asyncio.Event()
            advanced.set()

    async def until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            await self._advanced.wait()

    async def catch_up(self) -> None:
        """Callers that come together share one question, but never one that was asked before they came."""
        asked_before = self._questions
        async with self._asking:
            if self._answered <= asked_before:
                self._questions += 1
                read = list(map(self._position, self._ledger))
                self._ends = await self._asker.end_offsets(self._ledger)
                if any(self._ends[tp] < position for tp, position in zip(self._ledger, read, strict=True)):
                    raise UnavailableError("The ledger is shorter than this worker has read, so it serves nothing.")
                self._answered = self._questions
        ends, head = self._ends, self._state.head
        await self.until(lambda: all(head(tp.partition).ledger_position >= end for tp, end in ends.items()))

    async def _take(self, fetched: dict[TopicPartition, list[ConsumerRecord]]) -> None:
        for tp in self._content:
            # Compaction leaves holes, so the position may move with no record to show for it.
            position = await self._reader.position(tp)
            if position != self._state.head(tp.partition).content_position:
                self._fold.content(tp.partition, [(r.key, r.value) for r in fetched.get(tp, ())], position)
        for tp, held in zip(self._ledger, self._held, strict=True):
            held.extend((record.offset, read_ledger(record.value)) for record in fetched.get(tp, ()))
            while held and self._fold.ledger(tp.partition, *held[0]):
                held.popleft()
            (self._reader.pause if len(held) > _MOST_HELD else self._reader.resume)(tp)

    async def _seek(self) -> None:
        firsts = await self.check()
        self._reader.assign(list(firsts))
        for tp, first in firsts.items():
            self._reader.seek(tp, max(self._position(tp), first))

    def _position(self, tp: TopicPartition) -> int:
        head = self._state.head(tp.partition)
        return head.ledger_position if tp in self._ledger else head.content_position

    async def check(self) -> dict[TopicPartition, int]:
        """That the topics hold all that comes after the saved state. Returns their first offsets."""
        partitions = self._ledger + self._content
        firsts, ends = (
            await self._asker.beginning_offsets(partitions),
            await self._asker.end_offsets(partitions),
        )
        for tp in partitions:
            position = self._position(tp)
            if position > ends[tp]:
                raise SetupError(
                    f"Partition {tp.partition} of {tp.topic} ends at {ends[tp]}, but this worker had read to "
                    f"{position}. Restore the topic, or delete the state folder to go on from what is left."
                )
            if position < firsts[tp] and tp in self._ledger:
                raise SetupError(
                    f"Partition {tp.partition} of {LEDGER} has lost its records below {firsts[tp]}. Restore them."
                )
        return dict(firsts)
