"""The slow work. It runs outside any stream, and its results go to the inbox to be checked again."""

from collections import defaultdict
from itertools import islice

from vitto.curation import upkeep
from vitto.curation.agent import Agent
from vitto.curation.selection import choose
from vitto.formats import events
from vitto.operations import Log
from vitto.projections.folder import Projections
from vitto.projections.twins import examine
from vitto.schemas.events import TASK_COMPLETED
from vitto.schemas.inbox import Command, Examined, Fetched, Task, Tidy
from vitto.schemas.items import Origin
from vitto.schemas.keys import Keyring

CANDIDATES_AT_ONCE = 32
TEXTS_AT_ONCE = 256


class Jobs:
    def __init__(self, log: Log, projections: Projections, keys: Keyring) -> None:
        self._log, self._keys = log, keys
        self._state, self._index = projections.state, projections.index

    async def run(self, agent_id: str) -> bool:
        """Does one round of an agent's work, and says whether there was any."""
        agent = self._state.agent(agent_id, self._log.now())
        results: list[Command] = []
        if candidates := choose(agent, CANDIDATES_AT_ONCE):
            findings = await examine(agent, candidates, self._index, self._state.store)
            results.append(Examined(agent_id, agent.profile.revision, findings))
        elif upkeep.is_due(agent):
            results.append(Tidy(agent_id))
        results += await self._fetch_texts(agent)
        if results:
            await self._log.submit(*results)
        return bool(results)

    async def _fetch_texts(self, agent: Agent) -> list[Fetched]:
        """A text that is read again passes through intake, and must match its identity and its hash."""
        by_partition = defaultdict[int, dict[str, Origin]](dict)
        for key, record in self._state.store.tasks(list(islice(agent.corpus.wanted, TEXTS_AT_ONCE))).items():
            assert record.origin is not None  # only a completed attempt is ever wanted
            by_partition[record.origin.partition][key] = record.origin
        fetched = []
        for partition, origins in by_partition.items():
            found = await self._log.reread(partition, [origin.offset for origin in origins.values()])
            for key, origin in origins.items():
                time, raw = found.get(origin.offset, (0, None))
                task = events.read(self._keys, TASK_COMPLETED, partition, origin.offset, time, raw)
                if isinstance(task, Task) and (task.identity, task.digest) == (key, origin.digest):
                    fetched.append(Fetched(agent.id, key, task))
                else:
                    fetched.append(Fetched(agent.id, key, None))
        return fetched
