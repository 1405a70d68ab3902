"""How much longer `vitto serve` takes to be ready than the bare broker, and how a worker's memory grows."""

import argparse
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil

from benchmarks import load
from tests.harness import Server, produce
from vitto.adapters.downloads import embedding_model, kafka_jars
from vitto.streams.broker import built_in_broker
from vitto.streams.ports import free_port_pair


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--agents", type=int, default=200)
    parser.add_argument("--events", type=int, default=1_000_000, help="memory is also taken at three times that")
    parser.add_argument("--runs", type=int, default=3, help="of each start; the median is shown")
    parser.add_argument("--only", choices=["start", "memory"])
    options = parser.parse_args()
    tasks = load.stream(load.questions(options.data), options.agents)
    kafka_jars(), embedding_model()  # so that no download is timed
    if options.only != "memory":
        _starts(tasks, options.events, options.runs)
    if options.only != "start":
        _memory(tasks, options.events)


def _starts(tasks: Iterator[bytes], events: int, runs: int) -> None:
    print(f"{'seconds':32}{'bare broker':>12}{'vitto serve':>13}{'more':>7}{'CPU of the worker':>19}")
    with TemporaryDirectory() as folder:
        server = Server(folder)
        _compare("the first start", server, runs, afresh=True)
        _compare("again, with no history", server, runs)
        with server:
            _take_in(server, tasks, events)
        _compare(f"again, with {events:,} events", server, runs)


def _compare(title: str, server: Server, runs: int, afresh: bool = False) -> None:
    """The two take turns, on the same folder."""

    def timed(starting: AbstractContextManager[object]) -> tuple[float, float]:
        if afresh:
            shutil.rmtree(server.data, ignore_errors=True)
        began = time.monotonic()
        with starting:
            seconds = time.monotonic() - began
            return seconds, sum(psutil.Process(server.process.pid).cpu_times()[:2]) if starting is server else 0

    rounds = [(timed(built_in_broker(server.data / "kafka", free_port_pair()))[0], *timed(server)) for _ in range(runs)]
    bare, whole, cpu = map(median, zip(*rounds, strict=True))
    print(f"{title:32}{bare:12.1f}{whole:13.1f}{whole - bare:7.1f}{cpu:19.1f}", flush=True)


def _memory(tasks: Iterator[bytes], events: int) -> None:
    """Of one process, which is not restarted."""
    with TemporaryDirectory() as folder, Server(folder) as server:
        sizes = []
        for total in (events, 3 * events):
            _take_in(server, tasks, total)
            sizes.append(psutil.Process(server.process.pid).memory_info().rss)
            print(f"Resident after {total:,} events: {sizes[-1] >> 20} MB, {sizes[-1] / sizes[0]:.2f}x", flush=True)


def _take_in(server: Server, tasks: Iterator[bytes], total: int) -> None:
    produce(server.kafka, "task.completed", islice(tasks, total - server.stats()["events"]["received"]))
    assert server.settle(seconds=3000, pause=2)["events"]["received"] == total


if __name__ == "__main__":
    main()
