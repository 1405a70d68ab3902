"""The traces in a file, whose spans may come in any order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from vitto.formats.traces import langfuse, otlp, runs
from vitto.formats.traces.cleaning import cleaned
from vitto.formats.traces.conventions import UNKNOWN_SERVICE
from vitto.schemas.spans import Span


class Traces:
    def __init__(self, agent: str | None = None) -> None:
        """`agent` is that of the spans that name neither an agent nor a service."""
        self._agent, self._spans = agent, defaultdict[str, list[Span]](list)

    def take(self, value: Any) -> bool:
        """Says whether the value is an export. Raises `InvalidError` if it is a broken one."""
        if otlp.is_export(value):
            spans = otlp.from_json(value)
        elif langfuse.is_export(value):
            spans = list(langfuse.spans(value, self._agent))
        else:
            return False
        for span in list(map(cleaned, spans)):
            named = self._agent if span.service.startswith(UNKNOWN_SERVICE) else None
            self._spans[span.trace_id].append(replace(span, service=named) if named else span)
        return True

    def tasks(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Each trace's id, with its tasks. One with no prompt has none."""
        return ((trace_id, runs.tasks(spans)) for trace_id, spans in self._spans.items())
