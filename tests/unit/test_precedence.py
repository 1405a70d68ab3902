import asyncio

from vitto.operations import precedence
from vitto.operations.precedence import Precedence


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
