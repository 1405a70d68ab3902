"""Folds a long stretch of the ledger: at a start, and to verify."""

import asyncio
from collections.abc import Mapping

from vitto.operations.log import Log
from vitto.projections.folder import Projections
from vitto.schemas.ledger import CONTENT, LEDGER, Head, read_ledger


async def ends(log: Log) -> dict[int, Head]:
    """The ledger is asked first, since its content is written before it."""
    ledger, content = await log.spans(LEDGER), await log.spans(CONTENT)
    return {p: Head(ledger_position=span.stop, content_position=content[p].stop) for p, span in ledger.items()}


async def fold_up_to(log: Log, projections: Projections, heads: Mapping[int, Head]) -> None:
    """Each partition's ledger goes first, so that content which it has let go, or erased, is never written."""
    fold, state = projections.fold, projections.state
    for partition, end in heads.items():
        async for rows in log.scan(
            LEDGER, partition, range(state.head(partition).ledger_position, end.ledger_position)
        ):
            for row in rows:
                fold.ledger(partition, row.offset, read_ledger(row.value or b""), ahead=True)
            await asyncio.sleep(0)
        span = range(state.head(partition).content_position, end.content_position)
        async for rows in log.scan(CONTENT, partition, span):
            fold.content(partition, [(row.key or b"", row.value) for row in rows], span.start)
            await asyncio.sleep(0)
        if span:
            fold.content(partition, [], span.stop)
