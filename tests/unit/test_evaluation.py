import pytest

from tests.events import AGENT, OUTCOMES, TASKS, question, tasks
from tests.model_server import Reply, grades, replying
from vitto.errors import BadReplyError, BudgetError, NoModelError, TimedOutError
from vitto.plugins import Learn, Plugin


def answering(output, **fields):
    """An agent that echoes neither the type nor the scope."""
    return lambda asked: {name: asked[name] for name in ("taskId", "agentId", "prompt")} | {"output": output} | fields


def evaluate(vitto, **options):
    vitto.configure(AGENT)
    return vitto.tool("evaluate_agent", **{"agentId": AGENT, "prompt": "Add two numbers."} | options)


def on_record(vitto):
    (route,) = (route for route in vitto.operations.routes if route.name == "list_evaluations")
    return vitto.run(vitto.operations.call(route, {})).items


def test_the_output_is_parsed_judged_and_recorded(judged, model):
    model.script = replying(grades=grades(0))
    vitto = judged(answer=answering("```python\ndef add(a, b:\n```"))
    result = evaluate(vitto, expectedBehavior="It returns the sum.", scope="acme")
    assert (result.quality, result.compilable, len(result.errors)) == (0, False, 1)
    assert "It returns the sum." in model.calls[0].text
    vitto.restart(rebuild=True)
    assert on_record(vitto) == [result.model_dump(mode="json")]


def test_it_is_never_learned_from_whatever_a_plugin_or_an_outcome_says(judged, model):
    class Eager(Plugin):
        id, priority = "eager", 1

        async def on_task_completed(self, task, agent):
            return Learn()

    vitto = judged(answer=answering("Four.", outcome={"success": True}), plugins=[Eager()])
    task_id = evaluate(vitto).task_id
    vitto.publish(OUTCOMES, {"agentId": AGENT, "taskId": task_id, "success": True, "score": 10})
    assert (vitto.fate(AGENT, task_id).reason, vitto.examples(), len(model.calls)) == ("training-eval", [], 1)


def test_an_agent_with_a_model_is_run_with_what_it_has_learned(judged, model):
    model.script = replying(completion=Reply("SELECT 1 + 1;", finish="length"))
    vitto = judged()
    vitto.configure(AGENT, model="own", systemPrompt="You write SQL.")
    vitto.teach(AGENT, instruction="End with a semicolon.", type="knowledge")
    vitto.teach(AGENT, "Add three numbers.", "SELECT 1 + 2 + 3;")
    result = evaluate(vitto)
    run, judging = (call.body for call in model.calls)
    assert (result.output, result.compilable, result.quality) == ("SELECT 1 + 1;", True, 9)
    assert (run["model"], judging["model"], "response_format" in run) == ("own", "judge", False)
    assert [message["role"] for message in run["messages"]] == ["system", "user", "assistant", "user"]
    assert all(words in run["messages"][0]["content"] for words in ("You write SQL.", "semicolon"))
    assert (vitto.log.topics["task.requested"], vitto.stats().spent_today_usd) == ([], pytest.approx(model.bill))


def test_a_task_that_breaks_off_scores_nothing_and_costs_nothing(judged, model):
    result = evaluate(judged(answer=answering(None, status="failed")))
    assert (result.quality, result.errors, model.calls) == (0, ["The agent's task did not complete."], [])


def test_silence_is_a_time_out(judged):
    with pytest.raises(TimedOutError, match=r"task\.requested"):
        evaluate(judged())


def test_a_malformed_verdict_is_no_score_and_the_output_is_kept(judged, model):
    model.script = replying(grades=grades(11))
    vitto = judged(answer=answering("Four."))
    with pytest.raises(BadReplyError, match="on record"):
        evaluate(vitto)
    assert [(result["output"], result["quality"]) for result in on_record(vitto)] == [("Four.", None)]


def test_with_no_model_or_no_budget_it_says_so_before_it_asks_the_agent(vitto, judged):
    for driver, error in [(vitto, NoModelError), (judged(daily_budget_usd=0), BudgetError)]:
        with pytest.raises(error):
            evaluate(driver)
        assert driver.log.topics["task.requested"] == []


def test_people_may_use_the_fifth_of_the_budget_that_learning_may_not(judged, model):
    vitto = judged(daily_budget_usd="0.06", policy={"perHour": 60, "starterAllowance": 60}, answer=answering("Four."))
    vitto.publish(TASKS, *tasks(50))
    assert "budget" in {item.reason for item in vitto.examples()}
    assert evaluate(vitto, prompt=question(0)).quality == 9
    assert model.bill <= 0.06


def test_no_secret_in_the_prompt_is_published_judged_or_recorded(judged, model):
    vitto = judged(answer=answering("Sent."))
    evaluate(vitto, prompt="Write to ann.lindqvist@example.com.", expectedBehavior="Copies bo.lindqvist@example.com.")
    assert "lindqvist" not in repr([vitto.log.topics, vitto.log.content, model.calls])
