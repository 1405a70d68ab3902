"""Brings back past decisions, whichever agent made them."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from vitto.plugins import Brief, ItemView, Label, Plugin, Strict, Wire, tool


class RecallRequest(Strict):
    query: Annotated[str, Field(pattern=r"\S", description="What the decisions should be about.")]
    scope: Label | None = None
    k: Annotated[int, Field(ge=1, le=100)] = 5


class Recalled(Wire):
    memories: list[ItemView]


class OnDemandRecall(Plugin):
    id = "on-demand-recall"
    isolated = False

    async def on_before_context_assembly(self, brief: Brief) -> Brief | None:
        memories = await self.vitto.read.memories(brief.prompt, brief.scope, brief.k, brief.agent_id)
        return replace(brief, item_ids=(*brief.item_ids, *(memory.id for memory in memories))) if memories else None

    @tool(role="agent")
    async def recall_decisions(self, request: RecallRequest) -> Recalled:
        """Find past decisions of any agent by their meaning, the most relevant first."""
        return Recalled(memories=await self.vitto.read.memories(request.query, request.scope or None, request.k))
