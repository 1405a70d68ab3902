"""The inbox's only consumer, and the ledger's only writer."""

from bisect import bisect_left
from collections.abc import AsyncIterable, Sequence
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

    async def ask_between_pauses(calls: Sequence[Call]) -> Answers:
        await log.precedence.give_way()
        answers = await ask(calls)
        await log.precedence.give_way()
        return answers

    async for batch in batches:
        await log.precedence.give_way()
        partition, offsets = Partition(batch.partition, log.partition), [record.offset for record in batch.records]
        entries = [read_entry(record.value) for record in batch.records]
        while (covered := state.head(batch.partition).covered) < batch.end:
            first = bisect_left(offsets, covered)
            stop = first + at_once(entries[first:], _FEW_EVENTS if log.precedence.is_in_demand else inf)
            end = offsets[stop] if stop < len(offsets) else batch.end
            decided = await decide(state, keys, ask_between_pauses, partition, entries[first:stop], end, log.now())
            if decided:
                await log.precedence.give_way()  # or the request would have to wait for this commit's fold
                await log.commit(batch.partition, *decided)
