import pytest

from tests.events import AGENT, DECISIONS, OUTCOMES, PREAMBLE, TASKS, decision, question, task
from vitto.projections import finding
from vitto.schemas.requests import KindQuery

ASKED = "What storage engine do we use for our database?"


def settled(success=True, **fields):
    return {"agentId": AGENT, "decisionId": "d0", "success": success, **fields}


def knowledge(vitto, agent_id=AGENT, **options):
    return [item.decision_id for item in vitto.context(agent_id, ASKED, **options).knowledge]


def recalled(vitto, query=ASKED, **options):
    return [item.decision_id for item in vitto.tool("recall_decisions", query=query, **options).memories]


def test_a_decision_is_a_compact_memory_that_any_agent_finds_by_meaning(vitto):
    vitto.publish(DECISIONS, decision(reasoning="It needs no server. " * 500))
    vitto.publish(DECISIONS, decision(decisionId="d1", question="Where is the summer party?", chosen="In the park"))
    vitto.configure("writer")
    context = vitto.context("writer", ASKED)
    (memory,) = context.memories
    assert (memory.kind, memory.type, memory.source, memory.decision_id) == ("memory", "learning", "decision", "d0")
    assert "SQLite" in memory.content
    assert len(memory.content) < 500
    assert memory.content in context.messages[0]["content"]
    assert vitto.context("stranger", ASKED).memories == []


def test_vittos_own_decisions_are_skipped(start):
    for settings, own in [({}, "vitto-super-agent"), ({"own_agent": "brain"}, "brain")]:
        vitto = start(**settings)
        vitto.publish(DECISIONS, decision(agentId=own), decision(decisionId="d1"))
        assert recalled(vitto) == ["d1"]


def test_a_memory_keeps_to_its_scope(vitto):
    vitto.publish(DECISIONS, decision(scope="acme"), decision(decisionId="d1", chosen="Postgres"))
    assert (sorted(recalled(vitto, scope="acme")), recalled(vitto, scope="globex")) == (["d0", "d1"], ["d1"])
    assert recalled(vitto) == [item.decision_id for item in vitto.context(AGENT, ASKED).memories] == ["d1"]

    def listed(**query):
        return sorted(i.decision_id for i in vitto.run(vitto.operations.queries.memories(KindQuery(**query))).items)

    assert (listed(q=ASKED), listed(q=ASKED, scope="acme"), listed(q=ASKED, agentId="other")) == (
        ["d0", "d1"],
        ["d0"],
        [],
    )


def test_a_search_of_the_memories_looks_further_for_a_larger_page(vitto, monkeypatch):
    monkeypatch.setattr(finding, "DEPTH", 2)
    vitto.publish(DECISIONS, *(decision(decisionId=f"d{n}", chosen=f"SQLite {n}") for n in range(8)))
    few, many = (vitto.run(vitto.operations.queries.memories(KindQuery(q=ASKED, limit=n))) for n in (1, 8))
    assert (len(few.items), few.total in (2, 3, 4), len(many.items), many.total) == (1, True, 8, 8)


@pytest.mark.parametrize("outcome_first", [False, True])
def test_confidence_and_success_make_knowledge_in_either_order_and_days_apart(vitto, outcome_first):
    vitto.configure("dba", specializations=["Storage"])
    vitto.configure("writer", specializations=["prose"])
    events = [(DECISIONS, decision(confidence=0.9, tags=["STORAGE"])), (OUTCOMES, settled())]
    first, second = reversed(events) if outcome_first else events
    vitto.publish(*first)
    assert knowledge(vitto) == []
    vitto.advance(days=9)
    vitto.restart()
    vitto.publish(*second)
    assert [knowledge(vitto, agent_id) for agent_id in (AGENT, "dba", "writer")] == [["d0"], ["d0"], []]
    assert vitto.context(AGENT, ASKED).messages[0]["content"].count("SQLite") == 1
    assert vitto.agent(AGENT).success_rate is None


@pytest.mark.parametrize(
    ("fields", "outcome"),
    [
        ({"confidence": 0.89}, settled()),
        ({}, settled()),
        ({"confidence": 1}, settled(False)),
        ({"confidence": 1}, settled(agentId="other")),
        ({"confidence": 1, "scope": "acme"}, settled()),
    ],
)
def test_anything_less_stays_a_memory(vitto, fields, outcome):
    vitto.publish(DECISIONS, decision(**fields))
    vitto.publish(OUTCOMES, outcome)
    assert [item.kind for item in vitto.examples()] == ["memory"]


def test_knowledge_follows_the_latest_outcome_and_a_memory_says_that_it_failed(vitto):
    vitto.publish(DECISIONS, decision(confidence=1))
    for time, success, expected in [(10, True, ["d0"]), (30, False, []), (20, True, []), (40, True, ["d0"])]:
        vitto.publish(OUTCOMES, settled(success, time=1_900_000_000 + time))
        assert knowledge(vitto) == expected
        assert ("This failed" in vitto.context(AGENT, ASKED).messages[0]["content"]) == (not expected)


def test_no_success_brings_back_what_a_person_withdrew(vitto):
    vitto.publish(DECISIONS, decision(confidence=1))
    vitto.publish(OUTCOMES, settled())
    vitto.review(vitto.examples(kind="knowledge")[0].id, "reject")
    vitto.publish(OUTCOMES, settled(score=10))
    assert knowledge(vitto) == []


def test_with_self_learning_off_a_decision_is_only_remembered(start):
    vitto = start(self_learning=False)
    vitto.publish(DECISIONS, decision(confidence=1))
    vitto.publish(OUTCOMES, settled())
    assert (recalled(vitto), knowledge(vitto)) == (["d0"], [])


def test_rejecting_a_memory_ends_its_knowledge_too(vitto):
    vitto.publish(DECISIONS, decision(confidence=1))
    vitto.publish(OUTCOMES, settled())
    vitto.review(vitto.examples(kind="memory")[0].id, "reject")
    assert vitto.context(AGENT, ASKED).messages == []


def test_an_agent_that_has_tenants_shows_its_unscoped_decisions_to_a_person_first(vitto):
    vitto.publish(TASKS, task(scope="acme"))
    vitto.publish(DECISIONS, decision(confidence=1))
    assert recalled(vitto, scope="globex") == []
    vitto.review(vitto.examples(status="review")[0].id, "approve")
    vitto.publish(OUTCOMES, settled())
    assert recalled(vitto, scope="globex") == knowledge(vitto) == ["d0"]


def test_a_preamble_that_all_prompts_share_recalls_nothing(vitto):
    for number in range(3):
        vitto.teach(AGENT, PREAMBLE + question(number), "So.")
    refunds = decision(decisionId="d1", question="May support promise customers refunds?", chosen="No")
    vitto.publish(DECISIONS, decision(), refunds)
    assert [item.decision_id for item in vitto.context(AGENT, PREAMBLE + "Which database?").memories] == ["d0"]
