"""Asking for a replay, following it, and rolling it back. `agents.replay` does the work."""

import asyncio
import secrets
from contextlib import suppress
from datetime import UTC, datetime

from vitto.errors import ConflictError, InvalidError, NoModelError, NotFoundError
from vitto.operations.part import Part
from vitto.projections import documents
from vitto.schemas.commands import File
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.policy import checked_changes
from vitto.schemas.replay import OPEN, REPLAYS
from vitto.schemas.replies import Page, Replay
from vitto.schemas.requests import AgentQuery, PageQuery, ReplayRequest

WAIT_SECONDS = 20
MOST_OPEN = 20


class Replays(Part):
    async def start(self, request: ReplayRequest) -> Replay:
        await self._log.catch_up()
        now = self._log.now()
        for agent_id in request.agent_ids or ():
            self._state.known_agent(agent_id, now)
        for plugin_id in request.plugins or ():
            self._plugins.runner(plugin_id)
        if request.judge and not self._state.defaults.judges:
            raise NoModelError("A replay under another judge needs a model to be set. Set VITTO_MODELS.")
        if len(self.open()) >= MOST_OPEN:
            raise InvalidError(f"{MOST_OPEN} replays wait already. They run one at a time.")
        request = request.model_copy(update={"policy": checked_changes(request.policy or {})})
        replay = Replay(
            replay_id=secrets.token_hex(8), request=request, created_at=datetime.fromtimestamp(now / 1000, UTC)
        )
        await self.save(replay)
        return replay

    async def roll_back(self, replay_id: str) -> Replay:
        replay = await self.get(replay_id)
        if replay.is_open:
            raise ConflictError("The replay has not ended yet.")
        if not self.switched_by(replay_id):
            raise ConflictError(
                "There is nothing to roll back: the replay was a preview, changed nothing, is rolled back already, "
                "or has been followed by another."
            )
        await self.save(replay := replay.model_copy(update={"status": "rolling-back"}))
        return replay

    async def get(self, replay_id: str) -> Replay:
        await self._log.catch_up()
        if (document := documents.find(self._store, REPLAYS, replay_id)) is None:
            raise NotFoundError(f"There is no replay {replay_id!r}. Each is kept for 30 days.")
        return Replay.model_validate_json(document.json)

    async def ended(self, replay: Replay) -> Replay:
        """The replay once it has ended, or as it is after a while."""
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self._log.until(lambda: replay.replay_id not in self.open())
        return await self.get(replay.replay_id)

    async def page(self, query: PageQuery) -> Page[Replay]:
        await self._log.catch_up()
        found, total, cursor = documents.page(self._store, REPLAYS, AgentQuery(limit=query.limit, cursor=query.cursor))
        return Page[Replay](items=[Replay.model_validate_json(d.json) for d in found], total=total, next_cursor=cursor)

    def open(self) -> list[str]:
        return documents.ids(self._store, REPLAYS, OPEN)

    def switched_by(self, replay_id: str) -> list[str]:
        """The agents that are as this replay left them."""
        marks = ((agent_id, profile.switched) for agent_id, profile in self._state.profiles.items())
        return sorted(agent_id for agent_id, mark in marks if mark.replay_id == replay_id and not mark.rolled_back)

    async def save(self, replay: Replay) -> None:
        label = OPEN if replay.is_open else None
        await self._log.submit(File(NO_AGENT, replay.replay_id, REPLAYS, replay.model_dump_json(), None, label))
