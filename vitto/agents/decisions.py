"""Turns a batch of the inbox into one commit. The curator and the test driver both decide here."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from vitto.curation import admission, outcomes, people, tasks, trials, upkeep
from vitto.curation.draft import Draft
from vitto.formats.events import shortened
from vitto.formats.secrets import scrub
from vitto.plugins.api import AgentInfo, Learn, Skip
from vitto.plugins.registry import Answer, Call, Fault
from vitto.projections.state import State
from vitto.schemas import inbox
from vitto.schemas.content import Content
from vitto.schemas.events import COMPLETED, DECISION_CREATED, SKILL_EXTRACTED, TASK_COMPLETED
from vitto.schemas.facts import EventReceived, RecordRefused, TaskSettled
from vitto.schemas.inbox import DeadLetter, Entry
from vitto.schemas.items import Refusal
from vitto.schemas.keys import Keyring
from vitto.schemas.ledger import Commit, source_name
from vitto.schemas.records import encode

AskPlugins = Callable[[Sequence[Call]], Awaitable[dict[str, list[Answer]]]]
"""Each plugin's answers by its id, in the order in which they count."""

_TOPICS = {inbox.Task: TASK_COMPLETED, inbox.Decision: DECISION_CREATED, inbox.Skill: SKILL_EXTRACTED}


class Decided(NamedTuple):
    """To be written in this order: the dead letters and the content, then the commit that names them."""

    dead_letters: list[DeadLetter]
    content: list[tuple[bytes, bytes]]
    commit: Commit


async def decide(
    state: State, keys: Keyring, ask: AskPlugins, partition: int, entries: list[Entry], covered: int, now: int
) -> Decided | None:
    """None if another commit was accepted meanwhile, which leaves this one without a parent.

    Commands and outcomes take effect first, so that a plugin sees a task with all that is known of it.
    """
    batch = _Batch(state, keys, partition, entries, now)
    for entry in entries:
        batch.take(entry)
    calls = batch.calls()
    answers = await ask(calls) if calls else {}
    if state.head(partition).id != batch.head.id:
        return None
    for number, call in enumerate(calls):
        batch.settle(call, number, answers)
    return batch.close(covered)


class _Batch:
    def __init__(self, state: State, keys: Keyring, partition: int, entries: list[Entry], now: int) -> None:
        self.head = state.head(partition)
        self._state, self._keys = state, keys
        self._id = secrets.token_hex(8)
        self._now = max(now, self.head.time)  # a worker with a slow clock must not reopen an hour
        self._budget = state.budget.draft()
        self._drafts: dict[str, Draft] = {}
        self._asked: list[tuple[str, inbox.Task | inbox.Decision | inbox.Skill]] = []
        self._fetched: set[str] = set()
        self._letters: list[DeadLetter] = []
        self._sources: dict[str, int] = {}
        self._repeated = 0

        task_keys, identities = _mentioned(entries)
        self._tasks = state.store.tasks(task_keys)
        self._seen = state.store.seen(identities)
        self._seen.update(key for key, task in self._tasks.items() if task.origin is not None)

    def take(self, entry: Entry) -> None:
        if isinstance(entry, inbox.Arrivals):
            self._take_events(entry)
            return
        draft = self._draft(entry.agent_id)
        match entry:
            case inbox.Teach():
                people.teach(draft, entry)
            case inbox.Configure():
                people.configure(draft, entry, self._keys.digest("agent", entry.agent_id))
            case inbox.Examined():
                admission.admit(draft, entry)
            case inbox.Judged():
                trials.conclude(draft, entry)
            case inbox.Misjudged():
                trials.postpone(draft, entry)
            case inbox.Reserve() | inbox.Settle():
                if fact := self._budget.decide(entry, self._now):
                    self._budget.evolve(fact, self._now)
                    draft.record(fact)
            case inbox.Fetched(key=key, task=task) if key in draft.agent.corpus.wanted and key not in self._fetched:
                self._fetched.add(key)
                if task is None:
                    draft.record_task(TaskSettled(key, "text-expired"))
                else:
                    self._asked.append(("on_task_reconsidered", task))

    def calls(self) -> list[Call]:
        infos = {
            agent_id: AgentInfo(agent_id, draft.agent.policy, draft.agent.learning)
            for agent_id, draft in self._drafts.items()
        }
        calls = []
        for hook, event in self._asked:
            if isinstance(event, inbox.Task) and event.status == COMPLETED and event.key in self._tasks:
                event = replace(event, outcome=outcomes.holding(self._tasks[event.key].outcome, event.outcome))
            calls.append(Call(hook, event, infos[event.agent_id]))
        return calls

    def settle(self, call: Call, number: int, answers: dict[str, list[Answer]]) -> None:
        hook, event, _ = call
        proposal: Learn | Skip | None = None
        fallback: Refusal = "disabled"
        for plugin_id, its_answers in answers.items():
            answer = its_answers[number]
            if isinstance(answer, Fault):
                record, error = shortened(encode(event).decode()), shortened(scrub(answer.error))
                self._letters.append(
                    DeadLetter(_TOPICS[type(event)], event.partition, event.offset, plugin_id, error, record)
                )
                fallback = "plugin-error"
            elif proposal is None:
                proposal = answer
        if isinstance(event, inbox.Task):
            skipped = None if isinstance(proposal, Learn) else proposal.reason if proposal else fallback
            rule = tasks.receive if hook == "on_task_completed" else tasks.receive_again
            rule(self._drafts[event.agent_id], event, skipped)

    def close(self, covered: int) -> Decided:
        content, sequence = [], self.head.sequence + 1
        for draft in self._drafts.values():
            upkeep.restore_limits(draft)
            content += [(key.encode(), encode(Content(sequence, body))) for key, body in draft.content.items()]
        commit = Commit(
            id=self._id,
            parent=self.head.id,
            time=self._now,
            covered=covered,
            content=0,
            sources=self._sources,
            repeated=self._repeated,
            facts={agent_id: draft.facts for agent_id, draft in self._drafts.items() if draft.facts},
        )
        return Decided(self._letters, content, commit)

    def _take_events(self, arrivals: inbox.Arrivals) -> None:
        source = source_name(arrivals.topic, arrivals.partition)
        reached = self._sources.get(source) or self.head.sources.get(source, 0)
        self._sources[source] = max(reached, arrivals.events[-1].offset + 1)
        for event in arrivals.events:
            if event.identity in self._seen:
                self._repeated += event.offset >= reached  # else intake sent it twice, not its producer
                continue
            self._seen.add(event.identity)
            draft = self._draft(event.agent_id)
            if isinstance(event, inbox.Task):
                self._asked.append(("on_task_completed", event))
            elif isinstance(event, inbox.Unreadable):
                draft.record(RecordRefused(event.identity))
                self._letters.append(event.letter)
            else:
                draft.record(EventReceived(event.identity, arrivals.topic, event.partition, event.offset))
                if isinstance(event, inbox.Decision):
                    self._asked.append(("on_decision_logged", event))
                elif isinstance(event, inbox.Skill):
                    self._asked.append(("on_skill_extracted", event))
                elif event.task_key is not None:
                    outcomes.report(draft, event.task_key, event.scope, event.outcome)

    def _draft(self, agent_id: str) -> Draft:
        if agent_id not in self._drafts:
            agent = self._state.agent(agent_id, self._now)
            self._drafts[agent_id] = Draft(agent, self._tasks, self._state.judgement, self._id)
        return self._drafts[agent_id]


def _mentioned(entries: list[Entry]) -> tuple[list[str], list[str]]:
    """The tasks that a batch is about, and the identities of its events that are no completed tasks."""
    task_keys, identities = [], []
    for entry in entries:
        if isinstance(entry, inbox.Fetched):
            task_keys.append(entry.key)
        elif isinstance(entry, inbox.Arrivals):
            for event in entry.events:
                if isinstance(event, inbox.Task):
                    task_keys.append(event.key)
                    if event.status == COMPLETED:
                        continue
                elif isinstance(event, inbox.Report) and event.task_key is not None:
                    task_keys.append(event.task_key)
                identities.append(event.identity)
    return task_keys, identities
