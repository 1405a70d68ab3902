"""What the producers and the callers had acknowledged, and what the contract makes of it."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

TASKS, OUTCOMES, DECISIONS, SKILLS = "task.completed", "outcome.reported", "decision.created", "skill.extracted"
INPUTS = TASKS, OUTCOMES, DECISIONS, SKILLS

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
    "decisionConfidence": 0.9,
}
REPLAYED = {"acceptScore": 8}
"""What each replay changes of its agent's policy."""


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
        """The task or the decision that it is about."""
        return task_of(self.value)

    @property
    def identity(self):
        if self.topic == TASKS:
            return TASKS, self.task, self.value.get("status", "completed")
        return self.topic, self.task if self.topic == DECISIONS else json.dumps(self.value, sort_keys=True)

    @property
    def completes_task(self):
        return self.readable and self.topic == TASKS and self.identity == (TASKS, self.task, "completed")


class Review(NamedTuple):
    agent: str
    item_id: str
    decision: str


@dataclass
class Sent:
    committed: list[Record] = field(default_factory=list)
    aborted: list[Record] = field(default_factory=list)
    overruled: int = 0  # the records whose transaction the broker ended otherwise than it was asked to
    posted: dict[tuple, dict] = field(default_factory=dict)  # the tasks that came over HTTP
    traced: dict[tuple, dict] = field(default_factory=dict)  # and those that came as spans
    configured: dict[str, dict] = field(default_factory=dict)
    lessons: list[list] = field(default_factory=list)  # each with its item's id, if it was confirmed
    contexts: int = 0
    reviews: dict[str, Review] = field(default_factory=dict)  # each attempt, by its reviewer's name
    confirmed_reviews: set[str] = field(default_factory=set)
    replay_attempts: Counter = field(default_factory=Counter)  # this and the next are by agent
    replays: dict[str, dict] = field(default_factory=dict)  # as each ended
    erased: set[str] = field(default_factory=set)  # the marks
    deleted: set[str] = field(default_factory=set)  # the agents
    disk_was_full_at: float = 0  # by the monotonic clock
    leaks: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # the replies that were neither a success nor a 503

    def take_the_brokers_word(self, written, committed):
        """Sorts the records by the positions that the broker has `written`, and of those has `committed`.

        A marker names a producer and its epoch, and no transaction. So one that is repeated after a fault can end
        that producer's next transaction. A record that the broker has lost stays as it was acknowledged.
        """
        meant, records = {record.position for record in self.committed}, self.committed + self.aborted
        counting = committed | (meant - written)
        self.committed = [record for record in records if record.position in counting]
        self.aborted = [record for record in records if record.position not in counting]
        self.overruled = len(meant ^ {record.position for record in self.committed})

    def policy(self, agent, replayed=False):
        own = self.configured.get(agent, {}).get("policy", {})
        return DEFAULT_POLICY | own | (REPLAYED if replayed and agent in self.replays else {})

    def is_erased(self, payload):
        return not self.erased.isdisjoint(marks(json.dumps(payload)))

    def rejected(self):
        """The items that a reviewer has asked to reject."""
        return {review.item_id for review in self.reviews.values() if review.decision == "reject"}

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
        return self._with_outcomes(lambda record: record.completes_task)

    def decisions(self):
        return self._with_outcomes(lambda record: record.topic == DECISIONS)

    def _with_outcomes(self, is_wanted):
        events = self.events().values()
        tasks = {record.task: record.value for record in events if is_wanted(record)}
        for report in sorted((r for r in events if r.topic == OUTCOMES), key=lambda r: r.value["time"]):
            if (task := tasks.get(report.task)) and report.value["time"] >= task["time"]:
                tasks[report.task] = task | {"outcome": report.value}
        return tasks

    def aborted_tasks(self):
        """Those that no committed record is about."""
        return {r.task for r in self.aborted if r.topic == TASKS} - {r.task for r in self.committed if r.completes_task}


def task_of(payload):
    return payload["agentId"], payload.get("scope"), payload.get("taskId") or payload["decisionId"]


def mark(serial):
    """A word that stands only in the texts of one erasure."""
    return f"zq{serial}qz"


def marks(text):
    return set(re.findall(r"zq\d+qz", text))


def worth(text):
    """The score that the scripted judge gives."""
    stated = re.search(r"worth (\d+)", text)
    return int(stated[1]) if stated else 9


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
