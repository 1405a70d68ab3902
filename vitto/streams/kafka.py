"""All that a worker writes to Kafka or asks of it, outside Faust's consumer."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from functools import partial
from zlib import crc32

from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.errors import KafkaError
from msgspec.structs import replace

from vitto.errors import ReadOnlyError, SetupError, UnavailableError
from vitto.operations.log import Receipt, Row
from vitto.operations.precedence import Precedence
from vitto.projections.folder import Projections
from vitto.schemas.commands import Command, Seal, write_command
from vitto.schemas.erasure import source_name
from vitto.schemas.inbox import DeadLetter
from vitto.schemas.ledger import CONTENT, LEDGER, Commit, ledger_records
from vitto.schemas.records import encode
from vitto.streams import topics
from vitto.streams.cluster import Cluster
from vitto.streams.follower import Follower
from vitto.streams.outbox import Outbox
from vitto.streams.overrides import close_consumer
from vitto.streams.rereader import Rereader
from vitto.streams.topics import DEAD_LETTERS, INBOX
from vitto.streams.writer import Pair, Writer

READ_SECONDS = 10
WRITE_SECONDS = 30  # long enough for another worker to take over from one that was killed
AGAIN_SECONDS = 1
MAX_INBOX_LAG_BYTES = 8 << 20

logger = logging.getLogger(__name__)


@asynccontextmanager
async def connected(
    cluster: Cluster, partitions: int, projections: Projections, read_only: bool = False
) -> AsyncIterator[KafkaLog]:
    async with AsyncExitStack() as stack:
        consumer = partial(_consumer, cluster, stack)
        writer = await stack.enter_async_context(aclosing(Writer(cluster)))
        admin = await stack.enter_async_context(cluster.admin())
        asker = await consumer(isolation_level="read_committed")
        follower = Follower(cluster, await consumer(auto_offset_reset="none"), asker, partitions, projections)
        rereader = Rereader(await consumer(auto_offset_reset="none", fetch_max_wait_ms=20), asker)
        kind = ReadOnlyLog if read_only else KafkaLog
        yield kind(cluster, writer, admin, asker, follower, rereader, partitions, projections)


class KafkaLog:
    """Implements `operations.Log`, and writes for intake and the curator."""

    def __init__(
        self,
        cluster: Cluster,
        writer: Writer,
        admin: AIOKafkaAdminClient,
        asker: AIOKafkaConsumer,
        follower: Follower,
        rereader: Rereader,
        partitions: int,
        projections: Projections,
    ) -> None:
        self.follower, self.outbox = follower, Outbox(self._send)
        self.precedence = Precedence()
        self._writer, self._admin, self._asker, self._rereader = writer, admin, asker, rereader
        self._cluster, self._db = cluster, projections.state.store.db
        self.partitions, self._head = partitions, projections.state.head
        self._uncovered = [deque[tuple[int, int]]() for _ in range(partitions)]  # the end and size of intake's writes
        self._uncovered_bytes = 0

    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def partition(self, agent_id: str) -> int:
        return crc32(agent_id.encode()) % self.partitions

    async def until(self, condition: Callable[[], bool]) -> None:
        await self.follower.until(condition)

    async def catch_up(self) -> None:
        async with _within(READ_SECONDS, "The ledger could not be read to its end"):
            await self.follower.catch_up()

    async def publish(self, topic: str, events: Sequence[tuple[str, bytes]]) -> list[Receipt]:
        by_agent = defaultdict[str, list[Pair]](list)
        for agent_id, raw in events:
            by_agent[agent_id].append((agent_id.encode(), raw))
        async with _within(WRITE_SECONDS, f"{topic} did not take the events"):
            await self.outbox.flush()
            count = await self._writer.partitions(topic)
            shares = defaultdict[int, list[str]](list)
            for agent_id in by_agent:
                shares[crc32(agent_id.encode()) % count].append(agent_id)
            receipts = []
            for partition, agent_ids in shares.items():
                pairs = [pair for agent_id in agent_ids for pair in by_agent[agent_id]]
                offsets = dict(zip((key for key, _ in pairs), await self._write(topic, partition, pairs), strict=True))
                source = source_name(topic, partition)
                receipts += [Receipt(agent_id, source, offsets[agent_id.encode()] + 1) for agent_id in agent_ids]
        return receipts

    async def submit(self, *commands: Command) -> None:
        await self._submit(self.partition(commands[0].agent_id), commands)

    async def broadcast(self, command: Command) -> None:
        await asyncio.gather(*(self._submit(partition, [command]) for partition in range(self.partitions)))

    async def spans(self, topic: str) -> dict[int, range]:
        async with _within(READ_SECONDS, f"The ends of {topic} could not be found"):
            count = (await topics.partition_counts(self._cluster, self._admin, [topic])).get(topic)
            if count is None:
                raise UnavailableError(f"A partition of {topic} has no leader. Trying again is safe.")
            partitions = [self._cluster.tp(topic, partition) for partition in range(count)]
            firsts, ends = await self._asker.beginning_offsets(partitions), await self._asker.end_offsets(partitions)
        return {tp.partition: range(firsts[tp], ends[tp]) for tp in partitions}

    async def scan(self, topic: str, partition: int, span: range) -> AsyncIterator[Sequence[Row]]:
        if not span:
            return
        tp, failure = self._cluster.tp(topic, partition), f"{topic} could not be read"
        options = {"isolation_level": "read_committed", "auto_offset_reset": "earliest", "fetch_max_wait_ms": 10}
        async with AsyncExitStack() as stack:
            async with _within(WRITE_SECONDS, failure):
                reader = await _consumer(self._cluster, stack, **options)
            reader.assign([tp])
            reader.seek(tp, position := span.start)
            while position < span.stop:
                async with _within(WRITE_SECONDS, failure):
                    while (
                        not (rows := (await reader.getmany(timeout_ms=200)).get(tp, []))
                        and await reader.position(tp) < span.stop
                    ):
                        pass
                    position = await reader.position(tp)
                yield rows if position <= span.stop else [row for row in rows if row.offset < span.stop]

    def held(self) -> asyncio.Lock:
        return self.follower.folding

    def post(self, command: Command) -> None:
        self.outbox.post(command)

    async def reread(self, topic: str, partition: int, offsets: Sequence[int]) -> dict[int, tuple[int, bytes | None]]:
        async with _within(WRITE_SECONDS, "Events could not be read again"):
            return await self._rereader.read(self._cluster.tp(topic, partition), offsets)

    async def lag(self) -> int:
        """Looks along the way of an event, so that one in flight is counted at some stage."""
        async with _within(READ_SECONDS, "The lag could not be measured"):
            await self.outbox.flush()
            counts = await topics.partition_counts(self._cluster, self._admin, list(topics.INPUTS))
            inputs = [self._cluster.tp(topic, p) for topic, count in counts.items() for p in range(count)]
            ends, firsts = await self._asker.end_offsets(inputs), await self._asker.beginning_offsets(inputs)
            done = await self._admin.list_consumer_group_offsets(self._cluster.group, partitions=inputs)
            inbox = await self._inbox_ends()
            await self.follower.catch_up()
        unread = sum(max(ends[tp] - max(done[tp].offset, firsts[tp]), 0) for tp in inputs)
        return unread + sum(max(end - self._head(partition).covered, 0) for partition, end in inbox.items())

    async def to_inbox(self, partition: int, records: list[bytes]) -> None:
        """Tries until Kafka has them. The curator drops those that come twice."""
        offsets: list[int] = []
        while not offsets:
            async with _or_later(f"{INBOX} did not take a batch of events"):
                offsets = await self._write(INBOX, partition, [(None, record) for record in records])
        self._uncovered[partition].append((offsets[-1] + 1, size := sum(map(len, records))))
        self._uncovered_bytes += size

    def inbox_lags(self) -> bool:
        """Whether so much of our intake is undecided that a command would wait behind it."""
        if self._uncovered_bytes > MAX_INBOX_LAG_BYTES:
            for partition, writes in enumerate(self._uncovered):
                covered = self._head(partition).covered
                while writes and writes[0][0] <= covered:
                    self._uncovered_bytes -= writes.popleft()[1]
        return self._uncovered_bytes > MAX_INBOX_LAG_BYTES

    async def commit(self, partition: int, letters: list[DeadLetter], content: Sequence[Pair], commit: Commit) -> None:
        """Returns once this commit or a rival has been accepted and folded, or else some time after a failed write.

        It must then be decided afresh: were its parts written again, the fold would find too many of them.
        """
        async with _or_later("A commit was not written"):
            await self._write_letters(letters)
            if offsets := await self._write(CONTENT, partition, content):
                commit = replace(commit, content=offsets[-1] + 1)
            await self._write(LEDGER, partition, [(None, record) for record in ledger_records(commit)])
            await self.until(lambda: self._head(partition).id != commit.parent)

    async def erase_content(self, partition: int, keys: Iterable[str]) -> None:
        async with _within(WRITE_SECONDS, "Unused content was not erased"):
            await self._write(CONTENT, partition, [(key.encode(), None) for key in keys])

    async def trim(self, topic: str, below: Mapping[int, int]) -> None:
        async with _within(WRITE_SECONDS, f"{topic} was not trimmed"):
            await self._admin.delete_records(
                {self._cluster.tp(topic, p): RecordsToDelete(at) for p, at in below.items()}
            )

    async def check_inbox(self) -> None:
        """An inbox that was made anew counts from 0, and the ledger would take its records for old ones."""
        covered = {partition: self._head(partition).covered for partition in range(self.partitions)}
        for partition, end in (await self._inbox_ends()).items():
            if end < covered[partition]:
                raise SetupError(
                    f"Partition {partition} of {INBOX} ends at {end}, but the ledger covers it up to "
                    f"{covered[partition]}. Restore the topic: it must not be deleted without {LEDGER}."
                )

    async def seal(self, partition: int, letters: Sequence[DeadLetter]) -> None:
        """Kafka never cleans a partition's newest segment, and starts a new one only when a record comes."""
        async with _within(WRITE_SECONDS, "Erased records were not sealed off"):
            await self._write(CONTENT, partition, [(b"seal", None)])
            await self._write(INBOX, partition, [(None, write_command(Seal()))])
            await self._write_letters(letters)

    async def _write_letters(self, letters: Sequence[DeadLetter]) -> None:
        await self._write(
            DEAD_LETTERS,
            0,
            [
                (letter.key.encode(), encode(replace(letter, topic=self._cluster.name(letter.topic))))
                for letter in letters
            ],
        )

    async def _submit(self, partition: int, commands: Sequence[Command]) -> None:
        records = [(None, write_command(command)) for command in commands]
        async with _within(WRITE_SECONDS, "The change was not confirmed, though it may still take effect"):
            offsets = await self._write(INBOX, partition, records)
            await self.until(lambda: self._head(partition).covered > offsets[-1])

    async def _send(self, commands: Sequence[Command]) -> None:
        shares = defaultdict[int, list[Pair]](list)
        for command in commands:
            shares[self.partition(command.agent_id)].append((None, write_command(command)))
        async with _within(WRITE_SECONDS, "The inbox did not take them"):
            await asyncio.gather(*(self._write(INBOX, partition, records) for partition, records in shares.items()))

    async def _inbox_ends(self) -> dict[int, int]:
        ends = await self._asker.end_offsets([self._cluster.tp(INBOX, p) for p in range(self.partitions)])
        return {tp.partition: end for tp, end in ends.items()}

    async def _write(self, topic: str, partition: int, pairs: Sequence[Pair]) -> list[int]:
        self._db.check()  # nothing that was decided on a broken store may leave this worker
        return await self._writer.write(topic, partition, pairs, self.now())


class ReadOnlyLog(KafkaLog):
    """It still posts what it has served, or its tasks would be missing from the lift."""

    async def publish(self, topic: str, events: Sequence[tuple[str, bytes]]) -> list[Receipt]:
        raise ReadOnlyError

    async def _submit(self, partition: int, commands: Sequence[Command]) -> None:
        raise ReadOnlyError


async def _consumer(cluster: Cluster, stack: AsyncExitStack, **options: object) -> AIOKafkaConsumer:
    consumer = cluster.consumer(**options)
    stack.push_async_callback(close_consumer, consumer)
    await consumer.start()
    return consumer


@asynccontextmanager
async def _or_later(failure: str) -> AsyncIterator[None]:
    """For a stream, which has nobody to tell, and must not go past what it couldn't write."""
    try:
        yield
    except KafkaError as error:
        logger.warning("%s, and will be tried again: %r", failure, error)
        await asyncio.sleep(AGAIN_SECONDS)


@asynccontextmanager
async def _within(seconds: float, failure: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise UnavailableError(f"{failure}: no answer in {seconds:g} s. Trying again is safe.") from None
    except KafkaError as error:
        raise UnavailableError(f"{failure}: {error!r}. Trying again is safe.") from None
