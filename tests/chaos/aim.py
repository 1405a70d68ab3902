"""Stops a worker between deciding a commit and writing it, where only the fence can prevent harm.

A commit's content is written first, under keys that end with the commit's id. So a stopped worker has
been caught if some fresh content names a commit that doesn't reach the ledger.
"""

import json
import random
import signal
import time

import confluent_kafka

from tests.harness import QUIET

CONTENT, LEDGER = "vitto.content", "vitto.ledger"
_AIM_SECONDS = 6
_WRITE_SECONDS = 0.5  # a worker that runs needs far less to follow its content with the commit


class Aim:
    def __init__(self, kafka):
        options = {"bootstrap.servers": kafka, "group.id": "aim", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        self._consumer = confluent_kafka.Consumer(options | QUIET)
        self._named, self._written, self._suspects = set(), set(), set()

    def __enter__(self):
        _follow_from_now(self._consumer)
        return self

    def __exit__(self, *_):
        self._consumer.close()

    def stop_mid_commit(self, process):
        """Leaves the process stopped, and returns when that was, by the monotonic clock."""
        give_up = time.monotonic() + _AIM_SECONDS
        while True:
            self._watch(random.uniform(0.02, 0.1))
            self._named -= self._written
            self._watch(0.2, lambda: self._named - self._written)  # where one commit is under way, others are
            process.send_signal(signal.SIGSTOP)
            stopped_at = time.monotonic()
            self._watch(0.03)
            self._suspects = self._named - self._written
            if self.has_hit() or time.monotonic() > give_up:
                return stopped_at
            process.send_signal(signal.SIGCONT)

    def has_hit(self):
        """Whether a commit that was under way at the stop has still not been written."""
        self._watch(_WRITE_SECONDS, lambda: self._suspects <= self._written)
        return not self._suspects <= self._written

    def _watch(self, seconds, done=lambda: False):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not done():
            record = self._consumer.poll(0.002)
            if record is None or record.error() or not record.value():
                continue
            if record.topic() == CONTENT:
                self._named.add(record.key().decode().rpartition("/")[2])
            else:
                self._written.add(json.loads(record.value()).get("id"))


def _follow_from_now(consumer):
    """The ledger's ends are taken first, so that no content is seen whose commit is missed."""
    topics, ends = consumer.list_topics(timeout=30).topics, []
    for topic in (LEDGER, CONTENT):
        for number in topics[topic].partitions:
            _, end = consumer.get_watermark_offsets(confluent_kafka.TopicPartition(topic, number), 30)
            ends.append(confluent_kafka.TopicPartition(topic, number, end))
    consumer.assign(ends)
