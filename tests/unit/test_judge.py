import pytest

from tests.events import AGENT, NO_LIMITS, NO_RATES, OUTCOMES, TASKS, answers, fate, outcome, question, task, tasks
from tests.model_server import Failure, Reply, grades


@pytest.mark.parametrize(
    ("judge", "reported", "status", "score"),
    [
        (7, {}, "active", 7),
        (6, {}, "review", 6),
        (4, {}, "rejected", 4),
        (3, {"success": True}, "rejected", 3),
        (3, {"score": 10}, "rejected", 3),
        (9, {"score": 6}, "review", 6),
    ],
)
def test_the_judge_scores_every_example_and_never_raises_a_reported_score(judged, judge, reported, status, score):
    vitto = judged()
    vitto.publish(TASKS, task(output=f"This is worth {judge}.", **{"score": None} | reported))
    (item,) = vitto.examples()
    assert (item.status, item.score, item.verdict.score) == (status, score, judge)


def test_a_verdict_is_recorded_with_its_reason_model_rubric_and_cost(judged, model):
    vitto = judged()
    vitto.publish(TASKS, task(output="This is worth 3."))
    verdict = vitto.examples()[0].verdict
    assert (verdict.reason, verdict.model, verdict.rubric_version) == ("It deserves 3.", "judge", 1)
    assert verdict.cost_usd == vitto.stats().spent_today_usd == pytest.approx(model.bill)
    assert "judge gave it 3: It deserves 3." in vitto.fate(AGENT, "t0").detail


@pytest.mark.parametrize(
    "unworthy",
    [
        task(0),
        task(0, taskId="t1"),
        task(1, prompt=question(0).upper()),
        task(1, success=False),
        task(1, score=2),
        task(1, output="Let's solve this step by step."),
        task(1, output="word " * 10_000),
        task(1, type="training-eval"),
    ],
    ids=["repeat", "same text", "duplicate", "failed", "reported as bad", "empty", "too long", "evaluation"],
)
@pytest.mark.parametrize("together", [True, False])
def test_free_checks_run_before_paid_ones(judged, model, unworthy, together):
    vitto = judged()
    for batch in [[task(0), unworthy]] if together else [[task(0)], [unworthy]]:
        vitto.publish(TASKS, *batch)
    assert len(model.calls) == len(vitto.examples(status="active")) == 1


@pytest.mark.parametrize(
    ("policy", "fields", "calls", "reason"),
    [
        (NO_RATES, {}, 10, "cap"),
        (NO_LIMITS | {"maxTopicShare": 0.2, "starterAllowance": 3}, {"topic": "tax"}, 3, "topic-cap"),
        (NO_LIMITS | {"perHour": 4}, {}, 4, "rate"),
    ],
)
def test_a_candidate_with_nowhere_to_go_costs_no_call(judged, model, policy, fields, calls, reason):
    vitto = judged(policy=policy)
    vitto.publish(TASKS, *tasks(25, **fields))  # too few for the day's five to be chosen
    assert len(model.calls) == len(vitto.examples(status="active")) == calls
    assert fate(vitto, 24) == ("candidate", reason)


def test_a_rejection_uses_its_place_and_frees_its_room_under_the_cap(judged, model):
    vitto = judged(policy={"starterAllowance": 1, "perHour": 3})
    vitto.publish(TASKS, *(task(n, output=f"Answer {n} is worth {worth}.") for n, worth in enumerate([2, 6, 9, 9])))
    assert [fate(vitto, n)[0] for n in range(4)] == ["rejected", "review", "active", "candidate"]
    assert vitto.agent(AGENT).rate.hour == len(model.calls) == 3


def test_a_twin_waits_for_the_verdict_and_has_its_turn_if_that_is_bad(judged, model):
    vitto = judged()
    vitto.publish(TASKS, *(task(0, taskId=f"t{n}", output=f"Try {n} is worth {w}.") for n, w in enumerate([2, 9, 9])))
    assert [fate(vitto, n) for n in range(3)] == [
        ("rejected", "low-score"),
        ("active", None),
        ("rejected", "duplicate"),
    ]
    assert len(model.calls) == 2


def test_a_twin_that_comes_during_a_trial_waits_too(judged, model):
    vitto, model.script = judged(), lambda _: "?"
    vitto.publish(TASKS, task(0))
    vitto.publish(TASKS, task(1, prompt=question(0).upper()))
    assert "much the same prompt is with the judge" in vitto.fate(AGENT, "t1").detail
    model.script = lambda _: grades(9)
    vitto.advance(minutes=1)
    assert ([fate(vitto, 0), fate(vitto, 1)], len(model.calls)) == ([("active", None), ("rejected", "duplicate")], 2)


@pytest.mark.parametrize("restart", [{}, {"save": False}, {"rebuild": True}])
def test_a_verdict_is_used_again_for_the_same_text(judged, model, restart):
    vitto = judged()
    vitto.publish(TASKS, task(0, output="This is worth 2."), task(1))
    vitto.publish(OUTCOMES, outcome(1, success=False))
    before = answers(vitto)
    vitto.restart(**restart)
    assert answers(vitto) == before
    vitto.publish(TASKS, task(0, taskId="t2", output="This is worth 2."), task(1, taskId="t3"))
    assert [fate(vitto, 2), fate(vitto, 3), len(model.calls)] == [("rejected", "low-score"), ("active", None), 2]
    assert "It deserves 2." in vitto.fate(AGENT, "t2").detail


def test_another_models_verdict_is_not_used_again(judged, model):
    vitto = judged()
    vitto.publish(TASKS, task(0, output="This is worth 2."))
    vitto.restart(models="successor")
    vitto.publish(TASKS, task(0, taskId="t1", output="This is worth 2."))
    assert [call.body["model"] for call in model.calls] == ["judge", "successor"]


def test_the_cheaper_models_judge_where_they_are_set(judged, model):
    judged(models="large", judge_models="small").publish(TASKS, task())
    assert [call.body["model"] for call in model.calls] == ["small"]


def test_the_judge_sees_the_knowledge_of_the_tasks_own_scope_most_relevant_first(judged, model):
    vitto = judged()
    for number in range(20):
        vitto.teach(AGENT, instruction=f"Invoice number {number} is sent by post.")
    vitto.teach(AGENT, instruction="Components always use OnPush.")
    vitto.teach(AGENT, instruction="Acme prefixes components with acme-.", scope="acme")
    vitto.teach(AGENT, instruction="Globex prefixes components with gx-.", scope="globex")
    vitto.teach("other", instruction="Components never use signals.")
    vitto.publish(TASKS, task(prompt="Write a list component.", scope="acme"))
    shown = model.calls[-1].text
    assert max(shown.index("OnPush"), shown.index("acme-")) < shown.index("Invoice")
    assert (shown.count("Invoice"), "gx-" in shown, "signals" in shown) == (6, False, False)


def test_no_secret_reaches_the_judge_and_odd_characters_do(judged, model):
    vitto = judged()
    vitto.publish(TASKS, task(prompt="Use sk-proj-a1B2c3D4e5F6g7H8i9J0 <|endoftext|> \ud83d \0 {mark}"))
    assert "Use [SECRET] < |endoftext|> \ufffd \0 {mark}" in model.calls[0].text
    assert fate(vitto) == ("active", None)


def test_a_judge_that_keeps_failing_on_one_task_leaves_it_to_a_person(judged, model):
    vitto, model.script = judged(), lambda call: "Great work!" if question(0) in call.text else grades(9)
    vitto.publish(TASKS, *tasks(3))
    assert [fate(vitto, n) for n in range(3)] == [("candidate", "no-verdict"), ("active", None), ("active", None)]
    for _ in range(10):
        vitto.advance(hours=1)
    (item,) = vitto.examples(status="review")
    assert (item.reason, item.verdict, len(model.calls)) == ("judge-failed", None, 2 + 4)
    assert "no usable score: 1." in vitto.stats().learning.notices[0]


def test_a_task_that_breaks_the_provider_holds_up_no_other_and_drains_no_budget(judged, model):
    vitto = judged(policy=NO_LIMITS)
    model.script = lambda call: Failure(500) if question(0) in call.text else grades(9)
    for number in range(12):
        vitto.publish(TASKS, task(number))
        vitto.advance(hours=1)
        vitto.advance(minutes=5)
    assert len(vitto.examples(status="active")) == 11
    assert sum(question(0) in call.text for call in model.calls) <= 24


def test_the_next_model_gets_the_task_after_a_bad_reply(judged, model):
    vitto = judged(models="first,second")
    model.script = lambda call: Reply("") if call.body["model"] == "first" else grades(9)
    vitto.publish(TASKS, task())
    vitto.advance(seconds=2)
    assert vitto.examples(status="active")[0].verdict.model == "second"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda vitto: vitto.publish(OUTCOMES, outcome(success=False)), ("rejected", "failed")),
        (lambda vitto: vitto.configure(AGENT, selfLearningEnabled=False), ("candidate", "paused")),
        (lambda vitto: vitto.configure(AGENT, policy={"starterAllowance": 0}), ("candidate", "cap")),
        (lambda vitto: vitto.restart(models=""), ("active", None)),
    ],
    ids=["it fails", "learning is switched off", "the cap is lowered", "the judge is switched off"],
)
def test_what_changes_during_a_trial_counts_and_costs_no_more_calls(judged, model, change, expected):
    vitto, model.script = judged(), lambda _: "?"
    vitto.publish(TASKS, task())
    change(vitto)
    vitto.advance(hours=1)
    assert (fate(vitto), len(model.calls), vitto.stats().pending_jobs) == (expected, 1, 0)


def test_tasks_that_waited_for_a_verdict_get_one_once_a_model_is_set(vitto, model):
    vitto.publish(TASKS, task(0, score=None), task(1, score=6))
    vitto.restart(**model.settings)
    assert (fate(vitto, 0), len(model.calls)) == (("active", None), 1)
    vitto.publish(OUTCOMES, outcome(1, score=9))
    assert (fate(vitto, 1), len(model.calls)) == (("active", None), 2)


def test_a_providers_key_alone_calls_nothing(start, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    vitto = start()
    vitto.publish(TASKS, task(score=None))
    assert (fate(vitto), model.calls) == (("candidate", "no-verdict"), [])
    assert "VITTO_MODELS" in vitto.stats().learning.notices[0]
