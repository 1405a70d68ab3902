"""Keeps Qdrant in step with the admitted items.

The fold notes each changed item in the store, within its own transaction. The index is flushed before
that transaction commits, so after a kill it may be ahead, and is never behind without a note of it.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable

from vitto.adapters.embeddings import Embedder, array, basis
from vitto.adapters.qdrant import EdgeIndex, Point, Shelf
from vitto.projections.boilerplate import Boilerplate
from vitto.projections.state import State
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import ADMITTED, Item

_AT_ONCE = 64


class ExampleIndex:
    def __init__(self, state: State, qdrant: EdgeIndex, embedder: Embedder) -> None:
        self.qdrant, self.embedder = qdrant, embedder
        self._state, self._db = state, state.store.db
        self._boilerplate = Boilerplate(self._db)
        self._locks = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self.focus = self._boilerplate.focus
        self.outdated = {agent_id for (agent_id,) in self._db.execute("select distinct agent from unindexed")}

    def outdate(self, agent_id: str, item_ids: Iterable[str]) -> None:
        self._db.executemany("insert into unindexed values (?, ?)", [(agent_id, i) for i in item_ids])
        self.outdated.add(agent_id)

    async def refresh(self, agent_id: str) -> None:
        """Returns once the index holds just what the fold holds for this agent."""
        if agent_id not in self.outdated:
            return
        query = "select rowid, id from unindexed where agent = ? order by rowid limit ?"
        async with self._locks[agent_id]:
            while rows := self._db.execute(query, [agent_id, _AT_ONCE]).fetchall():
                await self._index(agent_id, list(dict.fromkeys(item_id for _, item_id in rows)))
                self._db.executemany("delete from unindexed where rowid = ?", [row[:1] for row in rows])
                await asyncio.sleep(0)
            self.outdated.discard(agent_id)

    async def _index(self, agent_id: str, item_ids: list[str]) -> None:
        store, corpus = self._state.store, self._state.corpora[agent_id]
        size = corpus.active.total() + corpus.review.total()
        prompts: list[tuple[Item, str]] = []
        for item in filter(None, map(corpus.items.get, item_ids)):
            if item.status in ADMITTED and (text := store.body(item.text, Text)):
                prompts.append((item, text.prompt))
        admitted = {item.id: prompt if item.kind == "example" else "" for item, prompt in prompts}
        gone = [item_id for item_id in item_ids if item_id not in admitted]
        self.outdate(agent_id, self._boilerplate.update(agent_id, admitted, gone, size))
        points = []
        for item, prompt in prompts:
            focus = self.focus(agent_id, prompt) if item.kind == "example" else prompt
            vector = store.body(item.vector, Vector)
            if vector is None or vector.basis != basis(focus):
                (vector,) = await self.embedder.embed([focus], background=True)
            points.append(Point(item.id, Shelf(agent_id, item.scope, item.status, item.kind), array(vector), focus))
        self.qdrant.put(points)
        self.qdrant.remove(gone)
