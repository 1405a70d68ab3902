"""Finds the chat messages in what instrumentations record, each in its provider's or framework's own shape."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from vitto.errors import InvalidError
from vitto.formats import json_text
from vitto.schemas.content import Step, ToolCall

_ROLES = {
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "ai", "model"], "assistant"),
    **dict.fromkeys(["tool", "function"], "tool"),
    **dict.fromkeys(["system", "developer"], "system"),
}
_HOLDERS = ("messages", "contents", "message", "new_message", "kwargs", "data", "content")
_NAMED_FOR = {"user": ("prompt", "input", "question", "query", "task"), "assistant": ("output", "answer", "result")}
_ALTERNATIVES = ("choices", "candidates")
_CALLS = {"tool_call", "tool-call", "tool_use", "function_call"}
_RESULTS = {"tool_call_response", "tool-result", "tool_result", "function_call_output"}
_WRAPPERS = {
    "function_call": "tool_call",
    "functionCall": "tool_call",
    "tool_call": "tool_call",
    "function_response": "tool_result",
    "functionResponse": "tool_result",
}
_PARTS = {"text", "input_text", "output_text", "image", "input_image", "image_url", "input_file", "blob"}
_UNSAID = {"reasoning", "thinking", "redacted_thinking"}
_MARKS = {"image": "[image]", "audio": "[audio]"} | dict.fromkeys(["file", "document", "blob", "uri"], "[file]")


def parsed(value: Any) -> Any:
    """Attributes hold JSON as text, and some exports have encoded it twice."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = json_text.load(value.encode())
        except InvalidError:
            break
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def find(value: Any, role: str) -> list[Step]:
    """`role` is that of a bare text. JSON in which no message is found gives none."""
    with suppress(RecursionError):
        return [step for step in _messages(parsed(value), role) if step.role != "system"]
    return []


def _messages(value: Any, role: str, is_all: bool = True) -> Iterator[Step]:
    """`is_all`: there is nothing beside the value. If there is, an answer is structured output, and no bare text."""
    if isinstance(value, list):
        for each in value:
            yield from _messages(each, role, is_all and len(value) == 1) if isinstance(each, list | dict) else ()
    elif isinstance(value, str):
        yield from [Step(role, value)] * bool(value.strip() and (is_all or role == "user"))
    elif not isinstance(value, dict):
        return
    elif stated := _ROLES.get(str(value.get("role") or (value.get("type") if "content" in value else "")).lower()):
        yield from _message(stated, value)
    elif _kind(value) in _CALLS | _RESULTS:
        yield from _message("assistant", {"parts": [value]})
    elif alternatives := _first(value, *_ALTERNATIVES):
        yield from _messages(alternatives[:1] if isinstance(alternatives, list) else alternatives, role)
    elif (
        value.get("tool_calls") or "parts" in value or ("finish_reason" in value and type(value.get("content")) is str)
    ):
        yield from _message(role, value)
    else:
        keys, is_alone = (key for key in (*_HOLDERS, *_NAMED_FOR[role]) if value.get(key)), is_all and len(value) == 1
        held = (list(_messages(parsed(value[key]), role, is_alone)) for key in keys)
        yield from next(filter(None, held), ())


def _message(role: str, message: Mapping[str, Any]) -> Iterator[Step]:
    """Tool results come first: some providers put them inside the next user message."""
    body, words, calls = _first(message, "parts", "contents", "content"), list[str](), list[ToolCall]()
    if isinstance(body, str) and body.startswith('[{"type"'):
        body = parsed(body)
    parts = [_unwrapped(part) for part in (body if isinstance(body, list) else [body]) if part is not None]
    results = [part for part in parts if isinstance(part, dict) and _kind(part) in _RESULTS]
    for result in results:
        returned = _first(result, "response", "result", "output", "content")
        yield Step("tool", _result_text(returned), answers=_call_id(result))
    if role == "tool":
        is_a_definition = isinstance(body, dict) and "function" in body  # Langfuse lists the tools among the messages
        if not (results or is_a_definition):
            yield Step("tool", _result_text(body), answers=_call_id(message))
        return
    for part in parts:
        if isinstance(part, dict) and _kind(part) in _CALLS:
            calls.append(_call(part))
        elif not (isinstance(part, dict) and _kind(part) in _RESULTS):
            words.append(_words(part))
    extra = message.get("additional_kwargs")
    listed = parsed(message.get("tool_calls") or (isinstance(extra, dict) and extra.get("tool_calls")))
    if isinstance(listed, list) and not calls:
        calls += [_call(_unwrapped(call)) for call in listed if isinstance(call, dict)]
    if (content := "\n".join(filter(None, words))) or calls:
        yield Step(role, content, tuple(calls))


def _unwrapped(part: Any) -> Any:
    if isinstance(part, dict):
        if isinstance(part.get("message_content"), dict):
            return part["message_content"]
        for wrapper, kind in _WRAPPERS.items():
            if isinstance(part.get(wrapper), dict):
                return {**part[wrapper], "type": kind}
    return part


def _kind(part: Mapping[str, Any]) -> str:
    return str(part.get("type") or ("tool-call" if "toolName" in part else ""))


def _words(part: Any) -> str:
    if not isinstance(part, dict):
        return as_text(part)
    if _kind(part) in _UNSAID or part.get("thought") is True:
        return ""
    if mark := _MARKS.get(str(part.get("modality"))) or _mark(part):
        return mark
    text = _first(part, "text", "content") if "text" in part or _kind(part) == "text" else part
    return "" if text is None else as_text(text)


def _mark(part: Mapping[str, Any]) -> str | None:
    words = _kind(part).replace("-", "_").split("_") + ["file"] * bool(_first(part, "inline_data", "inlineData"))
    return next((_MARKS[word] for word in words if word in _MARKS), None)


def _result_text(returned: Any) -> str:
    """A tool's own data stays as it is, whatever its fields are called."""
    parts = [_unwrapped(part) for part in returned] if isinstance(returned, list) else []
    if parts and all(isinstance(part, dict) and _kind(part) in _PARTS for part in parts):
        return "\n".join(map(_words, parts))
    return "" if returned is None else as_text(returned)


def _call(call: Mapping[str, Any]) -> ToolCall:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = _first(function, "arguments", "args", "input")
    return ToolCall(_call_id(call) or "", str(_first(function, "name", "toolName")), as_text(arguments or {}))


def _call_id(part: Mapping[str, Any]) -> str | None:
    found = _first(part, "call_id", "tool_call_id", "toolCallId", "tool_use_id", "id")
    return str(found) if found else None


def _first(value: Mapping[str, Any], *keys: str) -> Any:
    return next((value[key] for key in keys if value.get(key) is not None), None)
