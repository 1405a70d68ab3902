"""Runs the plugins' slow hooks: follow-ups on items, and each agent's daily round."""

import asyncio
from collections.abc import Iterable
from heapq import nlargest
from typing import Any

from vitto.agents.decisions import agent_info
from vitto.curation import chores
from vitto.curation.agent import Agent
from vitto.errors import BudgetError, FailedCallError, NoModelError, UnavailableError
from vitto.operations.part import Part
from vitto.plugins.answers import Call, Fault, about_twins
from vitto.plugins.api import FollowUp
from vitto.projections.items import item_view
from vitto.projections.twins import older_twins
from vitto.schemas.commands import AskFollowUp, ChoreResult, ChoreTried, EndRound
from vitto.schemas.items import Item

SECONDS = 900
MOST_CONSOLIDATED = 1000  # of an agent's items in one round, the newest
_FOLLOW_UPS_AT_ONCE = 8


class Chores(Part):
    def due(self, agent_ids: Iterable[str]) -> list[str]:
        return [agent_id for agent_id in agent_ids if chores.pending(self._agent(agent_id))]

    async def run(self, agent_id: str) -> None:
        """Does some of an agent's chores. Each plugin starts with its daily one, and then takes conflicts first."""
        agent = self._agent(agent_id)
        if chores.round_is_due(agent):
            await self._hold_round(agent)
            return
        due: list[tuple[str, Item | None]] = []
        for plugin_id in chores.at_work(agent):
            followed = map(agent.corpus.items.__getitem__, agent.corpus.followed.get(plugin_id, ()))
            items = nlargest(_FOLLOW_UPS_AT_ONCE, followed, key=lambda i: (-i.setbacks, bool(i.conflicts), i.serial))
            due += [(plugin_id, None)] if plugin_id in agent.profile.daily_chores else [(plugin_id, i) for i in items]
        await asyncio.gather(*(self._try(agent, plugin_id, item) for plugin_id, item in due))

    async def _hold_round(self, agent: Agent) -> None:
        serial, corpus = agent.profile.items_added, agent.corpus
        since = agent.profile.round_serial
        new = (i for i in corpus.items.values() if i.conflicts or (i.kind != "example" and i.serial >= since))
        for item in nlargest(MOST_CONSOLIDATED, new, key=lambda item: item.serial):
            await self._consolidate(self._agent(agent.id), item.id)
        await self._log.submit(EndRound(agent.id, serial, [runner.id for runner in self._plugins.having("on_new_day")]))

    async def _consolidate(self, agent: Agent, item_id: str) -> None:
        await asyncio.sleep(0)
        item = agent.corpus.items.get(item_id)
        if item is None or not (twins := await older_twins(agent, item, self._index, self._store)):
            return
        views = item_view(self._state, agent, item), [item_view(self._state, agent, twin) for twin in twins]
        answers = await self._plugins.poll(Call("on_memory_consolidation", views, about_twins))
        for plugin_id in (plugin_id for plugin_id, answer in answers.items() if isinstance(answer, FollowUp)):
            await self._log.submit(AskFollowUp(agent.id, item_id, plugin_id))

    async def _try(self, agent: Agent, plugin_id: str, item: Item | None) -> None:
        if item is None:
            call = Call("on_new_day", (agent_info(agent),))
        else:
            call = Call("on_follow_up", (item_view(self._state, agent, item),))
        runner = self._plugins.runners.get(plugin_id)
        result: ChoreResult = "done" if runner is None else "held-up"
        if runner is not None and not runner.is_paused:
            result = self._result(*await runner.consult([call], "background", SECONDS))
        await self._log.submit(ChoreTried(agent.id, plugin_id, item.id if item else None, result))

    def _result(self, answer: Any) -> ChoreResult:
        """One that fails by itself, or wants a model where none is set, is not tried again."""
        match answer.raised if isinstance(answer, Fault) else None:
            case BudgetError():
                return "lacked-budget"
            case FailedCallError():
                return "call-failed"
            case NoModelError() if self._state.defaults.models:
                return "held-up"
            case UnavailableError():
                return "held-up"
        return "done"
