"""The latest things that happened, in order, for the event stream.

Each partition numbers its entries as it is folded, so a position means the same on every worker.
"""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from heapq import merge
from itertools import islice
from typing import Any, NamedTuple

from vitto.errors import InvalidError
from vitto.projections.state import State
from vitto.projections.store import Store
from vitto.schemas.facts import GuardMoved
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import ADMITTED, FROM_PEOPLE, SELF_LEARNED, Item
from vitto.schemas.requests import AgentQuery

KEPT = 10_000  # in each partition
GAP, SELF_LEARNING = "introspection.gap", "introspection.self-learning"
_AT_ONCE = 200
_COLUMNS = "time, partition, number, name, agent, data, content"

Position = tuple[int, ...]
"""How many entries of each partition a listener has had."""


class Entry(NamedTuple):
    """`data` holds ids and numbers. An announcement has `content` instead, which names a note."""

    name: str
    agent_id: str
    data: dict[str, Any] | None = None
    content: str | None = None


class Happening(NamedTuple):
    position: Position
    name: str
    data: dict[str, Any]


def about_item(agent_id: str, before: Item | None, item: Item) -> Entry | None:
    """What a commit did to an item, if that is news. The comings and goings of the pool are not."""
    if (item.status == "candidate" and not (before and before.status in ADMITTED)) or item.reason == "pool-full":
        return None
    if before is not None and (before.status, before.serial) == (item.status, item.serial):
        return None
    if item.source == SELF_LEARNED:
        name = SELF_LEARNING
    elif item.source in FROM_PEOPLE and item.status == "active":
        name = "conscience.training.taught"
    else:
        name = "conscience.training.learned" if item.status == "active" else "introspection.item"
    data = {"itemId": item.id, "kind": item.kind, "source": item.source, "status": item.status, "reason": item.reason}
    return Entry(
        name, item.author or agent_id, data | {"score": item.grade, "scope": item.scope, "taskId": item.task_id}
    )


def about_discarded(agent_id: str, count: int) -> Entry:
    """Tasks that came with a low score, and so never became items."""
    return Entry(SELF_LEARNING, agent_id, {"status": "rejected", "reason": "low-score", "count": count})


def about_guard(agent_id: str, move: GuardMoved) -> Entry:
    return Entry("introspection.guard", agent_id, {"status": move.phase, "suspects": len(move.suspects)})


def write(store: Store, partition: int, written: int, time: int, entries: Sequence[Entry]) -> list[str]:
    """Appends after `written` others, and returns the content of the entries that make room."""
    store.db.executemany(
        "insert into journal values (?, ?, ?, ?, ?, ?, ?)",
        [
            (partition, number, time, entry.name, entry.agent_id, json.dumps(entry.data), entry.content)
            for number, entry in enumerate(entries, written + 1)
        ],
    )
    query = "delete from journal where partition = ? and number <= ? returning content"
    return [key for (key,) in store.db.execute(query, [partition, written + len(entries) - KEPT]) if key]


def end(state: State, partitions: int) -> Position:
    return tuple(state.head(partition).announced for partition in range(partitions))


def read(state: State, position: Position) -> list[Happening]:
    """The next entries. If some have made room since `position`, a gap says how many."""
    reached = [max(had, last - KEPT) for had, last in zip(position, end(state, len(position)), strict=True)]
    if missed := sum(reached) - sum(position):
        return [Happening(tuple(reached), GAP, {"type": GAP, "missed": missed})]
    query = f"select {_COLUMNS} from journal where partition = ? and number > ? order by number limit ?"
    rows = (state.store.db.execute(query, [*start, _AT_ONCE]).fetchall() for start in enumerate(position))
    happenings = []
    for time, partition, number, *entry in islice(merge(*rows), _AT_ONCE):
        reached[partition] = number
        happenings.append(Happening(tuple(reached), entry[0], _told(state, time, *entry)))
    return happenings


def latest(state: State, position: Position, query: AgentQuery, most: int) -> tuple[list[Happening], int]:
    """The entries up to `position`, newest first, each with the position before it. Also how many are kept in all."""
    db, filters = state.store.db, [query.agent_id, query.scope or None]
    its = "(?2 is null or json_extract(data, '$.scope') = ?2) and data != '{}'"  # a deleted agent's entries are blank
    its += " and agent = ?1" if query.agent_id else ""
    last = (
        f"select {_COLUMNS} from journal where {its} and partition = ?3 and number <= ?4 order by number desc limit ?5"
    )
    rows = (db.execute(last, [*filters, *start, most]).fetchall() for start in enumerate(position))
    happenings, reached = [], list(position)
    for time, partition, number, *entry in islice(merge(*rows, reverse=True), most):
        reached[partition] = number - 1
        happenings.append(Happening(tuple(reached), entry[0], _told(state, time, *entry)))
    if any(filters):
        return happenings, db.execute(f"select count(*) from journal where {its}", filters).fetchone()[0]
    (blank,) = db.execute("select count(*) from journal where data = '{}'").fetchone()
    return happenings, sum(min(announced, KEPT) for announced in end(state, len(position))) - blank


def _told(state: State, time: int, name: str, agent_id: str, data: str, content: str | None) -> dict[str, Any]:
    own: dict[str, Any] = json.loads(state.store.note(content) or data)
    when = datetime.fromtimestamp(time / 1000, UTC).isoformat()
    return own | {"type": name, "agentId": None if agent_id == NO_AGENT else agent_id, "time": when}


def write_position(position: Position) -> str:
    return ".".join(map(str, position))


def read_position(text: str, end: Position) -> Position:
    parts = text.strip().split(".")
    if len(parts) == len(end) and all(part.isdecimal() and len(part) < 20 for part in parts):
        position = tuple(map(int, parts))
        if all(had <= last for had, last in zip(position, end, strict=True)):
            return position
    raise InvalidError("Last-Event-ID: pass the id of an event of this stream, unchanged")
