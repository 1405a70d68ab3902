"""The Faust app, set up so that a fault stops the worker instead of skipping a batch."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from faust.auth import Credentials, SASLCredentials, SSLCredentials

from vitto.streams.cluster import Cluster
from vitto.streams.overrides import App, Batch, Consumer, LastingChannel, LedgerTable, Tables

SESSION_TIMEOUT = 6  # the least that a broker allows by default
_END_SECONDS = 1
_STOP_SECONDS = 2  # to leave the group in. Failing that, the others wait for the session time-out
_CANCEL_AGAIN_SECONDS = 0.2


class Streams:
    def __init__(self, cluster: Cluster, folder: Path) -> None:
        self._cluster = cluster
        self.fault = asyncio.Future[BaseException]()
        self._tasks: list[asyncio.Task[None]] = []
        self.app = App(
            cluster.group,
            broker=[f"kafka://{server}" for server in cluster.servers.split(",")],
            broker_credentials=_credentials(cluster),
            datadir=folder,
            TableManager=Tables,
            web_enabled=False,
            topic_disable_leader=True,
            topic_allow_declare=False,
            table_standby_replicas=0,
            key_serializer="raw",
            value_serializer="raw",
            stream_wait_empty=False,  # a rebalance needn't wait: the ledger refuses a late commit
            stream_recovery_delay=0,
            broker_session_timeout=SESSION_TIMEOUT,
            broker_heartbeat_interval=1,
            broker_commit_interval=0.25,
            consumer_metadata_max_age_ms=30_000,  # how soon a partition added to an input topic is read
        )

    def table(self, name: str) -> LedgerTable:
        return LedgerTable(self.app, name=name)

    def batch_agent(
        self,
        name: str,
        topics: Sequence[str],
        process: Callable[[AsyncIterable[Batch]], Awaitable[None]],
        held: Callable[[], bool] | None = None,
    ) -> None:
        """A batch is done when `process` asks for the next. While `held()`, its topics aren't fetched."""
        consumer, topics = cast(Consumer, self.app.consumer), list(map(self._cluster.name, topics))
        if held is not None:
            consumer.holds.append((topics, held))

        async def batches(stream: Any) -> AsyncIterator[Batch]:
            async for batch in stream:
                if not batch.done:
                    yield replace(batch, topic=self._cluster.topic(batch.topic))
                    consumer.finish(batch)

        self._agent(name, self.app.topic(*topics, acks=False), lambda stream: process(batches(stream)))

    def channel_agent[T](
        self, name: str, process: Callable[[AsyncIterable[T]], Awaitable[None]]
    ) -> Callable[[T], Awaitable[None]]:
        """Returns the function that sends the agent a value."""
        channel = LastingChannel(self.app)
        self._agent(name, channel, process)
        return cast(Callable[[T], Awaitable[None]], channel.put)

    def background(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.append(asyncio.create_task(self._guarded(_unless_called_off(work))))

    def owned(self, topic: str) -> frozenset[int]:
        return frozenset(tp.partition for tp in self.app.consumer.assignment() if tp.topic == self._cluster.name(topic))

    async def start(self) -> None:
        """Returns once this worker has joined its group."""
        self.background(self._watch())
        await self.unless_fault(self.app.start())

    async def unless_fault(self, work: Awaitable[None]) -> None:
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task, self.fault], return_when=asyncio.FIRST_COMPLETED)  # type: ignore[type-var]
        finally:
            task.cancel()
        if self.fault.done():
            raise self.fault.result()
        task.result()

    async def stop(self) -> None:
        """A task group cancels its tasks only once. One that swallows that must not keep us in the group."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_END_SECONDS):
                await end(self._tasks)
        if self.app.started:
            await asyncio.wait([asyncio.ensure_future(self.app.stop())], timeout=_STOP_SECONDS)

    def _agent(self, name: str, channel: Any, process: Callable[[Any], Awaitable[None]]) -> None:
        async def agent(stream: Any) -> None:
            await self._guarded(process(stream))
            if self.fault.done():
                await asyncio.Future()  # were it to end, Faust would start it again

        self.app.agent(channel, name=name)(agent)

    async def _guarded(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Exception as error:
            if not self.fault.done():
                self.fault.set_result(error)

    async def _watch(self) -> None:
        """A crashed Faust app leaves its host running."""
        while not self.app.crashed:
            await asyncio.sleep(0.5)
        raise RuntimeError("The Faust app crashed.") from self.app.crash_reason


async def end(tasks: Iterable[asyncio.Task[Any]]) -> None:
    """Cancels them until they have ended, since Faust, aiokafka and others can each swallow a cancellation."""
    while tasks := [task for task in tasks if task.cancel()]:
        await asyncio.wait(tasks, timeout=_CANCEL_AGAIN_SECONDS)


async def _unless_called_off(work: Awaitable[None]) -> None:
    """A cancellation that escapes from a library would otherwise end the work, with nobody the wiser."""
    try:
        await work
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("A task of the worker was cancelled, and nobody had asked for that.") from error


def _credentials(cluster: Cluster) -> Credentials | None:
    if cluster.login:
        return SASLCredentials(**cluster.login._asdict(), ssl_context=cluster.tls)
    return SSLCredentials(cluster.tls) if cluster.tls else None
