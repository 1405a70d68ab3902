"""Two workers' throttles on a real Redis, and without it."""

import asyncio
import time

import pytest

from tests import services
from vitto.adapters import throttle
from vitto.adapters.throttle import Throttle
from vitto.streams.ports import free_port_pair


@pytest.fixture
def port():
    return free_port_pair()


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def worker(port, run):
    made = []

    def make(name="ours", **limits):
        made.append(Throttle(lambda: time.time_ns() // 10**6, url=f"redis://127.0.0.1:{port}", name=name, **limits))
        return made[-1]

    yield make
    for each in made:
        run(each.aclose())


async def turns(*workers, tokens=100):
    """How many of ten calls by each worker start. The others wait for the next minute."""
    calls = [asyncio.create_task(each.turn("judge", tokens)) for each in workers for _ in range(10)]
    done, waiting = await asyncio.wait(calls, timeout=3)
    for call in waiting:
        call.cancel()
    return sum(call.result() for call in done)


def test_workers_share_the_requests_of_a_minute(port, worker, run):
    with services.redis(port):
        assert run(turns(worker(rpm=6), worker(rpm=6))) == 6
        assert run(worker("another installation", rpm=6).turn("judge", 100))
        assert run(worker(rpm=6).turn("another model", 100))


def test_workers_share_the_tokens_of_a_minute(port, worker, run):
    with services.redis(port):
        assert run(turns(worker(tpm=5000), worker(tpm=5000), tokens=1000)) == 5


def test_a_cooldown_that_one_worker_is_told_holds_for_all(port, worker, run):
    with services.redis(port):
        told, other = worker(), worker()
        run(told.cool("judge", 60_000))
        assert (run(other.turn("judge", 1)), other.cools("judge")) == (False, True)
        assert run(other.turn("another model", 1))


def test_without_redis_each_keeps_its_own_limit_and_shares_again_when_it_is_back(
    port, worker, run, monkeypatch, caplog
):
    monkeypatch.setattr(throttle, "_REST_SECONDS", 0)
    first, second = worker(rpm=4), worker(rpm=4)
    with services.redis(port):
        assert run(first.turn("judge", 1))
    assert run(turns(first, second)) == 3 + 4
    assert caplog.text.count("Redis is away") == 2
    with services.redis(port):
        run(first.cool("next", 60_000))
        assert not run(second.turn("next", 1))
