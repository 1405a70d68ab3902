"""Events per CPU-second, from `task.completed` to updated tables, beside a textbook Faust counter."""

import argparse
import asyncio
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks import load
from tests.harness import Server, produce
from vitto.streams import topics
from vitto.streams.broker import built_in_broker
from vitto.streams.cluster import Cluster
from vitto.streams.ports import free_port_pair

COUNTED = 100_000
PEER_RUNS = 3  # its rate varies by a third from run to run, and its best counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--agents", type=int, default=200)
    parser.add_argument("--events", type=int, default=500_000, help="in each of the two phases")
    options = parser.parse_args()
    tasks = load.stream(load.questions(options.data), options.agents)

    with TemporaryDirectory() as name, built_in_broker(Path(name, "kafka"), free_port_pair()) as servers:
        asyncio.run(topics.prepare(Cluster(servers)))
        print(f"{'':28}{'events/CPU-s':>14}{'ratio':>8}{'seconds':>9}{'MB':>6}{'served':>8}{'waiting':>9}")
        peer = None
        for number, phase in enumerate(["Vitto, from empty", "Vitto, pools full"], 1):
            produce(servers, "task.completed", islice(tasks, options.events))
            if peer is None:
                counted = min(COUNTED, options.events - 1)
                peer = max(_faust_counter(servers, counted, Path(name, f"faust-{run}")) for run in range(PEER_RUNS))
                print(f"{'textbook Faust counter':28}{peer:14,.0f}{1:8.2f}", flush=True)
            with Server(Path(name, "vitto"), kafka=servers) as server:
                print(f"{phase:28}{_measure(server, number * options.events, peer)}", flush=True)


def _faust_counter(servers: str, events: int, folder: Path) -> float:
    command = [sys.executable, "-m", "benchmarks.faust_counter", servers, str(events), str(folder)]
    return float(subprocess.run(command, check=True, capture_output=True, timeout=600).stdout)


def _measure(server: Server, total: int, peer: float) -> str:
    """From the ready worker to the end of all its work: embedding, indexing and answering us included."""
    process = psutil.Process(server.process.pid)

    def cpu() -> float:
        return sum(process.cpu_times()[:2])

    began, cpu_before = time.monotonic(), cpu()
    before = server.stats()["events"]["received"]
    stats = server.settle(seconds=1800, pause=1)
    rate = (total - before) / (cpu() - cpu_before)
    assert stats["events"] == {"received": total, "repeated": 0, "invalid": 0}, stats
    seconds, megabytes, corpus = time.monotonic() - began, process.memory_info().rss >> 20, stats["corpus"]
    return f"{rate:14,.0f}{rate / peer:8.2f}{seconds:9.0f}{megabytes:6}{corpus['active']:8,}{corpus['candidates']:9,}"


if __name__ == "__main__":
    main()
