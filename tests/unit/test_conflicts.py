"""Near twins, and the daily round that settles them one pair at a time."""

import pytest

from tests.events import AGENT, DECISIONS, decision
from tests.model_server import Failure, replying
from vitto.schemas.requests import AgentQuery

ALWAYS, NEVER = "Always squash commits", "Never squash commits"


def teach(vitto, *lessons, **options):
    return [vitto.teach(AGENT, instruction=lesson, type="knowledge", **options).item_id for lesson in lessons]


def conflicts(vitto):
    page = vitto.run(vitto.operations.queries.conflicts(AgentQuery()))
    return [(pair.newer.content or pair.newer.output, pair.older.content or pair.older.output) for pair in page.items]


def served(vitto):
    return [item.content for item in vitto.context(AGENT, "Merge my branch.").knowledge]


def test_only_spacing_the_first_letter_and_a_full_stop_make_no_difference(vitto):
    assert len(set(teach(vitto, "Pass  -v to it", "pass -v to it.", "Pass -V to it"))) == 2


def test_teaching_the_older_again_makes_it_the_latest_word(vitto):
    first, _, again = teach(vitto, ALWAYS, NEVER, ALWAYS)
    assert (again, served(vitto), conflicts(vitto)) == (first, [ALWAYS, NEVER], [(ALWAYS, NEVER)])


def test_examples_are_in_conflict_only_if_their_outputs_differ(vitto):
    for prompt, output in [("Which port?", "3001"), ("Which port ?", "3001"), ("Which port?", "3003")]:
        vitto.teach(AGENT, prompt, output)
    assert conflicts(vitto) == [("3003", "3001")] * 2
    assert vitto.context(AGENT, "Which port ?").examples[0].output == "3003"


def test_lessons_of_two_scopes_are_no_conflict(vitto):
    teach(vitto, ALWAYS, scope="acme")
    teach(vitto, NEVER, scope="globex")
    assert conflicts(vitto) == []


@pytest.mark.parametrize(("decision", "left"), [("reject", {ALWAYS}), ("approve", {ALWAYS, NEVER})])
def test_a_person_ends_a_conflict_by_retiring_one_or_by_keeping_both(vitto, decision, left):
    _, newer = teach(vitto, ALWAYS, NEVER)
    vitto.advance(days=1)
    assert conflicts(vitto) == [(NEVER, ALWAYS)]
    vitto.review(newer, decision)
    assert (conflicts(vitto), set(served(vitto))) == ([], left)


@pytest.mark.parametrize(
    ("reply", "left", "reasons", "open_conflicts"),
    [
        ({"reason": "", "relation": "contradicts"}, {NEVER}, ["superseded"], 0),
        ({"reason": "", "relation": "same"}, {NEVER}, ["merged"], 0),
        ({"reason": "", "relation": "unrelated"}, {ALWAYS, NEVER}, [], 0),
        ({"relation": "perhaps"}, {ALWAYS, NEVER}, [], 1),
    ],
)
def test_the_model_settles_a_conflict_in_the_daily_round(judged, model, reply, left, reasons, open_conflicts):
    model.script = replying(relation=reply)
    vitto = judged()
    teach(vitto, ALWAYS, NEVER)
    assert model.calls == []
    vitto.advance(days=1)
    assert (set(served(vitto)), len(conflicts(vitto))) == (left, open_conflicts)
    assert [(item.content, item.reason) for item in vitto.examples(status="retired")] == [(ALWAYS, r) for r in reasons]
    calls = len(model.calls)
    vitto.advance(days=1)
    assert len(model.calls) == calls


def test_an_outage_only_delays_it(judged, model):
    model.script = replying(relation=Failure(500))
    vitto = judged()
    teach(vitto, ALWAYS, NEVER)
    vitto.advance(days=1)
    assert (len(conflicts(vitto)), len(model.calls), vitto.stats().pending_jobs) == (1, 1, 0)
    model.script = replying(relation={"reason": "", "relation": "contradicts"})
    vitto.restart()
    vitto.advance(minutes=2)
    assert served(vitto) == [NEVER]


def test_memories_that_say_the_same_are_merged_with_no_model_and_no_text_changes(vitto):
    same = [decision(decisionId=name, tags=[name]) for name in "abc"]
    vitto.publish(DECISIONS, *same, decision(decisionId="d", chosen="Postgres"), decision(decisionId="e", scope="acme"))
    texts = {item.id: item.content for item in vitto.examples()}
    vitto.advance(days=1)
    active = {item.decision_id: sorted(item.tags) for item in vitto.examples(status="active")}
    assert active == {"c": ["a", "b", "c"], "d": [], "e": []}
    assert {item.id: item.content for item in vitto.examples()} == texts


def test_teaching_again_after_a_dismissal_is_still_the_latest_word(vitto):
    _, newer = teach(vitto, ALWAYS, NEVER)
    vitto.review(newer, "approve")
    teach(vitto, ALWAYS)
    assert conflicts(vitto) == [(ALWAYS, NEVER)]


def test_merging_keeps_an_items_tags_within_a_record(vitto):
    tagged = [decision(decisionId=n, tags=[f"{n}-{i}-".ljust(500, "x") for i in range(200)]) for n in range(12)]
    vitto.publish(DECISIONS, *tagged, decision(tags=["a"] * 201))
    vitto.advance(days=1)
    assert [len(item.tags) for item in vitto.examples(status="active")] == [200]
    assert "tags" in vitto.dead_letters[0].error


def test_a_merged_memory_comes_back_when_its_own_outcome_does(vitto):
    vitto.publish(DECISIONS, decision(), decision(decisionId="d1"))
    vitto.advance(days=1)
    vitto.publish("outcome.reported", {"agentId": AGENT, "decisionId": "d0", "success": False})
    vitto.advance(days=1)
    assert "This failed" in vitto.context(AGENT, "Which database?").messages[0]["content"]


def test_a_family_of_like_lessons_does_not_crowd_out_the_one_that_fits(vitto):
    for table in ("orders", "plans", "accounts", "carts", "payouts", "refunds", "tickets", "invoices"):
        vitto.teach(
            "sql", instruction=f"Leave test and staff accounts out of any monthly figure that is about {table}."
        )
    knowledge = vitto.context("sql", "How many orders came in?").knowledge
    assert any(item.content.endswith("orders.") for item in knowledge)
