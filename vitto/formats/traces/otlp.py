"""OTLP traces, as protobuf or JSON. The JSON is read into objects like protobuf's, so that one walk serves both."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from vitto.errors import InvalidError, TooLargeError
from vitto.formats.traces import conventions
from vitto.formats.traces.conventions import Recorded
from vitto.schemas.spans import Span
from vitto.schemas.wire import MAX_ID_LENGTH

MOST_SPANS = 100_000

_ERROR = (2, "STATUS_CODE_ERROR")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")
_RESPELLED = {"batches": "resourceSpans", "instrumentationLibrarySpans": "scopeSpans"}  # as in Tempo's exports


class _Json(msgspec.Struct, rename="camel"):
    pass


class _Pair(_Json):
    key: str = ""
    value: dict[str, Any] | None = None


class _Described(_Json):
    name: str = ""
    attributes: list[_Pair] = []


class _Status(_Json):
    code: int | str = 0


class _Span(_Described):
    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    status: _Status | None = None
    dropped_attributes_count: int = 0
    events: list[_Described] = []


class _ScopeSpans(_Json):
    spans: list[_Span] = []


class _ResourceSpans(_Json):
    resource: _Described = msgspec.field(default_factory=_Described)
    scope_spans: list[_ScopeSpans] = []


def is_export(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(_respelled(value).get("resourceSpans"), list)


def from_json(document: Any) -> list[Span]:
    """Ids may be hex, as OTLP says, or base64, as protobuf's own JSON has them."""
    if not (is_export(document) or document == {}):
        raise InvalidError("it must be a JSON object with resourceSpans")
    resources = [_respelled(resource) for resource in _respelled(document).get("resourceSpans", ())]
    try:
        return list(_spans(msgspec.convert(resources, list[_ResourceSpans], strict=False), _json_value))
    except (msgspec.ValidationError, RecursionError) as error:
        raise InvalidError(f"resourceSpans is not OTLP: {error}") from None


def from_protobuf(body: bytes) -> list[Span]:
    try:
        return list(_spans(ExportTraceServiceRequest.FromString(body).resource_spans, _protobuf_value))
    except DecodeError:
        raise InvalidError("it is no ExportTraceServiceRequest in protobuf") from None


def _spans(resources: Sequence[Any], value_of: Callable[[Any], Any]) -> Iterator[Span]:
    def attributes(holder: Any, wanted: tuple[str, ...] = conventions.READ) -> dict[str, Any]:
        return {pair.key: value_of(pair.value) for pair in holder.attributes if pair.key.startswith(wanted)}

    if sum(len(scope.spans) for resource in resources for scope in resource.scope_spans) > MOST_SPANS:
        raise TooLargeError(f"It has over {MOST_SPANS:,} spans. Send smaller batches.")
    for resource in resources:
        shared = {key: value for key, value in attributes(resource.resource).items() if key in conventions.SHARED}
        if any(len(str(value)) > MAX_ID_LENGTH for value in shared.values()):
            raise InvalidError(f"a resource's service, agent or vitto attributes are over {MAX_ID_LENGTH} characters")
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            ids = _hex(span.trace_id), _hex(span.span_id), _hex(span.parent_span_id) or None
            events = [(event.name, attributes(event, ("",))) for event in span.events if event.name != "exception"]
            start, end = (min(max(time, 0), 2**63 - 1) for time in (span.start_time_unix_nano, span.end_time_unix_nano))
            failed, has_dropped = (
                span.status is not None and span.status.code in _ERROR,
                span.dropped_attributes_count > 0,
            )
            yield conventions.read(Recorded(*ids, start, end, failed, shared | attributes(span), events, has_dropped))


def _hex(given: bytes | str | None) -> str:
    """An id of zeros is none."""
    if isinstance(given, str) and _BASE64_ID.fullmatch(given):
        given = b64decode(given)
    name = given.hex() if isinstance(given, bytes) else (given or "").lower()
    return name if name.strip("0") else ""


def _protobuf_value(value: Any) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_protobuf_value(each) for each in value.array_value.values]
        case "kvlist_value":
            return {pair.key: _protobuf_value(pair.value) for pair in value.kvlist_value.values}
    return None if kind in (None, "bytes_value") else getattr(value, kind)


def _json_value(value: Any) -> Any:
    match value:
        case {"arrayValue": {"values": list(values)}}:
            return [_json_value(each) for each in values]
        case {"kvlistValue": {"values": list(pairs)}}:
            return {pair.key: _json_value(pair.value) for pair in msgspec.convert(pairs, list[_Pair])}
        case {"stringValue": found} | {"boolValue": found} | {"intValue": found} | {"doubleValue": found}:
            return found
    return None


def _respelled(value: Any) -> Any:
    return {_RESPELLED.get(key, key): part for key, part in value.items()} if isinstance(value, dict) else value
