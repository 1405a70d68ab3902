"""What task a trace makes, in each convention."""

import json
import re
from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness import run_vitto
from tests.spans import TRACE, chat, export, said, span
from vitto.errors import InvalidError
from vitto.formats import events
from vitto.formats.chat import EXAMPLE_MARK, HEADINGS
from vitto.formats.files.as_events import EventReader
from vitto.formats.traces.exports import Traces
from vitto.schemas.content import Step, Text, ToolCall
from vitto.schemas.keys import Keyring

ASK, ANSWER, RESULT, ARGUMENTS = "Weather in Oslo?", "It is cold.", "3 degrees", '{"city": "Oslo"}'
CALL = ToolCall("c1", "weather", ARGUMENTS)
PLAIN = Text(ASK, ANSWER)
WITH_A_TOOL = Text(ASK, ANSWER, (Step("assistant", "", (CALL,)), Step("tool", RESULT, answers="c1")))
SUCCESS = {"vitto.outcome.success": True}


def tasks(*documents):
    traces = Traces()
    assert all(traces.take(document) for document in documents)
    found = (task for _, its in traces.tasks() for task in its)
    return [events.read(Keyring(b"k"), "task.completed", 0, 0, 0, json.dumps(task).encode()) for task in found]


def the_task(*spans):
    (task,) = tasks(export(*spans))
    return task


def flat(prefix, value):
    if not isinstance(value, list | dict):
        return {prefix: value}
    parts = enumerate(value) if isinstance(value, list) else value.items()
    return {key: leaf for name, part in parts for key, leaf in flat(f"{prefix}.{name}", part).items()}


SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": ASK}
FUNCTION = {"name": "weather", "arguments": ARGUMENTS}
TOLD, REPLY = {"role": "tool", "tool_call_id": "c1", "content": RESULT}, {"role": "assistant", "content": ANSWER}
OPENAI = [SYSTEM, USER, {"role": "assistant", "tool_calls": [{"id": "c1", "function": FUNCTION}]}, TOLD]


def recorded(asked, answered):
    return {"openinference.span.kind": "LLM", "input.value": asked, "output.value": answered}


CONVENTIONS = {
    "current": {
        "gen_ai.input.messages": [
            said("user", ASK),
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", **FUNCTION}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": RESULT}]},
        ],
        "gen_ai.output.messages": [
            {"role": "assistant", "parts": [{"type": "reasoning", "content": "Hm."}, *said("", ANSWER)["parts"]]}
            | {"finish_reason": "stop"},
            said("assistant", "A second choice.") | {"finish_reason": "stop"},
        ],
    },
    "indexed": flat(
        "gen_ai.prompt", [SYSTEM, USER, {"role": "assistant", "tool_calls": [{"id": "c1", **FUNCTION}]}, TOLD]
    )
    | flat("gen_ai.completion", [REPLY]),
    "OpenInference": flat(
        "llm.input_messages",
        [
            {"message": {"role": "user", "contents": [{"message_content": {"type": "text", "text": ASK}}]}},
            {"message": {"role": "assistant", "tool_calls": [{"tool_call": {"id": "c1", "function": FUNCTION}}]}},
            {"message": TOLD},
        ],
    )
    | flat("llm.output_messages", [{"message": REPLY}]),
    "OpenAI's chat": recorded({"model": "m", "messages": OPENAI}, {"choices": [{"message": REPLY}]}),
    "OpenAI's responses": recorded(
        [
            USER,
            {"type": "function_call", "id": "fc_1", "call_id": "c1", **FUNCTION},
            {"type": "function_call_output", "call_id": "c1", "output": RESULT},
        ],
        {"object": "response", "output": [REPLY | {"content": [{"type": "output_text", "text": ANSWER}]}]},
    ),
    "Anthropic": recorded(
        [
            USER,
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Oslo"}}],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": RESULT}]},
        ],
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}]},
    ),
    "Gemini": recorded(
        {
            "contents": [
                {"role": "user", "parts": [{"text": ASK}]},
                {
                    "role": "model",
                    "parts": [{"function_call": {"id": "c1", "name": "weather", "args": {"city": "Oslo"}}}],
                },
                {"role": "user", "parts": [{"function_response": {"id": "c1", "response": RESULT}}]},
            ]
        },
        {"candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}}]},
    ),
}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_each_convention_gives_the_same_task(convention):
    task = the_task(span("root"), span("call", "root", CONVENTIONS[convention], at=(1, 2)))
    assert (task.agent_id, task.task_id, task.status, task.duration_ms) == ("coder", TRACE, "completed", 9000)
    assert task.text == WITH_A_TOOL


def test_a_conversation_of_over_ten_indexed_messages_keeps_its_order():
    turns = [{"role": ("user", "assistant")[n % 2], "content": f"Turn {n}."} for n in range(13)]
    task = the_task(span("call", None, flat("gen_ai.prompt", turns) | flat("gen_ai.completion", [REPLY])))
    assert [step.content for step in task.text.steps] == [turn["content"] for turn in turns[1:]]


ROOT = span("root", None, {"input.value": ASK})


@pytest.mark.parametrize(
    "spans",
    [
        [ROOT, span("call", "root", chat(ASK, ANSWER))],
        [ROOT, span("call", "root", {"gen_ai.output.messages": [said("assistant", ANSWER)]})],
        [ROOT, span("step", "root", {"output.value": ANSWER})],
        [ROOT, span("call", "root", events=[("gen_ai.choice", {"index": 0, "message": REPLY})])],
        [span("root", None, {"input.value": ASK}, events=[("gen_ai.choice", {"message": REPLY})])],
        [span("root", events=[("gen_ai.user.message", {"content": ASK}), ("gen_ai.choice", {"content": ANSWER})])],
        [span("root", events=[("gen_ai.client.inference.operation.details", chat(ASK, ANSWER))])],
        [span("root", events=[("prompt", {"gen_ai.prompt": ASK}), ("completion", {"gen_ai.completion": ANSWER})])],
    ],
)
def test_a_root_with_no_output_takes_it_from_a_child_or_an_event(spans):
    assert the_task(*spans).text == PLAIN


def test_the_prompt_is_what_the_run_was_asked_and_not_its_template_or_a_side_call():
    root = span("root", None, {"input.value": {"question": ASK, "user": 7}})
    call = span("call", "root", chat(f"Documents: …\nQuestion: {ASK}", ANSWER), at=(1, 2))
    assert the_task(root, call, span("title", "root", chat("Name this chat.", "Oslo"), at=(3, 4))).text == PLAIN


def test_what_the_run_gave_back_holds_over_a_draft():
    root = span("root", None, {"input.value": ASK, "output.value": ANSWER})
    assert the_task(root, span("call", "root", chat(ASK, "A draft."))).text == PLAIN


def test_structured_output_is_kept_whole():
    answer = {"answer": "cold", "content": "Wrap up.", "data": {"result": "3"}}
    assert json.loads(the_task(span("root", None, {"input.value": ASK, "output.value": answer})).output) == answer


def test_a_model_call_inside_a_tool_is_not_the_runs():
    tool = span("tool", "root", {"gen_ai.operation.name": "execute_tool"}, at=(3, 5))
    inner = span("inner", "tool", chat("Summarise the page.", "Short."), at=(3, 4))
    assert the_task(span("root"), span("call", "root", chat(ASK, ANSWER), at=(1, 2)), tool, inner).text == PLAIN


def test_a_call_that_sends_only_the_tools_result_goes_on_from_the_one_before():
    first = span("first", "root", recorded(OPENAI[:2], OPENAI[2]), at=(1, 2))
    assert the_task(span("root"), first, span("next", "root", recorded([TOLD], REPLY), at=(3, 4))).text == WITH_A_TOOL


def test_context_that_vitto_served_is_left_out():
    served = [
        said("user", f"{HEADINGS['taught']}\n- Be brief."),
        said("user", f"{EXAMPLE_MARK}Weather in Rome?"),
        said("assistant", "Warm."),
    ]
    assert the_task(span("call", None, chat(ASK, ANSWER, served))).text == PLAIN


def invoking(name, agent, parent="root", **options):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent} | options.pop("more", {})
    return span(name, parent, attributes, **options)


def test_each_agent_and_each_of_its_runs_has_a_task():
    spans = [span("root"), invoking("a", "writer", at=(1, 2)), invoking("b", "writer", at=(3, 4))]
    spans += [invoking("c", "critic", "b"), *(span(f"in-{n}", n, chat(f"Task {n}.", "Done.")) for n in "abc")]
    assert {(task.agent_id, task.task_id, task.prompt) for task in tasks(export(*spans))} == {
        ("writer", f"{TRACE}-a", "Task a."),
        ("writer", f"{TRACE}-b", "Task b."),
        ("critic", TRACE, "Task c."),
    }


def test_runs_that_have_no_name_keep_their_own_ids_and_outcomes():
    workflow = span("root", None, {"openinference.span.kind": "AGENT"})
    first = span("a", "root", {"openinference.span.kind": "AGENT", "vitto.task_id": "t1"} | SUCCESS, at=(1, 2))
    second = span("b", "root", {"openinference.span.kind": "AGENT", "vitto.task_id": "t2"}, at=(3, 4))
    found = tasks(export(workflow, first, second, *(span(f"in-{n}", n, chat(ASK, ANSWER)) for n in "ab")))
    assert [(task.task_id, bool(task.outcome)) for task in found] == [("t1", True), ("t2", False)]


def test_a_run_that_goes_on_from_another_is_one_task_with_it():
    later = chat("And tomorrow?", "Colder.", [said("user", ASK), said("assistant", ANSWER)])
    spans = [span("root"), invoking("a", "writer", at=(1, 2)), invoking("b", "writer", at=(3, 4))]
    task = the_task(*spans, span("in-a", "a", chat(ASK, ANSWER)), span("in-b", "b", later))
    assert (task.task_id, task.prompt, task.output) == (TRACE, ASK, "Colder.")


def test_the_request_around_a_named_agent_gives_its_prompt():
    task = the_task(ROOT, invoking("a", "writer"), span("call", "a", chat(f"Question: {ASK}", ANSWER)))
    assert (task.agent_id, task.text) == ("writer", PLAIN)


def test_messages_that_the_sdk_has_dropped_are_taken_from_the_whole_input_or_missed():
    kept, dropped = flat("llm.input_messages", [USER]) | {"output.value": ANSWER}, {"droppedAttributesCount": 5}
    assert the_task(span("call", None, kept | {"input.value": OPENAI}) | dropped).text == WITH_A_TOOL
    assert the_task(span("call", None, kept) | dropped).status == "incomplete"


@pytest.mark.parametrize("result", [{"type": "profile", "name": "Ann"}, {"text": "Hi", "likes": 3}, [{"type": "file"}]])
def test_a_tools_data_stays_as_it_is(result):
    task = the_task(span("call", None, recorded([*OPENAI[:3], TOLD | {"content": result}], REPLY)))
    assert json.loads(task.text.steps[1].content) == result


def test_served_context_that_was_joined_with_the_prompt_is_never_learned():
    joined = str([{"content": f"{EXAMPLE_MARK}Weather in Rome?"}, {"content": "Warm."}, USER])
    root = span("root", None, {"input.value": joined, "output.value": ANSWER})
    assert (tasks(export(root)), the_task(root, span("call", "root", chat(ASK, ANSWER))).text) == ([], PLAIN)


def test_a_traces_spans_may_lie_in_several_files(tmp_path):
    (tmp_path / "1.json").write_text(
        json.dumps(export(span("call", "root", chat(ASK, ANSWER)), service="unknown_service"))
    )
    (tmp_path / "2.json").write_text(
        json.dumps(export(span("root", None, {"vitto.scope": "acme"}), span("x", trace="b")))
    )
    code, out, summary = run_vitto("publish", tmp_path, "--dry-run", "--agent", "mine")
    assert (code, json.loads(out)["event"]["scope"], json.loads(out)["event"]["agentId"]) == (0, "acme", "mine")
    assert "1 traced without a prompt" in summary


@pytest.mark.parametrize("name", ["Scope", "tenant"])
def test_an_event_in_a_file_keeps_a_scope_that_is_spelled_otherwise(name):
    event = {"taskId": "t", "agentId": "a", "prompt": ASK, "output": ANSWER, name: "acme"}
    assert EventReader(None).event(event).fields["scope"] == "acme"


def test_a_scope_anywhere_in_the_trace_holds_and_two_are_never_mixed():
    call = span("call", "root", chat(ASK, ANSWER))
    assert the_task(span("root"), call, span("db", "root", {"vitto.scope": "acme"})).scope == "acme"
    tenants = [span(name, "root", chat(f"For {name}.", "Done.") | {"vitto.scope": name}) for name in ("acme", "zeta")]
    found = tasks(export(span("root"), call, *tenants))
    assert {(task.scope, task.prompt) for task in found} == {("acme", "For acme."), ("zeta", "For zeta.")}


def test_attributes_state_the_tasks_other_fields():
    stated = {"vitto.task_id": 42, "vitto.topic": "weather", "vitto.outcome.score": 8, "user.id": "ann"} | SUCCESS
    task = the_task(span("root", None, stated), span("call", "root", chat(ASK, ANSWER)))
    assert (task.task_id, task.topic, task.outcome.success, task.outcome.score) == ("42", "weather", True, 8)
    assert task.subject == Keyring(b"k").subject("ann")


def test_a_run_fails_with_its_root_and_not_with_a_call_that_was_tried_again():
    broken, call = (
        span("try", "root", chat(ASK, ""), at=(1, 2), failed=True),
        span("call", "root", chat(ASK, ANSWER), at=(3, 4)),
    )
    assert the_task(span("root"), broken, call).status == "completed"
    assert the_task(span("root", failed=True), call).status == "failed"


def test_a_run_that_breaks_off_at_a_tool_call_is_incomplete():
    assert the_task(span("call", "missing", recorded(OPENAI[:2], OPENAI[2]))).status == "incomplete"


def test_tempos_spelling_and_base64_ids_are_read():
    encoded = span("call", None, chat(ASK, ANSWER), trace=b64encode(bytes.fromhex(TRACE)).decode())
    (task,) = tasks({"batches": [{"instrumentationLibrarySpans": [{"spans": [encoded]}]}]})
    assert (task.task_id, task.text) == (TRACE, PLAIN)


def test_langfuses_download_its_api_and_its_tables_give_the_same_task():
    trace = {"id": "t", "name": "coder", "timestamp": "2030-01-01T00:00:00Z", "sessionId": None, "input": None}
    call = {"id": "o", "traceId": "t", "traceName": "coder", "type": "GENERATION", "startTime": "2030-01-01 00:00:01"}
    call |= {"input": json.dumps(OPENAI), "output": ANSWER}
    for document in ({"trace": trace, "observations": [call]}, trace | {"observations": [call]}, call):
        assert [(t.agent_id, t.task_id, t.text) for t in tasks(document)] == [("coder", "t", WITH_A_TOOL)]
    assert tasks(trace | {"input": json.dumps(json.dumps(ASK)), "output": ANSWER})[0].text == PLAIN


def test_a_broken_export_names_the_field():
    with pytest.raises(InvalidError, match="startTimeUnixNano"):
        tasks(export(span("a") | {"startTimeUnixNano": "noon"}))


KEYS = re.findall(r"\w+", "role content parts type text tool_calls function name id messages choices message response")
WORDS = st.sampled_from(["user", "assistant", "tool", "text", "tool_call", "tool_result", "", "[1]", None, 0, True])
SHAPES = st.recursive(
    WORDS, lambda part: st.lists(part, max_size=3) | st.dictionaries(st.sampled_from(KEYS), part), max_leaves=8
)
NAMES = ["gen_ai.input.messages", "gen_ai.output.messages", "input.value", "output.value", "gen_ai.prompt.0.role"]
NAMES += ["gen_ai.prompt.0", "gen_ai.prompt.0.content", "gen_ai.agent.name", "vitto.scope", "vitto.outcome.score"]
IDS = st.sampled_from("abc")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.builds(span, IDS, st.none() | IDS, st.dictionaries(st.sampled_from(NAMES), SHAPES)), max_size=4))
def test_any_spans_give_the_same_tasks_in_any_order_and_twice(spans):
    spans = list({each["spanId"]: each for each in spans}.values())
    assert tasks(export(*spans)) == tasks(export(*reversed(spans)), export(*spans))
