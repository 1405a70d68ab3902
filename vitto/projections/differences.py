"""Names what differs between two folds of the same ledger, and between the store and the index."""

import asyncio
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from vitto.adapters.embeddings import array, basis
from vitto.adapters.points import Stored
from vitto.curation.corpus import Corpus
from vitto.projections import shelves
from vitto.projections.folder import Projections
from vitto.projections.index import STATEMENTS
from vitto.projections.state import State
from vitto.schemas.content import Text, Vector
from vitto.schemas.items import ADMITTED, Item
from vitto.schemas.replies import Mismatch

Tables = Mapping[str, Mapping[Any, object]]

_EXAMPLES = 5
_NAMED_BY = {
    "tasks": "key",
    "seen": "identity",
    "wanted": "key",
    "item_counts": "agent || '/' || status",
    "judgements": "digest",
    "erasures": "name",
    "letters": "key",
    "activity": "agent || '/' || start",
    "journal": "partition || '/' || number",
}
_STORED = (*_NAMED_BY, "items", "learned", "bans", "usage", "verdicts", "stories", "served", "documents", "shelved")
_CORPUS = ("items", "banned", "wanted", "pool", "on_trial", "active", "self_learned", "review", "waiting", "on_topic")


def tables(state: State) -> Tables:
    """A copy of what is in memory."""
    copies = {name: dict(table) for name, table in state.tables.items()}
    corpora: dict[str, Corpus] = {agent_id: corpus.copy() for agent_id, corpus in copies["corpora"].items()}
    return copies | {"corpora": {agent_id: [getattr(c, name) for name in _CORPUS] for agent_id, c in corpora.items()}}


def in_tables(live: Tables, fresh: Tables) -> Iterator[Mismatch]:
    for name, table in live.items():
        keys = (key for key in sorted(table.keys() | fresh[name].keys()) if table.get(key) != fresh[name].get(key))
        yield from _mismatch(f"table {name}", "These differ from the ledger's.", keys)


def in_stores(db: sqlite3.Connection) -> list[Mismatch]:
    """`main` is the live store, and `other` the fresh one."""
    found: list[Mismatch] = []
    for table in _STORED:
        for first, second, detail in (
            ("main", "other", "The ledger doesn't give these rows."),
            ("other", "main", "These rows of the ledger's are missing or changed."),
        ):
            rows = f"select * from {first}.{table} except select * from {second}.{table}"
            found += _mismatch(
                f"store {table}", detail, _column(db, f"select {_NAMED_BY.get(table, 'id')} from ({rows})")
            )
    changed = "select key, body from other.content where body is not null except select key, body from main.content"
    found += _mismatch(
        "store content", "These texts or vectors are missing or changed.", _column(db, f"select key from ({changed})")
    )
    extra = "select key from main.content except select key from main.loose except select key from other.content"
    return [*found, *_mismatch("store content", "Nothing names these, or Kafka has lost them.", _column(db, extra))]


async def in_index(projections: Projections) -> dict[str, list[tuple[str, str]]]:
    """By what is wrong, the points' ids, each with the name that its item is indexed under."""
    store, index = projections.state.store, projections.index
    found: dict[str, list[tuple[str, str]]] = {"stale": [], "extra": [], "missing": []}
    for agent_id in list(index.outdated):
        await index.refresh(agent_id)
    query = "select id from items where status in ('review', 'active') union select id from bans"
    unseen = set(_column(store.db, query))
    async for points in index.qdrant.pages():
        owned, waiting = (
            store.owned([point.item_id for point in points]),
            set(_column(store.db, "select id from unindexed")),
        )
        for point in (point for point in points if point.item_id not in waiting):
            agent_id, item = owned.get(point.item_id, ("", None))
            if item is None or not _is_indexed(item):
                found["extra"].append(("", point.id))
            elif not _is_right(projections, agent_id, item, point):
                found["stale"].append((_holder(agent_id, item), item.id))
        unseen.difference_update(point.id for point in points)
        await asyncio.sleep(0)
    waiting = set(_column(store.db, "select id from unindexed"))
    for agent_id, item in store.owned(unseen - waiting).values():
        if _is_indexed(item) and not await index.qdrant.has(item.id):
            found["missing"].append((_holder(agent_id, item), item.id))
    return found


def of_index(found: Mapping[str, list[tuple[str, str]]]) -> Iterator[Mismatch]:
    for fault, points in found.items():
        yield from _mismatch("index", f"These points are {fault}.", sorted(point for _, point in points))


def _is_indexed(item: Item) -> bool:
    return item.text is not None and (item.status in ADMITTED or (item.banned and item.kind == "example"))


def _holder(agent_id: str, item: Item) -> str:
    return agent_id if item.kind == "example" else STATEMENTS


def _is_right(projections: Projections, agent_id: str, item: Item, point: Stored) -> bool:
    store = projections.state.store
    text, vector = store.body(item.text, Text), store.body(item.vector, Vector)
    if text and vector and point.id == item.id:
        focus = projections.index.focus(agent_id, text.prompt) if item.kind == "example" else text.prompt
        if vector.basis == basis(focus) and not np.allclose(point.vector, array(vector), atol=1e-4):
            return False
    is_shelved = point.shelves == set(shelves.of_item(agent_id, item))
    return is_shelved and point.facets == set(shelves.facets(agent_id, item))


def _column(db: sqlite3.Connection, query: str) -> Iterator[Any]:
    return (value for (value,) in db.execute(query))


def _mismatch(where: str, detail: str, names: Iterable[object]) -> Iterator[Mismatch]:
    examples, count = list[str](), 0
    for count, name in enumerate(names, 1):
        examples += [str(name)] * (count <= _EXAMPLES)
    if count:
        yield Mismatch(where=where, count=count, examples=examples, detail=detail)
