"""Past a stated limit comes a clear refusal, and all within it goes on."""

import json

import pytest

from tests.events import TASKS, task
from vitto.errors import InvalidError, TooLargeError
from vitto.formats import json_text


def test_an_agent_too_many_is_refused_on_every_way_in(start):
    vitto = start(max_agents=2)
    vitto.publish(TASKS, *(task(agentId=name) for name in "abc"), task(1, agentId="a"))
    assert (vitto.stats().agents, vitto.agent("a").tasks) == (2, 2)
    assert ["VITTO_MAX_AGENTS" in letter.error for letter in vitto.dead_letters] == [True]

    published, _ = vitto.run(
        vitto.operations.publish(TASKS, [json.dumps(task(2, agentId=name)).encode() for name in "ad"])
    )
    assert (published.accepted, published.rejected[0].index) == (1, 1)
    lesson = {"prompt": "Hi.", "output": "Hello."}
    for way in (
        lambda: vitto.teach("d", **lesson),
        lambda: vitto.configure("d"),
        lambda: vitto.import_items("d", lesson),
    ):
        with pytest.raises(TooLargeError, match="VITTO_MAX_AGENTS"):
            way()


def test_deleting_an_agent_makes_room(start):
    vitto = start(max_agents=1)
    vitto.publish(TASKS, task(agentId="a"))
    vitto.delete("a")
    vitto.advance(minutes=1)
    vitto.publish(TASKS, task(agentId="b"))
    assert vitto.agent("b").tasks == 1


def test_a_scope_too_many_is_refused_also_after_a_restart(start):
    vitto = start(max_scopes=2)
    vitto.publish(TASKS, task(scope="a"), task(scope="b"))
    vitto.restart()
    vitto.publish(TASKS, task(1, scope="c"), task(1, scope="a"), task(1), task(scope="c", agentId="other"))
    assert ["VITTO_MAX_SCOPES" in letter.error for letter in vitto.dead_letters] == [True]
    assert vitto.stats().events.received == 5


@pytest.mark.parametrize(
    "body",
    [b"{}\n" * 100_001, b"[" + b"0," * 100_000 + b"0]", b"\n" * 3_000_000 + b"{}", b"[[" + b"{}," * 2_000_000 + b"0]]"],
    ids=["lines", "elements", "blank lines", "objects"],
)
def test_a_body_of_too_many_parts_is_refused_whole(body):
    with pytest.raises(TooLargeError, match="several requests"):
        json_text.split(body)


def test_json_may_nest_two_hundred_deep():
    assert json_text.load(b"[" * 200 + b"]" * 199 + b",[]]")
    for depth in (201, 5000):
        with pytest.raises(InvalidError, match="200 levels"):
            json_text.load(b"[" * depth + b"]" * depth)
