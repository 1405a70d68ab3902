"""The one place where a worker is wired together."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from vitto.adapters.embeddings import Embedder
from vitto.adapters.models import Models
from vitto.agents import housekeeping, schedule
from vitto.agents.calls import configured_throttle
from vitto.agents.consumers import PluginConsumers
from vitto.agents.curator import curator
from vitto.agents.intake import intake
from vitto.agents.parts import Parts
from vitto.operations import Operations, refolding
from vitto.plugins.api import Plugin
from vitto.projections.folder import Elsewhere, Projections
from vitto.schemas.keys import Keyring
from vitto.settings import Settings
from vitto.streams import lineage, topics
from vitto.streams.app import Streams
from vitto.streams.broker import POLL_SECONDS, Broker
from vitto.streams.cluster import Cluster
from vitto.streams.kafka import KafkaLog, connected

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Worker:
    operations: Operations
    fault: asyncio.Future[BaseException]
    """Resolves if any part fails. The worker must then stop: carrying on could skip a batch."""


@asynccontextmanager
async def running(
    settings: Settings,
    cluster: Cluster,
    embedder: Embedder,
    models: Models | None,
    plugins: Sequence[Plugin],
    broker: Broker | None = None,
) -> AsyncIterator[Worker]:
    """A worker that has caught up with the ledger and joined the others. It reads its state while `broker` starts."""
    streams = Streams(cluster, settings.data_dir / "faust")
    projections = Projections(
        settings.data_dir / "state", None, settings.defaults, embedder, streams.table, _qdrant_server(settings)
    )

    async with AsyncExitStack() as stack:
        stack.callback(projections.close)
        while broker and not broker.is_ready():
            await asyncio.sleep(POLL_SECONDS)
        installation = await topics.prepare(cluster, None if settings.kafka else settings.input_retention_days)
        for warning in installation.warnings:
            logger.warning("%s", warning)
        projections.belong_to(keys := installation.keys)
        state = projections.state
        log = await stack.enter_async_context(
            connected(cluster, installation.partitions, projections, settings.read_only)
        )
        before_streams = await stack.enter_async_context(AsyncExitStack())  # so it ends after them
        stack.push_async_callback(streams.stop)
        await log.follower.check()
        await lineage.check_heads(log, state)
        await refolding.fold_up_to(log, projections, await refolding.ends(log))
        if projections.is_new:
            projections.note_scrubbed()
        projections.save()
        streams.background(log.follower.follow())
        await streams.unless_fault(log.follower.catch_up())
        await log.check_inbox()

        throttle = await stack.enter_async_context(aclosing(configured_throttle(settings, keys, log.now)))
        parts = Parts(log, projections, keys, plugins, models, settings.model_concurrency, throttle=throttle)
        await parts.start()
        before_streams.push_async_callback(parts.plugins.stop)
        streams.background(log.outbox.deliver())
        streams.background(lineage.keep_checking(log, keys))
        streams.background(housekeeping.keep_saved(projections))
        streams.background(housekeeping.keep_scrubbed(projections))
        streams.background(housekeeping.keep_linked(projections))
        streams.background(housekeeping.keep_index_in_sight(projections))
        if not settings.read_only:
            await _take_a_share(streams, log, projections, keys, parts, settings.model_concurrency)

        yield Worker(parts.operations, streams.fault)
        if not streams.fault.done():
            await log.outbox.flush()
            projections.save()


def _qdrant_server(settings: Settings) -> Elsewhere | None:
    """The collection's name is kept outside `state/`, so that a rebuild replaces the collection, and leaves none."""
    if settings.qdrant_url is None:
        return None
    from vitto.adapters import qdrant_server  # its client takes a second to import

    file = settings.data_dir / "qdrant-name"
    if not (file.exists() and file.read_text()):
        file.write_text(qdrant_server.PREFIX + secrets.token_hex(8))
    client, name = qdrant_server.connect(settings.qdrant_url, settings.qdrant_api_key), file.read_text().strip()
    return Elsewhere(
        f"{name} on {urlsplit(settings.qdrant_url).hostname}", partial(qdrant_server.ServerIndex, client, name)
    )


async def _take_a_share(
    streams: Streams, log: KafkaLog, projections: Projections, keys: Keyring, parts: Parts, calls_at_once: int
) -> None:
    """Joins the group, and does the work of the partitions that it is given."""
    state, ask = projections.state, PluginConsumers(streams, parts.plugins).ask
    streams.batch_agent(
        "intake",
        topics.INPUTS,
        partial(intake, log=log, keys=keys, limits=parts.operations.limits),
        held=log.inbox_lags,
    )
    streams.batch_agent("curator", [topics.INBOX], partial(curator, log=log, state=state, keys=keys, ask=ask))
    await streams.start()

    owned = partial(streams.owned, topics.INBOX)
    streams.background(schedule.run_jobs(parts.jobs, log, projections, owned))
    streams.background(schedule.run_chores(parts.chores, log, state, owned))
    if parts.judge is not None:
        streams.background(schedule.run_trials(parts.judge, log, owned, calls_at_once))
    streams.background(schedule.run_replays(parts.replays, log, owned))
    streams.background(schedule.run_assembly(parts.assembly, owned))
    streams.background(housekeeping.sweep(log, projections, owned))
