"""Whether events have been received, and what became of those that are tasks."""

import asyncio
from collections.abc import Sequence

from vitto.formats import events
from vitto.operations.part import Part
from vitto.projections import fates
from vitto.schemas.imports import Standing, Standings
from vitto.schemas.inbox import Arrival, Task, Unreadable

_BETWEEN_PAUSES = 50


class EventStandings(Part):
    async def of(self, topic: str, records: Sequence[bytes]) -> Standings:
        """It publishes nothing."""
        events.event_type(topic)
        await self._log.catch_up()
        standings = []
        for number, raw in enumerate(records):
            standings.append(self._standing(events.read(self._keys, topic, 0, 0, 0, raw)))
            if number % _BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        return Standings(events=standings)

    def _standing(self, event: Arrival) -> Standing | None:
        if isinstance(event, Unreadable):
            return None
        task = self._store.tasks([event.identity]).get(event.identity)
        received = bool((task and task.origin) or self._store.seen([event.identity]))
        fate = fates.fate(self._agent(event.agent_id), event.key, self._store) if isinstance(event, Task) else None
        return Standing(identity=event.identity, received=received, fate=fate)
