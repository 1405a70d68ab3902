"""Clean events, as intake writes them to the inbox."""

from vitto.schemas.content import Text
from vitto.schemas.events import DECISION_CREATED, SKILL_EXTRACTED, TASK_COMPLETED
from vitto.schemas.items import Outcome
from vitto.schemas.records import Record, Value

NO_AGENT = ""
"""Holds what is no one agent's: the skills, the records that could not be read, and the budget."""


class Received(Value, frozen=True, tag=True, tag_field="event"):
    """A validated and scrubbed event. Times are epoch milliseconds; a subject is a keyed hash."""

    identity: str
    agent_id: str
    partition: int
    offset: int
    time: int


class Task(Received, frozen=True):
    key: str  # the same for every attempt at the task
    task_id: str
    text: Text
    digest: str
    status: str = "completed"
    type: str | None = None
    duration_ms: float | None = None
    topic: str | None = None
    scope: str | None = None
    subject: str | None = None
    outcome: Outcome | None = None

    @property
    def prompt(self) -> str:
        return self.text.prompt

    @property
    def output(self) -> str:
        return self.text.output


class Decision(Received, frozen=True):
    decision_id: str
    question: str
    chosen: str
    reasoning: str | None = None
    options: tuple[str, ...] = ()
    confidence: float | None = None
    tags: tuple[str, ...] = ()
    scope: str | None = None
    subject: str | None = None


class Skill(Received, frozen=True):
    """`agent_id` is `NO_AGENT`, since any agent may bring the next version. `author` is the event's `agentId`."""

    series: str  # the same for every version
    author: str | None
    skill_id: str
    name: str
    content: str
    description: str | None = None
    tags: tuple[str, ...] = ()
    scope: str | None = None


_TOPICS = {Task: TASK_COMPLETED, Decision: DECISION_CREATED, Skill: SKILL_EXTRACTED}


def topic_of(event: Task | Decision | Skill) -> str:
    return _TOPICS[type(event)]


class Report(Received, frozen=True):
    """An outcome that came by itself."""

    outcome: Outcome
    task_key: str | None = None
    decision_key: str | None = None
    scope: str | None = None
    correction: str | None = None


class DeadLetter(Value, frozen=True, omit_defaults=False):
    """A record of `vitto.dead-letters`. `record` is scrubbed, and shortened if it is long."""

    topic: str
    partition: int
    offset: int
    plugin: str | None
    error: str
    record: str

    @property
    def key(self) -> str:
        """A fault can make the curator write a letter twice, and an erasure writes over it."""
        return f"{self.topic}/{self.partition}/{self.offset}/{self.plugin or ''}"

    @classmethod
    def erased(cls, key: str) -> DeadLetter:
        topic, partition, offset, plugin = key.split("/")
        return cls(topic, int(partition), int(offset), plugin or None, "It has been erased.", "")


DEAD_LETTERS = "dead-letters"
"""The collection of documents that holds the open letters."""


class OpenLetter(Value, frozen=True):
    """`decisive`: no plugin ahead of this one had made a proposal, so its own would have held."""

    letter: DeadLetter
    identity: str
    decisive: bool = False


class Unreadable(Received, frozen=True):
    """Whose it is, as far as that can be made out."""

    letter: DeadLetter
    about: str | None = None
    subject: str | None = None
    author: str | None = None


Arrival = Task | Decision | Skill | Report | Unreadable


class Arrivals(Record, frozen=True):
    """One inbox partition's share of a batch from one input partition."""

    topic: str
    partition: int
    events: list[Arrival]
