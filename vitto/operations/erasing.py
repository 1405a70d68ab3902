"""Erasing a person's data, a task or an item, and deleting an agent."""

from typing import Literal

from vitto.operations.part import Part
from vitto.projections import erasures
from vitto.projections.agents import corpus_counts
from vitto.schemas import replies, requests
from vitto.schemas.commands import Erase
from vitto.schemas.erasure import Erasure, agent_name, source_name
from vitto.schemas.events import EVENT_TYPES


class Erasing(Part):
    async def erase(self, request: requests.EraseRequest) -> replies.Erased:
        """A task or a subject that is unknown is erased too, since its events may be on their way."""
        await self._log.catch_up()
        if request.subject:
            return await self._erase("subject", self._keys.subject(request.subject), None)
        if request.item_id:
            agent, item = self._state.known_item(request.item_id, self._log.now())
            return await self._erase("item", item.id, agent.id)
        agent_id = request.agent_id or ""
        return await self._erase(
            "item", self._keys.task(request.scope or None, agent_id, request.task_id or ""), agent_id
        )

    async def delete_agent(self, agent_id: str) -> replies.Erased:
        await self._log.catch_up()
        counts = corpus_counts([self._state.known_agent(agent_id, self._log.now())])
        skills = await self._erase("agent", agent_name(agent_id), agent_id)
        return replies.Erased(erased=skills.erased + counts.active + counts.review + counts.candidates)

    async def _erase(
        self, kind: Literal["subject", "item", "agent"], name: str | None, agent_id: str | None
    ) -> replies.Erased:
        spans = {topic: await self._log.spans(topic) for topic in EVENT_TYPES if kind != "item"}
        ends = {
            source_name(topic, p): span.stop for topic, its in spans.items() for p, span in its.items() if span.stop
        }
        erasure = Erasure(kind, name or "", self._log.now(), ends, agent_id)
        count = len(erasures.reach(self._store, self._state.corpora, erasure))
        await self._log.broadcast(Erase(erasure))
        return replies.Erased(erased=count)
