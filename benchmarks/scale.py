"""How a worker's cost grows with ten times the work, and what one busy or huge agent does to a quiet one."""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

import psutil

from benchmarks import load
from tests.harness import Server, produce

_numbers = count()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--only", choices=["growth", "neighbours"])
    options = parser.parse_args()
    rows = load.questions(options.data)
    if options.only != "neighbours":
        for agents, events in ((200, 50_000), (2000, 500_000)):
            _growth(rows, agents, events)
    if options.only != "growth":
        _neighbours(rows)


def _growth(rows: list, agents: int, events: int) -> None:
    with TemporaryDirectory() as folder, Server(folder) as server:
        process = psutil.Process(server.process.pid)
        cpu, memory = sum(process.cpu_times()[:2]), process.memory_info().rss
        produce(server.kafka, "task.completed", islice(load.stream(rows, agents), events))
        assert server.settle(seconds=3000, pause=2)["events"]["received"] == events
        cpu, memory = sum(process.cpu_times()[:2]) - cpu, process.memory_info().rss - memory
        disk = sum(file.stat().st_blocks * 512 for file in (server.data / "state").rglob("*"))
        print(f"{agents:,} agents, {events:,} tasks: {cpu:.0f} CPU-s, {memory >> 20} MB more, {disk >> 20} MB of state")


def _neighbours(rows: list) -> None:
    """The flood has no key, so it fills every input partition."""
    with TemporaryDirectory() as folder, Server(folder) as server, ThreadPoolExecutor() as background:

        def flood() -> None:
            produce(server.kafka, "task.completed", islice(load.stream(rows, 1), 200_000))
            server.settle(seconds=900, pause=1)

        def grow() -> None:
            for start in range(0, 20_000, 1000):
                items = [
                    {"prompt": f"Case {n}: {rows[n % len(rows)]['question'][:60]}", "output": "Done."}
                    for n in range(start, start + 1000)
                ]
                server.post("/vitto-api/training/import", {"agentId": "huge", "items": items})

        for title, work in {"idle": lambda: time.sleep(8), "one floods": flood, "one imports 20,000": grow}.items():
            running, waits = background.submit(work), []
            with ThreadPoolExecutor(64) as probes:
                while not running.done():
                    waits.append(probes.submit(_probe, server, rows))
                    time.sleep(0.25)
            running.result()
            cuts = [quantiles(column, n=20) for column in zip(*(wait.result() for wait in waits), strict=True)]
            told = (
                f"{name} {q[9]:,.0f} / {q[18]:,.0f}"
                for name, q in zip(("context", "teach", "learn"), cuts, strict=True)
            )
            print(f"{title}: {', '.join(told)} ms at p50 / p95, of {len(waits)}", flush=True)


def _probe(server: Server, rows: list) -> list[float]:
    number = next(_numbers)
    agent, prompt = f"quiet-{number % 64}", f"{number}. {rows[number % len(rows)]['question'][:80]}"
    task = {"agentId": agent, "taskId": str(number), "prompt": prompt, "output": "Done.", "outcome": {"success": True}}
    waits = []
    for call in (
        lambda: server.context(agent, prompt),
        lambda: server.teach(agentId=agent, prompt=f"Lesson {number}.", output="Done."),
        lambda: server.post("/vitto-api/events/task.completed", task, wait=True),
    ):
        began = time.perf_counter()
        call()
        waits.append(1000 * (time.perf_counter() - began))
    return waits


if __name__ == "__main__":
    main()
