"""Creates Vitto's topics, and checks that those already there keep what they must."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from vitto.errors import SetupError
from vitto.schemas.events import EVENT_TYPES, LETTERS, TASK_REQUESTED
from vitto.schemas.keys import Keyring
from vitto.schemas.ledger import CONTENT, LEDGER
from vitto.schemas.records import MAX_RECORD_BYTES, Reader, Record, encode
from vitto.schemas.spans import SPANS
from vitto.streams.cluster import Cluster

INPUTS = tuple(EVENT_TYPES)
INBOX, INSTALLATION = "vitto.inbox", "vitto.installation"
DEAD_LETTERS = LETTERS

PARTITIONS = 8
MAX_BATCH_BYTES = MAX_RECORD_BYTES + 50_000

_BY_AGENT = (INBOX, LEDGER, CONTENT)
_FOREVER = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_REQUIRED = {
    INBOX: _FOREVER,
    LEDGER: _FOREVER,
    INSTALLATION: _FOREVER,
    CONTENT: {"cleanup.policy": "compact"},
}
_HOUR_MS, _DAY_MS = 3_600_000, 86_400_000
_SOON = "600000"
_COMPACTING = {"segment.ms": _SOON, "max.compaction.lag.ms": _SOON}
_ERASING = {INBOX: {"segment.ms": _SOON}, CONTENT: _COMPACTING, DEAD_LETTERS: _COMPACTING}
"""The most that lets erased text leave the disk within an hour. Kafka never cleans a partition's newest segment."""

_NEW_TOPICS: dict[str, tuple[int, dict[str, str]]] = {
    **dict.fromkeys(INPUTS, (4, _FOREVER)),
    INBOX: (PARTITIONS, _FOREVER | _ERASING[INBOX] | {"segment.bytes": str(64 << 20)}),
    CONTENT: (PARTITIONS, _REQUIRED[CONTENT] | _ERASING[CONTENT]),
    LEDGER: (PARTITIONS, _FOREVER),
    DEAD_LETTERS: (1, {"cleanup.policy": "compact,delete", "retention.ms": str(30 * _DAY_MS)} | _ERASING[DEAD_LETTERS]),
    SPANS: (PARTITIONS, _FOREVER | {"segment.ms": _SOON, "segment.bytes": str(64 << 20)}),
    TASK_REQUESTED: (4, {"retention.ms": str(_HOUR_MS)}),  # by then nobody waits for the answer
    INSTALLATION: (1, _FOREVER),
}
_PREPARE_SECONDS = 60
_SET_ON_THE_TOPIC = 1  # a `ConfigSource` of Kafka's protocol

_Configs = dict[str, dict[str, str]]


class Installed(Record, frozen=True):
    """The first record of `vitto.installation` holds, so workers that start together agree."""

    secret: bytes
    partitions: int


read_installed = Reader[Installed](Installed)


@dataclass(frozen=True)
class Installation:
    keys: Keyring
    partitions: int
    warnings: list[str]


async def prepare(cluster: Cluster, input_days: float | None = None) -> Installation:
    """`input_days` sets the retention of the input topics, where they are ours to set."""
    async with _administering(cluster) as admin:
        counts = await create_missing(cluster, admin)
        if input_days is not None:
            await _keep_inputs(cluster, admin, input_days)
        configs, own = await _configs(cluster, admin, list(_NEW_TOPICS))
        warnings = _check(cluster, configs) * (not input_days) + await _hasten_erasure(cluster, admin, configs, own)
        installed = await _installed(cluster, counts[LEDGER])
    _check_partitions(cluster, counts, installed.partitions)
    return Installation(Keyring(installed.secret), installed.partitions, warnings)


async def inspect(cluster: Cluster) -> tuple[list[str], list[str]]:
    """The topics that `prepare` would create, and its warnings. It changes nothing, and refuses what that would."""
    async with _administering(cluster) as admin:
        existing = set(await admin.list_topics())
        found = [topic for topic in _NEW_TOPICS if cluster.name(topic) in existing]
        counts = await partition_counts(cluster, admin, found)
        configs, _ = await _configs(cluster, admin, found)
    if leaderless := [cluster.name(topic) for topic in found if topic not in counts]:
        raise SetupError(f"A partition of {leaderless[0]} has no leader. Start the brokers that hold it.")
    _check_partitions(cluster, counts, counts.get(LEDGER, PARTITIONS))
    return [cluster.name(topic) for topic in _NEW_TOPICS if topic not in found], _check(cluster, configs)


@asynccontextmanager
async def _administering(cluster: Cluster) -> AsyncIterator[AIOKafkaAdminClient]:
    await cluster.knock()
    try:
        async with asyncio.timeout(_PREPARE_SECONDS), cluster.admin() as admin:
            yield admin
    except (KafkaError, TimeoutError) as error:
        raise SetupError(
            f"Kafka at {cluster.servers} can't be used: {error!r}. Can its advertised listeners be reached from here, "
            "and may this user describe, create and read Vitto's topics?"
        ) from None


async def partition_counts(cluster: Cluster, admin: AIOKafkaAdminClient, topics: list[str]) -> dict[str, int]:
    """Of the topics whose partitions all have a leader."""
    return {
        cluster.topic(topic["topic"]): len(topic["partitions"])
        for topic in (await admin.describe_topics(list(map(cluster.name, topics))) if topics else ())
        if not topic["error_code"] and all(partition["leader"] >= 0 for partition in topic["partitions"])
    }


async def create_missing(cluster: Cluster, admin: AIOKafkaAdminClient, by_agent: int = PARTITIONS) -> dict[str, int]:
    existing = set(await admin.list_topics())
    replicas = cluster.replicas or min(len((await admin.describe_cluster())["brokers"]), 3)
    if (in_sync := cluster.min_insync_replicas or max(replicas - 1, 1)) > replicas:
        raise SetupError(f"VITTO_KAFKA_MIN_INSYNC_REPLICAS is {in_sync}, but new topics get {replicas} replicas.")
    safety = {"min.insync.replicas": str(in_sync), "max.message.bytes": "1048588"}
    missing = [
        NewTopic(name, by_agent if topic in _BY_AGENT else partitions, replicas, topic_configs=config | safety)
        for topic, (partitions, config) in _NEW_TOPICS.items()
        if (name := cluster.name(topic)) not in existing
    ]
    if missing:
        for name, code, *message in (await admin.create_topics(missing)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                cause = next(iter(message), None) or for_code(code).__name__
                raise SetupError(f"The topic {name} can't be created: {cause}. Create it, or let Vitto do so.")
    while len(counts := await partition_counts(cluster, admin, list(_NEW_TOPICS))) < len(_NEW_TOPICS):
        await asyncio.sleep(0.05)
    return counts


def _check_partitions(cluster: Cluster, counts: dict[str, int], wanted: int) -> None:
    for topic in _BY_AGENT:
        if counts.get(topic, wanted) != wanted:
            raise SetupError(
                f"{cluster.name(topic)} has {counts[topic]} partitions, and must have {wanted}: an agent "
                f"stays in one partition of {', '.join(_BY_AGENT)} for ever."
            )


async def _keep_inputs(cluster: Cluster, admin: AIOKafkaAdminClient, days: float) -> None:
    """0 is for ever. A segment goes when its newest record is that old, so each spans a tenth of the time."""
    kept = round(days * _DAY_MS)
    config = _FOREVER | ({"retention.ms": str(kept), "segment.ms": str(max(kept // 10, 1000))} if kept else {})
    if refused := await _set(cluster, admin, dict.fromkeys(INPUTS, config)):
        raise SetupError(f"The retention of the topic {refused[0]} can't be set.")


async def _hasten_erasure(cluster: Cluster, admin: AIOKafkaAdminClient, configs: _Configs, own: _Configs) -> list[str]:
    """Mends the topics of ours that were made with Kafka's defaults. Returns a warning for each that it may not."""
    changes = {t: {k: v for k, v in most.items() if int(configs[t][k]) > int(v)} for t, most in _ERASING.items()}
    if "compact" not in configs[DEAD_LETTERS]["cleanup.policy"]:
        changes[DEAD_LETTERS]["cleanup.policy"] = "compact,delete"
    refused = await _set(cluster, admin, {topic: own[topic] | change for topic, change in changes.items() if change})
    return [
        f"The topic {name} keeps erased text for over an hour. {_remedy(name, changes[cluster.topic(name)])}"
        for name in refused
    ]


async def _set(cluster: Cluster, admin: AIOKafkaAdminClient, configs: _Configs) -> list[str]:
    """Replaces all of each topic's own settings. Returns the names of those for which that was refused."""
    resources = [
        ConfigResource(ConfigResourceType.TOPIC, cluster.name(topic), config) for topic, config in configs.items()
    ]
    responses = await admin.alter_configs(resources) if resources else []
    return [name for response in responses for code, _, _, name in response.resources if code]


async def _configs(cluster: Cluster, admin: AIOKafkaAdminClient, topics: list[str]) -> tuple[_Configs, _Configs]:
    """The settings in effect, and those that are set on the topics themselves."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, cluster.name(topic)) for topic in topics]
    configs, own = {}, {}
    for response in await admin.describe_configs(resources) if resources else ():
        for code, message, _, name, entries in response.resources:
            if code:
                raise SetupError(
                    f"The settings of the topic {name} can't be read: {message or for_code(code).__name__}"
                )
            configs[cluster.topic(name)] = {entry[0]: entry[1] for entry in entries}
            own[cluster.topic(name)] = {entry[0]: entry[1] for entry in entries if entry[3] == _SET_ON_THE_TOPIC}
    return configs, own


def _check(cluster: Cluster, configs: _Configs) -> list[str]:
    """Refuses a topic of ours that would lose data. The input topics are the user's, so those get a warning."""
    warnings = []
    for topic, config in configs.items():
        name, required = cluster.name(topic), _REQUIRED.get(topic, {})
        if wrong := _differences(config, required):
            raise SetupError(
                f"The topic {name} has {wrong}, so it would lose what Vitto has learned. {_remedy(name, required)}"
            )
        if required and int(config["max.message.bytes"]) < MAX_BATCH_BYTES and topic != INSTALLATION:
            raise SetupError(
                f"The topic {name} takes too small records. {_remedy(name, {'max.message.bytes': '1048588'})}"
            )
        if topic in INPUTS and (wrong := _differences(config, _FOREVER)):
            warnings.append(
                f"The topic {name} has {wrong}. What it drops can't be replayed, nor learned from when its outcome "
                f"comes late. {_remedy(name, _FOREVER)}"
            )
    return warnings


def _differences(config: dict[str, str], required: dict[str, str]) -> str:
    return ", ".join(f"{key}={config[key]}" for key, value in required.items() if config[key] != value)


def _remedy(topic: str, config: dict[str, str]) -> str:
    pairs = ",".join(f"{key}=[{value}]" if "," in value else f"{key}={value}" for key, value in config.items())
    return f"To mend it: kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {topic} --add-config {pairs}"


async def _installed(cluster: Cluster, partitions: int) -> Installed:
    first = cluster.tp(INSTALLATION, 0)
    ledger = [cluster.tp(LEDGER, partition) for partition in range(partitions)]
    async with cluster.consumer(auto_offset_reset="earliest", fetch_max_wait_ms=50) as consumer:
        # The ledger is asked first: whoever wrote to it had written the key before.
        in_use = any((await consumer.end_offsets(ledger)).values())
        if await consumer.end_offsets([first]) == await consumer.beginning_offsets([first]):
            if in_use:
                raise SetupError(f"{LEDGER} has records, but their key in {INSTALLATION} is gone. Restore that topic.")
            async with cluster.producer(acks="all") as producer:
                record = encode(Installed(secrets.token_bytes(32), partitions))
                await producer.send_and_wait(first.topic, record, partition=0)
        consumer.assign([first])
        return read_installed((await consumer.getone()).value)
