"""What a replay stages for an agent, and what the agent remembers of it."""

from vitto.schemas.content import Text, Vector
from vitto.schemas.erasure import Trace
from vitto.schemas.items import Item, Status
from vitto.schemas.policy import PolicyChanges
from vitto.schemas.records import Value

REPLAYS, STAGED, UNDO = "replays", "staged changes", "undoing changes"
"""Collections of documents."""

OPEN = "open"
"""The label of a replay that has work left."""


class Change(Value, frozen=True):
    """An item as it should be. One that is to be served, or reviewed, brings its content."""

    item: Item
    was: Status | None  # None if it was not live
    text: Text | None = None
    vector: Vector | None = None
    trace: Trace | None = None  # of the event that a new item comes from


class Difference(Value, frozen=True):
    """Each item counts once: one that goes from being served to review is not also removed."""

    added: int = 0
    removed: int = 0
    review: int = 0


class Switched(Value, frozen=True):
    """The last replay that changed an agent."""

    replay_id: str = ""
    difference: Difference = Difference()
    policy_before: PolicyChanges = {}
    policy_after: PolicyChanges = {}
    serial: int = 0  # of the first item after it
    rolled_back: bool = False
