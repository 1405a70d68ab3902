import json

import pytest

from tests.events import (
    AGENT,
    DECISIONS,
    NO_CAPS,
    NO_LIMITS,
    OUTCOMES,
    SKILLS,
    TASKS,
    answers,
    asking,
    decision,
    fate,
    item_id,
    numbers,
    outcome,
    outputs,
    question,
    report,
    skill,
    task,
    tasks,
    teach,
)
from tests.model_server import Failure, as_marked, grades
from vitto.agents.replay.switching import Switching
from vitto.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from vitto.plugins import Lesson, Plugin, Remember, Skip, Veto
from vitto.schemas.requests import BulkReviewRequest, EraseRequest, PageQuery, ReviewRequest


def counts(replay):
    assert replay.status in ("done", "rolled-back"), replay.notices
    return replay.added, replay.removed, replay.review


def graded(vitto):
    vitto.publish(TASKS, *(task(number, score=score) for number, score in enumerate([10, 9, 8, 7, 6, 3])))


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs a coroutine function between the staging of an agent's changes and its switch."""

    def arrange(work):
        switch, left = Switching._switch, [work]

        async def after_work(*arguments):
            if left:
                await left.pop()()
            await switch(*arguments)

        monkeypatch.setattr(Switching, "_switch", after_work)

    return arrange


class Picky(Plugin):
    id, priority, isolated = "picky", 1, False
    skipped = vetoed = reworded = "nothing"

    async def on_task_completed(self, task, agent):
        if self.skipped == "crash":
            raise RuntimeError("broken")
        return Skip("vetoed") if self.skipped in task.prompt else None

    async def on_decision_logged(self, decision, agent):
        if self.reworded in decision.question:
            return Remember(f"We use {decision.chosen}.")
        return Skip("vetoed") if self.skipped in decision.question else None

    async def on_memory_admission(self, item):
        return Veto("no") if self.vetoed in (item.prompt or item.content) else None


def test_a_preview_changes_nothing_and_two_agree_exactly(vitto):
    graded(vitto)
    vitto.publish(TASKS, *tasks(40, 10), *asking("bank card", 6, 100))
    before = answers(vitto)
    first = vitto.replay(policy={"acceptScore": 9, "reviewScore": 8, "starterAllowance": 20})
    assert answers(vitto) == before
    vitto.restart(rebuild=True)
    second = vitto.replay(policy={"acceptScore": 9, "reviewScore": 8, "starterAllowance": 20})
    assert first.model_dump(exclude={"replay_id"}) == second.model_dump(exclude={"replay_id"})
    assert min(counts(first)) > 0


def test_a_stricter_policy_rules_out_what_is_served_and_becomes_the_agents(vitto):
    graded(vitto)
    policy = {"acceptScore": 9, "reviewScore": 8}
    preview, applied = vitto.replay(policy=policy), vitto.replay(policy=policy, apply=True)
    assert counts(preview) == counts(applied) == (0, 1, 1)
    assert preview.changes == applied.changes
    assert (numbers(vitto), numbers(vitto, "review"), fate(vitto, 3)) == ([0, 1], [2], ("retired", "low-score"))
    assert vitto.agent(AGENT).policy.accept_score == 9


def test_a_looser_policy_learns_what_was_refused(vitto):
    graded(vitto)
    assert counts(vitto.replay(policy={"acceptScore": 3, "reviewScore": 2}, apply=True)) == (2, 0, 0)
    assert (numbers(vitto), fate(vitto, 5)) == (list(range(6)), ("active", None))
    assert outputs(vitto, question(5))[0] == "Answer 5."


def test_a_backfill_is_learned_from_whatever_the_rates_and_within_the_caps(start):
    vitto = start(policy={"perHour": 2, "poolSize": 0})
    teach(vitto, 35, 30)
    vitto.publish(TASKS, *tasks(25), task(25, success=False))
    report(vitto, 24, success=False)
    assert counts(vitto.replay(policy={"poolSize": 100}, apply=True)) == (13, 0, 0)
    assert (vitto.agent(AGENT).corpus.self_learned, vitto.agent(AGENT).rate.hour) == (15, 2)
    assert counts(vitto.replay(policy=NO_CAPS, apply=True)) == (9, 0, 0)
    assert numbers(vitto) == list(range(24))


def test_what_is_served_stays_unless_something_is_clearly_better(start):
    vitto = start(policy={"starterAllowance": 3, "perHour": 3, "maxTopicShare": 1})
    vitto.publish(TASKS, task(0), task(1), task(2, score=7))
    vitto.publish(TASKS, *tasks(10, 10, score=7))
    assert counts(vitto.replay()) == (0, 0, 0)
    vitto.publish(TASKS, *asking("bank card", 6, 100, score=7))
    assert counts(vitto.replay(apply=True)) == (1, 1, 0)
    assert (numbers(vitto)[:2], fate(vitto, 2)[0]) == ([0, 1], "candidate")


def test_a_stricter_duplicate_threshold_keeps_the_better_of_two(start):
    vitto = start(policy=NO_LIMITS)
    vitto.publish(
        TASKS,
        task(0, prompt="How do I reset my password?", score=8),
        task(1, prompt="I forgot my password. What should I do?"),
    )
    assert counts(vitto.replay(policy={"duplicateThreshold": 0.8}, apply=True)) == (0, 1, 0)
    assert fate(vitto, 0) == ("retired", "duplicate")


def test_only_the_agents_and_the_time_that_are_named_count(start):
    vitto = start(policy={"perHour": 0})
    for name in (AGENT, "other"):
        vitto.publish(TASKS, task(0, agentId=name, time="2029-01-01"), task(1, agentId=name, time="2029-06-01"))
    assert counts(vitto.replay(agentIds=[AGENT], since="2029-03-01", policy={"acceptScore": 8}, apply=True)) == (
        1,
        0,
        0,
    )
    assert (numbers(vitto), vitto.agent("other").policy.accept_score) == ([1], 7)


def test_tenants_stay_apart_and_an_unscoped_task_goes_to_review(start):
    vitto = start(policy={"perHour": 0})
    vitto.publish(TASKS, task(0, scope="acme"), task(1, scope="globex"), task(2))
    assert counts(vitto.replay(apply=True)) == (2, 0, 1)
    assert "Answer 0." not in outputs(vitto, scope="globex")


def test_verdicts_are_paid_for_once_and_a_preview_prices_the_missing(judged, model):
    vitto = judged(policy=NO_CAPS | {"perHour": 2})
    vitto.publish(TASKS, *tasks(5), task(5, output="It is worth 2."), task(6, output="It is worth 6."))
    calls, bill, preview = len(model.calls), model.bill, vitto.replay()
    assert (preview.missing_verdicts, len(model.calls)) == (5, calls)

    applied = vitto.replay(apply=True)
    assert (numbers(vitto), numbers(vitto, "review"), len(model.calls)) == ([0, 1, 2, 3, 4], [6], calls + 5)
    assert applied.spent_usd == pytest.approx(model.bill - bill)
    assert 0.5 < preview.estimated_cost_usd / applied.spent_usd < 3
    vitto.restart(rebuild=True)
    for apply in (False, True):
        again = vitto.replay(apply=apply)
        assert (counts(again), again.missing_verdicts, len(model.calls)) == ((0, 0, 0), 0, calls + 5)
    assert counts(vitto.replay(policy={"acceptScore": 2, "reviewScore": 1}, apply=True)) == (2, 0, 0)
    assert len(model.calls) == calls + 5


def test_another_judge_scores_what_is_served_again(judged, model):
    vitto = judged()
    vitto.publish(TASKS, *tasks(3))
    model.script = lambda call: grades(2 if call.body["model"] == "strict" and "Answer 1" in call.text else 9)
    assert vitto.replay(judge="strict").missing_verdicts == 3
    assert counts(vitto.replay(judge="strict", apply=True)) == (0, 1, 0)
    assert (counts(vitto.replay(judge="strict", apply=True)), numbers(vitto), len(model.calls)) == (
        (0, 0, 0),
        [0, 2],
        6,
    )


@pytest.mark.parametrize("lack", ["budget", "outage"])
def test_the_budget_binds_and_another_replay_goes_on_from_there(judged, model, lack):
    vitto = judged(
        policy=NO_CAPS | {"perHour": 0}, model_concurrency=1, daily_budget_usd=0.025 if lack == "budget" else 5
    )
    vitto.publish(TASKS, *tasks(20))
    model.script = lambda call: Failure(500) if lack == "outage" and len(model.calls) > 5 else as_marked(call)
    first = vitto.replay(apply=True)
    assert (0 < first.added < 20, "not complete" in first.notices[0]) == (True, True)
    assert lack == "outage" or model.bill <= 0.02
    model.script = as_marked
    vitto.restart(daily_budget_usd=5)
    vitto.advance(minutes=5)
    assert vitto.replay(apply=True).added == 20 - first.added


@pytest.mark.parametrize(
    "policy", [{}, {"trustVerifiedOutcomes": True, "starterAllowance": 3}, {"poolSize": 20}, NO_CAPS]
)
def test_a_replay_straight_after_an_applied_one_finds_no_difference(start, policy):
    vitto = start(policy={"perHour": 3})
    things = ["bank card", "passport", "parcel", "sofa", "licence"]
    kinds = [event for n, thing in enumerate(things) for event in asking(thing, 6, 100 + 10 * n, success=True)]
    vitto.publish(TASKS, *tasks(20, score=6), *tasks(40, 20), *kinds)
    vitto.publish(DECISIONS, decision())
    assert any(counts(vitto.replay(policy=policy, apply=True)))
    assert counts(vitto.replay()) == counts(vitto.replay(policy=policy, apply=True)) == (0, 0, 0)


def test_what_people_decided_stays_so_also_while_it_runs(start, meanwhile):
    vitto = start(policy={"perHour": 3})
    vitto.publish(TASKS, *tasks(3, score=7))
    vitto.publish(TASKS, *tasks(8, 3))
    vitto.review(item_id(vitto, 0), "approve")
    vitto.review(item_id(vitto, 3), "reject")
    vitto.erase(agentId=AGENT, taskId="t4")
    ids, operations = {number: item_id(vitto, number) for number in (1, 5)}, vitto.operations

    async def people():
        await operations.reviews.review(ids[1], ReviewRequest(decision="approve"))
        await operations.reviews.review(ids[5], ReviewRequest(decision="reject"))
        await operations.erasing.erase(EraseRequest(agent_id=AGENT, task_id="t6"))
        await operations.people.teach(AGENT, Lesson(question(7), "The lesson."), None, None, None)
        await vitto.log.append(OUTCOMES, [json.dumps(outcome(8, success=False)).encode()])

    meanwhile(people)
    assert counts(vitto.replay(policy={"acceptScore": 9, "reviewScore": 9}, apply=True)) == (2, 1, 0)
    assert (numbers(vitto), outputs(vitto, question(7))[0]) == ([0, 1, 9, 10], "The lesson.")


def test_the_switch_is_one_commit_and_passes_no_cap(start, meanwhile):
    vitto = start(policy={"perHour": 0, "starterAllowance": 0})
    teach(vitto, 14, 30)
    vitto.publish(TASKS, *tasks(8))
    lessons = [item.id for item in vitto.examples(source="taught")][:7]
    meanwhile(lambda: vitto.operations.reviews.review_many(BulkReviewRequest(ids=lessons, decision="reject")))
    sizes, commit = set(), vitto.log.commit

    async def watched(decided):
        await commit(decided)
        sizes.add(vitto.log.projections.state.corpora[AGENT].self_learned.total())

    vitto.log.commit = watched
    assert counts(vitto.replay(apply=True)) == (3, 0, 0)
    assert sizes == {0, 3}


def test_it_resumes_after_a_kill_and_pays_for_nothing_twice(judged, model, monkeypatch):
    vitto = judged(policy={"perHour": 0})
    vitto.publish(TASKS, *tasks(3), *tasks(3, agentId="other"))
    switch = Switching._switch

    async def cut_off(self, command, *rest):
        if command.agent_id == "other":
            raise UnavailableError("killed")
        await switch(self, command, *rest)

    with monkeypatch.context() as patch, pytest.raises(UnavailableError):  # noqa: PT012
        patch.setattr(Switching, "_switch", cut_off)
        vitto.replay(apply=True)
    assert (vitto.agent("other").corpus.active, vitto.stats().pending_jobs) == (0, 1)
    vitto.restart(save=False)
    (replay,) = vitto.run(vitto.operations.replays.page(PageQuery())).items
    assert (counts(replay), vitto.agent("other").corpus.active, len(model.calls)) == ((6, 0, 0), 3, 6)
    assert vitto.verify().ok


def test_a_rollback_restores_the_examples_and_the_policy(vitto):
    graded(vitto)
    vitto.publish(TASKS, *tasks(5, 10, score=7))
    vitto.publish(TASKS, *tasks(3, 20, score=10))
    before = numbers(vitto), numbers(vitto, "review"), vitto.agent(AGENT).policy
    applied = vitto.replay(policy={"acceptScore": 9, "reviewScore": 8}, apply=True)
    assert counts(applied) == (3, 6, 1)
    vitto.replay(apply=True)
    vitto.restart(rebuild=True)
    assert counts(vitto.roll_back(applied.replay_id)) == (7, 3, 1)
    assert (numbers(vitto), numbers(vitto, "review"), vitto.agent(AGENT).policy) == before
    assert outputs(vitto, question(3))[0] == "Answer 3."
    with pytest.raises(ConflictError, match="nothing to roll back"):
        vitto.roll_back(applied.replay_id)


def test_a_rollback_brings_back_nothing_that_has_failed_or_been_erased_or_replaced(vitto):
    vitto.publish(TASKS, *tasks(4, score=7))
    applied = vitto.replay(policy={"acceptScore": 9, "reviewScore": 9}, apply=True)
    report(vitto, 0, success=False)
    vitto.erase(agentId=AGENT, taskId="t1")
    vitto.publish(TASKS, task(9, prompt=question(2)))
    assert counts(vitto.roll_back(applied.replay_id)) == (1, 0, 0)
    assert numbers(vitto) == [3, 9]


def test_a_short_topic_is_named_and_removes_nothing(vitto):
    graded(vitto)
    vitto.expire_tasks()
    replay = vitto.replay(apply=True)
    assert (counts(replay), numbers(vitto), "task.completed are no longer there" in replay.notices[0]) == (
        (0, 0, 0),
        [0, 1, 2, 3],
        True,
    )


def test_it_runs_the_plugins_as_they_are_now_or_those_that_are_named(start):
    vitto = start(plugins=[picky := Picky()])
    vitto.publish(TASKS, *tasks(3))
    vitto.publish(DECISIONS, decision(), decision(decisionId="d1", question="Who studies volcanoes?"))
    vitto.publish(SKILLS, skill(content="Feed the sourdough."))
    picky.skipped, picky.vetoed, picky.reworded = "volcanoes", "sourdough", "database"
    assert counts(vitto.replay(plugins=[])) == (0, 0, 0)
    applied = vitto.replay(apply=True)
    assert counts(applied) == (1, 4, 0)
    assert [item.content or item.task_id for item in vitto.examples(status="active")] == ["We use SQLite.", "t2"]
    assert counts(vitto.replay()) == (0, 0, 0)
    assert counts(vitto.roll_back(applied.replay_id)) == (5, 0, 0)
    assert vitto.context(AGENT, "Which database?").memories[0].content == "Which database?\nChosen: SQLite"


def test_a_plugin_that_fails_removes_nothing(start):
    vitto = start(plugins=[picky := Picky()])
    vitto.publish(TASKS, *tasks(3))
    picky.skipped = "crash"
    replay = vitto.replay(apply=True)
    assert (counts(replay), "a plugin failed on them: 3" in replay.notices[0]) == ((0, 0, 0), True)


def test_a_lower_confidence_makes_knowledge_of_an_old_decision(vitto):
    vitto.publish(DECISIONS, decision(confidence=0.7))
    vitto.publish(OUTCOMES, {"agentId": AGENT, "decisionId": "d0", "success": True})
    vitto.replay(policy={"decisionConfidence": 0.5}, apply=True)
    assert sorted(item.kind for item in vitto.examples(status="active")) == ["knowledge", "memory"]


def test_an_agent_that_is_switched_off_learns_nothing_and_loses_nothing(vitto):
    vitto.publish(TASKS, task())
    vitto.configure(AGENT, selfLearningEnabled=False)
    vitto.publish(TASKS, task(1))
    replay = vitto.replay(apply=True)
    assert (counts(replay), "selfLearningEnabled" in replay.notices[0]) == ((0, 0, 0), True)
    vitto.configure(AGENT, selfLearningEnabled=True)
    assert counts(vitto.replay(apply=True)) == (1, 0, 0)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"agentIds": ["nobody"]}, NotFoundError),
        ({"plugins": ["none"]}, NotFoundError),
        ({"policy": {"acept": 1}}, InvalidError),
    ],
)
def test_a_wrong_request_is_refused_at_once(vitto, options, error):
    with pytest.raises(error):
        vitto.replay(**options)


def test_a_rollback_keeps_a_later_setting_and_minds_no_lesson_that_was_there_before(vitto):
    vitto.publish(TASKS, task(score=7))
    vitto.teach(AGENT, question(0).lower(), "Answer 0.")
    applied = vitto.replay(policy={"acceptScore": 9, "reviewScore": 8}, apply=True)
    vitto.configure(AGENT, policy={"acceptScore": 6.5})
    vitto.roll_back(applied.replay_id)
    policy = vitto.agent(AGENT).policy
    assert (policy.accept_score, policy.review_score, numbers(vitto)) == (6.5, 5, [0])
