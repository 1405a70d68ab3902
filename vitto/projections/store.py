"""The SQLite file that holds what is too large for memory, and the saved tables.

Writes gather in one transaction until `commit`, so the file is always the fold of a ledger prefix.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from vitto.adapters.disk import Database
from vitto.schemas.content import Body, Note, Text, Vector
from vitto.schemas.facts import EventReceived, VerdictRecorded
from vitto.schemas.items import LIVE, SELF_LEARNED, Item, Judgement, TaskRecord
from vitto.schemas.records import encode, pack

LAYOUT = 6
"""Raise it with any change to what is saved. State of another layout is rebuilt from the ledger."""


unpack_item = msgspec.msgpack.Decoder(Item).decode
unpack_body = msgspec.msgpack.Decoder(Body).decode
unpack_judgement = msgspec.msgpack.Decoder(Judgement).decode
_unpack_task = msgspec.msgpack.Decoder(TaskRecord).decode

_MOST_MISSES = 10_000

_SCHEMA = """
pragma journal_mode = wal;
pragma synchronous = normal;
pragma cache_size = -65536;
pragma wal_autocheckpoint = 20000;

create table if not exists saved(name, key, value, primary key(name, key)) without rowid;
-- Keys are random, so an index is touched all over. One of short numbers stays in the cache ten times as long.
create table if not exists tasks(number, key, record);
create index if not exists tasks_by_number on tasks(number);
create table if not exists seen(identity primary key, topic, partition, offset) without rowid;
create table if not exists wanted(key primary key, agent) without rowid;
create table if not exists parts(partition, commit_id, record);

-- An erased item has the status 'erased' here, and no list shows it.
create table if not exists items(
    id unique, agent, status, kind, source, scope, created_at, serial, text, subject, origin, item
);
create index if not exists items_by_origin on items(origin) where origin is not null;
create index if not exists items_by_subject on items(subject) where subject is not null;
create index if not exists items_in_order on items(agent, status, created_at, serial);
-- For lists over all agents. It leaves out the pool, whose rows come and go with the traffic.
create index if not exists items_kept on items(status, created_at, serial, id, kind, source, scope, agent)
    where status in ('review', 'active', 'retired');
create index if not exists items_stated on items(kind, status, created_at, serial, source, scope, agent)
    where kind != 'example';
-- So that a list needn't count its rows. The scope is '' where an item has none.
create table if not exists item_counts(
    agent, status, kind, source, scope, count, primary key(agent, status, kind, source, scope)
) without rowid;
create table if not exists learned(id primary key, agent, time) without rowid;
create table if not exists learners(agent primary key, ever, last_day, on_that_day) without rowid;
create trigger if not exists count_learned after insert on learned begin
    insert into learners values (new.agent, 1, new.time / 86400000, 1) on conflict do update set
    ever = ever + 1, last_day = excluded.last_day, on_that_day = 1 + on_that_day * (last_day = excluded.last_day);
end;
create table if not exists bans(id primary key, agent) without rowid;
create index if not exists bans_by_agent on bans(agent);
create table if not exists usage(id primary key, served, successes, failures, repeats) without rowid;
create table if not exists verdicts(id primary key, agent, scope, score, approved, succeeded) without rowid;
-- What choosing has embedded. The one table that differs from worker to worker.
create table if not exists sketches(id unique, agent, basis, sketch);
create index if not exists sketches_by_agent on sketches(agent, id);
create table if not exists judgements(
    agent, digest, time, model, partition, about, subject, judgement, primary key(agent, digest, time, model)
) without rowid;
create table if not exists stories(id, time, step);
create index if not exists stories_by_id on stories(id);
create table if not exists served(id, time, key, primary key(id, time, key)) without rowid;
create table if not exists erasures(name, partition, erasure, primary key(name, partition)) without rowid;

-- The body is null while the ledger is ahead of the content.
create table if not exists content(key unique, partition, body);
-- Content that no item or agent names: not yet, never, or no longer.
create table if not exists loose(key primary key, partition, sequence) without rowid;

create table if not exists documents(
    id unique, collection, label, agent, scope, partition, time, content, about, subject, author
);
create index if not exists documents_by_agent on documents(agent, collection, label);
create index if not exists documents_by_topic on documents(about) where about is not null;
-- The records of `vitto.dead-letters`, open or not.
create table if not exists letters(key primary key, agent, partition, time, about, subject, author, erased_at);
create index if not exists documents_in_order on documents(collection, time, id);
create table if not exists journal(partition, number, time, name, agent, data, content, primary key(partition, number));
create index if not exists journal_by_agent on journal(agent, partition, number) where data != '{}';
create index if not exists journal_blank on journal(partition) where data = '{}';
create table if not exists activity(
    step, start, agent, partition, tasks, successes, failures, self_learned, taught, statements,
    primary key(step, start, agent)
) without rowid;

create table if not exists shelved(holder, kind, scope, id, primary key(holder, kind, scope, id)) without rowid;
create index if not exists shelved_by_id on shelved(id);
create table if not exists unindexed(number integer primary key, agent, id);
create index if not exists unindexed_by_agent on unindexed(agent);
create table if not exists pieces(agent, piece, id, primary key(agent, piece, id)) without rowid;
create table if not exists boilerplate(agent, piece, primary key(agent, piece)) without rowid;
"""


class Store:
    def __init__(self, path: Path) -> None:
        self.path, self.db = path, Database(path, check_same_thread=False)
        self.behind: Store | None = None  # has the content that this one lacks
        try:
            self.db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.db.close()
            raise
        self.no_tasks = set[str]()
        """Keys that were lately found to have no record. The fold asks again for all that the curator asked for."""
        self._unclaimed: dict[str, tuple[int, int]] = {}  # nearly all is named at once, and never reaches `loose`

    def commit(self) -> None:
        self._write_unclaimed()
        self.db.commit()

    def close(self) -> None:
        """Drops whatever was written since the last commit."""
        self.db.close()

    def snapshot(self, attached: Path | None = None) -> sqlite3.Connection:
        """Reads what is committed now, whatever is written later. `attached` is there as `other`."""
        db = sqlite3.connect(self.path, check_same_thread=False)
        if attached is not None:
            db.execute("attach ? as other", [str(attached)])
        db.execute("begin")
        db.execute("select count(*) from main.saved").fetchone()
        return db

    def check(self) -> None:
        """Raises `sqlite3.DatabaseError` if the file is damaged. It reads all of it, and may run on any thread."""
        with closing(self.snapshot()) as db:
            if (verdict := db.execute("pragma quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict)

    def rewrite(self) -> bool:
        """Leaves no byte of a deleted row in the file or its log, as even `secure_delete` does. It must be committed.

        False if a snapshot has kept the log from being emptied.
        """
        self.db.execute("vacuum")
        self.db.execute("pragma busy_timeout = 0")
        (was_busy, _, _) = self.db.execute("pragma wal_checkpoint(truncate)").fetchone()
        return not was_busy

    def saved(self, name: str, value_type: Any) -> Iterator[tuple[Any, Any]]:
        decode = msgspec.msgpack.Decoder(value_type).decode
        for key, value in self.db.execute("select key, value from saved where name = ?", [name]):
            yield key, decode(value)

    def save(self, name: str, rows: Iterable[tuple[Any, object]]) -> None:
        self.db.executemany("replace into saved values (?, ?, ?)", ((name, k, pack(v)) for k, v in rows))

    def tasks(self, keys: Collection[str]) -> dict[str, TaskRecord]:
        wanted = set(keys) - self.no_tasks
        rows = self.having("key, record", "tasks", "number", list(map(_number, wanted)))
        found = {key: _unpack_task(record) for key, record in rows if key in wanted}
        if len(self.no_tasks) > _MOST_MISSES:
            self.no_tasks.clear()
        self.no_tasks.update(wanted.difference(found))
        return found

    def put_tasks(self, records: Mapping[str, TaskRecord], stored: Container[str]) -> None:
        """`stored` are the keys that have a record already."""
        self.no_tasks.difference_update(records)
        rows = [(_number(key), key, pack(record)) for key, record in records.items()]
        self.db.executemany("insert into tasks values (?, ?, ?)", [row for row in rows if row[1] not in stored])
        changed = [row for row in rows if row[1] in stored]
        self.db.executemany("update tasks set record = ?3 where number = ?1 and key = ?2", changed)

    def was_restored(self) -> bool:
        """Whether the first task came through another Kafka."""
        row = self.db.execute("select record from tasks order by rowid limit 1").fetchone()
        origin = _unpack_task(row[0]).known_origin if row else None
        return origin is not None and origin.partition < 0

    def seen(self, identities: Collection[str]) -> set[str]:
        return {identity for (identity,) in self.having("identity", "seen", "identity", identities)}

    def put_event(self, event: EventReceived) -> None:
        self.db.execute(
            "replace into seen values (?, ?, ?, ?)",
            [event.identity, event.topic, event.partition, event.offset],
        )

    def put_refusal(self, identity: str) -> None:
        self.db.execute("replace into seen(identity) values (?)", [identity])

    def wanted(self) -> list[tuple[str, str]]:
        return self.db.execute("select agent, key from wanted").fetchall()

    def put_wanted(self, agent_id: str, key: str, wanted: bool) -> None:
        if wanted:
            self.db.execute("replace into wanted values (?, ?)", [key, agent_id])
        else:
            self.db.execute("delete from wanted where key = ?", [key])

    def stage(self, partition: int, commit_id: str, record: bytes) -> None:
        self.db.execute("insert into parts values (?, ?, ?)", [partition, commit_id, record])

    def unstage(self, partition: int, commit_id: str) -> list[bytes]:
        """The parts of an accepted commit. Those of its rivals can never count, and go too."""
        rows = self.db.execute("delete from parts where partition = ? returning rowid, commit_id, record", [partition])
        return [record for _, owner, record in sorted(rows) if owner == commit_id]

    def items(self, ids: Collection[str]) -> dict[str, Item]:
        return {item_id: unpack_item(item) for item_id, item in self.having("id, item", "items", "id", ids)}

    def owned(self, ids: Collection[str]) -> dict[str, tuple[str, Item]]:
        """Each item with the id of the agent whose corpus it is in."""
        rows = self.having("id, agent, item", "items", "id", ids)
        return {item_id: (agent_id, unpack_item(item)) for item_id, agent_id, item in rows}

    def corpus_items(self, agent_id: str) -> Iterator[Item]:
        """The live ones, and the banned."""
        query = (
            "select item from items where agent = ?1 and status in ('candidate', 'review', 'active') "
            "union all select item from bans join items using (id) where bans.agent = ?1"
        )
        return (unpack_item(item) for (item,) in self.db.execute(query, [agent_id]))

    def put_items(self, items: Collection[tuple[str, Item]], stored: Mapping[str, Item], time: int) -> None:
        """`stored` has those that are replaced."""
        counts = Counter([_group(agent, item) for agent, item in items])
        counts.subtract([_group(agent, stored[item.id]) for agent, item in items if item.id in stored])
        self.db.executemany(
            "insert into item_counts values (?, ?, ?, ?, ?, ?6) on conflict do update set count = count + ?6",
            [(*group, count) for group, count in counts.items() if count],
        )
        self.db.executemany(
            "replace into items values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (
                    i.id,
                    agent,
                    _listed_status(i),
                    i.kind,
                    i.source,
                    i.scope,
                    i.created_at,
                    i.serial,
                    i.shown_text,
                    i.subject,
                    i.origin,
                    pack(i),
                )
                for agent, i in items
            ],
        )
        self.db.executemany("delete from sketches where id = ?", [(i.id,) for _, i in items if i.status not in LIVE])
        self.db.executemany(
            "insert or ignore into learned values (?, ?, ?)",
            [(i.id, agent, time) for agent, i in items if i.status == "active" and i.source == SELF_LEARNED],
        )

    def put_ban(self, agent_id: str, item: Item) -> None:
        if item.banned:
            self.db.execute("replace into bans values (?, ?)", [item.id, agent_id])
        else:
            self.db.execute("delete from bans where id = ?", [item.id])

    def judgements(self, agent_id: str, digest: str) -> list[Judgement]:
        """Newest first. They outlast their items."""
        query = "select judgement from judgements where agent = ? and digest = ? order by time desc"
        return [unpack_judgement(raw) for (raw,) in self.db.execute(query, [agent_id, digest])]

    def put_judgement(self, partition: int, agent_id: str, time: int, fact: VerdictRecorded) -> None:
        """One that is used again is on record already."""
        if fact.judgement not in self.judgements(agent_id, fact.digest):
            row = [
                agent_id,
                fact.digest,
                time,
                fact.judgement.model,
                partition,
                fact.about,
                fact.subject,
                pack(fact.judgement),
            ]
            self.db.execute("replace into judgements values (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def body[B: (Text, Vector, Note)](self, key: str | None, body_type: type[B]) -> B | None:
        row = self.db.execute("select body from content where key = ?", [key]).fetchone()
        if not (row and row[0]):
            return self.behind.body(key, body_type) if self.behind else None
        body = unpack_body(row[0])
        return body if isinstance(body, body_type) else None

    def note(self, key: str | None) -> Any:
        note = self.body(key, Note)
        return note and note.value

    def put_content(self, partition: int, records: Collection[tuple[str, int, Body]], decided: int) -> None:
        """Content of a commit up to number `decided` is written only if it is named, so what is erased never is."""
        if late := [key for key, sequence, _ in records if sequence <= decided]:
            unnamed = set(late).difference(key for (key,) in self.having("key", "content", "key", late))
            self.db.executemany("replace into loose values (?, ?, 0)", [(key, partition) for key in unnamed])
            records = [record for record in records if record[0] not in unnamed]
        rows = [(key, partition, pack(body)) for key, _, body in records]
        self.db.executemany("replace into content values (?, ?, ?)", rows)
        self._unclaimed.update((key, (partition, sequence)) for key, sequence, _ in records if sequence > decided)

    def delete_content(self, keys: Collection[str]) -> None:
        for key in keys:
            self._unclaimed.pop(key, None)
        self.db.executemany("delete from content where key = ?", [(key,) for key in keys])
        self.db.executemany("delete from loose where key = ?", [(key,) for key in keys])

    def claim_content(self, partition: int, keys: Iterable[str]) -> None:
        others = [key for key in keys if self._unclaimed.pop(key, None) is None]
        self.db.executemany("delete from loose where key = ?", [(key,) for key in others])
        self.db.executemany("insert or ignore into content values (?, ?, null)", [(key, partition) for key in others])

    def release_content(self, keys: Collection[str]) -> None:
        """Deletes our copy now. The key stays loose until its tombstone comes."""
        for key in keys:
            self._unclaimed.pop(key, None)
        self.db.executemany(
            "replace into loose select key, partition, 0 from content where key = ? and body is not null",
            [(key,) for key in keys],
        )
        self.db.executemany("delete from content where key = ?", [(key,) for key in keys])

    def garbage(self, partition: int, sequence: int, most: int) -> list[str]:
        """The content that no commit after number `sequence` can name."""
        self._write_unclaimed()
        query = "select key from loose where partition = ? and sequence <= ? limit ?"
        return [key for (key,) in self.db.execute(query, [partition, sequence, most])]

    def _write_unclaimed(self) -> None:
        self.db.executemany("replace into loose values (?, ?, ?)", [(k, *at) for k, at in self._unclaimed.items()])
        self._unclaimed.clear()

    def having(self, columns: str, table: str, key: str, values: Collection[str | int]) -> Iterable[Any]:
        if not values:
            return ()
        query = f"select {columns} from {table} where {key} in (select value from json_each(?))"
        return self.db.execute(query, [encode(list(values)).decode()])


def _listed_status(item: Item) -> str:
    return "erased" if item.reason == "erased" else item.status


def _group(agent_id: str, item: Item) -> tuple[str, ...]:
    return agent_id, _listed_status(item), item.kind, item.source, item.scope or ""


def _number(key: str) -> int:
    return int(key[:11], 16)
