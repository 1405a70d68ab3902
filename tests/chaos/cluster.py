"""The workers, and the supervisor that starts them again."""

import subprocess
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx

from tests.chaos.disk import disk_for
from tests.harness import Server

WORKERS = 3
START_SECONDS = 200  # the first start downloads the embedding model

_ROOT = Path(__file__).parents[2]
_STARTS = 3


class BrokenError(Exception):
    """The cluster can't be brought back, so no further fault makes sense."""


class Cluster:
    def __init__(self, folder, kafka, command, settings, may_mount):
        self.workers, self.disks = [], {}
        self.crashes = []  # the exits that nobody asked for, and the clean leaves that weren't
        self.stops = []  # the seconds that each SIGTERM took
        self._folder, self._kafka, self._command, self._settings = folder, kafka, command, settings
        self._may_mount, self._mounts = may_mount, ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._mounts:
            for worker in self.disks:
                if worker.process:
                    worker.kill()

    def grow(self):
        """Adds a worker with an empty disk, for `revive` to start."""
        folder = self._folder / f"worker-{len(self.disks)}"
        worker = Server(folder, self._kafka, self._command, PYTHONPATH=_ROOT, **self._settings)
        self.disks[worker] = disk_for(worker, self._may_mount)
        self._mounts.callback(self.disks[worker].close)
        self.workers.append(worker)
        return worker

    def revive(self, enough=None):
        """Starts what isn't running, and returns the workers that are ready once all are, or `enough` of them."""
        starts, deadline = Counter(), time.monotonic() + START_SECONDS
        while True:
            for worker in self.workers:
                if worker.process and worker.process.poll() is None:
                    continue
                if worker.process:
                    self.note_crash(worker)
                if starts[worker] == _STARTS:
                    raise BrokenError(f"{worker.folder.name} exited after each of {_STARTS} starts")
                starts[worker] += 1
                worker.launch()
            ready = list(filter(is_ready, self.workers))
            if len(ready) >= (enough or len(self.workers)):
                return ready
            if time.monotonic() > deadline:
                raise BrokenError(f"only {len(ready)} of {len(self.workers)} workers were ready in {START_SECONDS} s")
            time.sleep(0.2)

    def kill(self, worker):
        if worker.process.poll() is not None:
            self.note_crash(worker)
        worker.kill()
        worker.process = None

    def stop(self, worker):
        began = time.monotonic()
        with suppress(subprocess.TimeoutExpired):  # it is then killed, which its status shows
            worker.stop()
        self.stops.append(time.monotonic() - began)
        if worker.process.returncode:
            self.note_crash(worker)
        worker.process = None

    def note_crash(self, worker):
        self.crashes.append(
            f"{worker.folder.name} exited with status {worker.process.returncode}: {last_words(worker)}"
        )


def last_words(worker):
    return "".join(worker.log.read_text(errors="replace").strip().splitlines()[-1:])


def is_ready(worker):
    with suppress(httpx.TransportError):
        return worker.http.get("/readyz", timeout=0.5).is_success
    return False
