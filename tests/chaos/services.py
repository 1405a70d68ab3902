"""A real Kafka and a real Redis, which can be killed and started again."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.harness import admin, eventually
from tests.services import answers
from vitto.streams.broker import built_in_broker
from vitto.streams.ports import free_port_pair


class Broker:
    def __init__(self, folder):
        self._folder, self._port, self._running = folder, free_port_pair(), ExitStack()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self._running.close()

    def start(self):
        others = set(psutil.Process().children(recursive=True))
        self.servers = self._running.enter_context(built_in_broker(self._folder, self._port))
        (self._java,) = (new for new in set(psutil.Process().children(recursive=True)) - others if new.name() == "java")
        return self

    def kill(self):
        self._java.kill()
        self._running.close()

    @contextmanager
    def frozen(self):
        self._java.suspend()
        try:
            yield
        finally:
            self._java.resume()

    @contextmanager
    def refusing(self, topic):
        """Every write to the topic fails, with an error that no client tries again by itself."""
        self._limit(topic, 1)
        try:
            yield
        finally:
            self._limit(topic, 1048588)

    def _limit(self, topic, size):
        entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
        client, resource = admin(self.servers), ConfigResource("topic", topic, incremental_configs=[entry])
        client.incremental_alter_configs([resource])[resource].result(30)
        eventually(lambda: client.describe_configs([resource])[resource].result(30)[entry.name].value == entry.value)


class Redis:
    """It saves nothing, so a kill loses all that it held."""

    def __init__(self, folder):
        self._folder, self._port = folder, free_port_pair()
        self.url = f"redis://127.0.0.1:{self._port}"

    def __enter__(self):
        assert shutil.which("redis-server"), "The run needs redis-server. Install it, or pass --no-model."
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        eventually(lambda: answers(self._port))
        return self

    def kill(self):
        self._process.kill()
        self._process.wait()
