"""Examples and statements that people vouch for, many at a time."""

import asyncio
from collections import defaultdict
from typing import Any, NamedTuple

from msgspec.structs import replace

from vitto.curation.people import precedent
from vitto.errors import InvalidError
from vitto.formats import events, lessons
from vitto.formats.secrets import scrub
from vitto.operations.limits import Limits
from vitto.operations.part import Part
from vitto.projections import rivals
from vitto.projections.index import STATEMENTS
from vitto.projections.topics import Topics
from vitto.schemas.commands import Teach
from vitto.schemas.content import Text, Vector
from vitto.schemas.imports import Imported, ImportItem, ImportRequest, Result
from vitto.schemas.items import LIVE, Item, Kind, Reason, Refusal
from vitto.schemas.records import encode

_PER_COMMIT = 250  # a context request for the same agent may have to wait until so many are indexed
_PER_EMBEDDING = 16  # other background work gets its turn between them

_ENDINGS: dict[Reason | None, str] = {
    "withdrawn": "rejected by a person",
    "erased": "erased",
    "harmful": "found harmful",
    "merged": "merged with another item",
    "superseded": "replaced by another item",
}


class _Entry(NamedTuple):
    id: str
    digest: str
    item: ImportItem
    text: Text


class Importing(Part):
    async def add(self, request: ImportRequest) -> Imported:
        """Importing the same again changes nothing, whatever has become of the items."""
        await self._log.catch_up()
        results: list[Result] = []
        for start in range(0, len(request.items), _PER_COMMIT):
            results += await self._add(request.agent_id, request.scope, request.items[start : start + _PER_COMMIT])
        return Imported(results=results)

    async def _add(self, agent_id: str, scope: str | None, values: list[Any]) -> list[Result]:
        entries, limits = [], self._new_limits()
        limits.admit(agent_id, None)
        for value in values:
            await asyncio.sleep(0)
            entries.append(self._read(agent_id, scope, value, limits))
        new: dict[str, _Entry] = {}
        for entry in entries:
            if isinstance(entry, _Entry) and self._precedent(agent_id, entry) is None:
                new.setdefault(entry.digest, entry)
        if new:
            await self._log.submit(*await self._commands(agent_id, list(new.values())))
            await self._index.refresh(agent_id)
            await self._index.refresh(STATEMENTS)
        return [e if isinstance(e, Result) else self._result(agent_id, e, new.get(e.digest) is e) for e in entries]

    def _read(self, agent_id: str, scope: str | None, value: Any, limits: Limits) -> _Entry | Result:
        try:
            item, text = lessons.read(value, scope)
            is_example = item.final_kind == "example"
            digest = self._keys.text(item.scope, text) if is_example else self._keys.statement(item.scope, text.prompt)
            entry = _Entry(rivals.import_id(self._keys, agent_id, item, text, digest), digest, item, text)
            if self._precedent(agent_id, entry) is None:
                lessons.check_size(item.final_kind, text, self._agent(agent_id).policy.context_tokens)
                events.within_limit(encode(text), "item")
                limits.admit(agent_id, item.scope)
        except InvalidError as error:
            return Result(status="refused", detail=scrub(str(error)))
        return entry

    def _precedent(self, agent_id: str, entry: _Entry) -> Item | Refusal | None:
        return precedent(self._agent(agent_id).corpus, entry.digest, self._state.item(entry.id))

    def _result(self, agent_id: str, entry: _Entry, was_sent: bool) -> Result:
        found = self._precedent(agent_id, entry)
        if not isinstance(found, Item):
            return Result(status="ended", detail=_ENDINGS[found or "erased"])  # with none, its agent has been deleted
        if found.status not in LIVE:
            return Result(status="ended", item_id=found.id, detail=_ENDINGS.get(found.reason, found.status))
        if found.digest != entry.digest:
            return Result(status="ended", item_id=found.id, detail="edited by a person")
        return Result(status="added" if was_sent and found.id == entry.id else "present", item_id=found.id)

    async def _commands(self, agent_id: str, entries: list[_Entry]) -> list[Teach]:
        groups = defaultdict[tuple[str | None, Kind], list[_Entry]](list)
        for entry in entries:
            groups[entry.item.scope, entry.item.final_kind].append(entry)
        made = {c.item_id: c for key, group in groups.items() for c in await self._of_one_kind(agent_id, *key, group)}
        return [made[entry.id] for entry in entries]

    async def _of_one_kind(self, agent_id: str, scope: str | None, kind: Kind, entries: list[_Entry]) -> list[Teach]:
        prompts = [entry.text.prompt for entry in entries]
        focuses = [self._index.focus(agent_id, prompt) for prompt in prompts] if kind == "example" else prompts
        vectors: list[Vector] = []
        for start in range(0, len(focuses), _PER_EMBEDDING):
            vectors += await self._index.embedder.embed(focuses[start : start + _PER_EMBEDDING], background=True)
        embedded, agent = list(zip(entries, focuses, vectors, strict=True)), self._agent(agent_id)
        clusters: dict[str, str] = {}
        if loose := [(e.id, focus, vector) for e, focus, vector in embedded if kind == "example" and not e.item.topic]:
            clusters = await Topics(agent, self._index, self._store).sort(scope, loose)
        commands = [
            Teach(
                agent_id,
                item_id,
                text,
                digest,
                vector,
                scope,
                scrub(item.topic) if item.topic else None,
                kind,
                cluster=clusters.get(item_id),
                imported=True,
                subject=self._keys.subject(item.subject),
            )
            for (item_id, digest, item, text), _, vector in embedded
        ]
        twins = await rivals.of_imports(agent, commands, self._index, self._store)
        return [replace(command, twins=its) for command, its in zip(commands, twins, strict=True)]
