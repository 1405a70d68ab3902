"""Runs the replays that have been asked for. One that is cut off starts again, less the agents that it has switched."""

import asyncio
import dataclasses
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

from msgspec.structs import replace

from vitto.adapters.disk import disk_fault
from vitto.agents.host.model import ModelAccess
from vitto.agents.replay.history import TOPICS, History
from vitto.agents.replay.rehearsal import Rehearsal
from vitto.agents.replay.sandbox import Sandbox
from vitto.agents.replay.switching import Switching
from vitto.agents.replay.verdicts import Verdicts
from vitto.curation.agent import Agent
from vitto.curation.corpus import Corpus
from vitto.curation.switch import effect, is_open_to_replay
from vitto.errors import UnavailableError, VittoError
from vitto.operations.part import Part
from vitto.operations.replays import Replays
from vitto.plugins.built_in import BUILT_IN
from vitto.projections import fates
from vitto.schemas.commands import Announce, Switch
from vitto.schemas.costs import DOLLAR
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.policy import Defaults, merged
from vitto.schemas.records import encode
from vitto.schemas.replay import Change, Difference
from vitto.schemas.replies import ChangeView, Progress, Replay

MOST_LISTED = 200
_PROGRESS_SECONDS, _PURGE_SECONDS, _INTAKE_SECONDS = 1, 600, 10

logger = logging.getLogger(__name__)


class Replayer(Part):
    def __init__(self, model: ModelAccess, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._model, self._replays = model, Replays(*wiring)

    async def run_next(self, is_ours: Callable[[], bool] = lambda: True) -> bool:
        """Says whether there was one."""
        waiting = [await self._replays.get(replay_id) for replay_id in self._replays.open()]
        if not waiting:
            return False
        replay = min(waiting, key=lambda replay: replay.created_at)
        try:
            if replay.status == "rolling-back":
                await self._roll_back(replay)
            else:
                await _Run(replay, is_ours, self._model, *self._wiring).run()
        except UnavailableError:
            raise
        except Exception as error:  # it would fail again at every start
            self._store.db.check()  # a replay that only outgrows its scratch space must not stop each worker in turn
            logger.warning("The replay %s failed.", replay.replay_id, exc_info=not isinstance(error, VittoError))
            replay.status = "failed"
            replay.notices.append(_notice(error))
        await self._replays.save(replay)
        told = replay.model_dump(include={"replay_id", "status", "added", "removed", "review"}) | {
            "apply": replay.request.apply
        }
        await self._log.submit(Announce(NO_AGENT, "conscience.training.replayed", encode(told).decode()))
        return True

    async def _roll_back(self, replay: Replay) -> None:
        for agent_id in self._replays.switched_by(replay.replay_id):
            await Switching(*self._wiring).roll_back(agent_id, replay.replay_id)
        marks = [p.switched for p in self._state.profiles.values() if p.switched.replay_id == replay.replay_id]
        _start_counting(replay, [mark.difference for mark in marks])
        replay.status = "rolled-back"


class _Run(Part):
    def __init__(self, replay: Replay, is_ours: Callable[[], bool], model: ModelAccess, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._replay, self._request, self._is_ours, self._model = replay, replay.request, is_ours, model
        self._id, self._verdicts = secrets.token_hex(8), Verdicts(model, replay.request, *wiring)
        judge, named = replay.request.judge, replay.request.plugins
        self._defaults: Defaults = (
            dataclasses.replace(self._state.defaults, judges=(judge,)) if judge else self._state.defaults
        )
        chosen = [
            i for i, r in self._plugins.runners.items() if named is None or i in named or type(r.plugin) in BUILT_IN
        ]
        self._chosen = self._plugins.only(chosen, "background" if replay.request.apply else "preview")
        self._told = self._purged = time.monotonic()
        self._erased_at, self._spent_before = self._state.erased_at, replay.spent_usd

    async def run(self) -> None:
        replay, request = self._replay, self._request
        if request.judge:
            self._model.add(request.judge)
        await self._await_intake()
        everyone = sorted(set(request.agent_ids or [NO_AGENT, *self._state.agent_ids()]) & self._state.profiles.keys())
        done = Replays(*self._wiring).switched_by(replay.replay_id)
        _start_counting(replay, [self._agent(agent_id).profile.switched.difference for agent_id in done])
        agents = {agent_id: self._as_replayed(agent_id) for agent_id in everyone if agent_id not in done}
        spans = {topic: await self._log.spans(topic) for topic in TOPICS}
        records = sum(len(span) for partitions in spans.values() for span in partitions.values())
        replay.status, replay.progress = (
            "running",
            Progress(records=records, agents=len(everyone), agents_done=len(done)),
        )

        with self._projections.scratch_folder() as folder:
            history = History(
                folder / "history.sqlite", request, agents, self._log, self._projections, self._keys, self._chosen
            )
            with closing(history.db):
                async for count in history.read(spans):
                    replay.progress.records_read += count
                    await self._tell(history)
                replay.progress.records_read = records
                await Replays(*self._wiring).save(replay)
                for agent_id in agents:
                    await self._replay_agent(self._as_replayed(agent_id), history)
                    replay.progress.agents_done += 1
                    await self._tell(history)
        shortened = [topic for topic, partitions in spans.items() if any(span.start for span in partitions.values())]
        replay.status, replay.notices = "done", self._notices(history, shortened, list(agents.values()))

    async def _await_intake(self) -> None:
        """So that a replay straight after a backfill has all of it, as long as intake keeps gaining."""
        lag, gained = await self._log.lag(), time.monotonic()
        while lag and time.monotonic() - gained < _INTAKE_SECONDS and (now := await self._log.lag()) <= lag:
            lag, gained = now, time.monotonic() if now < lag else gained
            await asyncio.sleep(0.05)

    def _as_replayed(self, agent_id: str) -> Agent:
        agent = self._agent(agent_id)
        overrides = merged(agent.profile.policy, self._request.policy or {})
        corpus = Corpus(self._defaults.policy.overridden(overrides), bool(self._defaults.judges))
        return dataclasses.replace(
            agent, defaults=self._defaults, profile=replace(agent.profile, policy=overrides), corpus=corpus
        )

    async def _replay_agent(self, agent: Agent, history: History) -> None:
        replay, verdicts = self._replay, self._verdicts
        if agent.profile.deleted:
            return
        with self._projections.scratch(self._defaults) as projections:
            sandbox = Sandbox(projections, self._state, agent)
            rehearsal = Rehearsal(sandbox, history, verdicts, self._log, projections, self._keys, self._chosen)
            basis, changes = await rehearsal.run(), list(rehearsal.changes())
        replay.missing_verdicts, replay.estimated_cost_usd = verdicts.missing, verdicts.estimate / DOLLAR
        replay.spent_usd = self._spent_before + verdicts.spent / DOLLAR
        if self._request.apply:
            policy = {} if agent.id == NO_AGENT else self._request.policy or {}
            switch = Switch(agent.id, replay.replay_id, 0, (), self._id, policy, agent.profile.scoped, basis)
            await Switching(*self._wiring).apply(switch, changes, sandbox.compared)
            changes = self._as_made(changes)
        for change in changes:
            self._count(agent.id, change)

    def _as_made(self, changes: list[Change]) -> list[Change]:
        """What the curator did of them."""
        made = self._store.items([change.item.id for change in changes])
        kept = ((change, made.get(change.item.id)) for change in changes)
        return [
            replace(change, item=item)
            for change, item in kept
            if item and is_open_to_replay(item) and (item.status != change.was or item.status == change.item.status)
        ]

    def _count(self, agent_id: str, change: Change) -> None:
        replay, item = self._replay, change.item
        if name := effect(change.was, item.status):
            setattr(replay, name, getattr(replay, name) + 1)
            reason = item.reason or ("cap" if item.status == "candidate" else None)
            about = {
                "item_id": item.id,
                "kind": item.kind,
                "task_id": item.task_id,
                "scope": item.scope,
                "reason": reason,
            }
            if len(replay.changes) < MOST_LISTED:
                replay.changes.append(
                    ChangeView.model_validate(about | {"change": name, "agent_id": agent_id or item.author})
                )

    async def _tell(self, history: History) -> None:
        if not self._is_ours():
            raise UnavailableError("Another worker has taken it over.")
        if self._state.erased_at != self._erased_at and time.monotonic() - self._purged > _PURGE_SECONDS:
            self._erased_at, self._purged = self._state.erased_at, time.monotonic()
            history.purge()
        if time.monotonic() - self._told > _PROGRESS_SECONDS:
            await Replays(*self._wiring).save(self._replay)
            self._told = time.monotonic()

    def _notices(self, history: History, shortened: list[str], agents: list[Agent]) -> list[str]:
        verdicts, notices = self._verdicts, []
        if gone := [*shortened, *["the input topics of the Kafka that was archived"] * self._store.was_restored()]:
            notices.append(
                f"The oldest records of {', '.join(gone)} are no longer there. Nothing is removed for that reason."
            )
        if history.too_new:
            notices.append(f"Left out, because intake had not come to them yet: {history.too_new:,} events.")
        if history.faults:
            notices.append(f"Left as they are, because a plugin failed on them: {history.faults:,} events.")
        if verdicts.missing and not self._request.apply:
            notices.append(
                f"The preview takes it that the judge accepts the {verdicts.missing:,} that have no verdict yet."
            )
        elif verdicts.missing:
            cause = verdicts.has_stopped or "The judge's replies were malformed."
            notices.append(
                f"Some verdicts could not be had, so it is not complete. {cause} Another replay goes on from here."
            )
        for agent in agents[:MOST_LISTED]:
            if agent.id != NO_AGENT and not (agent.learning and agent.watch.phase == "watching"):
                cause = fates.guarded(agent) if agent.learning else fates.switched_off(agent)
                notices.append(f"{agent.id} gets no new examples. {cause}")
        return notices


def _notice(error: Exception) -> str:
    if cause := disk_fault(error):
        return f"The worker's disk is full, or failing: {cause}. Make room, and ask again."
    return str(error) if isinstance(error, VittoError) else "Vitto failed. Its log has the cause."


def _start_counting(replay: Replay, differences: list[Difference]) -> None:
    replay.added, replay.removed, replay.review = (
        sum(getattr(d, name) for d in differences) for name in ("added", "removed", "review")
    )
    replay.changes, replay.notices = [], []
