"""Three workers, and the faults that are done to them."""

import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import httpx

from tests.chaos.aim import stop_mid_commit
from tests.harness import VITTO, Server

WORKERS = 3
FREEZE_SECONDS = 7, 12  # the session time-out is 6 s
START_SECONDS = 200  # the first start downloads the model

_UNFENCED = (sys.executable, "-m", "tests.chaos.unfenced")
_ROOT = Path(__file__).parents[2]
_STARTS = 3
_FAULTS = ("freeze", "kill", "freeze", "leave", "kill and wipe")


class BrokenError(Exception):
    """A worker can't be brought back, so no further fault makes sense."""


def schedule(random, faults):
    """Each fault's kind and victim. The kinds come in fixed shares, so that a run has them all."""
    kinds = list(islice(cycle(_FAULTS), faults))
    random.shuffle(kinds)
    return [(kind, random.randrange(WORKERS)) for kind in kinds]


class Cluster:
    def __init__(self, folder, kafka, fenced):
        command = VITTO if fenced else _UNFENCED
        self.workers = [Server(folder / f"worker-{n}", kafka, command, PYTHONPATH=_ROOT) for n in range(WORKERS)]
        self.faults = Counter()
        self.caught = 0  # the freezes that were seen to hit a commit under way
        self.crashes = []  # the exits that nobody asked for, and the clean leaves that weren't
        self._kafka = kafka

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for worker in self.workers:
            if worker.process:
                worker.kill()

    def inflict(self, kind, victim, random):
        """Returns once all workers are back."""
        worker = self.workers[victim]
        self.faults[kind] += 1
        if kind == "freeze":
            self.caught += stop_mid_commit(self._kafka, worker.process)
            time.sleep(random.uniform(*FREEZE_SECONDS))
            worker.process.send_signal(signal.SIGCONT)
        else:
            self._end(worker, kind)
            time.sleep(random.uniform(0, 3))
            worker.launch()
        self.revive()
        time.sleep(random.uniform(0.5, 2))

    def revive(self):
        """Starts what isn't running, as a supervisor would, and waits until every worker is ready."""
        starts, deadline = Counter(), time.monotonic() + START_SECONDS
        while waiting := [worker for worker in self.workers if not _ready(worker)]:
            for worker in waiting:
                if worker.process and worker.process.poll() is None:
                    continue
                if worker.process:
                    self._note_crash(worker)
                if starts[worker] == _STARTS:
                    raise BrokenError(f"{worker.folder.name} exited after each of {_STARTS} starts")
                starts[worker] += 1
                worker.launch()
            if time.monotonic() > deadline:
                raise BrokenError(f"{waiting[0].folder.name} was not ready in {START_SECONDS} s")
            time.sleep(0.2)

    def _end(self, worker, kind):
        if worker.process.poll() is not None:
            self._note_crash(worker)
        elif kind == "leave":
            with suppress(subprocess.TimeoutExpired):  # it is then killed, which its status shows
                worker.stop()
            if worker.process.returncode:
                self._note_crash(worker)
        else:
            worker.kill()
        if kind == "kill and wipe":
            shutil.rmtree(worker.data / "state")

    def _note_crash(self, worker):
        last_words = "".join(worker.log.read_text(errors="replace").strip().splitlines()[-1:])
        self.crashes.append(f"{worker.folder.name} exited with status {worker.process.returncode}: {last_words}")


def _ready(worker):
    with suppress(httpx.TransportError):
        return bool(worker.process) and worker.http.get("/readyz", timeout=1).is_success
    return False
