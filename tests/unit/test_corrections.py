import pytest

from tests.events import AGENT, OUTCOMES, TASKS, fate, outcome, question, task, tasks


def correct(vitto, text="The right answer.", **fields):
    vitto.publish(OUTCOMES, outcome(**{"success": False, "correction": text} | fields))


def outputs(vitto, **options):
    return [(example.source, example.output) for example in vitto.context(AGENT, question(0), **options).examples]


def corrections(vitto):
    return [(item.status, item.reason) for item in vitto.examples(source="correction")]


@pytest.mark.parametrize("fields", [{}, {"success": False}, {"score": None}, {"status": "failed"}, {"score": 6}])
@pytest.mark.parametrize("comes_first", [False, True])
def test_a_correction_becomes_a_persons_example_whatever_became_of_its_task(vitto, fields, comes_first):
    event = task(topic="geology", time=1, **fields)
    if comes_first:
        correct(vitto)
        assert corrections(vitto) == [("candidate", None)]
        vitto.restart()
    vitto.publish(TASKS, event)
    correct(vitto)
    (example,) = vitto.context(AGENT, question(0)).examples
    assert (example.source, example.prompt, example.output) == ("correction", question(0), "The right answer.")
    assert (example.task_id, example.topic, vitto.stats().pending_jobs) == ("t0", "geology", 0)


def test_no_rate_cap_or_toggle_refuses_a_correction(start):
    vitto = start(policy={"perDay": 0, "starterAllowance": 0}, self_learning=False)
    vitto.publish(TASKS, task())
    correct(vitto, "Write to ann@example.com.")
    assert outputs(vitto) == [("correction", "Write to [EMAIL].")]


def test_it_replaces_what_was_learned_from_its_task_or_a_twin(vitto):
    vitto.publish(TASKS, task(0), task(1, prompt=question(0)))
    correct(vitto, taskId="t1", success=True)
    assert (outputs(vitto), fate(vitto, 0)) == ([("correction", "The right answer.")], ("retired", "superseded"))


def test_the_latest_correction_holds(vitto):
    vitto.publish(TASKS, task(time=1))
    for time, text in [(20, "Second."), (30, "Third."), (10, "First.")]:
        correct(vitto, text, time=time)
    vitto.publish(OUTCOMES, outcome(success=False, time=40))
    assert outputs(vitto) == [("correction", "Third.")]


def test_it_has_its_tasks_scope_and_with_none_a_person_decides(vitto):
    vitto.publish(TASKS, task(scope="acme"), task(1))
    correct(vitto, scope="acme")
    correct(vitto, taskId="t1")
    assert (len(outputs(vitto, scope="acme")), outputs(vitto, scope="globex")) == (1, [])
    assert [item.task_id for item in vitto.review_queue()] == ["t1"]


def test_it_needs_kafka_only_if_its_task_left_no_item(vitto):
    vitto.publish(TASKS, task(0), task(1, success=False))
    vitto.expire_tasks()
    correct(vitto)
    correct(vitto, taskId="t1")
    assert corrections(vitto) == [("rejected", "text-expired"), ("active", None)]


@pytest.mark.parametrize(
    ("fields", "text", "made"),
    [
        ({}, " \n", []),
        ({}, "word " * 9000, [("rejected", "too-long")]),
        ({"type": "training-eval"}, "Right.", [("rejected", "training-eval")]),
    ],
)
def test_a_correction_that_makes_no_example_says_why(vitto, fields, text, made):
    vitto.publish(TASKS, task(**fields))
    correct(vitto, text)
    assert corrections(vitto) == made


def test_neither_a_repeat_nor_an_unusable_correction_undoes_an_edit(vitto):
    vitto.publish(TASKS, task(success=False, time=1))
    correct(vitto, "Teh fix.", time=2)
    vitto.review(vitto.examples()[0].id, "approve", "The fix.")
    correct(vitto, "Teh fix.", time=3, score=2)
    correct(vitto, "word " * 9000, time=4)
    assert outputs(vitto) == [("correction", "The fix.")]


def test_a_rejected_correction_stays_so(vitto):
    vitto.publish(TASKS, task(success=False, time=1))
    correct(vitto, time=2)
    vitto.review(vitto.examples()[0].id, "reject")
    for time in (3, 4):
        correct(vitto, time=time)
        vitto.restart()
        assert outputs(vitto) == []


def test_a_correction_finds_a_task_that_came_while_it_was_rejected(vitto):
    correct(vitto)
    vitto.review(vitto.examples()[0].id, "reject")
    vitto.publish(TASKS, task(time=1))
    vitto.review(vitto.examples()[0].id, "undo")
    assert outputs(vitto) == [("correction", "The right answer.")]


def test_corrections_wait_for_room_in_the_review_queue(start):
    vitto = start(policy={"reviewQueueSize": 2})
    vitto.publish(TASKS, task(50, scope="acme"), *tasks(3, success=False))
    vitto.publish(OUTCOMES, *(outcome(number, success=False, correction="The fix.") for number in range(3)))
    assert corrections(vitto) == [("candidate", "review-full"), ("review", None), ("review", None)]
    vitto.review(vitto.review_queue()[0].id, "approve")
    assert len(vitto.review_queue()) == 2
