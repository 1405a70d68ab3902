"""Lays one scope's pool and examples out for `curation.coverage`, embedding no more than it is allowed to."""

import asyncio
from collections.abc import Container
from heapq import nlargest
from typing import Any, NamedTuple

import numpy as np

from vitto.adapters.embeddings import DIMENSIONS, array, basis
from vitto.adapters.points import Shelf
from vitto.curation.agent import Agent
from vitto.curation.corpus import Lane
from vitto.curation.coverage import RELEVANCE_FLOOR, WORDING_BITS, Coverage, wording
from vitto.projections import effects
from vitto.projections.index import ItemIndex
from vitto.projections.shelves import of_agent
from vitto.projections.store import Store
from vitto.schemas.content import Text
from vitto.schemas.items import Item

MOST_CANDIDATES, MOST_REPLACEABLE, MOST_EXAMPLES = 2000, 500, 2000

_SKETCH = np.dtype([("prompt", "<f2", DIMENSIONS), ("wording", "u1", WORDING_BITS // 8)])
_BETWEEN_PAUSES = 50


class Survey(NamedTuple):
    """`candidates` and `replaceable` are positions in `items`. `whole`: no candidate was left out for its cost."""

    items: list[Item]
    candidates: list[int]
    replaceable: list[int]
    coverage: Coverage
    whole: bool


class Surveyor:
    """The traffic is the pool and the self-learned examples. Each is embedded once, and kept as a sketch."""

    def __init__(self, agent: Agent, index: ItemIndex, store: Store) -> None:
        self._agent, self._index, self._store = agent, index, store
        self._items: dict[str | None, list[Item]] = {}
        for item in agent.corpus.items.values():
            if item.kind == "example" and not (item.source == "correction" and item.status == "candidate"):
                self._items.setdefault(item.scope, []).append(item)

    async def survey(self, scope: str | None, lanes: Container[Lane], more: int, with_review: bool) -> Survey | None:
        """Embeds up to `more` candidates, first those of `lanes`. `with_review`: the queue counts as served."""
        corpus, own = self._agent.corpus, self._items.get(scope, [])
        await self._index.refresh(self._agent.id)
        pool, whole = self._sample([i for i in own if i.status == "candidate" and not i.trial], lanes, more)
        statuses = ("active", "review") if with_review else ("active",)
        served = [item for item in own if item.trial or item.status in statuses]
        served += [item for item in self._items.get(None, []) if scope is not None and item.status == "active"]
        unvouched = (item for item in served if item.unvouched and (item.status, item.scope) == ("active", scope))
        replaceable = nlargest(MOST_REPLACEABLE, unvouched, key=corpus.rank)

        sketches = await self._sketches(pool + replaceable)
        tasks = len(sketches)
        if len(served) > MOST_EXAMPLES:
            near = await self._neighbours(scope, list(sketches.values()))
            served = [item for item in served if item.id in near or item.status != "active"]
        sketches |= await self._sketches([item for item in served if item.id not in sketches])
        known = {item.id: item for item in pool + replaceable + served}
        items, waiting = [known[item_id] for item_id in sketches], {item.id for item in pool}
        candidates = [n for n, item in enumerate(items) if item.id in waiting and corpus.lane(item) in lanes]
        if not candidates:
            return None

        repeats = effects.repeats(self._store, sketches)
        table = np.frombuffer(b"".join(sketches.values()), _SKETCH)
        coverage = await asyncio.to_thread(
            Coverage,
            table["prompt"].astype(np.float32),
            np.unpackbits(table["wording"], axis=1).view(bool),
            np.array([repeats.get(item.id, 0) for item in items[:tasks]], dtype=np.float32),
            np.array([item.id not in waiting for item in items]),
            np.array([self._quality(item) for item in items], dtype=np.float32),
        )
        return Survey(items, candidates, [n for n in range(tasks) if items[n].id not in waiting], coverage, whole)

    def _sample(self, pool: list[Item], lanes: Container[Lane], more: int) -> tuple[list[Item], bool]:
        """The best, and among equals by id, which is by chance. It comes back in the order of rank."""
        corpus = self._agent.corpus
        best = sorted(pool, key=lambda i: (corpus.lane(i) not in lanes, corpus.rank(i)[0], i.id))[:MOST_CANDIDATES]
        rows = self._store.db.execute("select id from sketches where agent = ?", [self._agent.id])
        sketched = {item_id for (item_id,) in rows}
        left_out = set([item.id for item in best if item.id not in sketched][more:])
        return sorted((item for item in best if item.id not in left_out), key=corpus.rank), not left_out

    def _quality(self, item: Item) -> float:
        """Squared, so that a 9 is clearly better than a 7 that covers as much. With no score, the least it needs."""
        policy = self._agent.policy
        presumed = policy.accept_score if item.verified else policy.review_score
        return max(presumed if item.grade is None else item.grade, 1) ** 2

    async def _sketches(self, items: list[Item]) -> dict[str, bytes]:
        db, sketches = self._store.db, {}
        for number, item in enumerate(items, 1):
            if number % _BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
            if (text := self._store.body(item.text, Text)) is None:
                continue
            focus = self._index.focus(self._agent.id, text.prompt)
            stamp = basis(focus) + item.digest
            if row := db.execute("select sketch from sketches where id = ? and basis = ?", [item.id, stamp]).fetchone():
                sketches[item.id] = row[0]
                continue
            parts = array(await self._index.vector(item, focus)), np.packbits(wording(text.output))
            sketches[item.id] = np.array(parts, _SKETCH).tobytes()
            db.execute(  # it may have ended meanwhile
                "replace into sketches select id, agent, ?, ? from items "
                "where id = ? and status in ('candidate', 'review', 'active')",
                [stamp, sketches[item.id], item.id],
            )
        return sketches

    async def _neighbours(self, scope: str | None, sketches: list[bytes]) -> set[str]:
        """Of a large corpus, only the examples closest to some task can matter."""
        shelves, near = [Shelf(of_agent(self._agent.id), each, "active") for each in {scope, None}], set[str]()
        prompts: Any = np.frombuffer(b"".join(sketches), _SKETCH)["prompt"].astype(np.float32)
        for prompt in prompts:
            near.update([hit.id for hit in await self._index.qdrant.nearest(shelves, prompt, 2, RELEVANCE_FLOOR)])
            await asyncio.sleep(0)
        return near
