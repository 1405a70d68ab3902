"""Spends the share of the budget that is kept for people, from all workers at once, so that the run meets its end."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.chaos.callers import TRAINING

_AT_ONCE = 4  # on each worker
_LONGEST = 64_000
_PATIENCE_SECONDS = 120


def spend_the_rest(workers, is_overdrawn):
    """Returns once the smallest call is refused. A model of its own has a rate limit of its own."""
    deadline = time.monotonic() + _PATIENCE_SECONDS

    def spend(worker):
        length = _LONGEST
        while length and time.monotonic() < deadline and not is_overdrawn():
            request = {"prompt": "Say it.", "output": "word " * (length // 5), "model": "grader"}
            response = worker.http.post(f"{TRAINING}/grade", json=request)
            if response.status_code == 429:
                length //= 8
            elif not response.is_success:
                time.sleep(0.2)

    with ThreadPoolExecutor(_AT_ONCE * len(workers)) as threads:
        list(threads.map(spend, workers * _AT_ONCE))
    spend(workers[0])  # the grants that were open at the same time may have left some room
