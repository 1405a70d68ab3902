"""Whom an item reaches. It is stored once, and stands on a shelf for each kind of reader."""

import sqlite3
from collections.abc import Collection, Iterable, Sequence

from vitto.adapters.points import Facets, Shelf
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import ADMITTED, FROM_PEOPLE, Item
from vitto.schemas.records import encode

EVERYONE = "everyone"
TAUGHT = "taught"
"""The kind of shelf for knowledge from people, which is searched apart so that nothing can crowd it out."""

FROM_PEOPLE_ALONE, BANNED = "active, from people", "banned"
"""Beside the statuses: the examples that a holdout is served, and those that must not be learned again."""


def of_agent(agent_id: str) -> str:
    return f"agent:{agent_id}"


def of_tags(tags: Iterable[str]) -> list[str]:
    return [f"tag:{tag}" for tag in sorted({tag.strip().casefold() for tag in tags} - {""})]


def kind_of(item: Item) -> str:
    return TAUGHT if item.kind == "knowledge" and item.source in FROM_PEOPLE else item.kind


def holders(agent_id: str, item: Item) -> list[str]:
    owner = item.author or agent_id
    own = [] if owner == NO_AGENT else [of_agent(owner)]
    return own + ([EVERYONE] if item.kind == "memory" else of_tags(item.tags))


def of_item(agent_id: str, item: Item) -> list[Shelf]:
    status = BANNED if item.banned else item.status
    shelves = [Shelf(holder, item.scope, status, kind_of(item)) for holder in holders(agent_id, item)]
    if (item.kind, item.status) == ("example", "active") and item.source in FROM_PEOPLE:
        shelves += [shelf._replace(status=FROM_PEOPLE_ALONE) for shelf in shelves]
    return shelves


def facets(agent_id: str, item: Item) -> list[str]:
    """What a person can narrow a search by. A banned item has none, since no list of theirs holds it."""
    if item.banned:
        return []
    return [*holders(agent_id, item), *_named(kind=item.kind, status=item.status, source=item.source, scope=item.scope)]


def having(any_holder: Sequence[str], status: str | None, **filters: str | None) -> Facets:
    """With no holder, anyone's. With no status, the active items and those in review."""
    statuses = [f"status:{each}" for each in ([status] if status else sorted(ADMITTED))]
    return Facets([group for group in (any_holder, statuses, *([facet] for facet in _named(**filters))) if group])


def _named(**values: str | None) -> list[str]:
    return [f"{name}:{value}" for name, value in values.items() if value]


class Stock:
    """The shelves of the active statements, so that an empty one needn't be searched, and a list can match tags."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def update(self, statements: Collection[tuple[str, Item]]) -> None:
        self._db.executemany("delete from shelved where id = ?", [(item.id,) for _, item in statements])
        rows = [
            (holder, kind_of(item), item.scope or "", item.id)
            for agent_id, item in statements
            if item.status == "active"
            for holder in holders(agent_id, item)
        ]
        self._db.executemany("insert into shelved values (?, ?, ?, ?)", rows)

    def shelves(self, holders: list[str], scope: str | None, kind: str) -> list[Shelf]:
        """Those that a reader in `scope` may see, or none if they are all empty."""
        query = (
            "select 1 from shelved where holder in (select value from json_each(?)) and kind = ? and scope in (?, '')"
        )
        if not self._db.execute(f"{query} limit 1", [encode(holders).decode(), kind, scope or ""]).fetchone():
            return []
        return [Shelf(holder, each, "active", kind) for holder in holders for each in {scope, None}]
