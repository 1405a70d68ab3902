"""Faults of judges that users of similar products have met. A restart in mid-backlog is an integration test."""

import pytest

from tests.events import AGENT, NO_LIMITS, TASKS, fate, task, tasks
from tests.model_server import Failure, Reply, grades
from vitto.errors import SetupError


def test_reasoning_that_leaves_no_content_is_billed_and_tried_again_with_more_room(judged, model):
    def thinker(call):
        limit = call.body["max_tokens"]
        return Reply("", "length", reasoning=grades(2), tokens=limit) if limit < 2000 else grades(9)

    vitto, model.script = judged(), thinker
    vitto.publish(TASKS, task(score=None))
    assert (fate(vitto), vitto.examples()[0].score) == (("candidate", "no-verdict"), None)
    assert vitto.stats().spent_today_usd == pytest.approx(model.bill)
    vitto.advance(seconds=2)
    assert (fate(vitto), vitto.examples()[0].score, len(model.calls)) == (("active", None), 9, 2)


@pytest.mark.parametrize(
    "reply",
    [
        f'<think>{{"correctness": 2}}</think>\n```json\n{grades(9)}\n```',
        f"<thinking>Perhaps {grades(2)}</thinking>{grades(9)}",
        f"The template opened this thought: {grades(2)}\n</think>\n\n{grades(9)}",
        Reply(grades(9), reasoning=grades(2)),
    ],
)
def test_grades_in_a_thought_do_not_count(judged, model, reply):
    vitto, model.script = judged(), lambda _: reply
    vitto.publish(TASKS, task(score=None))
    assert (fate(vitto), vitto.examples()[0].score) == (("active", None), 9)


@pytest.mark.parametrize(
    ("correctness", "status", "score"), [("8.5", "active", 8.5), (85, "candidate", None), (None, "candidate", None)]
)
def test_a_grade_in_quotes_counts_and_one_out_of_range_or_null_does_not(judged, model, correctness, status, score):
    vitto, model.script = judged(), lambda _: grades(9, correctness=correctness)
    vitto.publish(TASKS, task(score=None))
    assert [(item.status, item.score) for item in vitto.examples()] == [(status, score)]


@pytest.mark.parametrize(
    "settings", [{}, {"models": "ollama/llama3", "model_base_url": None}], ids=["unlisted", "listed at nothing"]
)
def test_a_model_with_no_known_price_stops_the_start_and_names_the_setting(judged, settings):
    with pytest.raises(SetupError, match=r"no price .* Set VITTO_MODEL_PRICE"):
        judged(model_price=None, **settings)


def test_an_hour_of_errors_costs_few_calls_shows_in_stats_and_loses_nothing(judged, model):
    vitto, model.script = judged(policy=NO_LIMITS), lambda _: Failure(500)
    vitto.publish(TASKS, *tasks(50))
    for _ in range(360):
        vitto.advance(seconds=10)
    stats = vitto.stats()
    assert len(model.calls) == stats.calls_today.failed < 40
    assert (stats.models[0].status, stats.models[0].cause) == ("failing", "server-error")
    assert "judge has failed since 2030-01-01 00:00 UTC" in stats.learning.notices[0]
    assert "has failed since" in vitto.agent(AGENT).blocked_by[0].detail

    model.script = lambda _: grades(9)
    vitto.advance(minutes=2)
    assert len(vitto.examples(status="active")) == 50
    assert vitto.stats().learning.notices == []


def test_a_provider_is_left_alone_for_as_long_as_it_asks(judged, model):
    replies = iter([Failure(429, retry_after="90")])
    model.script = lambda call: next(replies, grades(9))
    vitto = judged()
    vitto.publish(TASKS, task())
    vitto.advance(seconds=89)
    assert len(model.calls) == 1
    vitto.advance(seconds=1)
    assert vitto.fate("coder", "t0").status == "active"
