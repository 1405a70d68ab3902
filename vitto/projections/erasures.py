"""What an erasure reaches, and how it leaves the store. Each function that deletes returns the content to release."""

from collections.abc import Callable, Mapping, Sequence

import msgspec

from vitto.curation.corpus import Corpus
from vitto.curation.statements import kin
from vitto.curation.windows import HOUR
from vitto.projections.store import Store, unpack_item, unpack_judgement
from vitto.schemas.erasure import Erasure, Trace
from vitto.schemas.inbox import NO_AGENT, DeadLetter
from vitto.schemas.items import LIVE, SELF_LEARNED, Item
from vitto.schemas.records import pack

Owned = dict[str, tuple[str, Item]]

_unpack = msgspec.msgpack.Decoder(Erasure).decode
_MATCHES = "partition = ?1 and (about = ?2 or subject = ?2 or author = ?2 or agent = ?3)"
_RETIRED_OR_PATTERN = (
    "id in (select id from items where agent = ?1 and status = 'retired' union all "
    "select id from items indexed by items_stated "
    "where kind != 'example' and kind = 'pattern' and status != 'rejected' and agent = ?1)"
)
_BY_ITEM = ("verdicts", "stories")
_BY_EXAMPLE = ("served", "usage")  # other partitions write those of a statement too, in any order


def covering(store: Store, traces: Sequence[Trace]) -> list[Erasure | None]:
    """For each event, an erasure that covers it."""
    names, known = {name for trace in traces for name in trace.names if name}, dict[str | None, list[Erasure]]()
    for name, raw in store.having("name, erasure", "erasures", "name", names):
        known.setdefault(name, []).append(_unpack(raw))
    if not known:
        return [None] * len(traces)
    return [next((e for name in t.names for e in known.get(name, ()) if e.covers(t)), None) for t in traces]


def reach(
    store: Store, corpora: Mapping[str, Corpus], erasure: Erasure, is_wanted: Callable[[str], object] = lambda _: True
) -> Owned:
    """The items that it names, the self-learned ones with their very text, and the patterns drawn from any.

    Of a deleted agent, only the skills: all else goes with its corpus. `is_wanted` picks the agents whose items
    are searched for texts and patterns.
    """
    if erasure.kind == "agent":
        return {
            i: owned for i, owned in _where(store, "agent = ?", NO_AGENT).items() if owned[1].author == erasure.agent_id
        }
    if erasure.kind == "subject":
        found = _where(store, "subject = ?", erasure.name)
    else:
        found = store.owned([erasure.name]) | _where(store, "origin = ?", erasure.name)
        found |= store.owned([item_id for _, item in found.values() for item_id in kin(item)])
    digests = {(agent_id, item.digest) for agent_id, item in found.values()} | set(
        originals(store, erasure, found).values()
    )
    for agent_id in filter(is_wanted, {agent_id for agent_id, _ in digests}):
        live = (corpora[agent_id].with_text(digest) for owner, digest in digests if owner == agent_id)
        others = {item.id: (agent_id, item) for item in live if item}
        others |= _where(store, _RETIRED_OR_PATTERN, agent_id)
        others |= _where(store, "id in (select id from bans where agent = ?)", agent_id)
        others |= _where(store, "id in (select about from documents where agent = ?)", agent_id)
        found |= {i: o for i, o in others.items() if (agent_id, o[1].digest) in digests and o[1].source == SELF_LEARNED}
        tasks = {(item.scope, item.task_id) for owner, item in found.values() if owner == agent_id}
        for item_id, (_, item) in others.items():
            is_cited = not (
                found.keys().isdisjoint(item.context) and tasks.isdisjoint((item.scope, t) for t in item.cites)
            )
            if item.kind == "pattern" and is_cited:
                found[item_id] = agent_id, item
    return {item_id: owned for item_id, owned in found.items() if owned[1].reason != "erased"}


def originals(store: Store, erasure: Erasure, items: Owned) -> dict[str, tuple[str, str]]:
    """The agent and the digest of each task whose own text no item has: it was edited, or never learned."""
    owners = {item.origin or item.id: agent_id for agent_id, item in items.values()}
    if erasure.kind == "item" and erasure.agent_id:
        owners.setdefault(erasure.name, erasure.agent_id)
    digests = {item.digest for _, item in items.values()}
    origins = ((key, task.origin) for key, task in store.tasks(owners).items())
    return {key: (owners[key], origin.digest) for key, origin in origins if origin and origin.digest not in digests}


def letters(store: Store, partition: int, erasure: Erasure) -> list[str]:
    """The keys of the dead letters that it reaches."""
    query = f"select key from letters where {_MATCHES} and erased_at is null"
    return [key for (key,) in store.db.execute(query, _match(partition, erasure))]


def last_letter(store: Store, partition: int, now: int) -> list[DeadLetter]:
    """One that was erased in the last half hour, if any, to seal their topic with."""
    query = "select key from letters where partition = ? and erased_at > ? limit 1"
    return [DeadLetter.erased(key) for (key,) in store.db.execute(query, [partition, now - HOUR // 2])]


def record(store: Store, partition: int, erasure: Erasure) -> list[str]:
    """Deletes the partition's documents and verdicts that it reaches."""
    db, match = store.db, _match(partition, erasure)
    db.execute("replace into erasures values (?, ?, ?)", [erasure.name, partition, pack(erasure)])
    db.execute(f"update letters set erased_at = ?4 where {_MATCHES} and erased_at is null", [*match, erasure.time])
    released = [key for (key,) in db.execute(f"delete from documents where {_MATCHES} returning content", match)]
    return released + _verdicts(store, "partition = ?1 and (about = ?2 or subject = ?2)", partition, erasure.name)


def forget_item(store: Store, agent_id: str, item: Item) -> list[str]:
    """Takes the item as it was."""
    for table in _BY_ITEM + _BY_EXAMPLE * (item.kind == "example"):
        store.db.execute(f"delete from {table} where id = ?", [item.id])
    query = "delete from documents where about = ? and agent = ? returning content"
    released = [key for (key,) in store.db.execute(query, [item.id, agent_id])]
    for each in (item, item.ruling.before if item.ruling else None):
        released += _verdicts(store, "agent = ? and digest = ?", agent_id, each.digest) if each else []
    return released


def forget_agent(store: Store, partition: int, agent_id: str) -> tuple[list[Item], list[str]]:
    """Also returns the items that were live or had a text, for the index to let go."""
    db, items = store.db, []
    for (raw,) in db.execute("select item from items where agent = ?", [agent_id]):
        if any((item := unpack_item(raw)).content) or item.status in LIVE:
            items.append(item)
    for table in (*_BY_ITEM, "bans", "learned", "sketches", "shelved"):
        db.execute(f"delete from {table} where id in (select id from items where agent = ?)", [agent_id])
    for table in _BY_EXAMPLE:
        db.execute(
            f"delete from {table} where id in (select id from items where agent = ? and kind = 'example')", [agent_id]
        )
    for table in ("items", "item_counts", "wanted", "activity"):
        db.execute(f"delete from {table} where agent = ?", [agent_id])
    told = db.execute("select content from journal where partition = ? and agent = ?", [partition, agent_id]).fetchall()
    db.execute(
        "update journal set data = '{}', content = null where partition = ? and agent = ?", [partition, agent_id]
    )
    content = [key for item in items for key in item.content if key]
    return items, [*content, *(key for (key,) in told if key), *_verdicts(store, "agent = ?", agent_id)]


def _match(partition: int, erasure: Erasure) -> list[object]:
    return [partition, erasure.name, erasure.agent_id if erasure.kind == "agent" else None]


def _where(store: Store, condition: str, value: str) -> Owned:
    rows = store.db.execute(f"select id, agent, item from items where {condition} order by id", [value])
    return {item_id: (agent_id, unpack_item(item)) for item_id, agent_id, item in rows}


def _verdicts(store: Store, condition: str, *values: object) -> list[str]:
    rows = store.db.execute(f"delete from judgements where {condition} returning judgement", values)
    return [unpack_judgement(raw).reason for (raw,) in rows]
