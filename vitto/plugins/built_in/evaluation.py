"""Tests an agent on one task. The result is recorded, and never learned from."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any
from uuid import uuid4

from pydantic import Field

from vitto.plugins import (
    EVALUATION_PREFIX,
    AgentQuery,
    AgentView,
    BadReplyError,
    ContextRequest,
    Id,
    Label,
    Lesson,
    ModelError,
    Page,
    Plugin,
    Strict,
    TaskRequested,
    Wire,
    endpoint,
    parse_code,
    tool,
)

MAX_ITERATIONS, MAX_TOKENS = 5, 25_000
_REPLY_TOKENS = 4000
_COLLECTION, _REQUESTS = "evaluations", "requested tasks"
_LONGEST_WAIT = 900


class EvaluateRequest(Strict):
    agent_id: Id
    prompt: Annotated[str, Field(pattern=r"\S", max_length=30_000, description="The task to test it on.")]
    expected_behavior: Annotated[str | None, Field(max_length=10_000, description="What a good output does.")] = None
    scope: Label | None = None
    timeout: Annotated[float, Field(gt=0, le=_LONGEST_WAIT, description="Seconds to wait for the agent.")] = 120


class Evaluation(Wire):
    """`quality` is null only on record, where the judge failed. `duration` is the agent's, in milliseconds."""

    agent_id: str
    quality: float | None = None
    reason: str | None = None
    output: str
    compilable: bool | None
    errors: list[str]
    duration: int
    task_id: str
    prompt: str
    expected_behavior: str | None
    scope: str | None
    created_at: datetime


class RequestsQuery(Strict):
    agent_id: Id


class GradeRequest(Strict):
    prompt: str
    output: Annotated[str, Field(max_length=100_000)]
    model: Id | None = None


class Grade(Wire):
    """With no usable reply, `score` is null and `reason` says why."""

    score: float | None
    reason: str


class AgentEvaluation(Plugin):
    id = "agent-evaluation"
    isolated = False

    @tool(path="/vitto-api/training/evaluate", seconds=3600)
    async def evaluate_agent(self, request: EvaluateRequest) -> Evaluation:
        """Have an agent do a task, and have a model score its output from 0 to 10."""
        await self.vitto.model.require()
        agent = await self.vitto.read.agent(request.agent_id)
        task_id, scope, began = EVALUATION_PREFIX + uuid4().hex, request.scope or None, time.monotonic()
        output = await (self._run(agent, request) if agent.model else self._request(task_id, request))
        duration = round(1000 * (time.monotonic() - began))
        compilable, errors = await asyncio.to_thread(parse_code, output or "")
        evaluation = Evaluation(
            **request.model_dump(include={"agent_id", "prompt", "expected_behavior"}),
            output=output or "",
            compilable=compilable,
            errors=errors if output is not None else ["The agent's task did not complete."],
            duration=duration,
            task_id=task_id,
            scope=scope,
            created_at=datetime.now(UTC),
        )
        try:
            evaluation.quality, evaluation.reason = await self._judge(evaluation)
        except ModelError as error:
            await self._record(evaluation)
            raise type(error)(f"{error} The agent's output is on record, among its evaluations.") from None
        await self._record(evaluation)
        return evaluation

    @endpoint("POST", "/vitto-api/training/grade", seconds=3600)
    async def grade(self, request: GradeRequest) -> Grade:
        """What the judge, or another model, would give a candidate. Nothing is kept."""
        try:
            score, reason = await self.vitto.model.grade(Lesson(request.prompt, request.output), request.model)
        except BadReplyError as error:
            return Grade(score=None, reason=str(error))
        return Grade(score=score, reason=reason)

    @endpoint("GET", "/ai-api/platform/training/evaluations", role="read")
    async def list_evaluations(self, query: AgentQuery) -> Page[dict[str, Any]]:
        """Newest first."""
        return await self.vitto.read.documents(_COLLECTION, query)

    @endpoint("GET", "/vitto-api/training/requested-tasks", role="agent")
    async def list_requested_tasks(self, query: RequestsQuery) -> Page[TaskRequested]:
        """The evaluations that wait for an agent, oldest first: `task.requested` for one that reads no Kafka."""
        now, waiting = datetime.now(UTC), {}
        async for request in self._recent(_REQUESTS, query.agent_id, now):
            if now < datetime.fromisoformat(request["createdAt"]) + timedelta(seconds=request["timeout"]):
                waiting[request["taskId"]] = TaskRequested.model_validate(request)
        if waiting:
            async for evaluation in self._recent(_COLLECTION, query.agent_id, now):
                waiting.pop(evaluation["taskId"], None)
        return Page[TaskRequested](items=[*reversed(waiting.values())], total=len(waiting), next_cursor=None)

    async def _recent(self, collection: str, agent_id: str, now: datetime) -> AsyncIterator[dict[str, Any]]:
        query = AgentQuery(agent_id=agent_id, limit=5)
        while True:
            page = await self.vitto.read.documents(collection, query)
            for document in page.items:
                if (now - datetime.fromisoformat(document["createdAt"])).total_seconds() > _LONGEST_WAIT:
                    return
                yield document
            if page.next_cursor is None:
                return
            query.cursor = page.next_cursor

    async def _request(self, task_id: str, request: EvaluateRequest) -> str | None:
        requested = TaskRequested(
            task_id=task_id,
            agent_id=request.agent_id,
            prompt=request.prompt,
            scope=request.scope or None,
            max_iterations=MAX_ITERATIONS,
            max_tokens=MAX_TOKENS,
        )
        filed = requested.model_dump() | {"createdAt": datetime.now(UTC), "timeout": request.timeout}
        await self.vitto.write.file(_REQUESTS, request.agent_id, filed, requested.scope, task_id)
        task = await self.vitto.write.request_task(requested, request.timeout)
        return task.output if task else None

    async def _run(self, agent: AgentView, request: EvaluateRequest) -> str:
        """With one system message, since some servers take no more."""
        budget = min(agent.policy.context_tokens, MAX_TOKENS // 3)
        asked = ContextRequest(agent_id=agent.agent_id, prompt=request.prompt, scope=request.scope, max_tokens=budget)
        learned = (await self.vitto.read.context(asked)).messages
        system = [agent.system_prompt, *(message["content"] for message in learned if message["role"] == "system")]
        messages = [{"role": "system", "content": "\n\n".join(filter(None, system))}] if any(system) else []
        messages += [message for message in learned if message["role"] != "system"]
        messages.append({"role": "user", "content": request.prompt})
        return await self.vitto.model.run(agent.model or "", messages, _REPLY_TOKENS)

    async def _judge(self, evaluation: Evaluation) -> tuple[float, str]:
        if not evaluation.output.strip():
            return 0, "There is no output."
        work = Lesson(evaluation.prompt, evaluation.output)
        return await self.vitto.model.judge(evaluation.agent_id, work, evaluation.scope, evaluation.expected_behavior)

    async def _record(self, evaluation: Evaluation) -> None:
        await self.vitto.write.file(
            _COLLECTION, evaluation.agent_id, evaluation.model_dump(mode="json"), evaluation.scope, evaluation.task_id
        )
        brief = evaluation.model_dump(include={"task_id", "quality", "compilable", "scope"})
        await self.vitto.write.announce("conscience.training.evaluated", evaluation.agent_id, **brief)
