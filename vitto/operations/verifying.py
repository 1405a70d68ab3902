"""Folds the ledger afresh, compares that with this worker's state, and can put it in its place."""

import asyncio
from contextlib import closing

from vitto.operations.part import Part
from vitto.operations.refolding import fold_up_to
from vitto.projections import differences
from vitto.projections.folder import Projections
from vitto.schemas import replies, requests


class Verifying(Part):
    async def verify(self, request: requests.VerifyRequest) -> replies.Verified:
        """The worker goes on meanwhile: it is compared as it was at the start."""
        await self._log.catch_up()
        live = self._projections
        with live.scratch() as fresh:
            live.save()
            heads, tables = dict(self._state.heads), differences.tables(self._state)
            with closing(self._store.snapshot(fresh.state.store.path)) as both:
                await fold_up_to(self._log, fresh, heads)
                fresh.state.save()
                found = list(differences.in_tables(tables, differences.tables(fresh.state)))
                found += await asyncio.to_thread(differences.in_stores, both)
            if found and request.repair:
                await self._adopt(fresh)

        points = await differences.in_index(live)
        found += differences.of_index(points)
        if request.repair:
            await self._index.qdrant.remove([point_id for _, point_id in points["extra"]])
            for holder, item_id in points["stale"] + points["missing"]:
                self._index.outdate(holder, [item_id])
            for holder in list(self._index.outdated):
                await self._index.refresh(holder)
            live.save()
        commits = sum(head.sequence for head in heads.values())
        return replies.Verified(
            ok=not found, commits=commits, differences=found, repaired=bool(found) and request.repair
        )

    async def _adopt(self, fresh: Projections) -> None:
        """A text that Kafka has lost is kept, since ours is the last copy."""
        await fold_up_to(self._log, fresh, dict(self._state.heads))
        async with self._index.idle(), self._log.held():
            await fold_up_to(self._log, fresh, dict(self._state.heads))
            db = fresh.state.store.db
            lost = [key for (key,) in db.execute("select key from content where body is null")]
            db.executemany(
                "update content set body = ? where key = ?", self._store.having("body, key", "content", "key", lost)
            )
            fresh.state.save()
            self._store.commit()
            db.backup(self._store.db)
            self._state.load()
            self._index.load()
            self._projections.fold.stirred.update(self._state.profiles)
