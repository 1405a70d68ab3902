"""Events on their way to Vitto. A thread sends them, so reporting never waits."""

import logging
import random
import threading
from collections import deque

import httpx

from vitto.client.connection import cause

MOST_WAITING_BYTES = 64 << 20

_BATCH, _BATCH_BYTES = 500, 4 << 20
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 15
_SECONDS = 35  # the server itself waits 30 for Kafka
_HOPELESS = (400, 413, 422)

logger = logging.getLogger("vitto.client")


class Reports:
    """Sending again is safe, since an event counts once."""

    def __init__(self, http: httpx.Client, most_waiting: int) -> None:
        self.lost = 0
        self._http, self._most = http, most_waiting
        self._waiting, self._bytes = deque[tuple[str, bytes]](), 0
        self._changed, self._hurry = threading.Condition(), threading.Event()
        self._is_closed = self._is_overflowing = False
        threading.Thread(target=self._deliver, name="vitto-reports", daemon=True).start()

    def add(self, topic: str, event: bytes) -> None:
        with self._changed:
            has_room = len(self._waiting) < self._most and self._bytes + len(event) <= MOST_WAITING_BYTES
            if has_room and not self._is_closed:
                self._waiting.append((topic, event))
                self._bytes, self._is_overflowing = self._bytes + len(event), False
                self._changed.notify_all()
                return
            self.lost += 1
            if not self._is_overflowing:
                logger.error("Reports are dropped: the %s.", "client is closed" if has_room else "queue is full")
            self._is_overflowing = True

    def flush(self, seconds: float) -> bool:
        self._hurry.set()
        with self._changed:
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def close(self, seconds: float) -> None:
        if self._is_closed:
            return
        self.flush(seconds)
        with self._changed:
            if self._waiting:
                logger.error("%d reports were lost, because Vitto did not take them in time.", len(self._waiting))
            self._is_closed, self.lost = True, self.lost + len(self._waiting)
            self._changed.notify_all()
        self._hurry.set()

    def _deliver(self) -> None:
        pause = 0.0
        while batch := self._next_batch():
            try:
                self._send(batch[0][0], [event for _, event in batch])
            except Exception as error:  # this thread must outlive whatever answers at the URL
                if not (pause or self._is_closed):
                    logger.warning("Reports to Vitto will be sent again: %s", cause(error))
                pause = min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
                if self._hurry.wait(pause * random.uniform(0.5, 1)):
                    self._hurry.clear()
                    pause = _FIRST_PAUSE / 2
                continue
            pause = 0
            with self._changed:
                self._bytes -= sum(len(self._waiting.popleft()[1]) for _ in batch)
                self._changed.notify_all()

    def _next_batch(self) -> list[tuple[str, bytes]]:
        """The oldest event, and the next of its topic. They stay in the queue until they are sent."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if self._is_closed:
                return []
            batch, size, others = list[tuple[str, bytes]](), 0, list[tuple[str, bytes]]()
            for _ in range(min(len(self._waiting), _BATCH)):
                report = self._waiting.popleft()
                fits = not batch or (report[0] == batch[0][0] and size + len(report[1]) <= _BATCH_BYTES)
                (batch if fits else others).append(report)
                size += len(report[1]) * fits
            self._waiting.extendleft(reversed(batch + others))
            return batch

    def _send(self, topic: str, events: list[bytes]) -> None:
        response = self._http.post(f"/vitto-api/events/{topic}", content=b"\n".join(events), timeout=_SECONDS)
        if response.status_code == httpx.codes.REQUEST_ENTITY_TOO_LARGE and len(events) > 1:  # a proxy's limit
            self._send(topic, events[: len(events) // 2])
            self._send(topic, events[len(events) // 2 :])
            return
        try:
            errors = [rejection["error"] for rejection in response.raise_for_status().json()["rejected"]]
        except httpx.HTTPStatusError as error:
            if response.status_code not in _HOPELESS:
                raise
            errors = [cause(error)] * len(events)
        with self._changed:
            self.lost += len(errors)
        for text in dict.fromkeys(errors):
            logger.error("Vitto refused a report to %s: %s", topic, text)
