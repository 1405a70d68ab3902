import pytest

from tests.events import (
    AGENT,
    NO_RATES,
    OUTCOMES,
    TASKS,
    asking,
    fate,
    item_id,
    numbers,
    outcome,
    question,
    task,
    tasks,
    teach,
)
from tests.model_server import Failure, as_marked
from vitto.agents.choosing import LEAST_EMBEDDED
from vitto.projections import survey

AT_THE_CAP = NO_RATES | {"starterAllowance": 2, "maxTopicShare": 1}
COMMON = set(range(100, 106))


def sketches(vitto):
    return vitto.log.projections.state.store.db.execute("select count(*) from sketches").fetchone()[0]


def test_a_place_goes_to_the_common_kind_of_task_and_not_to_the_first_that_came(start):
    vitto = start(policy={"perHour": 2})
    vitto.publish(TASKS, *tasks(8), *asking("bank card", 6, 100))
    first, common = numbers(vitto)
    assert (first, common in COMMON) == (0, True)


@pytest.mark.parametrize("most_examples", [2000, 0])
def test_no_place_goes_to_what_a_lesson_covers(start, monkeypatch, most_examples):
    monkeypatch.setattr(survey, "MOST_EXAMPLES", most_examples)
    vitto = start(policy={"perHour": 1})
    cards = asking("bank card", 6, 100)
    for lesson in cards[:3]:
        vitto.teach(AGENT, lesson["prompt"], lesson["output"])
    vitto.publish(TASKS, *cards[3:], *tasks(3))
    assert numbers(vitto) == [0]


def test_among_tasks_of_one_kind_the_odd_answer_is_passed_over(start):
    vitto = start(policy={"perHour": 1})
    cards = asking("bank card", 6, 100)
    vitto.publish(TASKS, *cards)
    (typical,) = numbers(vitto)
    cards[typical - 100]["output"] = "Restart it."
    vitto.publish(TASKS, *(card | {"agentId": "other"} for card in cards))
    assert [item.output for item in vitto.examples(agent_id="other", status="active")] != ["Restart it."]


def test_at_the_cap_a_candidate_that_covers_more_replaces_the_weakest(start):
    vitto = start(policy=AT_THE_CAP)
    vitto.publish(TASKS, task(0), task(1, score=8))
    vitto.publish(TASKS, *asking("bank card", 6, 100))
    kept, common = numbers(vitto)
    assert (kept, common in COMMON, fate(vitto, 1)) == (0, True, ("candidate", "cap"))


@pytest.mark.parametrize(("score", "active"), [(7, [0, 1]), (8, [0, 1]), (10, [0, 2])])
def test_only_a_clearly_better_score_replaces_an_example(start, score, active):
    vitto = start(policy=AT_THE_CAP)
    vitto.publish(TASKS, task(0), task(1, score=7))
    vitto.publish(TASKS, task(2, score=score))
    assert numbers(vitto) == active


def test_an_example_whose_task_comes_again_and_again_keeps_its_place(start):
    vitto = start(policy=AT_THE_CAP | {"starterAllowance": 1})
    vitto.publish(TASKS, *(task(taskId=f"t{number}") for number in range(50)))
    vitto.publish(TASKS, *asking("bank card", 6, 100))
    (example,) = vitto.examples(status="active")
    assert (example.task_id, example.usage.repeats) == ("t0", 49)


def test_nothing_replaces_what_a_person_stands_behind(start):
    vitto = start(policy=AT_THE_CAP | {"starterAllowance": 1})
    vitto.publish(TASKS, task(0, score=7))
    vitto.review(item_id(vitto), "approve")
    vitto.publish(TASKS, task(1, score=10))
    vitto.publish(TASKS, *asking("bank card", 6, 100))
    assert numbers(vitto)[0] == 0


def test_replacing_takes_a_place_and_waits_for_one(start):
    vitto = start(policy={"starterAllowance": 2, "perHour": 2})
    vitto.publish(TASKS, task(0), task(1, score=7))
    vitto.publish(TASKS, task(2, score=10))
    assert numbers(vitto) == [0, 1]
    vitto.advance(hours=1)
    assert (numbers(vitto), vitto.agent(AGENT).rate.hour) == ([0, 2], 1)


def test_within_a_full_topic_only_its_own_examples_are_replaced(start):
    vitto = start(policy=NO_RATES | {"starterAllowance": 1, "maxSelfLearnedShare": 1})
    vitto.publish(TASKS, task(0, score=7, topic="css"), task(1, score=8, topic="sql"))
    vitto.publish(TASKS, task(2, score=10, topic="sql"))
    assert numbers(vitto) == [0, 2]


@pytest.mark.parametrize(("worth", "replaced"), [(9, True), (6, False), (2, False)])
def test_an_example_stays_until_the_judge_has_accepted_its_rival(judged, worth, replaced):
    vitto = judged(policy=AT_THE_CAP | {"starterAllowance": 1})
    vitto.publish(TASKS, task(0, score=7))
    vitto.publish(TASKS, task(1, score=10, output=f"It is worth {worth}."))
    assert numbers(vitto) == [int(replaced)]


def test_choosing_embeds_in_proportion_to_the_places_and_forgets_what_has_left(start):
    vitto = start(policy={"perHour": 1, "duplicateThreshold": 1})
    vitto.publish(TASKS, *tasks(400))
    assert sketches(vitto) == LEAST_EMBEDDED
    vitto.publish(OUTCOMES, *(outcome(number, success=False) for number in range(400)))
    assert sketches(vitto) == 0


def test_with_room_for_all_nothing_is_embedded_to_choose(vitto):
    vitto.publish(TASKS, *tasks(10))
    assert (len(numbers(vitto)), sketches(vitto)) == (10, 0)


def test_each_day_the_five_best_that_a_cap_holds_back_go_to_review(start):
    vitto = start(policy={"starterAllowance": 1})
    vitto.publish(TASKS, task(0, score=10))
    vitto.publish(TASKS, *tasks(7, 1, score=7), *tasks(5, 8))
    assert numbers(vitto, "review") == []
    vitto.advance(days=1)
    assert (numbers(vitto, "review"), fate(vitto, 8)) == ([8, 9, 10, 11, 12], ("review", "cap"))

    vitto.review_many([item.id for item in vitto.review_queue()], "reject")
    vitto.advance(hours=23)
    assert numbers(vitto, "review") == []
    vitto.advance(hours=1)
    assert len(numbers(vitto, "review")) == 5


def test_the_first_days_five_go_once_there_are_enough_to_choose_from(start):
    vitto = start(policy=NO_RATES)
    vitto.publish(TASKS, *tasks(34))
    assert numbers(vitto, "review") == []
    vitto.publish(TASKS, task(34))
    assert len(numbers(vitto, "review")) == 5


def test_the_days_five_are_judged_and_one_that_fails_is_made_up_for(judged, model):
    vitto = judged(policy={"starterAllowance": 0})
    vitto.publish(TASKS, *tasks(2, score=10, output="It is worth 2."), *tasks(9, 2))
    vitto.advance(days=1)
    assert [item.verdict.score for item in vitto.review_queue()] == [9] * 5
    assert (fate(vitto, 0), len(model.asked("grades")), vitto.agent(AGENT).rate.day) == (
        ("rejected", "low-score"),
        7,
        7,
    )


def test_a_better_outcome_leaves_one_of_the_five_to_its_reviewer(start):
    vitto = start(policy={"starterAllowance": 0})
    vitto.publish(TASKS, task())
    vitto.advance(days=1)
    for score in (6, 10):
        vitto.publish(OUTCOMES, outcome(score=score))
    assert fate(vitto) == ("review", "cap")
    assert vitto.context(AGENT, question(0)).examples == []


def test_trials_that_a_cap_has_overtaken_give_up_their_seats(judged, model):
    vitto, model.script = judged(), lambda call: Failure(503)
    vitto.publish(TASKS, *tasks(10, topic="sql", scope="acme"))
    teach(vitto, 10, 20, topic="sql", scope="acme")
    model.script = as_marked
    vitto.publish(TASKS, *tasks(5, 40, scope="globex"))
    vitto.advance(hours=1)
    assert numbers(vitto, scope="globex") == [40, 41, 42, 43, 44]
