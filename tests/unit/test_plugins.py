import asyncio
from contextlib import suppress

import pytest

from tests.events import AGENT, DECISIONS, OUTCOMES, SKILLS, TASKS, decision, fate, numbers, outcome, skill, task, tasks
from vitto.errors import SetupError
from vitto.plugins import Learn, Plugin, Skip
from vitto.plugins.answers import Call
from vitto.plugins.runner import Runner


def plugin(hook=None, **attributes):
    hooks = {"on_task_completed": hook} if hook else {}
    return type("Sample", (Plugin,), {"id": "sample", "priority": 1} | hooks | attributes)()


def proposing(proposal, **attributes):
    async def hook(self, task, agent):
        return proposal

    return plugin(hook, **attributes)


def raising(error):
    async def hook(self, task, agent):
        raise error

    return plugin(hook)


class UnprintableError(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize(
    ("plugins", "reason"),
    [
        ([proposing(Skip("empty"))], "empty"),
        ([proposing(Skip("empty"), priority=101)], None),
        ([proposing(None)], None),
        ([proposing(Skip("empty"), id="a", priority=2), proposing(Skip("failed"), id="b")], "failed"),
        ([proposing(Skip("empty"), id="b"), proposing(Skip("failed"), id="a")], "failed"),
    ],
)
def test_the_first_proposal_by_priority_and_id_holds(start, plugins, reason):
    vitto = start(plugins=plugins)
    vitto.publish(TASKS, task())
    assert fate(vitto) == ("skipped" if reason else "active", reason)
    assert vitto.dead_letters == []


def test_a_plugin_can_overrule_a_filter_but_not_the_rules(start):
    vitto = start(plugins=[proposing(Learn())], policy={"perHour": 1})
    vitto.configure("writer", selfLearningEnabled=False)
    overruled = task(0, type="training-eval")
    refused = task(1, success=False), task(2, score=2), task(3, status="failed"), task(4), task(5, agentId="writer")
    vitto.publish(TASKS, overruled, *refused)
    assert numbers(vitto) == [0]
    assert [fate(vitto, number)[1] for number in range(1, 5)] == ["failed", "low-score", "not-completed", "rate"]


def test_a_plugin_sees_each_event_once_with_the_outcome_that_holds(start):
    seen = []

    async def note(self, event, agent):
        seen.append((event, agent))

    vitto = start(plugins=[plugin(note, on_decision_logged=note, on_skill_extracted=note)], policy={"perDay": 7})
    vitto.publish(OUTCOMES, outcome(score=8))
    for topic, event in [(TASKS, task(score=None)), (DECISIONS, decision()), (SKILLS, skill())] * 2:
        vitto.publish(topic, event)
    (the_task, agent), (the_decision, _), (the_skill, _) = seen
    assert (the_task.outcome.score, the_decision.chosen, the_skill.name) == (8, "SQLite", "Rebasing")
    assert (agent.id, agent.policy.per_day, agent.self_learning) == (AGENT, 7, True)


def test_a_plugin_can_change_neither_the_event_nor_the_policy(start):
    async def meddle(self, task, agent):
        if task.task_id == "t0":
            task.text.output = "Changed."
        agent.policy.per_hour = 0

    vitto = start(plugins=[plugin(meddle)])
    vitto.publish(TASKS, *tasks(2))
    assert {item.output for item in vitto.examples(status="active")} == {"Answer 0.", "Answer 1."}
    assert len(vitto.dead_letters) == 2


@pytest.mark.parametrize(
    ("faulty", "cause"),
    [
        (raising(ValueError("no good")), "ValueError: no good"),
        (raising(TimeoutError("the database")), "TimeoutError: the database"),
        (raising(ValueError("half an emoji \ud83d")), "half an emoji"),
        (raising(UnprintableError()), "UnprintableError"),
        (raising(asyncio.CancelledError()), "CancelledError"),
        (raising(SystemExit(1)), "SystemExit"),
        (proposing("learn"), "'learn'"),
        (proposing(Learn), "must return"),
        (proposing(Skip("boring")), "boring"),
        (proposing(Skip(["empty"])), "must return"),
    ],
)
def test_a_plugins_fault_is_a_dead_letter_under_its_name_and_stops_nobody(start, faulty, cause):
    vitto = start(plugins=[faulty])
    vitto.publish(TASKS, *tasks(2))
    assert numbers(vitto) == [0, 1]
    assert [(letter.plugin, letter.topic, letter.offset) for letter in vitto.dead_letters] == [
        ("sample", TASKS, 0),
        ("sample", TASKS, 1),
    ]
    assert cause in vitto.dead_letters[0].error
    assert "Answer 0." in vitto.dead_letters[0].record


@pytest.mark.parametrize("swallowed", [(), (asyncio.CancelledError,)], ids=["plainly", "ignoring the deadline"])
def test_a_plugin_that_hangs_is_cut_off_and_keeps_the_answers_that_it_gave(start, swallowed):
    asked = []

    async def hang(self, task, agent):
        asked.append(task.task_id)
        if task.task_id == "t1":
            with suppress(*swallowed):
                await asyncio.Event().wait()
        return Skip("empty")

    vitto = start(plugins=[plugin(hang)], plugin_deadline=0.5)
    vitto.publish(TASKS, *tasks(3))
    assert (asked, numbers(vitto)) == (["t0", "t1"], [1, 2])
    assert [(letter.plugin, letter.offset) for letter in vitto.dead_letters] == [("sample", 1), ("sample", 2)]
    assert "did not answer" in vitto.dead_letters[0].error


def test_a_worker_that_stops_is_not_taken_for_a_plugins_fault():
    async def hang(self, task, agent):
        await asyncio.Event().wait()

    async def stop_meanwhile():
        consulting = asyncio.create_task(
            Runner(plugin(hang), int, 5).consult([Call("on_task_completed", (0, 0))], "stream")
        )
        await asyncio.sleep(0)
        consulting.cancel()
        await consulting

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(stop_meanwhile())


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (plugin(on_task_complete=Plugin.on_task_completed), "on_task_complete is no hook.*on_task_completed"),
        (plugin(lambda self, task, agent: None), "async def"),
        (plugin(id=None), "no id"),
        (plugin(id="self-learning"), "Two plugins"),
        (plugin(priority="high"), "priority"),
        (type(plugin()), r"Sample\(\)"),
    ],
)
def test_a_wrong_plugin_is_refused_at_the_start(start, wrong, cause):
    with pytest.raises(SetupError, match=cause):
        start(plugins=[wrong])
