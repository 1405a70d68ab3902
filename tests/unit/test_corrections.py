import pytest

from tests.events import AGENT, OUTCOMES, TASKS, fate, outcome, question, task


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
