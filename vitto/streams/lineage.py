"""Whether Kafka still holds the very ledger that this worker's state was folded from."""

import asyncio
from contextlib import suppress

from vitto.errors import SetupError, UnavailableError
from vitto.operations import Log
from vitto.projections.state import State
from vitto.schemas.keys import Keyring
from vitto.schemas.ledger import LEDGER, Commit, read_ledger
from vitto.streams.topics import INSTALLATION, read_installed

_CHECK_SECONDS = 3
_MOST_REFUSED = 256  # records after the last accepted commit


async def check_heads(log: Log, state: State) -> None:
    """A ledger that was put back from a backup may have grown past our position since."""
    for partition, head in list(state.heads.items()):
        for count in (1, _MOST_REFUSED) if head.id else ():
            offsets = range(max(head.ledger_position - count, 0), head.ledger_position)
            records = (read_ledger(raw or b"") for _, raw in (await log.reread(LEDGER, partition, offsets)).values())
            if any(isinstance(record, Commit) and record.id == head.id for record in records):
                break
            if count == _MOST_REFUSED:
                raise SetupError(
                    f"Partition {partition} of {LEDGER} no longer has the last commit that this worker read. Restore "
                    "the topic, or delete the state folder to go on from what is there."
                )


async def keep_checking(log: Log, keys: Keyring) -> None:
    """Another cluster can come to answer at the same address."""
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        with suppress(UnavailableError):
            first = (await log.spans(INSTALLATION))[0].start
            found = await log.reread(INSTALLATION, 0, [first])
            if any(read_installed(raw or b"").secret != keys.key for _, raw in found.values()):
                raise SetupError("Kafka now holds another Vitto's ledger. If that is meant, start this worker again.")
