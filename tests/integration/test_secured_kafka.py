"""TLS and SASL on a real broker, where each installation keeps to a topic prefix of its own."""

import asyncio
import json

import pytest
import trustme
import uvloop
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion
from cryptography.hazmat.primitives import serialization as forms

from tests.harness import Server, admin, create_topic, produce, read_topic, run_vitto
from tests.integration.events import PROMPTS, outcome, task
from vitto.settings import load
from vitto.streams import broker
from vitto.streams.cluster import Cluster
from vitto.streams.ports import free_port_pair

PASSWORD = "open sesame 17"
JAAS = "org.apache.kafka.common.security.{}LoginModule required {};"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    """The settings of each way in, and the plain listener that the test itself uses."""
    folder, authority, port, tls = tmp_path_factory.mktemp("secured"), trustme.CA(), free_port_pair(), free_port_pair()
    authority.cert_pem.write_to_path(ca := folder / "ca.pem")
    for name in ("broker", "client"):
        issued = authority.issue_cert("127.0.0.1")
        key = broker_key(issued.private_key_pem.bytes())
        (folder / f"{name}.pem").write_bytes(key + issued.cert_chain_pems[0].bytes())
    listeners = f"PLAINTEXT://127.0.0.1:{port},SSL://127.0.0.1:{tls},SASL_SSL://127.0.0.1:{tls + 1}"
    more = {
        "listeners": f"{listeners},CONTROLLER://127.0.0.1:{port + 1}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": ca,
        "listener.name.ssl.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": JAAS.format("plain.Plain", f'user_vitto="{PASSWORD}"'),
        **{
            f"listener.name.sasl_ssl.scram-sha-{n}.sasl.jaas.config": JAAS.format("scram.Scram", "") for n in (256, 512)
        },
    }

    def configure(home, *arguments, plain=broker._configure):
        plain(home, *arguments)
        with (home / broker.PROPERTIES).open("a") as properties:
            properties.writelines(f"{key}={value}\n" for key, value in more.items())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(broker, "_configure", configure)
        with broker.built_in_broker(folder / "kafka", port) as plain:
            client = admin(plain)
            for mechanism in (ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512):
                user = UserScramCredentialUpsertion("vitto", ScramCredentialInfo(mechanism, 4096), PASSWORD.encode())
                client.alter_user_scram_credentials([user])["vitto"].result(30)
            login = {"VITTO_KAFKA_USERNAME": "vitto", "VITTO_KAFKA_PASSWORD": PASSWORD, "VITTO_KAFKA_CA_FILE": ca}
            login["VITTO_KAFKA"] = f"127.0.0.1:{tls + 1}"
            certificate = {"VITTO_KAFKA_CA_FILE": ca, "VITTO_KAFKA_CERT_FILE": folder / "client.pem"}
            yield {
                "open": plain,
                "certificate": certificate | {"VITTO_KAFKA": f"127.0.0.1:{tls}"},
                "scram": login,
                "plain": login | {"VITTO_KAFKA_SASL_MECHANISM": "plain"},
            }


def broker_key(pem):
    """Kafka reads only PKCS #8."""
    key = forms.load_pem_private_key(pem, None)
    return key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())


@pytest.mark.parametrize("way", ["certificate", "scram", "plain"])
def test_a_worker_learns_and_sees_no_other_prefixs_events(secured, way, tmp_path):
    settings = secured[way] | {"VITTO_TOPIC_PREFIX": f"{way}."}
    with Server(tmp_path, settings.pop("VITTO_KAFKA"), **settings) as worker:
        produce(secured["open"], f"{way}.task.completed", [task(way, outcome=None), b"{oops"])
        worker.settle()
        worker.publish("outcome.reported", outcome(way))  # the task is read again for it
        assert worker.context(way, PROMPTS[0])["examples"][0]["taskId"] == "t0"
        assert [agent["agentId"] for agent in worker.all_of("/ai-api/platform/agents")] == [way]
        assert worker.post("/vitto-api/verify", {})["ok"]
        (letter,) = read_topic(secured["open"], f"{way}.vitto.dead-letters")
        assert json.loads(letter.value())["topic"] == f"{way}.task.completed"
    assert PASSWORD not in worker.log.read_text()


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"VITTO_KAFKA_SASL_MECHANISM": "SCRAM-SHA-256"}, None),
        ({"VITTO_KAFKA_PASSWORD": "wrong"}, "VITTO_KAFKA_PASSWORD"),
        ({"VITTO_KAFKA_CA_FILE": ""}, "VITTO_KAFKA_CA_FILE"),
        ({"VITTO_KAFKA_CA_FILE": "", "VITTO_KAFKA_PROTOCOL": "SASL_PLAINTEXT"}, "VITTO_KAFKA_PROTOCOL"),
    ],
)
def test_the_doctor_names_the_setting_that_keeps_vitto_out(secured, changes, advice, tmp_path):
    nobody = f"127.0.0.1:{free_port_pair()}"
    code, out, _ = run_vitto(
        "doctor", "--json", VITTO_URL=nobody, VITTO_DATA_DIR=tmp_path, **secured["scram"] | changes
    )
    (kafka,) = (check for check in json.loads(out)["checks"] if check["name"] == "Kafka")
    assert (code, kafka["status"]) == ((1, "failed") if advice else (0, "ok"))
    assert (advice or "lets Vitto in") in kafka["detail"]


def test_a_client_closes_though_the_broker_is_not_listening(secured):
    """A broker reads nothing more from a connection on which a fetch waits."""
    settings = load({name: str(value) for name, value in secured["certificate"].items()})
    cluster = Cluster.of(settings, settings.kafka)
    create_topic(secured["open"], "quiet")

    async def fetch_and_close():
        consumer = cluster.consumer(fetch_max_wait_ms=35_000)
        await consumer.start()
        consumer.assign([cluster.tp("quiet", 0)])
        assert await consumer.getmany(timeout_ms=2000) == {}
        await asyncio.wait_for(consumer.stop(), 20)

    uvloop.run(fetch_and_close())


def test_more_replicas_than_brokers_are_refused_by_name(secured, tmp_path):
    settings = {"VITTO_KAFKA": secured["open"], "VITTO_KAFKA_REPLICAS": 3, "VITTO_DATA_DIR": tmp_path}
    code, _, complaint = run_vitto("serve", "--port", 0, **settings)
    assert code == 1
    assert "can't be created" in complaint
    assert "replication factor" in complaint
