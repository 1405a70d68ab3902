"""The job that makes an example of a correction and its task's prompt."""

from itertools import islice

from vitto.curation.agent import UNKNOWN_TASK, Agent
from vitto.curation.tokens import fits
from vitto.operations.part import Part
from vitto.operations.people import People
from vitto.projections.topics import Topics
from vitto.schemas.commands import Completion, Corrected
from vitto.schemas.content import Text
from vitto.schemas.events import EVALUATION_PREFIX
from vitto.schemas.inbox import Task
from vitto.schemas.items import Item, Origin, Refusal

AT_ONCE = 16


class Corrections(Part):
    async def run(self, agent: Agent) -> None:
        items = {
            agent.corpus.items[i].origin or "": agent.corpus.items[i] for i in islice(agent.corpus.corrections, AT_ONCE)
        }
        texts = {key: self._state.text(item.text) or Text("", "") for key, item in items.items()}
        records, origins = self._store.tasks(items), dict[str, Origin]()
        for key in items:
            record = records.get(key, UNKNOWN_TASK)
            if origin := record.origin or (record.attempt and record.attempt.origin):
                origins[key] = origin
        tasks = await self._reread_tasks({key: origin for key, origin in origins.items() if not texts[key].prompt})

        topics, commands = Topics(agent, self._index, self._store), list[Corrected]()
        for key, item in items.items():
            result = await self._complete(agent, topics, item, texts[key], tasks.get(key), origins.get(key))
            commands.append(Corrected(agent.id, item.id, item.serial, result))
        await self._log.submit(*commands)
        for done in (command.result for command in commands if isinstance(command.result, Completion)):
            if (example := self._agent(agent.id).corpus.with_text(done.digest)) and example.status == "active":
                await People(*self._wiring).contest(agent.id, done.digest, done.text)

    async def _complete(
        self, agent: Agent, topics: Topics, item: Item, text: Text, task: Task | None, origin: Origin | None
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
        return Completion(text, digest, vector, cluster, task_id, topic, origin.subject if origin else None)
