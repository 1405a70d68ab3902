"""Collects what the checker judges: Vitto's own topics, and every worker's answers."""

import json
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.chaos.checker import Evidence
from tests.chaos.checker.answers import Answers
from tests.chaos.checker.ledger import HOUR
from tests.harness import read_topic

SETTLE_SECONDS = 60
SAMPLED_TASKS, SAMPLED_ABORTED = 1200, 200


def gather(kafka, workers, sent, random):
    """The evidence once `workers` are at rest. It is taken again if the hour turns, which opens places."""
    tasks = _sample(random, sent.tasks(), SAMPLED_TASKS) + _sample(random, sent.aborted_tasks(), SAMPLED_ABORTED)
    while True:
        evidence = Evidence(sent, now=_now())
        with ThreadPoolExecutor() as threads:
            asked = {worker.folder.name: threads.submit(_ask, worker, tasks) for worker in workers}
        for name, answers in asked.items():
            try:
                evidence.answers[name] = answers.result()
            except (AssertionError, httpx.HTTPError) as error:
                evidence.stalls.append(f"{name} did not come to rest and answer: {error!r}")
        _read_topics(kafka, evidence)
        if _now() // HOUR == evidence.now // HOUR:
            return evidence


def _ask(worker, tasks):
    stats = worker.settle(SETTLE_SECONDS, pause=0.5)
    fates = {task: _fate(worker, *task) for task in tasks}
    return Answers(stats["events"], worker.all_of("/ai-api/platform/agents"), worker.examples(), fates)


def _fate(worker, agent, scope, task_id):
    try:
        return worker.fate(agent, task_id, **({"scope": scope} if scope else {}))
    except httpx.HTTPStatusError as error:
        if error.response.status_code != 404:
            raise
        return None


def _read_topics(kafka, evidence):
    partitions = defaultdict(list)
    for record in read_topic(kafka, "vitto.ledger"):
        partitions[record.partition()].append(json.loads(record.value()))
    evidence.ledger = list(partitions.values())
    for record in read_topic(kafka, "vitto.content"):
        evidence.content[record.key().decode()] = record.value() and json.loads(record.value())["body"]
    evidence.letters = [(r.key(), json.loads(r.value())) for r in read_topic(kafka, "vitto.dead-letters")]


def _sample(random, tasks, most):
    return random.sample(sorted(tasks, key=str), min(most, len(tasks)))


def _now():
    return time.time_ns() // 1_000_000
