"""The inbox's only consumer, and the ledger's only writer."""

from collections.abc import AsyncIterable

from vitto.agents.decisions import AskPlugins, decide
from vitto.projections.state import State
from vitto.schemas.commands import read_entry
from vitto.schemas.keys import Keyring
from vitto.streams.kafka import KafkaLog
from vitto.streams.overrides import Batch


async def curator(batches: AsyncIterable[Batch], log: KafkaLog, state: State, keys: Keyring, ask: AskPlugins) -> None:
    """A batch is done when the ledger covers it, be that by our commit or by a rival's."""
    async for batch in batches:
        while (covered := state.head(batch.partition).covered) < batch.end:
            entries = [read_entry(record.value) for record in batch.records if record.offset >= covered]
            if decided := await decide(state, keys, ask, batch.partition, entries, batch.end, log.now()):
                await log.commit(batch.partition, *decided)
