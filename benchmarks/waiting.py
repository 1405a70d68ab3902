"""How long an agent waits for context while a worker takes in a backlog, and how soon a new task is served."""

import argparse
import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from benchmarks import labelled, load
from benchmarks.peers import verdict
from tests.harness import LIFTED, Server, eventually, produce, producer

AGENTS, TO_FILL_A_POOL = 20, 2500
REQUESTS_A_SECOND = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--events", type=int, default=600_000, help="in the backlog")
    options = parser.parse_args()
    rows, cases = load.questions(options.data), labelled.read(options.data, "Banking77", "train")
    random.Random(1).shuffle(cases)
    tasks, prompts = load.stream(rows, AGENTS), (case.prompt for case in cases[1000:])

    with TemporaryDirectory() as folder, Server(folder) as server:
        items = [{"prompt": case.prompt, "output": case.output} for case in cases[:1000]]
        server.post("/vitto-api/training/import", {"agentId": "bank", "items": items})
        _until_served(server, rows[:200])
        produce(server.kafka, "task.completed", islice(tasks, AGENTS * TO_FILL_A_POOL))
        before = server.settle(600, 0.5)["events"]["received"]

        idle = _percentiles("context, idle", [_ask(server, prompt) for prompt in islice(prompts, 750)])
        _, release = load.backlog(server.kafka, islice(tasks, options.events))
        with ThreadPoolExecutor() as background:
            release()
            began = time.monotonic()
            taken = background.submit(
                eventually, lambda: server.stats()["events"]["received"] == before + options.events, 900, 1
            )
            waits = []
            while not taken.done():
                waits.append(_ask(server, next(prompts)))
            taken.result()
        busy = _percentiles(f"context, at {options.events / (time.monotonic() - began):,.0f} events a second", waits)
        print(f"Milliseconds more at p99: {verdict.at_most(busy - idle, 25)}")


def _until_served(server: Server, rows: list) -> None:
    """From the publishing of a scored task on Kafka, until a context holds it."""
    server.configure("maths", policy=LIFTED)
    client, waits = producer(server.kafka, **{"linger.ms": 0}), []
    for number, row in enumerate(rows):
        prompt, began = row["question"], time.perf_counter()
        task = {"taskId": str(number), "agentId": "maths", "prompt": prompt, "output": row["ground_truth"]}
        client.produce("task.completed", json.dumps(task | {"outcome": {"score": 9}}))

        def is_served(prompt: str = prompt) -> bool:
            return any(item["prompt"] == prompt for item in server.context("maths", prompt)["examples"])

        eventually(is_served, pause=0.002)
        waits.append(1000 * (time.perf_counter() - began))
    cuts = quantiles(waits, n=20)
    print(f"From publishing to serving: p50 {cuts[9]:.0f} ms, p95 {verdict.at_most(cuts[18], 100)}", flush=True)


def _ask(server: Server, prompt: str) -> float:
    began = time.perf_counter()
    assert "examples" in server.context("bank", prompt)
    seconds = time.perf_counter() - began
    time.sleep(random.expovariate(REQUESTS_A_SECOND))
    return 1000 * seconds


def _percentiles(title: str, waits: list[float]) -> float:
    cuts = quantiles(waits, n=100)
    print(f"{title}: p50 {cuts[49]:.1f} ms, p99 {cuts[98]:.1f}, worst {max(waits):.0f}, of {len(waits)}", flush=True)
    return cuts[98]


if __name__ == "__main__":
    main()
