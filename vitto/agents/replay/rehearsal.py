"""Works out, in a sandbox, what one agent would have under a replay's policy, judge and plugins."""

import asyncio
import secrets
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from vitto.agents.choosing import Choosing
from vitto.agents.commands import carry_out
from vitto.agents.decisions import remember
from vitto.agents.hooks import ask_for_admission
from vitto.agents.jobs import STATEMENTS_AT_ONCE, Jobs
from vitto.agents.replay.history import History, Sampled
from vitto.agents.replay.sandbox import Sandbox
from vitto.agents.replay.verdicts import Verdicts
from vitto.curation import statements, tasks, trials
from vitto.curation.admission import release
from vitto.curation.draft import Draft
from vitto.curation.gate import Verdict
from vitto.curation.switch import is_open_to_replay
from vitto.curation.tokens import fits
from vitto.operations.part import Part
from vitto.plugins.api import Remember
from vitto.plugins.built_in import BUILT_IN
from vitto.projections import twins
from vitto.projections.items import item_view
from vitto.schemas.commands import Finding, Screened
from vitto.schemas.content import Vector
from vitto.schemas.erasure import Trace, trace_of
from vitto.schemas.facts import ItemMoved
from vitto.schemas.inbox import Decision, Skill, topic_of
from vitto.schemas.items import ADMITTED, RUBRIC, Item, Refusal
from vitto.schemas.replay import Change

_AT_ONCE = 500
_THIS_START = secrets.token_hex(8)


class Rehearsal(Part):
    """Its projections are the sandbox's, and its plugins the replay's."""

    def __init__(self, sandbox: Sandbox, history: History, verdicts: Verdicts, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._sandbox, self._history, self._verdicts = sandbox, history, verdicts
        self._sample, self._traces = list(history.tasks(sandbox.agent.id)), dict[str, Trace]()
        self._skipped: list[Change] = []

    async def run(self) -> str:
        """Returns the basis of the result, or nothing if some verdicts are still to be had.

        Choosing is not done twice on one basis: a second go could only swap examples that are about as good.
        """
        ruled_out = await self._rule_out()
        await self._add_statements()
        unjudged = self._verdicts.failures
        if ruled_out or self._basis() != self._sandbox.agent.profile.replay_basis:
            await self._verdicts.give(self._sandbox, self._learned(), self._traces, self._apply_gate)
            await self._drop_twins()
            await self._choose()
        return self._basis() if self._verdicts.failures == unjudged else ""

    def changes(self) -> Iterator[Change]:
        """An item that goes on waiting, or that is refused once more, is no change."""
        yield from self._skipped
        rows = self._store.db.execute("select id from items order by serial, id").fetchall()
        for item in filter(None, (self._state.item(item_id) for (item_id,) in rows)):
            before = self._sandbox.before.get(item.id)
            was = before.status if before else None
            if item.status in ADMITTED and not (before and (was, before.text) == (item.status, item.text)):
                content = self._state.text(item.text), self._store.body(item.vector, Vector)
                yield Change(item, was, *content, self._traces.get(item.origin or item.id))
            elif was in ADMITTED and item.status not in ADMITTED:
                yield Change(item, was)

    def _learned(self) -> list[Item]:
        """The examples that Vitto alone stands behind, the weakest first."""
        corpus = self._sandbox.agent.corpus
        learned = (i for i in corpus.items.values() if i.unvouched and i.status in ADMITTED and is_open_to_replay(i))
        return sorted(learned, key=corpus.rank, reverse=True)

    def _basis(self) -> str:
        """Another package's admission hook may have changed with any start."""
        agent = self._sandbox.agent
        is_foreign = any(type(runner.plugin) not in BUILT_IN for runner in self._plugins.having("on_memory_admission"))
        vouched = sorted(
            i.id for i in agent.corpus.items.values() if (i.kind, i.status, i.unvouched) == ("example", "active", False)
        )
        sample = [(task.key, task.outcome and (task.outcome.success, task.outcome.score)) for task, _ in self._sample]
        rules = (
            agent.policy.model_dump(),
            agent.defaults.judges,
            RUBRIC,
            list(self._plugins.runners),
            is_foreign and _THIS_START,
        )
        return self._keys.digest(rules, agent.learning, agent.watch.phase, vouched, len(agent.corpus.banned), sample)

    async def _rule_out(self) -> bool:
        """Says whether a plugin or the size of a context has left room to fill."""
        agent, reasons = self._sandbox.agent, dict[str, Refusal]()
        for item in filter(is_open_to_replay, list(agent.corpus.items.values())):
            text = self._state.text(item.text)
            if reason := self._history.ruled_out.get(item.origin or item.id):
                reasons[item.id] = reason
            elif item.kind == "example" and text and not fits(text, agent.policy.context_tokens):
                reasons[item.id] = "too-long"
            elif (
                await ask_for_admission(self._plugins, item_view(self._state, agent, item), Finding(item.id, None))
            ).objection == "vetoed":
                reasons[item.id] = "vetoed"
        for item in self._sandbox.before.values():
            if item.status == "candidate" and item.unvouched and (reason := self._history.ruled_out.get(item.id)):
                self._skipped.append(Change(replace(item, status="rejected", reason=reason), "candidate"))

        def rule(draft: Draft) -> None:
            _drop(reasons, draft)
            for item in (item for item in self._learned() if item.id not in reasons):
                if not draft.agent.corpus.judged or item.judgement == draft.judgement(item.digest):
                    self._apply_gate(draft, item)

        self._sandbox.change(rule)
        return bool(reasons)

    @staticmethod
    def _apply_gate(draft: Draft, item: Item) -> None:
        lane = draft.agent.corpus.lane(item)
        if lane.verdict is Verdict.DISCARD:
            draft.drop(item, "low-score")
        elif item.status == "active" and lane.verdict is Verdict.REVIEW:
            draft.record_item(ItemMoved(item.id, "review"))
        elif item.status == "review" and not (draft.agent.needs_review(lane) or draft.agent.barred(lane)):
            release(draft, item)

    async def _drop_twins(self) -> None:
        """Only among the self-learned, which a stricter `duplicateThreshold` can make twins."""
        agent, dropped = self._sandbox.agent, dict[str, Item]()
        for item in self._learned() if agent.policy.duplicate_threshold < 1 else ():
            others = (
                twin for twin, _ in await twins.near(agent, item, self._index, self._store) if twin.id not in dropped
            )
            if any(twin.unvouched and twin.status in ("active", item.status) for twin in others):
                dropped[item.id] = item
        self._sandbox.change(partial(_drop, dict.fromkeys(dropped, "duplicate")))

    async def _add_statements(self) -> None:
        sandbox, found = self._sandbox, self._history.statements(self._sandbox.agent.id)
        while some := list(islice(found, _AT_ONCE)):
            self._traces |= {event.identity: trace_of(topic_of(event), event) for event, _ in some}
            sandbox.change(partial(_remember_all, some), [event.identity for event, _ in some])
        while waiting := [
            sandbox.agent.corpus.items[i] for i in islice(sandbox.agent.corpus.unscreened, STATEMENTS_AT_ONCE)
        ]:
            screened = Screened(sandbox.agent.id, await Jobs(*self._wiring).screen(sandbox.agent, waiting))
            sandbox.change(partial(statements.admit, screened=screened))

    async def _choose(self) -> None:
        sandbox = self._sandbox
        for start in range(0, len(self._sample), _AT_ONCE):
            some = self._sample[start : start + _AT_ONCE]
            sandbox.change(partial(self._nominate, some), [task.key for task, _ in some])
            await asyncio.sleep(0)
        repeats = [(task.key, count) for task, count in self._sample if count]
        self._store.db.executemany("replace into usage values (?, 0, 0, 0, ?)", repeats)
        while not self._verdicts.has_stopped and (command := await Choosing(*self._wiring).run(sandbox.agent, False)):
            sandbox.change(partial(carry_out, command=command, keys=self._keys))
            corpus = sandbox.agent.corpus
            on_trial = sorted(map(corpus.items.__getitem__, corpus.on_trial), key=lambda item: item.serial)
            await self._verdicts.give(sandbox, on_trial, self._traces, trials.end)

    def _nominate(self, some: list[Sampled], draft: Draft) -> None:
        for task, _ in some:
            self._traces[task.key] = trace_of(topic_of(task), task)
            known = draft.item(task.key)
            is_settled = known and not (is_open_to_replay(known) and known.reason not in ("superseded", "merged"))
            if not (is_settled or task.key in self._sandbox.compared):
                tasks.receive_again(draft, task, None)


def _drop(reasons: dict[str, Refusal], draft: Draft) -> None:
    for item_id, reason in reasons.items():
        draft.drop(draft.agent.corpus.items[item_id], reason)


def _remember_all(found: list[tuple[Decision | Skill, Remember]], draft: Draft) -> None:
    for event, proposal in found:
        remember(draft, event, proposal, again=True)
