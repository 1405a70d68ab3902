"""Draws patterns from an agent's recent successes, and shares skills among the agents that they suit."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator

from vitto.plugins import (
    AgentInfo,
    BadReplyError,
    Id,
    ItemQuery,
    ItemView,
    Plugin,
    Remember,
    Skill,
    Skip,
    Strict,
    Wire,
    tool,
)

KINDRED = 0.45
"""The least cosine between the prompt at the centre of a cluster and each of the others."""

TWIN = 0.85
TASKS, LEAST_ON_REQUEST, LEAST_DAILY = 50, 2, 3
_MOST_CALLS = 5  # for one agent, in one run
_SHOWN_TASKS, _SHOWN_LENGTH, _LONGEST_PATTERN = 5, 600, 1200
_REQUEST = """\
An AI agent did these similar tasks well. In one or two sentences, state the approach that they have in common, \
as advice for the next such task: "When …, …". Leave out the names, numbers and other details of any one task. \
Reply with this JSON object alone:
{"pattern": "<the advice>"}"""


class ExtractRequest(Strict):
    agent_id: Annotated[Id | None, Field(description="Left out, every agent's successes are looked at.")] = None
    task_count: Annotated[int, Field(ge=1, le=500, description="How many of each agent's latest.")] = TASKS


class Extracted(Wire):
    """The new patterns, and how many clusters got no usable reply. The next run tries those again."""

    patterns: list[ItemView] = []
    failed: int = 0


class Generalisation(Wire):
    pattern: str

    @field_validator("pattern")
    @classmethod
    def _is_advice(cls, pattern: str) -> str:
        if not 0 < len(pattern.strip()) <= _LONGEST_PATTERN or "<the advice>" in pattern:
            raise ValueError("it must be one or two sentences")
        return pattern.strip()


class PatternExtraction(Plugin):
    id = "pattern-extraction"
    isolated = False

    async def on_skill_extracted(self, skill: Skill, agent: AgentInfo) -> Remember | Skip:
        if not skill.content.strip():
            return Skip("empty")
        title = ": ".join(filter(None, [skill.name.strip(), skill.description]))
        return Remember(f"{title}\n{skill.content}".strip(), skill.tags)

    async def on_new_day(self, agent: AgentInfo) -> None:
        if agent.self_learning and await self.vitto.model.is_set():
            await self._extract(agent.id, TASKS, LEAST_DAILY, Extracted())

    @tool(path="/vitto-api/training/patterns/extract", seconds=3600)
    async def extract_patterns(self, request: ExtractRequest) -> Extracted:
        """Cluster recent successful tasks, and have a model draw a pattern from each new cluster."""
        await self.vitto.model.require()
        read, extracted = self.vitto.read, Extracted()
        for agent in [await read.agent(request.agent_id)] if request.agent_id else await read.agents():
            await self._extract(agent.agent_id, request.task_count, LEAST_ON_REQUEST, extracted)
        return extracted

    async def _extract(self, agent_id: str, most: int, least: int, extracted: Extracted) -> None:
        read, write, calls = self.vitto.read, self.vitto.write, 0
        tasks = await read.successes(agent_id, most)
        for cluster in _clusters(tasks, await read.vectors([task.prompt or "" for task in tasks], agent_id), least):
            found = await read.items(ItemQuery(agent_id=agent_id, kind="pattern", limit=1000))
            known = [pattern for pattern in found.items if pattern.scope in (cluster[0].scope, None)]
            own = [pattern for pattern in known if (pattern.agent_id, pattern.scope) == (agent_id, cluster[0].scope)]
            task_ids = {task.task_id for task in cluster}
            pattern = next((pattern for pattern in own if not task_ids.isdisjoint(pattern.task_ids)), None)
            if pattern is None and calls < _MOST_CALLS:
                calls += 1
                try:
                    content = await self._generalise(cluster)
                except BadReplyError:
                    extracted.failed += 1
                    continue
                if (pattern := await self._twin(content, known)) is None:
                    extracted.patterns.append(await write.add_pattern(content, cluster))
                elif pattern not in own:
                    await write.add_pattern(content, cluster, is_twin=True)
            if pattern in own and pattern.status == "active" and not task_ids <= {*pattern.task_ids}:
                await write.cite(pattern, cluster)

    async def _generalise(self, cluster: list[ItemView]) -> str:
        texts = [
            (name, (text or "")[:_SHOWN_LENGTH])
            for task in cluster[:_SHOWN_TASKS]
            for name, text in (("task", task.prompt), ("output", task.output))
        ]
        return (await self.vitto.model.ask(_REQUEST, texts, Generalisation)).pattern

    async def _twin(self, content: str, patterns: list[ItemView]) -> ItemView | None:
        vectors = await self.vitto.read.vectors([content, *(pattern.content or "" for pattern in patterns)])
        return next((p for p, cosine in zip(patterns, vectors[1:] @ vectors[0], strict=True) if cosine > TWIN), None)


def _clusters(tasks: list[ItemView], vectors: NDArray[np.float32], least: int) -> Iterator[list[ItemView]]:
    """The task with most kindred ones, and those, again and again. No cluster spans two scopes."""
    scopes = np.array([task.scope for task in tasks], dtype=object)
    kindred = (vectors @ vectors.T >= KINDRED) & (scopes[:, None] == scopes)
    while tasks and len(members := np.flatnonzero(kindred[kindred.sum(axis=1).argmax()])) >= least:
        yield [tasks[member] for member in members]
        kindred[members, :] = kindred[:, members] = False
