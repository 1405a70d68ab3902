"""JSON documents in named collections: the open dead letters, replays, and what plugins file, such as evaluations."""

from typing import NamedTuple

from vitto.curation.windows import DAY
from vitto.projections.pages import Number, read_cursor, write_cursor
from vitto.projections.store import Store
from vitto.schemas.facts import DocumentFiled
from vitto.schemas.inbox import DEAD_LETTERS
from vitto.schemas.replay import REPLAYS, STAGED, UNDO
from vitto.schemas.requests import AgentQuery

OURS = (DEAD_LETTERS, REPLAYS, STAGED, UNDO)
LIFE = 30 * DAY
"""That of the documents in Vitto's own collections."""


class Document(NamedTuple):
    id: str
    time: int
    json: str


class Documents(NamedTuple):
    found: list[Document]
    total: int
    next_cursor: str | None


def file(store: Store, partition: int, agent_id: str, time: int, fact: DocumentFiled) -> list[str]:
    """Like `remove`, it returns the content that is no longer named."""
    replaced = remove(store, fact.id)
    names = fact.names or (None, None, None)
    row = [fact.id, fact.collection, fact.label, agent_id, fact.scope, partition, time, fact.content, *names]
    store.db.execute("insert into documents values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
    if fact.copy:
        store.db.execute(
            "replace into letters values (?, ?, ?, ?, ?, ?, ?, null)", [fact.copy, agent_id, partition, time, *names]
        )
    return replaced


def remove(store: Store, document_id: str) -> list[str]:
    return [key for (key,) in store.db.execute("delete from documents where id = ? returning content", [document_id])]


def expire(store: Store, partition: int, time: int) -> list[str]:
    """Kafka may take some days more to drop a letter, and until then it must be erasable."""
    store.db.execute("delete from letters where time < ? and partition = ?", [time - 2 * LIFE, partition])
    query = "delete from documents where collection in (?, ?, ?, ?) and time < ? and partition = ? returning content"
    return [key for (key,) in store.db.execute(query, [*OURS, time - LIFE, partition])]


def of_agent(store: Store, agent_id: str, collection: str) -> list[tuple[str, str, str]]:
    """Each one's id, label and content key."""
    query = "select id, label, content from documents where agent = ? and collection = ? order by id"
    return store.db.execute(query, [agent_id, collection]).fetchall()


def find(store: Store, collection: str, document_id: str) -> Document | None:
    query = "select time, content from documents where id = ? and collection = ?"
    row = store.db.execute(query, [document_id, collection]).fetchone()
    return row and Document(document_id, row[0], store.note(row[1]))


def owners(store: Store, collection: str, ids: list[str]) -> dict[str, str]:
    """The agent of each of these that is in the collection."""
    return {
        name: agent
        for name, agent, its in store.having("id, agent, collection", "documents", "id", ids)
        if its == collection
    }


def ids(store: Store, collection: str, label: str) -> list[str]:
    """In the order of their filing."""
    query = "select id from documents where collection = ? and label = ? order by rowid"
    return [document_id for (document_id,) in store.db.execute(query, [collection, label])]


def count_by_label(store: Store, collection: str) -> dict[str | None, int]:
    return dict(store.db.execute("select label, count(*) from documents where collection = ? group by 1", [collection]))


def page(store: Store, collection: str, query: AgentQuery, label: str | None = None) -> Documents:
    """Newest first."""
    filters = {"collection": collection, "label": label, "agent": query.agent_id, "scope": query.scope}
    where = " and ".join(f"{column} = ?" for column, value in filters.items() if value)
    values: list[object] = [value for value in filters.values() if value]
    (total,) = store.db.execute(f"select count(*) from documents where {where}", values).fetchone()
    if query.cursor:
        where += " and (time, id) < (?, ?)"
        values += read_cursor(query.cursor, tuple[Number, str])
    rows = store.db.execute(
        f"select id, time, content from documents where {where} order by time desc, id desc limit ?",
        [*values, query.limit + 1],
    ).fetchall()
    found = [Document(name, time, store.note(content)) for name, time, content in rows[: query.limit]]
    return Documents(found, total, write_cursor((found[-1].time, found[-1].id)) if len(rows) > query.limit else None)
