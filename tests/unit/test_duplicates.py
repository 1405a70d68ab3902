import pytest

from tests.events import AGENT, NO_LIMITS, OUTCOMES, PREAMBLE, TASKS, fate, numbers, outcome, question, task

PASSWORD, REWORDED = "How do I reset my password?", "How can I reset my password?"
THAI = "ช่วยอธิบายวิธีทำต้มยำกุ้งแบบง่ายๆ ที่บ้านให้หน่อยได้ไหม", "ฉันจะเปลี่ยนรหัสผ่านของบัญชีธนาคารได้อย่างไร"
CHINESE = "请告诉我如何在家里做一道简单又好吃的红烧肉", "我的信用卡丢了，应该怎样向银行申请挂失"
LOG = "".join(f"worker {line % 7} finished step {line} without any warning\n" for line in range(150))

TWINS = {
    "the same": (PASSWORD, PASSWORD),
    "reworded": (PASSWORD, REWORDED),
    "case and spaces": (PASSWORD, f"  {PASSWORD.upper()}\n"),
    "reworded behind a preamble": (PREAMBLE + PASSWORD, PREAMBLE + REWORDED),
    "Thai": (THAI[0], THAI[0] + "?"),
    "Chinese": (CHINESE[0], CHINESE[0] + "。"),
    "excerpts": (LOG + PASSWORD, LOG + PASSWORD),
}
DISTINCT = {
    "related": (PASSWORD, "How do I change my e-mail address?"),
    "behind a preamble": (PREAMBLE + PASSWORD, PREAMBLE + "Where is my parcel?"),
    "before a shared ending": (f"{PASSWORD}\n{PREAMBLE}", f"Where is my parcel?\n{PREAMBLE}"),
    "within a template": (f"{PREAMBLE}{PASSWORD}\n{PREAMBLE}", f"{PREAMBLE}Where is my parcel?\n{PREAMBLE}"),
    "Thai": THAI,
    "Chinese": CHINESE,
    "Thai behind a preamble": (PREAMBLE + THAI[0], PREAMBLE + THAI[1]),
    "Chinese in an English request": tuple(f"Translate into English: {text}" for text in CHINESE),
    "excerpts that end differently": (LOG + PASSWORD, LOG + "Where is my parcel?"),
    "excerpts that differ in what is omitted": (f"{LOG}{PASSWORD}\n{LOG}", f"{LOG}Where is my parcel?\n{LOG}"),
}


def send(vitto, prompts, together):
    events = [task(number, prompt=prompt) for number, prompt in enumerate(prompts)]
    for batch in [events] if together else [[event] for event in events]:
        vitto.publish(TASKS, *batch)


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("kind", TWINS)
def test_much_the_same_prompt_is_learned_once(vitto, kind, together):
    send(vitto, TWINS[kind], together)
    assert [fate(vitto, 0), fate(vitto, 1)] == [("active", None), ("rejected", "duplicate")]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("kind", DISTINCT)
def test_different_tasks_are_both_learned(vitto, kind, together):
    send(vitto, DISTINCT[kind], together)
    assert numbers(vitto) == [0, 1]


def test_a_twin_is_found_among_many_tasks_behind_one_preamble(start):
    assert len(PREAMBLE) >= 1500
    vitto = start(policy=NO_LIMITS)
    prompts = [PASSWORD, *map(question, range(24)), REWORDED]
    send(vitto, [PREAMBLE + prompt for prompt in prompts], together=False)
    assert numbers(vitto) == list(range(25))


@pytest.mark.parametrize(("threshold", "second", "learned"), [(1, REWORDED, [0, 1]), (0.5, "I forgot my login.", [0])])
def test_the_policy_sets_how_close_a_duplicate_is(start, threshold, second, learned):
    vitto = start(policy={"duplicateThreshold": threshold})
    send(vitto, [PASSWORD, second], together=False)
    assert numbers(vitto) == learned


def test_items_in_review_and_taught_ones_count_too(vitto):
    vitto.publish(TASKS, task(0, score=6))
    vitto.teach(AGENT, PASSWORD, "Use the link.")
    vitto.publish(TASKS, task(1, prompt=question(0)), task(2, prompt=REWORDED))
    assert [fate(vitto, 1), fate(vitto, 2)] == [("rejected", "duplicate")] * 2


def test_a_retired_or_waiting_item_is_nobodys_twin(vitto):
    vitto.publish(TASKS, task(0), task(1, score=None))
    vitto.publish(OUTCOMES, outcome(0, success=False))
    vitto.publish(TASKS, task(2, prompt=question(0)), task(3, prompt=question(1), output="Answer 1."))
    assert numbers(vitto) == [2, 3]


def test_of_two_twins_in_a_batch_the_better_is_learned(vitto):
    vitto.publish(TASKS, task(0, prompt=PASSWORD, score=7), task(1, prompt=REWORDED, score=10))
    assert numbers(vitto) == [1]


def test_other_agents_and_other_scopes_may_learn_the_same(vitto):
    vitto.publish(TASKS, task(scope="acme"), task(scope="globex"), task(agentId="writer"))
    assert numbers(vitto) == [0, 0, 0]


def test_a_scope_does_not_learn_what_it_is_served_already(vitto):
    vitto.publish(TASKS, task())
    vitto.publish(TASKS, task(scope="acme"))
    assert fate(vitto, scope="acme") == ("rejected", "duplicate")


@pytest.mark.parametrize("together", [True, False])
def test_an_unscoped_item_in_review_keeps_no_scope_from_learning(vitto, together):
    vitto.publish(TASKS, task(1, scope="acme"))
    events = [task(0), task(0, scope="acme")]
    for batch in [events] if together else [[event] for event in events]:
        vitto.publish(TASKS, *batch)
    assert [fate(vitto), fate(vitto, scope="acme")] == [("review", None), ("active", None)]
