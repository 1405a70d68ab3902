"""Runs the jobs of the partitions that this worker owns."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from vitto.agents.assembly import Assembly
from vitto.agents.chores import Chores
from vitto.agents.jobs import Jobs
from vitto.agents.judge import Judge
from vitto.agents.replay.job import Replayer
from vitto.curation.windows import HOUR
from vitto.errors import UnavailableError
from vitto.projections.folder import Projections
from vitto.projections.state import State
from vitto.schemas.inbox import NO_AGENT
from vitto.schemas.items import Item
from vitto.streams.kafka import KafkaLog

AGENTS_AT_ONCE = 8
_TRIALS_SECONDS, _ASSEMBLY_SECONDS = 0.1, 1
_FOLLOW_UPS_SECONDS, _TICKS_BETWEEN_ROUNDS = 0.2, 25

Owned = Callable[[], frozenset[int]]

logger = logging.getLogger(__name__)


async def run_jobs(jobs: Jobs, log: KafkaLog, projections: Projections, owned: Owned) -> None:
    """An agent is looked at when the fold stirs it, when the hour turns, and when it changes hands."""
    stirred, running = projections.fold.stirred, set[str]()
    places = asyncio.Semaphore(AGENTS_AT_ONCE)

    async def work_for(agent_id: str) -> None:
        more = True
        while more and log.partition(agent_id) in owned():
            async with places:  # given up after each round, so a busy agent starves no other
                stirred.discard(agent_id)
                try:
                    more = await jobs.run(agent_id, hurried=len(running) > AGENTS_AT_ONCE) or agent_id in stirred
                except UnavailableError as error:
                    logger.warning("A job will be tried again: %s", error)
                    await asyncio.sleep(1)
        running.discard(agent_id)

    era = None
    async with asyncio.TaskGroup() as group:
        while True:
            if era != (era := (log.now() // HOUR, owned())):
                stirred.update(projections.state.profiles)
            for agent_id in stirred - running:
                stirred.discard(agent_id)
                if log.partition(agent_id) in owned():
                    running.add(agent_id)
                    group.create_task(work_for(agent_id))
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    await log.until(lambda: not stirred <= running)


async def run_trials(judge: Judge, log: KafkaLog, owned: Owned, at_once: int) -> None:
    running, freed = set[str](), asyncio.Event()

    async def try_once(agent_id: str, item: Item) -> None:
        try:
            if await judge.attempt(agent_id, item):
                freed.set()
        except UnavailableError as error:
            logger.warning("A candidate will be judged later: %s", error)
            await asyncio.sleep(1)  # each try takes a turn under the rate limit
        running.discard(item.id)

    async with asyncio.TaskGroup() as group:
        while True:
            freed.clear()
            if len(running) < at_once:
                partitions = owned()
                due = (pair for pair in judge.due() if pair[1].id not in running)
                ours = [(agent_id, item) for agent_id, item in due if log.partition(agent_id) in partitions]
                for agent_id, item in ours[: at_once - len(running)]:
                    running.add(item.id)
                    group.create_task(try_once(agent_id, item))
            with suppress(TimeoutError):
                async with asyncio.timeout(_TRIALS_SECONDS):
                    await freed.wait()


async def run_chores(chores: Chores, log: KafkaLog, state: State, owned: Owned) -> None:
    running, places = set[str](), asyncio.Semaphore(AGENTS_AT_ONCE)

    async def work_for(agent_id: str) -> None:
        more = True
        while more:
            async with places:
                try:
                    if more := log.partition(agent_id) in owned() and bool(chores.due([agent_id])):
                        await chores.run(agent_id)
                except UnavailableError as error:
                    logger.warning("A chore will be tried again: %s", error)
                    await asyncio.sleep(1)
        running.discard(agent_id)

    async with asyncio.TaskGroup() as group:
        for tick in count():
            for agent_id in chores.due(state.with_follow_ups if tick % _TICKS_BETWEEN_ROUNDS else state.profiles):
                if agent_id not in running and log.partition(agent_id) in owned():
                    running.add(agent_id)
                    group.create_task(work_for(agent_id))
            await asyncio.sleep(_FOLLOW_UPS_SECONDS)


async def run_replays(replays: Replayer, log: KafkaLog, owned: Owned) -> None:
    """One at a time, on the worker that has the partition of no agent."""

    def is_ours() -> bool:
        return log.partition(NO_AGENT) in owned()

    while True:
        try:
            if not (is_ours() and await replays.run_next(is_ours)):
                await asyncio.sleep(_FOLLOW_UPS_SECONDS)
        except UnavailableError as error:
            logger.warning("A replay will be taken up again: %s", error)
            await asyncio.sleep(1)


async def run_assembly(assembly: Assembly, owned: Owned) -> None:
    while True:
        try:
            if not await assembly.run(owned()):
                await asyncio.sleep(_ASSEMBLY_SECONDS)
        except UnavailableError as error:
            logger.warning("Traces will be assembled later: %s", error)
            await asyncio.sleep(1)
