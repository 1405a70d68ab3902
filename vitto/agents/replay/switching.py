"""Stages an agent's changes, and has the curator switch to them."""

import numpy as np
from msgspec.structs import replace

from vitto.adapters.embeddings import array
from vitto.agents.replay import staged
from vitto.curation.agent import Agent
from vitto.curation.switch import policy_to_restore
from vitto.operations.part import Part
from vitto.projections.twins import same_task
from vitto.schemas.commands import Stage, Switch
from vitto.schemas.content import Vector
from vitto.schemas.items import ADMITTED
from vitto.schemas.policy import Policy, merged
from vitto.schemas.replay import Change

_AT_ONCE = 200


class Switching(Part):
    async def apply(self, command: Switch, changes: list[Change], compared: set[str]) -> None:
        """`compared` are the items that the changes are known to be no twins of."""
        for start in range(0, len(changes), _AT_ONCE):
            stages = (
                Stage(command.agent_id, command.run or "", change) for change in changes[start : start + _AT_ONCE]
            )
            await self._log.submit(*stages)
        await self._switch(command, changes, compared)

    async def roll_back(self, agent_id: str, replay_id: str) -> None:
        """The lessons and the bans that were there before stood beside these examples then, too."""
        changes, agent = staged.changes(self._store, agent_id, replay_id, None), self._agent(agent_id)
        settled = (*agent.corpus.banned.values(), *(item for item in agent.corpus.items.values() if not item.unvouched))
        compared = {item.id for item in settled if item.serial < agent.profile.switched.serial}
        await self._switch(
            Switch(agent_id, replay_id, 0, (), policy=policy_to_restore(agent.profile)), changes, compared
        )

    async def _switch(self, command: Switch, changes: list[Change], compared: set[str]) -> None:
        """The switch holds only if nothing has been admitted since the last look, so it is sent until that is so."""
        twins, compared = set[str](), compared | {change.item.id for change in changes}
        entering = [
            c for c in changes if c.item.unvouched and c.item.status in ADMITTED and c.was not in ADMITTED and c.vector
        ]
        while not (agent := self._agent(command.agent_id)).profile.deleted:
            revision, switches = agent.profile.revision, agent.profile.switches
            policy = self._state.defaults.policy.overridden(merged(agent.profile.policy, command.policy))
            twins |= await self._twins(agent, policy, entering, compared)
            await self._log.submit(replace(command, revision=revision, twins=tuple(sorted(twins))))
            if (after := self._agent(command.agent_id).profile).switches != switches or after.revision == revision:
                return

    async def _twins(self, agent: Agent, policy: Policy, entering: list[Change], compared: set[str]) -> set[str]:
        corpus, twins, threshold = agent.corpus, set[str](), policy.duplicate_threshold
        items = (*corpus.items.values(), *corpus.banned.values())
        new = [
            i for i in items if i.kind == "example" and i.id not in compared and (i.status != "candidate" or i.trial)
        ]
        compared.update(item.id for item in new)
        if not entering or threshold >= 1:
            return twins
        vectors = np.array([array(change.vector) for change in entering if change.vector])
        for item in new:
            text, vector = self._state.text(item.text), self._store.body(item.vector, Vector)
            for close in np.flatnonzero(vectors @ array(vector) > threshold) if text and vector else ():
                change = entering[close]
                if text and change.text and item.scope in (change.item.scope, None):
                    is_twin = await same_task(change.text.prompt, text.prompt, threshold, self._index.embedder)
                    twins.update([change.item.id] * is_twin)
        return twins
