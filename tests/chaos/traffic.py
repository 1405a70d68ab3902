"""Sends the load to Kafka and to the workers, and notes what was acknowledged."""

import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx

from tests.chaos.checker.sent import Record, Sent
from tests.chaos.load import STEP_SECONDS, Load, agent_policy
from tests.harness import producer

_AGENTS_AHEAD = 14  # configured so early that a takeover doesn't hold the load up
_REQUEST_SECONDS = 4
_KAFKA_SECONDS = 60


class Traffic:
    """Flows from entry until `finish`. Leaving the block gives up the requests that are still unanswered."""

    def __init__(self, seed, kafka, workers):
        self.sent = Sent()
        self._load, self._kafka, self._workers = Load(seed), kafka, workers
        self._finishing, self._abandoned = threading.Event(), threading.Event()
        self._sender, self._admins, self._teachers = (ThreadPoolExecutor(size) for size in (1, 4, 8))
        self._lessons = []

    def __enter__(self):
        self._sending = self._sender.submit(self._send)
        return self

    def __exit__(self, *_):
        self._finishing.set()
        self._abandoned.set()
        for threads in (self._sender, self._admins, self._teachers):
            threads.shutdown()

    def finish(self, patience):
        """Ends the load, gives open requests `patience` seconds, and raises any error of the senders."""
        self._finishing.set()
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and not all(work.done() for work in [self._sending, *self._lessons]):
            time.sleep(0.1)
        self.__exit__()
        for work in [self._sending, *self._lessons]:
            work.result()

    def _send(self):
        producers = [producer(self._kafka, **{"transactional.id": name, "linger.ms": 1}) for name in ("one", "two")]
        for client in producers:
            client.init_transactions(_KAFKA_SECONDS)
        agents, configured = map(agent_policy, count()), {}
        for number, step in enumerate(self._load):
            due = time.monotonic() + STEP_SECONDS
            if step.newcomer:
                while len(configured) < _AGENTS_AHEAD:
                    agent, policy = next(agents)
                    configured[agent] = self._admins.submit(self._configure, agent, policy)
                configured.pop(step.newcomer).result()
            if self._finishing.is_set():
                return
            self._lessons += [self._teachers.submit(self._teach, lesson) for lesson in step.lessons]
            self._transact(step, *(producers if number % 2 else reversed(producers)))
            time.sleep(max(due - time.monotonic(), 0))

    def _transact(self, step, committer, aborter):
        """The transaction that aborts stays open around the one that commits."""
        if step.aborted:
            self.sent.aborted += _write(aborter, step.aborted)
        records = _write(committer, step.committed)
        committer.commit_transaction(_KAFKA_SECONDS)
        self.sent.committed += records
        if step.aborted:
            aborter.abort_transaction(_KAFKA_SECONDS)

    def _configure(self, agent, policy):
        if policy and self._request("PUT", f"/vitto-api/training/agents/{agent}", {"policy": policy}):
            self.sent.policies[agent] = policy

    def _teach(self, lesson):
        reply = self._request("POST", "/vitto-api/training/teach", lesson)
        self.sent.lessons.append((lesson, reply and reply["itemId"]))

    def _request(self, method, path, body):
        """Tries any worker, as a client behind a load balancer would, until one confirms."""
        while not self._abandoned.is_set():
            with suppress(httpx.TransportError):
                response = random.choice(self._workers).http.request(method, path, json=body, timeout=_REQUEST_SECONDS)
                if response.is_success:
                    return response.json()
                if response.status_code != 503:
                    self.sent.errors.append(f"{method} {path} answered {response.status_code}: {response.text[:200]}")
            time.sleep(0.2)
        return None


def _write(client, events):
    """Begins a transaction, and returns its records once the broker has them all."""
    records, errors = [], []

    def send(topic, value, key):
        def delivered(error, message):
            if error:
                errors.append(error)
            else:
                records.append(Record(topic, message.partition(), message.offset(), value, time.time()))

        client.produce(topic, json.dumps(value) if isinstance(value, dict) else value, key, on_delivery=delivered)

    client.begin_transaction()
    for event in events:
        send(*event)
    assert (client.flush(_KAFKA_SECONDS), errors) == (0, [])
    return records
