import pytest

from tests.events import (
    AGENT,
    NO_RATES,
    OUTCOMES,
    PREAMBLE,
    SUBJECTS,
    TASKS,
    asking,
    fate,
    numbers,
    outcome,
    question,
    report,
    served,
    task,
    tasks,
    teach,
)

LITERAL = NO_RATES | {"starterAllowance": 0}


@pytest.mark.parametrize(
    ("allowance", "taught", "learned"),
    [(10, 0, 10), (10, 7, 10), (10, 28, 12), (3, 0, 3), (0, 0, 0), (0, 2, 0), (0, 3, 1), (0, 7, 3), (0, 14, 6)],
)
def test_self_learned_examples_are_at_most_30_percent_or_the_allowance(start, allowance, taught, learned):
    vitto = start(policy=NO_RATES | {"starterAllowance": allowance})
    teach(vitto, taught, 20)
    vitto.publish(TASKS, *tasks(15))
    assert vitto.agent(AGENT).corpus.self_learned == learned
    assert fate(vitto, 14) == ("candidate", "cap")


@pytest.mark.parametrize(("allowance", "taught", "learned"), [(10, 0, 10), (0, 3, 0), (0, 4, 1), (0, 8, 2)])
def test_one_topic_is_at_most_20_percent_or_the_allowance(start, allowance, taught, learned):
    vitto = start(policy=NO_RATES | {"starterAllowance": allowance, "maxSelfLearnedShare": 1})
    teach(vitto, taught, 20)
    vitto.publish(TASKS, *tasks(6, topic="Science"), *tasks(6, 6, topic="science"))
    assert vitto.agent(AGENT).corpus.self_learned == learned
    assert fate(vitto, 11) == ("candidate", "topic-cap")


def test_a_full_topic_holds_back_no_other(start):
    vitto = start(policy={"starterAllowance": 1, "maxSelfLearnedShare": 1})
    vitto.publish(TASKS, *tasks(2, topic="sql", score=10), task(2, topic="css"), task(3))
    assert numbers(vitto) == [0, 2, 3]


def test_a_share_of_one_lifts_its_cap(start):
    vitto = start(policy=LITERAL | {"maxSelfLearnedShare": 1, "maxTopicShare": 1})
    vitto.publish(TASKS, *tasks(15, topic="sql"))
    assert numbers(vitto) == list(range(15))


def test_each_scope_has_its_own_cap(start):
    vitto = start(policy=LITERAL)
    teach(vitto, 7, 20, scope="acme")
    vitto.publish(TASKS, *tasks(5, scope="acme"), *tasks(5, scope="globex"))
    assert (numbers(vitto, scope="acme"), numbers(vitto, scope="globex")) == ([0, 1, 2], [])


def test_teaching_as_many_as_the_fate_asks_for_makes_room(start):
    vitto = start(policy=LITERAL)
    vitto.publish(TASKS, task())
    assert "Teach 3 more" in vitto.fate(AGENT, "t0").detail
    teach(vitto, 2, 20)
    assert fate(vitto) == ("candidate", "cap")
    teach(vitto, 1, 22)
    assert fate(vitto) == ("active", None)


def test_no_cap_refuses_what_people_teach(start):
    vitto = start(policy={"starterAllowance": 0, "maxTopicShare": 0, "perDay": 0})
    teach(vitto, 5, topic="sql")
    assert vitto.agent(AGENT).corpus.active == 5


def test_a_cap_does_not_keep_a_task_from_review(start):
    vitto = start(policy=LITERAL)
    vitto.publish(TASKS, task(score=6))
    assert fate(vitto) == ("review", None)


def test_a_stricter_cap_holds_back_the_weakest_until_it_is_loosened(vitto):
    vitto.publish(TASKS, task(0, score=7), task(1, score=10), task(2, score=8), task(3, score=9))
    vitto.configure(AGENT, policy={"starterAllowance": 2})
    assert numbers(vitto) == [1, 3]
    assert fate(vitto, 0) == ("candidate", "cap")
    assert question(0) not in served(vitto, question(0))

    vitto.configure(AGENT, policy={"starterAllowance": None})
    assert numbers(vitto) == [0, 1, 2, 3]


def test_stricter_scores_apply_to_the_candidates_that_wait(start):
    vitto = start(policy={"perHour": 0})
    vitto.publish(TASKS, task(0, score=6), task(1, score=8), task(2, score=9))
    vitto.configure(AGENT, policy={"acceptScore": 9, "reviewScore": 7, "perHour": 10})
    assert [fate(vitto, n) for n in range(3)] == [("rejected", "low-score"), ("review", None), ("active", None)]


def test_the_caps_hold_after_lessons_are_removed(start):
    vitto = start(policy=LITERAL)
    teach(vitto, 14, 20)
    vitto.publish(TASKS, *tasks(6))
    for left, lesson in enumerate(reversed(vitto.examples(source="taught"))):
        vitto.review(lesson.id, "reject")
        assert len(numbers(vitto)) == (13 - left) * 3 // 7


ONE_TOPIC = NO_RATES | {"starterAllowance": 2, "maxSelfLearnedShare": 1}


@pytest.mark.parametrize("batch", [1, 10])
def test_with_no_topic_a_cluster_of_prompts_is_one(start, batch):
    vitto, events = start(policy=ONE_TOPIC), [*asking("bank card", 6, 100), *tasks(4)]
    for first in range(0, len(events), batch):
        vitto.publish(TASKS, *events[first : first + batch])
    assert (numbers(vitto)[:4], len(numbers(vitto))) == ([0, 1, 2, 3], 6)
    (blocker,) = vitto.agent(AGENT).blocked_by
    assert (blocker.reason, "one cluster of prompts" in blocker.detail) == ("topic-cap", True)


def test_lessons_count_towards_their_cluster(start):
    vitto, cards = start(policy=ONE_TOPIC), asking("bank card", 3, 100)
    for lesson in cards[:2]:
        vitto.teach(AGENT, lesson["prompt"], lesson["output"])
    vitto.publish(TASKS, cards[2])
    assert fate(vitto, 102) == ("candidate", "topic-cap")


@pytest.mark.parametrize("template", [PREAMBLE, "Answer this question from one of our customers: "])
def test_a_template_makes_no_cluster(start, template):
    vitto = start(policy=ONE_TOPIC)
    vitto.publish(TASKS, *(task(number, prompt=template + question(number)) for number in range(8)))
    assert len(numbers(vitto)) == 8


def test_an_agents_whole_field_is_not_one_topic(start):
    vitto = start(policy=NO_RATES | {"starterAllowance": 2})
    prompts = [f"Write an SQL query for our warehouse database that lists the {s} records" for s in SUBJECTS[:40]]
    for prompt in prompts[:28]:
        vitto.teach(AGENT, prompt, "SELECT 1;")
    vitto.publish(TASKS, *(task(number, prompt=prompt) for number, prompt in enumerate(prompts[28:])))
    assert len(numbers(vitto)) >= 10


def test_a_trusted_outcome_frees_an_example_from_the_cap_for_as_long_as_it_is_trusted(start):
    vitto = start(policy=NO_RATES | {"starterAllowance": 1, "trustVerifiedOutcomes": True})
    vitto.publish(TASKS, *tasks(2), *tasks(2, 2, success=True))
    assert (numbers(vitto), vitto.agent(AGENT).corpus.self_learned) == ([0, 2, 3], 1)
    vitto.publish(OUTCOMES, outcome(1, score=9))
    assert numbers(vitto) == [0, 1, 2, 3]
    vitto.configure(AGENT, policy={"trustVerifiedOutcomes": False})
    assert len(numbers(vitto)) == 1


def test_trust_frees_nothing_from_the_cap_on_one_topic(start):
    vitto = start(policy={"starterAllowance": 1, "trustVerifiedOutcomes": True})
    vitto.publish(TASKS, *tasks(2, success=True, topic="sql"))
    assert fate(vitto, 1) == ("candidate", "topic-cap")


def test_the_first_of_a_full_cluster_can_come_back(vitto):
    for number in range(30):
        vitto.teach(AGENT, question(number), "A lesson.", topic=number)
    things = ["orders", "customers", "invoices", "parcels", "users", "products", "payments", "shipments", "accounts"]
    prompts = [
        "Write SQL that counts the orders in the database.",
        *(f"List all {t} by date." for t in [*things, "employees"]),
    ]
    for number, prompt in enumerate(prompts):
        vitto.publish(TASKS, task(number, prompt=prompt))
        vitto.advance(hours=1)
    report(vitto, success=False)
    report(vitto, success=True)
    assert (fate(vitto), vitto.stats().pending_jobs) == (("active", None), 0)
