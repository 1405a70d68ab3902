"""The inbox's only consumer, and the ledger's only writer."""

from bisect import bisect_left
from collections.abc import AsyncIterable, Awaitable, Callable, Sequence
from functools import partial
from math import inf

from vitto.agents.decisions import Answers, AskPlugins, Partition, at_once, decide
from vitto.plugins.answers import Call
from vitto.projections.state import State
from vitto.schemas.commands import read_entry
from vitto.schemas.keys import Keyring
from vitto.streams.kafka import KafkaLog
from vitto.streams.overrides import Batch

_FEW_EVENTS = 400
"""A request may have to wait for a commit's fold, which can't be cut short. Larger commits cost less for each event."""


async def curator(batches: AsyncIterable[Batch], log: KafkaLog, state: State, keys: Keyring, ask: AskPlugins) -> None:
    """A batch is done when the ledger covers it, be that by our commit or by a rival's."""
    async for batch in batches:
        pause = partial(log.precedence.give_way, sum(len(record.value) for record in batch.records))
        partition, offsets = Partition(batch.partition, log.partition), [record.offset for record in batch.records]
        await pause()
        entries, asking = [read_entry(record.value) for record in batch.records], partial(_ask_between, pause, ask)
        while (covered := state.head(batch.partition).covered) < batch.end:
            first = bisect_left(offsets, covered)
            stop = first + at_once(entries[first:], _FEW_EVENTS if log.precedence.is_in_demand else inf)
            end = offsets[stop] if stop < len(offsets) else batch.end
            if decided := await decide(state, keys, asking, partition, entries[first:stop], end, log.now()):
                await pause()  # or a request would have to wait for this commit's fold
                await log.commit(batch.partition, *decided)


async def _ask_between(pause: Callable[[], Awaitable[None]], ask: AskPlugins, calls: Sequence[Call]) -> Answers:
    await pause()
    answers = await ask(calls)
    await pause()
    return answers
