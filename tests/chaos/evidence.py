"""Collects what the checker judges: Vitto's own topics, and every worker's answers."""

import gzip
import json
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.chaos.callers import PLATFORM
from tests.chaos.checker import Evidence
from tests.chaos.checker.answers import Answers
from tests.chaos.checker.ledger import HOUR
from tests.chaos.checker.sent import TASKS, Record, marks
from tests.harness import eventually, read_topic

SETTLE_SECONDS = 90
SWEEP_SECONDS = 40
SAMPLES = {"tasks": 800, "aborted": 150, "erased": 100}

_LISTS = ("training/review", "training/conflicts", "training/replays", "memories", "patterns", "dead-letters")


def gather(kafka, workers, sent, random):
    """The evidence once `workers` are at rest. It is taken again if the hour turns, which opens places."""
    _await_traces(workers[0], sent)
    tasks = sent.tasks() | sent.posted | sent.traced
    kinds = {"tasks": tasks, "aborted": sent.aborted_tasks(), "erased": [t for t in tasks if sent.is_erased(tasks[t])]}
    sample = [task for kind, most in SAMPLES.items() for task in _sample(random, kinds[kind], most)]
    erased = [tasks[task] for task in sample[len(sample) - min(len(kinds["erased"]), SAMPLES["erased"]) :]]
    while True:
        evidence = Evidence(sent, now=_now())
        with ThreadPoolExecutor() as threads:
            asked = {worker.folder.name: threads.submit(_ask, worker, sample, erased) for worker in workers}
        for name, answers in asked.items():
            try:
                evidence.answers[name] = answers.result()
            except (AssertionError, httpx.HTTPError) as error:
                evidence.stalls.append(f"{name} did not come to rest and answer: {error!r}")
        _read_topics(kafka, evidence)
        if _now() // HOUR == evidence.now // HOUR:
            return evidence


def _await_traces(worker, sent):
    """An open trace is neither lag nor a job. One that never closes is the checker's to name."""
    deadline = time.monotonic() + SETTLE_SECONDS / 2
    for task in list(sent.traced)[::-1]:
        with suppress(AssertionError, httpx.HTTPError):
            eventually(lambda task=task: _fate(worker, *task), deadline - time.monotonic(), pause=0.5)


def _ask(worker, tasks, erased):
    stats = worker.settle(SETTLE_SECONDS, pause=0.5)
    fates = {task: _fate(worker, *task) for task in tasks}
    agents, items = worker.all_of(f"{PLATFORM}/agents"), worker.examples()
    said = [stats, agents, items, [*fates.values()], *(worker.all_of(f"{PLATFORM}/{name}") for name in _LISTS)]
    for task in erased:
        scope = {"scope": task["scope"]} if task["scope"] else {}
        said.append(worker.context(task["agentId"], task["prompt"], **scope))
        story = f"{PLATFORM}/agents/{task['agentId']}/tasks/{task['taskId']}/story"
        said.append(worker.http.get(story, params=scope).text)
    said.append(gzip.decompress(worker.http.get("/vitto-api/archive").content).decode(errors="replace"))
    verified = worker.http.post("/vitto-api/verify", json={}, timeout=10 * SETTLE_SECONDS).raise_for_status().json()
    return Answers(stats, agents, items, fates, marks(json.dumps(said)), verified["differences"])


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
    evidence.letters = [(r.key(), json.loads(r.value())) for r in read_topic(kafka, "vitto.dead-letters")]
    ours = {record.position for record in evidence.sent.committed}
    evidence.relayed = [
        Record(TASKS, r.partition(), r.offset(), json.loads(r.value()), r.timestamp()[1] / 1000)
        for r in read_topic(kafka, TASKS)
        if (TASKS, r.partition(), r.offset()) not in ours
    ]

    def is_swept():
        for record in read_topic(kafka, "vitto.content"):
            evidence.content[record.key().decode()] = record.value() and json.loads(record.value())["body"]
        return not marks(json.dumps(evidence.content)) & evidence.sent.erased

    with suppress(AssertionError):
        eventually(is_swept, SWEEP_SECONDS, pause=3)


def _sample(random, tasks, most):
    return random.sample(sorted(tasks, key=str), min(most, len(tasks)))


def _now():
    return time.time_ns() // 1_000_000
