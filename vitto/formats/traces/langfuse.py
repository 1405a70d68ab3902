"""Langfuse's exports: a trace with its observations, as downloaded or as its API gives it, or the rows of a table."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from vitto.errors import InvalidError
from vitto.formats.traces import conventions
from vitto.formats.traces.conventions import UNKNOWN_SERVICE, Recorded
from vitto.formats.traces.messages import parsed
from vitto.schemas.spans import Span

Json = Mapping[str, Any]


def is_export(value: Any) -> bool:
    if not isinstance(value, dict) or value.keys() & {"taskId", "agentId", "task_id", "agent_id"}:
        return False
    is_download = isinstance(value.get("trace"), dict) and "observations" in value
    return is_download or _is_observation(value) or {"id", "timestamp", "sessionId", "input"} <= value.keys()


def spans(export: Json, agent: str | None) -> Iterator[Span]:
    """The trace itself is the root, and `agent`, or else its name, stands in for a service that has none."""
    if _is_observation(export):
        yield _span(export, str(export["traceId"]), agent or export.get("traceName"))
        return
    trace = export["trace"] if isinstance(export.get("trace"), dict) else export
    listed = export.get("observations")
    observations = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    trace_id, name = str(trace.get("id")), agent or trace.get("name")
    root = {key: trace.get(key) for key in ("userId", "metadata", *["input", "output"] * (not observations))}
    yield _span(root | {"startTime": trace.get("timestamp")}, trace_id, name)
    yield from (_span(observation, trace_id, name) for observation in observations)


def _is_observation(value: Json) -> bool:
    return {"id", "traceId", "startTime", "type"} <= value.keys()


def _span(observation: Json, trace_id: str, trace_name: Any) -> Span:
    metadata = _object(observation.get("metadata"))
    attributes = metadata | _object(metadata.get("resourceAttributes")) | _object(metadata.get("attributes"))
    own = {
        "openinference.span.kind": observation.get("type") or "trace",
        "input.value": observation.get("input"),
        "output.value": observation.get("output"),
        "user.id": observation.get("userId") or attributes.get("user.id"),
    }
    if str(attributes.get("service.name", UNKNOWN_SERVICE)).startswith(UNKNOWN_SERVICE):
        own["service.name"] = trace_name
    if "type" not in observation:  # a trace's metadata is a copy of some observation's
        attributes = {key: value for key, value in attributes.items() if key.startswith(("vitto.", "service."))}
    elif attributes.get("gen_ai.agent.name") and observation["type"] == "SPAN":
        own["openinference.span.kind"] = "agent"
    span_id, start = str(observation.get("id", "trace")), _nanoseconds(observation.get("startTime"))
    parent = str(observation.get("parentObservationId") or "trace") if "type" in observation else None
    end, failed = _nanoseconds(observation.get("endTime")) or start, observation.get("level") == "ERROR"
    return conventions.read(Recorded(trace_id, span_id, parent, start, end, failed, attributes | own))


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value := parsed(value), dict) else {}


def _nanoseconds(time: Any) -> int:
    try:
        moment = datetime.fromisoformat(time) if time else None
    except TypeError, ValueError:
        raise InvalidError(f"the time {time!r} is not ISO 8601") from None
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000) * 10**6 if moment else 0
