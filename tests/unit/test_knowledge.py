import pytest

from tests.events import AGENT, NO_RATES, TASKS, question, tasks, teach
from vitto.errors import InvalidError


def known(vitto, prompt, **options):
    return [item.content for item in vitto.context(AGENT, prompt, **options).knowledge]


def test_an_instruction_is_knowledge_and_goes_in_front_of_the_examples(vitto):
    taught = vitto.teach(AGENT, instruction="Always use OnPush.")
    teach(vitto, 1)
    context = vitto.context(AGENT, question(0))
    assert (taught.type, taught.corpus_size) == ("knowledge", 1)
    assert [(i.id, i.kind, i.prompt, i.content) for i in context.knowledge] == [
        (taught.item_id, "knowledge", None, "Always use OnPush.")
    ]
    assert [message["role"] for message in context.messages] == ["system", "user", "assistant"]
    assert context.messages[0]["content"].endswith("- Always use OnPush.")


def test_only_the_same_statement_is_a_repeat(vitto):
    statements = ["Always squash commits.", "Never squash commits.", " Always squash commits.\n"]
    first, second, third = (vitto.teach(AGENT, instruction=statement).item_id for statement in statements)
    assert first == third != second


def test_knowledge_keeps_to_its_scope_to_k_and_to_the_tokens(vitto):
    vitto.teach(AGENT, instruction="Refunds take five days.")
    vitto.teach(AGENT, instruction="Parcels go by rail.")
    vitto.teach(AGENT, instruction="Acme's refunds are free.", scope="acme")
    assert known(vitto, "When is my refund paid?") == ["Refunds take five days.", "Parcels go by rail."]
    assert known(vitto, "Is Acme's refund free?", scope="acme", k=1) == ["Acme's refunds are free."]
    assert known(vitto, "When is my refund paid?", maxTokens=30) == ["Refunds take five days."]


def test_knowledge_makes_no_room_for_self_learned_examples_and_is_no_twin_of_one(start):
    vitto = start(policy=NO_RATES)
    for number in range(40):
        vitto.teach(AGENT, instruction=question(number))
    vitto.publish(TASKS, *tasks(20))
    corpus = vitto.agent(AGENT).corpus
    assert (corpus.active, corpus.knowledge, corpus.self_learned) == (50, 40, 10)


@pytest.mark.parametrize(
    "fields", [{}, {"instruction": " "}, {"instruction": "Be brief.", "prompt": "Hi"}, {"prompt": "Hi"}]
)
def test_a_lesson_is_an_example_or_an_instruction(vitto, fields):
    with pytest.raises(InvalidError, match="needs"):
        vitto.teach(AGENT, **fields)


def test_a_long_lesson_and_a_long_skill_are_served_beside_examples(vitto):
    teach(vitto, 1)
    vitto.publish("skill.extracted", {"skillId": "s", "agentId": AGENT, "name": "Long", "content": "word " * 2000})
    assert known(vitto, question(0))[0].count("word") == 2000
    vitto.teach(AGENT, instruction="rule " * 2000)
    context = vitto.context(AGENT, question(0))
    assert (context.knowledge[0].content.count("rule"), len(context.examples)) == (2000, 1)
    assert context.tokens <= 4000
