"""The traces in files, whose spans may come in any order."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from vitto.errors import InvalidError
from vitto.formats.traces import langfuse, otlp
from vitto.formats.traces.cleaning import clean
from vitto.formats.traces.conventions import UNKNOWN_SERVICE
from vitto.formats.traces.tasks import tasks_of
from vitto.schemas.spans import Span


class Traces:
    def __init__(self, agent: str | None = None) -> None:
        """`agent` is that of the spans that name neither an agent nor a service."""
        self._agent, self._spans = agent, defaultdict[str, list[Span]](list)

    def take(self, value: Any) -> bool:
        """Says whether the value is an export. Raises `InvalidError` for what it can't take of one."""
        if otlp.is_export(value):
            spans = otlp.from_json(value)
        elif langfuse.is_export(value):
            spans = list(langfuse.spans(value, self._agent))
        else:
            return False
        kept, errors = clean(spans)
        for span in kept:
            named = self._agent if span.service.startswith(UNKNOWN_SERVICE) else None
            self._spans[span.trace_id].append(replace(span, service=named) if named else span)
        if errors:
            raise InvalidError("; ".join(dict.fromkeys(errors)))
        return True

    def tasks(self) -> Iterator[tuple[str, list[dict[str, Any]]]]:
        """Each trace's id, with its tasks. One with no prompt has none."""
        return ((trace_id, tasks_of(spans)) for trace_id, spans in self._spans.items())
