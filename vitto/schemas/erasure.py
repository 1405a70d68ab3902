"""What has been erased, and how to tell the events that it covers."""

import sys
from typing import Literal, NamedTuple

from vitto.schemas.events import TASK_COMPLETED
from vitto.schemas.inbox import Arrival, Decision, Report, Skill, Task
from vitto.schemas.items import TaskRecord
from vitto.schemas.records import Value


class Erasure(Value, frozen=True):
    """`name` is a subject's hash, a task's key or an item's id, or `agent_name`."""

    kind: Literal["subject", "item", "agent"]
    name: str
    time: int
    ends: dict[str, int]  # of each input partition, so that it reaches the events that are still on their way
    agent_id: str | None = None
    below: int = 0  # the partitions below this are those of archives that had been restored before it

    def covers(self, trace: Trace) -> bool:
        """A person or an agent may come back with new events."""
        is_older = self.kind == "subject" and trace.time < self.time
        is_archived = bool(trace.source) and int(trace.source.rpartition("/")[2]) < self.below
        return self.kind == "item" or is_older or is_archived or trace.offset < self.ends.get(trace.source, 0)


class Trace(NamedTuple):
    """The names that an event can be erased by, and where and when it came."""

    names: tuple[str | None, ...]
    source: str
    offset: int
    time: int = sys.maxsize


def source_name(topic: str, partition: int) -> str:
    return f"{topic}/{partition}"


def agent_name(agent_id: str | None) -> str | None:
    return agent_id and f"agent:{agent_id}"


def trace_of(topic: str, event: Arrival) -> Trace:
    names: tuple[str | None, ...]
    if isinstance(event, Task):
        names = event.key, event.subject, agent_name(event.agent_id)
    elif isinstance(event, Decision):
        names = event.identity, event.subject, agent_name(event.agent_id)
    elif isinstance(event, Skill):
        names = event.identity, None, agent_name(event.author)
    elif isinstance(event, Report):
        names = event.task_key, event.decision_key, agent_name(event.agent_id)
    else:
        names = event.about, event.subject, agent_name(event.author)
    return Trace(names, source_name(topic, event.partition), event.offset, event.time)


def trace_of_task(agent_id: str, key: str, task: TaskRecord) -> Trace:
    if (origin := task.known_origin) is None:
        return Trace((key, None, None), "", 0)
    names, source = (key, origin.subject, agent_name(agent_id)), source_name(TASK_COMPLETED, origin.partition)
    return Trace(names, source, origin.offset, sys.maxsize if origin.time is None else origin.time)
