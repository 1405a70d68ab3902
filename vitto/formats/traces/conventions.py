"""What a span's attributes mean: in OpenTelemetry's GenAI conventions, current and indexed, and in OpenInference."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from vitto.formats.traces.messages import as_text, find, parsed
from vitto.schemas.content import Step
from vitto.schemas.spans import Span, SpanKind

Attributes = Mapping[str, Any]

READ = (
    "gen_ai.",
    "llm.input_",
    "llm.output_",
    "input.",
    "output.",
    "openinference.",
    "ai.",
    "vitto.",
    "service.name",
    "user.id",
    "enduser.id",
    "traceloop.",
)
"""No attribute matters but those that start so."""

SHARED = ("service.name", "gen_ai.agent.name", "vitto.scope", "vitto.topic", "vitto.subject")
"""Those that a resource may state for all its spans."""

UNKNOWN_SERVICE = "unknown_service"

_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(["chat", "text_completion", "generate_content", "llm", "generation"], "model"),
    **dict.fromkeys(["invoke_agent", "agent"], "agent"),
    **dict.fromkeys(["execute_tool", "tool", "embeddings", "embedding", "retrieval", "retriever"], "tool"),
    **dict.fromkeys(["reranker", "guardrail", "evaluator"], "tool"),  # like a tool's, their texts are not the run's
}
_KIND_KEYS = ("openinference.span.kind", "gen_ai.operation.name", "traceloop.span.kind")
_MESSAGES = {
    "user": ("gen_ai.input.messages", "llm.input_messages", "gen_ai.prompt", "ai.prompt.messages"),
    "assistant": ("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion", "ai.response.toolCalls"),
}
_VALUES = {
    "user": ("input.value", "traceloop.entity.input", "ai.prompt"),
    "assistant": ("output.value", "traceloop.entity.output", "ai.response.text", "gen_ai.completion"),
}
_FIELDS = {
    "taskId": ("vitto.task_id",),
    "topic": ("vitto.topic",),
    "subject": ("vitto.subject", "user.id", "enduser.id"),
    "success": ("vitto.outcome.success",),
    "score": ("vitto.outcome.score",),
}
_INDEXED = ("llm.input_messages.", "gen_ai.prompt.")
_ENVELOPES = {"role", "messages", "choices", "candidates", "usage"}
_DEEPEST_KEY = 12


class Recorded(NamedTuple):
    """A span as it was exported. Its resource's attributes lie under its own."""

    trace_id: str
    id: str
    parent_id: str | None
    start: int
    end: int
    failed: bool
    attributes: Attributes
    events: Sequence[tuple[str, Attributes]] = ()
    has_dropped: bool = False  # attributes, of which an SDK keeps 128 by default


def read(recorded: Recorded) -> Span:
    attributes = {key: value for _, its in recorded.events for key, value in its.items() if key.startswith(READ)}
    attributes |= recorded.attributes
    asked, answered = _event_messages(recorded.events)
    asked, answered = _messages(attributes, "user") or asked, _messages(attributes, "assistant") or answered
    stated = (_KINDS.get(str(attributes[key]).lower(), "other") for key in _KIND_KEYS if key in attributes)
    kind = next(stated, "model" if asked or answered or "gen_ai.request.model" in attributes else "other")
    raw_input = raw_output = is_cut = False
    if kind == "tool":
        asked = answered = []
    else:
        given, returned = (parsed(_value(attributes, *_VALUES[role])) for role in _VALUES)
        whole, is_indexed = find(given, "user"), any(key.startswith(_INDEXED) for key in attributes)
        is_cut = recorded.has_dropped and is_indexed and not whole
        asked = whole if whole and (len(whole) > len(asked) or (recorded.has_dropped and is_indexed)) else asked
        answered = answered or find(returned, "assistant")
        if raw_input := not asked and kind != "model" and _is_data(given):
            asked = [Step("user", as_text(given))]
        if raw_output := not answered and _is_data(returned):
            answered = [Step("assistant", as_text(returned))]
    return Span(
        *recorded[:5],
        service=_label(attributes, "service.name") or UNKNOWN_SERVICE,
        kind=kind,
        failed=recorded.failed,
        agent=_label(attributes, "gen_ai.agent.name"),
        scope=_label(attributes, "vitto.scope"),
        fields={name: value for name, keys in _FIELDS.items() if (value := _label(attributes, *keys))},
        input=tuple(asked),
        output=tuple(answered),
        raw_input=raw_input,
        raw_output=raw_output,
        is_cut=is_cut,
    )


def _is_data(value: Any) -> bool:
    """As against nothing, or a provider's request or reply that has no text."""
    return value not in (None, [], {}) and not (isinstance(value, dict) and value.keys() & _ENVELOPES)


def _messages(attributes: Attributes, role: str) -> list[Step]:
    for key in _MESSAGES[role]:
        value = parsed(attributes.get(key)) or _unflattened(attributes, f"{key}.")
        if role == "assistant" and key.startswith("gen_ai.") and isinstance(value, list):
            value = _first_choice(value)
        if found := find(value, role):
            return found
    return []


def _first_choice(messages: list[Any]) -> list[Any]:
    """Several that each have a finish reason are alternatives, unless they are the steps of one answer."""
    reasons = [message.get("finish_reason") if isinstance(message, dict) else None for message in messages]
    return messages[:1] if all(reason in ("stop", "length") for reason in reasons) else messages


def _event_messages(events: Sequence[tuple[str, Attributes]]) -> tuple[list[Step], list[Step]]:
    """Earlier conventions have an event for each message."""
    asked, answered = list[Step](), list[Step]()
    for name, attributes in events:
        content = parsed(attributes.get("gen_ai.event.content"))
        body = content if isinstance(content, dict) else dict(attributes)
        if name == "gen_ai.choice" and str(body.get("index") or 0) == "0":
            answered += find(body.get("message"), "assistant") or find(body | {"role": "assistant"}, "assistant")
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            (answered if answered else asked).extend(find(body | {"role": name.split(".")[1]}, "user"))
    return asked, answered


def _unflattened(attributes: Attributes, prefix: str) -> Any:
    """Turns `prefix0.role` and the like back into a list of objects."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1].isdecimal():
            *path, last = key.removeprefix(prefix).split(".", _DEEPEST_KEY)
            branch = tree
            for step in path:
                if not isinstance(branch.get(step), dict):
                    branch[step] = {}
                branch = branch[step]
            branch[last] = value
    return _with_lists(tree)


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if all(key.isdecimal() for key in tree):
        return [_with_lists(tree[key]) for key in sorted(tree, key=lambda number: (len(number), number))]
    return {key: _with_lists(branch) for key, branch in tree.items()}


def _value(attributes: Attributes, *keys: str) -> Any:
    return next((attributes[key] for key in keys if attributes.get(key) not in (None, "")), None)


def _label(attributes: Attributes, *keys: str) -> str | None:
    value = _value(attributes, *keys)
    return None if value is None else as_text(value)
