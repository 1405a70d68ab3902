import pytest

from tests.events import AGENT, OUTCOMES, TASKS, item_id, outcome, question, task


def test_the_story_of_an_example(judged, model):
    vitto = judged(policy={"holdoutShare": 0})
    lesson = vitto.teach(AGENT, "Why do volcanoes erupt?", "Pressure.").item_id
    vitto.context(AGENT, question(0), task_id="t0")
    vitto.publish(TASKS, task(output="It is worth 6."))
    vitto.review(item_id(vitto), "approve", "Better.", reviewer="ann")
    for task_id in ("t1", "t2"):
        vitto.advance(minutes=1)
        vitto.context(AGENT, question(0), task_id=task_id)
    vitto.publish(OUTCOMES, outcome(1, success=False))

    story = vitto.explain(AGENT, "t0")
    assert {check.result for check in story.checks} == {"passed"}
    assert (story.neighbour.item_id, story.context_item_ids) == (lesson, [lesson])
    assert 0.6 < story.neighbour.similarity < 0.92
    assert ([verdict.reason for verdict in story.verdicts], story.cost_usd) == (
        ["It deserves 6."],
        pytest.approx(model.bill),
    )
    assert [step.detail for step in story.history[1:]] == [
        "It went to the judge.",
        "judge gave it 6.",
        "It went to review.",
        "ann edited it.",
        "It is served.",
    ]
    assert [(served.task_id, served.success) for served in story.served_to] == [("t2", None), ("t1", False)]
    assert vitto.run(vitto.operations.queries.item_story(story.item.id)) == story
    assert len(vitto.run(vitto.operations.queries.item_story(lesson)).served_to) == 3


@pytest.mark.parametrize(
    ("fields", "policy", "last"),
    [
        ({"success": False}, {}, ("filters", "failed")),
        ({"score": 2}, {}, ("verdict", "failed")),
        ({"score": None}, {}, ("verdict", "waiting")),
        ({"score": 6}, {}, ("verdict", "waiting")),
        ({}, {"perHour": 1}, ("place", "waiting")),
        ({}, {"perHour": 1, "poolSize": 0}, ("pool", "failed")),
        ({"prompt": question(0).upper()}, {}, ("duplicate", "failed")),
        ({"prompt": question(0), "output": "Answer 0."}, {}, ("duplicate", "failed")),
    ],
)
def test_it_names_the_check_that_stopped_a_task(start, fields, policy, last):
    vitto = start(policy=policy)
    vitto.publish(TASKS, task())
    vitto.publish(TASKS, task(1, **fields))
    story = vitto.explain(AGENT, "t1")
    assert [(check.name, check.result) for check in story.checks if check.result != "not reached"][-1] == last
    if last[0] == "duplicate":
        assert (story.neighbour.prompt, story.neighbour.similarity) == (question(0), 1)
