"""Finds a page of a list of items, and its total, at a cost that doesn't grow with the list.

No index has all items in order, since the pool would churn it. So a list is merged from runs that do have one.
"""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from vitto.projections.store import unpack_body
from vitto.schemas.content import Text
from vitto.schemas.records import encode
from vitto.schemas.requests import ItemQuery

Position = tuple[int, int, str]
"""An item's time of creation, its serial and its id."""

_KEPT = "review", "active", "retired"
IS_KEPT = f"status in {_KEPT}"  # SQLite uses a partial index only for a query that repeats its condition
_SHELVED = "id in (select id from shelved where holder in (select value from json_each(:holders)))"
_MENTIONS = "exists (select 1 from content where key = text and mentions(body, :q))"


class _Run(NamedTuple):
    rows: str  # what follows `from`
    size: int | None  # if it is known without counting


def newest(
    db: sqlite3.Connection, query: ItemQuery, holders: list[str], below: Position | None, most: int
) -> tuple[list[Position], int]:
    """The first `most` below a position, and the length of the whole list. `holders` reach the query's agent."""
    values = dict(query) | {"holders": encode(holders).decode(), "q": (query.q or "").casefold(), "most": most}
    values |= zip(("created_at", "serial", "id"), below or (), strict=False)
    runs = list(_runs(db, query, values))
    if query.q:
        db.create_function("mentions", 2, _mentions, deterministic=True)
        runs = [_Run(f"{run.rows} and {_MENTIONS}", None) for run in runs]
    found, total = set[Position](), 0
    for rows, size in runs:
        total += db.execute(f"select count(*) from {rows}", values).fetchone()[0] if size is None else size
        select = f"select created_at, serial, id from {rows}"
        select += " and (created_at, serial, id) < (:created_at, :serial, :id)" if below else ""
        # In an index's own order, SQLite leaves each agent at its first row that is too old. The ids are in none.
        found.update(
            top := db.execute(f"{select} order by created_at desc, serial desc limit :most", values).fetchall()
        )
        if len(top) == most:
            tied = values | {"tied_at": top[-1][0], "tied_serial": top[-1][1]}
            found.update(db.execute(f"{select} and created_at = :tied_at and serial = :tied_serial", tied))
    return sorted(found, reverse=True)[:most], total


def _runs(db: sqlite3.Connection, query: ItemQuery, values: dict[str, object]) -> Iterator[_Run]:
    """One for each status, and one for what reaches an agent from elsewhere."""
    narrowed = "".join(f" and {name} = :{name}" for name in ("status", "kind", "source", "scope") if values[name])
    own = narrowed + (" and agent = :agent_id" if query.agent_id else "")
    counts = f"item_counts where count > 0 and status != 'erased'{own}"
    for status, size in db.execute(f"select status, sum(count) from {counts} group by status", values).fetchall():
        if query.kind not in (None, "example"):
            index = "items_stated where kind != 'example'"
        elif status in _KEPT and not query.agent_id:
            index = f"items_kept where {IS_KEPT}"
        else:
            index = f"items_in_order where agent in (select agent from {counts} and status = '{status}')"
        yield _Run(f"items indexed by {index} and status = '{status}'{own}", size)
    if query.agent_id and query.kind != "example":
        yield _Run(f"items where {_SHELVED} and agent != :agent_id{narrowed}", None)


def _mentions(body: bytes, words: str) -> bool:
    text = body and unpack_body(body)
    return isinstance(text, Text) and (words in text.prompt.casefold() or words in text.output.casefold())
