"""Every place where Vitto reaches into Faust or aiokafka. Their versions are pinned for this file.

Faust hands over one record at a time, at about 60 µs each. It reads aborted transactions, drops
records around a rebalance, and can commit past work that isn't done. So here:

- a whole fetch of a partition is one event, a `Batch`;
- a partition's next batch is fetched only when the one before is done, so none can be stepped over;
- a batch that isn't done in time is handed over again, in case Faust dropped it;
- the offset that is committed is the end of the last batch done.
"""

import asyncio
import atexit
import logging
import threading
import time
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import aiokafka.util
import faust
import uvloop
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition
from aiokafka.conn import AIOKafkaConnection
from aiokafka.errors import KafkaError, RebalanceInProgressError
from faust.app.base import BootStrategy
from faust.tables.manager import TableManager
from faust.types import TP
from faust.types.tuples import ConsumerMessage
from mode.threads import WorkerThread
from mode.utils.queues import FlowControlEvent, ThrowableQueue

aiokafka.util.parse_kafka_version = None  # gone from aiokafka. Faust imports it for a producer that we don't use

from faust.transport.drivers import aiokafka as driver  # noqa: E402

HAND_OVER_AGAIN_SECONDS = 2.0
MAX_RECORDS = 8000
_FETCH_WAIT_MS = 100  # Faust's is 1,500 ms, which a partition left out of a fetch would wait too
_PREFETCH_BACKOFF = 0.005  # aiokafka fetches nothing for this long while any partition's data is unread
_POLL_MS = 200
_GOODBYE_SECONDS, _PARKING_SECONDS = 0.2, 1

logger = logging.getLogger(__name__)
_faust_logger = logging.getLogger("faust")  # a service would otherwise log under its subclass's module


@dataclass(eq=False)
class Batch:
    """Consecutive records of one partition. It is empty if it spans only transaction markers."""

    topic: str
    partition: int
    records: list[ConsumerRecord]
    end: int
    handed_over: float = field(default_factory=time.monotonic)
    done: bool = False


def _close_soon(connection: Any, *arguments: Any, **options: Any) -> Any:
    """aiokafka waits for the broker to end TLS too, which can take half a minute. Each of its clients closes so."""
    writer, closed = connection._writer, _close(connection, *arguments, **options)
    if closed is None or closed.done() or connection._ssl_context is None:
        return closed
    soon = closed.get_loop().create_future()

    def end(_: object = None) -> None:
        if writer is not None and not closed.done():
            writer.transport.abort()
        if not soon.done():
            soon.set_result(None)

    closed.add_done_callback(end)
    closed.get_loop().call_later(_GOODBYE_SECONDS, end)
    return soon


_close, AIOKafkaConnection.close = AIOKafkaConnection.close, _close_soon


async def close_producer(producer: AIOKafkaProducer, patience: float) -> None:
    """Gives up what is unsent after `patience` seconds. aiokafka would wait for as long as Kafka is away."""
    try:
        async with asyncio.timeout(patience):
            await producer.flush()
            await producer.stop()
    except TimeoutError:
        producer._closed = True
        if sender := producer._sender.sender_task:
            sender.cancel()
        await producer.client.close()
        if sender:
            sender.cancel()  # the first time, it went on to wait for its requests


async def close_consumer(consumer: AIOKafkaConsumer) -> None:
    """aiokafka's `stop` may swallow its caller's cancellation, and may raise one of its own while Kafka is away."""

    async def close() -> None:
        try:
            await consumer.stop()
        except asyncio.CancelledError:
            await consumer._client.close()

    await asyncio.shield(close())


class _DaemonThread(WorkerThread):
    """While Kafka is away, the consumer's thread may never end, and must not keep the process alive."""

    def start(self) -> None:
        self.daemon = True
        atexit.register(self._park)
        super().start()

    def _park(self) -> None:
        """Were uvloop to wake after the interpreter has gone, the process would end by SIGSEGV."""
        parked = threading.Event()

        def wait_for_ever() -> None:
            parked.set()
            threading.Event().wait()

        if self.is_alive():
            self.service.thread_loop.call_soon_threadsafe(wait_for_ever)
            parked.wait(_PARKING_SECONDS)


class Thread(driver.AIOKafkaConsumerThread):
    """`next_batches` runs on this thread's loop, where nothing can move a position under it."""

    logger, Worker = _faust_logger, _DaemonThread
    _assignment: Any = None
    _heard = 0.0  # when the group last confirmed that this worker is a member
    _latest: dict[TopicPartition, Batch]
    _freed: asyncio.Event

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"
        consumer._fetch_max_wait_ms = _FETCH_WAIT_MS
        self._latest, self._freed = {}, asyncio.Event()
        return consumer

    async def on_start(self) -> None:
        await super().on_start()
        coordinator = self._ensure_consumer()._coordinator
        beat = coordinator._do_heartbeat

        async def heeded_beat() -> bool:
            if answered := bool(await beat()):
                self._heard = time.monotonic()
            return answered

        coordinator._do_heartbeat = heeded_beat

    async def seek_to_committed(self) -> Mapping[TP, int]:
        """aiokafka starts each new assignment at the committed offsets. Any other seek would skip or repeat."""
        return {}

    async def on_thread_stop(self) -> None:
        """aiokafka raises this if it is closed while Kafka is away, and the thread would then never say it ended."""
        with suppress(asyncio.CancelledError):
            await super().on_thread_stop()

    def wake(self) -> None:
        self.thread_loop.call_soon_threadsafe(self._freed.set)

    async def next_batches(self, held: Container[str]) -> list[Batch]:
        consumer = self._ensure_consumer()
        consumer._fetcher._prefetch_backoff = _PREFETCH_BACKOFF
        consumer._coordinator.check_errors()  # `getmany` does too, but there may be nothing to fetch
        self._freed.clear()
        self._follow_assignment()
        ours = () if self._is_cut_off() else consumer.assignment()
        free = [tp for tp in ours if self._is_free(tp) and tp.topic not in held]
        waits: list[asyncio.Future[Any]] = [asyncio.ensure_future(self._freed.wait())]
        if free:
            waits.append(asyncio.ensure_future(self._fetch(consumer, free)))
        try:
            await asyncio.wait(waits, timeout=_POLL_MS / 1000, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()  # `getmany` yields only before it takes records, so this loses none
        fetched: list[Batch] = waits[1].result() if free and waits[1].done() else []
        return fetched + self._markers_only(free) + self._overdue()

    async def commit_unless_rebalancing(self, offsets: Mapping[TopicPartition, int]) -> None:
        """A commit sent during a rebalance waits behind the join, and so names a past generation.

        aiokafka would then rejoin as a new member, which starts another rebalance, and so on.
        """
        consumer = self._ensure_consumer()
        if consumer._subscription.reassignment_in_progress:
            raise RebalanceInProgressError
        await consumer.commit(offsets)

    async def _fetch(self, consumer: AIOKafkaConsumer, free: list[TopicPartition]) -> list[Batch]:
        fetched = await consumer.getmany(*free, timeout_ms=2 * _POLL_MS, max_records=MAX_RECORDS)
        self._follow_assignment()
        return [self._batch(tp, records) for tp, records in fetched.items()]

    def _markers_only(self, free: list[TopicPartition]) -> list[Batch]:
        """Markers and aborted records move a position on. Unless that is committed, the lag never ends."""
        self._follow_assignment()
        batches = []
        for tp in free:
            state = self._assignment.state_value(tp)
            reached = self._latest[tp].end if tp in self._latest else 0
            if state is not None and state.has_valid_position and state.position > reached:
                batches.append(self._batch(tp, []))
        return batches

    def _overdue(self) -> list[Batch]:
        now = time.monotonic()
        overdue = [b for b in self._latest.values() if not b.done and now - b.handed_over > HAND_OVER_AGAIN_SECONDS]
        for batch in overdue:
            batch.handed_over = now
        return overdue

    def _batch(self, tp: TopicPartition, records: list[ConsumerRecord]) -> Batch:
        self._latest[tp] = Batch(tp.topic, tp.partition, records, self._assignment.state_value(tp).position)
        return self._latest[tp]

    def _is_cut_off(self) -> bool:
        """aiokafka keeps its partitions while its heartbeats go unanswered, and we would race their new owners.

        A rejoin gives no records, and aiokafka puts it off for a consumer that hasn't asked for any in a long time.
        """
        consumer, silence = self._ensure_consumer(), time.monotonic() - self._heard
        if silence < self.app.conf.broker_session_timeout or consumer._subscription.reassignment_in_progress:
            return False
        if (beating := consumer._coordinator._heartbeat_task) and beating.done():
            consumer._coordinator.request_rejoin()  # no heartbeat and no commit is left to find that out
        return True

    def _is_free(self, tp: TopicPartition) -> bool:
        return tp not in self._latest or self._latest[tp].done

    def _follow_assignment(self) -> None:
        subscription = self._ensure_consumer()._subscription.subscription
        assignment = subscription and subscription.assignment
        if assignment is not self._assignment:
            self._assignment, self._latest, self._heard = assignment, {}, time.monotonic()


class Consumer(driver.Consumer):
    logger = _faust_logger
    _thread: Thread

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.holds: list[tuple[Sequence[str], Callable[[], bool]]] = []
        """Topics that aren't fetched while their function returns true."""
        self._finished: dict[TopicPartition, int] = {}

    def _new_consumer_thread(self) -> Thread:
        return Thread(self, loop=self.loop, beacon=self.beacon, thread_loop=uvloop.new_event_loop())

    def finish(self, batch: Batch) -> None:
        batch.done, batch.records = True, []
        self._finished[TopicPartition(batch.topic, batch.partition)] = batch.end
        self._thread.wake()

    async def _drain_messages(self, fetcher: Any) -> None:
        with suppress(asyncio.CancelledError):  # Faust takes a stop during a rebalance for a crash
            while not (self.should_stop or fetcher.should_stop):
                await self.can_resume_flow.wait()
                held = {topic for topics, holds in self.holds if holds() for topic in topics}
                for batch in await self._on_thread(self._thread.next_batches(held)):
                    await self._hand_over(batch)

    async def _hand_over(self, batch: Any) -> None:
        await self.can_resume_flow.wait()
        tp, generation = TP(batch.topic, batch.partition), self.app.consumer_generation_id
        if tp in self.assignment():
            await self.callback(
                ConsumerMessage(*tp, batch.end, 0, 0, None, None, batch, None, 0, 0, tp, generation_id=generation)
            )

    async def force_commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        """A commit that fails costs only a repeat, so it is tried again. Faust would crash."""
        assigned = self.assignment()
        offsets = {tp: end for tp, end in self._finished.items() if tp in assigned}
        self._finished = {}
        if offsets:
            try:
                await self._on_thread(self._thread.commit_unless_rebalancing(offsets))
            except KafkaError as error:
                logger.debug("Offsets were not committed: %r", error)
                self._finished = offsets | self._finished
                return False
        return bool(offsets)

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's check logs an error for each partition that is held, or that a rebalance has taken."""

    async def _on_thread(self, work: Any) -> Any:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._thread.thread_loop))


class Transport(driver.Transport):
    Consumer = Consumer


class Tables(TableManager):
    logger = _faust_logger

    async def on_start(self) -> None:
        """Faust sleeps for a second first, for tables that are declared late. Ours need no recovery."""
        await self._update_channels()
        await self.recovery.start()


class NoProducer(BootStrategy):
    """Faust's producer only logs a failed send, so Vitto has its own."""

    enable_kafka_producer = False


class App(faust.App):
    BootStrategy = NoProducer
    logger = _faust_logger

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self)


class LastingChannel(faust.Channel[Any]):
    """Not emptied or suspended by a rebalance, so the curator always gets a plugin's answer."""

    @property
    def queue(self) -> ThrowableQueue[Any]:
        if self._queue is None:
            self._queue = ThrowableQueue(flow_control=FlowControlEvent(initially_suspended=False))
        return self._queue


class LedgerTable(faust.Table[Any, Any]):
    """A Faust table whose changelog is the ledger: the fold writes it, and it sends nothing."""

    def on_key_get(self, key: Any) -> None:
        """Faust's tells its sensors of each read, which takes longer than the read."""

    def on_key_set(self, key: Any, value: Any) -> None:
        self._sensor_on_set(self, key, value)

    def on_key_del(self, key: Any) -> None:
        self._sensor_on_del(self, key)
