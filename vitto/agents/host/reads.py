"""Implements `plugins.host.Reads`. A tool has caught up before it runs, so these don't."""

import json
from collections.abc import Sequence
from heapq import nlargest
from typing import Any

import numpy as np

from vitto.adapters.embeddings import DIMENSIONS, Array, array
from vitto.adapters.points import Shelf
from vitto.curation.gate import Verdict, verdict
from vitto.formats.secrets import scrub
from vitto.operations import Operations
from vitto.operations.part import Part
from vitto.projections import agents, documents, items, shelves, twins
from vitto.projections.context import Chooser
from vitto.projections.index import STATEMENTS
from vitto.schemas.items import SELF_LEARNED, Item
from vitto.schemas.replies import AgentView, Context, ItemView, Page
from vitto.schemas.requests import AgentQuery, ContextRequest, ItemQuery, PageQuery


class Reader(Part):
    async def agent(self, agent_id: str) -> AgentView:
        return agents.agent_view(self._state, self._state.known_agent(agent_id, self._log.now()))

    async def agents(self) -> list[AgentView]:
        return [agents.agent_view(self._state, agent) for agent in sorted(self._everyone(), key=lambda a: a.id)]

    async def items(self, query: ItemQuery) -> Page[ItemView]:
        return items.list_items(self._state, query, self._log.now())

    async def context(self, request: ContextRequest) -> Context:
        return await Operations(*self._wiring).context(request)

    async def memories(self, about: str, scope: str | None, most: int, reader: str = "") -> list[ItemView]:
        return await Chooser(self._projections, self._agent(reader), scope).memories(about, most)

    async def successes(self, agent_id: str, most: int) -> list[ItemView]:
        agent = self._agent(agent_id)

        def counts(item: Item) -> bool:
            if item.source != SELF_LEARNED or item.status == "review":
                return False
            # One that waits with no scope may hold a tenant's data, and no person has seen it.
            is_safe = item.status == "active" or not agent.needs_review(agent.corpus.lane(item))
            return is_safe and (item.approved or verdict(item.verified, item.grade, agent.policy) is Verdict.ACCEPT)

        latest = nlargest(most, filter(counts, agent.corpus.items.values()), key=lambda item: item.serial)
        return [items.item_view(self._state, agent, item) for item in latest]

    async def validation_candidates(self, agent_id: str, query: PageQuery) -> Page[ItemView]:
        return items.validation_candidates(self._state, self._agent(agent_id), query)

    async def twins(self, item: ItemView) -> list[ItemView]:
        agent, stored = self._state.known_item(item.id, self._log.now())
        found = await twins.older_twins(agent, stored, self._index, self._store)
        return [items.item_view(self._state, agent, twin) for twin in found]

    async def lesson(self, agent_id: str, instruction: str, scope: str | None) -> ItemView | None:
        agent, digest = self._agent(agent_id), self._keys.statement(scope, scrub(instruction))
        item = agent.corpus.with_text(digest) or agent.corpus.items.get(agent.corpus.in_series.get(digest, ""))
        return items.item_view(self._state, agent, item) if item else None

    async def vectors(self, texts: Sequence[str], agent_id: str | None = None) -> Array:
        focused = [self._index.focus(agent_id, text) if agent_id else text for text in texts]
        vectors = await self._index.embedder.embed(focused, background=True)
        return np.array([array(vector) for vector in vectors], dtype=np.float32).reshape(-1, DIMENSIONS)

    async def familiarity(self, text: str, scope: str | None) -> dict[str, float]:
        (vector,), closest = await self.vectors([text]), dict[str, float]()
        await self._index.refresh(STATEMENTS)
        for agent_id in list(self._state.agent_ids()):
            await self._index.refresh(agent_id)
            holder, kinds = shelves.of_agent(agent_id), ("example", shelves.TAUGHT)
            its = [Shelf(holder, each, "active", kind) for each in {scope, None} for kind in kinds]
            for hit in await self._index.qdrant.nearest(its, vector, 1, -1):
                closest[agent_id] = hit.cosine
        return closest

    async def documents(self, collection: str, query: AgentQuery) -> Page[dict[str, Any]]:
        found, total, cursor = documents.page(self._store, collection, query)
        filed = [json.loads(document.json) for document in found]
        return Page[dict[str, Any]](items=filed, total=total, next_cursor=cursor)
