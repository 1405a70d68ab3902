"""Turns a batch of the inbox into one commit. The curator and the test driver both decide here."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from math import inf
from typing import Any, NamedTuple

from msgspec.structs import replace

from vitto.agents.commands import carry_out
from vitto.agents.erasing import erase
from vitto.agents.replay import staged
from vitto.curation import corrections, outcomes, papers, statements, tasks, upkeep
from vitto.curation.agent import Agent
from vitto.curation.draft import Draft
from vitto.formats.events import shortened
from vitto.plugins.answers import Call, Fault, about_statement, about_task
from vitto.plugins.api import AgentInfo, Learn, Remember, Skip
from vitto.projections import documents, erasures
from vitto.projections.state import State
from vitto.schemas import commands, inbox
from vitto.schemas.commands import Entry, Resent
from vitto.schemas.content import Content
from vitto.schemas.erasure import Erasure, source_name, trace_of, trace_of_task
from vitto.schemas.events import COMPLETED
from vitto.schemas.facts import DocumentRemoved, EventReceived, RecordRefused, TaskSettled
from vitto.schemas.inbox import DEAD_LETTERS, DeadLetter, OpenLetter
from vitto.schemas.items import Refusal
from vitto.schemas.keys import Keyring
from vitto.schemas.ledger import Commit
from vitto.schemas.records import encode

Answers = dict[str, dict[int, Any]]
"""Each plugin's answers by its id, in the order in which they count."""

AskPlugins = Callable[[Sequence[Call]], Awaitable[Answers]]

_Event = inbox.Task | inbox.Decision | inbox.Skill
_HOOKS = {inbox.Task: "on_task_completed", inbox.Decision: "on_decision_logged", inbox.Skill: "on_skill_extracted"}


class Decided(NamedTuple):
    """To be written in this order: the dead letters and the content, then the commit that names them."""

    dead_letters: list[DeadLetter]
    content: list[tuple[bytes, bytes]]
    commit: Commit


class Partition(NamedTuple):
    number: int
    of_agent: Callable[[str], int]


def at_once(entries: Sequence[Entry], most_events: float = inf) -> int:
    """How many of the first entries make one commit. An erasure or a switch reads the store, and so stands alone."""
    events = 0
    for number, entry in enumerate(entries):
        events += len(entry.events) if isinstance(entry, inbox.Arrivals) else 0
        if events > most_events or isinstance(entry, commands.Erase | commands.Switch):
            return max(number, 1)
    return max(len(entries), 1)


async def decide(
    state: State, keys: Keyring, ask: AskPlugins, partition: Partition, entries: list[Entry], covered: int, now: int
) -> Decided | None:
    """None if another commit was accepted meanwhile, which leaves this one without a parent.

    Commands and outcomes take effect first, so that a plugin sees a task with all that is known of it.
    """
    batch = _Batch(state, keys, partition, entries, now)
    for entry in entries:
        batch.take(entry)
    calls = batch.calls()
    answers = await ask(calls) if calls else {}
    if state.head(partition.number).id != batch.head.id:
        return None
    for number, call in enumerate(calls):
        batch.settle(call, number, answers)
    return batch.close(covered)


def agent_info(agent: Agent) -> AgentInfo:
    return AgentInfo(agent.id, agent.policy, agent.learning, agent.id == agent.defaults.own_agent)


class _Batch:
    def __init__(self, state: State, keys: Keyring, partition: Partition, entries: list[Entry], now: int) -> None:
        self.head = state.head(partition.number)
        self._state, self._keys, self._partition = state, keys, partition
        self._erasure: Erasure | None = None
        self._id = secrets.token_hex(8)
        self._now = max(now, self.head.time)  # a worker with a slow clock must not reopen an hour
        self._budget = state.budget.draft()
        self._drafts: dict[str, Draft] = {}
        self._asked: list[tuple[str, _Event]] = []
        self._resent: dict[int, Resent] = {}  # by their place among those asked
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
        if isinstance(entry, commands.Erase):
            self._erase(entry.erasure)
            return
        if isinstance(entry, commands.Seal):
            return
        draft = self._draft(entry.agent_id)
        match entry:
            case commands.Switch():
                staged.carry_out(draft, entry, self._state.store)
            case commands.Reserve() | commands.Settle():
                if fact := self._budget.decide(entry, self._now):
                    self._budget.evolve(fact, self._now)
                    draft.record(fact)
            case commands.Fetched(key=key, task=task) if key in draft.agent.corpus.wanted and key not in self._fetched:
                self._fetched.add(key)
                if draft.is_erased(trace_of_task(entry.agent_id, key, draft.task(key))):
                    draft.record_task(TaskSettled(key, "erased"))
                elif task is None:
                    draft.record_task(TaskSettled(key, "text-expired"))
                else:
                    self._asked.append(("on_task_reconsidered", task))
            case commands.Resent():
                self._take_again(entry)
            case _:
                carry_out(draft, entry, self._keys)

    def calls(self) -> list[Call]:
        infos = {agent_id: agent_info(draft.agent) for agent_id, draft in self._drafts.items()}
        calls = []
        for hook, event in self._asked:
            if not isinstance(event, inbox.Task):
                calls.append(Call(hook, (event, infos[event.agent_id]), about_statement))
                continue
            if event.key in self._tasks and event.status == COMPLETED:
                event = replace(event, outcome=outcomes.holding(self._tasks[event.key].outcome, event.outcome))
            calls.append(Call(hook, (event, infos[event.agent_id]), about_task))
        for number, resent in self._resent.items():
            calls[number] = replace(calls[number], only=resent.plugin)
        return calls

    def settle(self, call: Call, number: int, answers: Answers) -> None:
        event: _Event = call.arguments[0]
        if resent := self._resent.get(number):
            self._settle_again(resent, event, answers.get(resent.plugin, {}).get(number))
            return
        proposal: Learn | Skip | Remember | None = None
        fallback: Refusal = "disabled"
        for plugin_id, its_answers in answers.items():
            answer = its_answers.get(number)
            if type(answer) is Fault:
                self._post_fault(event, plugin_id, answer, decisive=proposal is None)
                fallback = "plugin-error"
            elif proposal is None:
                proposal = answer
        draft = self._drafts[event.agent_id]
        if isinstance(event, inbox.Task):
            skipped = proposal.reason if isinstance(proposal, Skip) else None if proposal else fallback
            (tasks.receive if call.hook == "on_task_completed" else tasks.receive_again)(draft, event, skipped)
        elif isinstance(proposal, Remember):
            remember(draft, event, proposal, again=False)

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
            erasure=self._erasure,
        )
        return Decided(self._letters, content, commit)

    def _take_events(self, arrivals: inbox.Arrivals) -> None:
        source = source_name(arrivals.topic, arrivals.partition)
        reached = self._sources.get(source) or self.head.sources.get(source, 0)
        self._sources[source] = max(reached, arrivals.events[-1].offset + 1)
        erased = self._erased(arrivals) if self.head.erasures else ()
        for event in arrivals.events:
            if event.identity in self._seen:
                self._repeated += event.offset >= reached  # else intake sent it twice, not its producer
                continue
            self._seen.add(event.identity)
            draft = self._draft(event.agent_id)
            if event.identity in erased:
                self._take_erased(draft, arrivals.topic, event)
            elif isinstance(event, inbox.Task):
                self._asked.append(("on_task_completed", event))
            elif isinstance(event, inbox.Unreadable):
                draft.record(RecordRefused(event.identity))
                self._post(draft, OpenLetter(event.letter, event.identity), event)
            else:
                draft.record(EventReceived(event.identity, arrivals.topic, event.partition, event.offset))
                if not isinstance(event, inbox.Report):
                    self._asked.append((_HOOKS[type(event)], event))
                    continue
                if event.task_key is not None:
                    if event.correction:
                        item_id = self._keys.digest("correction", event.task_key, event.correction)
                        corrections.propose(draft, item_id, event.task_key, event.scope, event.correction, event.time)
                    outcomes.report(draft, event.task_key, event.scope, event.outcome)
                if event.decision_key is not None:
                    statements.report(draft, event.decision_key, event.outcome)

    def _erased(self, arrivals: inbox.Arrivals) -> set[str]:
        found = self._state.erasures([trace_of(arrivals.topic, event) for event in arrivals.events])
        return {event.identity for event, erasure in zip(arrivals.events, found, strict=True) if erasure}

    def _take_erased(self, draft: Draft, topic: str, event: inbox.Arrival) -> None:
        """It counts, so that a repeat of it is known, and no plugin sees it."""
        if isinstance(event, inbox.Unreadable):
            draft.record(RecordRefused(event.identity))
        elif isinstance(event, inbox.Task) and event.status == COMPLETED:
            tasks.receive(draft, replace(event, outcome=None), "erased")
        else:
            draft.record(EventReceived(event.identity, topic, event.partition, event.offset, erased=True))

    def _erase(self, erasure: Erasure) -> None:
        ours, of_agent = self._partition
        erase(erasure, self._state, self._keys, lambda name: self._draft(name) if of_agent(name) == ours else None)
        self._letters += map(DeadLetter.erased, erasures.letters(self._state.store, ours, erasure))
        self._erasure = erasure

    def _take_again(self, resent: Resent) -> None:
        is_open = documents.find(self._state.store, DEAD_LETTERS, resent.letter_id) is not None
        if is_open and all(other.letter_id != resent.letter_id for other in self._resent.values()):
            self._resent[len(self._asked)] = resent
            self._asked.append((_HOOKS[type(resent.event)], resent.event))

    def _settle_again(self, resent: Resent, event: _Event, answer: Any) -> None:
        draft = self._drafts[event.agent_id]
        if isinstance(answer, Fault):
            self._post_fault(event, resent.plugin, answer, resent.decisive)
            return
        draft.record(DocumentRemoved(resent.letter_id))
        if answer is None or not resent.decisive:
            return
        if isinstance(event, inbox.Task):
            tasks.overrule(draft, event, answer.reason if isinstance(answer, Skip) else None)
        elif isinstance(answer, Skip):
            statements.forget(draft, event.identity, answer.reason)
        else:
            remember(draft, event, answer, again=True)

    def _post_fault(self, event: _Event, plugin_id: str, fault: Fault, decisive: bool) -> None:
        record = shortened(encode(event).decode())
        letter = DeadLetter(inbox.topic_of(event), event.partition, event.offset, plugin_id, fault.error, record)
        self._post(self._drafts[event.agent_id], OpenLetter(letter, event.identity, decisive), event, event.scope)

    def _post(self, draft: Draft, opened: OpenLetter, event: inbox.Arrival, scope: str | None = None) -> None:
        """A letter goes to its topic, and stays open in the state until its plugin has taken the event."""
        plugin_id, document = opened.letter.plugin, encode(opened).decode()
        letter_id = self._keys.digest(DEAD_LETTERS, opened.identity, plugin_id)
        names = trace_of(opened.letter.topic, event).names
        filing = commands.File(draft.agent.id, letter_id, DEAD_LETTERS, document, scope, plugin_id, names)
        papers.file(draft, filing, opened.letter.key)
        self._letters.append(opened.letter)

    def _draft(self, agent_id: str) -> Draft:
        if agent_id not in self._drafts:
            agent = self._state.agent(agent_id, self._now)
            self._drafts[agent_id] = Draft(agent, self._tasks, self._state, self._id)
        return self._drafts[agent_id]


def remember(draft: Draft, event: inbox.Decision | inbox.Skill, proposal: Remember, again: bool) -> None:
    if isinstance(event, inbox.Decision):
        statements.remember(draft, event, proposal.content, proposal.tags, proposal.promotable, again)
    else:
        statements.share(draft, event, proposal.content, proposal.tags, again)


def _mentioned(entries: list[Entry]) -> tuple[list[str], list[str]]:
    """The tasks and decisions that a batch is about, and the identities of its events that are no completed tasks."""
    keys, identities = [], []
    for entry in entries:
        if isinstance(entry, commands.Fetched | commands.Served | commands.Corrected):
            keys.append(entry.key)
        elif isinstance(entry, commands.Undo):
            keys.append(entry.origin)
        elif isinstance(entry, Resent):
            keys.append(entry.event.key if isinstance(entry.event, inbox.Task) else entry.event.identity)
        elif isinstance(entry, inbox.Arrivals):
            for event in entry.events:
                if isinstance(event, inbox.Task):
                    keys.append(event.key)
                    if event.status == COMPLETED:
                        continue
                elif isinstance(event, inbox.Report):
                    keys += filter(None, [event.task_key, event.decision_key])
                elif isinstance(event, inbox.Decision):
                    keys.append(event.identity)
                identities.append(event.identity)
    return keys, identities
