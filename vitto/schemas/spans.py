"""Spans, cut down to what a task is made of, as they wait in `vitto.spans` for the rest of their trace."""

from typing import Literal

from vitto.schemas.content import Step
from vitto.schemas.records import Reader, Record, Value

SPANS = "vitto.spans"

CAPTURE_HINT = (
    "Spans of model calls came without their messages, so nothing can be learned from them. For OpenTelemetry's "
    "instrumentations, set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, and for older ones also "
    "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental. For OpenLLMetry, set TRACELOOP_TRACE_CONTENT=true. "
    "For OpenInference, unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS."
)

SpanKind = Literal["agent", "model", "tool", "other"]


class Span(Value, frozen=True):
    """Times are epoch nanoseconds. `fields` are those of `task.completed` that its attributes state."""

    trace_id: str
    id: str
    parent_id: str | None
    start: int
    end: int
    service: str
    kind: SpanKind = "other"
    failed: bool = False
    agent: str | None = None
    scope: str | None = None
    fields: dict[str, str] = {}
    input: tuple[Step, ...] = ()
    output: tuple[Step, ...] = ()
    raw_input: bool = False  # this and the next: it is some JSON in which no message was found, and so a last resort
    raw_output: bool = False
    is_cut: bool = False  # some of its messages were lost on the way

    @property
    def has_content(self) -> bool:
        return bool(self.input or self.output)


class SpanCounts(Value, frozen=True):
    received: int = 0
    rejected: int = 0
    without_content: int = 0  # model calls


class Spans(Record, frozen=True):
    """One trace's share of a request."""

    trace_id: str
    spans: list[Span]


class Closed(Record, frozen=True):
    """The trace's tasks are published, so any span of it that is still in the topic, or comes now, is spent."""

    trace_id: str


read_spans = Reader[Spans | Closed](Spans | Closed)
