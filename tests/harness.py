"""Real workers and outside Kafka clients, for the integration tests, the chaos run and the benchmarks."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path
from urllib.parse import quote

import confluent_kafka
import httpx
from confluent_kafka.admin import AdminClient, NewTopic

from vitto.streams.ports import free_port_pair

VITTO = (sys.executable, "-m", "vitto")
QUIET = {"enable.metrics.push": False, "log_level": 0}
LIFTED = {"perHour": 10**6, "perDay": 10**6, "maxSelfLearnedShare": 1, "maxTopicShare": 1}


def environment(**settings):
    """This process's environment, with `settings` as Vitto's only ones."""
    own = ("VITTO_", "TRAINING_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(own) or name == "VITTO_MAVEN_URL"}
    return kept | {name: str(value) for name, value in settings.items()}


def eventually(probe, seconds=60, pause=0.05):
    """The first true value of `probe()`."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause)
    return value


def run_vitto(*arguments, stdin=b"", cwd=None, **settings):
    """Runs a command to its end, and returns its exit code, its output and its complaints."""
    command = [*VITTO, *map(str, arguments)]
    ended = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd, env=environment(**settings), timeout=200)
    return ended.returncode, ended.stdout.decode(), ended.stderr.decode()


class Server:
    """`vitto serve` in a process of its own. Without `kafka`, it runs the built-in broker."""

    def __init__(self, folder, kafka=None, command=VITTO, **settings):
        self.folder, self.port, self.command = Path(folder), free_port_pair(), command
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data, self.log = self.folder / "data", self.folder / "serve.log"
        broker = {"VITTO_KAFKA": kafka} if kafka else {"VITTO_KAFKA_PORT": free_port_pair()}
        self.kafka = kafka or f"127.0.0.1:{broker['VITTO_KAFKA_PORT']}"
        self.env = environment(VITTO_DATA_DIR=self.data, **broker, **settings)
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=70, trust_env=False)
        self.process = None

    def __enter__(self):
        try:
            return self.launch().wait_ready()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *_):
        self.stop()

    def launch(self):
        with self.log.open("ab") as log:
            arguments = [*self.command, "serve", "--port", str(self.port)]
            self.process = subprocess.Popen(arguments, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        return self

    def wait_ready(self):
        def ready():
            assert self.process.poll() is None, self.log.read_text()
            try:
                return self.http.get("/readyz", timeout=1).is_success
            except httpx.TransportError:
                return False

        eventually(ready, 200)  # the first start downloads Kafka and the model
        return self

    def stop(self):
        """Ends it with SIGTERM, and returns its exit code."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def get(self, path, **params):
        return self.http.get(path, params=params).raise_for_status().json()

    def post(self, path, body, **params):
        return self.http.post(path, content=json.dumps(body), params=params).raise_for_status().json()

    def publish(self, topic, *events):
        """Publishes over HTTP, and waits until the work is done."""
        response = self.http.post(f"/vitto-api/events/{topic}?wait=true", content=json.dumps(events))
        assert (response.status_code, response.json()) == (200, {"accepted": len(events), "rejected": []})

    def configure(self, agent, **changes):
        return self.http.put(f"/vitto-api/training/agents/{agent}", json=changes).raise_for_status().json()

    def context(self, agent, prompt, **options):
        return self.post("/vitto-api/training/context", {"agentId": agent, "prompt": prompt, **options})

    def teach(self, **lesson):
        return self.post("/vitto-api/training/teach", lesson)

    def fate(self, agent, task, **params):
        return self.get(f"/ai-api/platform/agents/{quote(agent, '')}/tasks/{quote(task, '')}", **params)

    def all_of(self, path, **params):
        items, cursor = [], {}
        while True:
            page = self.get(path, **{"limit": 1000} | params | cursor)
            items += page["items"]
            if page["nextCursor"] is None:
                return items
            cursor = {"cursor": page["nextCursor"]}

    def examples(self, **filters):
        return self.all_of("/ai-api/platform/training/examples", **filters)

    def served(self, agent):
        """The ids of the tasks that the agent's active examples came from."""
        return {item["taskId"] for item in self.examples(agentId=agent, status="active", kind="example")}

    def stats(self):
        return self.get("/ai-api/platform/stats")

    def settle(self, seconds=90, pause=0.05):
        """The stats, once all committed input is folded and no job can run."""

        def idle():
            stats = self.stats()
            return stats["lag"] == stats["pendingJobs"] == 0 and stats

        return eventually(idle, seconds, pause)


def admin(servers):
    """Keep it in a variable: its requests end with it."""
    return AdminClient({"bootstrap.servers": servers, **QUIET})


def create_topic(servers, name, partitions=1, config=None):
    client = admin(servers)
    client.create_topics([NewTopic(name, partitions, 1, config=config or {})])[name].result(30)
    eventually(lambda: len(client.list_topics(name, 30).topics[name].partitions) == partitions)


def producer(servers, **options):
    return confluent_kafka.Producer({"bootstrap.servers": servers, **QUIET, **options})


def produce(servers, topic, events, partition=-1, **options):
    """Publishes as an outside service does. An event is a dict, bytes or None."""
    client, failures = producer(servers, **options), []
    for number, event in enumerate(events, 1):
        value = json.dumps(event) if isinstance(event, dict) else event
        client.produce(topic, value, partition=partition, on_delivery=lambda error, _: error and failures.append(error))
        if number % 20_000 == 0:
            client.flush(60)
    assert (client.flush(60), failures) == (0, [])


def read_topic(servers, topic, isolation="read_committed"):
    """Every committed record that the topic holds now, in order within each partition."""
    options = {"bootstrap.servers": servers, "group.id": uuid.uuid4().hex, "enable.partition.eof": True, **QUIET}
    options["isolation.level"] = isolation
    consumer = confluent_kafka.Consumer(options | {"enable.auto.commit": False, "fetch.wait.max.ms": 20})
    try:
        unread = set(consumer.list_topics(topic, 30).topics[topic].partitions)
        consumer.assign([confluent_kafka.TopicPartition(topic, p, confluent_kafka.OFFSET_BEGINNING) for p in unread])
        while unread:
            for record in consumer.consume(500, 0.05):
                if not record.error():
                    yield record
                elif record.error().code() == confluent_kafka.KafkaError._PARTITION_EOF:
                    unread.discard(record.partition())
                else:
                    raise confluent_kafka.KafkaException(record.error())
    finally:
        consumer.close()
