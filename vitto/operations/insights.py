"""The totals, rankings and searches behind the dashboard. Each first catches up to the ledger's end."""

import re
from typing import Self

from vitto.curation.agent import Agent
from vitto.formats import rubric
from vitto.operations.part import Part
from vitto.operations.previews import Previews
from vitto.projections import activity, agents, composition, finding, funnel, helpfulness, journal
from vitto.projections.pages import Number, read_cursor, slice_of, write_cursor
from vitto.schemas import insights, requests
from vitto.schemas.content import Text
from vitto.schemas.items import RUBRIC
from vitto.schemas.replies import Page

_OPENING = 200
_CRITERION = re.compile(r"^- (\w+): (.+?\?)", re.MULTILINE)


class Insights(Part):
    @classmethod
    def beside(cls, other: Part) -> Self:
        return cls(*other._wiring)

    def rules(self) -> insights.Rules:
        instructions = rubric.question(Text("", ""), [], "")[0]["content"]
        criteria = [insights.Criterion(name=name, question=asked) for name, asked in _CRITERION.findall(instructions)]
        return insights.Rules(policy=self._state.defaults.policy, rubric=criteria, rubric_version=RUBRIC)

    async def agent_ids(self, query: requests.PageQuery) -> Page[str]:
        await self._log.catch_up()
        known = [agent.id for agent in agents.in_scope(self._everyone(), query.scope)]
        ids, cursor = slice_of(known, query, str, str)
        return Page[str](items=ids, total=len(known), next_cursor=cursor)

    async def funnel(self, agent_id: str | None) -> insights.Funnel:
        await self._log.catch_up()
        return funnel.funnel(self._state, self._known(agent_id) if agent_id else None, self._log.now())

    async def activity(self, agent_id: str | None, step: insights.Step, count: int) -> insights.Activity:
        await self._log.catch_up()
        return activity.read(self._store, self._known(agent_id).id if agent_id else None, step, count, self._log.now())

    async def composition(self, agent_id: str, scope: str | None) -> insights.Composition:
        await self._log.catch_up()
        return composition.composition(self._state, self._known(agent_id), scope or None)

    async def helpfulness(self, query: requests.HelpQuery) -> Page[insights.Helpfulness]:
        await self._log.catch_up()
        return helpfulness.ranking(self._state, self._known(query.agent_id), query)

    async def search(self, query: requests.SearchQuery) -> Page[insights.Match]:
        await self._log.catch_up()
        return await finding.by_meaning(self._state, self._index, query, self._log.now())

    async def neighbours(self, item_id: str, query: requests.PageQuery) -> Page[insights.Match]:
        await self._log.catch_up()
        agent, item = self._state.known_item(item_id, self._log.now())
        return await finding.neighbours(self._state, self._index, agent, item, query)

    async def preview(self, request: requests.PreviewRequest) -> insights.Preview:
        return await Previews(*self._wiring).preview(request)

    async def happenings(self, query: requests.AgentQuery) -> Page[insights.Happening]:
        await self._log.catch_up()
        end = journal.end(self._state, self._log.partitions)
        position = read_cursor(query.cursor, tuple[(Number,) * len(end)]) if query.cursor else end  # type: ignore[misc]
        found, total = journal.latest(self._state, position, query, query.limit + 1)
        page = found[: query.limit]
        views = [insights.Happening(data=each.data, text=self._opening(each.data.get("itemId"))) for each in page]
        cursor = write_cursor(page[-1].position) if len(found) > query.limit else None
        return Page[insights.Happening](items=views, total=total, next_cursor=cursor)

    def _known(self, agent_id: str) -> Agent:
        return self._state.known_agent(agent_id, self._log.now())

    def _opening(self, item_id: object) -> str | None:
        """A plugin may announce anything under that name."""
        item = self._state.item(item_id) if isinstance(item_id, str) else None
        text = self._state.text(item.shown_text) if item else None
        return text.prompt[:_OPENING] if text else None
