"""Takes spans, and puts them where the rest of their traces are."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from vitto.formats.traces.cleaning import clean
from vitto.operations.part import Part
from vitto.schemas.commands import CountSpans
from vitto.schemas.records import bounded, encode
from vitto.schemas.spans import CAPTURE_HINT, SPANS, Span, SpanCounts, Spans


class Taken(NamedTuple):
    rejected: int
    remark: str  # why, or a warning


class Tracing(Part):
    async def receive(self, spans: Sequence[Span]) -> Taken:
        """Returns once Kafka has them."""
        traces, errors = await asyncio.to_thread(self._by_trace, spans)
        records = [(name, raw) for name, its in traces.items() for raw in bounded(its, partial(_record, name))]
        await self._log.publish(SPANS, records)
        blank = [span for its in traces.values() if not any(span.has_content for span in its) for span in its]
        without_content = sum(span.kind == "model" for span in blank)
        if spans:
            self._log.post(CountSpans(SpanCounts(len(spans), len(errors), without_content)))
        return Taken(len(errors), "; ".join(dict.fromkeys(errors)) or CAPTURE_HINT * bool(without_content))

    def _by_trace(self, spans: Sequence[Span]) -> tuple[dict[str, list[Span]], list[str]]:
        traces, (kept, errors) = defaultdict[str, list[Span]](list), clean(map(self._without_subject, spans))
        for span in kept:
            traces[span.trace_id].append(span)
        return traces, errors

    def _without_subject(self, span: Span) -> Span:
        subject = self._keys.subject(span.fields.get("subject"))
        return replace(span, fields=span.fields | {"subject": subject}) if subject else span


def _record(trace_id: str, spans: Sequence[Span]) -> bytes:
    return encode(Spans(trace_id, list(spans)))
