"""Implements `plugins.host.Writes`."""

import asyncio
import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import to_json, to_jsonable_python

from vitto.agents.host.model import ModelAccess, refuse_in_a_stream
from vitto.curation import work
from vitto.errors import BadReplyError, InvalidError, TimedOutError, UnavailableError
from vitto.formats.secrets import scrub
from vitto.operations import Operations
from vitto.operations.part import Part
from vitto.operations.people import People
from vitto.plugins.host import Lesson
from vitto.projections import documents
from vitto.projections.index import MOST_QUESTIONS
from vitto.schemas import commands
from vitto.schemas.content import Text
from vitto.schemas.erasure import trace_of_task
from vitto.schemas.events import TASK_COMPLETED, TASK_REQUESTED, TaskRequested
from vitto.schemas.inbox import Task
from vitto.schemas.items import Relation
from vitto.schemas.keys import derived_id
from vitto.schemas.replies import ItemView, Published

_QUESTION_LENGTH = 300
_NAMES = {"agentId", "taskId", "itemId", "scope"}  # never scrubbed, here as in events
_CHANNEL = re.compile(r"(conscience|introspection)\.[\w.-]+")


class Writer(Part):
    def __init__(self, model: ModelAccess, *wiring: Any) -> None:
        super().__init__(*wiring)
        self._model = model

    async def publish(self, topic: str, event: Mapping[str, Any]) -> Published:
        refuse_in_a_stream()
        published, _ = await Operations(*self._wiring).publish(topic, [to_json(event)])
        return published

    async def teach(
        self,
        agent_id: str,
        lesson: Lesson,
        scope: str | None = None,
        topic: str | None = None,
        instruction: str | None = None,
    ) -> ItemView:
        refuse_in_a_stream()
        return await People(*self._wiring).teach(agent_id, lesson, scope, topic, instruction)

    async def add_pattern(self, content: str, tasks: Sequence[ItemView], is_twin: bool = False) -> ItemView:
        if len(homes := {(task.agent_id or "", task.scope) for task in tasks}) != 1:
            raise InvalidError("A pattern needs tasks, all of one agent and one scope.")
        (agent_id, scope), item_id = homes.pop(), self._keys.digest("pattern", min(task.id for task in tasks))
        text, tags = Text(scrub(content), ""), tuple(self._state.specializations(self._agent(agent_id)))
        while (taken := self._state.item(item_id)) and taken.reason == "erased":
            item_id = derived_id(item_id, "again")
        drawn_from = tuple(task.id for task in tasks)
        await self._submit(commands.Generalise(agent_id, item_id, _ids(tasks), text, scope, tags, is_twin, drawn_from))
        await self._log.until(lambda: item_id not in self._agent(agent_id).corpus.unscreened)
        return self._view(item_id)

    async def cite(self, pattern: ItemView, tasks: Sequence[ItemView]) -> None:
        await self._submit(commands.Generalise(self._holder(pattern), pattern.id, _ids(tasks)))

    async def index_questions(self, item: ItemView, questions: Sequence[str]) -> None:
        kept = [scrub(question.strip())[:_QUESTION_LENGTH] for question in questions if question.strip()]
        await self._submit(commands.IndexQuestions(self._holder(item), item.id, kept[:MOST_QUESTIONS]))

    async def reconcile(self, item: ItemView, twin: ItemView, relation: Relation) -> None:
        await self._submit(commands.Reconcile(self._holder(item), item.id, twin.id, relation))

    async def choose(self, agent_id: str) -> int:
        await self._submit(commands.LendPlaces(agent_id, True))
        try:
            await self._log.until(lambda: not work.at_the_gate(self._agent(agent_id), 1))
        finally:
            await self._submit(commands.LendPlaces(agent_id, False))
        agent = self._agent(agent_id)
        return sum(not agent.barred(agent.corpus.lane(agent.corpus.items[i])) for i in agent.corpus.on_trial)

    async def validate(self, items: Sequence[ItemView]) -> list[ItemView]:
        async def judged(view: ItemView) -> commands.Validate:
            agent, item = self._state.known_item(view.id, self._log.now())
            needs_judge = agent.corpus.judged and self._state.judgement(agent.id, item.digest) is None
            text = self._state.text(item.text) if needs_judge else None
            return commands.Validate(agent.id, item.id, await self._model.verdict(agent, item, text) if text else None)

        results = await asyncio.gather(*map(judged, items), return_exceptions=True)
        if ready := [result for result in results if isinstance(result, commands.Validate)]:
            await self._submit(*ready)  # what was paid for is kept, whatever became of the rest
        for result in results:
            if isinstance(result, BaseException) and not isinstance(result, BadReplyError):
                raise result
        return [self._view(command.item_id) for command in ready]

    async def mark_trained(self, agent_id: str) -> None:
        await self._submit(commands.MarkTrained(agent_id))

    async def request_task(self, request: TaskRequested, seconds: float) -> Task | None:
        """The answer is found by its fate, which every worker has, and then read from its topic."""
        refuse_in_a_stream()
        keys = [self._keys.task(scope, request.agent_id, request.task_id) for scope in {request.scope, None}]
        event = request.model_copy(update={"prompt": scrub(request.prompt)}).model_dump_json()
        await self._log.publish(TASK_REQUESTED, [(request.agent_id, event.encode())])
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._log.until(lambda: any(task.arrived for task in self._store.tasks(keys).values()))
        if not (arrived := [task for task in self._store.tasks(keys).values() if task.arrived]):
            raise TimedOutError(
                f"The agent {request.agent_id} did not complete the task {request.task_id} within {seconds:g} s. It "
                f"must call the client's `serve_evaluations`, or read {TASK_REQUESTED} and answer on {TASK_COMPLETED}, "
                "or have a `model` for Vitto to run."
            )
        for origin in filter(None, (task.origin for task in arrived)):
            task = (await self._reread(TASK_COMPLETED, origin.partition, [origin.offset]))[origin.offset]
            if not isinstance(task, Task):
                raise UnavailableError(f"{TASK_COMPLETED} no longer has the agent's answer.")
            return task
        return None

    async def file(
        self, collection: str, agent_id: str, document: Mapping[str, Any], scope: str | None, task_id: str | None = None
    ) -> None:
        if collection in documents.OURS:
            raise InvalidError(f"The collection {collection} is Vitto's own.")
        keys = [self._keys.task(each, agent_id, task_id) for each in (scope, None)] if task_id else []
        known = (
            trace_of_task(agent_id, key, task).names for key, task in self._store.tasks(keys).items() if task.arrived
        )
        names = next(known, (keys[0], None, None) if keys else ())
        await self._submit(
            commands.File(agent_id, secrets.token_hex(16), collection, _document(document), scope, None, names)
        )

    async def announce(self, name: str, agent_id: str, **data: Any) -> None:
        if not _CHANNEL.fullmatch(name):
            raise InvalidError(f"An event's name starts with conscience. or introspection., and {name!r} doesn't.")
        await self._submit(commands.Announce(agent_id, name, _document(data)))

    async def _submit(self, *some: commands.Command) -> None:
        refuse_in_a_stream()
        if len({command.agent_id for command in some}) > 1:
            raise InvalidError("The items must all be one agent's.")
        await self._log.submit(*some)

    def _holder(self, item: ItemView) -> str:
        return self._state.known_item(item.id, 0)[0].id


def _ids(tasks: Sequence[ItemView]) -> tuple[str, ...]:
    return tuple(task.task_id for task in tasks if task.task_id)


def _document(fields: Mapping[str, Any]) -> str:
    def scrubbed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: part if key in _NAMES else scrubbed(part) for key, part in value.items()}
        return scrub(value) if isinstance(value, str) else [*map(scrubbed, value)] if isinstance(value, list) else value

    return to_json(scrubbed(to_jsonable_python(dict(fields)))).decode()
