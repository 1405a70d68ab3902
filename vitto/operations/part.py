"""What each group of operations, and each job, works with."""

from collections import defaultdict
from collections.abc import Mapping

from vitto.curation.agent import Agent
from vitto.formats import events
from vitto.operations.limits import Limits
from vitto.operations.log import Log
from vitto.plugins.registry import Registry
from vitto.projections.folder import Projections
from vitto.projections.items import item_view
from vitto.schemas.events import TASK_COMPLETED
from vitto.schemas.inbox import Arrival, Task
from vitto.schemas.items import Origin
from vitto.schemas.keys import Keyring
from vitto.schemas.replies import ItemView


class Part:
    def __init__(self, log: Log, projections: Projections, keys: Keyring, plugins: Registry) -> None:
        self._log, self._projections, self._keys, self._plugins = log, projections, keys, plugins
        self._state, self._store, self._index = projections.state, projections.state.store, projections.index
        self._wiring = log, projections, keys, plugins

    def _agent(self, agent_id: str) -> Agent:
        return self._state.agent(agent_id, self._log.now())

    def _new_limits(self) -> Limits:
        return Limits(self._state, self._log.now)

    def _everyone(self) -> list[Agent]:
        return [self._agent(agent_id) for agent_id in self._state.agent_ids()]

    def _view(self, item_id: str) -> ItemView:
        return item_view(self._state, *self._state.known_item(item_id, self._log.now()))

    async def _reread(self, topic: str, partition: int, offsets: list[int]) -> dict[int, Arrival]:
        """Each record passes through intake again. One that is gone reads as `Unreadable`."""
        found = await self._log.reread(topic, partition, offsets) if partition >= 0 else {}  # else it was restored
        return {at: events.read(self._keys, topic, partition, at, *found.get(at, (0, None))) for at in offsets}

    async def _reread_tasks(self, origins: Mapping[str, Origin]) -> dict[str, Task | None]:
        """By their keys. A task that is read again must match its key and its hash."""
        by_partition, tasks = defaultdict[int, dict[str, Origin]](dict), dict[str, Task | None]()
        for key, origin in origins.items():
            by_partition[origin.partition][key] = origin
        for partition, share in by_partition.items():
            found = await self._reread(TASK_COMPLETED, partition, [origin.offset for origin in share.values()])
            for key, origin in share.items():
                task = found[origin.offset]
                tasks[key] = (
                    task if isinstance(task, Task) and (task.key, task.digest) == (key, origin.digest) else None
                )
        return tasks
