"""A plugin that keeps failing is paused, and its dead letters can be sent to it again."""

import threading

import pytest

from tests.events import AGENT, DECISIONS, NO_LIMITS, TASKS, decision, fate, numbers, task, tasks
from vitto.errors import NotFoundError, PluginError, SetupError, TimedOutError
from vitto.plugins import Learn, Plugin, Remember, Skip, Strict, tool
from vitto.schemas.requests import LetterQuery


class Fragile(Plugin):
    id, priority = "fragile", 1

    def __init__(self, proposal=None):
        self.broken, self.proposal, self.seen = True, proposal, []

    async def on_task_completed(self, event, agent):
        self.seen.append(event)
        if self.broken:
            raise ValueError("no good")
        return self.proposal

    on_decision_logged = on_task_completed


def status(vitto, plugin_id="fragile"):
    return next((p.status, p.dead_letters) for p in vitto.stats().plugins if p.id == plugin_id)


def letters(vitto):
    return vitto.run(vitto.operations.letters.page(LetterQuery())).items


def test_twenty_failures_in_a_row_pause_it_for_longer_each_time(start):
    plugin = Fragile()
    vitto = start(plugins=[plugin], policy=NO_LIMITS)
    vitto.publish(TASKS, *tasks(19))
    assert status(vitto) == ("running", 19)
    vitto.publish(TASKS, task(19))
    vitto.publish(TASKS, task(20))
    assert (status(vitto), len(plugin.seen), len(numbers(vitto))) == (("paused", 21), 20, 21)
    assert any("fragile is paused" in notice for notice in vitto.stats().learning.notices)
    vitto.advance(seconds=60)
    vitto.publish(TASKS, task(21))
    vitto.advance(seconds=119)
    assert (status(vitto), len(plugin.seen)) == (("paused", 22), 21)
    plugin.broken = False
    vitto.advance(seconds=1)
    vitto.publish(TASKS, task(22))
    assert status(vitto) == ("running", 22)


def test_a_plugin_that_blocks_its_thread_is_cut_off_and_paused(start):
    release = threading.Event()

    class Blocker(Plugin):
        id = "blocker"

        async def on_task_completed(self, task, agent):
            release.wait(60)

    vitto = start(plugins=[Blocker()], plugin_deadline=0.5)
    for number in range(4):
        vitto.publish(TASKS, task(number))
    release.set()
    assert (numbers(vitto), status(vitto, "blocker")) == ([0, 1, 2, 3], ("paused", 4))


def test_letters_go_again_to_that_plugin_alone_and_once(start):
    plugin, bystander = Fragile(), Fragile()
    bystander.id, bystander.broken = "bystander", False
    vitto = start(plugins=[plugin, bystander])
    long = task(30, output="word " * 3000)
    vitto.publish(TASKS, *tasks(25), long, b"broken")
    vitto.restart(rebuild=True)
    assert dict(vitto.resend("fragile")) == {"delivered": 0, "failed": 26, "expired": 0}
    plugin.broken, plugin.seen = False, []
    assert [vitto.resend("fragile").delivered for _ in range(2)] == [26, 0]
    assert (len(plugin.seen), plugin.seen[-1].output, len(bystander.seen)) == (26, long["output"], 26)
    assert (status(vitto), [letter.plugin for letter in letters(vitto)]) == (("running", 0), [None])
    assert vitto.stats().events.received == 26


@pytest.mark.parametrize(
    ("priority", "fields", "proposal", "expected"),
    [
        (1, {}, Skip("empty"), ("retired", "empty")),
        (101, {}, Skip("empty"), ("active", None)),
        (1, {"type": "training-eval"}, Learn(), ("active", None)),
        (1, {"success": False}, Learn(), ("skipped", "failed")),
    ],
)
def test_a_late_proposal_counts_if_it_would_have_then(start, priority, fields, proposal, expected):
    plugin = Fragile(proposal)
    plugin.priority = priority
    vitto = start(plugins=[plugin])
    vitto.publish(TASKS, task(**fields))
    plugin.broken = False
    vitto.resend("fragile")
    assert fate(vitto) == expected


def test_a_late_proposal_for_a_decision_counts_too(start):
    plugin = Fragile(Remember("Ask ann@example.com."))
    vitto = start(plugins=[plugin])
    vitto.publish(DECISIONS, decision(agentId="vitto-super-agent"), decision(confidence=1))
    vitto.publish("outcome.reported", {"agentId": AGENT, "decisionId": "d0", "success": True})
    plugin.broken = False
    vitto.resend("fragile")
    assert [item.content for item in vitto.examples(status="active")] == ["Ask [EMAIL]."] * 2


def test_a_letter_whose_event_is_gone_stays_until_it_expires(start):
    vitto = start(plugins=[Fragile()])
    vitto.publish(TASKS, task())
    vitto.expire_tasks()
    assert (vitto.resend("fragile").expired, len(letters(vitto))) == (1, 1)
    with pytest.raises(NotFoundError, match="fragile"):
        vitto.resend("fragil")
    vitto.advance(days=31)
    vitto.configure(AGENT)
    assert letters(vitto) == []


def test_a_plugin_that_cannot_start_is_paused_and_started_later(start):
    calls = []

    class Late(Fragile):
        async def on_init(self):
            calls.append("init")
            if self.broken:
                raise ConnectionError("the database")

        async def on_destroy(self):
            calls.append("destroy")

    plugin = Late()
    vitto = start(plugins=[plugin])
    vitto.publish(TASKS, task())
    assert (numbers(vitto), plugin.seen, "the database" in letters(vitto)[0].error) == ([0], [], True)
    plugin.broken = False
    assert vitto.resend("fragile").delivered == 1
    vitto.restart()
    assert calls == ["init", "init", "destroy", "init"]


def test_an_event_hook_may_read_but_not_write(start):
    class Writer(Plugin):
        id = "writer"

        async def on_task_completed(self, task, agent):
            assert await self.vitto.read.agents() == []
            await self.vitto.write.announce("introspection.seen", agent.id)

    vitto = start(plugins=[Writer()])
    vitto.publish(TASKS, task())
    assert "may only read" in letters(vitto)[0].error


class Wish(Strict):
    what: str


class Toolbox(Plugin):
    id = "toolbox"

    @tool(seconds=1)
    async def grant(self, wish: Wish) -> None:
        if wish.what == "time":
            threading.Event().wait(1.5)
        elif wish.what == "junk":
            await self.vitto.write.file("notes", 7, {}, None)
        raise KeyError(wish.what)


@pytest.mark.parametrize(
    ("what", "error", "cause"),
    [("gold", PluginError, "toolbox.*gold"), ("time", TimedOutError, "within 1 s"), ("junk", Exception, "wrong type")],
)
def test_a_tools_failure_is_its_callers_alone(start, what, error, cause):
    vitto = start(plugins=[Toolbox()])
    with pytest.raises(error, match=cause):
        vitto.tool("grant", what=what)
    vitto.publish(TASKS, task())
    assert (numbers(vitto), status(vitto, "toolbox")) == ([0], ("running", 0))


def test_a_wrong_tool_is_refused_at_the_start(start):
    async def teach_agent(self, wish: Wish): ...

    async def untyped(self, wish): ...

    for method, cause in [(teach_agent, "Two tools"), (untyped, "pydantic model")]:
        with pytest.raises(SetupError, match=cause):
            start(plugins=[type("Sample", (Plugin,), {"id": "sample", method.__name__: tool()(method)})()])
