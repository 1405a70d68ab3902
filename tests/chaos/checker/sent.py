"""What the producers and the callers had acknowledged, and what the contract makes of it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

TASKS, OUTCOMES = "task.completed", "outcome.reported"

DEFAULT_POLICY = {
    "acceptScore": 7,
    "reviewScore": 5,
    "perHour": 10,
    "perDay": 50,
    "poolSize": 1500,
    "reviewQueueSize": 200,
    "maxSelfLearnedShare": 0.3,
    "maxTopicShare": 0.2,
    "starterAllowance": 10,
}


class Record(NamedTuple):
    topic: str
    partition: int
    offset: int
    value: dict | bytes | None  # only a dict is readable
    time: float = 0  # when the broker had it, in seconds

    @property
    def position(self):
        return self.topic, self.partition, self.offset

    @property
    def readable(self):
        return isinstance(self.value, dict)

    @property
    def task(self):
        """The task that it is about."""
        return self.value["agentId"], self.value.get("scope"), self.value["taskId"]

    @property
    def identity(self):
        if self.topic == TASKS:
            return TASKS, self.task, self.value.get("status", "completed")
        return OUTCOMES, self.task, self.value["success"], self.value.get("score"), self.value["time"]

    @property
    def completes_task(self):
        return self.readable and self.identity == (TASKS, self.task, "completed")


@dataclass
class Sent:
    committed: list[Record] = field(default_factory=list)
    aborted: list[Record] = field(default_factory=list)
    policies: dict[str, dict] = field(default_factory=dict)
    lessons: list[tuple[dict, str | None]] = field(default_factory=list)  # with the item's id, if confirmed
    errors: list[str] = field(default_factory=list)  # the replies that were neither a success nor a 503

    def policy(self, agent):
        return DEFAULT_POLICY | self.policies.get(agent, {})

    def events(self):
        """Each identity's first record. Copies in different partitions are equal, so any of those is first."""
        first = {}
        for record in self.committed:
            if record.readable:
                held = first.setdefault(record.identity, record)
                if record.partition == held.partition and record.offset < held.offset:
                    first[record.identity] = record
        return first

    def counts(self):
        readable, distinct = sum(record.readable for record in self.committed), len(self.events())
        return {"received": distinct, "repeated": readable - distinct, "invalid": len(self.committed) - readable}

    def tasks(self):
        """Each completed task's first payload, with the outcome that holds in the end."""
        events = self.events().values()
        tasks = {record.task: record.value for record in events if record.completes_task}
        for report in sorted((r for r in events if r.topic == OUTCOMES), key=lambda r: r.value["time"]):
            if (task := tasks.get(report.task)) and report.value["time"] >= task["time"]:
                tasks[report.task] = task | {"outcome": report.value}
        return tasks

    def aborted_tasks(self):
        """Those that no committed record is about."""
        return {r.task for r in self.aborted if r.topic == TASKS} - {r.task for r in self.committed if r.readable}


def family(payload):
    """Equal for twins: the same words, for the same agent and scope."""
    return payload["agentId"], payload.get("scope"), *re.findall(r"\w+", payload["prompt"].lower())


def verdict(success, score, policy):
    """One of "accept", "review", "wait" and "refuse"."""
    if success is False or (score is not None and score < policy["reviewScore"]):
        return "refuse"
    if score is None:
        return "accept" if success else "wait"
    return "accept" if score >= policy["acceptScore"] else "review"
