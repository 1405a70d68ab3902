import pytest

from tests.events import AGENT, NO_RATES, OUTCOMES, TASKS, fate, numbers, outcome, question, task, tasks
from vitto.errors import ConflictError, InvalidError, NotFoundError


def item_id(vitto, number=0):
    return vitto.fate(AGENT, f"t{number}").item_id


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
