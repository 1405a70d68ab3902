"""Keeps Qdrant in step with the admitted items, and the banned examples.

The fold notes each changed item in the store, within its own transaction. The index is flushed before
that transaction commits, so after a kill it may be ahead, and is never behind without a note of it.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager

from vitto.adapters.embeddings import Embedder, array, basis
from vitto.adapters.points import Index, Point
from vitto.projections import shelves
from vitto.projections.boilerplate import Boilerplate
from vitto.projections.state import State
from vitto.schemas.content import Text, Vector
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import ADMITTED, Item
from vitto.schemas.keys import derived_id

STATEMENTS = NO_AGENT
"""Stands for an agent in `outdate` and `refresh`. All statements wait together, since any agent may read them."""

MOST_QUESTIONS = 5
_AT_ONCE = 64


class ItemIndex:
    def __init__(self, state: State, qdrant: Index, embedder: Embedder) -> None:
        self.qdrant, self.embedder = qdrant, embedder
        self._state, self._db = state, state.store.db
        self.stock = shelves.Stock(self._db)
        self._locks = defaultdict[str, asyncio.Lock](asyncio.Lock)
        self.load()

    def load(self) -> None:
        self._boilerplate = Boilerplate(self._db)
        self.focus = self._boilerplate.focus
        self.outdated = {agent_id for (agent_id,) in self._db.execute("select distinct agent from unindexed")}

    def lacks_points(self) -> bool:
        """A quick look, where `vitto verify` takes a close one."""
        query = (
            "select count(*) from items where status in ('review', 'active') and id not in (select id from unindexed)"
        )
        return bool(len(self.qdrant) < self._db.execute(query).fetchone()[0])

    @asynccontextmanager
    async def idle(self) -> AsyncIterator[None]:
        """No refresh is under way when the block begins."""
        async with AsyncExitStack() as stack:
            held = set[str]()
            while others := self._locks.keys() - held:
                held.add(agent_id := min(others))
                await stack.enter_async_context(self._locks[agent_id])
            yield

    def outdate(self, agent_id: str, item_ids: Iterable[str]) -> None:
        self._db.executemany("insert into unindexed(agent, id) values (?, ?)", [(agent_id, i) for i in item_ids])
        self.outdated.add(agent_id)

    async def refresh(self, agent_id: str) -> None:
        """Returns once the index holds just what the fold holds for this agent."""
        if agent_id not in self.outdated:
            return
        query = "select rowid, id from unindexed where agent = ? order by rowid limit ?"
        async with self._locks[agent_id]:
            while rows := self._db.execute(query, [agent_id, _AT_ONCE]).fetchall():
                item_ids = list(dict.fromkeys(item_id for _, item_id in rows))
                try:
                    await (self._statements(item_ids) if agent_id == STATEMENTS else self._examples(agent_id, item_ids))
                except Exception as error:
                    self._db.note(error)  # our caller may be a plugin, which could take it for a fault of its own
                    raise
                self._db.executemany("delete from unindexed where rowid = ?", [row[:1] for row in rows])
                await asyncio.sleep(0)
            self.outdated.discard(agent_id)

    async def _examples(self, agent_id: str, item_ids: list[str]) -> None:
        store, corpus = self._state.store, self._state.corpora[agent_id]
        size = corpus.active.total() + corpus.review.total()
        prompts: list[tuple[Item, str]] = []
        for item in store.items(item_ids).values():
            if (item.status in ADMITTED or item.banned) and (text := store.body(item.text, Text)):
                prompts.append((item, text.prompt))
        admitted = {item.id: prompt for item, prompt in prompts if not item.banned}
        gone = [item_id for item_id in item_ids if item_id not in admitted]
        self.outdate(agent_id, self._boilerplate.update(agent_id, admitted, gone, size))
        await self.qdrant.put(
            [await self._point(agent_id, item, self.focus(agent_id, prompt)) for item, prompt in prompts]
        )
        await self.qdrant.remove(list(set(gone).difference(item.id for item, _ in prompts)))

    async def _statements(self, item_ids: list[str]) -> None:
        """A statement has a point of its own, and one for each question that it answers."""
        store, points = self._state.store, []
        for agent_id, item in store.owned(item_ids).values():
            if item.status in ADMITTED and (text := store.body(item.text, Text)):
                questions = (store.note(item.questions) or [])[:MOST_QUESTIONS]
                points.append(own := await self._point(agent_id, item, text.prompt))
                vectors = await self.embedder.embed(questions, background=True) if questions else []
                for number, (question, vector) in enumerate(zip(questions, vectors, strict=True)):
                    point_id = derived_id(item.id, number)
                    points.append(own._replace(id=point_id, vector=array(vector), text=question, item_id=item.id))
        possible = {*item_ids, *(derived_id(i, number) for i in item_ids for number in range(MOST_QUESTIONS))}
        await self.qdrant.put(points)
        await self.qdrant.remove(list(possible - {point.id for point in points}))

    async def vector(self, item: Item, focus: str) -> Vector:
        vector = self._state.store.body(item.vector, Vector)
        if vector is None or vector.basis != basis(focus):
            (vector,) = await self.embedder.embed([focus], background=True)
        return vector

    async def _point(self, agent_id: str, item: Item, focus: str) -> Point:
        vector = array(await self.vector(item, focus))
        return Point(item.id, shelves.of_item(agent_id, item), vector, focus, facets=shelves.facets(agent_id, item))
