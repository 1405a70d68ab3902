"""What the ledger records. Facts hold ids, keyed hashes and numbers, and no task's text."""

from typing import Literal

from vitto.schemas.costs import Grant, Outage
from vitto.schemas.items import (
    Attempt,
    Item,
    Judgement,
    Origin,
    Outcome,
    Reason,
    Refusal,
    Ruling,
    Serving,
    Status,
    Trial,
)
from vitto.schemas.policy import Overrides
from vitto.schemas.records import Value
from vitto.schemas.replay import Switched
from vitto.schemas.spans import SpanCounts


class _Fact(Value, frozen=True, tag=True):
    pass


class EventReceived(_Fact, frozen=True):
    """Any event but a task's completed attempt, for which there is `TaskReceived`."""

    identity: str
    topic: str
    partition: int
    offset: int
    success: bool | None = None  # of an attempt that broke off; it counts, but decides no fate
    erased: bool = False


class RecordRefused(_Fact, frozen=True):
    """A record could not be read, and became a dead letter."""

    identity: str


class TaskReceived(_Fact, frozen=True):
    key: str
    origin: Origin
    outcome: Outcome | None = None  # the one that holds, which may have come before the task
    reason: Refusal | None = None


class TaskSettled(_Fact, frozen=True):
    """A task's fate changed. With no reason, it is a candidate."""

    key: str
    reason: Refusal | None = None
    attempt: Attempt | None = None


class ContextServed(_Fact, frozen=True):
    """All that a task has been served so far."""

    key: str
    serving: Serving


class OutcomeRecorded(_Fact, frozen=True):
    key: str
    outcome: Outcome


class DecisionSettled(_Fact, frozen=True):
    """A decision's outcome. It is kept like a task's, and counts towards no success rate."""

    key: str
    outcome: Outcome


class TextRequested(_Fact, frozen=True):
    """A late outcome made a task worth a second look, so its text is to be fetched again."""

    key: str


class ItemAdded(_Fact, frozen=True):
    """It replaces any item with the same id."""

    item: Item


class ItemMoved(_Fact, frozen=True):
    """It also ends any trial, and any wait behind a twin."""

    id: str
    status: Status
    reason: Reason | None = None
    vector: str | None = None


class ItemRescored(_Fact, frozen=True):
    id: str
    verified: bool
    score: float | None


class TrialScheduled(_Fact, frozen=True):
    """A candidate goes to the judge, for the first time or again."""

    id: str
    trial: Trial
    vector: str | None = None


class ItemDeferred(_Fact, frozen=True):
    id: str
    behind: str


class ItemJudged(_Fact, frozen=True):
    id: str
    judgement: Judgement


class ItemAmended(_Fact, frozen=True):
    """The fields of `Item` that are given change."""

    id: str
    validated: bool | None = None
    approved: bool | None = None
    conflicts: tuple[str, ...] | None = None
    follow_ups: tuple[str, ...] | None = None
    setbacks: int | None = None
    questions: str | None = None
    cites: tuple[str, ...] | None = None
    tags: tuple[str, ...] | None = None
    cluster: str | None = None
    context: tuple[str, ...] | None = None
    awaits_task: bool | None = None
    subject: str | None = None
    neighbour: tuple[str, float] | None = None


class ItemRuled(_Fact, frozen=True):
    """A person is about to decide on a live item. The facts that follow carry it out."""

    id: str
    ruling: Ruling


class ItemOffered(_Fact, frozen=True):
    """A candidate that a cap held back went to review, which counts against the day's five."""


class PoolWeighed(_Fact, frozen=True):
    """No candidate below `serial` is clearly better than an example. `whole`: none is left to look at."""

    serial: int
    whole: bool


Phase = Literal["watching", "testing", "halted"]


class GuardMoved(_Fact, frozen=True):
    """It starts a new round. `rates` are the two success rates that led to it, the better first."""

    phase: Phase
    suspects: tuple[str, ...] = ()
    rates: tuple[float, float] | None = None


class PlacesLent(_Fact, frozen=True):
    """Train has opened this many places beyond the rates. They end with the hour, or with a loan of 0."""

    places: int


class AgentTrained(_Fact, frozen=True):
    pass


class RoundHeld(_Fact, frozen=True):
    """The daily round has seen the items below this serial."""

    serial: int


class DailyChoresSet(_Fact, frozen=True):
    """The plugins whose `on_new_day` is due, each with the number of its calls that have failed."""

    plugins: dict[str, int]


class ChoresPostponed(_Fact, frozen=True):
    plugin: str
    until: int


class DocumentFiled(_Fact, frozen=True):
    """It replaces any document with the same id. `content` names a note."""

    id: str
    collection: str
    content: str
    label: str | None = None
    scope: str | None = None
    names: tuple[str | None, ...] = ()  # what it is erased with, beside its agent: those of a `Trace`
    copy: str | None = None  # its key in `vitto.dead-letters`


class DocumentRemoved(_Fact, frozen=True):
    id: str


class Announced(_Fact, frozen=True):
    name: str
    content: str


class PlaceTaken(_Fact, frozen=True):
    """A candidate went through the gate, which counts against the hour and the day."""

    scope: str | None = None


class PoolTurned(_Fact, frozen=True):
    """A newcomer displaced a candidate, which counts against the hour's turnover."""


class ScopeSeen(_Fact, frozen=True):
    """The agent had its first scoped task."""


class AgentConfigured(_Fact, frozen=True):
    """All of the agent's settings. `notes` maps each descriptive field to its content key."""

    notes: dict[str, str]
    policy: Overrides
    self_learning: bool


class AgentDeleted(_Fact, frozen=True):
    """With all that it had. Its rates, and the identities of its events, stay."""


class AgentSwitched(_Fact, frozen=True):
    """`basis` stands for the rules, the lessons and the tasks that a replay chose by."""

    switched: Switched
    basis: str


class SpansCounted(_Fact, frozen=True):
    counts: SpanCounts


class VerdictRecorded(_Fact, frozen=True):
    """A replay has paid for it, whether or not the text becomes an item."""

    digest: str
    judgement: Judgement
    about: str
    subject: str | None


class Granted(_Fact, frozen=True):
    grant_id: str
    grant: Grant


class GrantRefused(_Fact, frozen=True):
    """The day has no room for this amount, the least that was refused so far."""

    amount: int


class GrantSettled(_Fact, frozen=True):
    grant_id: str
    granted_at: int
    cost: int
    outage: Outage | None = None


TaskFact = TaskReceived | TaskSettled | OutcomeRecorded | DecisionSettled | TextRequested | ContextServed
ItemChange = ItemMoved | ItemRescored | TrialScheduled | ItemDeferred | ItemJudged | ItemAmended | ItemRuled
ItemFact = ItemAdded | ItemChange
AgentFact = (
    PlaceTaken
    | PoolTurned
    | ScopeSeen
    | AgentConfigured
    | PlacesLent
    | AgentTrained
    | RoundHeld
    | DailyChoresSet
    | ChoresPostponed
    | ItemOffered
    | PoolWeighed
    | GuardMoved
    | AgentDeleted
    | AgentSwitched
    | SpansCounted
)
PaperFact = DocumentFiled | DocumentRemoved | Announced | VerdictRecorded
BudgetFact = Granted | GrantRefused | GrantSettled
Fact = EventReceived | RecordRefused | TaskFact | ItemFact | AgentFact | PaperFact | BudgetFact
