"""Holds each trace until it has ended, and then publishes its tasks.

All that is held can be read again from `vitto.spans`, which is trimmed only below the traces that are open. A trace's
tasks are published before it is marked closed, so a fault can make them come twice, and then they count once.
"""

import asyncio
import logging
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from vitto.formats.traces.tasks import tasks_of
from vitto.operations.log import Row
from vitto.operations.part import Part
from vitto.schemas.events import TASK_COMPLETED
from vitto.schemas.records import MAX_RECORD_BYTES, encode
from vitto.schemas.spans import SPANS, Closed, Span, Spans, read_spans

AFTER_THE_ROOT, WITHOUT_A_ROOT, LONGEST = 10_000, 600_000, 3_600_000
"""In milliseconds. The first two count from a trace's latest span, and the last from its first."""

MOST_OPEN = 100_000  # in one partition. Past it, the oldest close early
LARGEST = 64 << 20
_BYTES_AT_ONCE = 16 << 20
_OUTAGE = 3000  # with no answer from Kafka for this long, exporters have been refused too

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Trace:
    first: int
    latest: int = 0
    offsets: list[int] = field(default_factory=list)  # its texts stay in Kafka
    size: int = 0
    has_root: bool = False
    has_content: bool = False
    has_scope: bool = False
    ids: set[str] = field(default_factory=set)
    awaited: set[str] = field(default_factory=set)  # the parents that have yet to come

    @property
    def due(self) -> int:
        """A root may have started work that outlasts it, and that work must not go without the root's scope."""
        if not self.has_content:
            return self.first + LONGEST if self.has_scope else min(self.latest + WITHOUT_A_ROOT, self.first + LONGEST)
        wait = AFTER_THE_ROOT if self.has_root and not self.awaited else WITHOUT_A_ROOT
        return min(self.latest + wait, self.first + LONGEST)

    def take(self, row: Row, spans: list[Span]) -> None:
        self.latest, self.size = max(self.latest, row.timestamp), self.size + len(row.value or b"")
        if self.size > LARGEST:
            return
        self.offsets.append(row.offset)
        for span in spans:
            self.has_root |= span.parent_id is None
            self.has_content |= span.has_content
            self.has_scope |= span.scope is not None
            self.ids.add(span.id)
            self.awaited.discard(span.id)
            if span.parent_id and span.parent_id not in self.ids:
                self.awaited.add(span.parent_id)


@dataclass
class _Partition:
    position: int
    steady_since: int  # when it was taken over, or Kafka came back
    open: dict[str, _Trace] = field(default_factory=dict)  # oldest first
    closed: dict[str, tuple[int, int]] = field(default_factory=dict)  # the time and offset of each mark, oldest first

    def take(self, row: Row) -> None:
        record = read_spans(row.value or b"")
        if isinstance(record, Closed):
            self.open.pop(record.trace_id, None)
            self.closed.setdefault(record.trace_id, (row.timestamp, row.offset))
        elif record.trace_id not in self.closed:
            self.open.setdefault(record.trace_id, _Trace(row.timestamp)).take(row, record.spans)

    def due(self, now: int) -> dict[str, _Trace]:
        """None at first: exporters that found no worker, or no Kafka, are still sending again."""
        found, size, surplus = dict[str, _Trace](), 0, len(self.open) - MOST_OPEN
        is_steady = now >= self.steady_since + AFTER_THE_ROOT
        for number, (trace_id, trace) in enumerate(self.open.items() if is_steady else ()):
            if size < _BYTES_AT_ONCE and (trace.due <= now or number < surplus):
                found[trace_id], size = trace, size + trace.size
        return found

    def needed_from(self, now: int) -> int:
        """A mark is kept for a while, to know its trace's late spans by."""
        for trace_id in [name for name, (time, _) in self.closed.items() if time + WITHOUT_A_ROOT <= now]:
            del self.closed[trace_id]
        oldest = [trace.offsets[0] for trace in islice(self.open.values(), 1)]
        return min([self.position, *oldest, *(offset for _, offset in islice(self.closed.values(), 1))])


class Assembly(Part):
    def __init__(self, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._partitions: dict[int, _Partition] = {}
        self._asking_since: int | None = None  # with no answer from Kafka

    async def run(self, owned: frozenset[int]) -> bool:
        """One round on the partitions that go with `owned`, which are the ledger's. Says if it closed a trace."""
        asking_since = self._asking_since = self._asking_since or self._log.now()
        spans = {p: span for p, span in (await self._log.spans(SPANS)).items() if p % self._log.partitions in owned}
        now, closed_any, self._asking_since = self._log.now(), False, None
        if now - asking_since >= _OUTAGE:
            for partition in self._partitions.values():
                partition.steady_since = now
        self._partitions = {p: self._partitions.get(p) or _Partition(span.start, now) for p, span in spans.items()}
        for number, partition in self._partitions.items():
            async for rows in self._log.scan(SPANS, number, range(partition.position, spans[number].stop)):
                for row in rows:
                    partition.take(row)
                    partition.position = row.offset + 1
            if due := partition.due(now):
                await self._close(number, due)
                partition.open = {name: trace for name, trace in partition.open.items() if name not in due}
                closed_any = True
            elif (needed := partition.needed_from(now)) > spans[number].start:
                await self._log.trim(SPANS, {number: needed})
        return closed_any

    async def _close(self, partition: int, due: dict[str, _Trace]) -> None:
        wanted = {name: trace.offsets for name, trace in due.items() if trace.has_content}
        for name in (name for name in wanted if due[name].size > LARGEST):
            logger.warning("The trace %s is left out, because it holds over %d MB.", name, LARGEST >> 20)
            wanted[name] = []
        found = await self._log.reread(SPANS, partition, [at for offsets in wanted.values() for at in offsets])
        # If a record is gone, another worker has closed its trace.
        whole = [found[at][1] or b"" for offsets in wanted.values() if found.keys() >= {*offsets} for at in offsets]
        if tasks := await asyncio.to_thread(_tasks, whole):
            await self._log.publish(TASK_COMPLETED, tasks)  # one that is not valid becomes a dead letter
        if wanted:
            await self._log.publish(SPANS, [(name, encode(Closed(name))) for name in wanted])


def _tasks(records: list[bytes]) -> list[tuple[str, bytes]]:
    traces = defaultdict[str, list[Span]](list)
    for record in map(read_spans, records):
        if isinstance(record, Spans):
            traces[record.trace_id] += record.spans
    tasks = (task for spans in traces.values() for task in tasks_of(spans))
    return [(task["agentId"], encode(task)[:MAX_RECORD_BYTES]) for task in tasks]  # intake refuses it by its size
