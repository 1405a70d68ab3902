"""Kafka, as the operations and the jobs see it."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from vitto.operations.precedence import Precedence
from vitto.schemas.commands import Command


class Receipt(NamedTuple):
    """An agent's events in one input partition are in effect once its ledger has read that far."""

    agent_id: str
    source: str
    end: int


class Row(Protocol):
    """A record of a topic."""

    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...


class Log(Protocol):
    """Each call may raise `UnavailableError`."""

    partitions: int
    precedence: Precedence

    def now(self) -> int: ...

    def partition(self, agent_id: str) -> int: ...

    async def publish(self, topic: str, events: Sequence[tuple[str, bytes]]) -> list[Receipt]:
        """Appends each agent's events to a topic."""

    async def submit(self, *commands: Command) -> None:
        """Returns once these commands, all for one agent, are decided and their commits folded here."""

    async def broadcast(self, command: Command) -> None:
        """Like `submit`, to every partition."""

    async def spans(self, topic: str) -> dict[int, range]:
        """The offsets that each partition holds now."""

    def scan(self, topic: str, partition: int, span: range) -> AsyncIterator[Sequence[Row]]:
        """The committed records, a few at a time."""

    async def trim(self, topic: str, below: Mapping[int, int]) -> None:
        """Deletes the records below an offset of each partition."""

    def held(self) -> AbstractAsyncContextManager[object]:
        """Nothing is folded within the block."""

    def post(self, command: Command) -> None:
        """Sends a command soon, and before any events that are published here later. A kill may lose it."""

    async def reread(self, topic: str, partition: int, offsets: Sequence[int]) -> dict[int, tuple[int, bytes | None]]:
        """The time and value of each record of an input topic that is still there."""

    async def catch_up(self) -> None:
        """Returns once all that the ledger held at the call is folded."""

    async def until(self, condition: Callable[[], bool]) -> None:
        """Returns once the fold has made the condition true."""

    async def lag(self) -> int:
        """How much committed input is not yet folded. It catches up too."""
