"""OpenAI-style chat messages, as they come in with a task."""

from typing import Any

from pydantic import JsonValue

from vitto.schemas.wire import Wire


class Function(Wire):
    name: str
    arguments: JsonValue = None


class Call(Wire):
    id: str | None = None
    function: Function


class Message(Wire):
    role: str
    content: str | list[str | dict[str, Any]] | dict[str, Any] | None = None
    tool_calls: list[Call] | None = None
    tool_call_id: str | None = None
    function_call: Function | None = None
