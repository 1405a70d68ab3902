"""Each thing that a caller can ask of Vitto, defined once. HTTP and the test driver are views of it."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from vitto.curation import tokens, work
from vitto.curation.agent import Agent
from vitto.errors import InvalidError, NotFoundError
from vitto.formats import events
from vitto.formats.chat import plain_text
from vitto.formats.secrets import scrub
from vitto.projections import agents, context, fates, items, spending
from vitto.projections.folder import Projections
from vitto.schemas import replies, requests
from vitto.schemas.content import Text
from vitto.schemas.costs import DOLLAR
from vitto.schemas.inbox import NO_AGENT, Command, Configure, Teach
from vitto.schemas.items import Kind
from vitto.schemas.keys import Keyring
from vitto.schemas.policy import checked_changes

WAIT_SECONDS = 30
_COUNTED_JOBS = 10_000  # for one agent
_EVENTS_BETWEEN_PAUSES = 200
_SUMMARY_LENGTH = 80


class Receipt(NamedTuple):
    """An agent's events in one input partition are in effect once its ledger has read that far."""

    agent_id: str
    source: str
    end: int


class Log(Protocol):
    """Kafka, as the operations and the jobs need it. Each call may raise `UnavailableError`."""

    def now(self) -> int: ...

    def partition(self, agent_id: str) -> int: ...

    async def publish(self, topic: str, events: Sequence[tuple[str, bytes]]) -> list[Receipt]:
        """Appends each agent's events to an input topic."""

    async def submit(self, *commands: Command) -> None:
        """Returns once these commands, all for one agent, are decided and their commits folded here."""

    async def reread(self, partition: int, offsets: Sequence[int]) -> dict[int, tuple[int, bytes | None]]:
        """The time and value of each record of `task.completed` that is still there."""

    async def catch_up(self) -> None:
        """Returns once all that the ledger held at the call is folded."""

    async def until(self, condition: Callable[[], bool]) -> None:
        """Returns once the fold has made the condition true."""

    async def lag(self) -> int:
        """How much committed input is not yet folded. It catches up too."""


class Operations:
    def __init__(self, log: Log, projections: Projections, keys: Keyring) -> None:
        self._log, self._keys = log, keys
        self._state, self._index = projections.state, projections.index

    async def publish(self, topic: str, records: Sequence[bytes]) -> tuple[replies.Published, list[Receipt]]:
        """Publishes the valid events, scrubbed: no secret reaches Kafka by way of Vitto."""
        events.event_type(topic)
        valid, rejected = [], []
        for index, raw in enumerate(records):
            try:
                event = events.parse(topic, raw)
                valid.append((event.agent_id or NO_AGENT, events.scrubbed(event, self._keys)))
            except InvalidError as error:
                rejected.append(replies.Rejection(index=index, error=scrub(str(error))))
            if index % _EVENTS_BETWEEN_PAUSES == 0:
                await asyncio.sleep(0)
        return replies.Published(accepted=len(valid), rejected=rejected), await self._log.publish(topic, valid)

    async def settled(self, receipts: Sequence[Receipt]) -> bool:
        """Waits until published events are in effect, and the work that can run for their agents is done."""

        def done() -> bool:
            heads = (self._state.head(self._log.partition(receipt.agent_id)) for receipt in receipts)
            read = all(head.sources.get(r.source, 0) >= r.end for head, r in zip(heads, receipts, strict=True))
            return read and not any(work.pending(self._agent(receipt.agent_id), 1) for receipt in receipts)

        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self._log.until(done)
                return True
        return False

    async def teach(self, request: requests.TeachRequest) -> replies.Taught:
        kind, text = _lesson(request)
        await self._log.catch_up()
        agent_id, scope = request.agent_id, request.scope or None
        limit = self._agent(agent_id).policy.context_tokens
        if not tokens.fits(text, limit):
            raise InvalidError(
                f"The {kind} takes about {tokens.cost(text):,} tokens, so it would never fit in a context "
                f"of {limit:,}. Shorten it, or raise the agent's contextTokens."
            )
        digest = self._keys.text(scope, text)
        focus = self._index.focus(agent_id, text.prompt) if kind == "example" else text.prompt
        (vector,) = await self._index.embedder.embed([focus])
        topic = scrub(request.topic) if request.topic else None
        item_id = self._keys.digest("taught", agent_id, digest)
        await self._log.submit(Teach(agent_id, item_id, text, digest, vector, scope, topic, kind))
        corpus = self._agent(agent_id).corpus
        item = corpus.with_text(digest)
        opening = text.prompt[:_SUMMARY_LENGTH] + ("…" if len(text.prompt) > _SUMMARY_LENGTH else "")
        return replies.Taught(
            target_agent=agent_id,
            type=kind,
            summary=f"{agent_id} {'has an example for' if kind == 'example' else 'knows'}: {opening}",
            corpus_size=corpus.active.total() + corpus.knowledge.total(),
            item_id=item.id if item else item_id,
        )

    async def configure(self, agent_id: str, changes: requests.AgentChanges) -> replies.AgentView:
        notes = changes.model_dump(by_alias=False, exclude_unset=True, exclude={"policy", "self_learning_enabled"})
        for name, value in notes.items():
            notes[name] = [scrub(part) for part in value] if isinstance(value, list) else value and scrub(value)
        policy = checked_changes(changes.policy or {})
        if changes.policy is None and "policy" in changes.model_fields_set:
            policy = dict.fromkeys(self._state.defaults.policy.model_dump())
        await self._log.submit(Configure(agent_id, notes, policy, changes.self_learning_enabled))
        return agents.agent_view(self._state, self._agent(agent_id))

    async def context(self, request: requests.ContextRequest) -> replies.Context:
        await self._log.catch_up()
        return await context.assemble(self._agent(request.agent_id), request, self._index, self._state.store)

    async def agent(self, agent_id: str, scope: str | None = None) -> replies.AgentView:
        await self._log.catch_up()
        if agent_id == NO_AGENT or agent_id not in self._state.profiles:
            raise NotFoundError(f"There is no agent {agent_id!r}. An agent exists from its first event.")
        return agents.agent_view(self._state, self._agent(agent_id), scope or None)

    async def agents(self, query: requests.PageQuery) -> replies.Page[replies.AgentView]:
        await self._log.catch_up()
        return agents.list_agents(self._state, query, self._log.now())

    async def examples(self, query: requests.ItemQuery) -> replies.Page[replies.ItemView]:
        await self._log.catch_up()
        return items.list_items(self._state, query, self._log.now())

    async def fate(self, agent_id: str, task_id: str, scope: str | None = None) -> replies.Fate:
        await self._log.catch_up()
        key = self._keys.task(scope or None, agent_id, task_id)
        if fate := fates.fate(self._agent(agent_id), key, self._state.store):
            return fate
        where = f"in the scope {scope!r}" if scope else "without a scope"
        raise NotFoundError(f"The agent {agent_id!r} has no task {task_id!r} {where}.")

    async def stats(self) -> replies.Stats:
        lag = await self._log.lag()
        everyone, now = self._everyone(), self._log.now()
        budget, defaults, today = self._state.budget, self._state.defaults, self._state.budget.day(now)
        return replies.Stats(
            events=agents.event_counts(self._state),
            agents=len(everyone),
            corpus=agents.corpus_counts(everyone),
            pending_jobs=sum(work.pending(agent, _COUNTED_JOBS) for agent in everyone),
            spent_today_usd=today.spent / DOLLAR,
            spent_by_hour_usd=[today.by_hour.get(hour, 0) / DOLLAR for hour in range(24)],
            daily_budget_usd=defaults.daily_budget / DOLLAR,
            calls_today=replies.CallCounts(made=today.calls, failed=today.failed_calls),
            models=[spending.model_status(budget, name) for name in defaults.judges],
            lag=lag,
            learning=agents.learning(self._state, everyone, now),
        )

    async def self_learning_stats(self) -> replies.SelfLearningStats:
        await self._log.catch_up()
        return agents.self_learning_stats(self._state, self._everyone(), self._log.now())

    async def ready(self) -> None:
        await self._log.catch_up()

    def _agent(self, agent_id: str) -> Agent:
        return self._state.agent(agent_id, self._log.now())

    def _everyone(self) -> list[Agent]:
        return [self._agent(agent_id) for agent_id in self._state.agent_ids()]


def _lesson(request: requests.TeachRequest) -> tuple[Kind, Text]:
    prompt, output, instruction = request.prompt or "", request.output or "", (request.instruction or "").strip()
    if request.type == "knowledge" or (request.instruction is not None and request.type is None):
        if not instruction or prompt or output:
            raise InvalidError("knowledge needs an instruction that is not blank, and no prompt or output")
        return "knowledge", Text(scrub(instruction), "")
    if not (prompt.strip() and output.strip()) or instruction:
        raise InvalidError("an example needs a prompt and an output that are not blank, and no instruction")
    return "example", plain_text(prompt, output)
