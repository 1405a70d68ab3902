"""A span as Vitto may keep it: without secrets, served examples or the bulk of long texts."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from vitto.curation.excerpts import PROMPT_LENGTH, TOOL_RESULT_LENGTH, excerpt
from vitto.errors import InvalidError, TooLargeError
from vitto.formats.secrets import scrub
from vitto.formats.traces.dialogue import own
from vitto.schemas.content import Step
from vitto.schemas.events import MAX_EVENT_BYTES
from vitto.schemas.records import encode
from vitto.schemas.spans import Span
from vitto.schemas.wire import MAX_ID_LENGTH

_LENGTHS = {"user": PROMPT_LENGTH, "tool": TOOL_RESULT_LENGTH}


def clean(spans: Iterable[Span]) -> tuple[list[Span], list[str]]:
    """The spans to keep, and why each that is refused is."""
    kept, errors = [], []
    for span in spans:
        try:
            kept.append(_cleaned(span))
        except InvalidError as error:
            errors.append(str(error))
            kept += filter(None, [_stand_in(span)])
    return kept, errors


def _cleaned(span: Span) -> Span:
    if not (span.trace_id and span.id):
        raise InvalidError("a span has no traceId or no spanId")
    names = span.trace_id, span.id, span.parent_id, span.service, span.agent, span.scope, *span.fields.values()
    if any(len(name or "") > MAX_ID_LENGTH for name in names):
        raise TooLargeError(f"a span has an id, an agent or a vitto attribute of over {MAX_ID_LENGTH} characters")
    fields = span.fields | ({"topic": scrub(span.fields["topic"])} if "topic" in span.fields else {})
    has_prompt = any(step.role == "user" for step in span.input)
    span = replace(span, fields=fields, input=_steps(own(span.input) if has_prompt else span.input))
    span = replace(span, output=_steps(span.output))
    if span.has_content and len(encode(span)) > MAX_EVENT_BYTES:
        raise TooLargeError("a span's messages are over 512 KB, even with their tool results shortened")
    return span


def _stand_in(refused: Span) -> Span | None:
    """Makes its run incomplete, which would otherwise be learned in part, or without its scope."""
    bare = Span(refused.trace_id, refused.id, refused.parent_id, refused.start, refused.end, "")
    for span in (replace(refused, input=(), output=()), bare):
        with suppress(InvalidError):
            return _cleaned(replace(span, is_cut=True))
    return None


def _steps(steps: Iterable[Step]) -> tuple[Step, ...]:
    return tuple(map(_step, steps))


def _step(step: Step) -> Step:
    content = scrub(step.content)
    content = excerpt(content, _LENGTHS.get(step.role, len(content)))
    calls = tuple(replace(call, arguments=scrub(call.arguments)) for call in step.calls)
    return Step(step.role, content, calls, step.answers)
