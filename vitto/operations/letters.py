"""The open dead letters, and sending a plugin's to it again."""

from collections import defaultdict
from datetime import UTC, datetime

import msgspec

from vitto.errors import NotFoundError
from vitto.operations.part import Part
from vitto.projections import documents
from vitto.projections.documents import Document
from vitto.schemas import replies, requests
from vitto.schemas.commands import Resent, Unfile
from vitto.schemas.inbox import DEAD_LETTERS, Decision, OpenLetter, Skill, Task

_AT_ONCE = 100

_read = msgspec.json.Decoder(OpenLetter).decode


class Letters(Part):
    async def page(self, query: requests.LetterQuery) -> replies.Page[replies.LetterView]:
        await self._log.catch_up()
        found, total, cursor = documents.page(self._store, DEAD_LETTERS, query, query.plugin)
        return replies.Page[replies.LetterView](items=list(map(_view, found)), total=total, next_cursor=cursor)

    async def resend(self, request: requests.ResendRequest) -> replies.Resending:
        """Oldest first, and it ends the plugin's pause. It gives up once a hundred fail in a row."""
        await self._log.catch_up()
        self._plugins.runner(request.plugin).resume()
        ids = documents.ids(self._store, DEAD_LETTERS, request.plugin)
        if request.ids is not None:
            if unknown := set(request.ids).difference(ids):
                raise NotFoundError(f"The plugin {request.plugin} has no open letter {min(unknown)!r}.")
            ids = list(filter(set(request.ids).__contains__, ids))
        result = replies.Resending()
        for start in range(0, len(ids), _AT_ONCE):
            share = ids[start : start + _AT_ONCE]
            expired = await self._send(request.plugin, share)
            failed = sum(documents.find(self._store, DEAD_LETTERS, i) is not None for i in share) - expired
            result.expired += expired
            result.delivered += len(share) - failed - expired
            if failed == _AT_ONCE:
                break
        result.failed = len(ids) - result.delivered - result.expired
        return result

    async def dismiss(self, request: requests.DismissRequest) -> replies.Updated:
        """Closes letters that need no more attention. Their records stay in the topic."""
        await self._log.catch_up()
        owners, by_agent = (
            documents.owners(self._store, DEAD_LETTERS, request.ids),
            defaultdict[str, list[Unfile]](list),
        )
        for letter_id, agent_id in owners.items():
            by_agent[agent_id].append(Unfile(agent_id, letter_id))
        for commands in by_agent.values():
            await self._log.submit(*commands)
        return replies.Updated(updated=len(owners))

    async def _send(self, plugin: str, ids: list[str]) -> int:
        """Returns how many of the events Kafka no longer has."""
        by_source = defaultdict[tuple[str, int], dict[str, OpenLetter]](dict)
        for document in filter(None, (documents.find(self._store, DEAD_LETTERS, i) for i in ids)):
            opened = _read(document.json)
            by_source[opened.letter.topic, opened.letter.partition][document.id] = opened
        by_agent, expired = defaultdict[str, list[Resent]](list), 0
        for source, letters in by_source.items():
            events = await self._reread(*source, [opened.letter.offset for opened in letters.values()])
            for letter_id, opened in letters.items():
                event = events[opened.letter.offset]
                if isinstance(event, Task | Decision | Skill) and event.identity == opened.identity:
                    by_agent[event.agent_id].append(Resent(letter_id, plugin, opened.decisive, event))
                else:
                    expired += 1
        for commands in by_agent.values():
            await self._log.submit(*commands)
        return expired


def _view(document: Document) -> replies.LetterView:
    fields = msgspec.structs.asdict(_read(document.json).letter)
    return replies.LetterView(**fields, id=document.id, created_at=datetime.fromtimestamp(document.time / 1000, UTC))
