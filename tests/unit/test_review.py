import asyncio
import json

import pytest

from tests.events import (
    AGENT,
    DECISIONS,
    NO_RATES,
    OUTCOMES,
    SKILLS,
    TASKS,
    answers,
    decision,
    fate,
    item_id,
    numbers,
    outcome,
    outputs,
    question,
    report,
    served,
    skill,
    task,
    tasks,
)
from vitto.errors import ConflictError, InvalidError, NotFoundError


def test_an_approved_example_is_served_past_the_cap_and_counts_towards_it_no_more(start):
    vitto = start(policy=NO_RATES)
    vitto.publish(TASKS, *tasks(11), task(11, score=6))
    assert [fate(vitto, 10), fate(vitto, 11)] == [("candidate", "cap"), ("review", None)]
    for number in (10, 11):
        assert vitto.review(item_id(vitto, number), "approve").source == "vitto-self-learning"
    assert (numbers(vitto), vitto.agent(AGENT).corpus.self_learned) == (list(range(12)), 10)
    assert vitto.context(AGENT, question(10)).examples[0].task_id == "t10"


def test_an_edit_is_what_is_served_and_is_scrubbed(vitto):
    vitto.publish(TASKS, task(score=6))
    vitto.review(item_id(vitto), "approve", "Ask ann@example.com.")
    vitto.restart(rebuild=True)
    assert [example.output for example in vitto.context(AGENT, question(0)).examples] == ["Ask [EMAIL]."]


def test_teaching_the_original_again_leaves_an_edit_alone(vitto):
    vitto.review(vitto.teach(AGENT, instruction="Be brief.").item_id, "approve", "Answer in French.")
    vitto.teach(AGENT, instruction="Be brief.")
    assert {item.content for item in vitto.examples(status="active")} == {"Be brief.", "Answer in French."}


def test_a_rejection_stands_when_a_better_outcome_comes(vitto):
    vitto.publish(TASKS, task(score=6))
    vitto.review(item_id(vitto), "reject")
    vitto.publish(OUTCOMES, outcome(score=10))
    assert fate(vitto) == ("rejected", "withdrawn")


def test_a_decision_is_made_once(vitto):
    vitto.publish(TASKS, *tasks(2, score=6))
    vitto.review(item_id(vitto, 0), "approve")
    vitto.review(item_id(vitto, 1), "reject")
    for number in range(2):
        with pytest.raises(ConflictError, match="already"):
            vitto.review(item_id(vitto, number), "approve")
    with pytest.raises(NotFoundError):
        vitto.review("nothing", "approve")
    with pytest.raises(InvalidError, match="output"):
        vitto.review(item_id(vitto), "reject", "Better.")


def test_no_late_outcome_touches_an_edit(vitto):
    vitto.publish(TASKS, task(score=6))
    vitto.review(item_id(vitto), "approve", "The fix.")
    for success in (False, True):
        vitto.publish(OUTCOMES, outcome(success=success))
        assert [item.output for item in vitto.examples(status="active")] == ["The fix."]


def test_an_edited_lesson_still_wins(vitto):
    vitto.publish(
        "skill.extracted", {"skillId": "s", "agentId": AGENT, "name": "", "content": "Always squash commits."}
    )
    vitto.review(vitto.teach(AGENT, instruction="Be brief.").item_id, "approve", "Never squash commits.")
    assert [item.content for item in vitto.context(AGENT, "Merge it.").knowledge] == ["Never squash commits."]


def test_an_item_says_who_decided_and_when(vitto):
    vitto.publish(TASKS, *tasks(2, score=6))
    vitto.advance(hours=3)
    edited = vitto.review(item_id(vitto), "approve", "Better.", reviewer="ann@example.com").review
    assert (edited.decision, edited.reviewer, edited.time, edited.can_undo) == (
        "edit",
        "ann@example.com",
        vitto.now,
        True,
    )
    assert vitto.review(item_id(vitto, 1), "reject").review.reviewer == "admin"


def test_one_item_that_cannot_be_decided_holds_up_no_other(vitto):
    vitto.publish(TASKS, *tasks(3, score=6), task(3, score=6, agentId="other"))
    vitto.review(item_id(vitto, 0), "reject")
    ids = [*(item_id(vitto, n) for n in range(3)), "nothing", vitto.fate("other", "t3").item_id]
    result = vitto.review_many(ids, "approve", reviewer="ann")
    assert [(item.task_id, item.status) for item in result.items] == [(f"t{n}", "active") for n in (1, 2, 3)]
    assert [refusal.id for refusal in result.refused] == [ids[0], "nothing"]

    assert len(vitto.review_many(ids, "undo").items) == 4
    assert [item.task_id for item in vitto.review_queue(agent_id=AGENT)] == ["t0", "t1", "t2"]


def test_other_work_goes_on_between_the_searches_for_twins_of_many_approvals(vitto, monkeypatch):
    vitto.publish(TASKS, *tasks(4, score=6))
    qdrant, steps = vitto.log.projections.index.qdrant, []
    nearest = qdrant.nearest

    async def noted(*arguments, **options):
        steps.append("search")
        asyncio.get_running_loop().call_soon(steps.append, "other work")
        return await nearest(*arguments, **options)

    monkeypatch.setattr(qdrant, "nearest", noted)
    vitto.review_many([item.id for item in vitto.review_queue()], "approve")
    assert steps == ["search", "other work"] * 4


def test_an_agents_approvals_are_undone_in_one_commit(vitto):
    vitto.publish(TASKS, *tasks(4, score=6))
    ids = [item.id for item in vitto.review_queue()]
    vitto.review_many(ids, "approve")
    commits = len(vitto.log.ledger)
    result = vitto.review_many(ids, "undo")
    assert [(item.id, item.status) for item in result.items] == [(item_id, "review") for item_id in ids]
    assert (result.refused, len(vitto.log.ledger)) == ([], commits + 1)


@pytest.mark.parametrize("decided", [("approve",), ("approve", "An edit."), ("reject",)])
@pytest.mark.parametrize(("number", "status"), [(0, "active"), (1, "review"), (2, "candidate")])
def test_undo_puts_an_item_back_as_it_was(start, decided, number, status):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, task(0), task(1, score=6))
    vitto.publish(TASKS, task(2))
    (before,) = vitto.examples(status=status)
    vitto.review(item_id(vitto, number), *decided)
    vitto.restart(rebuild=True)
    after = vitto.review(item_id(vitto, number), "undo", reviewer="bob")
    assert after.model_dump(exclude={"review"}) == before.model_dump(exclude={"review"})
    assert (after.review.decision, after.review.reviewer) == ("undo", "bob")
    assert [example.output for example in vitto.context(AGENT, question(number), k=1).examples] == ["Answer 0."] * (
        number == 0
    )
    with pytest.raises(ConflictError, match="no decision to undo"):
        vitto.review(item_id(vitto, number), "undo")


@pytest.mark.parametrize("decided", [("approve", "An edit."), ("reject",)])
def test_a_failure_that_came_meanwhile_counts_after_an_undo(vitto, decided):
    vitto.publish(TASKS, task())
    vitto.review(item_id(vitto), *decided)
    vitto.publish(OUTCOMES, outcome(success=False))
    assert vitto.review(item_id(vitto), "undo").reason == "failed"
    assert served(vitto, question(0)) == []


def test_undo_brings_back_no_twin_and_passes_no_cap(start):
    vitto = start(policy={"starterAllowance": 2})
    vitto.publish(TASKS, task(0), task(1, score=8))
    for number in range(2):
        vitto.review(item_id(vitto, number), "reject")
    vitto.publish(TASKS, task(2, prompt=question(0)), task(3))
    with pytest.raises(ConflictError, match=item_id(vitto, 2)):
        vitto.review(item_id(vitto, 0), "undo")
    assert vitto.review(item_id(vitto, 1), "undo").reason == "cap"
    assert numbers(vitto) == [2, 3]


def test_undoing_many_brings_back_no_twin_of_a_lesson_that_came_back_before_it(vitto):
    vitto.publish(TASKS, task(0))
    vitto.review(learned := item_id(vitto, 0), "reject")
    vitto.teach(agent_id=AGENT, prompt=question(0).lower(), output=task(0)["output"])
    (lesson,) = vitto.examples(status="active")
    vitto.review(lesson.id, "reject")
    result = vitto.review_many([lesson.id, learned], "undo")
    assert ([item.id for item in result.items], [item.id for item in result.refused]) == ([lesson.id], [learned])


def test_undo_brings_back_a_decisions_memory_and_its_knowledge(vitto):
    vitto.publish(DECISIONS, decision(confidence=1))
    vitto.publish(OUTCOMES, {"agentId": AGENT, "decisionId": "d0", "success": True})
    (knowledge,) = vitto.examples(kind="knowledge")
    vitto.review(knowledge.id, "reject")
    assert vitto.examples(status="active") == []
    vitto.review(knowledge.id, "undo")
    context = vitto.context(AGENT, "Which database?")
    assert (len(context.knowledge), len(context.memories)) == (1, 1)


def test_undo_brings_back_no_older_version_of_a_skill(vitto):
    vitto.publish(SKILLS, skill(agentId=AGENT, time=1))
    (first,) = vitto.examples()
    vitto.review(first.id, "reject")
    vitto.publish(SKILLS, skill(agentId=AGENT, time=2, content="Merge, and never rebase."))
    assert vitto.review(first.id, "undo").reason == "superseded"
    assert ["never rebase" in item.content for item in vitto.examples(status="active")] == [True]


def test_undo_renews_a_dismissed_conflict(vitto):
    older, newer = (vitto.teach(AGENT, instruction=f"{when} squash commits.").item_id for when in ("Always", "Never"))
    assert vitto.review(newer, "approve").conflicts_with == []
    assert vitto.review(newer, "undo").conflicts_with == [older]


def test_a_full_queue_makes_candidates_wait_and_each_decision_makes_room(start):
    vitto = start(policy={"reviewQueueSize": 3})
    vitto.publish(TASKS, *tasks(5, score=6), task(5))
    assert (numbers(vitto, "review"), numbers(vitto), fate(vitto, 4)) == ([0, 1, 2], [5], ("candidate", "review-full"))
    assert "reviewQueueSize" in vitto.agent(AGENT).blocked_by[0].detail
    vitto.review(item_id(vitto), "reject")
    assert numbers(vitto, "review") == [1, 2, 3]


def test_the_queue_stays_bounded_whatever_sends_items_to_it(start):
    vitto = start(policy={"reviewQueueSize": 2})
    vitto.publish(TASKS, *tasks(3), task(9, scope="acme"))
    vitto.publish(OUTCOMES, *(outcome(number, score=6) for number in range(3)))
    assert (numbers(vitto, "review"), fate(vitto, 2)) == ([0, 1], ("candidate", "review-full"))
    vitto.publish(DECISIONS, *(decision(decisionId=n, question=question(n)) for n in range(3)))
    assert vitto.self_learning_stats().review_queue_size == 2
    assert [item.reason for item in vitto.examples(status="rejected")] == ["review-full"]
    live = answers(vitto)
    vitto.restart(rebuild=True)
    assert answers(vitto) == live


def test_the_repeats_of_a_rejected_text_ban_nothing_themselves(start):
    vitto = start(policy={"perHour": 0})
    vitto.publish(TASKS, task())
    vitto.review(item_id(vitto), "reject")
    vitto.configure(AGENT, policy={"perHour": 10})
    vitto.publish(TASKS, *(task(n, prompt=question(0), output="Answer" + " " * n + "0") for n in range(1, 20)))
    assert len(vitto.log.projections.state.corpora[AGENT].banned) == 1
    vitto.review(item_id(vitto), "undo")
    assert numbers(vitto) == [0]


def test_a_lesson_that_comes_back_wins_over_what_was_learned_meanwhile(vitto):
    lesson = vitto.teach(AGENT, question(0), "The lesson.").item_id
    vitto.review(lesson, "reject")
    vitto.publish(TASKS, task(output="The opposite."))
    vitto.review(lesson, "undo")
    assert outputs(vitto) == ["The lesson."]


def test_an_edited_candidate_wins_over_its_self_learned_twin(start):
    vitto = start(policy={"perHour": 1})
    vitto.publish(TASKS, task(output="Wrong."))
    vitto.publish(TASKS, task(1, prompt=question(0), output="Wrong too."))
    vitto.review(item_id(vitto, 1), "approve", "Right.")
    assert outputs(vitto) == ["Right."]


def test_of_two_edits_in_one_commit_the_second_can_be_undone(vitto):
    vitto.publish(TASKS, task())
    edits = [
        vitto.run(vitto.operations.reviews._command(item_id(vitto), True, who, f"By {who}.")) for who in ("ann", "bob")
    ]
    vitto.run(vitto.log.submit(*edits))
    assert vitto.review(item_id(vitto), "undo").output == "By ann."


def test_an_approval_outlasts_a_failure_that_is_taken_back(vitto):
    vitto.publish(TASKS, task(score=6))
    vitto.review(item_id(vitto), "approve", reviewer="ann")
    report(vitto, success=False)
    assert outputs(vitto) == []
    report(vitto, success=True, score=6)
    assert [item.review.reviewer for item in vitto.examples(status="active")] == ["ann"]


def test_an_example_whose_approval_is_undone_gives_way_to_a_lesson(vitto):
    vitto.publish(TASKS, task())
    vitto.review(item_id(vitto), "approve")
    vitto.teach(AGENT, question(0), "The lesson.")
    vitto.review(item_id(vitto), "undo")
    assert outputs(vitto) == ["The lesson."]


def test_a_rejection_that_a_failure_overtakes_is_refused(vitto, monkeypatch):
    vitto.publish(TASKS, task(score=6))
    submit = vitto.log.submit

    async def overtaken(*commands):
        await vitto.log.append(OUTCOMES, [json.dumps(outcome(success=False)).encode()])
        await submit(*commands)

    monkeypatch.setattr(vitto.log, "submit", overtaken)
    with pytest.raises(ConflictError, match="changed meanwhile"):
        vitto.review(item_id(vitto), "reject")
    assert fate(vitto) == ("rejected", "failed")
