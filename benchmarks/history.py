"""A rebuild and a replay's preview, beside the live intake of the same events, as the history grows."""

import argparse
import asyncio
import shutil
import time
from collections.abc import Callable
from functools import partial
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {load.GSM8K}")
    parser.add_argument("--agents", type=int, default=20)
    parser.add_argument("--events", type=int, nargs="+", default=[250_000, 1_000_000], help="the history's lengths")
    options = parser.parse_args()
    tasks, had = load.stream(load.questions(options.data), options.agents), 0

    with TemporaryDirectory() as name, built_in_broker(Path(name, "kafka"), free_port_pair()) as servers:
        asyncio.run(topics.prepare(Cluster(servers)))
        server = Server(Path(name, "vitto"), kafka=servers)
        with server:
            bare = _cpu(server)
        print(f"{'events':>10}  {'':10}{'events/CPU-s':>14}{'CPU-s':>8}{'peak MB':>9}")
        for total in options.events:
            produce(servers, "task.completed", islice(tasks, total - had))
            with server:
                _measure(server, "intake", total, total - had, partial(_has, server, total))
                server.settle(600, 1)
            shutil.rmtree(server.data / "state")
            with server:
                _show(server, "rebuild", total, total, _cpu(server) - bare)  # less a start with no history
                _preview(server, total)
            had = total


def _has(server: Server, events: int) -> bool:
    return server.stats()["events"]["received"] == events


def _preview(server: Server, total: int) -> None:
    """Up to the end of its reading. Choosing then embeds a pool for each agent, however long the history."""
    place = server.http.post("/vitto-api/training/replay?wait=false", json={}).headers["location"]

    def is_read() -> bool:
        progress = server.get(place)["progress"]
        return progress["recordsRead"] == progress["records"] > 0

    _measure(server, "preview", total, total, is_read)
    _measure(server, "choosing", total, 0, lambda: server.get(place)["status"] == "done")


def _measure(server: Server, work: str, total: int, events: int, is_done: Callable[[], bool]) -> None:
    before = _cpu(server)
    while not is_done():
        time.sleep(0.5)
    _show(server, work, total, events, _cpu(server) - before)


def _show(server: Server, work: str, total: int, events: int, seconds: float) -> None:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) >> 10
    print(f"{total:10,}  {work:10}{f'{events / seconds:,.0f}' if events else '':>14}{seconds:8.1f}{peak:9}", flush=True)


def _cpu(server: Server) -> float:
    return sum(psutil.Process(server.process.pid).cpu_times()[:2])


if __name__ == "__main__":
    main()
