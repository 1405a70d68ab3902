"""Folds the ledger and its content into the state. Every worker runs it on every partition."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec.structs import astuple, replace

from vitto.curation.agent import UNKNOWN_TASK, Agent
from vitto.curation.windows import HOUR
from vitto.errors import FormatError
from vitto.projections import activity, agreement, documents, erasures, journal, stories, tallies
from vitto.projections.effects import Credits
from vitto.projections.index import STATEMENTS, ItemIndex
from vitto.projections.state import State, Tally
from vitto.schemas import facts
from vitto.schemas.content import read_content
from vitto.schemas.items import ADMITTED, Item, Outcome, TaskRecord
from vitto.schemas.ledger import Commit, Facts, Head, Part, read_ledger
from vitto.schemas.records import encode

_REPEATS = frozenset({"duplicate", "echo"})


def follows(record: Commit | Part, head: Head) -> bool:
    """The fence. A replaced worker's commit names a parent that is no longer the last one."""
    return record.parent == head.id


@dataclass
class _Changes:
    """What one commit does to the store."""

    partition: int
    tasks: dict[str, TaskRecord]
    activity: activity.Changes
    items: dict[str, tuple[str, Item]] = field(default_factory=dict)
    named_before: set[str | None] = field(default_factory=set)
    named_after: set[str | None] = field(default_factory=set)
    released: list[str] = field(default_factory=list)  # even if this commit named it
    entries: list[journal.Entry] = field(default_factory=list)
    credits: Credits = field(default_factory=Credits)
    steps: list[tuple[str, int, bytes]] = field(default_factory=list)
    erases: bool = False
    late_outcomes: list[tuple[bool | None, str]] = field(default_factory=list)


class Fold:
    def __init__(self, state: State, index: ItemIndex) -> None:
        self._state, self._store, self._index = state, state.store, index
        self.stirred: set[str] = set()
        """The agents that may have a job to run. Whoever runs jobs empties it."""

    def content(self, partition: int, records: Iterable[tuple[bytes, bytes | None]], position: int) -> None:
        """Takes the content records of a partition up to `position`."""
        latest = {key.decode(): raw and read_content(raw) for key, raw in records}
        decided = self._state.head(partition).sequence
        self._store.put_content(partition, [(key, c.sequence, c.body) for key, c in latest.items() if c], decided)
        self._store.delete_content([key for key, content in latest.items() if not content])
        self._state.heads[partition] = replace(self._state.head(partition), content_position=position)

    def ledger(self, partition: int, offset: int, record: Commit | Part, ahead: bool = False) -> bool:
        """Takes a ledger record, unless content that it names has yet to come. `ahead`: nobody reads until it has."""
        head = self._state.head(partition)
        if not follows(record, head):
            pass
        elif isinstance(record, Part):
            self._store.stage(partition, record.commit, encode(record))
        elif record.content > head.content_position and not ahead:
            return False
        else:
            changes = self._apply(partition, self._whole(partition, record), record)
            head = replace(
                head,
                id=record.id,
                sequence=head.sequence + 1,
                time=record.time,
                covered=record.covered,
                sources=head.sources | record.sources,
                repeated=head.repeated + record.repeated,
                announced=head.announced + len(changes.entries),
                erasures=head.erasures + changes.erases,
                erased_at=record.time if changes.erases else head.erased_at,
            )
        self._state.heads[partition] = replace(head, ledger_position=offset + 1)
        return True

    def _whole(self, partition: int, commit: Commit) -> Facts:
        parts = self._store.unstage(partition, commit.id)
        if len(parts) != commit.parts:
            raise FormatError(f"Commit {commit.id} has {commit.parts} parts, but the ledger holds {len(parts)}.")
        whole = commit.facts
        for part in parts:
            for agent_id, share in read_ledger(part).facts.items():
                whole.setdefault(agent_id, []).extend(share)
        return whole

    def _apply(self, partition: int, whole: Facts, commit: Commit) -> _Changes:
        store, time = self._store, commit.time
        owners = {f.key: agent_id for agent_id, share in whole.items() for f in share if isinstance(f, facts.TaskFact)}
        stored = store.tasks(owners)
        changes = _Changes(partition, dict(stored), activity.Changes(time))
        agents = [self._state.agent(agent_id, time) for agent_id in whole]
        counted = {agent.id: self._evolve(agent, whole[agent.id], changes) for agent in agents}
        stored_items = store.items(changes.items)
        counted = tallies.with_fates(store, counted, owners, (stored, changes.tasks), (stored_items, changes.items))
        for agent in agents:
            self._state.put(agent, counted[agent.id])
        store.put_tasks(changes.tasks, stored)
        changes.credits.write(store, time)
        store.db.executemany("insert into stories values (?, ?, ?)", changes.steps)
        agreement.note_outcomes(store, changes.late_outcomes)
        if changes.items:
            self._put_items(changes, stored_items, time)
        changes.activity.write(store, partition)

        if commit.erasure:
            changes.released += erasures.record(store, partition, commit.erasure)
            changes.erases = True
        if time // HOUR > self._state.head(partition).time // HOUR:
            changes.released += documents.expire(store, partition, time)
            activity.expire(store, partition, time)
        if changes.entries:
            written = self._state.head(partition).announced
            changes.released += journal.write(store, partition, written, time, changes.entries)
        store.claim_content(partition, filter(None, changes.named_after - changes.named_before))
        store.release_content([*filter(None, changes.named_before - changes.named_after), *changes.released])
        return changes

    def _put_items(self, changes: _Changes, stored: dict[str, Item], time: int) -> None:
        state, statements = self._state, []
        for agent_id, item in changes.items.values():
            changes.named_after.update(item.content)
            if before := stored.get(item.id):
                changes.named_before.update(before.content)
            if _as_indexed(item) != _as_indexed(before):
                self._index.outdate(agent_id if item.kind == "example" else STATEMENTS, [item.id])
                if item.kind != "example":
                    statements.append((agent_id, item))
            if item.banned or (before and before.banned):
                self._store.put_ban(agent_id, item)
            if item.reason == "erased":
                changes.released += erasures.forget_item(self._store, agent_id, before or item)
                changes.erases = True
            elif item.judgement or item.ruling:
                agreement.note_verdict(self._store, agent_id, item)
            if item.status == "active" and not (before and before.status == "active"):
                changes.activity.count_item(self._store, agent_id, item)
            if entry := journal.about_item(agent_id, before, item):
                changes.entries.append(entry)
            if item.author and item.author not in state.profiles:  # a blank agent changes no rule's result
                state.put(state.agent(item.author, 0), Tally())
        self._store.put_items(changes.items.values(), stored, time)
        self._index.stock.update(statements)

    def _delete(self, agent: Agent, changes: _Changes) -> None:
        items, content = erasures.forget_agent(self._store, changes.partition, agent.id)
        changes.released += content
        changes.activity.forget(agent.id)
        self._index.outdate(agent.id, [item.id for item in items if item.kind == "example" and _as_indexed(item)])
        self._index.outdate(STATEMENTS, [item.id for item in items if item.kind != "example"])

    def _take_paper(self, agent: Agent, fact: facts.PaperFact, changes: _Changes) -> None:
        if isinstance(fact, facts.DocumentRemoved):
            changes.released += documents.remove(self._store, fact.id)
            return
        if isinstance(fact, facts.VerdictRecorded):
            self._store.put_judgement(changes.partition, agent.id, agent.now, fact)
            changes.named_after.add(fact.judgement.reason)
            return
        changes.named_after.add(fact.content)
        if isinstance(fact, facts.Announced):
            changes.entries.append(journal.Entry(fact.name, agent.id, content=fact.content))
        else:
            replaced = documents.file(self._store, changes.partition, agent.id, agent.now, fact)
            changes.released += [key for key in replaced if key != fact.content]

    def _evolve(self, agent: Agent, share: list[facts.Fact], changes: _Changes) -> Tally:
        tally = self._state.tallies.get(agent.id) or Tally()
        events, invalid, tasks, successes, failures, holdouts, fates, forgotten = astuple(tally)
        notes, stirred, discarded, had = agent.profile.notes, False, 0, tasks
        for fact in share:
            if isinstance(fact, facts.TaskFact):
                before = changes.tasks.get(fact.key, UNKNOWN_TASK)
                after = changes.tasks[fact.key] = agent.evolve_task(before, fact)
                if isinstance(fact, facts.DecisionSettled):
                    continue
                if after.number > forgotten:  # else it left the counts with its agent's deletion
                    was, now = before.outcome and before.outcome.success, after.outcome and after.outcome.success
                    tasks += after.arrived and not before.arrived
                    successes += (now is True) - (was is True)
                    failures += (now is False) - (was is False)
                    if before.outcome is not after.outcome:
                        changes.activity.count_outcome(agent.id, before.outcome, after.outcome)
                    if after.served:
                        holdouts = changes.credits.count(holdouts, fact.key, before, after)
                if isinstance(fact, facts.TaskReceived):
                    events += 1
                    discarded += fact.reason == "low-score"
                    if fact.reason in _REPEATS and (twin := agent.corpus.with_text(fact.origin.digest)):
                        changes.credits.repeats[twin.id] += 1
                elif isinstance(fact, facts.OutcomeRecorded):
                    changes.late_outcomes.append((after.result, fact.key))
                elif not isinstance(fact, facts.ContextServed):
                    self._store.put_wanted(agent.id, fact.key, fact.key in agent.corpus.wanted)
                    stirred = True
            elif isinstance(fact, facts.ItemFact):
                _, item = agent.evolve_item(fact)
                changes.items[item.id] = agent.id, item
                if isinstance(fact, facts.ItemJudged):
                    self._take_paper(
                        agent, facts.VerdictRecorded(item.digest, fact.judgement, item.id, item.subject), changes
                    )
                if step := stories.step(fact):
                    changes.steps.append((item.id, agent.now, step))
                stirred = True
            elif isinstance(fact, facts.EventReceived):
                self._store.put_event(fact)
                events += 1
                successes += fact.success is True
                failures += fact.success is False
                changes.activity.count_outcome(agent.id, None, Outcome(agent.now, fact.success))
            elif isinstance(fact, facts.RecordRefused):
                self._store.put_refusal(fact.identity)
                invalid += 1
            elif isinstance(fact, facts.BudgetFact):
                self._state.budget.evolve(fact, agent.now)
            elif isinstance(fact, facts.PaperFact):
                self._take_paper(agent, fact, changes)
            else:
                agent.evolve(fact)
                if isinstance(fact, facts.GuardMoved):
                    changes.entries.append(journal.about_guard(agent.id, fact))
                elif isinstance(fact, facts.AgentDeleted):
                    self._delete(agent, changes)
                    tasks = had = successes = failures = 0
                    holdouts, fates, forgotten = {}, {}, agent.watch.tasks
                stirred = True
        changes.activity.count_tasks(agent.id, tasks - had)
        if agent.profile.deleted and any(map(_revives, share)):
            agent.profile = replace(agent.profile, deleted=False)
        elif agent.profile.deleted:
            tasks, successes, failures, holdouts, forgotten = 0, 0, 0, {}, agent.watch.tasks
            changes.activity.forget(agent.id)
        if agent.profile.notes is not notes:
            changes.named_before.update(notes.values())
            changes.named_after.update(agent.profile.notes.values())
        if discarded:
            changes.entries.append(journal.about_discarded(agent.id, discarded))
        if stirred:
            self.stirred.add(agent.id)
        return Tally(events, invalid, tasks, successes, failures, holdouts, fates, forgotten)


def _revives(fact: facts.Fact) -> bool:
    """Whether a fact brings a deleted agent back, as any first event would."""
    if isinstance(fact, facts.EventReceived):
        return not fact.erased
    if isinstance(fact, facts.TaskReceived):
        return fact.reason != "erased"
    return (
        fact.item.reason != "erased" if isinstance(fact, facts.ItemAdded) else isinstance(fact, facts.AgentConfigured)
    )


def _as_indexed(item: Item | None) -> object:
    """All of an item that the index depends on."""
    if item is None or not (item.status in ADMITTED or item.banned):
        return None
    return item.status, item.source, item.tags, item.text, item.vector, item.questions
