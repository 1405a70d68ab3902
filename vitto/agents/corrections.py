"""The job that makes an example of a correction and its task's prompt."""

from vitto.curation import corrections
from vitto.curation.agent import Agent
from vitto.curation.tokens import fits
from vitto.operations.part import Part
from vitto.operations.people import People
from vitto.projections.topics import Topics
from vitto.schemas.commands import Completion, Corrected
from vitto.schemas.content import Text
from vitto.schemas.events import EVALUATION_PREFIX
from vitto.schemas.inbox import Task
from vitto.schemas.items import Item, Refusal

AT_ONCE = 16


class Corrections(Part):
    async def run(self, agent: Agent) -> bool:
        """Says whether there was any to complete."""
        if not (items := corrections.ready(agent)[:AT_ONCE]):
            return False
        texts = {item.id: self._state.text(item.text) or Text("", "") for item in items}
        records = self._store.tasks([item.origin for item in items if item.origin and not texts[item.id].prompt])
        tasks = await self._reread_tasks({key: task.known_origin for key, task in records.items() if task.known_origin})

        topics, commands = Topics(agent, self._index, self._store), list[Corrected]()
        for item in items:
            result = await self._complete(agent, topics, item, texts[item.id], tasks.get(item.origin or ""))
            commands.append(Corrected(agent.id, item.id, item.origin or "", result))
        await self._log.submit(*commands)
        for command in commands:
            await People(*self._wiring).contest(agent.id, command.item_id)
        return True

    async def _complete(
        self, agent: Agent, topics: Topics, item: Item, text: Text, task: Task | None
    ) -> Completion | Refusal:
        task_id, topic = (task.task_id, task.topic) if task else (item.task_id, item.topic)
        if task is not None:
            text = Text(task.prompt, text.output, task.text.steps)
        if not text.prompt.strip():
            return "empty" if task else "text-expired"
        if (task_id or "").startswith(EVALUATION_PREFIX) or (task and task.type == "training-eval"):
            return "training-eval"
        if not fits(text, agent.policy.context_tokens):
            return "too-long"
        focus = self._index.focus(agent.id, text.prompt)
        (vector,) = await self._index.embedder.embed([focus], background=True)
        cluster = None if topic else await topics.search(item.id, item.scope, focus, vector)
        digest = self._keys.text(item.scope, text)
        return Completion(text, digest, vector, cluster, task_id, topic)
