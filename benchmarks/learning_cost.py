"""What it costs to learn a record, in CPU time, model calls and prompt tokens, beside mem0, LangMem and ACE.

All learn the same GSM8K records, of which the last fifth repeat earlier ones, with an instant stand-in for the model.
A few records before those warm each up, and are not counted. Vitto has its limits lifted, and takes the records from
Kafka as they come. A peer takes one at a time, in its own process, with the fp32 embedder.
Each `benchmarks/peers/*_peer.py` says what that peer does more or less than Vitto.
"""

import argparse
import random
import time
import uuid
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from benchmarks import load
from benchmarks.peers import embedder, environments, verdict
from benchmarks.peers.stand_in import StandIn, prompt_tokens, tagged
from tests.harness import LIFTED, Server, produce

PEERS = {"mem0": "mem0", "langmem": "LangMem", "ace": "ACE"}
WARM_UP = 10
LEAST_STORED = 0.99  # a few of GSM8K's questions are near twins

Record = tuple[str, str]


class Batches(NamedTuple):
    warm_up: list[Record]
    fresh: list[Record]
    repeats: list[Record]


class Cost(NamedTuple):
    cpu_ms: float
    tokens: float
    calls_for_repeats: int


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--records", type=int, default=300, help="with the repeats")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="name none to run Vitto alone")
    parser.add_argument("--concurrency", type=int, default=8, help="Vitto's model calls at a time")
    parser.add_argument("--slow-records", type=int, default=240, help="for the judge that takes 1 s; 0 leaves it out")
    options = parser.parse_args()
    rows = load.questions(options.data)
    records = [(tagged(row["question"], number), row["ground_truth"]) for number, row in enumerate(rows)]
    lessons = [
        f"Lesson {n}: {row['question'][:120]}… {row['ground_truth'].splitlines()[-1]}" for n, row in enumerate(rows)
    ]
    repeats = options.records // 5
    distinct = WARM_UP + options.records - repeats
    if not repeats or distinct + options.slow_records > len(records):
        parser.error(f"--records must be at least 5, and there are only {len(records):,} questions for both parts")
    fresh = records[WARM_UP:distinct]
    batches = Batches(records[:WARM_UP], fresh, random.Random(1).sample(fresh, repeats))

    repeated = f"calls for {repeats} repeats"
    print(f"{'For each record':18}{'CPU ms':>8}{'calls':>7}{'tokens':>8}{repeated:>23}{'stored':>12}")
    with StandIn(lessons) as model:
        theirs = [_peer(name, model, batches) for name in options.peers]
        settings = {"VITTO_MODEL_CONCURRENCY": options.concurrency, "VITTO_DAILY_BUDGET_USD": 1000}
        with TemporaryDirectory() as folder, Server(folder, **model.environment, **settings) as server:
            ours = _vitto(server, model, batches)
            if theirs:
                best = Cost(*map(min, zip(*theirs, strict=True)))
                print(f"\nCPU, over the best peer's:    {verdict.at_most(ours.cpu_ms / best.cpu_ms, 0.5)}")
                print(f"Tokens, over the best peer's: {verdict.at_most(ours.tokens / best.tokens, 0.5)}")
            print(f"Calls for repeats:            {verdict.at_most(ours.calls_for_repeats, 0)}", flush=True)
            if options.slow_records:
                _slow_judge(server, model, records[distinct : distinct + options.slow_records], options.concurrency)


def _peer(name: str, model: StandIn, batches: Batches) -> Cost:
    job = {"batches": batches, "embedder": embedder.default_precision(), "model": f"{model.url}/v1"}
    result = environments.timed(name, "learn", job)
    return _report(PEERS[name], model, batches, result["marks"], len(set(result["stored"]) & set(model.lessons)))


def _vitto(server: Server, model: StandIn, batches: Batches) -> Cost:
    server.configure("instant", policy=LIFTED)
    worker, marks, kafka = psutil.Process(server.process.pid), [], []
    for batch in batches:
        _learn(server, "instant", batch, pause=0.25)
        marks.append([time.time(), sum(worker.cpu_times()[:2])])
        kafka.append(sum(sum(child.cpu_times()[:2]) for child in worker.children(recursive=True)))
    cost = _report("Vitto's worker", model, batches, marks, len(server.served("instant")))
    print(f"{'and its Kafka':18}{1000 * (kafka[-1] - kafka[0]) / len(batches.fresh + batches.repeats):8.1f}")
    return cost


def _slow_judge(server: Server, model: StandIn, records: list[Record], concurrency: int) -> None:
    """From publishing the first record to serving the last."""
    server.configure("slow", policy=LIFTED)
    model.seconds, began = 1, time.monotonic()
    _learn(server, "slow", records, pause=0.1)
    seconds = time.monotonic() - began
    rate = len(server.served("slow")) / seconds
    print(f"With a judge that takes 1 s, {rate:.2f} records a second, over the ideal {concurrency}: ", end="")
    print(verdict.at_least(rate / concurrency, 0.9))


def _learn(server: Server, agent: str, records: list[Record], pause: float) -> None:
    """A repeat has a task id of its own, so only its text gives it away."""
    task = {"agentId": agent, "outcome": {"success": True}}
    tasks = [task | {"taskId": uuid.uuid4().hex, "prompt": prompt, "output": output} for prompt, output in records]
    produce(server.kafka, "task.completed", tasks)
    server.settle(seconds=900, pause=pause)


def _report(title: str, model: StandIn, batches: Batches, marks: list[list[float]], stored: int) -> Cost:
    """`marks` has the time and the CPU time at the end of each batch."""
    (start, cpu_before), (repeating, _), (end, cpu_after) = marks
    records, given = len(batches.fresh + batches.repeats), len(batches.warm_up + batches.fresh)
    calls = model.between(start, end)
    tokens = sum(map(prompt_tokens, calls)) / records
    cost = Cost(1000 * (cpu_after - cpu_before) / records, tokens, len(model.between(repeating, end)))
    print(
        f"{title:18}{cost.cpu_ms:8.1f}{len(calls) / records:7.2f}{tokens:8,.0f}{cost.calls_for_repeats:23}"
        f"{f'{stored} of {given}':>12}",
        flush=True,
    )
    if stored < LEAST_STORED * given:
        raise SystemExit(f"{title} did not store what it was given, so its figures mean nothing.")
    return cost


if __name__ == "__main__":
    main()
