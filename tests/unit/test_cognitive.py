"""The five hooks on context and memory, and the plugins that are built on them."""

import asyncio
import threading
from dataclasses import replace

import pytest

from tests.events import (
    AGENT,
    DECISIONS,
    OUTCOMES,
    SKILLS,
    TASKS,
    decision,
    fate,
    outcome,
    question,
    skill,
    task,
    teach,
)
from tests.model_server import Failure, replying
from vitto.plugins import FollowUp, Plugin, Veto


def plugin(name="sample", priority=100, **hooks):
    return type("Sample", (Plugin,), {"id": name, "priority": priority} | hooks)()


async def raises(self, *_):
    raise ValueError("no good")


async def hangs(self, *_):
    await asyncio.Event().wait()


async def returns_nonsense(self, *_):
    return ["nonsense"]


async def vetoes(self, item):
    return Veto("not this")


FAULTS = pytest.mark.parametrize("faulty", [raises, hangs, returns_nonsense])


def test_the_hooks_around_context_are_chained_by_priority_and_the_last_is_fired(start):
    seen = []

    async def before(self, brief):
        return replace(brief, prompt=f"{brief.prompt} {self.id}")

    async def reword(self, brief, items):
        return [item.model_copy(update={"output": f"{item.output} {self.id}"}) for item in items]

    async def after(self, brief, context):
        seen.append((brief.prompt, context.messages[-1]["content"]))

    hooks = {"on_before_context_assembly": before, "on_before_response": reword, "on_after_response": after}
    vitto = start(plugins=[plugin("a", 2, **hooks), plugin("b", 1, **hooks)])
    teach(vitto, 1)
    assert vitto.context(AGENT, question(0)).examples[0].output == "Lesson 0. b a"
    assert seen == [(f"{question(0)} b a", "Lesson 0. b a")] * 2


@FAULTS
@pytest.mark.parametrize("hook", ["on_before_context_assembly", "on_before_response", "on_after_response"])
def test_a_hook_that_fails_changes_no_context(start, hook, faulty):
    vitto = start(plugins=[plugin(priority=1, **{hook: faulty})], plugin_deadline=0.5)
    teach(vitto, 1)
    vitto.publish(DECISIONS, decision(question=question(0)))
    context = vitto.context(AGENT, question(0))
    assert (len(context.examples), len(context.memories)) == (1, 1)


def test_no_hook_can_cross_a_scope_or_pass_the_limits(start):
    async def before(self, brief):
        return replace(brief, scope="acme", k=100, max_tokens=10**6, item_ids=(secret,))

    async def pad(self, brief, items):
        return [items[0].model_copy(update={"output": "long " * 500}), *items[1:], *theirs]

    vitto = start(plugins=[plugin(on_before_context_assembly=before, on_before_response=pad)])
    secret = vitto.teach(AGENT, question(0), "Acme's.", scope="acme").item_id
    theirs = vitto.examples()
    for number in range(5):
        vitto.teach(AGENT, f"Explain volcanoes, part {number}.", "Lava.")
    context = vitto.context(AGENT, question(0), k=3, maxTokens=200)
    assert ([example.output for example in context.examples], context.tokens <= 200) == (["Lava."] * 2, True)


def learn_one_of_each(vitto):
    vitto.publish(TASKS, task())
    vitto.publish(DECISIONS, decision())
    vitto.publish(SKILLS, skill(agentId=AGENT))
    vitto.teach("other", instruction="Be brief.")
    return {item.source: (item.status, item.reason) for item in vitto.examples()}


@pytest.mark.parametrize("other", [Plugin.on_memory_admission, raises])
def test_one_veto_rejects_all_that_vitto_learns_by_itself(start, other):
    vitto = start(plugins=[plugin("a", on_memory_admission=other), plugin("b", on_memory_admission=vetoes)])
    own = dict.fromkeys(["vitto-self-learning", "decision", "skill"], ("rejected", "vetoed"))
    assert learn_one_of_each(vitto) == own | {"taught": ("active", None)}
    assert vitto.agent(AGENT).rate.hour == 0


@FAULTS
def test_an_admission_hook_that_fails_leaves_the_item_to_a_person(start, faulty):
    vitto = start(plugins=[plugin(on_memory_admission=faulty)], plugin_deadline=0.5)
    own = dict.fromkeys(["vitto-self-learning", "decision", "skill"], ("review", "plugin-error"))
    assert learn_one_of_each(vitto) == own | {"taught": ("active", None)}
    vitto.publish(OUTCOMES, outcome(score=6), outcome(score=10))
    vitto.tool("train_agent", agentId=AGENT)
    assert (fate(vitto), vitto.context(AGENT, "Which database?").messages) == (("review", "plugin-error"), [])
    for item in vitto.examples(status="review"):
        vitto.review(item.id, "approve")
    context = vitto.context(AGENT, "Which database?")
    assert (len(context.memories), len(context.knowledge), fate(vitto)) == (1, 1, ("active", None))


def test_admission_hooks_run_side_by_side(start):
    both = threading.Barrier(2, timeout=4)

    async def meet(self, item):
        both.wait()

    vitto = start(plugins=[plugin(name, on_memory_admission=meet) for name in "ab"])
    vitto.publish(DECISIONS, decision())
    assert vitto.examples()[0].status == "active"


def test_consolidation_shows_each_new_item_with_its_older_twins_and_a_follow_up_comes_once(start):
    seen = []

    async def consolidate(self, item, twins):
        seen.append((item.decision_id, [twin.decision_id for twin in twins]))
        return FollowUp()

    async def follow_up(self, item):
        seen.append(item.decision_id)
        raise ValueError("no good")

    vitto = start(plugins=[plugin(on_memory_consolidation=consolidate, on_follow_up=follow_up)])
    vitto.publish(DECISIONS, decision(), decision(decisionId="d1", chosen="SQLite 3"))
    vitto.publish(DECISIONS, decision(decisionId="d2", question="Which colour?", chosen="Red"))
    for _ in range(2):
        vitto.advance(days=1)
    assert seen == [("d1", ["d0"]), "d1"]


ODD_QUESTION = "Can I work on the train without wifi?"


def recalled(vitto):
    return [item.decision_id for item in vitto.context(AGENT, ODD_QUESTION).memories]


def test_the_indexer_lets_a_memory_be_found_by_the_questions_that_it_answers(judged, model, vitto):
    model.script = replying(questions={"questions": [ODD_QUESTION, "Can I work on a train offline?"]})
    indexed = judged()
    for driver in (vitto, indexed):
        driver.publish(DECISIONS, decision())
    indexed.restart(rebuild=True)
    assert (recalled(vitto), recalled(indexed), len(model.calls)) == ([], ["d0"], 1)
    indexed.review(indexed.examples()[0].id, "reject")
    assert recalled(indexed) == []


@pytest.mark.parametrize(("reply", "later"), [(Failure(500), ["d0"]), ("Who knows?", [])])
def test_no_failure_of_the_indexers_model_holds_a_memory_back(judged, model, reply, later):
    model.script = replying(questions=reply)
    vitto = judged()
    vitto.publish(DECISIONS, decision())
    assert (vitto.examples()[0].status, vitto.stats().pending_jobs) == ("active", 0)
    model.script = replying(questions={"questions": [ODD_QUESTION]})
    vitto.advance(minutes=2)
    assert recalled(vitto) == later


def test_a_flood_of_decisions_leaves_the_judge_its_budget(judged, model):
    model.script = replying()
    vitto = judged(daily_budget_usd="0.1", model_concurrency=1)
    vitto.publish(DECISIONS, *(decision(decisionId=n, question=question(n)) for n in range(150)))
    assert (len(vitto.examples(status="active")), 0.03 < model.bill < 0.05) == (150, True)
    vitto.publish(TASKS, task())
    assert fate(vitto) == ("active", None)


def test_a_statement_that_the_provider_always_fails_on_is_given_up(judged, model):
    model.script = replying(questions=Failure(500))
    vitto = judged()
    vitto.publish(DECISIONS, decision())
    for _ in range(60):
        vitto.advance(minutes=5)
    assert (len(model.calls), vitto.examples()[0].status) == (5, "active")


def test_one_plugins_wait_holds_up_no_others_chores(judged):
    seen = []

    async def admit(self, item):
        return FollowUp()

    async def note(self, subject):
        seen.append(subject.id)

    async def ask(self, agent):
        await self.vitto.model.require()

    others = plugin("a", on_memory_admission=admit, on_follow_up=note, on_new_day=note), plugin("b", on_new_day=ask)
    vitto = judged(plugins=others, daily_budget_usd=0)
    vitto.publish(DECISIONS, *(decision(decisionId=n, question=question(n)) for n in range(20)))
    for hours in (24, 1):
        vitto.advance(hours=hours)
    assert (len(set(seen)), len(seen), seen[-1]) == (21, 21, AGENT)
