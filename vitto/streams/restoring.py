"""Writes a full archive into a Kafka that holds no Vitto yet."""

import asyncio
from pathlib import Path

from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from aiokafka.errors import KafkaError

from vitto.errors import SetupError
from vitto.formats import archive
from vitto.schemas.content import Content
from vitto.schemas.ledger import CONTENT, LEDGER, read_ledger
from vitto.schemas.records import encode
from vitto.streams import topics
from vitto.streams.cluster import Cluster
from vitto.streams.topics import INBOX, INSTALLATION, Installed

_AT_ONCE = 2000


def check(path: Path) -> archive.Header:
    """Reads all of it, so that nothing is written of an archive that is damaged, or of a newer format."""
    lines = archive.read(path)
    header = next(lines)
    for line in lines:
        if isinstance(line, archive.StoredLedger):
            read_ledger(bytes(line.record))
    assert isinstance(header, archive.Header)
    return header


async def restore(cluster: Cluster, path: Path, header: archive.Header) -> None:
    """The key is written last. Without it no worker starts, so none serves half of an archive."""
    await cluster.knock()
    try:
        async with cluster.admin() as admin:
            await _make_room(cluster, admin, header.partitions)
        options = {"enable_idempotence": True, "max_batch_size": topics.MAX_BATCH_BYTES, "linger_ms": 20}
        async with cluster.producer(**options) as producer:
            sent = []
            for line in archive.read(path):
                if isinstance(line, archive.StoredContent):
                    sent.append(
                        await producer.send(
                            cluster.name(CONTENT), encode(Content(0, line.body)), line.key.encode(), line.partition
                        )
                    )
                elif isinstance(line, archive.StoredLedger):
                    sent.append(
                        await producer.send(cluster.name(LEDGER), archive.moved(line), partition=line.partition)
                    )
                if len(sent) >= _AT_ONCE or isinstance(line, archive.End):
                    await asyncio.gather(*sent)
                    sent = []
            await producer.send_and_wait(
                cluster.name(INSTALLATION), encode(Installed(header.secret, header.partitions)), partition=0
            )
    except KafkaError as error:
        raise SetupError(f"Kafka at {cluster.servers} did not take the archive: {error!r}.") from None


async def _make_room(cluster: Cluster, admin: AIOKafkaAdminClient, partitions: int) -> None:
    """A Vitto that has been started, and has learned nothing, only has a key to give up."""
    counts = await topics.create_missing(cluster, admin, partitions)
    if wrong := next((topic for topic in (INBOX, LEDGER, CONTENT) if counts[topic] != partitions), None):
        raise SetupError(
            f"{wrong} has {counts[wrong]} partitions, and the archive needs {partitions}. Delete that topic."
        )
    ours, key = (
        [cluster.tp(t, p) for t in (INBOX, LEDGER, CONTENT) for p in range(partitions)],
        cluster.tp(INSTALLATION, 0),
    )
    async with cluster.consumer() as consumer:
        ends = await consumer.end_offsets([*ours, key])
    if any(ends[tp] for tp in ours):
        raise SetupError(
            f"The Vitto on Kafka at {cluster.servers} is not empty. Restore into a new VITTO_DATA_DIR or another "
            f"Kafka, or delete {INBOX}, {LEDGER} and {CONTENT} first."
        )
    if any(group for group, *_ in await admin.list_consumer_groups() if group == cluster.group):
        for response in await admin.describe_consumer_groups([cluster.group]):
            if any(members for *_, members in (group[:6] for group in response.groups)):
                raise SetupError(f"A worker is running on Kafka at {cluster.servers}. Stop them all first.")
    await admin.delete_records({key: RecordsToDelete(ends[key])})
