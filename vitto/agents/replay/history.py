"""Reads the input topics, asks the plugins, and keeps on disk the part that is worth choosing from.

The ledger knows each task's latest outcome and which of its payloads holds, so `outcome.reported` needn't be read.
"""

import sqlite3
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from datetime import UTC
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from vitto.agents.decisions import agent_info
from vitto.curation import caps
from vitto.curation.agent import Agent
from vitto.curation.corpus import merit
from vitto.curation.gate import evidence, objection
from vitto.curation.switch import is_open_to_replay
from vitto.formats import events
from vitto.operations.log import Row
from vitto.operations.part import Part
from vitto.plugins.answers import Call, Fault, about_statement, about_task
from vitto.plugins.api import Remember, Skip
from vitto.plugins.registry import deliver
from vitto.schemas.erasure import trace_of
from vitto.schemas.events import COMPLETED, DECISION_CREATED, SKILL_EXTRACTED, TASK_COMPLETED
from vitto.schemas.inbox import Decision, Skill, Task, Unreadable, topic_of
from vitto.schemas.items import LIVE, Item, Refusal
from vitto.schemas.records import pack
from vitto.schemas.requests import ReplayRequest

TOPICS = (TASK_COMPLETED, DECISION_CREATED, SKILL_EXTRACTED)

_SCHEMA = """
pragma journal_mode = off;
pragma synchronous = off;
pragma secure_delete = off;
create table tasks(agent, scope, trusted, rank, digest, key, repeats, task, unique(agent, digest));
create index tasks_in_order on tasks(agent, scope, trusted, rank, digest);
create table statements(agent, time, key unique, event, proposal);
"""
_OF_GROUP = "agent = ? and scope = ? and trusted = ?"
_KEEP = """
insert into tasks values (?1, ?2, ?3, ?4, ?5, ?6, 0, ?7) on conflict do update set
    repeats = repeats + ?8,
    trusted = iif((?4, ?6) < (rank, key), ?3, trusted),
    key = iif((?4, ?6) < (rank, key), ?6, key),
    task = iif((?4, ?6) < (rank, key), ?7, task),
    rank = min(?4, rank)
"""
_AT_ONCE = 250
_UNOPENED = 100.0, ""  # comes after every rank

_Event = Task | Decision | Skill
_Group = tuple[str, str, bool]
_unpack: Callable[[bytes], Any] = msgspec.msgpack.Decoder(_Event).decode


class Sampled(NamedTuple):
    task: Task
    repeats: int


class History(Part):
    """`agents` are as they are to be replayed, with the new policy and without their items."""

    def __init__(self, path: Path, request: ReplayRequest, agents: Mapping[str, Agent], *wiring: Any) -> None:
        super().__init__(*wiring)
        self.db = sqlite3.connect(path)
        self.db.executescript(_SCHEMA)
        self.ruled_out: dict[str, Refusal] = {}  # the live items that a plugin would now skip
        self.faults = self.too_new = 0
        self._agents, self._infos = agents, {agent_id: agent_info(agent) for agent_id, agent in agents.items()}
        since = request.since and (request.since if request.since.tzinfo else request.since.replace(tzinfo=UTC))
        self._since = since.timestamp() * 1000 if since else float("-inf")
        self._counts, self._sizes, self._cutoffs = (
            Counter[_Group](),
            dict[_Group, int](),
            dict[_Group, tuple[float, str]](),
        )

    async def read(self, spans: Mapping[str, Mapping[int, range]]) -> AsyncIterator[int]:
        """In one fixed order. It yields how many records it has passed."""
        for topic, partitions in spans.items():
            for partition, span in sorted(partitions.items()):
                async for rows in self._log.scan(topic, partition, span):
                    for start in range(0, len(rows), _AT_ONCE):
                        await self._log.precedence.give_way()
                        await self._take(topic, partition, some := rows[start : start + _AT_ONCE])
                        yield len(some)

    def tasks(self, agent_id: str) -> Iterator[Sampled]:
        """For each scope, enough to fill its caps, and its share of a pool. The best are first."""
        groups = [group for group in sorted(self._sizes) if group[0] == agent_id]
        pool = self._agents[agent_id].policy.pool_size
        spared = pool - min(max(pool // max(len(groups), 1), 128), pool)
        query = f"select task, repeats from tasks where {_OF_GROUP} order by rank, digest limit ?"
        for group in groups:
            for raw, repeats in self.db.execute(query, [*group, self._sizes[group] - spared]).fetchall():
                yield Sampled(_unpack(raw), repeats)

    def statements(self, agent_id: str) -> Iterator[tuple[Decision | Skill, Remember]]:
        """Those that have no item, or that a plugin now makes something else of."""
        rows = self.db.execute("select event, proposal from statements where agent = ? order by time, key", [agent_id])
        for raw, proposal in rows.fetchall():
            yield _unpack(raw), Remember(*msgspec.msgpack.decode(proposal))

    def purge(self) -> None:
        """Lets go of what has been erased since it was read."""
        for table, column in (("tasks", "task"), ("statements", "event")):
            for rowid, raw in self.db.execute(f"select rowid, {column} from {table}"):
                if self._state.erasure(trace_of(topic_of(event := _unpack(raw)), event)):
                    self.db.execute(f"delete from {table} where rowid = ?", [rowid])
        self.db.commit()
        self.db.execute("vacuum")

    async def _take(self, topic: str, partition: int, rows: Sequence[Row]) -> None:
        read = (events.read(self._keys, topic, partition, row.offset, row.timestamp, row.value) for row in rows)
        ours = [
            e for e in read if not isinstance(e, Unreadable) and e.agent_id in self._agents and e.time >= self._since
        ]
        if self._state.erased_at:
            erased = self._state.erasures([trace_of(topic, event) for event in ours])
            ours = [event for event, erasure in zip(ours, erased, strict=True) if erasure is None]
        if topic == TASK_COMPLETED:
            await self._take_tasks([e for e in ours if isinstance(e, Task) and e.status == COMPLETED])
        else:
            await self._take_statements(topic, [e for e in ours if isinstance(e, Decision | Skill)])

    async def _take_tasks(self, tasks: list[Task]) -> None:
        records, asked = self._store.tasks([task.key for task in tasks]), list[tuple[Task, bool, bool]]()
        for task in tasks:
            if (record := records.get(task.key)) is None or (origin := record.origin) is None:
                self.too_new += 1
                continue
            is_first = (origin.partition, origin.offset) == (task.partition, task.offset)
            if not (is_first or origin.digest == task.digest):
                continue
            if not is_first:  # a repeat, which stands in for a first payload that may be gone
                task = replace(task, partition=origin.partition, offset=origin.offset, subject=origin.subject)
                if self._state.erased_at and self._state.erasure(trace_of(TASK_COMPLETED, task)):
                    continue
            task, is_live = replace(task, outcome=record.outcome), task.key in self._state.corpora[task.agent_id].items
            if is_live or self._rank(task) is not None:
                asked.append((task, is_first, is_live))
        calls = [Call("on_task_reconsidered", (task, self._infos[task.agent_id]), about_task) for task, _, _ in asked]
        for (task, is_first, is_live), proposal in zip(asked, await self._proposals(calls), strict=True):
            if isinstance(proposal, Skip):
                if is_live and proposal.reason != "disabled":
                    self.ruled_out[task.key] = proposal.reason
            elif proposal and (rank := self._rank(task)) is not None:
                self._keep(task, rank, is_first)

    async def _take_statements(self, topic: str, found: list[Decision | Skill]) -> None:
        identities, hook = (
            [event.identity for event in found],
            "on_skill_extracted" if topic == SKILL_EXTRACTED else "on_decision_logged",
        )
        firsts = {
            row[0]: row[1:] for row in self._store.having("identity, partition, offset", "seen", "identity", identities)
        }
        self.too_new += sum(identity not in firsts for identity in identities)
        items = self._store.items(identities)
        found = [event for event in found if firsts.get(event.identity) == (event.partition, event.offset)]
        calls = [Call(hook, (event, self._infos[event.agent_id]), about_statement) for event in found]
        for event, proposal in zip(found, await self._proposals(calls), strict=True):
            item = items.get(event.identity)
            if item and not (item.status in LIVE and is_open_to_replay(item)):
                continue
            if isinstance(proposal, Skip) and item:
                self.ruled_out[item.id] = proposal.reason
            elif isinstance(proposal, Remember) and not (item and self._is_as_proposed(item, proposal)):
                said = pack([proposal.content, proposal.tags, proposal.promotable])
                row = [event.agent_id, event.time, event.identity, pack(event), said]
                self.db.execute("replace into statements values (?, ?, ?, ?, ?)", row)

    async def _proposals(self, calls: list[Call]) -> list[Any]:
        """The first for each event. There is none if a plugin failed before any other had one."""
        proposals: dict[int, Any] = {}
        for runner in self._plugins.runners.values() if calls else ():
            proposals = {n: a for n, a in (await deliver(runner, calls)).items() if a is not None} | proposals
        self.faults += sum(type(proposal) is Fault for proposal in proposals.values())
        return [None if type(proposal := proposals.get(n)) is Fault else proposal for n in range(len(calls))]

    def _is_as_proposed(self, item: Item, proposal: Remember) -> bool:
        text, promotable = self._state.text(item.text), proposal.promotable and item.kind == "memory"
        return text is None or (text.prompt, item.tags, item.promotable) == (
            proposal.content,
            proposal.tags,
            promotable,
        )

    def _group(self, task: Task) -> _Group:
        trusted = self._agents[task.agent_id].policy.trust_verified_outcomes and evidence(task.outcome)[0]
        return task.agent_id, task.scope or "", trusted

    def _rank(self, task: Task) -> float | None:
        """None if it can't be in the sample. It depends on no verdict, so a second replay has the same sample."""
        agent = self._agents[task.agent_id]
        if objection(task.outcome, agent.policy):
            return None
        rank = -merit(*evidence(task.outcome), agent.policy)
        return rank if (rank, task.digest) <= self._cutoffs.get(self._group(task), _UNOPENED) else None

    def _keep(self, task: Task, rank: float, is_first: bool) -> None:
        """Among equals the sample goes by digest, which is by chance. Of one text, the best task is kept."""
        group = self._group(task)
        self.db.execute(_KEEP, [*group, rank, task.digest, task.key, pack(task), is_first])
        size = self._sizes.get(group) or self._sizes.setdefault(group, self._size(group))
        self._counts[group] += 1
        if self._counts[group] >= size + size // 4:
            query = f"select rank, digest from tasks where {_OF_GROUP} order by rank, digest limit 1 offset ?"
            if cutoff := self.db.execute(query, [*group, size - 1]).fetchone():
                self.db.execute(f"delete from tasks where {_OF_GROUP} and (rank, digest) > (?, ?)", [*group, *cutoff])
                self._cutoffs[group] = cutoff
            self._counts[group] = size

    def _size(self, group: _Group) -> int:
        agent_id, scope, trusted = group
        policy, corpus = self._agents[agent_id].policy, self._state.corpora[agent_id]
        vouched = corpus.active[scope or None] - corpus.unvouched[scope or None]
        room = caps.room(0, vouched, 1 if trusted else policy.max_self_learned_share, policy.starter_allowance)
        return max(min(room + policy.pool_size, 2**60), 1)
