"""Creates Vitto's topics, and checks that those already there keep what they must."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from vitto.errors import SetupError
from vitto.schemas.events import EVENT_TYPES, TASK_REQUESTED
from vitto.schemas.keys import Keyring
from vitto.schemas.ledger import CONTENT, LEDGER
from vitto.schemas.records import MAX_RECORD_BYTES, Reader, Record, encode

INPUTS = tuple(EVENT_TYPES)
INBOX, DEAD_LETTERS, INSTALLATION = "vitto.inbox", "vitto.dead-letters", "vitto.installation"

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
    TASK_REQUESTED: (4, {"retention.ms": str(_HOUR_MS)}),  # by then nobody waits for the answer
    INSTALLATION: (1, _FOREVER),
}
_PREPARE_SECONDS = 60
_SET_ON_THE_TOPIC = 1  # a `ConfigSource` of Kafka's protocol

_Configs = dict[str, dict[str, str]]


class Installed(Record, frozen=True):
    """The first record of `vitto.installation` holds, so workers that start together agree."""

    key: bytes
    partitions: int


@dataclass(frozen=True)
class Installation:
    keys: Keyring
    partitions: int
    warnings: list[str]


async def prepare(servers: str, input_days: float | None = None) -> Installation:
    """`input_days` sets the retention of the input topics, where they are ours to set."""
    try:
        async with asyncio.timeout(_PREPARE_SECONDS), admin_client(servers) as admin:
            counts = await create_missing(admin)
            if input_days is not None:
                await _keep_inputs(admin, input_days)
            configs, own = await _configs(admin)
            warnings = _check(configs) * (not input_days) + await _hasten_erasure(admin, configs, own)
            installed = await _installed(servers, counts[LEDGER])
    except (KafkaError, TimeoutError, ValueError) as error:
        raise SetupError(
            f"Kafka at {servers} can't be used: {error!r}. Is it running, and is VITTO_KAFKA right?"
        ) from None
    for topic in _BY_AGENT:
        if counts[topic] != installed.partitions:
            raise SetupError(
                f"{topic} has {counts[topic]} partitions, and must have {installed.partitions}: an agent "
                f"stays in one partition of {', '.join(_BY_AGENT)} for ever."
            )
    return Installation(Keyring(installed.key), installed.partitions, warnings)


@asynccontextmanager
async def admin_client(servers: str) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(bootstrap_servers=servers)
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()


async def partition_counts(admin: AIOKafkaAdminClient, topics: list[str]) -> dict[str, int]:
    """Of the topics whose partitions all have a leader."""
    return {
        topic["topic"]: len(topic["partitions"])
        for topic in await admin.describe_topics(topics)
        if not topic["error_code"] and all(partition["leader"] >= 0 for partition in topic["partitions"])
    }


async def create_missing(admin: AIOKafkaAdminClient, by_agent: int = PARTITIONS) -> dict[str, int]:
    existing = set(await admin.list_topics())
    replicas = min(len((await admin.describe_cluster())["brokers"]), 3)
    safety = {"min.insync.replicas": str(max(replicas - 1, 1)), "max.message.bytes": "1048588"}
    missing = [
        NewTopic(name, by_agent if name in _BY_AGENT else partitions, replicas, topic_configs=config | safety)
        for name, (partitions, config) in _NEW_TOPICS.items()
        if name not in existing
    ]
    if missing:
        for name, code, *message in (await admin.create_topics(missing)).topic_errors:
            if code and for_code(code) is not TopicAlreadyExistsError:
                cause = next(iter(message), None) or for_code(code).__name__
                raise SetupError(f"The topic {name} can't be created: {cause}. Create it, or let Vitto do so.")
    while len(counts := await partition_counts(admin, list(_NEW_TOPICS))) < len(_NEW_TOPICS):
        await asyncio.sleep(0.05)
    return counts


async def _keep_inputs(admin: AIOKafkaAdminClient, days: float) -> None:
    """0 is for ever. A segment goes when its newest record is that old, so each spans a tenth of the time."""
    kept = round(days * _DAY_MS)
    config = _FOREVER | ({"retention.ms": str(kept), "segment.ms": str(max(kept // 10, 1000))} if kept else {})
    if refused := await _set(admin, dict.fromkeys(INPUTS, config)):
        raise SetupError(f"The retention of the topic {refused[0]} can't be set.")


async def _hasten_erasure(admin: AIOKafkaAdminClient, configs: _Configs, own: _Configs) -> list[str]:
    """Mends the topics of ours that were made with Kafka's defaults. Returns a warning for each that it may not."""
    changes = {t: {k: v for k, v in most.items() if int(configs[t][k]) > int(v)} for t, most in _ERASING.items()}
    if "compact" not in configs[DEAD_LETTERS]["cleanup.policy"]:
        changes[DEAD_LETTERS]["cleanup.policy"] = "compact,delete"
    refused = await _set(admin, {topic: own[topic] | change for topic, change in changes.items() if change})
    return [f"The topic {t} keeps erased text for over an hour. {_remedy(t, changes[t])}" for t in refused]


async def _set(admin: AIOKafkaAdminClient, configs: _Configs) -> list[str]:
    """Replaces all of each topic's own settings. Returns the topics for which that was refused."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, topic, config) for topic, config in configs.items()]
    responses = await admin.alter_configs(resources) if resources else []
    return [name for response in responses for code, _, _, name in response.resources if code]


async def _configs(admin: AIOKafkaAdminClient) -> tuple[_Configs, _Configs]:
    """The settings in effect, and those that are set on the topics themselves."""
    resources = [ConfigResource(ConfigResourceType.TOPIC, name) for name in _NEW_TOPICS]
    configs, own = {}, {}
    for response in await admin.describe_configs(resources):
        for code, message, _, name, entries in response.resources:
            if code:
                raise SetupError(
                    f"The settings of the topic {name} can't be read: {message or for_code(code).__name__}"
                )
            configs[name] = {entry[0]: entry[1] for entry in entries}
            own[name] = {entry[0]: entry[1] for entry in entries if entry[3] == _SET_ON_THE_TOPIC}
    return configs, own


def _check(configs: _Configs) -> list[str]:
    """Refuses a topic of ours that would lose data. The input topics are the user's, so those get a warning."""
    for topic, required in _REQUIRED.items():
        if wrong := _differences(configs[topic], required):
            raise SetupError(
                f"The topic {topic} has {wrong}, so it would lose what Vitto has learned. {_remedy(topic, required)}"
            )
        if int(configs[topic]["max.message.bytes"]) < MAX_BATCH_BYTES and topic != INSTALLATION:
            raise SetupError(
                f"The topic {topic} takes too small records. {_remedy(topic, {'max.message.bytes': '1048588'})}"
            )
    return [
        f"The topic {topic} has {wrong}. What it drops can't be replayed, nor learned from when its outcome "
        f"comes late. {_remedy(topic, _FOREVER)}"
        for topic in INPUTS
        if (wrong := _differences(configs[topic], _FOREVER))
    ]


def _differences(config: dict[str, str], required: dict[str, str]) -> str:
    return ", ".join(f"{key}={config[key]}" for key, value in required.items() if config[key] != value)


def _remedy(topic: str, config: dict[str, str]) -> str:
    pairs = ",".join(f"{key}=[{value}]" if "," in value else f"{key}={value}" for key, value in config.items())
    return f"To mend it: kafka-configs.sh --bootstrap-server HOST:PORT --alter --topic {topic} --add-config {pairs}"


async def _installed(servers: str, partitions: int) -> Installed:
    first = TopicPartition(INSTALLATION, 0)
    ledger = [TopicPartition(LEDGER, partition) for partition in range(partitions)]
    async with AIOKafkaConsumer(
        bootstrap_servers=servers, auto_offset_reset="earliest", fetch_max_wait_ms=50
    ) as consumer:
        # The ledger is asked first: whoever wrote to it had written the key before.
        in_use = any((await consumer.end_offsets(ledger)).values())
        if await consumer.end_offsets([first]) == await consumer.beginning_offsets([first]):
            if in_use:
                raise SetupError(f"{LEDGER} has records, but their key in {INSTALLATION} is gone. Restore that topic.")
            async with AIOKafkaProducer(bootstrap_servers=servers, acks="all") as producer:
                record = encode(Installed(secrets.token_bytes(32), partitions))
                await producer.send_and_wait(INSTALLATION, record, partition=0)
        consumer.assign([first])
        return Reader[Installed](Installed)((await consumer.getone()).value)
