import asyncio

import pytest

from vitto.agents.decisions import at_once
from vitto.operations import precedence
from vitto.operations.precedence import Precedence
from vitto.schemas.commands import Tidy
from vitto.schemas.inbox import Arrivals


def test_a_stream_waits_until_the_last_request_is_answered(monkeypatch):
    monkeypatch.setattr(precedence, "LONGEST_WAIT", 60)
    road, order = Precedence(), []

    async def request(turns):
        with road.taken():
            for _ in range(turns):
                await asyncio.sleep(0)
        order.append(turns)

    async def stream():
        await road.give_way()
        order.append("stream")

    async def together():
        await asyncio.gather(stream(), request(5), request(20))

    asyncio.run(together())
    assert order == [5, 20, "stream"]


def test_requests_that_never_let_up_do_not_stop_a_stream():
    async def steps():
        with (road := Precedence()).taken():
            return [await road.give_way() for _ in range(3)]

    assert len(asyncio.run(asyncio.wait_for(steps(), 30))) == 3


def test_a_trifle_does_not_wait(monkeypatch):
    monkeypatch.setattr(precedence, "LONGEST_WAIT", 600)
    with (road := Precedence()).taken(), pytest.raises(StopIteration):
        road.give_way(1000).send(None)


def test_it_is_in_demand_for_a_while_after_a_request(monkeypatch):
    road = Precedence()
    assert not road.is_in_demand
    with road.taken():
        pass
    assert road.is_in_demand
    monkeypatch.setattr(precedence, "_LATELY", 0)
    assert not road.is_in_demand


@pytest.mark.parametrize(("most_events", "entries"), [(1, 1), (4, 3), (6, 4)])
def test_a_commit_keeps_to_a_number_of_events_but_takes_at_least_one_entry(most_events, entries):
    two = Arrivals("task.completed", 0, [None, None])
    assert at_once([two, Tidy("sql"), two, two], most_events) == entries
