"""Which Kafka, how to be let in, and what Vitto's topics are called there. Every client is made here."""

import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import AuthenticationFailedError, KafkaError, UnsupportedSaslMechanismError
from aiokafka.helpers import create_ssl_context

from vitto.errors import SetupError
from vitto.settings import Settings
from vitto.streams import overrides as overrides  # it mends how each client closes

_KNOCK_MS = 5000


class Login(NamedTuple):
    mechanism: str
    username: str
    password: str


@dataclass(frozen=True)
class Cluster:
    """The code and the ledger know a topic without its prefix."""

    servers: str
    prefix: str = ""
    tls: ssl.SSLContext | None = None
    login: Login | None = field(default=None, repr=False)
    replicas: int | None = None
    min_insync_replicas: int | None = None

    @classmethod
    def of(cls, settings: Settings, servers: str) -> Self:
        """A password travels over TLS, unless the protocol is named and says otherwise."""
        name, password = settings.kafka_username, settings.kafka_password
        files = settings.kafka_ca_file, settings.kafka_cert_file, settings.kafka_key_file
        protocol = settings.kafka_protocol or ("SASL_SSL" if name or password else "SSL" if any(files) else "PLAINTEXT")
        if len({protocol.startswith("SASL"), bool(name), bool(password)}) > 1:
            raise SetupError("VITTO_KAFKA_USERNAME and VITTO_KAFKA_PASSWORD go together, and with a SASL protocol.")
        if any(files) and not protocol.endswith("SSL"):
            raise SetupError(f"Certificates for Kafka are set, but VITTO_KAFKA_PROTOCOL is {protocol}.")
        try:
            given = dict(zip(("cafile", "certfile", "keyfile"), files, strict=True))
            tls = create_ssl_context(**given) if protocol.endswith("SSL") else None
        except (OSError, TypeError) as error:
            raise SetupError(f"Kafka's certificate files must be PEM, with a key that fits: {error}") from None
        login = Login(settings.kafka_mechanism, name, password) if name and password else None
        hosts = ",".join(server.strip() for server in servers.split(",") if server.strip())
        return cls(
            hosts, settings.topic_prefix, tls, login, settings.kafka_replicas, settings.kafka_min_insync_replicas
        )

    @property
    def group(self) -> str:
        return self.name("vitto")

    def name(self, topic: str) -> str:
        return self.prefix + topic

    def topic(self, name: str) -> str:
        return name.removeprefix(self.prefix)

    def tp(self, topic: str, partition: int) -> TopicPartition:
        return TopicPartition(self.name(topic), partition)

    def consumer(self, **options: Any) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(bootstrap_servers=self.servers.split(","), **self._security, **options)

    def producer(self, **options: Any) -> AIOKafkaProducer:
        return AIOKafkaProducer(bootstrap_servers=self.servers.split(","), **self._security, **options)

    @asynccontextmanager
    async def admin(self) -> AsyncIterator[AIOKafkaAdminClient]:
        admin = AIOKafkaAdminClient(bootstrap_servers=self.servers.split(","), **self._security)
        try:
            await admin.start()
            yield admin
        finally:
            await admin.close()

    async def knock(self) -> None:
        """Raises `SetupError` if no server lets us in. aiokafka's clients would not say why."""
        advice = ""
        try:
            hosts = collect_hosts(self.servers, randomize=False)
        except ValueError:
            raise SetupError(f"VITTO_KAFKA is {self.servers}. Write it as HOST:PORT,HOST:PORT.") from None
        for host, port, _ in hosts:
            try:
                (await create_conn(host, port, request_timeout_ms=_KNOCK_MS, **self._security)).close()
                return
            except (KafkaError, OSError, ValueError) as error:
                advice = f"{error!r}. {_advice(error)}"
        raise SetupError(f"Kafka at {self.servers} can't be used: {advice}")

    @property
    def _security(self) -> dict[str, Any]:
        protocol = ("SASL_" if self.login else "") + ("SSL" if self.tls else "PLAINTEXT")
        login = zip(("sasl_mechanism", "sasl_plain_username", "sasl_plain_password"), self.login or (), strict=False)
        return {"security_protocol": protocol, "ssl_context": self.tls, **dict(login)}


def _advice(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return "Name its authority in VITTO_KAFKA_CA_FILE, and call it by a name that its certificate has."
    if isinstance(error, AuthenticationFailedError | UnsupportedSaslMechanismError) or "Sasl" in type(error).__name__:
        return "Check VITTO_KAFKA_USERNAME, VITTO_KAFKA_PASSWORD and VITTO_KAFKA_SASL_MECHANISM."
    return "Is it running, and are VITTO_KAFKA and VITTO_KAFKA_PROTOCOL right?"
