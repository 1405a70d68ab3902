import json
from io import StringIO

import pytest

from tests.events import said
from tests.files import items, lines
from vitto.formats import lessons
from vitto.formats.files import json_rows
from vitto.formats.files.rows import LeftOut, Refused
from vitto.schemas.content import Step, Text, ToolCall

ROWS = [{"prompt": f"Count table {n} [}}", "output": "é" * 300 * n} for n in range(1, 40)]
HI = {"prompt": "Hi", "output": "Hello"}


def text_of(row, **columns):
    (item,) = items(lines(row), **columns)
    return lessons.read(item, None)[1]


@pytest.mark.parametrize(
    "content",
    [lines(*ROWS), json.dumps(ROWS), json.dumps(ROWS, indent=2), "\n".join(json.dumps(r, indent=2) for r in ROWS)],
    ids=["lines", "an array", "an indented array", "as jq prints"],
)
def test_json_reads_the_same_in_every_layout(content):
    assert items(content) == ROWS


def test_an_array_is_read_a_little_at_a_time():
    file = StringIO(json.dumps([HI] * 100_000))
    assert next(json_rows.read(file)).value == HI
    assert file.tell() < 100_000


@pytest.mark.parametrize("broken", ['{"prompt": "Hi", "output":', '{"prompt": "Hi', "oops", "[INFO] started", "7"])
def test_a_broken_line_holds_up_no_other(broken):
    first, refused, *rest = items(lines(HI, broken, HI, HI))
    assert ([first, *rest], refused.where[:6]) == ([HI] * 3, "line 2")


def test_a_broken_array_says_what_was_not_read():
    text = json.dumps([HI, {"prompt": 1}, HI], indent=1)
    first, refused = items(text.replace(": 1", ": oops"))
    assert (first, refused.where) == (HI, "line 6, element 2")
    assert refused.error == "not valid JSON: Expecting value in line 7. Nothing after it was read"
    assert "cut short" in items(text[:-1])[-1].error


def test_a_lone_surrogate_is_replaced():
    assert items(lines(HI | {"output": "a\ud83d"})) == [HI | {"output": "a\ufffd"}]


def test_alpaca_s_input_and_history_are_kept():
    row = {"instruction": "Translate.", "input": "Cat", "output": "Chat"}
    assert text_of(row) == Text("Translate.\n\nCat", "Chat")
    assert text_of(row | {"input": "", "history": [["Hi", "Hello"]]}) == Text(
        "Hi", "Chat", (Step("assistant", "Hello"), Step("user", "Translate."))
    )


def test_sharegpt_s_calls_become_tool_calls():
    turns = {
        "system": "Be brief.",
        "human": "Weather in Oslo?",
        "function_call": '{"name": "weather", "arguments": {"city": "Oslo"}}',
        "observation": "snow",
        "gpt": "It snows.",
    }
    text = text_of({"conversations": [{"from": who, "value": value} for who, value in turns.items()]})
    called = Step("assistant", "", (ToolCall("call_0", "weather", '{"city":"Oslo"}'),))
    assert text == Text("Weather in Oslo?", "It snows.", (called, Step("tool", "snow", answers="call_0")))


def test_an_unknown_speaker_is_not_dropped_in_silence():
    assert "from 'narrator'" in items(lines({"conversations": [{"from": "narrator", "value": "Hi"}]}))[0].error


def test_a_prompt_and_a_completion_may_be_messages():
    assert text_of({"prompt": [said("user", "Hi")], "completion": [said("assistant", "Hello")]}) == Text("Hi", "Hello")


@pytest.mark.parametrize(
    "mark", [{"reward": 0.0}, {"reward": 0.5}, {"success": "FALSE"}, {"outcome": {"success": False}}, {"is_correct": 0}]
)
def test_a_known_failure_is_left_out(mark):
    assert items(lines(HI | mark, HI | {"reward": 1})) == [LeftOut("line 1", "marked as a failure"), HI]


def test_a_named_field_may_be_nested_and_its_own_verdict_counts():
    rows = lines(*({"question": "Hi", "small": {"solution": "Hello", "is_correct": ok}} for ok in (True, False)))
    assert items(rows, output="small.solution") == [HI, LeftOut("line 2", "marked as a failure")]


def test_an_item_that_vitto_listed_keeps_its_steps_and_a_memory_is_left_out():
    steps = [said("assistant", "Who is it?"), said("user", "Me.")]
    listed = {"createdAt": "2030-01-01T00:00:00Z", "status": "active"}
    assert text_of(HI | listed | {"steps": steps}).steps == (Step("assistant", "Who is it?"), Step("user", "Me."))
    assert items(lines(listed | {"kind": "memory", "content": "Why?"})) == [LeftOut("line 1", "of the kind memory")]


def test_a_reward_on_another_scale_is_refused():
    assert items(lines(HI | {"reward": 3})) == [
        Refused("line 1", "reward: 3 is above 1, so it doesn't tell a success from a failure")
    ]
