"""Measures a takeover as a user would feel it: from a fault until new events take effect in every partition."""

import json
import time
from contextlib import suppress
from itertools import count
from zlib import crc32

import httpx

from tests.chaos.checker.sent import TASKS
from tests.chaos.cluster import BrokenError
from tests.chaos.traffic import CLIENT, deliver
from tests.harness import producer

_LEDGER_PARTITIONS, _INPUT_PARTITIONS = 8, 4
_PATIENCE_SECONDS = 90


class Probe:
    def __init__(self, kafka, sent):
        self.seconds = []  # each with its fault's kind
        self._producer, self._sent = producer(kafka, **CLIENT), sent
        self._agents = [_agent_in(partition) for partition in range(_LEDGER_PARTITIONS)]

    def measure(self, kind, witness, since):
        """Returns once `witness` answers for a new task in each partition of the input and of the ledger."""
        task = {"taskId": f"probe-{len(self.seconds)}", "prompt": "Who is there?", "output": "Nobody.", "time": 1}
        tasks = [task | {"agentId": agent, "outcome": {"success": False}} for agent in self._agents]
        records = [(TASKS, task, {"partition": n % _INPUT_PARTITIONS}) for n, task in enumerate(tasks)]
        self._sent.committed += deliver(self._producer, records)
        for task in tasks:
            while not _knows(witness, task):
                if time.monotonic() - since > _PATIENCE_SECONDS:
                    raise BrokenError(f"{_PATIENCE_SECONDS} s after '{kind}', nobody had taken {json.dumps(task)}")
                time.sleep(0.1)
        self.seconds.append((kind, time.monotonic() - since))


def _agent_in(partition):
    names = (f"probe-{number}" for number in count())
    return next(name for name in names if crc32(name.encode()) % _LEDGER_PARTITIONS == partition)


def _knows(worker, task):
    with suppress(httpx.TransportError):
        return worker.http.get(f"/ai-api/platform/agents/{task['agentId']}/tasks/{task['taskId']}").is_success
    return False
