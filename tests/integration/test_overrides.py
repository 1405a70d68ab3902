"""What Faust would do otherwise. Each test fails without one of the overrides."""

import asyncio
import subprocess
import sys
import time
from contextlib import asynccontextmanager, suppress
from functools import wraps

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.consumer.group_coordinator import GroupCoordinator
from aiokafka.consumer.subscription_state import SubscriptionState
from aiokafka.errors import CommitFailedError
from confluent_kafka import ConsumerGroupTopicPartitions
from faust.tables.manager import TableManager
from faust.types import TP

from tests.harness import admin, create_topic, produce, producer
from vitto.streams.app import SESSION_TIMEOUT, Streams
from vitto.streams.cluster import Cluster
from vitto.streams.overrides import Batch, close_consumer


def on_a_loop(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


async def until(probe):
    async with asyncio.timeout(60):
        while not probe():
            await asyncio.sleep(0.02)


class Topic:
    """A topic of one partition, and an agent that notes its batches and finishes each once `gate` is open."""

    def __init__(self, kafka, name, group):
        create_topic(kafka, name)
        self.kafka, self.name, self.group, self.admin = kafka, name, group, admin(kafka)
        self.batches, self.gate = [], asyncio.Event()
        self.gate.set()

    async def process(self, batches):
        async for batch in batches:
            values = [record.value for record in batch.records]
            self.batches += [values] if values else []
            if b"poison" in values:
                raise ValueError("poisoned")
            await self.gate.wait()

    def write(self, *values):
        produce(self.kafka, self.name, values)

    def transact(self, *transactions):
        client = producer(self.kafka, **{"transactional.id": self.name})
        client.init_transactions(60)
        for value in transactions:
            client.begin_transaction()
            client.produce(self.name, value)
            assert client.flush(60) == 0
            (client.abort_transaction if value == b"aborted" else client.commit_transaction)(60)

    def committed(self):
        answer = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(self.group)])[self.group]
        return sum(max(tp.offset, 0) for tp in answer.result(30).topic_partitions if tp.topic == self.name)

    async def tick(self):
        """Returns once a new record has been fetched, processed and committed, so others have had their turn."""
        before = self.committed()
        self.write(b"tick")
        await until(lambda: self.committed() > before)


@pytest.fixture
def topic(server, agent):
    return Topic(server.kafka, f"{agent}.topic", f"{agent}.vitto")


@pytest.fixture
def clock(server, agent):
    return Topic(server.kafka, f"{agent}.clock", f"{agent}.vitto")


@pytest.fixture
def running(server, agent, tmp_path):
    @asynccontextmanager
    async def run(*topics, held=None, declare=lambda streams: None):
        """`held` applies to the first topic."""
        streams = Streams(Cluster(server.kafka, f"{agent}."), tmp_path)
        for topic in topics:
            streams.batch_agent(
                topic.name, [topic.name.partition(".")[2]], topic.process, held if topic is topics[0] else None
            )
        declare(streams)
        try:
            await streams.start()
            yield streams
        finally:
            await streams.stop()

    return run


@on_a_loop
async def test_a_stop_does_not_wait_for_a_job_that_swallows_its_cancellation(running, topic):
    async def stubborn():
        with suppress(asyncio.CancelledError):
            await asyncio.Future()
        await asyncio.Future()

    async def jobs():
        async with asyncio.TaskGroup() as group:
            group.create_task(stubborn())

    async with asyncio.timeout(60), running(topic) as streams:
        streams.background(jobs())
        await asyncio.sleep(0.1)
    assert streams.app.should_stop


@on_a_loop
async def test_a_whole_fetch_is_one_batch(running, topic):
    values = [b"%d" % number for number in range(500)]
    topic.write(*values)
    async with running(topic):
        await until(lambda: topic.committed() == 500)
    assert topic.batches == [values]


@on_a_loop
async def test_aborted_records_are_never_seen(running, topic):
    topic.transact(b"aborted", b"committed")
    async with running(topic):
        await until(lambda: topic.batches)
    assert topic.batches == [[b"committed"]]


@on_a_loop
async def test_markers_and_aborted_records_move_the_committed_offset(running, topic):
    async with running(topic):
        await topic.tick()
        topic.transact(b"aborted")
        await until(lambda: topic.committed() == 3)
    assert topic.batches == [[b"tick"]]


@on_a_loop
async def test_the_commit_never_passes_an_unfinished_batch(running, topic, clock):
    async with running(topic, clock):
        await topic.tick()
        topic.gate.clear()
        topic.write(b"slow")
        await until(lambda: [b"slow"] in topic.batches)
        topic.write(b"next")
        await clock.tick()
        await clock.tick()
        assert topic.committed() == 1
    topic.gate.set()
    topic.batches.clear()
    async with running(topic, clock):
        await until(lambda: topic.committed() == 3)
    assert topic.batches == [[b"slow", b"next"]]


@on_a_loop
async def test_a_batch_that_faust_drops_is_handed_over_again_before_any_later_one(running, topic):
    async with running(topic) as streams:
        consumer, dropped = streams.app.consumer, []
        deliver = consumer.callback

        async def drop_one(message):
            consumer.callback = deliver
            dropped.append(message)

        consumer.callback = drop_one
        topic.write(b"dropped")
        await until(lambda: dropped)
        topic.write(b"later")
        await until(lambda: topic.committed() == 2)
    assert [value for batch in topic.batches for value in batch] == [b"dropped", b"later"]


@on_a_loop
async def test_the_seek_that_ends_a_rebalance_repeats_no_batch(running, topic):
    async with running(topic) as streams:
        await topic.tick()
        topic.gate.clear()
        topic.write(b"in flight")
        await until(lambda: [b"in flight"] in topic.batches)
        await streams.app.consumer.perform_seek()
        topic.gate.set()
        topic.write(b"later")
        await until(lambda: topic.committed() == 3)
    assert topic.batches == [[b"tick"], [b"in flight"], [b"later"]]


@on_a_loop
async def test_a_held_topic_is_not_fetched_while_others_are(running, topic, clock):
    holding = True
    topic.write(b"held")
    async with running(topic, clock, held=lambda: holding):
        await clock.tick()
        await clock.tick()
        assert topic.batches == []
        holding = False
        await until(lambda: topic.batches == [[b"held"]])


@on_a_loop
async def test_an_exception_in_an_agent_is_the_fault_and_its_batch_is_not_committed(running, topic, clock):
    async with running(topic, clock) as streams:
        topic.write(b"poison")
        await until(streams.fault.done)
        topic.write(b"later")
        await clock.tick()
    assert str(streams.fault.result()) == "poisoned"
    assert (topic.batches, topic.committed()) == ([[b"poison"]], 0)


@on_a_loop
async def test_a_channel_keeps_its_values_through_a_rebalance(running, topic, clock):
    seen, senders, gate = [], [], asyncio.Event()

    async def note(values):
        async for value in values:
            seen.append(value)
            await gate.wait()

    async with running(topic, clock, declare=lambda it: senders.append(it.channel_agent("notes", note))) as first:
        (send,) = senders
        await send("taken")
        await until(lambda: seen)
        await send("queued")
        generation = first.app.consumer_generation_id
        async with running(topic, clock):
            await until(lambda: first.app.consumer_generation_id > generation and not first.app.rebalancing)
        gate.set()
        await send("last")
        await until(lambda: "last" in seen)
    assert seen == ["taken", "queued", "last"]


@on_a_loop
async def test_a_table_is_writable_outside_an_event(running, topic):
    async with running(topic) as streams:
        table = streams.table("counts")
        table["kept"], table["deleted"] = 1, 2
        del table["deleted"]
        assert dict(table) == {"kept": 1}


@on_a_loop
async def test_a_failed_offset_commit_is_tried_again(running, topic, monkeypatch):
    commit, failures = AIOKafkaConsumer.commit, [CommitFailedError("the group is rebalancing")]

    async def fail_once(consumer, offsets):
        if failures:
            raise failures.pop()
        await commit(consumer, offsets)

    monkeypatch.setattr(AIOKafkaConsumer, "commit", fail_once)
    async with running(topic) as streams:
        topic.write(b"one")
        await until(lambda: topic.committed() == 1 or streams.app.crashed)
        assert (failures, streams.app.crashed, streams.fault.done()) == ([], False, False)


@on_a_loop
async def test_a_partition_that_is_not_fetched_is_no_error(running, topic, caplog):
    async with running(topic) as streams:
        caplog.clear()
        streams.app.consumer.verify_event_path(time.monotonic() + 3600, TP("taken", 0))
        assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []


@on_a_loop
async def test_no_offset_is_committed_during_a_rebalance(running, topic, monkeypatch):
    async with running(topic) as streams:
        await topic.tick()
        with monkeypatch.context() as rebalance:
            rebalance.setattr(SubscriptionState, "reassignment_in_progress", True)
            streams.app.consumer.finish(Batch(topic.name, 0, [], end=5))
            await streams.app.consumer.force_commit()
            assert topic.committed() == 1
        await until(lambda: topic.committed() == 5)


@on_a_loop
async def test_a_worker_that_is_cut_off_from_its_group_takes_no_batch_until_it_is_back(running, topic, monkeypatch):
    send, cut_off = GroupCoordinator._send_req, False

    async def send_later(coordinator, request):
        await until(lambda: not cut_off)
        return await send(coordinator, request)

    monkeypatch.setattr(GroupCoordinator, "_send_req", send_later)
    async with running(topic):
        await topic.tick()
        cut_off = True
        await asyncio.sleep(SESSION_TIMEOUT + 1)
        topic.write(b"another's by now")
        await asyncio.sleep(1)
        taken, cut_off = topic.batches.copy(), False
        await until(lambda: [b"another's by now"] in topic.batches)
    assert taken == [[b"tick"]]


@on_a_loop
async def test_faust_starts_no_producer(running, topic, monkeypatch):
    start, started = AIOKafkaProducer.start, []

    async def note(client):
        started.append(client)
        await start(client)

    monkeypatch.setattr(AIOKafkaProducer, "start", note)
    async with running(topic):
        await topic.tick()
    assert started == []


@on_a_loop
async def test_the_start_does_not_wait_for_tables(running, topic, monkeypatch):
    sleep, naps = TableManager.sleep, []

    async def note(tables, seconds):
        naps.append(seconds)
        await sleep(tables, seconds)

    monkeypatch.setattr(TableManager, "sleep", note)
    async with running(topic):
        assert naps == []


@on_a_loop
async def test_a_task_that_swallows_its_cancellation_holds_up_no_stop(running, topic):
    swallowed = []

    async def stubborn():
        try:
            await asyncio.Future()
        except asyncio.CancelledError as error:
            swallowed.append(error)
        await asyncio.Future()

    async with asyncio.timeout(60), running(topic) as streams:
        streams.background(stubborn())
        await asyncio.sleep(0)
    assert len(swallowed) == 1


@on_a_loop
async def test_a_cancellation_that_nobody_asked_for_is_the_fault(running, topic):
    async def cut_off():
        raise asyncio.CancelledError

    async with running(topic) as streams:
        streams.background(cut_off())
        await until(streams.fault.done)
    assert "nobody had asked" in str(streams.fault.result())


@on_a_loop
async def test_closing_a_consumer_raises_no_cancellation_and_leaves_nothing_running(server):
    consumer = Cluster(server.kafka).consumer()
    await consumer.start()
    consumer._fetcher._pending_tasks.add(asyncio.create_task(asyncio.sleep(60)))  # as is a fetch that backs off
    await close_consumer(consumer)
    assert consumer._client._sync_task is None


_LEFT_RUNNING = """
import asyncio, atexit, time, types, uvloop
from vitto.streams.overrides import Thread

def after_the_others():
    before = len(turns)
    time.sleep(0.2)
    print(len(turns) - before)

async def turn():
    while True:
        turns.append(await asyncio.sleep(0.001))

atexit.register(after_the_others)
turns, loop = [], uvloop.new_event_loop()
Thread.Worker(types.SimpleNamespace(thread_loop=loop, _start_thread=lambda: loop.run_until_complete(turn()))).start()
"""


def test_a_consumers_loop_that_never_ends_stands_still_before_the_interpreter_goes():
    ended = subprocess.run([sys.executable, "-c", _LEFT_RUNNING], capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "0\n", "")
