"""Writes the full archive, as of one moment."""

import asyncio
import zlib
from collections.abc import AsyncIterator
from contextlib import closing

import msgspec

from vitto.formats import archive
from vitto.operations.part import Part
from vitto.projections.store import unpack_body
from vitto.schemas.ledger import LEDGER

_AT_ONCE = 500
_GZIP = 31


class Archiving(Part):
    async def chunks(self) -> AsyncIterator[bytes]:
        packer, count = zlib.compressobj(1, wbits=_GZIP), 0
        async for lines in self._lines():
            count += len(lines)
            yield await asyncio.to_thread(packer.compress, b"".join(map(archive.line, lines)))
        yield packer.compress(archive.line(archive.End(count))) + packer.flush()

    async def _lines(self) -> AsyncIterator[list[archive.Line]]:
        """The content is the store's, which has only what is named: nothing erased, though Kafka may still have it."""
        await self._log.catch_up()
        self._projections.save()
        heads = dict(self._state.heads)
        with closing(self._store.snapshot()) as db:
            yield [archive.Header(self._keys.key, self._log.partitions)]
            rows = db.execute(
                "select partition, key, body from content where body is not null and key not in (select key from loose)"
            )
            while some := rows.fetchmany(_AT_ONCE):
                yield [archive.StoredContent(partition, key, unpack_body(body)) for partition, key, body in some]
        for partition, head in sorted(heads.items()):
            async for records in self._log.scan(LEDGER, partition, range(head.ledger_position)):
                yield [archive.StoredLedger(partition, msgspec.Raw(record.value or b"")) for record in records]
