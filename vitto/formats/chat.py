"""Chat messages in and out: a conversation read as an example, and an example served as messages."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import chain, count
from typing import Any

from vitto.curation.excerpts import PROMPT_LENGTH, TOOL_RESULT_LENGTH, excerpt
from vitto.formats.secrets import scrub
from vitto.schemas.chat import Call, Message
from vitto.schemas.content import Step, Text, ToolCall
from vitto.schemas.records import encode
from vitto.schemas.replies import ChatMessage

EXAMPLE_MARK = "[Example from past work]\n"
"""Opens each user message of a served example, so that it is recognised when the conversation comes back."""

_ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "model": "assistant",
    "ai": "assistant",
    "tool": "tool",
    "function": "tool",
}
_UNTYPED_ATTACHMENTS = {"inline_data", "inlineData"}
_MARKS = {"image": "[image]", "audio": "[audio]"} | dict.fromkeys(["file", "document", *_UNTYPED_ATTACHMENTS], "[file]")


def plain_text(prompt: str, output: str) -> Text:
    return Text(excerpt(scrub(prompt), PROMPT_LENGTH), scrub(output))


def read_conversation(messages: Sequence[Message]) -> Text:
    """From the first user message to the last answer, without system text or served examples."""
    turns = _own_turns(messages)
    if not turns:
        return Text("", "")
    prompt, *steps = turns
    while steps and (steps[-1].role != "assistant" or not (steps[-1].content or steps[-1].calls)):
        steps.pop()
    if not steps:
        return Text(prompt.content, "")
    *between, answer = _pair_calls(steps)
    return Text(prompt.content, answer.content, tuple(between))


def clean_message(message: Message) -> Message:
    """The message as text and calls alone, with its secrets replaced."""
    calls = [
        Call.model_validate({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}})
        for call in _calls(message)
    ]
    return Message(
        role=message.role,
        content=scrub(_words(message.content)),
        tool_calls=calls or None,
        tool_call_id=message.tool_call_id,
    )


def example_messages(example: Text) -> list[ChatMessage]:
    steps = [Step("user", example.prompt), *example.steps, Step("assistant", example.output)]
    return [step_message(Step("user", EXAMPLE_MARK + step.content) if step.role == "user" else step) for step in steps]


def statements_message(sections: Mapping[str, Sequence[str]]) -> ChatMessage:
    """Takes the statements under each heading."""
    lists = ("\n- ".join([heading, *statements]) for heading, statements in sections.items() if statements)
    return {"role": "system", "content": "\n\n".join(lists)}


def with_new_call_ids(example: Text, earlier: Sequence[ChatMessage]) -> Text:
    """Renames each call whose id is taken, in `earlier` or in the example itself: providers refuse an id twice."""
    taken = {call["id"] for message in earlier for call in message.get("tool_calls", ())}
    unanswered, steps = deque[str](), []
    for step in example.steps:
        calls = []
        for call in step.calls:
            call_id = next(name for name in chain([call.id], map("call_{}".format, count())) if name not in taken)
            taken.add(call_id)
            unanswered.append(call_id)
            calls.append(ToolCall(call_id, call.name, call.arguments))
        # `_pair_calls` has put the results in the order of their calls.
        answers = None if step.answers is None else unanswered.popleft()
        steps.append(Step(step.role, step.content, tuple(calls), answers))
    return Text(example.prompt, example.output, tuple(steps))


def step_message(step: Step) -> ChatMessage:
    message: ChatMessage = {"role": step.role, "content": step.content}
    if step.calls:
        message["content"] = step.content or None
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in step.calls
        ]
    if step.answers is not None:
        message["tool_call_id"] = step.answers
    return message


def message_step(message: ChatMessage) -> Step:
    """Undoes `step_message`."""
    read = Message.model_validate(message)
    return Step(read.role, _words(read.content), _calls(read), read.tool_call_id)


def _own_turns(messages: Sequence[Message]) -> list[Step]:
    turns: list[Step] = []
    own = False
    for message in messages:
        role, content = _ROLES.get(message.role.lower()), scrub(_words(message.content))
        if role == "user":
            own = not content.startswith(EXAMPLE_MARK)
            content = excerpt(content, PROMPT_LENGTH)
        elif role == "tool":
            content = excerpt(content, TOOL_RESULT_LENGTH)
        if own and role is not None:
            turns.append(Step(role, content, _calls(message), message.tool_call_id))
    return turns


def _pair_calls(steps: list[Step]) -> list[Step]:
    """Providers refuse a call with no result, and a result with no call, so those become plain text."""
    paired: list[Step] = []
    for index, step in enumerate(steps):
        if step.role == "tool":
            continue
        results = _results_after(steps, index)
        answered = _answered(step.calls, results)
        loose = [f"{call.name}({call.arguments})" for call in step.calls if call not in answered]
        loose += [f"Tool result: {result.content}" for result in results if result not in answered.values()]
        content = "\n".join(filter(None, [step.content, *loose]))
        if content or answered:
            paired.append(Step(step.role, content, tuple(answered)))
        paired += [Step("tool", result.content, answers=call.id) for call, result in answered.items()]
    return paired


def _results_after(steps: list[Step], index: int) -> list[Step]:
    end = index + 1
    while end < len(steps) and steps[end].role == "tool":
        end += 1
    return steps[index + 1 : end]


def _answered(calls: tuple[ToolCall, ...], results: list[Step]) -> dict[ToolCall, Step]:
    """Matches results to calls by id, or in order where they have none."""
    by_id = {result.answers: result for result in results}
    unnamed = (result for result in results if result.answers is None)
    found = {call: by_id.get(call.id) or next(unnamed, None) for call in calls}
    return {call: result for call, result in found.items() if result is not None}


def _calls(message: Message) -> tuple[ToolCall, ...]:
    calls = message.tool_calls or ([Call(function=message.function_call)] if message.function_call else [])
    return tuple(
        ToolCall(call.id or f"call_{number}", call.function.name, scrub(as_text(call.function.arguments or {})))
        for number, call in enumerate(calls)
    )


def _words(content: Any) -> str:
    """The text of a message. An image or a file leaves a mark, and its bytes are dropped."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_words, content)))
    if isinstance(content, dict):
        if isinstance(content.get("text"), str):
            return str(content["text"])
        kind = content.get("type")
        names = kind if isinstance(kind, str) else " ".join(content.keys() & _UNTYPED_ATTACHMENTS)
        return next((mark for word, mark in _MARKS.items() if word in names), None) or as_text(content)
    return content or ""


def as_text(value: object) -> str:
    return value if isinstance(value, str) else encode(value).decode()
