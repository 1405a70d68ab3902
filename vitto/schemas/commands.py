"""What people, plugins and jobs ask of the curator. The rules check each against the state when it is decided."""

from typing import ClassVar, Literal

import msgspec

from vitto.errors import FormatError, InvalidError
from vitto.schemas.content import Text, Vector
from vitto.schemas.costs import Outage
from vitto.schemas.erasure import Erasure, Trace
from vitto.schemas.inbox import NO_AGENT, Arrivals, Decision, Skill, Task
from vitto.schemas.items import Kind, Refusal, Relation, Serving
from vitto.schemas.policy import PolicyChanges
from vitto.schemas.records import Reader, Record, Value, bounded, encode, pack
from vitto.schemas.replay import Change
from vitto.schemas.spans import SpanCounts


class Resent(Record, frozen=True):
    """A dead letter's event, read again, for the plugin that failed on it."""

    letter_id: str
    plugin: str
    decisive: bool
    event: Task | Decision | Skill

    @property
    def agent_id(self) -> str:
        return self.event.agent_id


class Teach(Record, frozen=True):
    agent_id: str
    item_id: str
    text: Text
    digest: str
    vector: Vector
    scope: str | None
    topic: str | None
    kind: Kind
    series: str | None = None  # stands for the instruction that an example was drawn from
    cluster: str | None = None
    imported: bool = False
    twins: tuple[str, ...] = ()  # of an import, as in `Contest`
    subject: str | None = None


class Contest(Record, frozen=True):
    """A taught item has these near twins, which say something else."""

    agent_id: str
    item_id: str
    twins: tuple[str, ...]


class Reconcile(Record, frozen=True):
    """What was found of an item and an older twin of it."""

    agent_id: str
    item_id: str
    older_id: str
    relation: Relation


class Review(Record, frozen=True):
    """A person's decision, with the text and its digest if they have edited it."""

    agent_id: str
    item_id: str
    approve: bool
    reviewer: str
    edit: tuple[Text, str] | None = None
    vector: Vector | None = None
    cluster: str | None = None


class Undo(Record, frozen=True):
    """Takes back the ruling of `time`. With a `revision`, it holds only while no twin can have been admitted."""

    agent_id: str
    item_id: str
    time: int
    reviewer: str
    origin: str  # the task or the decision whose outcome may have changed since
    revision: int | None = None


class Served(Record, frozen=True):
    agent_id: str
    key: str
    serving: Serving


class Completion(Value, frozen=True):
    """A correction, together with what its task says."""

    text: Text
    digest: str
    vector: Vector
    cluster: str | None
    task_id: str | None
    topic: str | None


class Corrected(Record, frozen=True):
    agent_id: str
    item_id: str
    key: str  # of its task
    result: Completion | Refusal


class Generalise(Record, frozen=True):
    """Proposes a pattern. With no text, the pattern is there, and cites these tasks too."""

    agent_id: str
    item_id: str
    cites: tuple[str, ...]
    text: Text | None = None
    scope: str | None = None
    tags: tuple[str, ...] = ()
    is_twin: bool = False
    drawn_from: tuple[str, ...] = ()


class IndexQuestions(Record, frozen=True):
    agent_id: str
    item_id: str
    questions: list[str]


class File(Record, frozen=True):
    agent_id: str
    id: str
    collection: str
    document: str
    scope: str | None
    label: str | None = None
    names: tuple[str | None, ...] = ()  # those of a `Trace`, which it is erased by


class Unfile(Record, frozen=True):
    agent_id: str
    id: str


class Announce(Record, frozen=True):
    agent_id: str
    name: str
    document: str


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
    objection: Refusal | None = None  # all but `plugin-error` end it
    follow_ups: tuple[str, ...] = ()
    cluster: str | None = None
    offered: bool = False  # this and the next are as in `Trial`
    replaces: str | None = None
    neighbour: tuple[str, float] | None = None


class Screened(Record, frozen=True):
    """Statements have been embedded, and shown to the admission hooks."""

    agent_id: str
    findings: list[Finding]


class Examined(Record, frozen=True):
    """Holds only while the admitted items and the policy are those of `revision`."""

    agent_id: str
    revision: int
    findings: list[Finding]


class Weighed(Record, frozen=True):
    agent_id: str
    serial: int
    whole: bool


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


class Validate(Record, frozen=True):
    """Applies the gate to an admitted example. With no verdict, it goes by what is on record."""

    agent_id: str
    item_id: str
    verdict: Judged | None


class MarkValidated(Record, frozen=True):
    agent_id: str
    item_ids: list[str]
    validated: bool


class LendPlaces(Record, frozen=True):
    agent_id: str
    lend: bool


class MarkTrained(Record, frozen=True):
    agent_id: str


class AskFollowUp(Record, frozen=True):
    agent_id: str
    item_id: str
    plugin: str


ChoreResult = Literal["done", "call-failed", "held-up", "lacked-budget"]


class ChoreTried(Record, frozen=True):
    """A plugin's follow-up on an item or, with no item, its part in the daily round."""

    agent_id: str
    plugin: str
    item_id: str | None
    result: ChoreResult


class EndRound(Record, frozen=True):
    """Consolidation is done. These plugins' `on_new_day` is now due."""

    agent_id: str
    serial: int
    plugins: list[str]


class Misjudged(Record, frozen=True):
    """The try that came after `tries` others gave no score."""

    agent_id: str
    item_id: str
    tries: int
    kind: Literal["bad-reply", "error", "outage"]


class CountSpans(Record, frozen=True):
    agent_id: ClassVar[str] = NO_AGENT
    counts: SpanCounts


class Erase(Record, frozen=True):
    """Every partition gets it."""

    agent_id: ClassVar[str] = NO_AGENT
    erasure: Erasure


class Seal(Record, frozen=True):
    """Asks for nothing. It lets Kafka start a new segment, so that the last can be deleted."""

    agent_id: ClassVar[str] = NO_AGENT


class RecordVerdict(Record, frozen=True):
    agent_id: str
    verdict: Judged
    digest: str
    subject: str | None
    trace: Trace | None


class Stage(Record, frozen=True):
    """`run` is one try at a replay."""

    agent_id: str
    run: str
    change: Change


class Switch(Record, frozen=True):
    """Makes the changes of `run` or, with none, undoes those of the replay. It holds only at `revision`."""

    agent_id: str
    replay_id: str
    revision: int
    twins: tuple[str, ...]  # of what has been admitted meanwhile, and so to be left out
    run: str | None = None
    policy: PolicyChanges = {}
    scoped: bool = True  # whether the changes allow for the agent having tenants
    basis: str = ""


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


_FromPeople = Teach | Contest | Configure | Review | Undo | MarkValidated | Resent | Unfile
_FromPlugins = Reconcile | Generalise | IndexQuestions | File | Announce | Validate | LendPlaces | MarkTrained
_FromJobs = Examined | Screened | Fetched | Tidy | Judged | Misjudged | AskFollowUp | ChoreTried | EndRound
_FromReplays = RecordVerdict | Stage | Switch
Command = (
    _FromPeople
    | _FromPlugins
    | _FromJobs
    | _FromReplays
    | Erase
    | Seal
    | CountSpans
    | Weighed
    | Corrected
    | Served
    | Reserve
    | Settle
)
Entry = Arrivals | Command

read_entry = Reader[Entry](Entry, msgspec.msgpack)


def write_command(command: Command) -> bytes:
    """A record that the curator couldn't read would stop its partition, and a plugin may pass any value."""
    bounded([command], lambda one: encode(one[0]))  # its text must fit as JSON too, in the content topic
    raw = pack(command)
    try:
        read_entry(raw)
    except FormatError as error:
        raise InvalidError(f"{type(command).__name__} was given a value of the wrong type. {error}") from None
    return raw
