"""The searches, rankings and previews behind the dashboard."""

import pytest

from tests.events import AGENT, DECISIONS, NO_LIMITS, SKILLS, TASKS, decision, question, skill, task, tasks, teach
from tests.model_server import Failure
from vitto.errors import InvalidError, NotFoundError
from vitto.operations.insights import Insights
from vitto.plugins import Plugin
from vitto.schemas.requests import AgentQuery, HelpQuery, PageQuery, PreviewRequest, SearchQuery


def ask(vitto, name, *arguments):
    return vitto.run(getattr(Insights.beside(vitto.operations), name)(*arguments))


def found(vitto, words, **filters):
    matches = ask(vitto, "search", SearchQuery(q=words, **filters)).items
    return {match.item.task_id or match.item.source for match in matches}


def preview(vitto, prompt, **options):
    return ask(vitto, "preview", PreviewRequest(agent_id=AGENT, prompt=prompt, **options))


def test_a_search_reaches_every_agent_kind_and_scope_unless_it_is_narrowed(vitto):
    vitto.configure(AGENT, specializations=["Geology"])
    vitto.publish(TASKS, task(0), task(1), task(0, taskId="theirs", agentId="other", scope="north", score=6))
    vitto.publish(DECISIONS, decision(question="Which volcano do we monitor?", chosen="Etna", agentId="third"))
    vitto.publish(SKILLS, skill(name="Lava", content="Keep away from a volcano's lava.", tags=["geology"]))

    words = "volcanic eruptions"
    assert found(vitto, words) == {"t0", "theirs", "decision", "skill"}
    assert found(vitto, words, agent_id=AGENT) == {"t0", "skill"}
    assert found(vitto, words, scope="north") == found(vitto, words, status="review") == {"theirs"}
    assert found(vitto, words, kind="memory") == found(vitto, words, source="decision") == {"decision"}


def test_a_search_forgets_what_is_rejected_or_erased(vitto):
    vitto.publish(TASKS, task(0), task(0, agentId="other"))
    first, second = vitto.examples()
    vitto.review(first.id, "reject")
    vitto.erase(item_id=second.id)
    assert found(vitto, "volcanoes") == set()
    vitto.review(first.id, "undo")
    assert found(vitto, "volcanoes") == {"t0"}


def test_the_neighbours_are_served_items_that_could_stand_beside_it(vitto):
    vitto.teach(AGENT, "Why do volcanoes erupt?", "Pressure.")
    vitto.teach(AGENT, "Which volcanoes are active?", "Etna.", scope="south")
    vitto.teach("other", question(0), "Hills.")
    vitto.publish(TASKS, task(0, score=6, scope="north"))
    (held,) = vitto.review_queue()
    (nearest,) = ask(vitto, "neighbours", held.id, PageQuery()).items
    assert nearest.item.output == "Pressure."
    assert 0.6 < nearest.similarity < 1


def test_a_preview_is_the_context_and_leaves_no_trace(start):
    class Witness(Plugin):
        id, isolated, told = "witness", False, 0

        async def on_before_response(self, brief, items):
            return [item for item in items if item.topic != "hidden"]

        async def on_after_response(self, brief, context):
            self.told += 1

    vitto = start(plugins=[witness := Witness()], policy={"holdoutShare": 1})
    vitto.publish(TASKS, task(0))
    vitto.teach(AGENT, "Why do volcanoes erupt?", "Pressure.", topic="hidden")
    vitto.teach(AGENT, instruction="Be brief.")
    heads = dict(vitto.log.projections.state.heads)

    shown = preview(vitto, "Tell me about volcanoes.")
    vitto.settle()
    assert dict(vitto.log.projections.state.heads) == heads
    context = vitto.context(AGENT, "Tell me about volcanoes.")
    assert witness.told == 1
    assert (shown.messages, shown.tokens) == (context.messages, context.tokens)
    assert [each.item for each in shown.served] == [*context.knowledge, *context.examples]
    assert sum(each.tokens for each in shown.served) == context.tokens
    assert "a plugin left it out" in shown.left_out[0].why


@pytest.mark.parametrize(
    ("its", "options", "why"),
    [
        ({"score": 6}, {}, "It waits in review."),
        ({"scope": "north"}, {}, "It is served only in the scope north."),
        ({"prompt": "Explain coral reefs."}, {}, "Its similarity is below 0.35, the least for examples."),
        ({}, {"k": 0}, "Others took the places for examples, since k is 0."),
        ({}, {"max_tokens": 5}, "It doesn't fit in what is left of 5 tokens."),
    ],
)
def test_a_preview_says_why_an_item_is_left_out(vitto, its, options, why):
    vitto.publish(TASKS, task(0, **its))
    shown = preview(vitto, "Why does a volcano erupt?", **options)
    assert (shown.served, [each.why for each in shown.left_out]) == ([], [why])


def test_a_preview_of_an_unknown_agent_says_so(vitto):
    with pytest.raises(NotFoundError, match="no agent"):
        preview(vitto, "Hello")


def test_the_composition_holds_each_scope_against_its_own_caps(start):
    vitto = start(policy={"starterAllowance": 0, "maxTopicShare": 1})
    teach(vitto, 7, start=10, topic="Basics", scope="north")
    vitto.publish(TASKS, *tasks(5, scope="north"))
    vitto.teach(AGENT, instruction="Be brief.", scope="south")

    whole = ask(vitto, "composition", AGENT, None)
    (caps,) = whole.caps
    assert (caps.scope, caps.examples, caps.self_learned, caps.self_learned_limit) == ("north", 10, 3, 3)
    assert (caps.topic_limit, caps.topics[0].topic, caps.topics[0].count) == (None, "basics", 7)
    assert {topic.sample for topic in caps.topics[1:]} <= {question(number) for number in range(5)}
    assert whole.scopes == ["north", "south"]
    assert [(each.kind, each.count) for each in ask(vitto, "composition", AGENT, "south").sources] == [("knowledge", 1)]


def test_much_evidence_outranks_a_short_run_of_luck(start):
    vitto = start(policy=NO_LIMITS)
    teach(vitto, 4)
    for lesson, (successes, failures) in enumerate([(5, 0), (27, 3), (5, 25), (4, 0)]):
        for n in range(successes + failures):
            vitto.context(AGENT, question(lesson), task_id=f"{lesson}-{n}", k=1)
            vitto.publish(TASKS, task(taskId=f"{lesson}-{n}", success=n < successes, cost={"durationMs": 0}))

    def ranked(end):
        page = ask(vitto, "helpfulness", HelpQuery(agent_id=AGENT, end=end))
        return [(each.item.output, each.outcomes) for each in page.items]

    assert (ranked("most"), ranked("least")) == ([("Lesson 1.", 30), ("Lesson 0.", 5)], [("Lesson 2.", 30)])


def test_happenings_come_newest_first_in_pages_and_lose_what_is_erased(vitto):
    teach(vitto, 3)
    vitto.teach("other", "Hello?", "Hi.", scope="north")
    first = ask(vitto, "happenings", AgentQuery(limit=3))
    vitto.teach(AGENT, "Later?", "Yes.")
    second = ask(vitto, "happenings", AgentQuery(limit=3, cursor=first.next_cursor))
    assert [each.text for each in first.items + second.items] == ["Hello?", *map(question, (2, 1, 0))]
    assert (first.total, second.next_cursor) == (4, None)
    assert ask(vitto, "happenings", AgentQuery(scope="north")).total == 1
    with pytest.raises(InvalidError, match="cursor"):
        ask(vitto, "happenings", AgentQuery(cursor="wrong"))

    vitto.erase(item_id=second.items[0].data["itemId"])
    vitto.delete("other")
    page = ask(vitto, "happenings", AgentQuery())
    assert {each.text for each in page.items} == {"Later?", question(2), question(1), None}
    assert {each.data["agentId"] for each in page.items} == {AGENT}
    assert page.total == len(page.items)


def test_each_notice_has_a_cause_and_names_the_agents_that_it_hits_hardest(judged, model):
    model.script = lambda call: Failure(401)
    vitto = judged()
    vitto.configure("idle", selfLearningEnabled=False)
    vitto.publish(TASKS, task(0, agentId="a"), *tasks(2))
    hindrances = vitto.run(vitto.operations.queries.hindrances(PageQuery())).items
    assert [(each.cause, each.count, each.agent_ids) for each in hindrances] == [
        ("disabled", None, ["idle"]),
        ("outage", None, []),
        ("no-verdict", 3, [AGENT, "a"]),
    ]
    assert [each.detail for each in hindrances] == vitto.stats().learning.notices


def test_the_rubric_is_the_one_that_the_judge_is_asked(vitto):
    rubric = Insights.beside(vitto.operations).rules().rubric
    assert [each.name for each in rubric] == ["correctness", "completeness", "conventions", "codeQuality"]
    assert rubric[1].question == "is every requirement met?"
