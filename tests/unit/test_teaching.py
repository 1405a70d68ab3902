import pytest

from tests.events import AGENT, OUTCOMES, TASKS, fate, outcome, question, served, task
from vitto.errors import InvalidError


def test_a_taught_example_is_served_at_once_even_with_self_learning_off(start):
    vitto = start(self_learning=False)
    taught = vitto.teach(AGENT, question(0), "Lava.", topic="geology")
    (item,) = vitto.context(AGENT, question(0)).examples
    assert (taught.target_agent, taught.type, taught.corpus_size, taught.item_id) == (AGENT, "example", 1, item.id)
    assert (item.source, item.output, item.topic, item.score) == ("taught", "Lava.", "geology", None)


def test_a_repeat_gives_the_existing_item(vitto):
    first = vitto.teach(AGENT, question(0), "Lava.")
    vitto.advance(days=1)
    assert vitto.teach(AGENT, question(0), "Lava.") == first
    assert len(vitto.examples()) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Always squash commits?", "Yes."), ("Never squash commits?", "Yes.")),
        (("When are invoices due?", "On 3 May."), ("When are invoices due?", "On 9 May.")),
    ],
)
def test_what_a_person_teaches_is_a_repeat_only_if_its_text_is_the_same(vitto, first, second):
    vitto.teach(AGENT, *first)
    vitto.teach(AGENT, *second)
    assert [(item.prompt, item.output) for item in vitto.examples(status="active")] == [second, first]


def test_the_same_lesson_for_another_scope_or_agent_is_another_item(vitto):
    for agent, scope in [(AGENT, None), (AGENT, "acme"), ("writer", None)]:
        vitto.teach(agent, question(0), "Lava.", scope=scope)
    assert len(vitto.examples(status="active")) == 3


@pytest.mark.parametrize("score", [9, 6, None])
def test_teaching_what_the_agent_has_by_itself_makes_it_the_persons(vitto, score):
    vitto.publish(TASKS, task(score=score))
    taught = vitto.teach(AGENT, question(0), "Answer 0.")
    vitto.publish(OUTCOMES, outcome(success=False))
    assert [(item.id, item.source) for item in vitto.examples()] == [(taught.item_id, "taught")]
    assert fate(vitto) == ("active", None)
    assert served(vitto, question(0)) == [question(0)]


@pytest.mark.parametrize(
    ("prompt", "output", "cause"),
    [(" ", "Lava.", "blank"), ("Why?", "", "blank"), pytest.param("Why?", "word " * 5000, "contextTokens", id="long")],
)
def test_a_lesson_that_could_never_be_served_is_refused(vitto, prompt, output, cause):
    with pytest.raises(InvalidError, match=cause):
        vitto.teach(AGENT, prompt, output)
    assert vitto.examples() == []
