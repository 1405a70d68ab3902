"""What people change by hand."""

from collections import defaultdict

from vitto.curation.agent import Agent
from vitto.errors import ConflictError
from vitto.formats import lessons
from vitto.formats.chat import plain_text
from vitto.formats.secrets import scrub
from vitto.operations.part import Part
from vitto.plugins.host import Lesson
from vitto.projections import agents, twins
from vitto.projections.topics import Topics
from vitto.schemas import replies, requests
from vitto.schemas.commands import Configure, Contest, MarkValidated, Teach
from vitto.schemas.content import Text
from vitto.schemas.items import FROM_PEOPLE, LIVE, Kind
from vitto.schemas.policy import checked_changes


class People(Part):
    async def teach(
        self, agent_id: str, lesson: Lesson, scope: str | None, topic: str | None, instruction: str | None
    ) -> replies.ItemView:
        """Twins are looked for once the item is in, so that two taught at the same moment still meet."""
        self._new_limits().admit(agent_id, scope)
        kind: Kind = "knowledge" if lesson.output is None else "example"
        if lesson.output is None:
            text = lessons.statement(lesson.prompt)
            digest, focus = self._keys.statement(scope, text.prompt), text.prompt
        else:
            text = plain_text(lesson.prompt, lesson.output)
            digest, focus = self._keys.text(scope, text), self._index.focus(agent_id, text.prompt)
        check_size(self._agent(agent_id), kind, text)
        (vector,) = await self._index.embedder.embed([focus])
        series = self._keys.statement(scope, scrub(instruction)) if instruction and kind == "example" else None
        item_id, topic = self._keys.digest("taught", agent_id, digest), scrub(topic) if topic else None
        topics = Topics(self._agent(agent_id), self._index, self._store)
        cluster = await topics.search(item_id, scope, focus, vector) if kind == "example" and not topic else None
        await self._log.submit(Teach(agent_id, item_id, text, digest, vector, scope, topic, kind, series, cluster))
        item = self._agent(agent_id).corpus.with_text(digest)
        await self.contest(agent_id, item_id := item.id if item else item_id)
        return self._view(item_id)

    async def contest(self, agent_id: str, item_id: str) -> None:
        """Sets what a person stands behind against its twins that say something else. An approval ends conflicts."""
        agent = self._agent(agent_id)
        item = agent.corpus.items.get(item_id)
        if item is None or item.status != "active" or not (text := self._state.text(item.text)):
            return
        if item.source in FROM_PEOPLE or (item.approved and item.kind == "example"):
            near = await twins.near(agent, item, self._index, self._store)
            others = [twin for twin, its in near if item.kind != "example" or its.output != text.output]
            if ids := tuple(t.id for t in others if t.id not in item.conflicts and (t.unvouched or not item.approved)):
                await self._log.submit(Contest(agent_id, item.id, ids))

    async def configure(self, agent_id: str, changes: requests.AgentChanges) -> replies.AgentView:
        self._new_limits().admit(agent_id, None)
        notes = changes.model_dump(by_alias=False, exclude_unset=True, exclude={"policy", "self_learning_enabled"})
        for name, value in notes.items():
            notes[name] = [scrub(part) for part in value] if isinstance(value, list) else value and scrub(value)
        policy = checked_changes(changes.policy or {})
        if changes.policy is None and "policy" in changes.model_fields_set:
            policy = dict.fromkeys(self._state.defaults.policy.model_dump())
        await self._log.submit(Configure(agent_id, notes, policy, changes.self_learning_enabled))
        return agents.agent_view(self._state, self._agent(agent_id))

    async def mark_validated(self, request: requests.ValidationRequest) -> replies.Updated:
        """It changes nothing if any of the items is unknown, or no longer live."""
        await self._log.catch_up()
        by_agent = defaultdict[str, list[str]](list)
        for item_id in dict.fromkeys(request.ids):
            agent, item = self._state.known_item(item_id, self._log.now())
            if item.status not in LIVE:
                raise ConflictError(f"The item {item_id} is {item.status}.")
            by_agent[agent.id].append(item_id)
        for agent_id, item_ids in by_agent.items():
            await self._log.submit(MarkValidated(agent_id, item_ids, request.validated))
        return replies.Updated(updated=sum(map(len, by_agent.values())))


def check_size(agent: Agent, kind: Kind, text: Text) -> None:
    lessons.check_size(kind, text, agent.policy.context_tokens)
