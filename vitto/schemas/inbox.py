"""What the curator reads: clean events from intake, people's commands, and the results of jobs."""

from typing import ClassVar, Literal

from vitto.schemas.content import Text, Vector
from vitto.schemas.costs import Outage
from vitto.schemas.items import Kind, Outcome
from vitto.schemas.policy import PolicyChanges
from vitto.schemas.records import Reader, Record, Value

NO_AGENT = ""
"""Stands for the agent of a skill that names none, of a record that could not be read, and of the budget."""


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
    skill_id: str
    name: str
    content: str
    description: str | None = None
    tags: tuple[str, ...] = ()
    scope: str | None = None


class Report(Received, frozen=True):
    """An outcome that came by itself."""

    outcome: Outcome
    task_key: str | None = None
    decision_id: str | None = None
    scope: str | None = None


class DeadLetter(Value, frozen=True, omit_defaults=False):
    """A record of `vitto.dead-letters`. `record` is scrubbed, and shortened if it is long."""

    topic: str
    partition: int
    offset: int
    plugin: str | None
    error: str
    record: str


class Unreadable(Received, frozen=True):
    letter: DeadLetter


Arrival = Task | Decision | Skill | Report | Unreadable


class Arrivals(Record, frozen=True):
    """One inbox partition's share of a batch from one input partition."""

    topic: str
    partition: int
    events: list[Arrival]


class Teach(Record, frozen=True):
    agent_id: str
    item_id: str
    text: Text
    digest: str
    vector: Vector
    scope: str | None
    topic: str | None
    kind: Kind


class Configure(Record, frozen=True):
    agent_id: str
    notes: dict[str, str | list[str] | None]
    policy: PolicyChanges
    self_learning: bool | None


class Finding(Value, frozen=True):
    """A candidate's vector and the items that it would duplicate. No vector: its text is gone."""

    item_id: str
    vector: Vector | None
    twins: tuple[str, ...] = ()


class Examined(Record, frozen=True):
    """Holds only while the admitted items and the policy are those of `revision`."""

    agent_id: str
    revision: int
    findings: list[Finding]


class Fetched(Record, frozen=True):
    """A task read again from its topic. No task: the topic no longer has it."""

    agent_id: str
    key: str
    task: Task | None


class Tidy(Record, frozen=True):
    """Asks for nothing but the upkeep that follows every decision."""

    agent_id: str


class Judged(Record, frozen=True):
    agent_id: str
    item_id: str
    score: float
    reason: str
    model: str
    rubric: int
    cost: int


class Misjudged(Record, frozen=True):
    """The try that came after `tries` others gave no score."""

    agent_id: str
    item_id: str
    tries: int
    kind: Literal["bad-reply", "error", "outage"]


class Reserve(Record, frozen=True):
    """Asks for a grant, unless the day's spending would then pass `ceiling`."""

    agent_id: ClassVar[str] = NO_AGENT
    grant_id: str
    model: str
    amount: int
    ceiling: int
    lasts: int


class Settle(Record, frozen=True):
    agent_id: ClassVar[str] = NO_AGENT
    grant_id: str
    granted_at: int
    cost: int
    outage: Outage | None = None


Command = Teach | Configure | Examined | Fetched | Tidy | Judged | Misjudged | Reserve | Settle
Entry = Arrivals | Command

read_entry = Reader[Entry](Entry)
