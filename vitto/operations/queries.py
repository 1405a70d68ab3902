"""What dashboards ask. Each query first catches up to the ledger's end."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from msgspec.structs import asdict

from vitto.curation.agent import Agent
from vitto.errors import NotFoundError
from vitto.operations.part import Part
from vitto.plugins.runner import Runner
from vitto.projections import agents, agreement, documents, fates, finding, items, journal, spending, stories
from vitto.projections.hindrances import hindrances
from vitto.projections.pages import page_of
from vitto.schemas import replies, requests
from vitto.schemas.costs import DOLLAR
from vitto.schemas.inbox import DEAD_LETTERS, NO_AGENT
from vitto.schemas.insights import Hindrance
from vitto.schemas.items import SELF_LEARNED
from vitto.schemas.replay import OPEN, REPLAYS


class Queries(Part):
    async def agent(self, agent_id: str, scope: str | None = None) -> replies.AgentView:
        await self._log.catch_up()
        return agents.agent_view(self._state, self._state.known_agent(agent_id, self._log.now()), scope or None)

    async def agents(self, query: requests.PageQuery) -> replies.Page[replies.AgentView]:
        await self._log.catch_up()
        return agents.list_agents(self._state, query, self._log.now())

    async def examples(self, query: requests.ItemQuery) -> replies.Page[replies.ItemView]:
        await self._log.catch_up()
        return items.list_items(self._state, query, self._log.now())

    async def fate(self, agent_id: str, task_id: str, scope: str | None = None) -> replies.Fate:
        await self._log.catch_up()
        key = self._keys.task(scope or None, agent_id, task_id)
        if fate := fates.fate(self._agent(agent_id), key, self._store):
            return fate
        where = f"in the scope {scope!r}" if scope else "without a scope"
        raise NotFoundError(f"The agent {agent_id!r} has no task {task_id!r} {where}.")

    async def task_story(self, agent_id: str, task_id: str, scope: str | None = None) -> replies.Story:
        fate, key = await self.fate(agent_id, task_id, scope), self._keys.task(scope or None, agent_id, task_id)
        return stories.story(self._state, self._agent(agent_id), key, task_id, fate)

    async def item_story(self, item_id: str) -> replies.Story:
        await self._log.catch_up()
        agent, item = self._state.known_item(item_id, self._log.now())
        fate = fates.fate(agent, item.id, self._store) if item.source == SELF_LEARNED else None
        return stories.story(self._state, agent, item.id, item.task_id, fate or fates.item_fate(agent, item))

    async def stats(self) -> replies.Stats:
        lag = await self._log.lag()
        everyone, now = self._everyone(), self._log.now()
        with_skills = [*everyone, self._agent(NO_AGENT)]
        budget, defaults, today = self._state.budget, self._state.defaults, self._state.budget.day(now)
        return replies.Stats(
            events=agents.event_counts(self._state),
            spans=replies.SpanTotals(**asdict(self._agent(NO_AGENT).profile.spans)),
            agents=len(everyone),
            corpus=agents.corpus_counts(with_skills),
            pending_jobs=agents.pending_jobs(self._state, with_skills) + len(documents.ids(self._store, REPLAYS, OPEN)),
            spent_today_usd=today.spent / DOLLAR,
            spent_by_hour_usd=[today.by_hour.get(hour, 0) / DOLLAR for hour in range(24)],
            daily_budget_usd=defaults.daily_budget / DOLLAR,
            calls_today=replies.CallCounts(made=today.calls, failed=today.failed_calls),
            models=[spending.model_status(budget, name) for name in defaults.all_models],
            plugins=self._plugin_statuses(),
            lag=lag,
            learning=agents.learning(self._state, self._hindrances(everyone)),
        )

    async def self_learning_stats(self) -> replies.SelfLearningStats:
        await self._log.catch_up()
        return agents.self_learning_stats(self._state, self._everyone(), self._log.now())

    async def memories(self, query: requests.KindQuery) -> replies.Page[replies.ItemView]:
        """`q` searches the active ones by meaning."""
        if (
            not (query.q and query.q.strip())
            or query.status not in (None, "active")
            or query.source not in (None, "decision")
        ):
            return await self.examples(requests.ItemQuery(**dict(query), kind="memory"))
        await self._log.catch_up()
        asked = requests.SearchQuery(**dict(query) | {"kind": "memory", "status": "active"})
        found = await finding.by_meaning(self._state, self._index, asked, self._log.now())
        memories = [each.item for each in found.items]
        return replies.Page[replies.ItemView](items=memories, total=found.total, next_cursor=found.next_cursor)

    async def validation_candidates(self, agent_id: str, query: requests.PageQuery) -> replies.Page[replies.ItemView]:
        await self._log.catch_up()
        return items.validation_candidates(self._state, self._state.known_agent(agent_id, self._log.now()), query)

    async def review_queue(self, query: requests.AgentQuery) -> replies.Page[replies.ItemView]:
        await self._log.catch_up()
        return items.review_queue(self._state, self._reviewed(query.agent_id), query)

    async def quarantine(self, query: requests.AgentQuery) -> replies.Page[replies.ItemView]:
        await self._log.catch_up()
        return items.review_queue(self._state, self._reviewed(query.agent_id), query, quarantined=True)

    async def hindrances(self, query: requests.PageQuery) -> replies.Page[Hindrance]:
        await self._log.catch_up()
        return page_of(self._hindrances(self._everyone()), query)

    async def judge_agreement(self, agent_id: str | None, scope: str | None) -> replies.JudgeAgreement:
        await self._log.catch_up()
        return agreement.judge_agreement(self._state, agent_id or None, scope or None)

    async def conflicts(self, query: requests.AgentQuery) -> replies.Page[replies.Conflict]:
        await self._log.catch_up()
        everyone = [self._agent(query.agent_id)] if query.agent_id else self._everyone()
        return items.list_conflicts(self._state, everyone, query)

    async def position(self, last_event_id: str | None) -> journal.Position:
        """Where a listener starts: after the event that it names, or else now."""
        await self._log.catch_up()
        end = journal.end(self._state, self._log.partitions)
        return journal.read_position(last_event_id, end) if last_event_id else end

    async def happenings(self, position: journal.Position) -> AsyncIterator[journal.Happening]:
        """For ever. A listener pulls from the journal, so nothing is queued for a slow one."""
        while True:
            await self._log.until(lambda: journal.end(self._state, self._log.partitions) != position)  # noqa: B023
            for happening in journal.read(self._state, position):
                position = happening.position
                yield happening
            await asyncio.sleep(0)

    def _plugin_statuses(self) -> list[replies.PluginStatus]:
        letters = documents.count_by_label(self._store, DEAD_LETTERS)
        return [
            replies.PluginStatus(
                id=runner.id,
                status="paused" if runner.is_paused else "running",
                paused_until=datetime.fromtimestamp(runner.paused_until / 1000, UTC) if runner.is_paused else None,
                last_error=self._last_error(runner),
                dead_letters=letters.get(runner.id, 0),
            )
            for runner in self._plugins.runners.values()
        ]

    def _last_error(self, runner: Runner) -> str | None:
        is_shown = runner.last_error is None or runner.failed_at > self._state.erased_at
        return (
            runner.last_error if is_shown else "it failed. The cause is not shown, since it may quote what was erased."
        )

    def _hindrances(self, everyone: list[Agent]) -> list[Hindrance]:
        return hindrances(self._state, everyone, self._log.now()) + [
            Hindrance(cause="plugin", detail=f"The plugin {runner.id} is paused, because {self._last_error(runner)}")
            for runner in self._plugins.runners.values()
            if runner.is_paused
        ]

    def _reviewed(self, agent_id: str | None) -> list[Agent]:
        return [self._agent(agent_id)] if agent_id else [*self._everyone(), self._agent(NO_AGENT)]
