"""Sends the load to Kafka and to the workers, and notes what was acknowledged."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count

from confluent_kafka import KafkaException

from tests.chaos.callers import AbandonedError, Callers
from tests.chaos.checker.sent import INPUTS, Record, Sent
from tests.chaos.load import TASKS_A_STEP, Load, agent_policy
from tests.harness import producer, read_topic

CLIENT = {"enable.idempotence": True, "linger.ms": 1, "reconnect.backoff.max.ms": 300}

_AGENTS_AHEAD = 12  # configured so early that a takeover doesn't hold the load up
_KAFKA_SECONDS = 60


class Traffic:
    """Flows from entry until `finish`. Leaving the block gives up the requests that are still unanswered."""

    def __init__(self, seed, tasks_a_second, kafka, workers):
        self.sent = Sent()
        self._load, self._kafka, self._callers = Load(seed), kafka, Callers(workers, self.sent)
        self._step_seconds, self._finishing = TASKS_A_STEP / tasks_a_second, threading.Event()
        self._sender, self._admins, self._clients = (ThreadPoolExecutor(size) for size in (1, 8, 48))
        self._calls = []

    def __enter__(self):
        self._sending = self._sender.submit(self._send)
        return self

    def __exit__(self, *_):
        self._finishing.set()
        self._callers.abandoned.set()
        for threads in (self._sender, self._admins, self._clients):
            threads.shutdown()

    def finish(self, patience):
        """Ends the load, and returns the requests that had no answer after `patience` seconds more."""
        self._finishing.set()
        wait([self._sending], patience)
        wait(self._calls, patience)
        self.__exit__()
        unanswered = []
        for work in [self._sending, *self._calls]:
            try:
                work.result()
            except AbandonedError as error:
                unanswered.append(str(error))
        _take_over(self._kafka)
        self.sent.take_the_brokers_word(
            *(_held(self._kafka, level) for level in ("read_uncommitted", "read_committed"))
        )
        return unanswered

    def _send(self):
        producers = _take_over(self._kafka)
        agents, configured = map(agent_policy, count()), {}
        for number, step in enumerate(self._load.steps(self._finishing.is_set)):
            due = time.monotonic() + self._step_seconds
            for newcomer in step.newcomers:
                while len(configured) < _AGENTS_AHEAD:
                    agent, policy = next(agents)
                    configured[agent] = self._admins.submit(self._callers.configure, agent, policy)
                    self._calls.append(configured[agent])
                configured.pop(newcomer).result()
            self._transact(step, *(producers if number % 2 else reversed(producers)))
            self._calls += [self._clients.submit(getattr(self._callers, name), *given) for name, *given in step.calls]
            self._finishing.wait(due - time.monotonic())

    def _transact(self, step, committer, aborter):
        """The transaction that aborts stays open around the one that commits."""
        if step.aborted:
            self.sent.aborted += _write(aborter, step.aborted)
        if step.committed:
            records = _write(committer, step.committed)
            _end(committer.commit_transaction)
            self.sent.committed += records
        if step.aborted:
            _end(aborter.abort_transaction)


def deliver(client, events):
    """Each event is a topic, a value and the producer's options. Returns their records once the broker has them."""
    records, errors = [], []

    def send(topic, value, options):
        def delivered(error, message):
            if error:
                errors.append(error)
            else:
                records.append(Record(topic, message.partition(), message.offset(), value, time.time()))

        client.produce(topic, json.dumps(value) if isinstance(value, dict) else value, on_delivery=delivered, **options)

    for event in events:
        send(*event)
    assert (client.flush(_KAFKA_SECONDS), errors) == (0, [])
    return records


def _take_over(kafka):
    """New producers, which return only once each transaction of those before them has its markers."""
    producers = [producer(kafka, **CLIENT, **{"transactional.id": name}) for name in ("one", "two")]
    for client in producers:
        client.init_transactions(_KAFKA_SECONDS)
    return producers


def _held(kafka, isolation):
    return {(topic, r.partition(), r.offset()) for topic in INPUTS for r in read_topic(kafka, topic, isolation)}


def _write(client, events):
    client.begin_transaction()
    return deliver(client, [(topic, value, {"key": key}) for topic, value, key in events])


def _end(commit_or_abort):
    """A call that the broker's absence cuts off may be made again."""
    with suppress(KafkaException):
        return commit_or_abort(_KAFKA_SECONDS)
    return commit_or_abort(_KAFKA_SECONDS)
