"""Checks each thing that a worker needs, and says how to mend it. It changes nothing."""

import asyncio
import logging
import os
import shutil
import socket
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import httpx
from redis.exceptions import RedisError

from vitto import settings as configuration
from vitto.adapters import throttle
from vitto.agents.calls import configured_models
from vitto.cli.remote import PATIENT, Remote
from vitto.errors import SetupError, UnavailableError, VittoError
from vitto.schemas.costs import DOLLAR
from vitto.settings import Settings
from vitto.streams import topics
from vitto.streams.cluster import Cluster
from vitto.streams.ports import HOST, require_port_pair

_LEAST_FREE = 1 << 30
_TRIAL = {"prompt": "What is 2 + 2?", "output": "4"}


class Finding(NamedTuple):
    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str


def examine(remote: Remote) -> Iterator[Finding]:
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    try:
        settings = configuration.load()
    except SetupError as error:
        yield Finding("Settings", "failed", str(error))
    else:
        yield Finding("Settings", "ok", "All are known and valid.")
        checks: dict[str, Callable[[Settings], Iterator[Finding]]]
        checks = {"Data": _data, "Kafka": _kafka, "Qdrant": _qdrant, "Redis": _redis, "Model": _models}
        for name, check in checks.items():
            yield from _caught(name, check(settings))
    yield from _caught("Server", _server(remote))


def _caught(name: str, findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except VittoError as error:
        yield Finding(name, "failed", str(error))


def _data(settings: Settings) -> Iterator[Finding]:
    folder = settings.data_dir.absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise SetupError(f"{folder} can't be written. Mend its permissions, or set VITTO_DATA_DIR.")
    free = shutil.disk_usage(nearest).free
    advice = " Make room, or set VITTO_DATA_DIR." * (free < _LEAST_FREE)
    yield Finding("Data", "warning" if advice else "ok", f"{folder} has {free / 2**30:,.1f} GB free.{advice}")


def _kafka(settings: Settings) -> Iterator[Finding]:
    if settings.kafka is None and not _answers(settings.kafka_port):
        require_port_pair(settings.kafka_port)
        yield Finding("Kafka", "ok", f"`vitto serve` starts the built-in broker on port {settings.kafka_port}.")
        return
    cluster = Cluster.of(settings, settings.kafka or f"{HOST}:{settings.kafka_port}")
    asyncio.run(cluster.knock())
    yield Finding("Kafka", "ok", f"{cluster.servers} answers, and lets Vitto in.")
    yield from _caught("Topics", _topics(cluster))


def _topics(cluster: Cluster) -> Iterator[Finding]:
    missing, warnings = asyncio.run(topics.inspect(cluster))
    yield from (Finding("Topics", "warning", warning) for warning in warnings)
    to_come = f"`vitto serve` will create {', '.join(missing)}." if missing else "All are there."
    yield Finding("Topics", "ok", f"{to_come} None of Vitto's own would lose data.")


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _qdrant(settings: Settings) -> Iterator[Finding]:
    if settings.qdrant_url is None:
        yield Finding("Qdrant", "ok", "It runs inside each worker. VITTO_QDRANT_URL names a server instead.")
        return
    from vitto.adapters import qdrant_server

    names = qdrant_server.collections(qdrant_server.connect(settings.qdrant_url, settings.qdrant_api_key))
    yield Finding("Qdrant", "ok", f"It answers, and holds the collections of {len(names)} workers.")


def _redis(settings: Settings) -> Iterator[Finding]:
    async def ping(url: str) -> None:
        async with throttle.connect(url) as redis:
            await redis.execute_command("PING")  # type: ignore[no-untyped-call]

    if settings.redis_url is None:
        yield Finding("Redis", "ok", "None is set, so each worker keeps the providers' rate limits alone.")
        return
    try:
        asyncio.run(ping(settings.redis_url))
    except (RedisError, OSError) as error:
        raise SetupError(f"{error} Start it, or mend VITTO_REDIS_URL. Vitto runs without it meanwhile.") from None
    yield Finding("Redis", "ok", "It answers.")


def _models(settings: Settings) -> Iterator[Finding]:
    if (models := configured_models(settings)) is None:
        yield Finding("Model", "warning", "None is set, so only tasks with an outcome are learned. Set VITTO_MODELS.")
        return
    for name in settings.defaults.all_models:
        read, written = (1000 * models.price(name).most(*counts) / DOLLAR for counts in ((1000, 0), (0, 1000)))
        yield Finding("Price", "ok", f"{name} costs up to ${read:g} a million tokens in, and ${written:g} out.")
    if settings.model_base_url is None:
        yield Finding("Model", "ok", "Each has its key.")
        return
    headers = {"Authorization": f"Bearer {settings.model_api_key or 'none'}"}
    try:
        status = httpx.get(f"{settings.model_base_url.rstrip('/')}/models", headers=headers, timeout=5).status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise SetupError(f"Its server doesn't answer ({error}). Start it, or mend VITTO_MODEL_BASE_URL.") from None
    if status in (401, 403):
        raise SetupError("Its server refuses the key. Set VITTO_MODEL_API_KEY.")
    if status == 404:
        yield Finding("Model", "warning", "Its server lists no models. VITTO_MODEL_BASE_URL usually ends in /v1.")
    else:
        yield Finding("Model", "ok", "Its server answers.")


def _server(remote: Remote) -> Iterator[Finding]:
    try:
        remote.call("GET", "/healthz")
    except UnavailableError as error:
        yield Finding("Server", "warning", str(error))
        return
    stats = remote.call("GET", "/ai-api/platform/stats")
    yield Finding("Server", "ok", f"It has had {stats['events']['received']:,} events, and lags by {stats['lag']:,}.")
    if stats["learning"]["judge"]:
        yield from _caught("Judge", _judge(remote))
    yield from (Finding("Learning", "warning", notice) for notice in stats["learning"]["notices"])


def _judge(remote: Remote) -> Iterator[Finding]:
    grade = remote.call("POST", "/vitto-api/training/grade", json=_TRIAL, timeout=PATIENT)
    if grade["score"] is None:
        raise SetupError(f"{grade['reason']} Name a more able model in VITTO_JUDGE_MODELS.")
    yield Finding("Judge", "ok", f"It gave 2 + 2 = 4 a score of {grade['score']:g}.")
