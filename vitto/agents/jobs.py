"""The slow work. It runs outside any stream, and its results go to the inbox to be checked again."""

from itertools import islice

from vitto.agents.choosing import Choosing
from vitto.agents.corrections import Corrections
from vitto.agents.hooks import ask_for_admission
from vitto.curation import upkeep
from vitto.curation.agent import Agent
from vitto.operations.part import Part
from vitto.projections.index import STATEMENTS
from vitto.projections.items import item_view
from vitto.schemas.commands import Command, Fetched, Finding, Screened, Tidy
from vitto.schemas.items import Item

STATEMENTS_AT_ONCE = 32
TEXTS_AT_ONCE = 256


class Jobs(Part):
    async def run(self, agent_id: str, hurried: bool = False) -> bool:
        """Does one round of an agent's work, and says whether there was any. `hurried`: other agents wait."""
        corrected = await Corrections(*self._wiring).run(self._agent(agent_id))
        agent = self._agent(agent_id)
        results: list[Command] = []
        if chosen := await Choosing(*self._wiring).run(agent, hurried):
            results.append(chosen)
        elif upkeep.is_due(agent):
            results.append(Tidy(agent_id))
        if statements := [agent.corpus.items[i] for i in islice(agent.corpus.unscreened, STATEMENTS_AT_ONCE)]:
            results.append(Screened(agent_id, await self.screen(agent, statements)))
        results += await self._fetch_texts(agent)
        if results:
            await self._log.submit(*results)
        if statements:
            await self._index.refresh(STATEMENTS)  # or the next request for context would have to
        return corrected or bool(results)

    async def screen(self, agent: Agent, statements: list[Item]) -> list[Finding]:
        banned = {
            self._wording(item) or item.digest: item for item in agent.corpus.banned.values() if item.kind != "example"
        }
        findings = []
        for item in statements:
            if (text := self._state.text(item.text)) is None:
                findings.append(Finding(item.id, None))
                continue
            (vector,) = await self._index.embedder.embed([text.prompt], background=True)
            if banned and (repeated := banned.get(self._wording(item) or "")):
                findings.append(Finding(item.id, vector, objection=repeated.ban))
            else:
                view = item_view(self._state, agent, item, text)
                findings.append(await ask_for_admission(self._plugins, view, Finding(item.id, vector)))
        return findings

    def _wording(self, statement: Item) -> str | None:
        text = self._state.text(statement.text)
        return self._keys.statement(statement.scope, text.prompt) if text else None

    async def _fetch_texts(self, agent: Agent) -> list[Fetched]:
        records = self._store.tasks(list(islice(agent.corpus.wanted, TEXTS_AT_ONCE)))
        tasks = await self._reread_tasks({key: record.origin for key, record in records.items() if record.origin})
        return [Fetched(agent.id, key, task) for key, task in tasks.items()]
