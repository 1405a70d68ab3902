"""The faults. The next one begins while the last victim is still starting, or while Redis or the model is away."""

import shutil
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from math import inf

import httpx

from tests.chaos.aim import Aim
from tests.chaos.cluster import START_SECONDS, is_ready, last_words
from tests.chaos.disk import full
from tests.chaos.provider import MOODS
from tests.harness import eventually

FREEZE_SECONDS = 7, 12  # the session time-out is 6 s
AWAY_SECONDS = 3, 8

_ROUND = (
    *("freeze", "kill", "broker killed", "model fails", "full disk", "leave", "Redis lost", "join", "model hangs"),
    *("kill and wipe", "model talks nonsense", "broker frozen", "writes refused", "freeze", "kill"),
)
_WRITTEN_BY_WORKERS = ("vitto.ledger", "vitto.inbox", "vitto.content")
_STOP_SECONDS, _NOTICE_SECONDS = 10, 45  # a worker saves every 20 s


def schedule(random, faults, has_model):
    """The kinds come in fixed shares, so that a run has them all."""
    kinds = list(islice(cycle(k for k in _ROUND if has_model or not k.startswith(("model", "Redis"))), faults))
    random.shuffle(kinds)
    return kinds


class Faults:
    def __init__(self, random, cluster, broker, probe, redis, provider, sent):
        self.done, self.statuses = Counter(), Counter()  # the second, of the workers that a full disk ended
        self.caught = 0  # the freezes that hit a commit under way
        self.without_redis = []  # from when to when
        self._random, self._cluster, self._broker, self._probe = random, cluster, broker, probe
        self._redis, self._provider, self._sent = redis, provider, sent
        self._meanwhile = {service: ThreadPoolExecutor(1) for service in ("Redis", "model")}
        self._begun = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for threads in self._meanwhile.values():
            threads.shutdown()
        for fault in self._begun:
            fault.result()

    def inflict(self, kind):
        self.done[kind] += 1
        lasting = {"Redis lost": self._lose_redis} | {f"model {mood}": partial(self._upset, mood) for mood in MOODS}
        if kind in lasting:
            seconds = self._random.uniform(*AWAY_SECONDS)
            self._begun.append(self._meanwhile[kind.split()[0]].submit(lasting[kind], seconds))
            return
        # A worker that finds no Kafka at its start exits, and is meant to.
        ready = self._cluster.revive(None if kind.startswith(("broker", "writes")) else 2)
        time.sleep(self._random.uniform(0.2, 1))
        victim, witness = self._random.sample(ready, 2)
        getattr(self, f"_{kind.replace(' ', '_')}")(victim, partial(self._probe.measure, kind, witness))

    def _freeze(self, victim, await_takeover):
        with Aim(self._broker.servers) as aim:
            since = aim.stop_mid_commit(victim.process)
            try:
                await_takeover(since)
                time.sleep(max(since + self._random.uniform(*FREEZE_SECONDS) - time.monotonic(), 0))
                self.caught += aim.has_hit()
            finally:
                victim.process.send_signal(signal.SIGCONT)

    def _kill(self, victim, await_takeover):
        since = time.monotonic()
        self._cluster.kill(victim)
        await_takeover(since)

    def _kill_and_wipe(self, victim, await_takeover):
        self._kill(victim, await_takeover)
        shutil.rmtree(victim.data / "state")

    def _leave(self, victim, await_takeover):
        since = time.monotonic()
        self._cluster.stop(victim)
        await_takeover(since)

    def _join(self, victim, await_takeover):
        """A new worker comes, and an old one goes for good."""
        self._cluster.grow()
        self._cluster.revive()
        await_takeover(time.monotonic())
        self._cluster.workers.remove(victim)
        self._leave(victim, await_takeover)
        shutil.rmtree(victim.data / "state")

    def _broker_killed(self, victim, await_takeover):
        """A worker is also told to stop while Kafka is away."""
        self._broker.kill()
        time.sleep(self._random.uniform(*AWAY_SECONDS) / 2)
        self._cluster.stop(victim)
        self._broker.start()
        await_takeover(time.monotonic())

    def _broker_frozen(self, _, await_takeover):
        with self._broker.frozen():
            time.sleep(self._random.uniform(*FREEZE_SECONDS))
        await_takeover(time.monotonic())

    def _writes_refused(self, _, await_takeover):
        with self._broker.refusing(self._random.choice(_WRITTEN_BY_WORKERS)):
            time.sleep(self._random.uniform(*AWAY_SECONDS))
        await_takeover(time.monotonic())

    def _full_disk(self, victim, await_takeover):
        """By turns, a request meets the full disk first, or the worker does and is then started on it again."""
        disk, by_request = self._cluster.disks[victim], self.done["full disk"] % 2
        self._sent.disk_was_full_at = inf
        with full(disk):
            if by_request:
                _verifies(victim)
            since = time.monotonic()
            while victim.process.poll() is None:
                if time.monotonic() - since > (_STOP_SECONDS if by_request else _NOTICE_SECONDS):
                    break
                time.sleep(0.1)
        self._sent.disk_was_full_at = time.monotonic()
        if victim.process.poll() is None:
            if not _verifies(victim):
                self._cluster.crashes.append(f"{victim.folder.name} went on after a full disk, with a wrong state")
            return
        self.statuses[victim.process.returncode] += 1
        self._note_giving_up(victim)
        await_takeover(time.monotonic())
        if not by_request:
            victim.launch()
            with full(disk):
                eventually(lambda: victim.process.poll() is not None or is_ready(victim), START_SECONDS)
                victim.kill()
            self._note_giving_up(victim)

    def _note_giving_up(self, victim):
        """It must name the cause, unless it was we who ended it."""
        status = victim.process.returncode
        if status != -signal.SIGKILL and not (status == 1 and "is full, or failing" in last_words(victim)):
            self._cluster.note_crash(victim)
        victim.process = None

    def _lose_redis(self, seconds):
        since = time.time()
        self._redis.kill()
        time.sleep(seconds)
        self._redis.start()
        self.without_redis.append((since, time.time()))

    def _upset(self, mood, seconds):
        self._provider.mood = mood
        time.sleep(seconds)
        self._provider.mood = None


def _verifies(worker):
    with suppress(httpx.TransportError):
        return worker.http.post("/vitto-api/verify", json={}).json().get("ok")
    return False
