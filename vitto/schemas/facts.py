"""What the ledger records. Facts hold ids, keyed hashes and numbers, and no task's text."""

from vitto.schemas.items import Item, Origin, Outcome, Refusal, Status
from vitto.schemas.policy import Overrides
from vitto.schemas.records import Value


class _Fact(Value, frozen=True, tag=True):
    pass


class EventReceived(_Fact, frozen=True):
    """Any event but a task's completed attempt, for which there is `TaskReceived`."""

    identity: str
    topic: str
    partition: int
    offset: int
    success: bool | None = None  # of an attempt that broke off; it counts, but decides no fate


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


class OutcomeRecorded(_Fact, frozen=True):
    key: str
    outcome: Outcome


class TextRequested(_Fact, frozen=True):
    """A late outcome made a task worth a second look, so its text is to be fetched again."""

    key: str


class ItemAdded(_Fact, frozen=True):
    """It replaces any item with the same id."""

    item: Item


class ItemMoved(_Fact, frozen=True):
    id: str
    status: Status
    reason: Refusal | None = None
    vector: str | None = None


class ItemRescored(_Fact, frozen=True):
    id: str
    verified: bool
    score: float | None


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


TaskFact = TaskReceived | TaskSettled | OutcomeRecorded | TextRequested
ItemFact = ItemAdded | ItemMoved | ItemRescored
Fact = EventReceived | RecordRefused | TaskFact | ItemFact | PlaceTaken | PoolTurned | ScopeSeen | AgentConfigured
