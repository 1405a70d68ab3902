"""Field reports 1 and 14: what was served, or refused, doesn't come back as something new."""

import pytest

from tests.events import AGENT, DECISIONS, OUTCOMES, SKILLS, TASKS, decision, fate, item_id, outcome, skill, task
from vitto.curation.echoes import is_echo, is_repeat

PROMPT, REWORDED = "How do I reset my password?", "I forgot my password. What should I do?"
ANSWER = "Open the settings, choose Security, and follow the link that we send you within the hour."


@pytest.fixture
def vitto(start):
    return start(policy={"holdoutShare": 0})


def served_and_done(vitto, number, prompt, output, **fields):
    vitto.context(AGENT, prompt, task_id=f"t{number}", scope=fields.get("scope"))
    vitto.publish(TASKS, task(number, prompt=prompt, output=output, success=True, **fields))


@pytest.mark.parametrize("scope", [None, "acme"])
@pytest.mark.parametrize(
    ("prompt", "output"), [(PROMPT, ANSWER), (REWORDED, ANSWER), (REWORDED, f"Sure! {ANSWER.upper()}")]
)
def test_an_echo_is_not_learned_and_its_reason_names_it(vitto, prompt, output, scope):
    vitto.publish(TASKS, task(prompt=PROMPT, output=ANSWER))
    served_and_done(vitto, 1, prompt, output, scope=scope)
    vitto.publish(OUTCOMES, outcome(1, score=10, scope=scope))
    assert fate(vitto, 1, scope)[1] == "echo"
    assert vitto.agent(AGENT).rate.hour == 1


def test_the_echo_of_an_example_that_has_failed_since_does_not_take_its_place(vitto):
    vitto.publish(TASKS, task(prompt=PROMPT, output=ANSWER))
    vitto.context(AGENT, PROMPT, task_id="t1")
    vitto.publish(OUTCOMES, outcome(success=False))
    vitto.publish(TASKS, task(1, prompt=PROMPT, output=ANSWER))
    assert fate(vitto, 1) == ("rejected", "echo")


def test_an_echo_is_named_even_if_the_task_overtakes_the_record_of_its_context(vitto):
    vitto.publish(TASKS, task(prompt=PROMPT, output=ANSWER), task(1, prompt=PROMPT, output=ANSWER))
    vitto.context(AGENT, PROMPT, task_id="t1")
    assert fate(vitto, 1) == ("skipped", "echo")


@pytest.mark.parametrize(
    ("prompt", "output"),
    [(REWORDED, "Call the help desk, who will ask for your badge number."), ("My login is locked.", ANSWER)],
)
def test_another_answer_or_another_task_is_no_echo_and_knows_its_context(vitto, prompt, output):
    vitto.publish(TASKS, task(prompt=PROMPT, output=ANSWER))
    served_and_done(vitto, 1, prompt, output)
    newest, first = vitto.examples(status="active")
    assert (newest.context_item_ids, first.context_item_ids) == ([first.id], [])


@pytest.mark.parametrize(
    ("output", "other", "echo", "repeat"),
    [
        ("card_arrival", "Card_Arrival.", True, True),
        ("yes", "yes, unless the card has expired or was stolen from you", False, False),
        ("x = a + b", "x = a - b", True, False),
        (ANSWER.replace("hour", "day"), ANSWER, True, False),
        (f"{ANSWER} " + "Then do much else. " * 10, ANSWER, False, False),
        ("打开设置，选择安全，然后点击链接。", "请打开设置，选择安全，然后点击链接", True, False),
        ("👍", "👎", False, False),
    ],
)
def test_echoes_and_repeats(output, other, echo, repeat):
    assert (is_echo(output, other), is_repeat(output, other)) == (echo, repeat)


@pytest.mark.parametrize("score", [9, 6, None])
@pytest.mark.parametrize("how", [None, {}, {"rebuild": True}])
def test_a_rejected_example_is_gone_and_no_repeat_brings_it_back(vitto, score, how):
    vitto.publish(TASKS, task(prompt=PROMPT, output=ANSWER, score=score))
    vitto.review(item_id(vitto), "reject")
    if how is not None:
        vitto.restart(**how)
    vitto.publish(TASKS, task(1, prompt=PROMPT, output=ANSWER), task(2, prompt=PROMPT.lower(), output=f" {ANSWER}\n"))
    assert [fate(vitto, number)[1] for number in range(3)] == ["withdrawn"] * 3
    assert vitto.context(AGENT, PROMPT).messages == vitto.review_queue() == vitto.examples(status="active") == []
    assert [item.output for item in vitto.examples(status="rejected") if item.output] == []
    assert vitto.examples(status="rejected", q="Security") == []


def test_a_rejection_bars_no_better_answer_no_other_tenant_and_no_lesson(vitto):
    vitto.publish(TASKS, task(prompt=PROMPT, output=ANSWER, scope="acme"))
    vitto.review(item_id(vitto, scope="acme"), "reject")
    fixed = ANSWER.replace("hour", "day")
    vitto.publish(
        TASKS, task(1, prompt=PROMPT, output=fixed, scope="acme"), task(2, prompt=PROMPT, output=ANSWER, scope="globex")
    )
    assert fate(vitto, 1, "acme") == fate(vitto, 2, "globex") == ("active", None)
    vitto.teach(AGENT, PROMPT, ANSWER, scope="acme")
    assert [example.output for example in vitto.context(AGENT, PROMPT, scope="acme").examples] == [ANSWER]


@pytest.mark.parametrize(
    ("topic", "first", "again"),
    [(DECISIONS, decision(), decision(decisionId="d1")), (SKILLS, skill(time=1), skill(time=2))],
)
def test_a_rejected_statement_does_not_return(vitto, topic, first, again):
    vitto.publish(topic, first)
    vitto.review(vitto.examples()[0].id, "reject")
    vitto.publish(topic, again)
    assert [item.reason for item in vitto.examples()] == ["withdrawn"] * 2


def test_an_echo_that_overtook_the_record_of_its_context_is_taken_back(vitto):
    vitto.teach(AGENT, PROMPT, ANSWER)
    vitto.publish(TASKS, task(prompt=REWORDED, output=ANSWER))
    vitto.context(AGENT, REWORDED, task_id="t0")
    assert fate(vitto) == ("rejected", "echo")
