"""Times a caller's wait, and the CPU time that the worker spends meanwhile."""

import time
from collections.abc import Callable, Iterable
from statistics import median
from typing import NamedTuple

import psutil

from tests.harness import Server


class Timing(NamedTuple):
    """In milliseconds, for one call that handles `rows` rows."""

    rows: int
    wait: float
    cpu: float


class Stopwatch:
    def __init__(self, server: Server) -> None:
        self.timings: dict[str, Timing] = {}
        self._server, self._worker = server, psutil.Process(server.process.pid)

    def once[T](self, name: str, rows: int, call: Callable[[], T]) -> T:
        return self.each(name, [None], lambda _: call(), rows)[0]

    def each[A, T](self, name: str, arguments: Iterable[A], call: Callable[[A], T], rows: int = 1) -> list[T]:
        """The median wait and the mean CPU time of calls that are made one at a time, from a worker at rest."""
        self._server.settle(seconds=900)
        results, waits, cpu = [], [], self._cpu()
        for argument in arguments:
            began = time.perf_counter()
            results.append(call(argument))
            waits.append(time.perf_counter() - began)
        self.timings[name] = Timing(rows, 1000 * median(waits), 1000 * (self._cpu() - cpu) / len(waits))
        return results

    def _cpu(self) -> float:
        return sum(self._worker.cpu_times()[:2])


def compare(small: dict[str, Timing], large: dict[str, Timing]) -> None:
    print(f"{'':44}{'rows':^17}{'wait, ms':^26}{'CPU of the worker, ms':^26}")
    print(f"{'':44}{'small':>8}{'large':>9}" + 2 * f"{'small':>9}{'large':>9}{'growth':>8}")
    for name, before in small.items():
        after = large[name]
        times = _growth(before.wait, after.wait) + _growth(before.cpu, after.cpu)
        print(f"{name:44}{before.rows:8,}{after.rows:9,}{times}")


def _growth(before: float, after: float) -> str:
    times = "".join(f"{each:9,.{int(each < 100)}f}" for each in (before, after))
    return times + (f"{after / before:7.1f}x" if before else f"{'':8}")
