"""The slow work. It runs outside any stream, and its results go to the inbox to be checked again."""

import logging
from collections import defaultdict
from itertools import islice

from msgspec.structs import replace

from vitto.curation import upkeep
from vitto.curation.agent import Agent
from vitto.curation.selection import choose
from vitto.formats.events import shortened
from vitto.formats.secrets import scrub
from vitto.operations.part import Part
from vitto.plugins.answers import Call, Fault, about_admission
from vitto.plugins.api import FollowUp, Veto
from vitto.projections.index import STATEMENTS
from vitto.projections.items import item_view
from vitto.projections.twins import examine
from vitto.schemas.commands import Command, Examined, Fetched, Finding, Screened, Tidy
from vitto.schemas.events import TASK_COMPLETED
from vitto.schemas.inbox import Task
from vitto.schemas.items import ADMITTED, Item, Origin

CANDIDATES_AT_ONCE = 32
TEXTS_AT_ONCE = 256

logger = logging.getLogger(__name__)


class Jobs(Part):
    async def run(self, agent_id: str) -> bool:
        """Does one round of an agent's work, and says whether there was any."""
        agent = self._agent(agent_id)
        results: list[Command] = []
        if candidates := choose(agent, CANDIDATES_AT_ONCE):
            findings = await examine(agent, candidates, self._index, self._store)
            results.append(Examined(agent_id, agent.profile.revision, [await self._gate(agent, f) for f in findings]))
        elif upkeep.is_due(agent):
            results.append(Tidy(agent_id))
        if statements := [agent.corpus.items[i] for i in islice(agent.corpus.unscreened, CANDIDATES_AT_ONCE)]:
            results.append(Screened(agent_id, await self._screen(agent, statements)))
        results += await self._fetch_texts(agent)
        if results:
            await self._log.submit(*results)
        if statements:
            await self._index.refresh(STATEMENTS)  # or the next request for context would have to
        return bool(results)

    async def _screen(self, agent: Agent, statements: list[Item]) -> list[Finding]:
        texts = {item.id: text.prompt for item in statements if (text := self._state.text(item.text))}
        vectors = dict(zip(texts, await self._index.embedder.embed([*texts.values()], background=True), strict=True))
        return [await self._gate(agent, Finding(item.id, vectors.get(item.id))) for item in statements]

    async def _gate(self, agent: Agent, finding: Finding) -> Finding:
        """An AND gate over the admission hooks. A veto counts even if another hook has failed."""
        items = agent.corpus.items
        is_duplicate = any(twin in items and items[twin].status in ADMITTED for twin in finding.twins)
        if (item := items.get(finding.item_id)) is None or finding.vector is None or is_duplicate:
            return finding
        call = Call("on_memory_admission", (item_view(self._state, agent, item),), about_admission)
        answers = await self._plugins.poll(call)
        for plugin_id, answer in answers.items():
            if isinstance(answer, Veto):
                logger.info("The plugin %s vetoed the item %s: %r", plugin_id, item.id, shortened(scrub(answer.reason)))
                return replace(finding, objection="vetoed")
        failed = any(isinstance(answer, Fault) for answer in answers.values())
        follow_ups = tuple(plugin_id for plugin_id, answer in answers.items() if isinstance(answer, FollowUp))
        return replace(finding, objection="plugin-error" if failed else None, follow_ups=follow_ups)

    async def _fetch_texts(self, agent: Agent) -> list[Fetched]:
        """A text that is read again must match its identity and its hash."""
        by_partition = defaultdict[int, dict[str, Origin]](dict)
        for key, record in self._store.tasks(list(islice(agent.corpus.wanted, TEXTS_AT_ONCE))).items():
            assert record.origin is not None  # only a completed attempt is ever wanted
            by_partition[record.origin.partition][key] = record.origin
        fetched = []
        for partition, origins in by_partition.items():
            found = await self._reread(TASK_COMPLETED, partition, [origin.offset for origin in origins.values()])
            for key, origin in origins.items():
                task = found[origin.offset]
                if isinstance(task, Task) and (task.identity, task.digest) == (key, origin.digest):
                    fetched.append(Fetched(agent.id, key, task))
                else:
                    fetched.append(Fetched(agent.id, key, None))
        return fetched
