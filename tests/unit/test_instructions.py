"""Teaching in plain words: which agent an instruction is for, and what kind of item it becomes."""

import pytest

from tests.events import AGENT
from tests.model_server import Failure, replying
from vitto.errors import InvalidError

SAID = "When someone asks for the office hours, answer: Nine to five."
SPLIT = {"type": "example", "prompt": "What are the office hours?", "output": "Nine to five."}


@pytest.fixture
def team(vitto):
    vitto.configure("angular-agent", description="Builds web front ends.", specializations=["Angular", "RxJS"])
    vitto.configure("dba", description="Writes and tunes database queries.", specializations=["Postgres"])
    vitto.teach("helper", "My card was charged twice, can I have a refund?", "Yes, within five days.")
    return vitto


@pytest.mark.parametrize(
    ("instruction", "agent_id"),
    [
        ("Unsubscribe from every rxjs observable.", "angular-agent"),
        ("Add an index before you join two large SQL tables.", "dba"),
        ("Refunds for double charges take five days.", "helper"),
    ],
)
def test_the_agent_is_found_from_specializations_descriptions_and_corpora(team, instruction, agent_id):
    assert team.teach(None, instruction=instruction).target_agent == agent_id


@pytest.mark.parametrize("instruction", ["Be kind to penguins.", "Show Postgres errors in Angular."])
def test_a_toss_up_is_an_error_that_lists_the_choices(team, instruction):
    with pytest.raises(InvalidError, match=r"choices are (?=.*angular-agent)(?=.*dba)"):
        team.teach(None, instruction=instruction)
    assert team.examples(kind="knowledge") == []


def test_with_no_agent_there_is_nobody_to_teach(vitto):
    with pytest.raises(InvalidError, match="no agent yet"):
        vitto.teach(None, instruction="Be brief.")


@pytest.mark.parametrize(
    ("typed", "agent_id", "content"),
    [
        ("/teach angular-agent always use OnPush", "angular-agent", "always use OnPush"),
        ("  /Teach DBA: never\nselect *", "dba", "never\nselect *"),
        ("/teach react-agent use hooks", "react-agent", "use hooks"),
        ("/teach @helper rhyme", "helper", "rhyme"),
        ("/teach @Input is readonly in Angular", "angular-agent", "@Input is readonly in Angular"),
        ("/teach User-Agent is logged in Postgres", "dba", "User-Agent is logged in Postgres"),
        ("/teach always use Angular signals", "angular-agent", "always use Angular signals"),
    ],
)
def test_the_slash_command_works_as_typed(team, typed, agent_id, content):
    assert team.teach(None, instruction=typed).target_agent == agent_id
    assert [(item.agent_id, item.content) for item in team.examples(kind="knowledge")] == [(agent_id, content)]


@pytest.mark.parametrize(
    ("agent_id", "typed", "cause"),
    [(None, "/teach", "nothing"), (None, "/teach dba", "nothing"), ("helper", "/teach dba Be brief.", "one of them")],
)
def test_a_slash_command_that_is_unclear_is_refused(team, agent_id, typed, cause):
    with pytest.raises(InvalidError, match=cause):
        team.teach(agent_id, instruction=typed)


def test_the_model_sorts_an_instruction_once(judged, model):
    model.script = replying(sorting=SPLIT)
    vitto = judged()
    first, second = (vitto.teach(AGENT, instruction=SAID) for _ in range(2))
    (item,) = vitto.examples()
    assert (first.type, item.prompt, item.output) == ("example", SPLIT["prompt"], SPLIT["output"])
    assert (second.item_id, len(model.calls)) == (first.item_id, 1)
    assert vitto.stats().spent_today_usd == pytest.approx(model.bill)


def test_a_given_type_needs_no_model(judged, model):
    vitto = judged()
    assert vitto.teach(AGENT, instruction=SAID, type="knowledge").type == "knowledge"
    assert vitto.teach(AGENT, instruction="Q: Is it late?\nA: No.", type="example").type == "example"
    assert model.calls == []


@pytest.mark.parametrize(
    ("said", "reply"),
    [
        (SAID, "I think it is an example."),
        (SAID, Failure(500)),
        (SAID, {"type": "example"}),
        (SAID, SPLIT | {"output": "Eight to four."}),
        (SAID.replace("answer", "never answer"), SPLIT),
        (SAID + " On Fridays we close early.", SPLIT),
        ("always use OnPush", {"type": "example", "prompt": "What is the answer?", "output": "OnPush"}),
    ],
)
def test_a_reply_that_fails_or_would_lose_a_word_leaves_the_instruction_whole(judged, model, said, reply):
    model.script = replying(sorting=reply)
    vitto = judged()
    assert vitto.teach(AGENT, instruction=said).type == "knowledge"
    assert [item.content for item in vitto.examples()] == [said]


def test_with_no_budget_or_no_model_it_is_knowledge(judged, vitto, model):
    model.script = replying(sorting=SPLIT)
    assert judged(daily_budget_usd=0).teach(AGENT, instruction=SAID).type == "knowledge"
    taught = vitto.teach(AGENT, instruction=SAID, type="example")
    assert (taught.type, "kept as knowledge" in taught.summary, model.calls) == ("knowledge", True, [])


def test_no_secret_in_an_instruction_reaches_the_model(judged, model):
    taught = judged().teach(AGENT, instruction="Write to ann.lindqvist@example.com about refunds.")
    assert "became [EMAIL]" in taught.summary
    assert "[EMAIL]" in model.calls[0].text
    assert "lindqvist" not in model.calls[0].text
