"""Runs the plugins' slow hooks: follow-ups on items, and each agent's daily round."""

import asyncio
from collections.abc import Iterable
from heapq import nlargest
from typing import Any

from vitto.agents.decisions import agent_info
from vitto.curation import chores
from vitto.curation.agent import Agent
from vitto.curation.windows import DAY
from vitto.errors import BudgetError, NoModelError, UnavailableError
from vitto.operations.part import Part
from vitto.plugins.answers import Call, Fault, about_twins
from vitto.plugins.api import FollowUp
from vitto.projections.items import item_view
from vitto.projections.twins import older_twins
from vitto.schemas.commands import EndRound, PostponeChores, SetFollowUp
from vitto.schemas.items import Item

SECONDS = 900
MOST_CONSOLIDATED = 1000  # of an agent's items in one round, the newest
_FOLLOW_UPS_AT_ONCE = 8
_REST = 60_000


class Chores(Part):
    def due(self, agent_ids: Iterable[str]) -> list[str]:
        return [agent_id for agent_id in agent_ids if chores.pending(self._agent(agent_id))]

    async def run(self, agent_id: str) -> None:
        """Does some of an agent's chores, or puts them off until what they lack may be back."""
        agent = self._agent(agent_id)
        if chores.round_is_due(agent):
            waits = await self._hold_round(agent)
        else:
            followed = map(agent.corpus.items.__getitem__, agent.corpus.followed)
            items = nlargest(_FOLLOW_UPS_AT_ONCE, followed, key=lambda item: (bool(item.conflicts), item.serial))
            waits = await asyncio.gather(*(self._follow_up(agent, item, item.follow_ups[0]) for item in items))
        if waits and all(waits):
            await self._log.submit(PostponeChores(agent_id, min(waits)))

    async def _hold_round(self, agent: Agent) -> list[int]:
        serial, corpus = agent.profile.items_added, agent.corpus
        since = agent.profile.round_serial
        new = (i for i in corpus.items.values() if i.conflicts or (i.kind != "example" and i.serial >= since))
        for item in nlargest(MOST_CONSOLIDATED, new, key=lambda item: item.serial):
            await self._consolidate(self._agent(agent.id), item.id)
        answers = await self._plugins.poll(Call("on_new_day", (agent_info(agent),)), SECONDS)
        if wait := max(map(self._retry_at, answers.values()), default=0):
            return [wait]
        await self._log.submit(EndRound(agent.id, serial))
        return [0]

    async def _consolidate(self, agent: Agent, item_id: str) -> None:
        await asyncio.sleep(0)
        item = agent.corpus.items.get(item_id)
        if item is None or not (twins := await older_twins(agent, item, self._index, self._store)):
            return
        views = item_view(self._state, agent, item), [item_view(self._state, agent, twin) for twin in twins]
        answers = await self._plugins.poll(Call("on_memory_consolidation", views, about_twins))
        for plugin_id in (plugin_id for plugin_id, answer in answers.items() if isinstance(answer, FollowUp)):
            await self._log.submit(SetFollowUp(agent.id, item_id, plugin_id, True))

    async def _follow_up(self, agent: Agent, item: Item, plugin_id: str) -> int:
        """One that fails by itself is not tried again, so that it can't drain the budget."""
        if runner := self._plugins.runners.get(plugin_id):
            if runner.is_paused:
                return runner.paused_until
            call = Call("on_follow_up", (item_view(self._state, agent, item),))
            if wait := self._retry_at(*await runner.consult([call], "background", SECONDS)):
                return wait
        await self._log.submit(SetFollowUp(agent.id, item.id, plugin_id, False))
        return 0

    def _retry_at(self, answer: Any) -> int:
        """When to try again, or 0 if there is no need."""
        raised, now = answer.raised if isinstance(answer, Fault) else None, self._log.now()
        if isinstance(raised, BudgetError):
            return now - now % DAY + DAY
        return now + _REST if isinstance(raised, NoModelError | UnavailableError) else 0
