import pytest

from tests.events import AGENT, TASKS, call, conversation, fate, said, task

ASK, ANSWER = said("user", "What is the weather in Oslo?"), said("assistant", "It is snowing.")
LOOKUP = said("assistant", None, tool_calls=[call("c1", "weather", city="Oslo")])
RESULT = said("tool", "snow, -3", tool_call_id="c1")
OLD_STYLE = [
    said("assistant", None, function_call={"name": "weather", "arguments": "{}"}),
    said("function", "snow, -3"),
]


def assert_valid_chat(messages):
    """Each call has an id of its own and is answered at once, and each result answers a call."""
    unanswered, ids = set(), []
    for message in messages:
        if message["role"] == "tool":
            unanswered.remove(message["tool_call_id"])
            continue
        assert message["role"] in ("user", "assistant")
        assert message["content"] or message["tool_calls"]
        assert not unanswered
        ids += (calls := [call["id"] for call in message.get("tool_calls", ())])
        unanswered = set(calls)
    assert not unanswered
    assert len(ids) == len(set(ids))
    assert (messages[0]["role"], messages[-1]["role"]) == ("user", "assistant")


def test_the_prompt_is_the_first_user_message_and_the_output_the_last_answer(vitto):
    opening = [said("system", "Be brief."), said("developer", "Use Celsius."), said("assistant", "Hello!")]
    middle = [said("assistant", "Today?"), said("user", "Yes.")]
    vitto.publish(TASKS, conversation(*opening, ASK, *middle, ANSWER, said("user", "Thanks!")))
    (item,) = vitto.examples()
    assert (item.prompt, item.steps, item.output) == (ASK["content"], middle, ANSWER["content"])


@pytest.mark.parametrize("messages", [[ASK], [ANSWER], [ASK, said("assistant", None)]])
def test_a_conversation_with_no_question_or_no_answer_is_empty(vitto, messages):
    vitto.publish(TASKS, conversation(*messages))
    assert fate(vitto) == ("skipped", "empty")


@pytest.mark.parametrize(
    "steps",
    [
        pytest.param([LOOKUP, RESULT, ANSWER], id="a call and its result"),
        pytest.param([LOOKUP, ANSWER], id="no result"),
        pytest.param([RESULT, ANSWER], id="no call"),
        pytest.param([LOOKUP, RESULT], id="no answer"),
        pytest.param([LOOKUP, RESULT, RESULT | {"content": "again"}, ANSWER], id="two results"),
        pytest.param([LOOKUP, RESULT, LOOKUP, RESULT, ANSWER], id="an id used twice"),
        pytest.param([*OLD_STYLE, *OLD_STYLE, ANSWER], id="no ids"),
        pytest.param([said("assistant", ""), said("user", ""), ANSWER], id="blank turns"),
    ],
)
def test_a_context_is_a_chat_that_a_provider_accepts(vitto, steps):
    other = said("user", "Will it rain in Bergen tomorrow?")
    vitto.publish(TASKS, conversation(ASK, *steps), conversation(other, *steps, number=1))
    context = vitto.context(AGENT, "Is the weather in Oslo or Bergen rainy?")
    assert len(context.examples) == 2
    assert_valid_chat(context.messages)


def test_a_long_tool_result_is_kept_as_a_marked_excerpt(vitto):
    vitto.publish(TASKS, conversation(ASK, LOOKUP, RESULT | {"content": f"first {'row ' * 20_000}last"}, ANSWER))
    result = vitto.context(AGENT, ASK["content"]).messages[2]["content"]
    assert (result[:5], result[-4:]) == ("first", "last")
    assert "characters omitted" in result


def test_served_examples_that_come_back_are_not_learned_as_the_prompt(vitto):
    follow_up = [said("assistant", "Today?"), said("user", "Yes.")]
    vitto.publish(TASKS, conversation(ASK, *follow_up, LOOKUP, RESULT, ANSWER), task(1, prompt="Is Oslo cold in May?"))
    prompt = "What should I wear for the weather in Norway?"
    context = vitto.context(AGENT, prompt)
    assert len(context.examples) == 2

    messages = [said("system", "Be brief."), *context.messages, said("user", prompt), said("assistant", "Wool.")]
    vitto.publish(TASKS, conversation(*messages, number=2))
    item = vitto.examples()[0]
    assert (item.status, item.prompt, item.steps, item.output) == ("active", prompt, [], "Wool.")


@pytest.mark.parametrize(
    "messages",
    [
        pytest.param([ASK, LOOKUP, RESULT, said("assistant", "Snow!")], id="all of it"),
        pytest.param([ASK, LOOKUP, RESULT], id="no answer"),
        pytest.param([LOOKUP, RESULT], id="the steps alone"),
        pytest.param([said("user", "Hi"), said("assistant", "Hello"), ASK, LOOKUP, RESULT, ANSWER], id="with history"),
    ],
)
def test_a_task_with_prompt_output_and_messages_keeps_its_steps(vitto, messages):
    vitto.publish(TASKS, task(prompt=ASK["content"], output=ANSWER["content"], messages=messages))
    (item,) = vitto.examples()
    assert (item.prompt, item.steps, item.output) == (ASK["content"], [LOOKUP, RESULT], ANSWER["content"])


def test_a_long_run_keeps_every_call_and_less_of_each_result_so_that_it_is_served(vitto):
    steps = []
    for n in range(20):
        steps.append(said("assistant", None, tool_calls=[call(f"call_Zq7Xk2Lm9Pw4Rt6Yb{n}", "weather", day=n)]))
        steps.append(said("tool", '{"t": -3, "w": 7}, ' * 60, tool_call_id=f"call_Zq7Xk2Lm9Pw4Rt6Yb{n}"))
    vitto.publish(TASKS, conversation(ASK, *steps, ANSWER))
    context = vitto.context(AGENT, ASK["content"])
    assert_valid_chat(context.messages)
    calls = [message["tool_calls"][0]["function"] for message in context.messages if "tool_calls" in message]
    assert calls == [step["tool_calls"][0]["function"] for step in steps[::2]]
    assert context.tokens <= 4000
    assert vitto.context(AGENT, ASK["content"], max_tokens=context.tokens - 1).messages == []
