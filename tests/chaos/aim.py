"""Stops a worker between deciding a commit and writing it, where only the fence can prevent harm.

A commit's content is written first, under keys that end with the commit's id. So a stopped worker has
been caught if some fresh content names a commit that doesn't reach the ledger.
"""

import json
import random
import signal
import time
from contextlib import closing

import confluent_kafka

from tests.harness import QUIET

CONTENT, LEDGER = "vitto.content", "vitto.ledger"
_AIM_SECONDS = 6
_WRITE_SECONDS = 0.5  # a worker that runs needs far less to follow its content with the commit


def stop_mid_commit(kafka, process):
    """Leaves the process stopped, and says whether it was caught."""
    options = {"bootstrap.servers": kafka, "group.id": "aim", "enable.auto.commit": False, "fetch.wait.max.ms": 10}
    with closing(confluent_kafka.Consumer(options | QUIET)) as consumer:
        _follow_from_now(consumer)
        named, written = set(), set()

        def watch(seconds, done):
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline and not done():
                record = consumer.poll(0.002)
                if record is None or record.error() or not record.value():
                    continue
                if record.topic() == CONTENT:
                    named.add(record.key().decode().rpartition("/")[2])
                else:
                    written.add(json.loads(record.value()).get("id"))

        give_up = time.monotonic() + _AIM_SECONDS
        while True:
            watch(random.uniform(0.02, 0.1), lambda: False)
            named.difference_update(written)
            watch(0.2, lambda: named - written)  # where one commit is under way, others are
            process.send_signal(signal.SIGSTOP)
            watch(0.03, lambda: False)
            suspects = named - written
            watch(_WRITE_SECONDS, lambda: suspects <= written)  # noqa: B023
            if not suspects <= written or time.monotonic() > give_up:
                return not suspects <= written
            process.send_signal(signal.SIGCONT)


def _follow_from_now(consumer):
    """The ledger's ends are taken first, so that no content is seen whose commit is missed."""
    topics, ends = consumer.list_topics(timeout=30).topics, []
    for topic in (LEDGER, CONTENT):
        for number in topics[topic].partitions:
            _, end = consumer.get_watermark_offsets(confluent_kafka.TopicPartition(topic, number), 30)
            ends.append(confluent_kafka.TopicPartition(topic, number, end))
    consumer.assign(ends)
