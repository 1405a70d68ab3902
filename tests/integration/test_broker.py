"""The built-in Kafka, with a real JVM."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource, NewTopic

from vitto.errors import SetupError
from vitto.streams.broker import built_in_broker, free_port_pair
from vitto.streams.supervisor import record

OWNER = """
import pathlib, signal, sys
from vitto.streams.broker import built_in_broker

with built_in_broker(pathlib.Path(sys.argv[1]), int(sys.argv[2])) as address:
    signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
    print(address, flush=True)
    sys.stdin.read()
"""


def client(address, **settings):
    return {"bootstrap.servers": address, "enable.metrics.push": False, "log_level": 0, **settings}


def create_topic(address):
    admin = AdminClient(client(address))
    admin.create_topics([NewTopic("notes", 1, 1)])["notes"].result(20)


def write(address, value, codec="none"):
    producer = Producer(client(address, **{"transactional.id": "writer", "compression.type": codec}))
    producer.init_transactions(30)
    producer.begin_transaction()
    producer.produce("notes", value)
    producer.commit_transaction(30)


def read(address, count):
    consumer = Consumer(client(address, **{"group.id": "reader", "fetch.wait.max.ms": 50}))
    consumer.assign([TopicPartition("notes", 0, 0)])
    values = [message.value() for message in consumer.consume(count, 20)]
    consumer.close()
    return values


def java_below(pid):
    return [child for child in psutil.Process(pid).children(recursive=True) if child.name() == "java"]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


@contextmanager
def owner_process(folder, port):
    command = [sys.executable, "-c", OWNER, str(folder), str(port)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as owner:
        try:
            yield owner
        finally:
            owner.kill()


def test_data_lasts_across_a_restart_on_another_port_in_an_awkward_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LC_ALL", "C")
    folder = Path("my data, ünï\\code 日本")
    values = [codec.encode() * 200 for codec in ("zstd", "snappy", "lz4")]

    with built_in_broker(folder, free_port_pair()) as address:
        create_topic(address)
        for codec, value in zip(("zstd", "snappy", "lz4"), values, strict=True):
            write(address, value, codec)
        [java] = [java for java in java_below(os.getpid()) if Path(java.cwd()) == folder.resolve()]
    assert has_ended(java)
    assert (folder / "data" / ".kafka_cleanshutdown").exists()

    with built_in_broker(folder, free_port_pair()) as address:
        assert read(address, 3) == values
    assert list(Path().iterdir()) == [folder]


def test_a_killed_owner_leaves_no_java_and_a_restart_at_once_works(tmp_path):
    port = free_port_pair()
    with owner_process(tmp_path, port) as owner:
        address = owner.stdout.readline().strip()
        leftovers = psutil.Process(owner.pid).children(recursive=True)
        assert len(leftovers) == 2

        os.killpg(owner.pid, signal.SIGINT)  # Ctrl-C is the owner's to act on
        assert owner.stdout.readline() == "interrupted\n"
        create_topic(address)
        write(address, b"kept")
        owner.kill()

        with built_in_broker(tmp_path, port):
            assert all(map(has_ended, leftovers))
            assert read(address, 1) == [b"kept"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a process with its parent")
def test_a_kill_of_owner_and_supervisor_during_the_first_format_does_not_wedge_the_folder(tmp_path):
    port = free_port_pair()
    with owner_process(tmp_path, port) as owner:
        [java] = wait_for(lambda: java_below(owner.pid))
        java.suspend()
        (tmp_path / "data.new").mkdir(exist_ok=True)
        (tmp_path / "data.new" / "meta.properties").write_text("cluster.i")
        supervisor = java.parent()
        owner.kill()
        supervisor.kill()

    with built_in_broker(tmp_path, port) as address:
        assert has_ended(java)
        create_topic(address)


class TestWhileRunning:
    @pytest.fixture(scope="class")
    @staticmethod
    def running(tmp_path_factory):
        folder, port = tmp_path_factory.mktemp("kafka"), free_port_pair()
        with built_in_broker(folder, port):
            yield folder, port

    def test_it_listens_on_two_loopback_ports_only(self, running):
        folder, port = running
        [java] = [java for java in java_below(os.getpid()) if Path(java.cwd()) == folder]
        listening = {tuple(c.laddr) for c in java.net_connections() if c.status == psutil.CONN_LISTEN}
        assert listening == {("127.0.0.1", port), ("127.0.0.1", port + 1)}

    def test_a_topic_flushes_every_write_and_keeps_it(self, running):
        address = f"127.0.0.1:{running[1]}"
        create_topic(address)
        admin = AdminClient(client(address))
        wait_for(lambda: "notes" in admin.list_topics(timeout=20).topics)
        [described] = admin.describe_configs([ConfigResource("topic", "notes")]).values()
        settings = described.result(20)
        assert (settings["flush.messages"].value, settings["retention.ms"].value) == ("1", "-1")

    def test_a_second_broker_on_the_folder_is_refused(self, running):
        expected = rf"in use by another running Vitto \(process {os.getpid()}\)"
        with pytest.raises(SetupError, match=expected), built_in_broker(*running):
            pass


@pytest.mark.parametrize("offset", [0, 1])
def test_a_taken_port_is_named_with_the_setting_that_moves_it(tmp_path, offset):
    port = free_port_pair()
    with (
        socket.create_server(("127.0.0.1", port + offset)),
        pytest.raises(SetupError, match=rf"Port {port + offset} is taken.*VITTO_KAFKA_PORT"),
        built_in_broker(tmp_path, port),
    ):
        pass


@pytest.mark.parametrize("port", [0, 65_535])
def test_an_impossible_port_is_refused(tmp_path, port):
    with pytest.raises(SetupError, match="VITTO_KAFKA_PORT"), built_in_broker(tmp_path, port):
        pass


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(SetupError, match="cannot use the folder"),
        built_in_broker(tmp_path / "file", free_port_pair()),
    ):
        pass


def test_a_broker_that_dies_while_starting_shows_its_log_and_keeps_the_data(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "precious").touch()
    with (
        pytest.raises(SetupError, match=r"(?s)stopped while starting.*broker\.log.*meta\.properties"),
        built_in_broker(tmp_path, free_port_pair()),
    ):
        pass
    assert (tmp_path / "data" / "precious").exists()


def test_the_log_is_bounded_and_keeps_its_end(tmp_path):
    (tmp_path / "output").write_bytes(b"x" * 2_000_000 + b"the end")
    with (tmp_path / "output").open("rb") as output:
        record(output.fileno(), tmp_path / "log", limit=100_000)
    assert (tmp_path / "log").read_bytes().endswith(b"the end")
    assert sum(path.stat().st_size for path in tmp_path.glob("log*")) < 350_000
