"""Topics as lists. Intake, the curator and the fold run the moment that something is written."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from vitto.agents.decisions import Answers, Decided, Partition, decide
from vitto.formats import events
from vitto.operations import Receipt
from vitto.operations.limits import Limits
from vitto.operations.precedence import Precedence
from vitto.plugins.answers import Call
from vitto.plugins.registry import Registry, deliver
from vitto.projections.folder import Projections
from vitto.schemas.commands import Command, Entry, read_entry, write_command
from vitto.schemas.events import EVENT_TYPES
from vitto.schemas.inbox import Arrivals, DeadLetter
from vitto.schemas.keys import Keyring
from vitto.schemas.ledger import CONTENT, LEDGER, ledger_records, read_ledger
from vitto.schemas.records import pack


class _Row(NamedTuple):
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None


class MemoryLog:
    """Implements `operations.Log` with one partition. Records are encoded and decoded as on Kafka."""

    partitions = 1
    plugins: Registry
    limits: Limits
    work: Callable[[], Awaitable[None]]  # does what would run in the background

    def __init__(self, projections: Projections, keys: Keyring, time: int) -> None:
        self.time = time
        self.topics = defaultdict[str, list[tuple[int, bytes | None]]](list)
        self.content: list[tuple[bytes, bytes | None]] = []
        self.ledger: list[bytes] = []
        self.dead_letters: list[DeadLetter] = []
        self.firsts: dict[str, int] = {}  # of the topics that have dropped records
        self.posted: list[Command] = []
        self.projections, self.precedence = projections, Precedence()
        self._keys, self._deciding = keys, asyncio.Lock()

    def now(self) -> int:
        return self.time

    def partition(self, agent_id: str) -> int:
        return 0

    async def publish(self, topic: str, events: Sequence[tuple[str, bytes]]) -> list[Receipt]:
        await self.append(topic, [raw for _, raw in events])
        return []

    async def append(self, topic: str, records: Sequence[bytes]) -> None:
        """As a producer does: straight onto an input topic, where all of `records` make one batch."""
        if topic not in EVENT_TYPES:
            self.topics[topic] += [(self.time, raw) for raw in records]
        elif records:
            await self._curate([self.intake(topic, records)])

    def intake(self, topic: str, records: Sequence[bytes]) -> Arrivals:
        """Appends to an input topic, and returns the inbox entry, which is not yet decided."""
        start = len(self.topics[topic])
        self.topics[topic] += [(self.time, raw) for raw in records]
        admit = self.limits.admit_event
        arrivals = [
            events.read(self._keys, topic, 0, at, self.time, raw, admit) for at, raw in enumerate(records, start)
        ]
        return Arrivals(topic, 0, arrivals)

    async def submit(self, *commands: Command) -> None:
        await self._curate([read_entry(write_command(command)) for command in commands])

    async def broadcast(self, command: Command) -> None:
        await self.submit(command)

    async def spans(self, topic: str) -> dict[int, range]:
        end = {LEDGER: len(self.ledger), CONTENT: len(self.content)}.get(topic, len(self.topics[topic]))
        return {0: range(self.firsts.get(topic, 0), end)}

    async def scan(self, topic: str, partition: int, span: range) -> AsyncIterator[Sequence[_Row]]:
        if topic == LEDGER:
            yield [_Row(at, 0, None, self.ledger[at]) for at in span]
        elif topic == CONTENT:
            yield [_Row(at, 0, *self.content[at]) for at in span]
        else:
            yield [_Row(at, self.topics[topic][at][0], None, self.topics[topic][at][1]) for at in span]

    async def trim(self, topic: str, below: Mapping[int, int]) -> None:
        self.firsts[topic] = below[0]

    def held(self) -> asyncio.Lock:
        return self._deciding

    def post(self, command: Command) -> None:
        self.posted.append(command)

    async def flush(self) -> None:
        posted, self.posted = self.posted, []
        if posted:
            await self.submit(*posted)

    async def reread(self, topic: str, partition: int, offsets: Sequence[int]) -> dict[int, tuple[int, bytes | None]]:
        return {offset: self.topics[topic][offset] for offset in offsets if offset >= self.firsts.get(topic, 0)}

    async def catch_up(self) -> None:
        fold, head = self.projections.fold, self.projections.state.head(0)
        fold.content(0, self.content[head.content_position :], len(self.content))
        for offset in range(head.ledger_position, len(self.ledger)):
            fold.ledger(0, offset, read_ledger(self.ledger[offset]))

    async def until(self, condition: Callable[[], bool]) -> None:
        if not condition():
            await self.work()
        if not condition():
            raise TimeoutError("nothing else runs in the background, so this would wait for ever")

    async def lag(self) -> int:
        return 0

    async def decide(self, entries: Sequence[Entry]) -> Decided:
        state = self.projections.state
        stored = [read_entry(pack(entry)) for entry in entries]
        decided = await decide(
            state,
            self._keys,
            self._ask,
            Partition(0, self.partition),
            stored,
            state.head(0).covered + len(stored),
            self.time,
        )
        assert decided is not None  # there is no rival
        return decided

    async def commit(self, decided: Decided) -> None:
        self.dead_letters += decided.dead_letters
        self.content += decided.content
        self.ledger += ledger_records(decided.commit)
        await self.catch_up()

    async def _curate(self, entries: Sequence[Entry]) -> None:
        async with self._deciding:
            await self.commit(await self.decide(entries))

    async def _ask(self, calls: Sequence[Call]) -> Answers:
        runners = self.plugins.runners
        return dict(zip(runners, await asyncio.gather(*(deliver(r, calls) for r in runners.values())), strict=True))
