"""What an agent is served for a task."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self, TypedDict

Message = Any
"""A dict in OpenAI's chat format. It is `Any` so that each SDK's own message types accept it."""


class Item(TypedDict):
    """The fields that most callers need. It has all those of the HTTP interface."""

    id: str
    kind: str
    source: str
    prompt: str | None
    output: str | None
    content: str | None
    score: float | None
    scope: str | None


@dataclass(frozen=True)
class Context:
    """`messages` goes in front of the prompt. If Vitto could not be asked, all is empty and `error` says why."""

    messages: list[Message] = field(default_factory=list)
    examples: list[Item] = field(default_factory=list)
    knowledge: list[Item] = field(default_factory=list)
    patterns: list[Item] = field(default_factory=list)
    memories: list[Item] = field(default_factory=list)
    tokens: int = 0
    holdout: bool = False
    error: str | None = None

    @classmethod
    def of(cls, reply: Mapping[str, Any]) -> Self:
        return cls(**{each.name: reply[each.name] for each in fields(cls) if each.name != "error"})


def as_items(messages: Iterable[Message]) -> Iterator[Any]:
    """Chat messages as input for OpenAI's Responses API, where a call and its result are items of their own."""
    for message in messages:
        if message["role"] == "tool":
            yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        elif message["content"]:
            yield {"role": message["role"], "content": message["content"]}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def as_messages(items: Iterable[Any]) -> list[Message]:
    """Undoes `as_items`. Chat messages stay as they are, and an SDK's objects become dicts."""
    messages: list[Message] = []
    for item in (item if isinstance(item, Mapping) else item.model_dump(exclude_none=True) for item in items):
        if "role" in item:
            messages.append(dict(item))
        elif item.get("type") == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]})
        elif item.get("type") == "function_call":
            if not messages or messages[-1]["role"] != "assistant":
                messages.append({"role": "assistant"})
            call = {"id": item["call_id"], "function": {"name": item["name"], "arguments": item["arguments"]}}
            messages[-1]["tool_calls"] = [*messages[-1].get("tool_calls", ()), call]
    return messages
