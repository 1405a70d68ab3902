"""Chat messages in and out: a conversation read as an example, and an example served as messages."""

from collections import deque
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

from msgspec.structs import replace

from vitto.curation import tokens
from vitto.curation.excerpts import PROMPT_LENGTH, RUN_TOKENS, TOOL_RESULT_LENGTHS, excerpt
from vitto.formats.secrets import scrub
from vitto.schemas.chat import Call, Message
from vitto.schemas.content import Step, Text, ToolCall
from vitto.schemas.records import encode
from vitto.schemas.replies import ChatMessage

EXAMPLE_MARK = "[Example from past work]\n"
"""Opens each user message of a served example, so that it is recognised when the conversation comes back."""

HEADINGS = {
    "taught": "What your team has taught you, which holds over all below:",
    "knowledge": "What your team has learned:",
    "pattern": "What has worked before:",
    "memory": "Earlier decisions, for reference:",
}
SERVED = (EXAMPLE_MARK, *HEADINGS.values())
"""How a message of a context opens. A caller whose model has no system role sends the statements as the user."""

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


def task_text(prompt: str | None, output: str | None, messages: Sequence[Message] | None) -> Text:
    """From the first user message to the last answer, without system text or served examples.

    A `prompt` or an `output` stands in for that end of the conversation, and the steps between are kept.
    """
    given = plain_text(prompt or "", output or "")
    if not messages:
        return given
    turns = _from_the_prompt(_own_turns(messages), given.prompt)
    if not turns:
        return given
    asked, *steps = turns
    while steps and not (steps[-1].role == "tool" or _is_answer(steps[-1])):
        steps.pop()
    if given.output:
        has_answer = steps and _is_answer(steps[-1]) and not steps[-1].calls
        steps = [*(steps[:-1] if has_answer else steps), Step("assistant", given.output)]
    while steps and not _is_answer(steps[-1]):
        steps.pop()
    return _compact(asked.content, steps) if steps else Text(asked.content, "")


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
    return _with_call_ids(example, taken, keep=True)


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
    own = True
    for message in messages:
        role, content = _ROLES.get(message.role.lower()), scrub(_words(message.content))
        if role == "user":
            own = not content.startswith(SERVED)
            content = excerpt(content, PROMPT_LENGTH)
        if own and role is not None:
            turns.append(Step(role, content, _calls(message), message.tool_call_id))
    return turns


def _from_the_prompt(turns: list[Step], prompt: str) -> list[Step]:
    """A prompt that is a later user message makes all before it history. With no user message, it opens the run."""
    asked = [index for index, turn in enumerate(turns) if turn.role == "user"]
    if not prompt:
        return turns[asked[0] :] if asked else []
    start = next((index for index in asked if turns[index].content == prompt), asked[0] if asked else -1)
    return [Step("user", prompt), *turns[start + 1 :]]


def _is_answer(step: Step) -> bool:
    return step.role == "assistant" and bool(step.content or step.calls)


def _compact(prompt: str, steps: list[Step]) -> Text:
    """A long run gives up its call ids, and then more of each tool result. What was said and called is never cut."""

    def keeping(length: int) -> Text:
        cut = [replace(step, content=excerpt(step.content, length)) if step.role == "tool" else step for step in steps]
        *between, answer = _pair_calls(cut)
        return Text(prompt, answer.content, tuple(between))

    fullest = keeping(TOOL_RESULT_LENGTHS[0])
    if all(step.role != "tool" for step in steps) or tokens.fits(fullest, RUN_TOKENS):
        return fullest
    shorter = (_with_call_ids(keeping(length), set(), keep=False) for length in TOOL_RESULT_LENGTHS)
    return next((text for text in shorter if tokens.fits(text, RUN_TOKENS)), fullest)


def _with_call_ids(example: Text, taken: set[str], keep: bool) -> Text:
    numbered, unanswered, steps = map("call_{}".format, count()), deque[str](), []
    for step in example.steps:
        calls = []
        for call in step.calls:
            call_id = call.id if keep and call.id not in taken else next(n for n in numbered if n not in taken)
            taken.add(call_id)
            unanswered.append(call_id)
            calls.append(ToolCall(call_id, call.name, call.arguments))
        # `_pair_calls` has put the results in the order of their calls.
        answers = None if step.answers is None else unanswered.popleft()
        steps.append(Step(step.role, step.content, tuple(calls), answers))
    return Text(example.prompt, example.output, tuple(steps))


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
